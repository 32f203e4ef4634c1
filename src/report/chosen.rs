//! What a study chose for the user, in sentences that go under its table.

use itertools::Itertools;

use super::group::grouped;
use crate::results::Run;
use crate::spec::{Outline, Task};
use crate::text::listed;

/// More patterns than this are counted, and not named.
const NAMED: usize = 4;

/// For each dataset: its split and preparation, the images that the noise hit, and the estimated ranks. Runs of
/// older formats do not say.
pub fn notes<'a>(spec: &Outline, runs: impl Iterator<Item = &'a Run>) -> Vec<String> {
    let known = runs.filter(|run| run.is_done() && run.corrupted_samples.is_some());
    let of_dataset = |(dataset, runs): (String, Vec<&Run>)| {
        let sentences =
            [Some(images(spec, &runs)), hits(spec, &runs).filter(|_| spec.task != Task::Restore), ranks(spec, &runs)];
        Vec::from_iter(sentences.into_iter().flatten().map(|sentence| format!("{dataset}: {sentence}.")))
    };
    grouped(known, |run| run.dataset.clone()).into_iter().flat_map(of_dataset).collect()
}

/// The least and the most of `values`, as in "4x4 to 8x8", or the one that all have.
fn span<T: ToString, K: Ord>(values: impl Iterator<Item = T> + Clone, size: impl Fn(&T) -> K) -> String {
    let ends = [values.clone().min_by_key(&size), values.max_by_key(&size)];
    ends.iter().flatten().map(T::to_string).dedup().join(" to ")
}

fn count(runs: &[&Run], column: fn(&Run) -> Option<usize>) -> String {
    span(runs.iter().filter_map(|run| column(run)), |count| *count)
}

fn images(spec: &Outline, runs: &[&Run]) -> String {
    let (train, test) = (count(runs, |run| run.train_samples), count(runs, |run| run.test_samples));
    let order = spec.data.get(&runs[0].dataset).and_then(|table| table.get("order")?.as_str());
    let split = match order {
        _ if spec.task == Task::Restore && train == "1" => "one picture is restored from itself alone".to_owned(),
        _ if spec.task == Task::Restore => format!("each of {train} pictures is restored from itself alone"),
        _ if test == "0" => format!("all {train} images are fitted"),
        Some(order) => format!("{train} training and {test} test images, in order \"{order}\""),
        None => format!("{train} training and {test} test images"),
    };
    [&split, &runs[0].preparation].into_iter().filter(|part| !part.is_empty()).join("; ")
}

fn hits(spec: &Outline, runs: &[&Run]) -> Option<String> {
    let noisy = runs.iter().filter(|run| run.corrupted_samples != Some(0)).unique_by(|run| &run.noise);
    let part = |(hit, runs): (Option<usize>, Vec<&&Run>)| {
        let (hit, train) = (hit.unwrap_or(0), runs[0].train_samples.unwrap_or(0));
        let patterns = match runs.len() {
            ..=NAMED => listed(runs.iter().map(|run| spec.label(&run.noise))),
            count => format!("{count} patterns, such as {}", spec.label(&runs[0].noise)),
        };
        format!("{hit} of {train} training images under {patterns}")
    };
    let parts = grouped(noisy, |run| run.corrupted_samples).into_iter().map(part).join("; ");
    let test = if spec.corrupts_test() && spec.has_test_images() { "; and every test image" } else { "" };
    (!parts.is_empty()).then(|| format!("noise hits {parts}{test}"))
}

fn ranks(spec: &Outline, runs: &[&Run]) -> Option<String> {
    let entries = |rank: &&String| rank.split('x').map(|side| side.parse().unwrap_or(1)).fold(1, u64::saturating_mul);
    let estimated = runs.iter().filter(|run| run.rank_estimated == Some(true));
    let by_model = grouped(estimated, |run| spec.sweep_of(&run.model).unwrap_or(&run.model));
    let spans = by_model
        .iter()
        .map(|(model, runs)| (model, span(runs.iter().map(|run| &run.rank), |rank| (entries(rank), *rank))));
    let part =
        |(span, models): (String, Vec<_>)| format!("{span} for {}", listed(models.iter().map(|(model, _)| model)));
    let parts = grouped(spans, |(_, span)| span.clone()).into_iter().map(part).join("; ");
    (!parts.is_empty()).then(|| format!("the estimated rank is {parts}"))
}
