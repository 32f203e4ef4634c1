//! The eigenproblems that the baselines share.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::tensor::dense::symmetric_eigen;

/// The largest side of a dense eigenproblem, which then takes minutes and some 3 GB.
pub const MAX_SIDE: usize = 8000;

/// The numbers held while a symmetric matrix of this side is decomposed: itself, its eigenvectors and faer's workspace.
pub fn eigen_numbers(side: usize) -> f64 {
    5.0 * (side as f64).powi(2)
}

/// A warning if some columns of `axes` are zero, since `subject` span fewer dimensions.
pub fn unspanned(subject: &str, axes: ArrayView2<f64>) -> Option<String> {
    let spanned = axes.columns().into_iter().filter(|axis| axis.iter().any(|&entry| entry != 0.0)).count();
    (spanned < axes.ncols()).then(|| {
        format!("{subject} span only {spanned} dimensions, so the other features are zero; lower `rank` to drop them")
    })
}

/// Eigenvalues, descending, and their unit eigenvectors as columns.
pub type Pairs = (Array1<f64>, Array2<f64>);

/// The `count` largest eigenvalues of a symmetric matrix, with [`signed`] vectors.
pub fn leading(matrix: ArrayView2<f64>, count: usize) -> Result<Pairs> {
    let (values, vectors) = symmetric_eigen(matrix)?;
    let first = values.len() - count;
    let vectors = vectors.slice(s![.., first..;-1]).as_standard_layout().into_owned();
    Ok((values.slice(s![first..;-1]).iter().copied().collect(), signed(vectors)))
}

/// Makes each column's entry of largest size positive, which settles an eigenvector's sign.
pub fn signed(mut vectors: Array2<f64>) -> Array2<f64> {
    for mut vector in vectors.columns_mut() {
        let peak = vector.fold(0.0, |peak: f64, &entry| if entry.abs() > peak.abs() { entry } else { peak });
        vector *= peak.signum();
    }
    vectors
}

/// Solves W y = μ D y for symmetric weights W with row sums D: the `count` largest μ after the constant
/// vector's 1, with yᵀ D y = 1. These are the smoothest solutions of (D − W) y = (1 − μ) D y.
pub fn smoothest(weights: ArrayView2<f64>, count: usize) -> Result<Pairs> {
    let (roots, total) = (weights.sum_axis(Axis(1)).mapv(f64::sqrt), weights.sum());
    // The second term moves the constant solution from 1 to −2, below all others, even if 1 is all but repeated.
    let normalised = Array2::from_shape_fn(weights.dim(), |(row, column)| {
        let scale = roots[row] * roots[column];
        weights[[row, column]] / scale - 3.0 * scale / total
    });
    let (values, vectors) = leading(normalised.view(), count)?;
    Ok((values, vectors / roots.insert_axis(Axis(1))))
}

/// The mean of the rows, as one row.
pub fn mean_row(rows: ArrayView2<f64>) -> Array2<f64> {
    rows.sum_axis(Axis(0)).insert_axis(Axis(0)) / rows.nrows() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::TAU;

    #[test]
    fn a_cycles_smoothest_modes_are_its_first_harmonics() {
        let adjacent = |(row, column): (usize, usize)| f64::from([1, 9].contains(&row.abs_diff(column)));
        let (values, vectors) = smoothest(Array2::from_shape_fn((10, 10), adjacent).view(), 3).unwrap();
        for (value, harmonic) in values.iter().zip([1.0, 1.0, 2.0]) {
            assert!((value - (TAU * harmonic / 10.0).cos()).abs() < 1e-12);
        }
        assert!(vectors.outer_iter().all(|point| (point[0].hypot(point[1]) - 0.1f64.sqrt()).abs() < 1e-12));
    }
}
