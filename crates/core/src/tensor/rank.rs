//! Rank estimation, by Algorithm 2 of Chen, Guan, Li and Zhou, and by forms of it that discount noise.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, Axis, s};

use super::dense::{largest, lower_gram, symmetric_eigen};
use crate::error::Result;

/// The paper's share of the eigenvalues that a rank must cover.
pub const ENERGY: f64 = 0.98;
/// The most rows that are read for their noise, as that costs their cube.
pub const MOST_ROWS: usize = 1024;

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

/// The Gram matrix C = X Xᵀ of a matrix X with so many `columns`, and its eigenpairs.
pub struct Spectrum {
    /// The lower triangle.
    gram: Array2<f64>,
    columns: usize,
    values: Array1<f64>,
    vectors: Array2<f64>,
}

impl Spectrum {
    /// From the lower triangle of X Xᵀ.
    pub fn of_gram(gram: Array2<f64>, columns: usize) -> Result<Self> {
        symmetric_eigen(gram.view()).map(|(values, vectors)| Self { gram, columns, values, vectors })
    }

    /// With more rows than columns, it is that of Xᵀ, and no row has any noise: the others predict it exactly.
    pub fn of(matrix: ArrayView2<f64>) -> Result<Self> {
        if matrix.nrows() <= matrix.ncols() {
            Self::of_gram(lower_gram(matrix), matrix.ncols())
        } else {
            Self::of_gram(lower_gram(matrix.t()), 0)
        }
    }

    /// The number of directions that are not rounding errors.
    pub fn span(&self) -> usize {
        span(&self.values)
    }

    /// The least r for which the r largest eigenvalues hold `energy` of their sum; at least 1.
    pub fn total_rank(&self, energy: f64) -> usize {
        covering(&self.values, energy)
    }

    /// As [`Self::total_rank`], on what the rows have in common.
    pub fn common_rank(&self, energy: f64) -> Result<usize> {
        Ok(covering(&symmetric_eigen(self.reduced(1.0).view())?.0, energy))
    }

    /// The lower triangle of Guttman's reduced matrix, from factor analysis.
    ///
    /// Noise that is independent between rows adds only to the diagonal of C. The part of row i that the other rows
    /// cannot predict has the energy 1/(C⁻¹)_ii and includes such noise, so `share` times that is taken off C_ii.
    fn reduced(&self, share: f64) -> Array2<f64> {
        let mut gram = self.gram.clone();
        if gram.nrows() <= self.columns {
            let least = (1e-12 * self.values.sum()).max(1e-300);
            let inverse_diagonal = self.vectors.pow2().dot(&self.values.mapv(|value| value.max(least).recip()));
            gram.diag_mut().zip_mut_with(&inverse_diagonal, |entry, inverse| *entry -= share / inverse);
        }
        gram
    }

    /// The rank that covers `energy` of the common variance about the mean sample, and the span of the centred samples.
    /// `matrix` has no more rows than columns, and its rows are either the samples or their entries.
    ///
    /// The n − 1 other rows predict a share (n − 1)/m of a row's noise by chance, which is no longer small here, so it
    /// is made up for. What is left of the noise then has eigenvalues of both signs, which cancel in the trace.
    pub fn centred_rank(mut matrix: Array2<f64>, are_rows_samples: bool, energy: f64) -> Result<(usize, usize)> {
        // Centred samples would predict each other exactly, so they lose only their brightness until the noise is off.
        let means = matrix.sum_axis(Axis(1)).insert_axis(Axis(1)) / matrix.ncols() as f64;
        matrix -= &if are_rows_samples { Array2::from_elem((1, 1), means.sum() / means.len() as f64) } else { means };
        let matrix = matrix.slice(s![..;matrix.nrows().div_ceil(MOST_ROWS), ..]);
        let (spectrum, (rows, columns)) = (Self::of(matrix)?, matrix.dim());
        let centred_values = |share: f64| {
            let lower = spectrum.reduced(share);
            let mut gram = Array2::from_shape_fn(lower.dim(), |(i, j)| lower[[i.max(j), i.min(j)]]);
            for axis in [Axis(0), Axis(1)].into_iter().filter(|_| are_rows_samples) {
                gram -= &(gram.sum_axis(axis).insert_axis(axis) / rows as f64);
            }
            symmetric_eigen(gram.view()).map(|(values, _)| values)
        };
        let common = centred_values(columns as f64 / (columns - rows + 1) as f64)?;
        let all = if are_rows_samples { centred_values(0.0)? } else { spectrum.values.clone() };
        Ok((reaching(&common, energy * common.sum()), span(&all)))
    }
}

fn span(eigenvalues: &Array1<f64>) -> usize {
    let least = 1e-11 * largest(eigenvalues);
    eigenvalues.iter().filter(|&&value| value > least).count()
}

/// How many of the `ascending` values, largest first, hold `energy` of the positive ones' sum.
fn covering(ascending: &Array1<f64>, energy: f64) -> usize {
    reaching(ascending, energy * ascending.iter().rev().map(|value| value.max(0.0)).sum::<f64>())
}

/// How many of the `ascending` values, largest first, add up to `wanted`.
fn reaching(ascending: &Array1<f64>, wanted: f64) -> usize {
    let mut held = 0.0;
    let enough = ascending.iter().rev().position(|value| {
        held += value.max(0.0);
        held >= wanted
    });
    enough.map_or(ascending.len(), |index| index + 1)
}
