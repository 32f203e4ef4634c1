//! A recipe's model of a scenario: fitted, read from the cache, or left to an outside method.

use std::cell::Cell;
use std::ops::Range;

use ndarray::{Array2, ArrayD, Axis, s};

use super::guard::timed;
use super::prepare::Preprocessing;
use super::scenario::Scenario;
use crate::arrays::npz;
use crate::error::{Error, Result};
use crate::model::kind::{Encoding, Summary, take_matrix};
use crate::model::{Estimator, Keeping, Model};
use crate::outside::{Output, Outside};
use crate::score::Task;
use crate::solve::stop::Ending;
use crate::spec::{FitOn, Method, RankFrom, Recipe};
use crate::tensor::distance::typical_distance;

/// The distances between features for which the default grid has a useful γ.
const USUAL_DISTANCES: Range<f64> = 0.01..50.0;

pub struct Learned<'a> {
    scenario: &'a Scenario<'a>,
    pub preparation: Preprocessing<'a>,
    source: Learner,
    fit_on: FitOn,
    /// How the encodings since [`Self::take_ending`] ended.
    ending: Cell<Ending>,
}

enum Learner {
    Model(Box<Model>),
    /// An outside method gives what the task needs of all images at once.
    Given(Task, Output),
}

/// What fitting gives that a cached model does not.
pub struct Fresh {
    pub summary: Summary,
    /// What [`Learned::cached`] takes, unless there is nothing worth storing.
    pub bytes: Option<Vec<u8>>,
}

impl<'a> Learned<'a> {
    pub fn fit(recipe: &'a Recipe, scenario: &'a Scenario, task: Task) -> Result<(Self, Fresh)> {
        let preparation = Preprocessing::new(recipe, scenario.train.view());
        let fit_on = recipe.treatment.fit_on;
        let counted = recipe.for_classes(scenario.class_names.len())?;
        let (source, fresh) = match counted.as_ref().unwrap_or(&recipe.method) {
            Method::Outside(outside) => run_outside(outside, &preparation, scenario, fit_on, task)?,
            Method::BuiltIn(estimator) if recipe.treatment.rank_from == RankFrom::Clean => {
                let ranked = estimator.with_rank_of(preparation.apply(&scenario.clean_fitted(fit_on)).view())?;
                fit_model(&ranked, &preparation, scenario, fit_on)?
            }
            Method::BuiltIn(estimator) => fit_model(estimator, &preparation, scenario, fit_on)?,
        };
        Ok((Self { scenario, preparation, source, fit_on, ending: Cell::default() }, fresh))
    }

    /// The model in a cache entry.
    pub fn cached(recipe: &'a Recipe, scenario: &'a Scenario, task: Task, bytes: &[u8]) -> Result<Self> {
        let source = match recipe.method {
            Method::BuiltIn(_) => restore(bytes)?,
            Method::Outside(_) => {
                let mut arrays = npz::from_bytes(bytes)?;
                let (train, test) = (take_matrix(&mut arrays, "train")?, take_matrix(&mut arrays, "test")?);
                Learner::Given(task, Output { train, test })
            }
        };
        Ok(Self {
            scenario,
            preparation: Preprocessing::new(recipe, scenario.train.view()),
            source,
            fit_on: recipe.treatment.fit_on,
            ending: Cell::default(),
        })
    }

    /// How the encodings since the last call ended.
    pub fn take_ending(&self) -> Ending {
        self.ending.take()
    }

    pub fn train_features(&self) -> Result<Array2<f64>> {
        match &self.source {
            Learner::Model(model) => model.features_of(self.train_codes(model)?),
            Learner::Given(Task::Reconstruct, _) => Err(not_asked("features")),
            Learner::Given(_, output) => Ok(output.train.clone()),
        }
    }

    pub fn test_features(&self, block: Range<usize>) -> Result<Array2<f64>> {
        match &self.source {
            Learner::Model(model) => model.features_of(self.test_codes(model, block)?),
            Learner::Given(Task::Reconstruct, _) => Err(not_asked("features")),
            Learner::Given(_, output) => Ok(output.test.slice(s![block, ..]).to_owned()),
        }
    }

    /// The flattened reconstructions of the training images.
    pub fn rebuilt_train(&self) -> Result<Array2<f64>> {
        let rebuilt = match &self.source {
            Learner::Model(model) => model.decode(self.train_codes(model)?.view())?,
            Learner::Given(Task::Reconstruct, output) => output.train.clone(),
            Learner::Given(..) => return Err(not_asked("reconstructions")),
        };
        Ok(self.preparation.undo(&self.scenario.train, rebuilt))
    }

    pub fn rebuilt_test(&self, block: Range<usize>) -> Result<Array2<f64>> {
        let images = self.scenario.test(block.clone());
        let rebuilt = match &self.source {
            Learner::Model(model) => model.decode(self.test_codes(model, block)?.view())?,
            Learner::Given(Task::Reconstruct, output) => output.test.slice(s![block, ..]).to_owned(),
            Learner::Given(..) => return Err(not_asked("reconstructions")),
        };
        Ok(self.preparation.undo(&images, rebuilt))
    }

    /// The model, if it tells outliers from other entries.
    pub fn noise_model(&self) -> Option<&Model> {
        match &self.source {
            Learner::Model(model) if !model.outlier_law().is_empty() => Some(model),
            Learner::Model(_) | Learner::Given(..) => None,
        }
    }

    /// Encoded alone, training images take the way of the test images. Otherwise they keep the fit's own codes.
    fn train_codes(&self, model: &Model) -> Result<Array2<f64>> {
        match model.encoding() {
            Encoding::Alone => self.encode(model, &self.scenario.train),
            Encoding::Together => Ok(model.training_codes().slice_move(s![..self.scenario.train_labels.len(), ..])),
        }
    }

    /// Test images that have joined the fit take the way of the training images.
    fn test_codes(&self, model: &Model, block: Range<usize>) -> Result<Array2<f64>> {
        match (self.fit_on, model.encoding()) {
            (FitOn::Train, _) | (FitOn::All, Encoding::Alone) => self.encode(model, &self.scenario.test(block)),
            (FitOn::All, Encoding::Together) => {
                let first = self.scenario.train_labels.len();
                Ok(model.training_codes().slice_move(s![first + block.start..first + block.end, ..]))
            }
        }
    }

    fn encode(&self, model: &Model, images: &ArrayD<f64>) -> Result<Array2<f64>> {
        let encoded = model.encode(self.preparation.apply(images).view())?;
        self.ending.set(self.ending.get().max(encoded.ending));
        Ok(encoded.codes)
    }
}

fn fit_model(
    estimator: &Estimator,
    preparation: &Preprocessing,
    scenario: &Scenario,
    fit_on: FitOn,
) -> Result<(Learner, Fresh)> {
    let mut seconds = 0.0;
    let (model, mut summary) =
        timed(&mut seconds, || estimator.fit(preparation.apply(&scenario.fitted(fit_on)).view(), scenario.seed, None))?;
    summary.rank = model.rank();
    if !model.has_learned() {
        // The codes are then quicker to make than to read.
        return Ok((Learner::Model(model.into()), Fresh { summary, bytes: None }));
    }
    // A fresh model takes the same way as a cached one, so that both give the same digits.
    let bytes = model.to_bytes(Keeping::Compact);
    drop(model);
    let (source, is_kept) = (restore(&bytes)?, is_worth_keeping(bytes.len(), seconds));
    Ok((source, Fresh { summary, bytes: is_kept.then_some(bytes) }))
}

/// Whether the cache keeps a fit of so many `bytes` that took so many `seconds`. Its scores are kept either way.
fn is_worth_keeping(bytes: usize, seconds: f64) -> bool {
    bytes as f64 <= 1e6 * seconds.max(1.0)
}

fn restore(bytes: &[u8]) -> Result<Learner> {
    let model = npz::from_bytes(bytes).and_then(Model::restore).map_err(|cause| Error::Failed(cause.to_string()))?;
    Ok(Learner::Model(model.into()))
}

fn run_outside(
    outside: &Outside,
    preparation: &Preprocessing,
    scenario: &Scenario,
    fit_on: FitOn,
    task: Task,
) -> Result<(Learner, Fresh)> {
    let unseen = if fit_on == FitOn::All { 0 } else { scenario.partition.test.len() };
    let (train, test) = (scenario.fitted(fit_on), scenario.test(0..unseen));
    let (train, test) = (preparation.apply(&train), preparation.apply(&test));
    // No labels are given where the very images that are fitted are scored against theirs.
    let labels = if task == Task::Classify && fit_on == FitOn::Train { &scenario.train_labels[..] } else { &[] };
    let mut seconds = 0.0;
    let mut output = timed(&mut seconds, || {
        outside.run(train.view(), labels, test.view(), scenario.seed, task == Task::Reconstruct)
    })?;
    if fit_on == FitOn::All {
        let (train, test) = output.train.view().split_at(Axis(0), scenario.train_labels.len());
        output = Output { train: train.to_owned(), test: test.to_owned() };
    }

    let mut summary = Summary::default();
    if task != Task::Reconstruct {
        summary.rank = vec![output.train.ncols()];
    }
    let distance = typical_distance(output.train.view());
    if task == Task::Classify && distance > 0.0 && !USUAL_DISTANCES.contains(&distance) {
        summary.warnings.push(format!("its features lie about {distance:.0e} apart, which suits neither the grid of `svm` nor `mlp`; for those, scale them to about 1"));
    }
    // There is no model to keep, so its output stands in for it.
    let bytes = is_worth_keeping((output.train.len() + output.test.len()) * size_of::<f64>(), seconds).then(|| {
        let mut writer = npz::Writer::default();
        writer.array("train", output.train.view().into_dyn());
        writer.array("test", output.test.view().into_dyn());
        writer.finish()
    });
    Ok((Learner::Given(task, output), Fresh { summary, bytes }))
}

fn not_asked(what: &str) -> Error {
    Error::Failed(format!("an outside method gives no {what} in this task; take them out of `[record]`"))
}

#[cfg(test)]
mod tests {
    use super::is_worth_keeping;

    #[test]
    fn only_a_model_that_is_both_bulky_and_quick_is_left_out_of_the_cache() {
        assert!(!is_worth_keeping(5_000_000, 3.0));
        assert!(is_worth_keeping(5_000_000, 6.0));
        assert!(is_worth_keeping(900_000, 0.0));
    }
}
