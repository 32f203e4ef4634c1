//! smartcore's logistic regression and random forest. Neither is in the papers, and neither is tuned.

use ndarray::{Array2, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smartcore::ensemble::random_forest_classifier::{RandomForestClassifier, RandomForestClassifierParameters};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};

use super::classifier::{Classifier, Trained};
use super::features::{Queries, Training, within_range};
use crate::error::{Error, Result};
use crate::random::Stream;
use crate::settings::{self, Settings, require};
use crate::tensor::dense::{orthonormal, product};

/// Multinomial logistic regression, on standardised features.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Logistic {
    /// The weight of ‖W‖²/2 beside the summed cross-entropy. It is 1/C in scikit-learn.
    penalty: f64,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { penalty: 1.0 }
    }
}

pub fn build_logistic(given: &Settings) -> Result<Box<dyn Classifier>> {
    let logistic: Logistic = settings::parse(given)?;
    require((1e-6..=1e6).contains(&logistic.penalty), "penalty", "from 1e-6 to 1e6")?;
    Ok(Box::new(logistic))
}

impl Classifier for Logistic {
    fn version(&self) -> u32 {
        2
    }

    /// smartcore gets the same problem in easier coordinates. The best weights lie in the span of the training samples,
    /// so where those are fewer than the d features, an orthonormal basis of it does as well. And features are divided
    /// by d^¼, with the penalty by d^½, lest the intercepts' curvature be so far below the weights' that L-BFGS crawls.
    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        standardised(training, |features, labels| {
            let root = (features.ncols() as f64).sqrt();
            let span = (features.nrows() < features.ncols()).then(|| orthonormal(features.t()));
            let moved = move |features: Array2<f64>| match &span {
                Some(span) => dense(product(features.view(), span.view()) / root.sqrt()),
                None => dense(features / root.sqrt()),
            };
            let parameters = LogisticRegressionParameters::default().with_alpha(self.penalty / root);
            let model = LogisticRegression::fit(&moved(features)?, labels, parameters)?;
            Ok(Box::new(move |queries| model.predict(&moved(queries)?)))
        })
    }
}

/// A random forest.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Forest {
    /// The number of trees.
    trees: u16,
    /// The greatest depth of a tree. Unset, a tree grows until its leaves are pure.
    max_depth: Option<u16>,
}

impl Default for Forest {
    fn default() -> Self {
        Self { trees: 100, max_depth: None }
    }
}

pub fn build_forest(given: &Settings) -> Result<Box<dyn Classifier>> {
    let forest: Forest = settings::parse(given)?;
    require((1..=10_000).contains(&forest.trees), "trees", "from 1 to 10000")?;
    require(forest.max_depth != Some(0), "max_depth", "at least 1")?;
    Ok(Box::new(forest))
}

impl Classifier for Forest {
    /// At worst, each of the 63% of the samples that a tree sees gets a leaf, and a node takes 13 numbers. A tree grows
    /// level by level, and keeps a count of every sample at each open node, of which there are up to a twentieth as many.
    fn numbers(&self, samples: usize, width: usize) -> f64 {
        let (samples, width) = (samples as f64, width as f64);
        let leaves = (0.63 * samples).min(self.max_depth.map_or(f64::INFINITY, |depth| f64::from(depth).exp2()));
        f64::from(self.trees) * 2.0 * leaves * 13.0 + leaves.min(samples / 20.0) * samples + 4.0 * samples * width
    }

    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        let (n_trees, max_depth, seed) = (self.trees, self.max_depth, Stream::new(training.seed, &["forest"]).bits());
        standardised(training, |features, labels| {
            let parameters = RandomForestClassifierParameters { n_trees, max_depth, seed, ..Default::default() };
            let model = RandomForestClassifier::fit(&dense(features)?, labels, parameters)?;
            Ok(Box::new(move |queries| model.predict(&dense(queries)?)))
        })
    }
}

type Model = Box<dyn Fn(Array2<f64>) -> Result<Vec<usize>, Failed> + Send + Sync>;

/// Fits a model that sees standardised features, each training column with zero mean and unit variance. Tucker cores
/// are far too small for a fixed penalty.
fn standardised(
    training: &Training,
    fit: impl FnOnce(Array2<f64>, &Vec<usize>) -> Result<Model, Failed>,
) -> Result<Trained<'static>> {
    let bounded = training.features.mapv(within_range);
    let means = bounded.sum_axis(Axis(0)) / bounded.nrows() as f64;
    let scales = bounded.std_axis(Axis(0), 0.0).mapv(|spread| if spread > 0.0 { spread.recip() } else { 0.0 });
    let standardise = move |features: ArrayView2<f64>| (features.mapv(within_range) - &means) * &scales;
    let model = fit(standardise(training.features.view()), &training.labels.to_vec()).map_err(failure)?;
    Ok(Trained::untuned(move |queries: &Queries| model(standardise(queries.features()?)).map_err(failure)))
}

fn dense(matrix: Array2<f64>) -> Result<DenseMatrix<f64>, Failed> {
    DenseMatrix::new(matrix.nrows(), matrix.ncols(), matrix.iter().copied().collect(), false)
}

fn failure(cause: Failed) -> Error {
    Error::Failed(format!("smartcore could not classify these features ({cause}); try another classifier"))
}
