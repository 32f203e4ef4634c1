//! A Tucker model that learns its noise: each entry is an *inlier* near the low-rank fit, or an *outlier* from a
//! histogram that all samples share. EM estimates which is which, and the model repairs only the outliers.

mod em;
mod group;
mod noise;
mod smoother;
mod spread;
mod start;
mod subspace;
#[cfg(test)]
mod tests;
mod weigh;

use ndarray::{Array2, ArrayView2, ArrayViewD, CowArray, IxDyn, arr1};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::em::{Estimates, Learned};
use super::iterations::{EncodingStop, require_count};
use super::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, LARGEST};
use super::tucker::ranks::{self, Ranks};
use crate::error::{Result, bad_input};
use crate::settings::{self, Settings, require};
use crate::solve::stop::StopRule;
use crate::tensor::precision::Precision;

/// With fewer, a repair is no nearer to the clean samples than the mean is.
const MIN_SAMPLES: usize = 5;
/// When a new sample's iteration stops, however short the fit was.
const ENCODING: StopRule = StopRule { min_iterations: 10, max_iterations: 200, tolerance: 1e-2 };

/// What a sample's code is, and so its features and its reconstruction.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Features {
    /// The sample with its outliers and holes replaced by the low-rank fit.
    Repaired,
    /// The core of the low-rank fit. The factors are orthonormal, so it keeps distances.
    #[serde(alias = "core")]
    #[schemars(transform = settings::also_called("core"))]
    Isometric,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Mixture {
    /// The rank of each mode, or one for all. Unset, it follows the noise as that is learned.
    rank: Option<Ranks>,
    /// The fit runs for more than this many iterations.
    min_iterations: usize,
    /// The fit stops after this many iterations, converged or not.
    max_iterations: usize,
    /// The fit has converged once an iteration changes the inliers' mean scale by less than this share.
    tolerance: f64,
    /// The most iterations for a new sample. Unset, it is 200.
    encoding_iterations: Option<usize>,
    /// Encoding stops once an iteration changes a sample's scale by less than this share. Unset, it is 0.01.
    encoding_tolerance: Option<f64>,
    /// What a classifier sees: the whole repaired sample, or the core of its low-rank part.
    features: Features,
    /// The precision of the samples and of the steps on them.
    precision: Precision,
}

impl Default for Mixture {
    fn default() -> Self {
        Self {
            rank: None,
            min_iterations: 19,
            max_iterations: 200,
            tolerance: 3e-3,
            encoding_iterations: None,
            encoding_tolerance: None,
            features: Features::Repaired,
            precision: Precision::Single,
        }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let model: Mixture = settings::parse(given)?;
    require_count("max_iterations", model.max_iterations, 1)?;
    require(model.tolerance >= 0.0, "tolerance", "0 or more, such as 0.003")?;
    model.encoding_stop()?;
    Ok(Box::new(model))
}

impl Mixture {
    fn encoding_stop(&self) -> Result<StopRule> {
        Ok(EncodingStop::new(self.encoding_tolerance, self.encoding_iterations)?.or(ENCODING))
    }

    fn repairer(&self, learned: Learned) -> Result<Repairer> {
        Ok(Repairer {
            learned,
            black: 0.0,
            features: self.features,
            stop: self.encoding_stop()?,
            precision: self.precision,
        })
    }
}

impl Kind for Mixture {
    fn version(&self) -> u32 {
        3
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        ranks::check(self.rank.as_ref(), &shape[1..])?;
        if shape[0] < MIN_SAMPLES {
            return Err(bad_input!(
                "`mixture` learns from what samples have in common, and needs at least {MIN_SAMPLES}, but has {} \
                 sample(s); add some, or take `patch-mixture`, which learns from one picture's own patches",
                shape[0]
            ));
        }
        Ok(())
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::Mask, Ability::Outliers]
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        Cost { fit: 8.0, encode: 3.0, numbers: 8.0 * (count + 8) as f64 * length as f64 }
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let ranks = self.rank.as_ref().map(|ranks| ranks.of(&samples.shape()[1..])).transpose()?;
        let Self { min_iterations, max_iterations, tolerance, .. } = *self;
        let stop = StopRule { min_iterations, max_iterations, tolerance };
        let black = samples.fold(0.0, |least: f64, &value| least.min(value));
        let (learned, estimates, mut summary) =
            em::fit(above(samples, black).view(), ranks.as_deref(), stop, seed, self.precision)?;
        let model = Repairer { black, ..self.repairer(learned)? };
        summary.rank = model.shape();
        Ok(Fit { codes: model.codes(estimates), model: Box::new(model), summary })
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        ranks::check(None, sample_shape)?;
        let black = arrays.remove(BLACK).and_then(|black| black.first().copied()).unwrap_or(0.0);
        require((-LARGEST..=0.0).contains(&black), BLACK, "a negative number")?;
        Ok(Box::new(Repairer { black, ..self.repairer(Learned::take(arrays, sample_shape)?)? }))
    }
}

/// The array of a model of signed samples that holds their least value.
const BLACK: &str = "black";

/// `samples` as the noise's law takes them: from 0 up.
fn above(samples: ArrayViewD<'_, f64>, black: f64) -> CowArray<'_, f64, IxDyn> {
    if black < 0.0 { (&samples - black).into() } else { samples.into() }
}

struct Repairer {
    learned: Learned,
    /// The least training value if that is negative, and else 0.
    black: f64,
    features: Features,
    stop: StopRule,
    precision: Precision,
}

impl Repairer {
    fn shape(&self) -> Vec<usize> {
        match self.features {
            Features::Repaired => self.learned.subspace.sample_shape(),
            Features::Isometric => self.learned.subspace.ranks(),
        }
    }

    fn codes(&self, estimates: Estimates) -> Array2<f64> {
        match self.features {
            Features::Repaired => estimates.repaired + self.black,
            Features::Isometric => estimates.cores,
        }
    }
}

impl Fitted for Repairer {
    fn check(&self, samples: &ArrayViewD<f64>) -> Result<()> {
        self.learned.check_unit(&above(samples.view(), self.black).view())
    }

    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        let (estimates, ending) =
            em::encode(above(samples, self.black).view(), &self.learned, self.stop, self.precision);
        Ok(Encoded { codes: self.codes(estimates), ending })
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(match self.features {
            Features::Repaired => codes.to_owned(),
            Features::Isometric => self.learned.subspace.expand(codes) + self.black,
        })
    }

    fn outliers(&self, samples: ArrayViewD<f64>) -> Option<Array2<f64>> {
        Some(em::encode(above(samples, self.black).view(), &self.learned, self.stop, self.precision).0.outliers)
    }

    fn outlier_law(&self) -> Vec<(f64, f64)> {
        self.learned.outlier_law().into_iter().map(|(value, chance)| (value + self.black, chance)).collect()
    }

    fn rank(&self) -> Option<Vec<usize>> {
        Some(self.learned.subspace.ranks())
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.shape())
    }

    fn arrays(&self) -> Arrays {
        let black = (self.black < 0.0).then(|| (BLACK.to_owned(), arr1(&[self.black]).into_dyn()));
        self.learned.arrays().into_iter().chain(black).collect()
    }
}
