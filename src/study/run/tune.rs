//! Choosing among a model's candidates. Each is tried on scenarios that are made of the corrupted training images alone.

use std::collections::HashMap;

use super::guard::guarded;
use super::learn::Learned;
use super::scenario::Scenario;
use crate::error::{Error, Result};
use crate::random::Stream;
use crate::score::Task;
use crate::score::classify::{Folds, Validation, first_largest};
use crate::spec::{Candidate, Recipe};
use crate::tensor::dense::rows;
use crate::tensor::distance::squared_distances;
use itertools::Itertools;

/// One pixel in so many is held out.
const HIDDEN_ONE_IN: usize = 10;
/// A relative difference under this is rounding.
const TIE: f64 = 1e-9;

/// The candidate that does best, by its place in the list, and a warning for each that failed. The first wins a tie.
pub fn choose(candidates: &[Candidate], scenario: &Scenario, task: Task) -> Result<(usize, Vec<String>)> {
    let classifies = task == Task::Classify;
    let trials = if classifies { folds(scenario)? } else { vec![with_hidden_pixels(scenario)] };
    let loss = if classifies { mistakes } else { hidden_error };
    let (mut merits, mut failures) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match guarded(|| trials.iter().map(|trial| loss(&candidate.recipe, trial)).sum::<Result<f64>>()) {
            Ok(loss) => merits.push(-loss),
            Err(error) => {
                merits.push(f64::NEG_INFINITY);
                failures.push(format!("in tuning, {} failed and was left out: {error}", candidate.text()));
            }
        }
    }
    if failures.len() == candidates.len() {
        return Err(Error::Failed(format!("no candidate is left; {}", failures[0])));
    }
    let best = first_largest(merits.iter().copied());
    if task == Task::Cluster {
        let is_tied = |other: &usize| *other != best && merits[*other] >= merits[best] * (1.0 + TIE);
        for other in (0..candidates.len()).filter(is_tied) {
            refuse_unjudged([&candidates[best], &candidates[other]], &trials[0])?;
        }
    }
    Ok((best, failures))
}

/// Refuses two candidates that reconstruct alike, if clustering would tell their features apart.
fn refuse_unjudged(tied: [&Candidate; 2], trial: &Scenario) -> Result<()> {
    let features = |candidate: &Candidate| Learned::fit(&candidate.recipe, trial, Task::Cluster)?.0.train_features();
    let (first, second) = (features(tied[0])?, features(tied[1])?);
    if first.dim() == second.dim() && (&first - &second).pow2().sum() <= TIE * first.pow2().sum() {
        return Ok(());
    }
    Err(Error::Failed(format!(
        "tuning cannot choose between {} and {}: they reconstruct alike, and only their features differ; \
         sweep the setting instead",
        tied[0].text(),
        tied[1].text()
    )))
}

/// The stratified folds of cross-validation, each with its held-out images as the test set.
fn folds<'a>(scenario: &'a Scenario) -> Result<Vec<Scenario<'a>>> {
    let (labels, validation) = (&scenario.train_labels, Validation::default());
    if scenario.train_groups.iter().unique().count() < validation.folds {
        return Err(Error::Failed(format!(
            "tuning needs {} training images that differ; train on more",
            validation.folds
        )));
    }
    let folds = Folds::draw(labels, &scenario.train_groups, scenario.classifier_seed, &validation);
    Ok((0..folds.count).map(|fold| scenario.within_training(|image| folds.of_sample[image] != fold)).collect())
}

/// How many held-out images have their nearest neighbour in another class. No classifier of the spec has a say, so
/// all of them share the fit.
fn mistakes(recipe: &Recipe, fold: &Scenario) -> Result<f64> {
    let (learned, _) = Learned::fit(recipe, fold, Task::Classify)?;
    let (known, truth) = (learned.train_features()?, fold.test_labels());
    let mut mistakes = 0;
    for block in fold.test_blocks() {
        let distances = squared_distances(learned.test_features(block.clone())?.view(), known.view());
        let nearest = distances.outer_iter().map(|row| first_largest(row.iter().map(|distance| -distance)));
        mistakes +=
            nearest.zip(&truth[block]).filter(|(nearest, label)| fold.train_labels[*nearest] != **label).count();
    }
    Ok(mistakes as f64)
}

/// All training images, each with a tenth of its pixels missing in every channel. Copies miss the same pixels, or
/// one would give away another's.
fn with_hidden_pixels<'a>(scenario: &'a Scenario) -> Scenario<'a> {
    let mut holed = scenario.within_training(|_| true);
    let pixels: usize = holed.train.shape()[1..].iter().take(2).product();
    let (mut stream, mut order) = (Stream::new(scenario.seed, &["held-out pixels"]), Vec::from_iter(0..pixels));
    let mut of_group = HashMap::new();
    for (mut image, group) in holed.train.outer_iter_mut().zip(&scenario.train_groups) {
        let hidden = of_group.entry(group).or_insert_with(|| {
            stream.shuffle(&mut order);
            order[..pixels.div_ceil(HIDDEN_ONE_IN)].to_vec()
        });
        let channels = image.len() / pixels;
        let values = image.as_slice_mut().expect("the layout is standard");
        for pixel in hidden.iter() {
            values[pixel * channels..][..channels].fill(f64::NAN);
        }
    }
    holed
}

/// Σ|x − x′| over the hidden pixels. Some of them are corrupted too, and squares would reward a model for guessing those.
fn hidden_error(recipe: &Recipe, holed: &Scenario) -> Result<f64> {
    let rebuilt = Learned::fit(recipe, holed, Task::Reconstruct)?.0.rebuilt_train()?;
    let (whole, seen) = (holed.clean_train(), rows(holed.train.view()));
    let entries = itertools::izip!(&whole, &seen, &rebuilt);
    let hidden = entries.filter(|(value, seen, _)| seen.is_nan() && !value.is_nan());
    Ok(hidden.map(|(value, _, guess)| (value - guess).abs()).sum())
}
