//! Matrix products and factorisations on `ndarray` matrices, computed by faer on one thread.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, Side};
use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, ArrayViewMut2, CowArray, Ix2, NdFloat, Zip, s};

use crate::error::{Error, Result};

/// The same matrix as faer sees it, without a copy.
pub fn view<'a, T>(matrix: ArrayView2<'a, T>) -> MatRef<'a, T> {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    // SAFETY: the pointer, shape and strides are those of a shared view that lives for 'a.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, strides[0], strides[1]) }
}

/// The same mutable matrix as faer sees it, without a copy.
pub fn view_mut<'a, T>(mut matrix: ArrayViewMut2<'a, T>) -> MatMut<'a, T> {
    let ((rows, columns), strides) = (matrix.dim(), [matrix.strides()[0], matrix.strides()[1]]);
    // SAFETY: the pointer, shape and strides are those of a unique view that lives for 'a.
    unsafe { MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, columns, strides[0], strides[1]) }
}

/// A row-major copy of a faer matrix.
pub fn to_array(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}

/// out ← scale · left · right, or out += that with [`Accum::Add`].
pub fn product_into<T: ComplexField>(
    out: ArrayViewMut2<T>,
    accumulate: Accum,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
    scale: T,
) {
    crate::interrupt::check();
    faer::linalg::matmul::matmul(view_mut(out), accumulate, view(left), view(right), scale, Par::Seq);
}

/// left (m×k) · right (k×n), row-major. Pass `.t()` for a transpose: it costs nothing.
pub fn product<T: NdFloat + ComplexField>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    product_into(out.view_mut(), Accum::Replace, left, right, T::one());
    out
}

/// The lower triangle of M Mᵀ.
pub fn lower_gram(matrix: ArrayView2<f64>) -> Array2<f64> {
    lower_product(matrix, matrix.t())
}

/// The lower triangle of `left` (m×k) · `right` (k×m), and zeros above it.
pub fn lower_product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((left.nrows(), left.nrows()));
    lower_product_into(result.view_mut(), Accum::Replace, left, right);
    result
}

/// As [`product_into`], on the lower triangle of `out` alone.
pub fn lower_product_into(out: ArrayViewMut2<f64>, accumulate: Accum, left: ArrayView2<f64>, right: ArrayView2<f64>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(view_mut(out), lower, accumulate, view(left), whole, view(right), whole, 1.0, Par::Seq);
}

/// The eigenvalues of a symmetric matrix, ascending, and its eigenvectors as columns.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    let eigen = view(matrix).self_adjoint_eigen(Side::Lower).map_err(|_| {
        Error::Failed("an eigendecomposition did not converge; rescale the data to about [0, 1]".into())
    })?;
    Ok((eigen.S().column_vector().iter().copied().collect(), to_array(eigen.U())))
}

/// U Vᵀ, for the thin decomposition U S Vᵀ of a `matrix`: the nearest orthonormal columns. A direction that the
/// columns do not span is left out.
///
/// After a QR decomposition, Hestenes's rotations make the columns of R orthogonal, pair by pair. That is slower than
/// bidiagonalising, but it converges where many columns are equal, and keeps each column's own accuracy.
pub fn polar_basis(matrix: ArrayView2<f64>) -> Array2<f64> {
    const MOST_SWEEPS: usize = 60;
    let unit = matrix.fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let outer = orthonormal((&matrix / unit).view());
    // A row is a column of R V, and then the same column of V.
    let (count, height) = (matrix.ncols(), outer.ncols());
    let mut rows = Array2::zeros((count, height + count));
    rows.slice_mut(s![.., ..height]).assign(&(product(matrix.t(), outer.view()) / unit));
    rows.slice_mut(s![.., height..]).diag_mut().fill(1.0);
    let inner = |rows: &Array2<f64>, i: usize, j: usize| rows.slice(s![i, ..height]).dot(&rows.slice(s![j, ..height]));
    let sizes = Vec::from_iter((0..count).map(|i| inner(&rows, i, i)));
    // What is left of a column that the others cancel is rounding.
    let is_spent = |i: usize, square: f64| square <= 1e-28 * sizes[i];
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        for (i, j) in (0..count).tuple_combinations() {
            let [first, second, shared] = [(i, i), (j, j), (i, j)].map(|(i, j)| inner(&rows, i, j));
            if is_spent(i, first) || is_spent(j, second) || shared.abs() <= 1e-15 * first.sqrt() * second.sqrt() {
                continue;
            }
            let ratio = (second - first) / (2.0 * shared);
            let (sine, cosine) = (ratio.signum() / (ratio.abs() + ratio.hypot(1.0))).atan().sin_cos();
            let (mut left, mut right) = rows.multi_slice_mut((s![i, ..], s![j, ..]));
            Zip::from(&mut left).and(&mut right).for_each(|a, b| {
                (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
            });
            has_turned = true;
        }
        if !has_turned {
            break;
        }
    }
    for i in 0..count {
        let square = inner(&rows, i, i);
        rows.slice_mut(s![i, ..height]).mapv_inplace(|x| if is_spent(i, square) { 0.0 } else { x / square.sqrt() });
    }
    product(outer.view(), product(rows.slice(s![.., ..height]).t(), rows.slice(s![.., height..])).view())
}

/// Q of the thin decomposition Q R of a tall `matrix`: its columns made orthonormal, from the first on.
pub fn orthonormal(matrix: ArrayView2<f64>) -> Array2<f64> {
    to_array(view(matrix).qr().compute_thin_Q().as_ref())
}

/// The largest of `values`, or zero.
pub fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |most, &value| if value > most { value } else { most })
}

/// The largest absolute value, or 0 if there is none. NaN is passed over.
pub fn largest_magnitude<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| if value.abs() > most { value.abs() } else { most })
}

/// The (upper) median of the `values` above `least`, if there are any.
pub fn median_above<'a>(values: impl IntoIterator<Item = &'a f64>, least: f64) -> Option<f64> {
    let mut above: Vec<f64> = values.into_iter().copied().filter(|value| *value > least).collect();
    let middle = above.len() / 2;
    (!above.is_empty()).then(|| *above.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Samples along the first axis, each flattened to a row in row-major order.
pub fn rows<'a>(samples: ArrayViewD<'a, f64>) -> CowArray<'a, f64, Ix2> {
    let shape = (samples.shape()[0], samples.shape()[1..].iter().product());
    match samples.to_slice() {
        Some(values) => ArrayView2::from_shape(shape, values).map(CowArray::from),
        None => Array2::from_shape_vec(shape, samples.iter().copied().collect()).map(CowArray::from),
    }
    .expect("flattening keeps the number of values")
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn eigenvalues_match_their_closed_form() {
        let (values, _) = symmetric_eigen(array![[2.0, 1.0], [1.0, 2.0]].view()).unwrap();
        assert!((values[0] - 1.0).abs() < 1e-14 && (values[1] - 3.0).abs() < 1e-14);
    }

    #[test]
    fn the_polar_basis_keeps_distances_where_columns_are_equal_faint_or_zero() {
        let mut stream = crate::random::Stream::new(1, &[]);
        let mut matrix = Array2::from_shape_simple_fn((64, 50), || stream.uniform());
        matrix.slice_mut(s![.., 10..40]).fill(0.125);
        matrix.column_mut(3).fill(0.0);
        matrix.column_mut(4).mapv_inplace(|value| 1e-9 * value);
        let basis = polar_basis(matrix.view());
        let root = product(basis.t(), matrix.view());
        let gaps = [&root - &root.t(), root.t().dot(&root) - matrix.t().dot(&matrix), basis.dot(&root) - &matrix];
        assert!(gaps.iter().flatten().all(|gap| gap.abs() < 1e-11));
        let turned = polar_basis(array![[0.0, 2.0], [-3.0, 0.0], [0.0, 0.0]].view());
        assert!((turned - array![[0.0, 1.0], [-1.0, 0.0], [0.0, 0.0]]).iter().all(|gap| gap.abs() < 1e-15));
    }

    #[test]
    fn flattening_ignores_the_memory_order() {
        let matrix = array![[1.0, 2.0], [3.0, 4.0]];
        assert_eq!(rows(matrix.t().into_dyn()), array![[1.0, 3.0], [2.0, 4.0]]);
    }
}
