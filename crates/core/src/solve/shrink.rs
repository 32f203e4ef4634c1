//! Singular value thresholding (Cai, Candès and Shen, 2010): the proximal step of the nuclear norm.

use faer::Accum;
use ndarray::{Array1, ArrayViewMut3};

use super::hermitian::pairs_above;
use crate::error::Result;
use crate::tensor::complex::Factor;

/// A = U Σ Vᴴ ← U max(Σ − τ, 0) Vᴴ, for a matrix in the planes of [`crate::tensor::complex`]. Gives its new nuclear norm.
///
/// That is A W Wᴴ, with W = V (1 − τ/Σ)^½ from the eigenpairs of AᴴA over τ². These resolve a singular value down to
/// 1e-8 of the largest.
pub fn shrink_singular_values(mut matrix: ArrayViewMut3<f64>, threshold: f64) -> Result<f64> {
    let floor = threshold * threshold;
    if matrix.rows().into_iter().map(|row| row.dot(&row)).sum::<f64>() <= floor {
        matrix.fill(0.0);
        return Ok(0.0);
    }
    if matrix.dim().1 < matrix.dim().2 {
        matrix.swap_axes(1, 2);
    }
    let (squares, mut vectors) = pairs_above(Factor::new(matrix.view()).adjoint().gram().view(), floor)?;
    if squares.is_empty() {
        matrix.fill(0.0);
        return Ok(0.0);
    }
    vectors *= &Array1::from_iter(squares.iter().map(|square| (1.0 - threshold / square.sqrt()).max(0.0).sqrt()));
    let kept = Factor::new(vectors.view());
    if 3 * squares.len() < 2 * matrix.dim().2 {
        let along = Factor::new(matrix.view()).times(kept);
        Factor::new(along.view()).times_into(kept.adjoint(), matrix, Accum::Replace, 1.0);
    } else {
        let given = matrix.to_owned();
        Factor::new(given.view()).times_into(Factor::new(kept.gram().view()), matrix, Accum::Replace, 1.0);
    }
    Ok(squares.iter().map(|square| square.sqrt() - threshold).sum())
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array3, s};

    use super::*;
    use crate::random::Stream;
    use crate::tensor::dense::symmetric_eigen;

    /// The same by another way. [[0, A], [Aᵀ, 0]] has the eigenvalues ±σ, and a complex A is the real [[B, −C], [C, B]].
    fn by_embedding(matrix: &Array3<f64>, threshold: f64) -> (Array3<f64>, f64) {
        let (planes, rows, columns) = matrix.dim();
        let (tall, side) = (planes * rows, planes * (rows + columns));
        let mut whole = Array2::zeros((side, side));
        for (i, j) in ndarray::indices((tall, planes * columns)) {
            let sign = if i / rows < j / columns { -1.0 } else { 1.0 };
            whole[[tall + j, i]] = sign * matrix[[(i / rows) ^ (j / columns), i % rows, j % columns]];
        }
        let (values, vectors) = symmetric_eigen(whole.view()).unwrap();
        let shrunk = values.mapv(|value| value.signum() * (value.abs() - threshold).max(0.0));
        let rebuilt = (&vectors * &shrunk).dot(&vectors.t());
        let planes_of = rebuilt.slice(s![..tall, tall..tall + columns]).to_shape(matrix.dim()).unwrap().into_owned();
        (planes_of, shrunk.abs().sum() / (2 * planes) as f64)
    }

    #[test]
    fn real_and_complex_matrices_of_any_shape_and_rank_are_shrunk_as_by_their_embedding() {
        let mut stream = Stream::new(1, &[]);
        let shapes = [(1, 1), (1, 6), (2, 2), (9, 8), (17, 23), (70, 41)];
        for (planes, (rows, columns)) in itertools::iproduct!([1, 2], shapes) {
            let shape = (planes, rows, columns);
            let matrices = [
                Array3::from_shape_simple_fn(shape, || stream.normal()),
                Array3::from_elem(shape, 0.5),
                Array3::from_shape_fn(shape, |(plane, row, column)| f64::from(row + plane == column)),
                Array3::from_shape_fn(shape, |(_, row, column)| ((row / 3 + column / 3) % 2) as f64),
                Array3::zeros(shape),
            ];
            for (matrix, threshold) in itertools::iproduct!(&matrices, [0.01, 0.7, 6.0, 30.0]) {
                let (mut ours, (expected, norm)) = (matrix.clone(), by_embedding(matrix, threshold));
                let found = shrink_singular_values(ours.view_mut(), threshold).unwrap();
                let gap = (ours - expected).fold((found - norm).abs(), |most, gap| most.max(gap.abs()));
                assert!(gap < 1e-9, "{shape:?} at {threshold}: {gap}");
            }
        }
    }
}
