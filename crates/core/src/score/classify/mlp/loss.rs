//! The network's loss and its gradient.
//!
//! With H = max(0, XV + b₁) and P = softmax(HW₂ + b₂), the loss is −mean log P[label] + λ(‖V‖² + ‖W₂‖² + τ²) / 2.
//! The parameters lie in one vector: V, W₂, τ, b₁, b₂. [`Span`] explains V and τ.

use faer::Accum;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, aview1, s};

use super::network::{Layer, Network};
use super::span::Span;
use super::units::{Watch, rows_of};
use crate::solve::lbfgs::{Objective, dot, within};
use crate::tensor::dense::{product, product_into};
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

    fn biases<T>(self, all: &[T]) -> [&[T]; 2] {
        let [_, _, start, middle] = self.ends();
        [&all[start..middle], &all[middle..]]
    }
}

/// The loss on one training set.
pub struct Loss<'a, T> {
    span: &'a Span,
    inputs: Array2<T>,
    labels: &'a [usize],
    penalty: f64,
    layout: Layout,
    watch: Watch<T>,
}

/// The hidden units that some sample takes above zero. The others have no part in the cross-entropy.
struct Active<T> {
    units: Vec<usize>,
    /// Their columns of H, and their rows of W₂.
    hidden: Array2<T>,
    second: Array2<T>,
}

impl<'a, T: Real> Loss<'a, T> {
    /// `inputs` are the features in the coordinates of `span`, `like` gives the layers' widths, and `penalty` is λ.
    pub fn new(span: &'a Span, inputs: ArrayView2<f64>, labels: &'a [usize], like: &Network, penalty: f64) -> Self {
        let second = like.0[1].weights.dim();
        let layout = Layout { first: (inputs.ncols(), second.0), second };
        let narrow = |index| T::narrow(if f64::abs(inputs[index]) < negligible::<T>() { 0.0 } else { inputs[index] });
        let watch = Watch::new(inputs, second.0);
        Self { span, inputs: Array2::from_shape_fn(inputs.dim(), narrow), labels, penalty, layout, watch }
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
            Layer { weights: first, biases: aview1(biases[0]).to_owned() },
            Layer { weights: second.to_owned(), biases: aview1(biases[1]).to_owned() },
        ])
    }

    /// Ranges of samples, and whether inputs above the diagonal are zero and can be skipped.
    fn panels(&self) -> (impl Iterator<Item = std::ops::Range<usize>> + use<T>, bool) {
        let (samples, triangular) = (self.inputs.nrows(), matches!(self.span, Span::Rows { .. }));
        let step = if triangular { PANEL } else { samples };
        ((0..samples).step_by(step).map(move |start| start..samples.min(start + step)), triangular)
    }

    #[inline(always)]
    fn first_layer(&mut self, parameters: &[f64]) -> Active<T> {
        let ([biases, _], [end, ..]) = (self.layout.biases(parameters), self.layout.ends());
        let (units, first) = self.watch.doubtful(&parameters[..end], biases);
        let ((panels, triangular), mut products) = (self.panels(), Array2::zeros((self.inputs.nrows(), units.len())));
        for rows in panels {
            let width = if triangular { rows.end } else { self.inputs.ncols() };
            let (inputs, weights) = (self.inputs.slice(s![rows.clone(), ..width]), first.slice(s![..width, ..]));
            multiply(products.slice_mut(s![rows, ..]), inputs, weights);
        }
        let (units, hidden) = self.watch.active(&units, products, biases);
        let mut second = Array2::zeros((units.len(), self.layout.second.1));
        for (row, unit) in rows_of(&mut second).zip(&units) {
            let weights = &parameters[end + unit * row.len()..];
            row.iter_mut().zip(weights).for_each(|(narrow, &wide)| *narrow = T::narrow(wide));
        }
        Active { units, hidden, second }
    }

    /// The mean cross-entropy, and (P − Y) / n.
    #[inline(always)]
    fn second_layer(&self, active: &Active<T>, biases: &[f64]) -> (f64, Array2<T>) {
        let mut outputs = product(active.hidden.view(), active.second.view());
        let biases = Vec::from_iter(biases.iter().map(|&bias| T::narrow(bias)));
        let (share, deepest) = (1.0 / self.labels.len() as f64, T::narrow(-negligible::<T>().ln()));
        let mut total = 0.0;
        for (row, &label) in rows_of(&mut outputs).zip(self.labels) {
            row.iter_mut().zip(&biases).for_each(|(value, &bias)| *value += bias);
            let top = row.iter().fold(T::neg_infinity(), |top, &value| if value > top { value } else { top });
            total += top.widen() - row[label].widen();
            for value in row.iter_mut() {
                *value = top - *value;
            }
        }
        for value in outputs.as_slice_mut().expect("a product is row-major") {
            *value = decay(value.min(deepest));
        }
        for (row, &label) in rows_of(&mut outputs).zip(self.labels) {
            let sum: f64 = row.iter().map(|value| value.widen()).sum();
            total += sum.ln();
            let (own, scale) = (row[label].widen(), T::narrow(share / sum));
            for value in row.iter_mut() {
                *value *= scale;
            }
            row[label] = T::narrow((own / sum - 1.0) * share);
        }
        (total * share, outputs)
    }

    /// Adds the gradient of the mean cross-entropy to `gradient`, given the `errors` (P − Y) / n.
    #[inline(always)]
    fn backward(&self, Active { units, mut hidden, second }: Active<T>, mut errors: Array2<T>, gradient: &mut [f64]) {
        let mut hidden_errors = product(errors.view(), second.t());
        for (errors, outputs) in rows_of(&mut hidden_errors).zip(rows_of(&mut hidden)) {
            for (error, output) in errors.iter_mut().zip(outputs) {
                *error = if *output > T::zero() { *error } else { T::zero() };
            }
        }
        let ((panels, triangular), mut first) = (self.panels(), Array2::zeros((self.inputs.ncols(), units.len())));
        for rows in panels {
            let columns = if triangular { rows.clone() } else { 0..self.inputs.ncols() };
            let inputs = self.inputs.slice(s![rows.start.., columns.clone()]);
            multiply(first.slice_mut(s![columns, ..]), inputs.t(), hidden_errors.slice(s![rows.start.., ..]));
        }
        let ([end, _, start, middle], (width, classes)) = (self.layout.ends(), self.layout.second);
        for (totals, slopes) in gradient[..end].chunks_exact_mut(width).zip(rows_of(&mut first)) {
            units.iter().zip(slopes).for_each(|(&unit, slope)| totals[unit] += slope.widen());
        }
        for (unit, slopes) in units.iter().zip(rows_of(&mut product(hidden.t(), errors.view()))) {
            let totals = &mut gradient[end + unit * classes..];
            totals.iter_mut().zip(slopes).for_each(|(total, slope)| *total += slope.widen());
        }
        units.iter().zip(column_sums(&mut hidden_errors)).for_each(|(unit, sum)| gradient[start + unit] += sum.widen());
        gradient[middle..].iter_mut().zip(column_sums(&mut errors)).for_each(|(total, sum)| *total += sum.widen());
    }
}

impl<T: Real> Objective for Loss<'_, T> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let penalised = self.layout.ends()[2];
        let entropy = vectorised!(|_simd| {
            let active = self.first_layer(parameters);
            let (entropy, errors) = self.second_layer(&active, self.layout.biases(parameters)[1]);
            let (penalty, (weights, biases)) = (self.penalty, gradient.split_at_mut(penalised));
            weights.iter_mut().zip(parameters).for_each(|(slope, weight)| *slope = penalty * weight);
            biases.fill(0.0);
            self.backward(active, errors, gradient);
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

#[inline(always)]
fn column_sums<T: Real>(matrix: &mut Array2<T>) -> Vec<T> {
    let mut sums = vec![T::zero(); matrix.ncols()];
    for row in rows_of(matrix) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += *value);
    }
    sums
}
