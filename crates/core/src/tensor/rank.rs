//! Rank estimation, by Algorithm 2 of Chen, Guan, Li and Zhou, and by a form of it that discounts noise.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, s};

use super::dense::{lower_gram, symmetric_eigen};
use crate::error::Result;

/// The paper's share of the eigenvalues that a rank must cover.
pub const ENERGY: f64 = 0.98;
/// The most rows that [`common_rank`] reads, as its cost is their cube.
const MOST_ROWS: usize = 1024;

/// The mode-`axis` unfolding: one row for each index along `axis`.
pub fn unfold(tensor: ArrayViewD<f64>, axis: usize) -> Array2<f64> {
    let (before, side) = (tensor.shape()[..axis].iter().product::<usize>(), tensor.shape()[axis]);
    let (after, tensor) = (tensor.len() / (before * side), tensor.as_standard_layout());
    let values = tensor.as_slice().expect("the layout is standard");
    let mut unfolded = vec![0.0; values.len()];
    for (fibre, slab) in values.chunks(side * after).enumerate() {
        for (row, run) in unfolded.chunks_mut(before * after).zip(slab.chunks(after)) {
            row[fibre * after..].iter_mut().zip(run).for_each(|(entry, value)| *entry = *value);
        }
    }
    Array2::from_shape_vec((side, before * after), unfolded).expect("unfolding keeps the number of values")
}

/// The eigenvalues of X Xᵀ or of XᵀX, whichever is smaller, ascending. The other only has more zeros.
pub fn spectrum(matrix: ArrayView2<f64>) -> Result<Array1<f64>> {
    let wide = if matrix.nrows() <= matrix.ncols() { matrix } else { matrix.reversed_axes() };
    Ok(symmetric_eigen(lower_gram(wide).view())?.0)
}

/// The least r for which the r largest eigenvalues of X Xᵀ hold `energy` of their sum; at least 1.
pub fn matrix_rank(matrix: ArrayView2<f64>, energy: f64) -> Result<usize> {
    Ok(covering(spectrum(matrix)?, energy))
}

/// The same from X Xᵀ, of which the lower triangle will do.
pub fn gram_rank(gram: ArrayView2<f64>, energy: f64) -> Result<usize> {
    Ok(covering(symmetric_eigen(gram)?.0, energy))
}

/// [`matrix_rank`] of each unfolding of `samples`, but for the first axis, which counts the samples.
pub fn mode_ranks(samples: ArrayViewD<f64>, energy: f64) -> Result<Vec<usize>> {
    (1..samples.ndim()).map(|axis| matrix_rank(unfold(samples.view(), axis).view(), energy)).collect()
}

/// As [`matrix_rank`], on what the rows have in common.
///
/// Noise that is independent between rows adds only to the diagonal of C = X Xᵀ. The part of row i
/// that the other rows cannot predict has the energy 1/(C⁻¹)_ii and includes all such noise, so it
/// is taken off C_ii first. This is Guttman's reduced matrix, from factor analysis.
/// A matrix that is large both ways is judged by evenly spaced rows.
pub fn common_rank(matrix: ArrayView2<f64>, energy: f64) -> Result<usize> {
    let spacing = if matrix.ncols() > MOST_ROWS { matrix.nrows().div_ceil(MOST_ROWS) } else { 1 };
    let matrix = matrix.slice(s![..;spacing, ..]);
    // With more rows than columns, the others predict each row exactly.
    if matrix.nrows() > matrix.ncols() {
        return matrix_rank(matrix, energy);
    }
    let mut gram = lower_gram(matrix);
    let (values, vectors) = symmetric_eigen(gram.view())?;
    let least = (1e-12 * values.sum()).max(1e-300);
    let inverse_diagonal = vectors.mapv(|entry| entry * entry).dot(&values.mapv(|value| value.max(least).recip()));
    gram.diag_mut().zip_mut_with(&inverse_diagonal, |entry, inverse| *entry -= inverse.recip());
    gram_rank(gram.view(), energy)
}

/// As [`mode_ranks`], by [`common_rank`].
pub fn common_ranks(samples: ArrayViewD<f64>, energy: f64) -> Result<Vec<usize>> {
    (1..samples.ndim()).map(|axis| common_rank(unfold(samples.view(), axis).view(), energy)).collect()
}

/// How many of the `ascending` values, largest first, hold `energy` of the positive ones' sum.
fn covering(ascending: Array1<f64>, energy: f64) -> usize {
    let wanted = energy * ascending.iter().rev().map(|value| value.max(0.0)).sum::<f64>();
    let mut held = 0.0;
    let enough = ascending.iter().rev().position(|value| {
        held += value.max(0.0);
        held >= wanted
    });
    enough.map_or(ascending.len(), |index| index + 1)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, array};

    use super::*;
    use crate::random::Stream;
    use crate::tensor::dense::product;

    #[test]
    fn the_rank_is_the_first_to_cover_the_energy() {
        // The eigenvalues are 81, 16, 2.25 and 0.75, out of 100.
        let matrix = Array2::from_diag(&array![4.0, 9.0, 0.75f64.sqrt(), 1.5]);
        assert_eq!([0.8, 0.9, ENERGY, 1.0].map(|energy| matrix_rank(matrix.view(), energy).unwrap()), [1, 2, 3, 4]);
        assert_eq!(matrix_rank(Array2::zeros((3, 5)).view(), ENERGY).unwrap(), 1);
    }

    #[test]
    fn a_long_side_needs_no_gram_matrix_of_its_own_size() {
        let mut stream = Stream::new(1, &[]);
        let mut draw = |rows| Array2::from_shape_simple_fn((rows, 4), || stream.normal());
        assert_eq!(common_rank(product(draw(50_000).view(), draw(12).t()).view(), 0.9999).unwrap(), 4);
    }

    #[test]
    fn salt_and_pepper_inflates_the_papers_ranks_but_not_the_common_ones() {
        let mut stream = Stream::new(1, &[]);
        // Blocks of 8×6 equal pixels: the ranks are 3 and 4.
        let blocks = Array3::from_shape_simple_fn((200, 3, 4), || stream.uniform());
        let clean = Array3::from_shape_fn((200, 24, 24), |(i, a, b)| blocks[[i, a / 8, b / 6]]).into_dyn();
        let noisy = clean.mapv(|value| if stream.uniform() < 0.2 { stream.uniform().round() } else { value });
        assert_eq!(mode_ranks(clean.view(), 0.999).unwrap(), [3, 4]);
        assert_eq!(common_ranks(clean.view(), 0.999).unwrap(), [3, 4]);
        assert!(mode_ranks(noisy.view(), ENERGY).unwrap().iter().all(|&rank| rank > 15));
        assert_eq!(common_ranks(noisy.view(), 0.99).unwrap(), [3, 4]);
    }
}
