//! The network's loss and its gradient.
//!
//! With H = max(0, XV + b₁) and P = softmax(HW₂ + b₂), the loss is −mean log P[label] + λ(‖V‖² + ‖W₂‖² + τ²) / 2.
//! The parameters lie in one vector: V, W₂, τ, b₁, b₂. [`Span`] explains V and τ.

use faer::Accum;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, s};

use super::network::{Layer, Network};
use super::span::Span;
use crate::solve::lbfgs::{Objective, dot, within};
use crate::tensor::dense::product_into;
use crate::tensor::elementary::decay;
use crate::tensor::lane::vectorised;
use crate::tensor::precision::Real;

/// Rows or columns of the triangular inputs that one product takes.
const PANEL: usize = 96;

/// Inputs and probabilities below this are dropped, so that no product of them is subnormal.
fn negligible<T: Real>() -> f64 {
    T::either(1e-14, 1e-100)
}

/// The shapes of V and W₂.
#[derive(Clone, Copy)]
struct Layout {
    first: (usize, usize),
    second: (usize, usize),
}

impl Layout {
    /// Where V, W₂, τ and b₁ end.
    fn ends(self) -> [usize; 4] {
        let first = self.first.0 * self.first.1;
        let second = first + self.second.0 * self.second.1;
        [first, second, second + 1, second + 1 + self.first.1]
    }

    fn weights<T>(self, all: &[T]) -> [ArrayView2<'_, T>; 2] {
        [(self.first, all), (self.second, &all[self.ends()[0]..])]
            .map(|(shape, values)| ArrayView2::from_shape(shape, values).expect("the vector holds the layer"))
    }

    fn biases<T>(self, all: &[T]) -> [ArrayView1<'_, T>; 2] {
        let [_, _, start, middle] = self.ends();
        [ArrayView1::from(&all[start..middle]), ArrayView1::from(&all[middle..])]
    }
}

/// The loss on one training set, with room for all that an evaluation needs.
pub struct Loss<'a, T> {
    span: &'a Span,
    inputs: Array2<T>,
    labels: &'a [usize],
    penalty: f64,
    layout: Layout,
    parameters: Vec<T>,
    gradient: Vec<T>,
    hidden: Array2<T>,
    hidden_errors: Array2<T>,
    outputs: Array2<T>,
}

impl<'a, T: Real> Loss<'a, T> {
    /// `inputs` are the features in the coordinates of `span`, `like` gives the layers' widths, and `penalty` is λ.
    pub fn new(span: &'a Span, inputs: ArrayView2<f64>, labels: &'a [usize], like: &Network, penalty: f64) -> Self {
        let (samples, second) = (inputs.nrows(), like.0[1].weights.dim());
        let layout = Layout { first: (inputs.ncols(), second.0), second };
        let narrow = |index| T::narrow(if f64::abs(inputs[index]) < negligible::<T>() { 0.0 } else { inputs[index] });
        let zeros = vec![T::zero(); layout.ends()[3] + second.1];
        Self {
            span,
            inputs: Array2::from_shape_fn(inputs.dim(), narrow),
            labels,
            penalty,
            layout,
            parameters: zeros.clone(),
            gradient: zeros,
            hidden: Array2::zeros((samples, second.0)),
            hidden_errors: Array2::zeros((samples, second.0)),
            outputs: Array2::zeros((samples, second.1)),
        }
    }

    /// The parameter vector of `network`.
    pub fn pack(&self, Network([first, second]): &Network) -> Vec<f64> {
        let (inside, along) = self.span.reduce(first.weights.view());
        let weights = inside.iter().chain(&second.weights).chain([&along]);
        weights.chain(&first.biases).chain(&second.biases).copied().collect()
    }

    /// The network of a parameter vector.
    pub fn unpack(&self, parameters: &[f64]) -> Network {
        let ([inside, second], biases) = (self.layout.weights(parameters), self.layout.biases(parameters));
        let first = self.span.expand(inside, parameters[self.layout.ends()[1]]);
        Network([
            Layer { weights: first, biases: biases[0].to_owned() },
            Layer { weights: second.to_owned(), biases: biases[1].to_owned() },
        ])
    }

    /// Ranges of samples, and whether inputs above the diagonal are zero and can be skipped.
    fn panels(&self) -> (impl Iterator<Item = std::ops::Range<usize>> + use<T>, bool) {
        let (samples, triangular) = (self.inputs.nrows(), matches!(self.span, Span::Rows { .. }));
        let step = if triangular { PANEL } else { samples };
        ((0..samples).step_by(step).map(move |start| start..samples.min(start + step)), triangular)
    }

    /// Leaves H in `hidden` and (P − Y) / n in `outputs`, and returns the mean cross-entropy.
    #[inline(always)]
    fn forward(&mut self) -> f64 {
        let ([first, second], biases) = (self.layout.weights(&self.parameters), self.layout.biases(&self.parameters));
        let (panels, triangular) = self.panels();
        for rows in panels {
            let width = if triangular { rows.end } else { self.inputs.ncols() };
            let (inputs, weights) = (self.inputs.slice(s![rows.clone(), ..width]), first.slice(s![..width, ..]));
            multiply(self.hidden.slice_mut(s![rows, ..]), inputs, weights);
        }
        for row in rows_of(&mut self.hidden) {
            for (value, &bias) in row.iter_mut().zip(contiguous(biases[0])) {
                *value = (*value + bias).max(T::zero());
            }
        }
        multiply(self.outputs.view_mut(), self.hidden.view(), second);

        let (share, deepest) = (1.0 / self.labels.len() as f64, T::narrow(-negligible::<T>().ln()));
        let mut total = 0.0;
        for (row, &label) in rows_of(&mut self.outputs).zip(self.labels) {
            let mut top = T::neg_infinity();
            for (value, &bias) in row.iter_mut().zip(contiguous(biases[1])) {
                *value += bias;
                top = if *value > top { *value } else { top };
            }
            total += top.widen() - row[label].widen();
            for value in row.iter_mut() {
                *value = top - *value;
            }
        }
        for value in self.outputs.as_slice_mut().expect("the buffers are row-major") {
            *value = decay(value.min(deepest));
        }
        for (row, &label) in rows_of(&mut self.outputs).zip(self.labels) {
            let sum: f64 = row.iter().map(|value| value.widen()).sum();
            total += sum.ln();
            let (own, scale) = (row[label].widen(), T::narrow(share / sum));
            for value in row.iter_mut() {
                *value *= scale;
            }
            row[label] = T::narrow((own / sum - 1.0) * share);
        }
        total * share
    }

    /// Leaves the gradient of the mean cross-entropy in `gradient`.
    #[inline(always)]
    fn backward(&mut self) {
        multiply(self.hidden_errors.view_mut(), self.outputs.view(), self.layout.weights(&self.parameters)[1].t());
        for (errors, active) in rows_of(&mut self.hidden_errors).zip(rows_of(&mut self.hidden)) {
            for (error, active) in errors.iter_mut().zip(active) {
                *error = if *active > T::zero() { *error } else { T::zero() };
            }
        }
        let ((panels, triangular), ends) = (self.panels(), self.layout.ends());
        let (weights, biases) = self.gradient.split_at_mut(ends[2]);
        let (first, second) = weights.split_at_mut(ends[0]);
        let [mut first, second] = [(self.layout.first, first), (self.layout.second, second)]
            .map(|(shape, values)| ArrayViewMut2::from_shape(shape, values).expect("the vector holds the layer"));
        multiply(second, self.hidden.t(), self.outputs.view());
        for rows in panels {
            let columns = if triangular { rows.clone() } else { 0..self.inputs.ncols() };
            let inputs = self.inputs.slice(s![rows.start.., columns.clone()]);
            multiply(first.slice_mut(s![columns, ..]), inputs.t(), self.hidden_errors.slice(s![rows.start.., ..]));
        }
        biases.fill(T::zero());
        let (first, second) = biases.split_at_mut(self.layout.first.1);
        for (sums, errors) in [(first, &mut self.hidden_errors), (second, &mut self.outputs)] {
            for row in rows_of(errors) {
                for (sum, error) in sums.iter_mut().zip(row) {
                    *sum += *error;
                }
            }
        }
    }
}

impl<T: Real> Objective for Loss<'_, T> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let penalised = self.layout.ends()[2];
        let entropy = vectorised!(|_simd| {
            for (narrow, &wide) in self.parameters.iter_mut().zip(parameters) {
                *narrow = T::narrow(wide);
            }
            let entropy = self.forward();
            self.backward();
            for (range, penalty) in [(0..penalised, self.penalty), (penalised..parameters.len(), 0.0)] {
                let terms = self.gradient[range.clone()].iter().zip(&parameters[range.clone()]);
                for (total, (slope, parameter)) in gradient[range].iter_mut().zip(terms) {
                    *total = slope.widen() + penalty * parameter;
                }
            }
            entropy
        });
        entropy + 0.5 * self.penalty * dot(&parameters[..penalised], &parameters[..penalised])
    }

    /// The largest entry depends on the basis, so it is taken in the network's own. That costs a product, which the
    /// second layer's entries make needless until the very end.
    fn is_flat(&self, gradient: &[f64], tolerance: f64) -> bool {
        let [first, second, biases, _] = self.layout.ends();
        within(&gradient[first..second], tolerance)
            && within(&gradient[biases..], tolerance)
            && within(&self.unpack(gradient).0[0].weights, tolerance)
    }
}

fn multiply<T: Real>(out: ArrayViewMut2<T>, left: ArrayView2<T>, right: ArrayView2<T>) {
    product_into(out, Accum::Replace, left, right, T::one());
}

fn rows_of<T>(matrix: &mut Array2<T>) -> std::slice::ChunksExactMut<'_, T> {
    let width = matrix.ncols();
    matrix.as_slice_mut().expect("the buffers are row-major").chunks_exact_mut(width)
}

fn contiguous<T>(vector: ArrayView1<'_, T>) -> &[T] {
    vector.to_slice().expect("the biases are part of one vector")
}
