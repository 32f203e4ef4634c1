//! A stack of dense layers under squared error.

use faer::Accum;
use ndarray::{Array2, ArrayView2, Axis};

use crate::solve::optimiser::Adam;
use crate::tensor::dense::{product, product_into};
use crate::tensor::elementary::decay;
use crate::tensor::lane::vectorised;
use crate::tensor::precision::Real;

/// output = input · weights + bias, and then, for a sigmoid layer, the logistic function less ½.
/// The next layer's bias absorbs the ½; inputs that are centred on zero let it learn faster.
/// `T` is `f32` for training, and `f64` for applying a model.
#[derive(Clone)]
pub struct Layer<T> {
    /// Inputs × outputs, row-major.
    pub weights: Array2<T>,
    /// 1 × outputs.
    pub bias: Array2<T>,
    pub sigmoid: bool,
}

impl<T: Real> Layer<T> {
    pub fn apply(&self, input: ArrayView2<T>) -> Array2<T> {
        let mut output = product(input, self.weights.view()) + &self.bias;
        if self.sigmoid {
            let sums = output.as_slice_mut().expect("a product is row-major");
            // The function is odd.
            vectorised!(|_simd| for sum in sums {
                *sum = (T::one() / (T::one() + decay(sum.abs())) - T::narrow(0.5)).copysign(*sum);
            });
        }
        output
    }
}

/// Returns ½ ‖output − target‖², and writes its gradient to `slopes`, which is shaped as `layers`.
fn backpropagate<T: Real>(layers: &[Layer<T>], input: Array2<T>, target: ArrayView2<T>, slopes: &mut [Layer<T>]) -> T {
    let mut signals = vec![input];
    for (depth, layer) in layers.iter().enumerate() {
        signals.push(layer.apply(signals[depth].view()));
    }
    let mut error = &signals[layers.len()] - &target;
    let half = T::narrow(0.5);
    let loss = error.mapv(|gap| gap * gap).sum() * half;
    for (depth, (layer, slope)) in layers.iter().zip(slopes).enumerate().rev() {
        if layer.sigmoid {
            error.zip_mut_with(&signals[depth + 1], |error, &output| *error *= (half + output) * (half - output));
        }
        product_into(slope.weights.view_mut(), Accum::Replace, signals[depth].t(), error.view(), T::one());
        slope.bias = error.sum_axis(Axis(0)).insert_axis(Axis(0));
        if depth > 0 {
            error = product(error.view(), layer.weights.t());
        }
    }
    loss
}

/// Layers, with the state of their optimisers.
pub struct Trainer<'a> {
    layers: &'a mut [Layer<f32>],
    slopes: Vec<Layer<f32>>,
    optimisers: Vec<[Adam; 2]>,
}

impl<'a> Trainer<'a> {
    pub fn new(layers: &'a mut [Layer<f32>], rate: f64) -> Self {
        let pair = |layer: &Layer<f32>| [layer.weights.len(), layer.bias.len()].map(|size| Adam::new(size, rate));
        Self { slopes: layers.to_vec(), optimisers: layers.iter().map(pair).collect(), layers }
    }

    /// One step of Adam on a batch. Returns the batch's squared error before the step.
    pub fn step(&mut self, input: Array2<f32>, target: ArrayView2<f32>) -> f64 {
        let loss = backpropagate(self.layers, input, target, &mut self.slopes);
        for ((layer, slope), optimisers) in self.layers.iter_mut().zip(&self.slopes).zip(&mut self.optimisers) {
            let parts = [(&mut layer.weights, &slope.weights), (&mut layer.bias, &slope.bias)];
            for ((values, slopes), optimiser) in parts.into_iter().zip(optimisers) {
                let (values, slopes) = values.as_slice_mut().zip(slopes.as_slice()).expect("layers are row-major");
                optimiser.step(values, slopes);
            }
        }
        2.0 * f64::from(loss)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn every_partial_derivative_of_the_autoencoder_matches_finite_differences() {
        let mut stream = Stream::new(1, &[]);
        let mut random = |rows, columns| Array2::from_shape_simple_fn((rows, columns), || stream.normal());
        let widths = [5, 7, 4, 3, 2, 3, 4, 7, 5];
        let layer = |depth: usize| Layer {
            weights: random(widths[depth], widths[depth + 1]),
            bias: random(1, widths[depth + 1]),
            sigmoid: depth % 4 != 3,
        };
        let layers: Vec<_> = (0..8).map(layer).collect();
        let (input, mut slopes) = (random(6, 5), layers.clone());
        backpropagate(&layers, input.clone(), input.view(), &mut slopes);
        for (depth, slope) in slopes.iter().enumerate() {
            for (at, analytic) in slope.weights.iter().chain(&slope.bias).enumerate() {
                let loss = |step: f64| {
                    let mut moved = layers.clone();
                    let Layer { weights, bias, .. } = &mut moved[depth];
                    *weights.iter_mut().chain(bias).nth(at).unwrap() += step;
                    let output = moved.iter().fold(input.clone(), |signal, layer| layer.apply(signal.view()));
                    (output - &input).pow2().sum() / 2.0
                };
                let numeric = (loss(1e-5) - loss(-1e-5)) / 2e-5;
                assert!((numeric - analytic).abs() < 1e-8, "layer {depth}, entry {at}: {analytic} against {numeric}");
            }
        }
    }
}
