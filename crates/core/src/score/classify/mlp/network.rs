//! The perceptron's two layers.

use ndarray::{Array1, Array2, ArrayView2};

use crate::error::Result;
use crate::score::classify::classifier::{Predictor, first_largest};
use crate::score::classify::features::{Queries, within_range};
use crate::tensor::dense::product;

/// x ↦ x · `weights` + `biases`.
#[derive(Clone)]
pub struct Layer {
    /// Inputs × outputs.
    pub weights: Array2<f64>,
    /// One for each output.
    pub biases: Array1<f64>,
}

impl Layer {
    pub(super) fn apply(&self, inputs: ArrayView2<f64>) -> Array2<f64> {
        product(inputs, self.weights.view()) + &self.biases
    }
}

/// The hidden layer and the output layer.
#[derive(Clone)]
pub struct Network(pub [Layer; 2]);

impl Predictor for Network {
    fn predict(&self, queries: &Queries) -> Result<Vec<usize>> {
        let [hidden, output] = &self.0;
        let active = hidden.apply(queries.features()?.mapv(within_range).view()).mapv_into(|value| value.max(0.0));
        Ok(output.apply(active.view()).outer_iter().map(first_largest).collect())
    }
}
