//! The tests of an advantage in a table's cells. Each judges our scores and the published ones alike.

use itertools::{Itertools, iproduct};

use super::question::Question;
use super::verdict::{Finding, Verdict, each_dataset, pooled};
use crate::report::differences::Differences;
use crate::report::scores::{Whose, paired};
use crate::report::table::Cell;
use crate::spec::claim::{Filter, Test, Wildcards};

/// The advantages that the claim is about, in the cells of `filter`, each with its name.
pub fn advantages(question: &Question, filter: &Filter, side: Whose) -> Vec<(String, Differences)> {
    let (claim, model) = (question.claim, question.model());
    let mut advantages = Vec::new();
    for metric in question.metrics() {
        let (scores, others) = (question.scores(filter, metric, side), question.other_scores(filter, metric, side));
        let of = metric.filter(|_| claim.metric.len() > 1).map(|name| format!(" in {name}")).unwrap_or_default();
        if let (Test::Better, Some(others)) = (claim.test, &others) {
            let is_pair = |(cell, other): &(&Cell, &Cell)| question.is_pair(cell, other);
            let gain = paired(iproduct!(&scores.0, &others.0).filter(is_pair));
            let choices = question.models.iter().map(|model| question.choices([model; 2])).max().unwrap_or(1);
            advantages.push((format!("the gain{of}"), gain.picked_among(choices)));
        }
        for &rival in &question.rivals {
            let (name, lead) = (scores.lead_name(model, rival) + &of, scores.lead(model, rival));
            let (name, lead) = match &others {
                Some(others) => (format!("the rise of {name}"), lead.minus(&others.lead(model, rival))),
                None => (name, lead),
            };
            advantages.push((name, lead.picked_among(question.choices([model, rival]))));
        }
    }
    advantages
}

/// The same advantages on every dataset, also on those that the claim leaves out.
fn on_all_datasets(question: &Question, side: Whose) -> Vec<(String, Differences)> {
    advantages(question, &Filter { dataset: Wildcards::default(), ..question.claim.cells.clone() }, side)
}

/// `ahead`, `within` and `better`.
pub fn above(question: &Question, side: Whose) -> Finding {
    let (claim, threshold) = (question.claim, -question.claim.margin.unwrap_or(0.0));
    let (claimed, all) = (advantages(question, &claim.cells, side), on_all_datasets(question, side));
    let deciding = if claim.per_dataset { each_dataset } else { pooled };
    let mut finding =
        Finding::all_above(claimed.iter().flat_map(|(name, lead)| deciding(name, lead)).collect(), threshold);
    // A verdict must not hide a dataset that says otherwise.
    if let [(_, lead)] = &all[..] {
        for (word, verdict) in [("passes", Verdict::Holds), ("fails", Verdict::Fails)] {
            let on_side = lead.by_dataset().filter(|(_, estimate)| Verdict::above(estimate, threshold) == verdict);
            let datasets = on_side.map(|(dataset, _)| dataset).join(", ");
            if verdict != finding.verdict && !datasets.is_empty() {
                finding.summary += &format!("; it {word} on {datasets}");
            }
        }
    }
    let several = all.iter().filter(|(_, lead)| lead.by_dataset().count() > 1);
    finding.estimates.extend(several.flat_map(|(name, lead)| each_dataset(name, lead)));
    if let (Some([first, second]), [(_, lead)]) = (&claim.change_from, &claimed[..]) {
        let scores = question.scores(&claim.cells, question.metrics()[0], side);
        let name = format!("its change from {}", scores.lead_name(first, second));
        finding.estimates.extend(pooled(&name, &lead.minus(&scores.lead(first, second))));
    }
    finding.estimates = finding.estimates.into_iter().unique_by(|(name, _)| name.clone()).collect();
    finding
}
