//! Cholesky factorisations that survive singular matrices: of one small matrix, and of eight at once.

use faer::linalg::triangular_inverse::invert_lower_triangular;
use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::tensor::dense;
use crate::tensor::kernel::{BLOCK, Combine, Strided, product};
use crate::tensor::lane::{Arithmetic, Lane, vectorised};

/// A pivot under this share of its diagonal entry is rounding noise.
const NEGLIGIBLE: f64 = 1e-14;

/// L with L Lᵀ = M, for a positive semidefinite M. A dependent column of M gives a zero column.
pub struct Cholesky {
    pub lower: Array2<f64>,
}

impl Cholesky {
    /// Factorises the matrix whose lower triangle is `entry(row, column)`, a column at a time.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        /// So many columns share one reading of the earlier ones.
        const PANEL: usize = 4;
        let (mut columns, mut panel) = (vec![0.0; size * size], vec![0.0; PANEL * size]);
        for column in 0..size {
            // The sums of this column and of the panel's later ones gain the columns that they lack, in order.
            let fresh = if column % PANEL == 0 { 0 } else { column - 1 };
            let sums = &mut panel[column % PANEL * size..];
            if column % PANEL == 0 {
                sums.fill(0.0);
            }
            vectorised!(|_simd| for earlier in columns[fresh * size..column * size].chunks(size) {
                for (known, &scale) in sums.chunks_mut(size).zip(&earlier[column..]) {
                    known[column..].iter_mut().zip(&earlier[column..]).for_each(|(sum, value)| *sum += scale * value);
                }
            });
            let known = &sums[..size];
            let pivot = entry(column, column) - known[column];
            if pivot > NEGLIGIBLE * entry(column, column) {
                let root = pivot.sqrt();
                columns[column * size + column] = root;
                (column + 1..size)
                    .for_each(|row| columns[column * size + row] = (entry(row, column) - known[row]) / root);
            }
        }
        Self { lower: Array2::from_shape_fn((size, size), |(row, column)| columns[column * size + row]) }
    }

    /// Factorises a `matrix` that must have an inverse, from its lower triangle.
    pub fn definite(matrix: ArrayView2<f64>) -> Result<Self> {
        let factor = Self::new(matrix.nrows(), |row, column| matrix[[row, column]]);
        let is_definite = factor.lower.diag().iter().all(|pivot| *pivot > 0.0);
        is_definite
            .then_some(factor)
            .ok_or_else(|| Error::Failed("a covariance matrix is singular; lower `rank`".into()))
    }

    fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.lower.as_slice().expect("it is row-major").chunks(self.lower.nrows())
    }

    /// x ← L⁻¹x, with zeros at dependent columns.
    pub fn forward(&self, x: &mut [f64]) {
        for (index, row) in self.rows().enumerate() {
            let known: f64 = row.iter().zip(&x[..index]).map(|(a, b)| a * b).sum();
            x[index] = if row[index] > 0.0 { (x[index] - known) / row[index] } else { 0.0 };
        }
    }

    /// x ← M⁻¹x, with zeros at dependent columns.
    pub fn solve(&self, x: &mut [f64]) {
        self.forward(x);
        for (index, row) in self.rows().enumerate().rev() {
            let value = if row[index] > 0.0 { x[index] / row[index] } else { 0.0 };
            x[index] = value;
            x[..index].iter_mut().zip(row).for_each(|(x, entry)| *x -= value * entry);
        }
    }

    /// L⁻¹, for a definite M.
    pub fn inverse_root(&self) -> Array2<f64> {
        let mut half = Array2::zeros(self.lower.dim());
        invert_lower_triangular(dense::view_mut(half.view_mut()), dense::view(self.lower.view()), faer::Par::Seq);
        half
    }

    /// M⁻¹ = L⁻ᵀ L⁻¹, for a definite M.
    pub fn inverse(&self) -> Array2<f64> {
        let half = self.inverse_root();
        dense::product(half.t(), half.view())
    }

    pub fn log_determinant(&self) -> f64 {
        2.0 * self.lower.diag().ln().sum()
    }
}

/// L with L Lᵀ = K, for a positive semidefinite K (size×size) with a unit diagonal: Cholesky's method with the largest
/// remaining diagonal entry as pivot, which stays stable when duplicates make K singular.
pub fn pivoted_root(size: usize, kernel: impl Fn(usize, usize) -> f64) -> Array2<f64> {
    let mut root = vec![0.0; size * size];
    let mut remaining = vec![1.0_f64; size];
    for column in 0..size {
        let pivot = (0..size).rev().max_by(|&a, &b| remaining[a].total_cmp(&remaining[b])).expect("there is a row");
        if remaining[pivot] < NEGLIGIBLE {
            break;
        }
        let length = std::mem::take(&mut remaining[pivot]).sqrt();
        root[pivot * size + column] = length;
        for (row, left) in remaining.iter_mut().enumerate().filter(|(_, left)| **left > 0.0) {
            let explained: f64 =
                root[row * size..][..column].iter().zip(&root[pivot * size..]).map(|(a, b)| a * b).sum();
            // Rounded distances can leave K slightly indefinite; the bound keeps each row's length at 1.
            let entry = ((kernel(row, pivot) - explained) / length).clamp(-left.sqrt(), left.sqrt());
            root[row * size + column] = entry;
            *left -= entry * entry;
        }
    }
    Array2::from_shape_vec((size, size), root).expect("the root is square")
}

/// Eight matrices [H; J], each an r×r positive definite H, with a diagonal of about 1 or more,
/// above an m×r border J. Factorising turns them into [L; V], with L Lᵀ = H and V = J L⁻ᵀ.
pub struct Bordered {
    rank: usize,
    height: usize,
    /// Column-major. Once factorised, the diagonal holds the reciprocals of L's.
    entries: Vec<Lane>,
}

impl Bordered {
    pub fn new(rank: usize, border: usize) -> Self {
        Self { rank, height: rank + border, entries: bytemuck::zeroed_vec(rank * (rank + border)) }
    }

    /// The columns, each of r + m entries, to be filled from the diagonal down.
    pub fn columns_mut(&mut self) -> std::slice::ChunksExactMut<'_, Lane> {
        self.entries.chunks_exact_mut(self.height)
    }

    /// Left-looking, a panel of columns at a time, so that most of the work is a matrix product.
    pub fn factorise(&mut self) {
        let height = self.height;
        for first in (0..self.rank).step_by(BLOCK) {
            let width = BLOCK.min(self.rank - first);
            let (done, rest) = self.entries.split_at_mut(first * height);
            if first > 0 {
                let (below, beside) = (Strided(&done[first..], [1, height]), Strided(&done[first..], [height, 1]));
                let panel = Strided(&mut rest[first..], [1, height]);
                product(panel, Combine::Subtract, below, beside, [height - first, width, first]);
            }
            vectorised!(|simd| for offset in 0..width {
                let diagonal = first + offset;
                let (earlier, column) = rest.split_at_mut(offset * height);
                let column = &mut column[diagonal..height];
                for index in 0..offset {
                    let other = &earlier[index * height + diagonal..(index + 1) * height];
                    simd.add_scaled(column, simd.minus(Lane::ZERO, other[0]), other);
                }
                let inverse = simd.over(simd.all(1.0), simd.root(simd.larger(column[0], simd.all(NEGLIGIBLE))));
                column[0] = inverse;
                for entry in &mut column[1..] {
                    *entry = simd.times(*entry, inverse);
                }
            });
        }
    }

    /// `out` is the rows of a row-major m×m matrix from `first` on. Up to the diagonal, they gain J H⁻¹ Jᵀ.
    pub fn add_schur_rows(&self, out: &mut [Lane], first: usize) {
        let (border, solved) = (self.height - self.rank, &self.entries[self.rank..]);
        let (left, right) = (Strided(&solved[first..], [1, self.height]), Strided(solved, [self.height, 1]));
        let rows = out.len() / border;
        product(Strided(out, [border, 1]), Combine::Add, left, right, [rows, first + rows, self.rank]);
    }

    /// [g; u] ← [L⁻¹g; u − J H⁻¹ g].
    pub fn forward(&self, x: &mut [Lane]) {
        vectorised!(|simd| for (index, column) in self.entries.chunks_exact(self.height).enumerate() {
            let value = simd.times(x[index], column[index]);
            x[index] = value;
            simd.add_scaled(&mut x[index + 1..], simd.minus(Lane::ZERO, value), &column[index + 1..]);
        })
    }

    /// [L⁻¹g; u] ← [H⁻¹(g − Jᵀu); u].
    pub fn backward(&self, x: &mut [Lane]) {
        vectorised!(|simd| for (index, column) in self.entries.chunks_exact(self.height).enumerate().rev() {
            let known = simd.dot(&column[index + 1..], &x[index + 1..]);
            x[index] = simd.times(simd.minus(x[index], known), column[index]);
        })
    }
}
