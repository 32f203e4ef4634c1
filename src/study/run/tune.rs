//! Choosing among a model's candidates. Each is tried on scenarios that are made of the corrupted training images alone.

use itertools::Itertools;

use super::guard::guarded;
use super::learn::Learned;
use super::scenario::Scenario;
use crate::data::held_out;
use crate::error::{Error, Result};
use crate::score::Task;
use crate::score::classify::{Folds, Validation, first_largest};
use crate::spec::{Candidate, Recipe};
use crate::tensor::distance::nearest_rows;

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
        let nearest = nearest_rows(learned.test_features(block.clone())?.view(), known.view());
        mistakes +=
            nearest.iter().zip(&truth[block]).filter(|(row, label)| fold.train_labels[**row] != **label).count();
    }
    Ok(mistakes as f64)
}

/// All training images, with some of their pixels held out.
fn with_hidden_pixels<'a>(scenario: &'a Scenario) -> Scenario<'a> {
    let mut holed = scenario.within_training(|_| true);
    held_out::hide(&mut holed.train, &scenario.train_groups, scenario.seed);
    holed
}

fn hidden_error(recipe: &Recipe, holed: &Scenario) -> Result<f64> {
    let rebuilt = Learned::fit(recipe, holed, Task::Reconstruct)?.0.rebuilt_train()?;
    Ok(held_out::error(holed.clean_train().view(), holed.train.view(), rebuilt.view().into_dyn()))
}
