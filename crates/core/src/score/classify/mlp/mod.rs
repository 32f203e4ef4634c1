//! A perceptron with one hidden layer of ReLUs and a softmax output, trained as scikit-learn's
//! `MLPClassifier(solver="lbfgs")` is.

mod loss;
mod network;
mod span;
#[cfg(test)]
mod tests;
mod units;

use ndarray::{Array1, Array2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Trained};
use super::features::{Training, within_range};
use crate::error::Result;
use crate::random::Stream;
use crate::settings::{self, Settings, require};
use crate::solve::lbfgs::{self, Limits, Outcome};
use crate::tensor::precision::{Precision, Real};
use loss::Loss;
pub use network::{Layer, Network};
use span::Span;

/// A feature larger than this would drown the others in single precision.
const SINGLE_PRECISION_LIMIT: f64 = 1e3;

/// A network with one hidden layer, trained by L-BFGS.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Mlp {
    /// The number of hidden units.
    hidden: usize,
    /// The weight of ‖W‖²/2 beside the mean cross-entropy. Biases are not penalised.
    penalty: f64,
    /// Whether the penalty is divided by the number of samples.
    divide_penalty: bool,
    /// The rule that scales the random first weights.
    start: Start,
    /// The most iterations of L-BFGS.
    max_iterations: usize,
    /// Training stops once no entry of the gradient is larger than this.
    tolerance: f64,
    /// The precision of the matrix products and the optimiser's direction. The weights are always in double precision.
    precision: Precision,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            hidden: 100,
            penalty: 1e-4,
            divide_penalty: true,
            start: Start::Glorot,
            max_iterations: 200,
            tolerance: 1e-4,
            precision: Precision::Single,
        }
    }
}

/// Weights and biases start uniform within ±√(6 / fan).
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Start {
    /// The fan is a layer's inputs plus its outputs.
    Glorot,
    /// The fan is its inputs.
    He,
}

pub(super) fn build(given: &Settings) -> Result<Box<dyn Classifier>> {
    let mlp: Mlp = settings::parse(given)?;
    require((1..=10_000).contains(&mlp.hidden), "hidden", "from 1 to 10000")?;
    require((0.0..=1e6).contains(&mlp.penalty), "penalty", "from 0 to 1e6")?;
    require((1..=100_000).contains(&mlp.max_iterations), "max_iterations", "from 1 to 100000")?;
    require((0.0..1.0).contains(&mlp.tolerance), "tolerance", "at least 0 and below 1")?;
    Ok(Box::new(mlp))
}

impl Mlp {
    /// The random network from which training starts.
    pub fn start(&self, training: &Training) -> Network {
        let mut stream = Stream::new(training.seed, &["mlp"]);
        Network([(training.features.ncols(), self.hidden), (self.hidden, training.classes())].map(|shape| {
            let fan = if matches!(self.start, Start::Glorot) { shape.0 + shape.1 } else { shape.0 };
            let mut draw = || (2.0 * stream.uniform() - 1.0) * (6.0 / fan as f64).sqrt();
            let weights = Array2::from_shape_simple_fn(shape, &mut draw);
            Layer { weights, biases: Array1::from_shape_simple_fn(shape.1, draw) }
        }))
    }

    /// The network that training makes of `start`, and how it went.
    pub fn fit(&self, training: &Training, start: &Network) -> (Network, Outcome) {
        let largest = training.features.fold(0.0, |largest, value| value.abs().max(largest));
        if self.precision == Precision::Single && largest <= SINGLE_PRECISION_LIMIT {
            self.fit_in::<f32>(training, start)
        } else {
            self.fit_in::<f64>(training, start)
        }
    }

    fn fit_in<T: Real>(&self, training: &Training, start: &Network) -> (Network, Outcome) {
        let features = training.features.mapv(within_range);
        let penalty = self.penalty / if self.divide_penalty { features.nrows() as f64 } else { 1.0 };
        let (span, inputs) = Span::new(features, start.0[0].weights.view());
        let mut loss = Loss::<T>::new(&span, inputs.view(), training.labels, start, penalty);
        let mut parameters = loss.pack(start);
        let limits = Limits { iterations: self.max_iterations, gradient: self.tolerance, ..Limits::default() };
        let outcome = lbfgs::minimise::<T>(&mut loss, &mut parameters, &limits);
        (loss.unpack(&parameters), outcome)
    }
}

impl Classifier for Mlp {
    fn version(&self) -> u32 {
        3
    }

    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        Ok(Trained::untuned(self.fit(training, &self.start(training)).0))
    }
}
