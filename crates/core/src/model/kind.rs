//! What every kind of model offers, before and after it is fitted.

use std::collections::BTreeMap;

use ndarray::{Array2, Array3, ArrayD, ArrayView2, ArrayView3, ArrayViewD};

use super::source::Source;
use crate::error::{Error, Result};
use crate::settings::Configured;
use crate::solve::stop::Ending;

/// The largest value in a sample. Sums of squares of larger ones could overflow.
pub const LARGEST: f64 = 1e100;

/// What a fitted model has learned, as named arrays.
pub type Arrays = BTreeMap<String, ArrayD<f64>>;

/// A kind of model with checked settings, not yet fitted.
///
/// Samples lie along the first axis of every array. Callers pass at least one, and only finite values, but for NaN
/// to a kind with [`Ability::Mask`]. A kind with [`Ability::Nonnegative`] gets no negative value.
pub trait Kind: Configured + Send + Sync {
    /// Rises whenever a change to the code alters this model's results; part of the cache key.
    fn version(&self) -> u32;

    /// Refuses, before any work, settings that do not suit training samples of this shape.
    fn check(&self, _shape: &[usize]) -> Result<()> {
        Ok(())
    }

    /// What it can do beyond fitting and encoding.
    fn abilities(&self) -> &'static [Ability] {
        &[]
    }

    /// Its way to restore one picture, if it needs no stack of samples.
    fn restorer(&self) -> Option<&dyn Restorer> {
        None
    }

    /// What it costs on `count` training samples of `length` values each.
    fn cost(&self, _count: usize, _length: usize) -> Cost {
        Cost::default()
    }

    /// The `rank` setting that its own rule picks for `samples`. It goes with [`Ability::EstimateRank`].
    fn estimate_rank(&self, _samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        Err(Error::Input("this model does not estimate a rank".to_owned()))
    }

    /// Learns from `samples`. The result depends on nothing but them, the settings and `seed`.
    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit>;

    /// As [`Self::fit`]. A kind that can read its samples a block at a time spares their copy.
    fn fit_source(&self, source: &dyn Source, seed: u64) -> Result<Fit> {
        self.fit(source.whole()?.view(), seed)
    }

    /// As [`Self::fit`], but from the arrays `start` in place of a random start.
    fn fit_from(&self, _samples: ArrayViewD<f64>, _seed: u64, _start: Arrays) -> Result<Fit> {
        Err(Error::Input("only Tucker and NMF models take a start; leave it out".to_owned()))
    }

    /// Rebuilds a fitted model from its [`Fitted::arrays`], for samples of `sample_shape` each.
    /// The arrays may come from a damaged file: wrong names and shapes are errors.
    fn restore(&self, arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>>;
}

/// Takes the share of the work that is done, from 0 to 1.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// A model that restores one picture or cube from itself alone.
pub trait Restorer: Send + Sync {
    /// Refuses, before any work, a picture of this height, width and number of channels. The error states the limit.
    fn check_picture(&self, _shape: [usize; 3]) -> Result<()> {
        Ok(())
    }

    /// `picture` is height × width × channels in standard layout, with 0 for black, 1 for white and NaN in its holes.
    /// Something in it is observed, though perhaps not in every row or channel. The result depends on nothing but it,
    /// the settings and `seed`.
    fn repair(&self, picture: ArrayView3<f64>, seed: u64, progress: Progress) -> Result<Repaired>;
}

/// The outcome of restoring.
pub struct Repaired {
    /// In the shape that was given, without holes. It need not stay between black and white.
    pub picture: Array3<f64>,
    /// Each entry's chance of being an outlier, and 0 in a hole, if the model tells them from other entries.
    pub outliers: Option<Array3<f64>>,
    /// Its objective, ending and warnings.
    pub summary: Summary,
}

/// Something that not every kind can do. Code outside a kind asks for these, and never for its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Ability {
    /// [`Fitted::reconstruct`] gives an answer.
    Reconstruct,
    /// [`Kind::estimate_rank`] does.
    EstimateRank,
    /// Samples may hold NaN for a missing entry. It fits and encodes the rest, and reconstructs all.
    Mask,
    /// [`Fitted::outliers`] and [`Fitted::outlier_law`] give an answer.
    Outliers,
    /// Its factors and codes are nonnegative, and so must its samples be.
    Nonnegative,
    /// With [`Self::Mask`]: a whole slice may be missing in every sample. The fit warns if it cannot fill it.
    EmptySlices,
}

/// A rough cost, by which a study orders its work and bounds its memory. No result depends on it.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The time for each training value, where that of a copy is 1.
    pub fit: f64,
    /// The same for each value that is encoded.
    pub encode: f64,
    /// Numbers held at the peak, beyond a few copies of the samples.
    pub numbers: f64,
}

impl Cost {
    /// A cost in time alone.
    pub const fn time(fit: f64, encode: f64) -> Self {
        Self { fit, encode, numbers: 0.0 }
    }
}

impl Default for Cost {
    fn default() -> Self {
        Self::time(4.0, 0.5)
    }
}

/// A fitted model. A sample's *code* is its row of coordinates in the model: a flattened core,
/// a row of coefficients, a point of an embedding.
pub trait Fitted: Send + Sync {
    /// Refuses unseen samples of the right shape that it cannot judge.
    fn check(&self, _samples: &ArrayViewD<f64>) -> Result<()> {
        Ok(())
    }

    /// The codes of unseen samples, which have the training samples' shape.
    fn encode(&self, samples: ArrayViewD<f64>, seed: u64, encoding: Encoding) -> Result<Encoded>;

    /// What a classifier sees of `codes`.
    fn features(&self, codes: Array2<f64>) -> Array2<f64> {
        codes
    }

    /// The flattened samples that `codes` stand for.
    fn reconstruct(&self, _codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        None
    }

    /// The flattened samples that `features` stand for. It goes with [`Self::features`].
    fn reconstruct_features(&self, features: ArrayView2<f64>) -> Option<Array2<f64>> {
        self.reconstruct(features)
    }

    /// Each entry's chance of being an outlier, a row for each of the flattened `samples`.
    fn outliers(&self, _samples: ArrayViewD<f64>) -> Option<Array2<f64>> {
        None
    }

    /// What an outlier looks like: values, each with the chance that an outlier lies in the bin around it.
    fn outlier_law(&self) -> Vec<(f64, f64)> {
        Vec::new()
    }

    /// The rank of each mode, where that is not the shape of a code.
    fn rank(&self) -> Option<Vec<usize>> {
        None
    }

    /// The shape of one code, where the model fixes it. The codes in its file are checked against this.
    fn code_shape(&self) -> Option<Vec<usize>> {
        None
    }

    /// All that [`Kind::restore`] needs.
    fn arrays(&self) -> Arrays;
}

/// What a sample's code may depend on. Every model has this setting, as `encoding`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// Also on the other samples and on their order, as with the ℓ∞ paper's random cores and one stop for the batch.
    Together,
    /// On the sample and the model only.
    #[default]
    Alone,
}

/// The outcome of encoding.
pub struct Encoded {
    pub codes: Array2<f64>,
    pub ending: Ending,
}

/// Codes that no stop rule has a say in.
impl From<Array2<f64>> for Encoded {
    fn from(codes: Array2<f64>) -> Self {
        Self { codes, ending: Ending::Fixed }
    }
}

/// The outcome of fitting.
pub struct Fit {
    /// What was learned.
    pub model: Box<dyn Fitted>,
    /// The training samples' codes.
    pub codes: Array2<f64>,
    /// How the fit went.
    pub summary: Summary,
}

/// How a fit went.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Summary {
    /// The shape of one code.
    pub rank: Vec<usize>,
    /// The model's own objective after each iteration; empty for a closed-form method.
    pub objective: Vec<f64>,
    /// Where a solver drops a step that is no better, the objective that each iteration proposed: that of its worst
    /// dropped step, or else the one in `objective`. Empty for other models.
    #[serde(default)]
    pub proposed: Vec<f64>,
    /// Whether the fit converged.
    pub ending: Ending,
    /// Seconds from the start to the end of each iteration, where they are measured.
    pub elapsed: Vec<f64>,
    /// Factor updates that were solved to optimality.
    pub updates: usize,
    /// Those of `updates` that the structured solver handed to Clarabel.
    pub fallbacks: usize,
    /// What the user should know, each with its remedy.
    pub warnings: Vec<String>,
}

/// Takes the matrix `name` out of stored arrays.
pub fn take_matrix(arrays: &mut Arrays, name: &str) -> Result<Array2<f64>> {
    let matrix = arrays.remove(name).and_then(|array| array.into_dimensionality().ok());
    matrix.ok_or_else(|| Error::Input(format!("the model has no matrix `{name}`; fit it again")))
}
