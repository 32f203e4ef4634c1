//! The cores' step under the smoothed entrywise ℓ1 loss, in fitting and in encoding.

use ndarray::{Array2, ArrayViewD, arr1};

use crate::model::kind::{Arrays, Encoded, Encoding};
use crate::model::tucker::decomposition::Encoder;
use crate::model::tucker::descent::{Descent, converge};
use crate::model::tucker::factors::Factors;
use crate::model::tucker::state;
use crate::model::tucker::target::{first_target, target};
use crate::solve::stop::StopRule;
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::lane::{Lane, Lanes, Single, flat_mut};
use crate::tensor::parallel;
use crate::tensor::precision::{Precision, Real};

/// Accelerated steps on the cores for each target. They are cheap beside forming the target.
pub const INNER_STEPS: usize = 4;

/// The name under which a model stores the unit of its δ.
pub const SCALE: &str = "scale";

/// δ by iteration, in units of the data's scale.
#[derive(Clone, Copy)]
pub struct Smoothing {
    pub first: f64,
    pub last: f64,
    pub iterations: usize,
}

impl Smoothing {
    pub fn deltas(self) -> impl Iterator<Item = f64> {
        let share = move |iteration: usize| iteration as f64 / (self.iterations - 1).max(1) as f64;
        (0..self.iterations).map(move |iteration| self.first * (self.last / self.first).powf(share(iteration)))
    }
}

/// Encodes each sample on its own, from a zero core, with the δ of fitting.
pub struct Huber {
    pub smoothing: Smoothing,
    /// The unit of δ, from the training samples.
    pub scale: f64,
    /// Under [`Encoding::Alone`], a sample goes on at the last δ until this rule stops it.
    pub stop: StopRule,
    pub precision: Precision,
}

impl Huber {
    /// The cores at the end of the smoothing, in units of the scale.
    fn smoothed<L: Lanes>(&self, factors: &Factors, samples: ArrayViewD<f64>) -> Array2<f64> {
        let (mut samples, descent) = (state::pack::<L>(samples, self.scale), Descent::new(factors));
        let (shape, factors) = (samples.shape().to_vec(), factors.narrowed());
        let mut cores = Batch::zeros(samples.count(), &factors.ranks());
        let tiles = samples.tiles_mut().zip(cores.tiles_mut());
        parallel::map(tiles, |[first, second]: &mut [Chain<L>; 2], (tile, cores)| {
            // Only the first target sees how far out an outlier lies.
            let most = L::Number::narrow(L::Number::either(1e20, f64::INFINITY));
            flat_mut(tile).iter_mut().filter(|value| **value > most).for_each(|value| *value = most);
            let mut targets = first_target(tile);
            for delta in self.smoothing.deltas() {
                let numerator = first.apply(&targets, &shape, &factors.transposed, |_| true);
                descent.steps(INNER_STEPS, second, cores, numerator, &factors);
                target(first, &mut targets, tile, cores, &factors, delta);
            }
        });
        cores.unpack(1.0)
    }
}

impl Encoder for Huber {
    fn encode(&self, factors: &Factors, samples: ArrayViewD<f64>, _: u64, encoding: Encoding) -> Encoded {
        let smoothed = match self.precision {
            Precision::Single if factors.suit_single() => self.smoothed::<Single>(factors, samples.view()),
            Precision::Single | Precision::Double => self.smoothed::<Lane>(factors, samples.view()),
        };
        if encoding == Encoding::Together {
            return (smoothed * self.scale).into();
        }
        let mut cores = Batch::pack(smoothed.view(), &factors.ranks(), 1.0);
        let ending =
            converge(&state::pack(samples, self.scale), &mut cores, factors, Some(self.smoothing.last), self.stop);
        Encoded { codes: cores.unpack(self.scale), ending }
    }

    fn arrays(&self) -> Arrays {
        Arrays::from([(SCALE.to_owned(), arr1(&[self.scale]).into_dyn())])
    }
}
