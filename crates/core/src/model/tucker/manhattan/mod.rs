//! Tucker decomposition under the entrywise ℓ1 loss of Manhattan NMF, smoothed to a Huber loss
//! whose width δ shrinks. Each iteration is one round of least-squares updates on a clipped target.

mod cores;

use std::time::Instant;

use ndarray::ArrayViewD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::decomposition::fitted;
use super::descent::{CONVERGED, Descent};
use super::factors::Factors;
use super::point::{Point, Start};
use super::ranks::{self, Ranks};
use super::state::{self, State};
use crate::error::{Error, Result};
use crate::model::features::Features;
use crate::model::holes::mean_filled;
use crate::model::iterations::{EncodingStop, require_count};
use crate::model::kind::{Ability, Arrays, Fit, Fitted, Kind, Summary};
use crate::settings::{self, Settings, require};
use crate::solve::nnls;
use crate::solve::quadratic::{Route, floored};
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::dense::{largest, median_above};
use crate::tensor::lane::{Lane, Lanes, Single};
use crate::tensor::precision::Precision;
use crate::tensor::rank::common_ranks;
use cores::{Huber, INNER_STEPS, SCALE, Smoothing};

/// The largest value that a fit in single precision takes, in units of the data's scale.
const SINGLE_RANGE: f64 = 1e4;

#[derive(Serialize, Deserialize)]
struct Manhattan {
    /// Left out, [`common_ranks`] picks it.
    rank: Option<Ranks>,
    energy: f64,
    /// No estimated rank is lower, unless its side is: a short side has too little in common to judge it by.
    min_rank: usize,
    /// All of them are run, since δ reaches its end in the last.
    max_iterations: usize,
    /// Wide at first, where the loss is nearly quadratic and has few poor minima.
    delta_start: f64,
    /// Under the contrast that matters in an image, yet wide enough to converge.
    delta_end: f64,
    features: Features,
    precision: Precision,
    /// When a sample that is encoded alone stops.
    encoding_tolerance: Option<f64>,
    encoding_iterations: Option<usize>,
}

impl Default for Manhattan {
    fn default() -> Self {
        Self {
            rank: None,
            energy: 0.999,
            min_rank: 8,
            max_iterations: 100,
            delta_start: 0.5,
            delta_end: 0.03,
            features: Features::Isometric,
            precision: Precision::Single,
            encoding_tolerance: None,
            encoding_iterations: None,
        }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let model: Manhattan = settings::parse(given)?;
    require(model.energy > 0.0 && model.energy <= 1.0, "energy", "above 0 and at most 1")?;
    require_count("max_iterations", model.max_iterations, 1)?;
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
        let smoothing = Smoothing { first: self.delta_start, last: self.delta_end, iterations: self.max_iterations };
        let stop = EncodingStop::new(self.encoding_tolerance, self.encoding_iterations)?.or(CONVERGED);
        // Single precision cannot resolve a narrower δ.
        let precision = if self.delta_end < 1e-4 { Precision::Double } else { self.precision };
        Ok(Huber { smoothing, scale, stop, precision })
    }

    fn fit_at(&self, samples: ArrayViewD<f64>, scale: f64, start: Start) -> Result<Fit> {
        let suits_single = largest(&samples) <= SINGLE_RANGE * scale && start.suits_single();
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
        for delta in encoder.smoothing.deltas() {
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
            summary.objective.push(scale * majorise(&mut state, &samples, delta));
            summary.elapsed.push(started.elapsed().as_secs_f64());
        }
        Ok(Fit { codes: state.cores.unpack(scale), model: fitted(state.factors, self.features, encoder)?, summary })
    }
}

/// Sets the target for the current fit of `samples`, and returns that fit's loss: Σ |r|, or r²/2δ + δ/2 where
/// |r| < δ, over the observed residuals r.
fn majorise<L: Lanes>(state: &mut State<L>, samples: &Batch<L>, delta: f64) -> f64 {
    let misfits = state.majorise(samples, delta);
    let each = misfits.iter().flat_map(|misfit| misfit.huber.values().zip(misfit.observed.values()));
    each.take(samples.count()).map(|(huber, observed)| huber / delta + 0.5 * delta * observed).sum()
}

impl Kind for Manhattan {
    fn settings(&self) -> Settings {
        settings::resolved(self)
    }

    fn version(&self) -> u32 {
        4
    }

    fn unstated(&self) -> Settings {
        settings::resolved(&json!({ "precision": Precision::Double }))
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        ranks::check(self.rank.as_ref(), &shape[1..])
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank, Ability::Mask]
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        let ranks = common_ranks((&mean_filled(samples.view()) / state::unit(samples.view())).view(), self.energy)?;
        Ok(ranks.iter().zip(&samples.shape()[1..]).map(|(&rank, &side)| rank.max(self.min_rank).min(side)).collect())
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let ranks = match &self.rank {
            Some(ranks) => ranks.of(&samples.shape()[1..])?,
            None => self.estimate_rank(samples.view())?,
        };
        self.fit_at(samples.view(), scale(samples.view()), Start::Random { ranks, seed })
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
        fitted(Factors::take(&mut arrays, sample_shape)?, self.features, self.encoder(scale)?)
    }
}
