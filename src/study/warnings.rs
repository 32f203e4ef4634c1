//! What the user should know of a spec's picked runs.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::record::Row;
use crate::data::Copies;
use crate::results::runs::Converged;
use crate::results::{Run, Status};
use crate::spec::claim::Test;
use crate::spec::{Data, Spec};
use crate::text::counted;

pub fn warnings(spec: &Spec, rows: &[Row]) -> Vec<String> {
    let picked = || rows.iter().filter(|row| row.picked).map(|row| &row.run);
    let mut first = BTreeMap::new();
    for run in picked().filter(|run| run.is_done() && !run.message.is_empty()) {
        first.entry((&run.dataset, &run.model)).or_insert(&run.message);
    }
    let mut warnings =
        Vec::from_iter(first.iter().map(|((dataset, model), message)| format!("{model} on {dataset}: {message}")));
    let fits = picked().filter(|run| run.is_done()).unique_by(|run| (&run.dataset, &run.noise, &run.model, run.seed));
    // Two solvers are compared after the same number of iterations, converged or not.
    if spec.claims().map(|claim| claim.test).all_equal_value().ok() != Some(Test::SameObjective) {
        warnings.extend(capped(spec, &Vec::from_iter(fits)));
    }
    warnings.extend(spec.data.iter().filter_map(|data| copies(data, picked())));
    let failed = picked().filter(|run| run.status == Status::Failed).count();
    if failed > 0 {
        warnings.push(format!("{failed} runs of {} failed, and will be tried again next time", spec.name));
    }
    warnings
}

/// What became of the copies in `data`, if its runs among `runs` met any.
fn copies<'a>(data: &Data, runs: impl Iterator<Item = &'a Run>) -> Option<String> {
    let counts = runs.filter(|run| run.dataset == data.name).filter_map(|run| run.copies.zip(run.unscored));
    let (copies, unscored) = counts.max().filter(|(copies, _)| *copies > 0)?;
    let fate = match data.split.copies.unwrap_or_default() {
        Copies::Independent => {
            "with `copies = \"independent\"`, one may be tested after another has trained".to_owned()
        }
        Copies::Grouped if unscored == 0 => "copies stay on one side of the split, and in one fold".to_owned(),
        Copies::Grouped => format!(
            "copies stay in one fold, and a run leaves up to {} unscored",
            counted(unscored, "copy of a training image", "copies of training images")
        ),
    };
    Some(format!("{} has {}; {fate}", data.name, counted(copies, "copy of another image", "copies of other images")))
}

/// One warning for all the `fits` and encodings that a cap on iterations stopped, with their counts by model.
fn capped(spec: &Spec, fits: &[&Run]) -> Option<String> {
    let mut lines = Vec::new();
    for (family, models) in &spec.models.iter().chunk_by(|model| &model.family) {
        let models = Vec::from_iter(models);
        let own = Vec::from_iter(fits.iter().filter(|run| models.iter().any(|model| model.name == run.model)));
        let settings = models[0].settings();
        let cap = |preferred: &[&'static str]| preferred.iter().copied().find(|key| settings.contains_key(*key));
        let fit_cap = cap(&["max_iterations", "iterations", "epochs"]);
        let stages = [
            ("fits", own.iter().filter(|run| run.converged == Some(Converged::No)).count(), fit_cap),
            (
                "encodings",
                own.iter().filter(|run| run.encoding_converged == Some(Converged::No)).count(),
                cap(&["encoding_iterations"]).or(fit_cap),
            ),
        ];
        let stages = Vec::from_iter(stages.into_iter().filter(|(_, count, _)| *count > 0));
        if !stages.is_empty() {
            let counts =
                stages.iter().map(|(stage, count, _)| format!("{count} of {} {stage}", own.len())).join(" and ");
            let keys =
                stages.iter().filter_map(|(_, _, key)| *key).unique().map(|key| format!("`{key}`")).join(" and ");
            let remedy =
                if keys.is_empty() { String::new() } else { format!("; raise {keys} under `[model.{family}]`") };
            lines.push(format!("  {family}: {counts}{remedy}"));
        }
    }
    let heading = "the cap on iterations stopped these before they had converged, so their scores may mislead";
    (!lines.is_empty()).then(|| format!("in {}, {heading}:\n{}", spec.name, lines.join("\n")))
}
