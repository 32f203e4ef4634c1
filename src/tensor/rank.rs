//! Rank estimation, Algorithm 2 of Chen, Guan, Li and Zhou.

use ndarray::{Array2, ArrayView2, ArrayViewD, Axis};

use super::dense::{product, rows, symmetric_eigen};
use crate::error::Result;

/// The paper's share of the eigenvalues that a rank must cover.
pub const ENERGY: f64 = 0.98;

/// The mode-`axis` unfolding: one row for each index along `axis`.
pub fn unfold(tensor: ArrayViewD<f64>, axis: usize) -> Array2<f64> {
    let slices: Vec<_> = tensor.axis_iter(Axis(axis)).collect();
    let stacked = ndarray::stack(Axis(0), &slices).expect("slices of one tensor are alike");
    rows(stacked.view()).into_owned()
}

/// The least r for which the r largest eigenvalues of X Xᵀ hold `energy` of their sum; at least 1.
pub fn matrix_rank(matrix: ArrayView2<f64>, energy: f64) -> Result<usize> {
    let wide = if matrix.nrows() <= matrix.ncols() { matrix } else { matrix.reversed_axes() };
    let (values, _) = symmetric_eigen(product(wide, wide.t()).view())?;
    let wanted = energy * values.sum();
    let mut held = 0.0;
    let enough = values.iter().rev().position(|value| {
        held += value;
        held >= wanted
    });
    Ok(enough.map_or(values.len(), |index| index + 1))
}

/// [`matrix_rank`] of each unfolding of `samples`, but for the first axis, which counts the samples.
pub fn mode_ranks(samples: ArrayViewD<f64>, energy: f64) -> Result<Vec<usize>> {
    (1..samples.ndim()).map(|axis| matrix_rank(unfold(samples.view(), axis).view(), energy)).collect()
}
