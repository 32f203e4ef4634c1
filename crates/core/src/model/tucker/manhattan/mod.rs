//! Tucker decomposition under the entrywise ℓ1 loss of Manhattan NMF, smoothed to a Huber loss
//! whose width δ shrinks. Each iteration is one round of least-squares updates on a clipped target.

mod cores;

use std::time::Instant;

use ndarray::ArrayViewD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decomposition::fitted;
use super::descent::{CONVERGED, Descent};
use super::factors::Factors;
use super::frobenius::spectral;
use super::point::{Point, Start};
use super::ranks::{self, Ranks};
use super::state::{self, State};
use crate::error::{Error, Result};
use crate::model::cone::Origin;
use crate::model::features::Features;
use crate::model::holes::mean_filled;
use crate::model::iterations::{EncodingStop, require_count};
use crate::model::kind::{Ability, Arrays, Fit, Fitted, Kind, Summary};
use crate::model::rank::Estimate;
use crate::settings::{self, Settings, require};
use crate::solve::nnls;
use crate::solve::quadratic::{Route, floored};
use crate::solve::stop::StopRule;
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::dense::{largest, median_above};
use crate::tensor::lane::{Lane, Lanes, Single};
use crate::tensor::precision::Precision;
use cores::{Huber, INNER_STEPS, SCALE, Smoothing};

/// The largest value that a fit in single precision takes, in units of the data's scale.
const SINGLE_RANGE: f64 = 1e4;
/// Where the least value is over this share of the largest, single precision loses their differences.
const SINGLE_BRIGHTNESS: f64 = 0.9;
/// The largest value that a start from singular vectors sees, in the same units.
const TAME: f64 = 2.0;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Manhattan {
    /// The rank of each mode, or one for all. Unset, it is estimated.
    rank: Option<Ranks>,
    #[serde(flatten)]
    estimate: Estimate,
    /// Where the fit starts: from the leading singular vectors, or at random.
    start: Origin,
    /// The fit stops after this many iterations, converged or not.
    max_iterations: usize,
    /// At the last width, the fit has converged once an iteration changes the objective by less than this share.
    tolerance: f64,
    /// The first width of the smoothing, in units of the data's scale: wide, where the loss has few poor minima.
    delta_start: f64,
    /// The last width: under the contrast that matters in an image, yet wide enough to converge.
    delta_end: f64,
    /// The iterations from the first width to the last, or all of `max_iterations` if those are fewer.
    delta_iterations: usize,
    /// What a classifier sees: the code itself, or its isometric form, whose distances are those between
    /// reconstructions.
    features: Features,
    /// The precision of the samples and the cores.
    precision: Precision,
    /// Encoding stops once a sample's step is under this share of its core. Unset, it is 1e-6.
    encoding_tolerance: Option<f64>,
    /// The most iterations in encoding. Unset, it is 10,000.
    encoding_iterations: Option<usize>,
}

impl Default for Manhattan {
    fn default() -> Self {
        Self {
            rank: None,
            estimate: Estimate::default(),
            start: Origin::Svd,
            max_iterations: 5000,
            tolerance: 1e-5,
            delta_start: 0.5,
            delta_end: 0.03,
            delta_iterations: 100,
            features: Features::Isometric,
            precision: Precision::Single,
            encoding_tolerance: None,
            encoding_iterations: None,
        }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let model: Manhattan = settings::parse(given)?;
    model.estimate.check()?;
    require_count("max_iterations", model.max_iterations, 1)?;
    require_count("delta_iterations", model.delta_iterations, 1)?;
    require(model.tolerance >= 0.0, "tolerance", "0 or more")?;
    EncodingStop::new(model.encoding_tolerance, model.encoding_iterations)?;
    require((1e-9..=1e9).contains(&model.delta_start), "delta_start", "from 1e-9 to 1e9")?;
    require((1e-9..=model.delta_start).contains(&model.delta_end), "delta_end", "from 1e-9 to `delta_start`")?;
    Ok(Box::new(model))
}

/// Twice the median of the positive values: about an image's white, whatever its outliers.
fn scale(samples: ArrayViewD<f64>) -> f64 {
    let unit = state::unit(samples.view());
    median_above(&samples, 1e-12 * unit).map_or(unit, |median| 2.0 * median)
}

impl Manhattan {
    fn encoder(&self, scale: f64) -> Result<Huber> {
        let iterations = self.delta_iterations.min(self.max_iterations);
        let smoothing = Smoothing { first: self.delta_start, last: self.delta_end, iterations };
        let stop = EncodingStop::new(self.encoding_tolerance, self.encoding_iterations)?.or(CONVERGED);
        // Single precision cannot resolve a narrower δ.
        let precision = if self.delta_end < 1e-4 { Precision::Double } else { self.precision };
        Ok(Huber { smoothing, scale, stop, precision })
    }

    fn fit_at(&self, samples: ArrayViewD<f64>, scale: f64, start: Start) -> Result<Fit> {
        let (least, most) = (samples.fold(f64::INFINITY, |least, &value| least.min(value)), largest(&samples));
        let suits_single = most <= SINGLE_RANGE * scale && least <= SINGLE_BRIGHTNESS * most && start.suits_single();
        match self.encoder(scale)? {
            encoder if encoder.precision == Precision::Single && suits_single => {
                self.alternate::<Single>(samples, start, encoder)
            }
            encoder => self.alternate::<Lane>(samples, start, encoder),
        }
    }

    /// The state's samples are the target, which from a random start is at first the samples themselves.
    fn alternate<L: Lanes>(&self, samples: ArrayViewD<f64>, start: Start, encoder: Huber) -> Result<Fit> {
        let (scale, started) = (encoder.scale, Instant::now());
        let (filled, samples) =
            (state::pack::<L>(mean_filled(samples.view()).view(), scale), state::pack(samples, scale));
        let is_fit = matches!(start, Start::Given(_));
        let mut state = State::starting(filled, start, true);
        if is_fit {
            majorise(&mut state, &samples, self.delta_start);
        }
        state.pool_errors();
        let mut summary = Summary { rank: state.factors.ranks(), ..Summary::default() };
        let Smoothing { last, iterations, .. } = encoder.smoothing;
        let stop =
            StopRule { min_iterations: iterations, max_iterations: self.max_iterations, tolerance: self.tolerance };
        // The objective without what the smoothing adds to an exact fit, which would hide a slow gain on bright data.
        let mut losses = Vec::new();
        let negligible = 1e-12 * samples.count() as f64 * samples.shape().iter().product::<usize>() as f64 / last;
        for delta in encoder.smoothing.deltas().chain(std::iter::repeat(last)) {
            let descent = Descent::new(&state.factors);
            let step = |chain: &mut Chain<L>, cores: &mut _, numerator: &_, factors: &Factors<_>| {
                descent.steps(INNER_STEPS, chain, cores, numerator, factors);
            };
            for mode in 0..summary.rank.len() {
                state.form_subproblem(mode, (mode == 0).then_some(&step));
                let (factor, route) =
                    nnls::minimise(&state.errors.total(), state.factors.plain[mode].view(), state.errors.precision)?;
                summary.updates += 1;
                summary.fallbacks += usize::from(route == Route::Fallback);
                if largest(&factor) > 0.0 {
                    state.factors.set(mode, floored(factor));
                    state.normalise(mode);
                }
            }
            let [objective, loss] = majorise(&mut state, &samples, delta);
            summary.objective.push(scale * objective);
            summary.elapsed.push(started.elapsed().as_secs_f64());
            losses.push(loss);
            if stop.reached(&losses) || (losses.len() > iterations && loss <= negligible) {
                break;
            }
        }
        if self.max_iterations > iterations {
            summary.ending = stop.ending_above(&losses, negligible);
        }
        Ok(Fit { codes: state.cores.unpack(scale), model: fitted(state.factors, self.features, encoder), summary })
    }
}

/// Sets the target for the current fit of `samples`, and returns that fit's loss: Σ |r|, or r²/2δ + δ/2 where
/// |r| < δ, over the observed residuals r. Then the same less δ/2 for each.
fn majorise<L: Lanes>(state: &mut State<L>, samples: &Batch<L>, delta: f64) -> [f64; 2] {
    let misfits = state.majorise(samples, delta);
    let each = misfits.iter().flat_map(|misfit| misfit.huber.values().zip(misfit.observed.values()));
    each.take(samples.count()).fold([0.0; 2], |[objective, loss], (huber, observed)| {
        [objective + (huber / delta + 0.5 * delta * observed), loss + huber / delta]
    })
}

impl Kind for Manhattan {
    fn version(&self) -> u32 {
        5
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        ranks::check(self.rank.as_ref(), &shape[1..])
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank, Ability::Mask, Ability::Nonnegative]
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        self.estimate.sides(&samples)
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let ranks = match &self.rank {
            Some(ranks) => ranks.of(&samples.shape()[1..])?,
            None => self.estimate_rank(samples.view())?,
        };
        let scale = scale(samples.view());
        let start = match self.start {
            Origin::Random => Start::Random { ranks, seed },
            Origin::Svd => {
                // Least squares would spend its columns on gross outliers. Large values that are none have their say
                // in the first iteration, whose target is the samples themselves.
                let tamed = samples.mapv(|value| if value > TAME * scale { TAME * scale } else { value });
                Start::Rough(spectral::start_in(&tamed, scale, &ranks, seed, self.precision)?)
            }
        };
        self.fit_at(samples.view(), scale, start)
    }

    fn fit_from(&self, samples: ArrayViewD<f64>, _: u64, start: Arrays) -> Result<Fit> {
        let scale = scale(samples.view());
        let point = Point::given(samples.shape(), scale, start, self.rank.as_ref())?;
        self.fit_at(samples, scale, Start::Given(point))
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        ranks::check(None, sample_shape)?;
        let scale = arrays.get(SCALE).and_then(|array| array.first().copied());
        let scale = scale.filter(|scale| *scale > 0.0 && scale.is_normal());
        let scale = scale.ok_or_else(|| Error::Input(format!("the model has no positive `{SCALE}`; fit it again")))?;
        Ok(fitted(Factors::take(&mut arrays, sample_shape)?, self.features, self.encoder(scale)?))
    }
}
