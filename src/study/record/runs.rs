//! Each run's outcome, from the cache or from the earlier `runs.csv`.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::paths::hide_home;
use crate::results::migrate::{self, Planned};
use crate::results::runs::Converged;
use crate::results::{Manifest, Run, Status};
use crate::score::Metric;
use crate::solve::stop::Ending;
use crate::spec::Candidate;
use crate::study::cache::Cache;
use crate::study::cache::entry::{FitFacts, Measured};
use crate::study::plan::{Plan, Product, Trust, Unit};
use crate::study::run::work::Failures;
use crate::text::shape_text;

/// A run, and how it stands in this study.
pub struct Row {
    pub run: Run,
    pub picked: bool,
    /// Whether its dataset is at hand.
    pub ready: bool,
    /// Whether the result comes from the cache.
    pub cached: bool,
    /// Whether the file already has a result of this run, under the same names.
    pub unchanged: bool,
}

impl std::ops::Deref for Row {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

fn pending(unit: &Unit, product: Product) -> Run {
    Run {
        dataset: unit.data.name.clone(),
        noise: unit.noise.name.clone(),
        model: unit.model.name.clone(),
        classifier: product.classifier().to_owned(),
        seed: unit.seed,
        inputs: unit.key.map(|fit| product.key(fit).to_string()[..16].to_owned()).unwrap_or_default(),
        ..Run::default()
    }
}

/// Empty where no stop rule has a say.
fn converged(ending: Ending) -> Option<Converged> {
    match ending {
        Ending::Fixed => None,
        Ending::Converged => Some(Converged::Yes),
        Ending::Capped => Some(Converged::No),
    }
}

/// `blank` with its result.
fn done(blank: &Run, unit: &Unit, facts: &FitFacts, measured: Measured) -> Run {
    let summary = &facts.summary;
    let score = |metric: &Metric| Some((metric.name, *measured.scores.get(metric.name)?));
    let (candidate, conditions) = (unit.model.candidates.get(facts.candidate), &facts.conditions);
    let tuned = candidate.map(Candidate::text).unwrap_or_default();
    let filled = measured.filled.then(|| match unit.model.outside() {
        Some(_) => "missing entries got the training images' mean; `takes_missing = true` gives it NaN for them",
        None => "it takes no mask, so missing entries got the training images' mean",
    });
    Run {
        status: Status::Ok,
        scores: unit.task.metrics().iter().filter_map(score).collect(),
        rank: shape_text(&summary.rank),
        rank_estimated: candidate.map(|candidate| candidate.recipe.estimates_rank()),
        test_samples: Some(conditions.test_samples),
        corrupted_samples: Some(conditions.corrupted_samples),
        preparation: conditions.preparation.clone(),
        iterations: Some(summary.objective.len()),
        objective: summary.objective.last().copied(),
        converged: converged(summary.ending),
        encoding_converged: converged(measured.encoding),
        tuned: format!("{} {}", hide_home(&tuned), measured.tuned).trim().to_owned(),
        on_edge: measured.on_edge,
        updates: Some(summary.updates),
        fallbacks: Some(summary.fallbacks),
        train_samples: Some(facts.train_samples),
        pixels: Some(facts.pixels),
        copies: Some(conditions.copies),
        unscored: Some(conditions.unscored),
        answers: measured.answers.map(Arc::new),
        train_l1_error: measured.train_l1_error,
        test_l1_error: measured.test_l1_error,
        radius: measured.radius,
        message: hide_home(&summary.warnings.iter().map(String::as_str).chain(filled).join("; "))
            .split_whitespace()
            .join(" "),
        ..blank.clone()
    }
}

/// The outcome in `earlier`, under the names of `blank`.
fn inherit(blank: &Run, earlier: &Run) -> Run {
    let [dataset, noise, model, classifier] = blank.names().map(str::to_owned);
    Run { dataset, noise, model, classifier, inputs: blank.inputs.clone(), ..earlier.clone() }
}

/// The rows, by dataset, noise, model, classifier and seed. A run that has just failed is failed. Another's result
/// comes from the cache, or else from the `earlier` runs if its inputs are the same. The rest are pending.
pub fn collect(
    plan: &Plan,
    cache: &Cache,
    failures: &Failures,
    earlier: &[Run],
    manifest: Option<&Manifest>,
) -> Vec<Row> {
    let earlier = || earlier.iter().filter(|run| run.status != Status::Pending);
    let by_inputs: HashMap<&str, &Run> = earlier().map(|run| (run.inputs.as_str(), run)).collect();
    let by_names: HashMap<_, &Run> = earlier().map(|run| ((run.names(), run.seed), run)).collect();
    let products = plan.runs();
    let mut rows = Vec::new();
    for seeds in plan.units.chunks(plan.spec.seeds.len()) {
        let facts: Vec<Option<FitFacts>> = seeds.iter().map(|unit| cache.get(unit.key?)).collect();
        for (&product, (unit, facts)) in products.iter().cartesian_product(seeds.iter().zip(&facts)) {
            let (blank, key) = (pending(unit, product), unit.key.map(|fit| product.key(fit)));
            let upgraded = || {
                let (manifest, run) = (manifest?, *by_names.get(&(blank.names(), blank.seed))?);
                let (scorer, averaging) = match product {
                    Product::Score(scorer) => (Some(scorer), None),
                    Product::Errors(averaging) => (None, Some(averaging)),
                    Product::Clusters | Product::Likeness | Product::Embedding | Product::Pictures => (None, None),
                };
                let checksum = plan.checksums.get(run.dataset.as_str());
                let planned = Planned { data: unit.data, checksum, model: unit.model, scorer, averaging };
                migrate::is_same(manifest, run, planned).then_some(run)
            };
            let picked = plan.is_picked(unit, product);
            let (from_cache, from_earlier) = match unit.trust {
                Trust::Whole => (true, true),
                Trust::Doubted => (false, true),
                Trust::Renewed => (picked, false),
                Trust::Outdated => (false, false),
            };
            let earlier = by_inputs.get(blank.inputs.as_str()).copied().or_else(upgraded).filter(|_| from_earlier);
            let failed = key.and_then(|key| failures.get(&key)).map(|cause| Run {
                status: Status::Failed,
                message: hide_home(cause).split_whitespace().join(" "),
                ..blank.clone()
            });
            let fresh = facts
                .as_ref()
                .filter(|_| from_cache)
                .and_then(|facts| Some(done(&blank, unit, facts, cache.get(key?)?)));
            let unchanged =
                failed.is_none() && earlier.is_some_and(|run| run.is_done() && run.names() == blank.names());
            let cached = fresh.is_some();
            let run = failed.or(fresh).or_else(|| earlier.map(|run| inherit(&blank, run)));
            rows.push(Row { run: run.unwrap_or(blank), picked, ready: unit.ready, cached, unchanged });
        }
    }
    rows
}
