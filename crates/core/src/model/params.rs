//! Which model to fit, and how.

use ndarray::{ArrayBase, Data, Dimension};
use serde_json::Value;

use super::estimator::Estimator;
use super::fitted::Model;
use crate::error::Result;
use crate::settings::Settings;

/// A model that is not yet fitted: its kind, its settings and its seed.
///
/// Kinds and settings have the names that specs use. They are checked on fitting.
///
/// ```
/// # use robust_ntd_core::{Model, Params, ndarray::Array3};
/// let params = Params::new("linf").set("rank", [2, 2]).set("max_iteration", 20).seed(7);
/// let error = Model::fit(&params, &Array3::ones((5, 4, 4))).unwrap_err();
/// assert!(error.to_string().contains("did you mean `max_iterations`?"));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Params {
    kind: String,
    settings: Settings,
    seed: u64,
}

impl Params {
    /// The model `kind`, such as `"linf"` or `"manhattan-nmf"`, with default settings and seed 1.
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.trim().to_lowercase(), settings: Settings::new(), seed: 1 }
    }

    /// Changes one setting to a number, a string, a boolean, or an array of them.
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(key.trim().to_lowercase(), value.into());
        self
    }

    /// Seeds all that is random, in fitting and in transforming.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    #[doc(hidden)]
    pub fn estimator(&self) -> Result<Estimator> {
        Estimator::new(&self.kind, &self.settings)
    }
}

impl Model {
    /// Fits a model to `samples`. Equal arguments give an equal model.
    ///
    /// ```
    /// # use robust_ntd_core::{Model, Params, ndarray::Array3};
    /// let images = Array3::from_shape_fn((12, 6, 5), |(i, row, column)| ((i + row * column) % 7) as f64);
    /// let model = Model::fit(&Params::new("l2").set("rank", [3, 2]), &images)?;
    /// assert_eq!(model.array("factor_0").unwrap().shape(), [6, 3]);
    /// assert_eq!(model.core().shape(), [12, 3, 2]);
    /// # Ok::<(), robust_ntd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the kind or a setting is unknown, a setting does not suit the samples, or a value is
    /// infinite, or negative for a nonnegative model. NaN marks a missing entry, which [only some kinds](Model) take.
    pub fn fit<S: Data<Elem = f64>, D: Dimension>(params: &Params, samples: &ArrayBase<S, D>) -> Result<Self> {
        Ok(params.estimator()?.fit(samples.view().into_dyn(), params.seed, None)?.0)
    }
}
