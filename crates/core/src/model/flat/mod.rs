//! The [`Kind`] that the subspace and embedding models of flattened samples share: their rank, the limits on their
//! input, and their stored matrices.

#[cfg(test)]
pub mod tests;

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2, ArrayViewD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::model::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Summary, take_matrix};
use crate::model::rank::Estimate;
use crate::random::Stream;
use crate::settings::{self, Settings, require};
use crate::solve::eigen::MAX_SIDE;
use crate::solve::stop::Ending;
use crate::tensor::dense::{largest_magnitude, rows};

/// TriMap compares three samples at a time.
const MIN_SAMPLES: usize = 3;
/// Values further from 1 than this factor would overflow or vanish on the way.
const RANGE: f64 = 1e30;

/// All that a fitted baseline knows.
pub type Matrices = BTreeMap<&'static str, Array2<f64>>;

/// A stored matrix with its rows and columns: `1` is one, `d` the values in a sample, and any other letter a size
/// that is the same wherever it stands.
pub type Shape = (&'static str, [char; 2]);

/// The settings and the mathematics in which these models differ. Samples are rows.
pub trait Flat: Clone + Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// See [`Kind::version`].
    const VERSION: u32;
    const SHAPES: &[Shape];
    /// Whether the method decomposes a matrix with a row and a column for each training sample.
    const SPECTRAL: bool = false;

    /// Those of [`Self::SHAPES`] that these settings need.
    fn shapes(&self) -> &'static [Shape] {
        Self::SHAPES
    }

    /// What maps codes back to samples, if the method can.
    fn decoder(&self) -> Option<Decode> {
        None
    }

    /// Refuses settings that are out of range.
    fn validate(&self) -> Result<()>;

    /// See [`Kind::cost`].
    fn cost(&self, count: usize, length: usize) -> Cost;

    /// Refuses samples of too many values.
    fn check_length(_length: usize) -> Result<()> {
        Ok(())
    }

    /// The matrices of [`Self::shapes`], and the samples' codes. There are at least three samples, not all alike,
    /// and `rank` is below their number and at most their length.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)>;

    /// The codes of unseen samples, in closed form or by a fixed number of steps. A row's code does not depend on
    /// the other rows, but for rounding that a descent may magnify; [`Encoding::Alone`] rules that out too.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, seed: u64, encoding: Encoding) -> Result<Array2<f64>>;
}

/// Whose formula gives a sample its features, where there are two.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mapping {
    /// That of the method's literature.
    #[default]
    Standard,
    /// That of van der Maaten's MATLAB Toolbox for Dimensionality Reduction, which the ℓ∞ paper used.
    Toolbox,
}

pub type Decode = fn(&Matrices, ArrayView2<f64>) -> Array2<f64>;

/// A fit's source of chance, and what it has to report.
pub struct Run {
    pub stream: Stream,
    pub objective: Vec<f64>,
    pub ending: Ending,
    pub warnings: Vec<String>,
}

pub fn require_positive(key: &str, value: f64) -> Result<()> {
    require((1e-12..=1e6).contains(&value), key, "a number from 1e-12 to 1e6")
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Baseline<M> {
    /// The number of features. Unset, it is estimated.
    #[schemars(with = "Option<Vec<usize>>")]
    rank: Value,
    #[serde(flatten)]
    estimate: Estimate,
    #[serde(flatten)]
    method: M,
}

impl<M: Default> Default for Baseline<M> {
    fn default() -> Self {
        Self { rank: Value::Null, estimate: Estimate::default(), method: M::default() }
    }
}

pub fn build<M: Flat>(given: &Settings) -> Result<Box<dyn Kind>> {
    let mut baseline: Baseline<M> = settings::parse(given)?;
    if let Some([only]) = baseline.rank.as_array().map(Vec::as_slice) {
        baseline.rank = only.clone();
    }
    let usable = baseline.rank.is_null() || baseline.given_rank().is_some_and(|rank| rank > 0);
    require(usable, "rank", "one whole number from 1, since this model flattens each sample")?;
    baseline.estimate.check()?;
    baseline.method.validate()?;
    Ok(Box::new(baseline))
}

impl<M: Flat> Baseline<M> {
    fn given_rank(&self) -> Option<usize> {
        self.rank.as_u64().and_then(|rank| rank.try_into().ok())
    }
}

impl<M: Flat> Kind for Baseline<M> {
    fn version(&self) -> u32 {
        M::VERSION
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        let (count, length) = (shape[0], shape[1..].iter().product::<usize>());
        if count < MIN_SAMPLES {
            return Err(Error::Input(format!(
                "this model needs at least {MIN_SAMPLES} training samples, but has {count}; add some"
            )));
        }
        if count > MAX_SIDE && (M::SPECTRAL || length > MAX_SIDE) {
            return Err(Error::Input(format!(
                "this model takes at most {MAX_SIDE} training samples of this size, but has {count}; train on fewer"
            )));
        }
        M::check_length(length)?;
        let most = (count - 1).min(length);
        let wanted = format!("at most {most} for {count} training samples of {length} values each");
        require(self.given_rank().is_none_or(|rank| rank <= most), "rank", &wanted)
    }

    fn abilities(&self) -> &'static [Ability] {
        match self.method.decoder() {
            Some(_) => &[Ability::Reconstruct, Ability::EstimateRank],
            None => &[Ability::EstimateRank],
        }
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        self.method.cost(count, length)
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        Ok(vec![self.estimate.flat(samples, true)?])
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        self.check(samples.shape())?;
        let samples = rows(samples);
        if samples.outer_iter().all(|sample| sample == samples.row(0)) {
            return Err(Error::Input(
                "all training samples are alike, so there is nothing to learn; check the data".into(),
            ));
        }
        require_range(samples.view(), 1.0 / RANGE)?;
        let rank = self.given_rank().map_or_else(|| self.estimate.flat(samples.view().into_dyn(), true), Ok)?;
        let stream = Stream::new(seed, &["baseline"]);
        let mut run = Run { stream, objective: Vec::new(), ending: Ending::Fixed, warnings: Vec::new() };
        let (matrices, codes) = self.method.fit(samples.view(), rank, &mut run)?;
        if !matrices.values().flatten().chain(&codes).chain(&run.objective).all(|value| value.is_finite()) {
            return Err(Error::Failed("the fit diverged; go back to the default settings, or lower `rank`".into()));
        }
        let Run { objective, ending, warnings, .. } = run;
        let summary = Summary { rank: vec![rank], objective, ending, warnings, ..Summary::default() };
        Ok(Fit { model: Box::new(FittedBaseline { method: self.method.clone(), matrices }), codes, summary })
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let mut sizes = BTreeMap::from([('1', 1), ('d', sample_shape.iter().product())]);
        let mut matrices = Matrices::new();
        for &(name, letters) in self.method.shapes() {
            let matrix = take_matrix(&mut arrays, name)?;
            let expected = [0, 1].map(|axis| *sizes.entry(letters[axis]).or_insert(matrix.shape()[axis]));
            if matrix.shape() != expected || matrix.is_empty() || !matrix.iter().all(|value| value.abs() < 1e100) {
                return Err(Error::Input(format!(
                    "the model's matrix `{name}` has the wrong shape or impossible values; fit it again"
                )));
            }
            matrices.insert(name, matrix);
        }
        Ok(Box::new(FittedBaseline { method: self.method.clone(), matrices }))
    }
}

fn require_range(samples: ArrayView2<f64>, least: f64) -> Result<()> {
    match largest_magnitude(samples) {
        largest if (least..=RANGE).contains(&largest) => Ok(()),
        largest => {
            Err(Error::Input(format!("the samples' largest value is {largest:e}; rescale them to about [0, 1]")))
        }
    }
}

struct FittedBaseline<M> {
    method: M,
    matrices: Matrices,
}

impl<M: Flat> Fitted for FittedBaseline<M> {
    fn encode(&self, samples: ArrayViewD<f64>, seed: u64, encoding: Encoding) -> Result<Encoded> {
        let samples = rows(samples);
        require_range(samples.view(), 0.0)?;
        let seed = if encoding == Encoding::Alone { 0 } else { seed };
        let codes = self.method.encode(&self.matrices, samples.view(), seed, encoding)?;
        if !codes.iter().all(|value| value.is_finite()) {
            return Err(Error::Input("the features overflow; give the samples the scale of the training data".into()));
        }
        Ok(codes.into())
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        self.method.decoder().map(|decode| decode(&self.matrices, codes))
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        let (name, letters) = M::SHAPES.iter().find(|(_, letters)| letters.contains(&'f'))?;
        Some(vec![self.matrices[name].shape()[usize::from(letters[1] == 'f')]])
    }

    fn arrays(&self) -> Arrays {
        self.matrices.iter().map(|(name, matrix)| (name.to_string(), matrix.clone().into_dyn())).collect()
    }
}
