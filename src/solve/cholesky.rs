//! Cholesky factorisations that survive singular matrices: of one small matrix, and of eight at once.

use ndarray::Array2;

use crate::tensor::kernel::{BLOCK, Combine, Strided, lower_product, product};
use crate::tensor::lane::{Arithmetic, Lane, vectorised};

/// A pivot under this share of its diagonal entry is rounding noise.
const NEGLIGIBLE: f64 = 1e-14;

/// L with L Lᵀ = M, for a positive semidefinite M. A dependent column of M gives a zero column.
pub struct Semidefinite {
    size: usize,
    lower: Vec<f64>,
}

impl Semidefinite {
    /// Factorises the matrix whose lower triangle is `entry(row, column)`.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut factor = Self { size, lower: Vec::with_capacity(size * size) };
        let mut row = Vec::with_capacity(size);
        for index in 0..size {
            row.clear();
            row.extend((0..index).map(|column| entry(index, column)));
            factor.forward(&mut row);
            let diagonal = entry(index, index);
            let pivot = diagonal - row.iter().map(|value| value * value).sum::<f64>();
            row.push(if pivot > NEGLIGIBLE * diagonal { pivot.sqrt() } else { 0.0 });
            row.resize(size, 0.0);
            factor.lower.extend(&row);
        }
        factor
    }

    pub fn lower(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.size, self.size), |(row, column)| self.lower[row * self.size + column])
    }

    /// x ← L⁻¹x, with zeros at dependent columns. A short x uses the leading rows.
    pub fn forward(&self, x: &mut [f64]) {
        for (index, row) in self.lower.chunks(self.size).enumerate().take(x.len()) {
            let known: f64 = row.iter().zip(&x[..index]).map(|(a, b)| a * b).sum();
            x[index] = if row[index] > 0.0 { (x[index] - known) / row[index] } else { 0.0 };
        }
    }

    /// x ← M⁻¹x, with zeros at dependent columns.
    pub fn solve(&self, x: &mut [f64]) {
        self.forward(x);
        for (index, row) in self.lower.chunks(self.size).enumerate().rev() {
            let value = if row[index] > 0.0 { x[index] / row[index] } else { 0.0 };
            x[index] = value;
            x[..index].iter_mut().zip(row).for_each(|(x, entry)| *x -= value * entry);
        }
    }
}

/// Eight matrices [H; J], each an r×r positive definite H, with a diagonal of about 1 or more,
/// above an m×r border J. Factorising turns them into [L; V], with L Lᵀ = H and V = J L⁻ᵀ.
#[derive(Clone)]
pub struct Bordered {
    rank: usize,
    height: usize,
    /// Column-major. Once factorised, the diagonal holds the reciprocals of L's.
    entries: Vec<Lane>,
}

impl Bordered {
    pub fn new(rank: usize, border: usize) -> Self {
        Self { rank, height: rank + border, entries: vec![Lane::ZERO; rank * (rank + border)] }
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

    /// The lower triangle of the row-major m×m `out` gains J H⁻¹ Jᵀ.
    pub fn add_schur_complement(&self, out: &mut [Lane]) {
        let (border, solved) = (self.height - self.rank, &self.entries[self.rank..]);
        let (left, right) = (Strided(solved, [1, self.height]), Strided(solved, [self.height, 1]));
        lower_product(Strided(out, [border, 1]), Combine::Add, left, right, [border, self.rank]);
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
