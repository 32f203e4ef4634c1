//! The tests on what is recorded of single fits.

use std::sync::Arc;

use itertools::Itertools;

use super::question::{Question, ROUNDING};
use super::verdict::{Finding, Verdict, pooled, pooled_and_each};
use crate::error::Result;
use crate::report::differences::Differences;
use crate::report::stats::{decimals_for, mean};
use crate::report::table::{Cell, grouped};
use crate::results::details::{Detail, Details, Elapsed, Embedded, Fit, Step};
use crate::score::cluster::silhouettes;
use crate::spec::claim::{Filter, Wildcards};

/// The records of the entrants' fits in the claim's scenarios.
fn fits<T: Detail<Subject = Fit>>(question: &Question) -> Result<Details<T>> {
    let (mut fits, entrants) = (Vec::new(), question.entrants());
    let filter = Filter { classifier: Wildcards::default(), ..question.claim.cells.clone() };
    for results in &question.specs {
        fits.extend(results.details::<T>()?.into_iter().filter(|(fit, _)| {
            entrants.contains(&fit.model.as_str())
                && results.manifest.spec.passes(&filter, [&fit.dataset, &fit.noise, ""])
        }));
    }
    Ok(fits)
}

/// A cell that `fit` is scored in.
fn cell_of<'a>(question: &Question<'a>, fit: &Fit) -> Option<&'a Cell> {
    let mut cells = question.specs.iter().flat_map(|results| &results.cells);
    cells.find(|cell| (&cell.dataset, &cell.noise, &cell.model) == (&fit.dataset, &fit.noise, &fit.model))
}

/// `monotone`.
pub fn never_rises(question: &Question) -> Result<Finding> {
    let fits = fits::<Step>(question)?;
    let steps = || fits.iter().flat_map(|(_, fit)| fit.windows(2));
    let rise =
        |pair: &[Step]| (pair[1].proposed.unwrap_or(pair[1].objective) - pair[0].objective) / pair[0].objective.abs();
    let rises = steps().map(rise).filter(|rise| *rise > question.claim.margin.unwrap_or(ROUNDING)).collect_vec();
    let number = format!("{} of {} steps", rises.len(), steps().count());
    let mut summary = format!("it rises in {number}, in {} fits", fits.len());
    summary.extend(rises.iter().copied().reduce(f64::max).map(|most| format!(", by up to {most:.1e} of itself")));
    let kept_only = "These records have only the objective of the steps that were kept. If the solver drops worse steps, \
                     the claim cannot fail on them.";
    let caveat = steps().all(|pair| pair[1].proposed.is_none()).then(|| kept_only.to_owned());
    let finding = Finding { caveat, number, ..Finding::new(Verdict::of(rises.is_empty()), summary) };
    Ok(if steps().count() == 0 { Finding::default() } else { finding })
}

/// `same-objective`.
pub fn objectives_agree(question: &Question) -> Finding {
    let (fits, model, mut gaps) = (question.fits(), question.model(), Vec::new());
    let mut rows = vec![["Fit", "Rival", "Last objective", "The rival's", "Relative gap"].map(str::to_owned).to_vec()];
    for ((_, dataset, noise, seed), fits) in grouped(&fits, |&&(spec, run)| (spec, &run.dataset, &run.noise, run.seed))
    {
        let objective = |model: &str| fits.iter().find(|(_, run)| run.model == model)?.1.objective;
        for rival in &question.rivals {
            let Some((ours, theirs)) = objective(model).zip(objective(rival)) else { continue };
            let gap = if ours == theirs { 0.0 } else { (ours - theirs).abs() / ours.abs().max(theirs.abs()) };
            let fit = format!("{dataset}, {noise}, seed {seed}");
            let [ours, theirs] = [ours, theirs].map(|value| format!("{value:.0$}", decimals_for(value.abs() * 1e-7)));
            rows.push(vec![fit, rival.to_string(), ours, theirs, format!("{gap:.1e}")]);
            gaps.push(gap);
        }
    }
    let Some(largest) = gaps.iter().copied().reduce(f64::max) else { return Finding::default() };
    let within = gaps.iter().filter(|gap| **gap <= question.claim.margin.unwrap_or(0.0)).count();
    let rest = format!("agree; the largest relative gap is {largest:.1e}");
    Finding { fits: rows, ..Finding::of_count(within, gaps.len(), "pairs of fits", &rest) }
}

/// `separates`.
pub fn separates(question: &Question) -> Result<Finding> {
    let (fits, model) = (fits::<Embedded>(question)?, question.model());
    // Each point's silhouette, in the order of the points.
    let measure = |points: &[Embedded]| -> Option<Arc<[f64]>> {
        let classes = grouped(0..points.len(), |point| &points[*point].class);
        let places = |class: &Vec<usize>| class.iter().map(|point| (points[*point].x, points[*point].y)).collect();
        let values = silhouettes(&classes.iter().map(|(_, class)| places(class)).collect_vec())?;
        let numbered = classes.iter().flat_map(|(_, class)| class).zip(values);
        Some(numbered.sorted_by_key(|(point, _)| **point).map(|(_, value)| value).collect())
    };
    let measured =
        fits.iter().filter_map(|(fit, points)| Some((fit, cell_of(question, fit)?, measure(points)?))).collect_vec();
    let lead = |rival: &&str| {
        let mut lead = Differences::default();
        for ((_, _, seed), fits) in grouped(&measured, |&&(fit, ..)| (&fit.dataset, &fit.noise, fit.seed)) {
            if let [Some((_, cell, ours)), Some((_, _, theirs))] =
                [model, rival].map(|name| fits.iter().find(|(fit, ..)| fit.model == name))
            {
                let sides = [(1.0, ours), (-1.0, theirs)];
                let score = |(sign, values): (f64, &Arc<[f64]>)| sign * mean(values.iter().copied()).unwrap_or(0.0);
                let term =
                    |(sign, values): (f64, &Arc<[f64]>)| Some(cell.term(seed, sign)?.with_values(values.clone()));
                let terms = sides.into_iter().filter_map(term).collect();
                lead.add(cell.origin(), Some(seed), sides.map(score).iter().sum(), terms);
            }
        }
        pooled(&format!("{model} − {rival} in silhouette"), &lead)
    };
    Ok(Finding::all_above(question.rivals.iter().flat_map(lead).collect(), 0.0))
}

/// `settles`.
pub fn settles_early(question: &Question) -> Result<Finding> {
    let (margin, limit) = (question.claim.margin.unwrap_or(0.0), question.claim.iterations.unwrap_or(0));
    // The iteration from which every change is small, if the last one is.
    let settled_from = |fit: &[Step]| {
        let is_small = |pair: &&[Step]| (pair[0].objective - pair[1].objective).abs() <= margin * pair[0].objective;
        fit.windows(2).rev().take_while(is_small).last().map(|pair| pair[1].iteration)
    };
    let fits = fits::<Step>(question)?;
    let early = fits.iter().filter(|(_, fit)| settled_from(fit).is_some_and(|iteration| iteration < limit)).count();
    let mut each = grouped(&fits, |(fit, _)| &fit.dataset).into_iter().map(|(dataset, fits)| {
        let mut iterations =
            fits.iter().map(|(_, fit)| settled_from(fit).map_or("never".to_owned(), |at| at.to_string()));
        format!("{dataset} at {}", iterations.join(", "))
    });
    let rest = format!("settle before iteration {limit} ({})", each.join("; "));
    Ok(if fits.is_empty() { Finding::default() } else { Finding::of_count(early, fits.len(), "fits", &rest) })
}

/// `same-time`.
pub fn costs_alike(question: &Question) -> Result<Finding> {
    let (times, model) = (fits::<Elapsed>(question)?, question.model());
    let (limit, iterations) = (question.claim.factor.unwrap_or(1.0).log2(), question.claim.iterations.unwrap_or(1));
    let against = |rival: &str| {
        let mut log_ratios = Differences::default();
        for ((_, _, seed), fits) in grouped(&times, |(fit, _)| (&fit.dataset, &fit.noise, fit.seed)) {
            if let [Some((fit, ours)), Some((_, theirs))] =
                [model, rival].map(|model| fits.iter().find(|(fit, _)| fit.model == model))
            {
                let last = iterations.min(ours.len()).min(theirs.len()).saturating_sub(1);
                let log_ratio = (ours[last].seconds / theirs[last].seconds).log2();
                if log_ratio.is_finite() {
                    log_ratios.add(cell_of(question, fit)?.origin(), Some(seed), log_ratio, Vec::new());
                }
            }
        }
        let estimate = log_ratios.estimate()?;
        let verdict = match estimate.range() {
            (low, high) if low > -limit && high < limit => Verdict::Holds,
            (low, high) if low > limit || high < -limit => Verdict::Fails,
            _ => Verdict::Unclear,
        };
        let interval = estimate.interval.ok().map(|(low, high)| format!(" [{:.2}, {:.2}]", low.exp2(), high.exp2()));
        let ratio = format!("{:.2}{}", estimate.value.exp2(), interval.unwrap_or_default());
        let finding = Finding::new(verdict, format!("{model} takes {ratio} times as long as {rival}"));
        let estimates = pooled_and_each(&format!("log₂({model} ÷ {rival})"), &log_ratios);
        Some(Finding { number: ratio, estimates, ..finding })
    };
    Ok(question.rivals.iter().copied().filter_map(against).min_by_key(|finding| finding.verdict).unwrap_or_default())
}
