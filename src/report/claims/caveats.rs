//! What a verdict rests on that a reader must be told.

use itertools::Itertools;

use super::question::Question;
use super::verdict::{Finding, Verdict};
use crate::report::cautions::cautions;
use crate::report::ranking::{Pair, p_text};
use crate::report::recorded::SEEDS_ONLY;
use crate::report::stats::TIE;
use crate::report::table::{OPTIMISTIC, grouped};
use crate::results::Run;
use crate::results::runs::Converged;
use crate::spec::claim::Test;
use crate::text::listed;

/// Where a spec's ranking has the very difference that lets an `ahead` hold, and calls it a tie: why, in a sentence.
pub fn tie_in_ranking(question: &Question, finding: &Finding) -> Option<String> {
    let [spec] = question.specs[..] else { return None };
    if question.claim.test != Test::Ahead || finding.verdict != Verdict::Holds {
        return None;
    }
    let is_quoted =
        |pair: &Pair| finding.estimates.iter().any(|(_, own)| (own.value - pair.advantage.value).abs() < TIE);
    spec.rankings().iter().find_map(|ranking| {
        let mut pairs = question.rivals.iter().filter_map(|rival| ranking.pair(question.model(), rival));
        let tie = pairs.find(|pair| !pair.is_clear() && is_quoted(pair))?;
        let [model, rival] = tie.models.each_ref().map(|name| spec.proper_name(name));
        Some(format!(
            "The ranking corrects for its {} pairs of models, and then does not set {model} apart from {rival} (p = {}).",
            ranking.pairs.len(),
            p_text(tie.holm?)
        ))
    })
}

/// Each in a few words, and in a sentence.
pub fn doubts(question: &Question) -> Vec<(String, String)> {
    // Two solvers are compared after the same number of iterations, converged or not.
    let fits = if question.claim.test == Test::SameObjective { Vec::new() } else { question.fits() };
    let by_model = grouped(fits.iter().map(|&(_, run)| run), |run| &run.model);
    let capped = |what: &str, ending: fn(&Run) -> Option<Converged>| {
        let counts = by_model.iter().filter_map(|(model, runs)| {
            let capped = runs.iter().filter(|run| ending(run) == Some(Converged::No)).count();
            (capped > 0).then(|| format!("{capped} of {} for {}", runs.len(), question.specs[0].proper_name(model)))
        });
        let counts = Some(listed(counts)).filter(|counts| !counts.is_empty())?;
        let sentence = format!(
            "It rests on {what} that were capped: the limit on iterations stopped them before they converged ({counts})."
        );
        Some((format!("rests on capped {what}"), sentence))
    };
    let mut doubts = [capped("fits", |run| run.converged), capped("encodings", |run| run.encoding_converged)]
        .into_iter()
        .flatten()
        .collect_vec();
    let lacks_answers = |&(spec, run): &(&str, &Run)| {
        question.folder.iter().any(|results| results.name == spec && results.lacks_answers(run))
    };
    let rests_on_images = match question.claim.test {
        Test::Ahead | Test::Within | Test::Wins | Test::Better | Test::Separates => true,
        Test::Monotone | Test::Settles | Test::SameTime | Test::SameObjective => false,
    };
    if rests_on_images && fits.iter().any(lacks_answers) {
        doubts.push(("covers seeds only".to_owned(), SEEDS_ONLY.to_owned()));
    }
    // Those that it compares with count too.
    let specs = question.places().into_iter().map(|place| &question.folder[place].manifest.spec);
    let cautions = specs.flat_map(|spec| cautions(spec, question.entrants()));
    doubts.extend(cautions.map(|caution| (caution.label.to_owned(), caution.sentence)).unique());
    if !question.optimistic.is_empty() {
        let models = listed(question.optimistic.iter().map(|model| question.specs[0].proper_name(model)));
        doubts.push(("optimistic".to_owned(), format!("The score of {models} is {OPTIMISTIC}.")));
    }
    doubts
}
