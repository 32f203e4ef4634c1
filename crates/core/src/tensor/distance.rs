//! The squared distance: of one pair from its differences, and of all pairs by a matrix product.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, NdFloat};

use super::dense::product;

/// Values that one step of a loop handles: one AVX-512 register of `f32`.
pub const LANES: usize = 16;

/// Σ term(left_i, right_i), in [`LANES`] partial sums so that the compiler may vectorise it.
#[inline(always)]
pub fn sum_over<T: NdFloat>(left: &[T], right: &[T], term: impl Fn(T, T) -> T) -> T {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [T::zero(); LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += term(left[lane], right[lane]);
        }
    }
    // Hidden from the optimiser, which would otherwise narrow the loop above to suit the additions below.
    let sums = std::hint::black_box(sums);
    let quarter: [T; 4] = std::array::from_fn(|at| (sums[at] + sums[at + 8]) + (sums[at + 4] + sums[at + 12]));
    let total = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
    left_rest.iter().zip(right_rest).fold(total, |total, (&left, &right)| total + term(left, right))
}

/// ‖left − right‖².
#[inline(always)]
pub fn squared_distance<T: NdFloat>(left: &[T], right: &[T]) -> T {
    sum_over(left, right, |left, right| (left - right) * (left - right))
}

/// D_ij = ‖left_i − right_j‖² between the rows of `left` (m×d) and of `right` (n×d), clamped at zero.
pub fn squared_distances(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let norms = |rows: ArrayView2<f64>| -> Array1<f64> { rows.outer_iter().map(|row| row.dot(&row)).collect() };
    let right_norms = norms(right);
    let mut distances = product(left, right.t());
    for (mut row, norm) in distances.outer_iter_mut().zip(norms(left)) {
        row.zip_mut_with(&right_norms, |inner, other| *inner = (norm + other - 2.0 * *inner).max(0.0));
    }
    distances
}

/// For each row of `queries`, the first of the rows of `points` that are nearest by [`squared_distances`].
pub fn nearest_rows(queries: ArrayView2<f64>, points: ArrayView2<f64>) -> Vec<usize> {
    let nearest = |row: ArrayView1<f64>| row.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0);
    squared_distances(queries, points).outer_iter().map(nearest).collect()
}

/// The root mean square of the distances between the `rows`: √(2 Σ_j var_j).
pub fn typical_distance(rows: ArrayView2<f64>) -> f64 {
    (2.0 * rows.var_axis(Axis(0), 0.0).sum()).sqrt()
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn distances_match_the_sum_of_squares_at_every_length() {
        for length in 0..70 {
            let left: Vec<f64> = (1..=length).map(f64::from).collect();
            let expected = f64::from(length * (length + 1) * (2 * length + 1) / 6);
            assert_eq!(squared_distance(&left, &vec![0.0; left.len()]), expected);
        }
    }

    #[test]
    fn all_pairs_match_their_closed_form() {
        let points = array![[0.0, 0.0], [3.0, 4.0]];
        assert_eq!(squared_distances(points.view(), points.view()), array![[0.0, 25.0], [25.0, 0.0]]);
    }
}
