//! Which hidden units need computing. On small features most of them soon stay under zero for every sample, and then
//! add nothing to the loss or to its gradient.

use ndarray::{Array2, ArrayView2};

use crate::tensor::precision::Real;

/// A unit's input is xᵀv + b. Since v was last multiplied out, xᵀv has risen by at most ‖x‖ times the distance
/// that v has moved, so a unit far enough under zero need not be multiplied out again.
pub struct Watch<T> {
    /// The largest ‖x‖.
    reach: f64,
    /// Each unit's v when it was last multiplied out, as a column, and its largest xᵀv then.
    seen: Vec<T>,
    highest: Vec<f64>,
}

impl<T: Real> Watch<T> {
    pub fn new(inputs: ArrayView2<f64>, units: usize) -> Self {
        let reach = inputs.outer_iter().map(|row| row.dot(&row)).fold(0.0, f64::max).sqrt();
        Self { reach, seen: vec![T::zero(); inputs.ncols() * units], highest: vec![f64::INFINITY; units] }
    }

    /// The units that may be above zero, and their columns of the row-major `weights`. The caller multiplies
    /// these out, and hands the products to [`Self::active`].
    #[inline(always)]
    pub fn doubtful(&mut self, weights: &[f64], biases: &[f64]) -> (Vec<usize>, Array2<T>) {
        let mut moved = vec![0.0; biases.len()];
        for (row, seen) in weights.chunks_exact(biases.len()).zip(self.seen.chunks_exact(biases.len())) {
            for ((moved, weight), seen) in moved.iter_mut().zip(row).zip(seen) {
                *moved += (weight - seen.widen()) * (weight - seen.widen());
            }
        }
        let units =
            above_zero(biases.len(), |unit| self.highest[unit] + self.reach * moved[unit].sqrt() + biases[unit]);
        let mut columns = Array2::zeros((weights.len() / biases.len(), units.len()));
        let rows = weights.chunks_exact(biases.len()).zip(self.seen.chunks_exact_mut(biases.len()));
        for (out, (row, seen)) in rows_of(&mut columns).zip(rows) {
            for (out, &unit) in out.iter_mut().zip(&units) {
                *out = T::narrow(row[unit]);
                seen[unit] = *out;
            }
        }
        (units, columns)
    }

    /// Those of the doubtful `units` that some sample takes above zero, and their outputs, given every xᵀv.
    #[inline(always)]
    pub fn active(&mut self, units: &[usize], mut products: Array2<T>, biases: &[f64]) -> (Vec<usize>, Array2<T>) {
        let mut highest = vec![T::neg_infinity(); units.len()];
        for row in rows_of(&mut products) {
            for (highest, value) in highest.iter_mut().zip(row) {
                *highest = if *value > *highest { *value } else { *highest };
            }
        }
        units.iter().zip(&highest).for_each(|(&unit, highest)| self.highest[unit] = highest.widen());
        let biases = Vec::from_iter(units.iter().map(|&unit| T::narrow(biases[unit])));
        let places = above_zero(units.len(), |place| (highest[place] + biases[place]).widen());
        let mut hidden = Array2::zeros((products.nrows(), places.len()));
        for (out, row) in rows_of(&mut hidden).zip(rows_of(&mut products)) {
            for (out, &place) in out.iter_mut().zip(&places) {
                let input = row[place] + biases[place];
                *out = if input > T::zero() { input } else { T::zero() };
            }
        }
        (places.into_iter().map(|place| units[place]).collect(), hidden)
    }
}

/// The indices whose `value` is not surely at most zero, and the first in any case, so that no matrix is empty.
fn above_zero(count: usize, value: impl Fn(usize) -> f64) -> Vec<usize> {
    (0..count).filter(|&index| index == 0 || value(index) > 0.0 || value(index).is_nan()).collect()
}

pub fn rows_of<T>(matrix: &mut Array2<T>) -> std::slice::ChunksExactMut<'_, T> {
    let width = matrix.ncols();
    matrix.as_slice_mut().expect("the matrix is row-major").chunks_exact_mut(width)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn units_that_wander_through_zero_are_skipped_only_while_no_sample_reaches_them() {
        let mut stream = Stream::new(1, &[]);
        let inputs = Array2::from_shape_simple_fn((9, 2), || stream.uniform());
        let (mut weights, mut biases) = (Array2::<f64>::zeros((2, 12)), ndarray::Array1::<f64>::zeros(12));
        let (mut watch, mut skipped) = (Watch::<f64>::new(inputs.view(), 12), 0);
        for _ in 0..300 {
            weights.iter_mut().chain(&mut biases).for_each(|value| *value = 0.97 * *value + 0.1 * stream.normal());
            let (units, columns) = watch.doubtful(weights.as_slice().unwrap(), biases.as_slice().unwrap());
            skipped += 12 - units.len();
            let (units, hidden) = watch.active(&units, inputs.dot(&columns), biases.as_slice().unwrap());
            let mut gaps = (inputs.dot(&weights) + &biases).mapv(|input| input.max(0.0));
            for (&unit, outputs) in units.iter().zip(hidden.columns()) {
                gaps.column_mut(unit).scaled_add(-1.0, &outputs);
            }
            assert!(gaps.iter().all(|gap| gap.abs() < 1e-12));
        }
        assert!(skipped > 300, "{skipped}");
    }
}
