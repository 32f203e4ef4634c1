//! Nonnegative matrix factorisations under several losses: X (n×m) ≈ H (n×r) · Wᵀ, with the samples
//! flattened into the rows of X. The basis W is stored as `factor_0`, and its columns sum to 1.

mod basis;
#[cfg(feature = "study")]
pub mod bounds;
mod encode;
mod fit;
pub mod gnmf;
mod loss;
mod spectral;
#[cfg(test)]
mod tests;
mod tile;
mod weights;

use ndarray::{Array2, ArrayView2, ArrayViewD, Axis, arr2};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use self::fit::{Factors, Start};
use self::loss::{Loss, Smoothing, Solver};
pub use self::weights::Weight;
use super::cone::Origin;
use super::features::Features;
use super::file::CORE;
use super::holes::{has_holes, observed_mean};
use super::iterations::EncodingStop;
use super::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, take_matrix};
use super::rank::Estimate;
use crate::error::{Error, Result};
use crate::settings::{self, Settings, require};
use crate::solve::stop::StopRule;
use crate::tensor::dense::rows;
use crate::text::counted;
use basis::{BASIS, Encoder};

/// The width of a weighted loss, 1×1.
const WIDTH: &str = "width";
/// The cutoff of a truncated loss, 1×1.
const CUTOFF: &str = "cutoff";
/// When a sample that is encoded alone stops, however short the fit was.
const CONVERGED: StopRule = StopRule { min_iterations: 50, max_iterations: 5000, tolerance: 1e-6 };

#[derive(Serialize, Deserialize, JsonSchema)]
struct Options {
    /// The number of bases. Unset, it is estimated.
    rank: Option<usize>,
    #[serde(flatten)]
    estimate: Estimate,
    /// Where the fit starts: from the leading singular vectors, or at random.
    start: Origin,
    /// Whether the fit looks ahead along its last step, wherever that lowers the objective.
    momentum: bool,
    /// The fit runs for more than this many iterations.
    min_iterations: usize,
    /// The fit stops after this many iterations, converged or not.
    max_iterations: usize,
    /// The fit has converged once an iteration, and under momentum ten of them, change the objective by less than this share.
    tolerance: f64,
    /// The most iterations in encoding. Unset, it is 5000, or follows `max_iterations` under `encoding = "together"`.
    encoding_iterations: Option<usize>,
    /// The tolerance at which encoding stops. Unset, it is 1e-6, or `tolerance` under `encoding = "together"`.
    encoding_tolerance: Option<f64>,
    /// What a classifier sees: the code itself, or its isometric form, whose distances are those between
    /// reconstructions.
    features: Features,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rank: None,
            estimate: Estimate::default(),
            start: Origin::Svd,
            momentum: true,
            min_iterations: 50,
            max_iterations: 10_000,
            tolerance: 1e-5,
            encoding_iterations: None,
            encoding_tolerance: None,
            features: Features::Isometric,
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct ManhattanOptions {
    #[serde(flatten)]
    options: Options,
    #[serde(flatten)]
    smoothing: Smoothing,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct CauchyOptions {
    #[serde(flatten)]
    options: Options,
    /// Whether large residuals get no weight at all, by the three-sigma rule of Guan et al.
    truncate: bool,
}

pub fn build_cauchy(given: &Settings) -> Result<Box<dyn Kind>> {
    let CauchyOptions { options, truncate } = settings::parse(given)?;
    build(options, Loss::Weighted(if truncate { Weight::UNCUT } else { Weight::Cauchy }, None))
}

pub fn build_squares(given: &Settings) -> Result<Box<dyn Kind>> {
    build(settings::parse(given)?, Loss::Squares)
}

pub fn build_divergence(given: &Settings) -> Result<Box<dyn Kind>> {
    build(settings::parse(given)?, Loss::Divergence)
}

pub fn build_manhattan(given: &Settings) -> Result<Box<dyn Kind>> {
    let ManhattanOptions { options, smoothing } = settings::parse(given)?;
    require((1e-6..=1.0).contains(&smoothing.delta_end), "delta_end", "from 1e-6 to 1")?;
    require((smoothing.delta_end..=1.0).contains(&smoothing.delta_start), "delta_start", "from `delta_end` to 1")?;
    build(options, Loss::Manhattan(smoothing))
}

pub fn build_sample_norms(given: &Settings) -> Result<Box<dyn Kind>> {
    build(settings::parse(given)?, Loss::SampleNorms)
}

pub fn build_weighted(weight: Weight, given: &Settings) -> Result<Box<dyn Kind>> {
    build(settings::parse(given)?, Loss::Weighted(weight, None))
}

fn build(options: Options, loss: Loss) -> Result<Box<dyn Kind>> {
    require(options.rank != Some(0), "rank", "at least 1")?;
    options.estimate.check()?;
    require(options.max_iterations > 0, "max_iterations", "at least 1")?;
    require(options.tolerance >= 0.0, "tolerance", "0 or more, such as 1e-4")?;
    let encoding = EncodingStop::new(options.encoding_tolerance, options.encoding_iterations)?;
    Ok(Box::new(Nmf { options, loss, encoding }))
}

struct Nmf {
    options: Options,
    loss: Loss,
    encoding: EncodingStop,
}

impl Nmf {
    fn stop_rule(&self) -> StopRule {
        let Options { min_iterations, max_iterations, tolerance, .. } = self.options;
        StopRule { min_iterations, max_iterations, tolerance }
    }

    /// The setting `truncate`, where the loss has it.
    fn truncates(&self) -> Option<bool> {
        let Loss::Weighted(weight, _) = self.loss else { return None };
        match weight {
            Weight::Huber | Weight::Correntropy => None,
            Weight::Cauchy => Some(false),
            Weight::Truncated(_) => Some(true),
        }
    }

    /// The model with this `basis` and, if its loss has them, this `width` and `cutoff`.
    fn fitted(&self, basis: Array2<f64>, width: f64, cutoff: f64) -> Box<dyn Fitted> {
        let loss = match self.loss {
            Loss::Weighted(Weight::Truncated(_), _) => {
                Loss::Weighted(Weight::Truncated(loss::scaled(cutoff, width).min(1e15) as f32), Some(width))
            }
            Loss::SampleNorms => Loss::Squares,
            Loss::Weighted(weight, _) => Loss::Weighted(weight, Some(width)),
            Loss::Squares | Loss::Divergence | Loss::Manhattan(_) => self.loss,
        };
        let [together, alone] = [self.stop_rule(), CONVERGED].map(|usual| Solver::new(loss, self.encoding.or(usual)));
        basis::fitted(basis, self.options.features, Solvers { together, alone })
    }

    fn factorise(&self, samples: ArrayView2<f64>, rank: usize, start: Start, seed: u64) -> Result<Fit> {
        let solver = Solver { momentum: self.options.momentum, ..Solver::new(self.loss, self.stop_rule()) };
        let Factors { codes, basis, mut summary, width, cutoff } = fit::factorise(samples, rank, solver, start, seed);
        if has_holes(&samples.into_dyn()) {
            summary.warnings.extend(never_observed(samples));
        }
        Ok(Fit { model: self.fitted(basis, width, cutoff), codes, summary })
    }
}

/// A warning about entries that are missing in all `samples`: flattened, they have no neighbours to go by.
fn never_observed(samples: ArrayView2<f64>) -> Option<String> {
    let entries = samples.axis_iter(Axis(1)).enumerate();
    let mut empty = entries.filter(|(_, entry)| observed_mean(entry).is_none());
    let (first, _) = empty.next()?;
    Some(format!(
        "NMF cannot fill {} that no sample has observed, the first at {first} of a flattened sample; a Tucker model can, unless they make a whole slice",
        counted(1 + empty.count(), "entry", "entries")
    ))
}

/// Takes the matrix `name`, which must be nonnegative with `rows` rows and, if it is known, `rank` columns.
fn take_factor(arrays: &mut Arrays, name: &str, rows: usize, rank: Option<usize>) -> Result<Array2<f64>> {
    let factor = take_matrix(arrays, name)?;
    let (height, width) = factor.dim();
    let rank = rank.unwrap_or(width.max(1));
    if (height, width) != (rows, rank) {
        return Err(Error::Input(format!("`{name}` is {height}x{width}, but the data and rank need {rows}x{rank}")));
    }
    if factor.iter().any(|value| !(0.0..=1e150).contains(value)) {
        return Err(Error::Input(format!("`{name}` must hold numbers from 0 to 1e150")));
    }
    Ok(factor)
}

impl settings::Configured for Nmf {
    fn settings(&self) -> Settings {
        let mut all = settings::resolved(&self.options);
        if let Loss::Manhattan(smoothing) = &self.loss {
            all.extend(settings::resolved(smoothing));
        }
        all.extend(self.truncates().map(|truncates| ("truncate".to_owned(), truncates.into())));
        all
    }

    fn schema(&self) -> Schema {
        if let Loss::Manhattan(_) = self.loss {
            settings::schema::<ManhattanOptions>()
        } else if self.truncates().is_some() {
            settings::schema::<CauchyOptions>()
        } else {
            settings::schema::<Options>()
        }
    }
}

impl Kind for Nmf {
    fn version(&self) -> u32 {
        2
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        let (count, values) = (shape[0], shape[1..].iter().product());
        let wanted = format!("at most {}, for {count} samples of {values} values", count.min(values));
        require(self.options.rank.is_none_or(|rank| rank <= count.min(values)), "rank", &wanted)
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank, Ability::Mask, Ability::EmptySlices, Ability::Nonnegative]
    }

    /// A tile is filled up to its full width, and a rank estimate decomposes the smaller Gram matrix.
    fn cost(&self, count: usize, length: usize) -> Cost {
        let time = if matches!(self.loss, Loss::Squares) { Cost::default() } else { Cost::time(20.0, 2.0) };
        let gram = if self.options.rank.is_none() { (count.min(length) as f64).powi(2) } else { 0.0 };
        Cost { numbers: (tile::WIDTH / 2) as f64 * (count + length) as f64 + 4.0 * gram, ..time }
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        Ok(vec![self.options.estimate.flat(samples, false)?])
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let rank = self.options.rank.map_or_else(|| self.estimate_rank(samples.view()).map(|ranks| ranks[0]), Ok)?;
        let samples = rows(samples);
        let start = match self.options.start {
            Origin::Svd => spectral::start(samples.view(), rank, self.loss, seed)?,
            Origin::Random => Start::default(),
        };
        self.factorise(samples.view(), rank, start, seed)
    }

    fn fit_from(&self, samples: ArrayViewD<f64>, seed: u64, mut start: Arrays) -> Result<Fit> {
        let samples = rows(samples);
        let basis = take_factor(&mut start, BASIS, samples.ncols(), self.options.rank)?;
        let rank = basis.ncols();
        let codes = start.contains_key(CORE).then(|| take_factor(&mut start, CORE, samples.nrows(), Some(rank)));
        self.factorise(samples.view(), rank, Start { basis: Some(basis), codes: codes.transpose()? }, seed)
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let basis = take_factor(&mut arrays, BASIS, sample_shape.iter().product(), self.options.rank)?;
        if basis.columns().into_iter().any(|column| (column.sum() - 1.0).abs() > 1e-4) {
            return Err(Error::Input(format!("each column of `{BASIS}` must sum to 1")));
        }
        let mut number = |name, is_needed| match is_needed {
            true => take_factor(&mut arrays, name, 1, Some(1)).map(|matrix| matrix[[0, 0]]),
            false => Ok(0.0),
        };
        let width = number(WIDTH, matches!(self.loss, Loss::Weighted(..)))?;
        Ok(self.fitted(basis, width, number(CUTOFF, self.truncates() == Some(true))?))
    }
}

/// Either way a sample is encoded on its own. They differ in when it stops.
struct Solvers {
    together: Solver,
    alone: Solver,
}

impl Encoder for Solvers {
    fn encode(&self, basis: ArrayView2<f64>, samples: ArrayView2<f64>, encoding: Encoding) -> Result<Encoded> {
        let solver = if encoding == Encoding::Alone { self.alone } else { self.together };
        Ok(encode::encode(samples, basis, solver, encoding))
    }

    fn arrays(&self) -> Arrays {
        let number = |name: &str, value: f64| (name.to_owned(), arr2(&[[value]]).into_dyn());
        match self.alone.loss {
            Loss::Weighted(Weight::Truncated(reach), Some(width)) => {
                Arrays::from([number(WIDTH, width), number(CUTOFF, f64::from(reach) * width)])
            }
            Loss::Weighted(_, Some(width)) => Arrays::from([number(WIDTH, width)]),
            Loss::Squares | Loss::Divergence | Loss::Manhattan(_) | Loss::SampleNorms | Loss::Weighted(_, None) => {
                Arrays::new()
            }
        }
    }
}
