//! The matrices by which tiles are multiplied in a mode: whole, or without their faint entries.
//!
//! An exact nonnegative solve leaves most entries of a factor at their floor: nine in ten, at the ranks of noisy images.

use std::hint::black_box;

use ndarray::Array2;
use pulp::Simd;

use super::kernel::{Combine, Strided, product};
use super::lane::{Arithmetic, Lanes, WIDTH, vectorised};
use super::precision::{Precision, Real};

/// An entry is faint if it is under this share of the largest in its row: about the rounding of single precision.
const FAINT: f64 = 1e-7;
/// An entry under this share of its natural size counts as zero, so that no product with it is a slow denormal.
const NEGLIGIBLE: f64 = 1e-12;
/// What a multiply-add costs in a sparse product, where each has a load of its own, and 1 in a dense one.
const SPARSE_COST: f64 = 1.25;

pub trait Multiplier<T>: Sync {
    /// The numbers of rows and of columns.
    fn dim(&self) -> (usize, usize);

    /// The cost of one column of a product, in multiply-adds.
    fn cost(&self) -> usize;

    /// out ← self · `right`, which has so many `columns`.
    fn multiply<L: Lanes<Number = T>>(&self, out: Strided<&mut [L]>, right: Strided<&[L]>, columns: usize);
}

/// It must be row-major.
impl<T: Real> Multiplier<T> for Array2<T> {
    fn dim(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    fn cost(&self) -> usize {
        self.len()
    }

    fn multiply<L: Lanes<Number = T>>(&self, out: Strided<&mut [L]>, right: Strided<&[L]>, columns: usize) {
        multiply_dense(self, out, right, columns);
    }
}

fn multiply_dense<L: Lanes>(left: &Array2<L::Number>, out: Strided<&mut [L]>, right: Strided<&[L]>, columns: usize) {
    let (rows, depth) = left.dim();
    let left = Strided(left.as_slice().expect("mode matrices are row-major"), [depth, 1]);
    product(out, Combine::Replace, left, right, [rows, columns, depth]);
}

/// A nonnegative matrix in the number type `T`, in whichever form is cheaper. Double precision keeps every entry.
pub enum MaybeSparse<T> {
    Dense(Array2<T>),
    Sparse(Sparse<T>),
}

/// S + f wᵀ, for a sparse S. The second term gives a row's faint entries their mean. Were a factor's floor dropped, a
/// product could be exactly zero, from which no multiplicative update returns.
pub struct Sparse<T> {
    /// The entries of S with their columns, row after row.
    entries: Vec<(u32, T)>,
    /// Where each row's entries end, and its f.
    rows: Vec<(usize, T)>,
    /// w.
    sizes: Vec<T>,
}

impl<T: Real> MaybeSparse<T> {
    /// Entry (i, j) of the row-major `matrix` is at most about `rows[i]` · `columns[j]`: its natural size.
    pub fn new(matrix: &Array2<f64>, rows: &[f64], columns: &[f64]) -> Self {
        let values = matrix.as_slice().expect("mode matrices are row-major");
        if T::PRECISION == Precision::Double {
            return Self::Dense(matrix.mapv(T::narrow));
        }
        let narrow = |value: f64, size: f64| T::narrow(if value < NEGLIGIBLE * size { 0.0 } else { value });
        if let Some(sparse) = Sparse::new(values, rows, columns, narrow) {
            return Self::Sparse(sparse);
        }
        let mut dense = Vec::with_capacity(values.len());
        for (row, size) in values.chunks(columns.len()).zip(rows) {
            dense.extend(row.iter().zip(columns).map(|(&value, column)| narrow(value, size * column)));
        }
        Self::Dense(Array2::from_shape_vec(matrix.dim(), dense).expect("every row is whole"))
    }
}

impl<T: Real> Multiplier<T> for MaybeSparse<T> {
    fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(dense) => dense.dim(),
            Self::Sparse(sparse) => (sparse.rows.len(), sparse.sizes.len()),
        }
    }

    fn cost(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.cost(),
            Self::Sparse(sparse) => sparse_cost(sparse.entries.len(), self.dim()),
        }
    }

    fn multiply<L: Lanes<Number = T>>(&self, out: Strided<&mut [L]>, right: Strided<&[L]>, columns: usize) {
        match self {
            Self::Dense(dense) => dense.multiply(out, right, columns),
            Self::Sparse(sparse) => sparse.multiply(out, right, columns),
        }
    }
}

/// Beside its `entries`, a sparse product sums the columns once, and starts and stores each row.
fn sparse_cost(entries: usize, (rows, columns): (usize, usize)) -> usize {
    (SPARSE_COST * (entries + columns + 2 * rows) as f64) as usize
}

/// Whether a lane is one register, of which there are then enough for strips of eight columns.
#[inline(always)]
fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::F64_LANES == WIDTH
}

impl<T: Real> Sparse<T> {
    /// None, if the dense product is cheaper.
    fn new(values: &[f64], rows: &[f64], columns: &[f64], narrow: impl Fn(f64, f64) -> T) -> Option<Self> {
        let scales = Vec::from_iter(columns.iter().map(|&size| if size > 0.0 { size.recip() } else { 0.0 }));
        let sizes = columns.iter().map(|&size| T::narrow(size)).collect();
        let mut sparse = Self { entries: Vec::new(), rows: Vec::with_capacity(rows.len()), sizes };
        for (row, &size) in values.chunks(columns.len()).zip(rows) {
            let shares = || row.iter().zip(&scales).map(|(value, scale)| value * scale);
            let least = FAINT * shares().fold(0.0, |most, share| if share > most { share } else { most });
            let (count, sum) = shares().filter(|&share| share <= least).fold((0, 0.0), |(n, sum), x| (n + 1, sum + x));
            if sparse_cost(sparse.entries.len() + row.len() - count, (rows.len(), row.len())) >= values.len() {
                return None;
            }
            let mean = sum / count.max(1) as f64;
            let kept = (0..).zip(shares().zip(columns)).filter(|(_, (share, _))| *share > least);
            sparse
                .entries
                .extend(kept.map(|(at, (share, column))| (at, narrow((share - mean) * column, size * column))));
            sparse.rows.push((sparse.entries.len(), narrow(mean, size)));
        }
        Some(sparse)
    }

    fn multiply<L: Lanes<Number = T>>(&self, out: Strided<&mut [L]>, right: Strided<&[L]>, columns: usize) {
        assert!(out.holds(self.rows.len(), columns) && right.holds(self.sizes.len(), columns));
        let Strided(out, [down, across]) = out;
        vectorised!(|simd| {
            let mut done = 0;
            while done < columns {
                let width = match (columns, columns - done) {
                    (8.., 5..) if has_wide_registers(simd) => 8,
                    (4.., _) => 4,
                    _ => columns,
                };
                // The last strip may take some columns again, which is quicker than a narrow one.
                let first = done.min(columns - width);
                let out = Strided(&mut out[first * across..], [down, across]);
                let right = Strided(&right.0[first * right.1[1]..], right.1);
                // SAFETY: no strip passes the last column, and the assertion puts the others inside their slices.
                unsafe {
                    match width {
                        1 => self.strip::<_, L, 1>(simd, out, right),
                        2 => self.strip::<_, L, 2>(simd, out, right),
                        3 => self.strip::<_, L, 3>(simd, out, right),
                        4 => self.strip::<_, L, 4>(simd, out, right),
                        _ => self.strip::<_, L, 8>(simd, out, right),
                    }
                }
                done += width;
            }
        });
    }

    /// `out` and `right` must hold `COLUMNS` columns.
    #[inline(always)]
    unsafe fn strip<S: Simd, L: Lanes<Number = T>, const COLUMNS: usize>(
        &self,
        simd: S,
        Strided(out, [down, across]): Strided<&mut [L]>,
        Strided(right, steps): Strided<&[L]>,
    ) {
        // Hidden from the optimiser, which would otherwise work out each address anew.
        let columns: [_; COLUMNS] = black_box(std::array::from_fn(|j| right.as_ptr().wrapping_add(j * steps[1])));
        let mut totals = [L::ZERO; COLUMNS];
        for (k, size) in self.sizes.iter().enumerate() {
            for (total, column) in totals.iter_mut().zip(columns) {
                // SAFETY: k is a row of `right`.
                *total = simd.fused(simd.all(size.widen()), unsafe { *column.add(k * steps[0]) }, *total);
            }
        }
        let mut start = 0;
        for (i, (end, mean)) in self.rows.iter().enumerate() {
            let mut sums = totals;
            for sum in &mut sums {
                *sum = simd.times(simd.all(mean.widen()), *sum);
            }
            for (k, value) in &self.entries[start..*end] {
                for (sum, column) in sums.iter_mut().zip(columns) {
                    // SAFETY: an entry's column is a row of `right`.
                    *sum = simd.fused(simd.all(value.widen()), unsafe { *column.add(*k as usize * steps[0]) }, *sum);
                }
            }
            for (j, sum) in sums.into_iter().enumerate() {
                // SAFETY: (i, j) is an entry of `out`.
                unsafe { *out.get_unchecked_mut(i * down + j * across) = sum };
            }
            start = *end;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::Stream;
    use crate::tensor::lane::Single;

    proptest! {
        #![proptest_config(crate::random::seeded_cases(64))]

        /// The columns differ in size by many powers of ten, and the rows of the operand make up for it.
        #[test]
        fn a_sparse_product_is_the_dense_one_up_to_rounding_and_never_zero(
            rows in 20usize..40, depth in 20usize..40, columns in 1usize..23, transposed: bool, seed: u64,
        ) {
            let mut stream = Stream::new(seed, &[]);
            let sizes = Vec::from_iter((0..depth).map(|_| 1e4f64.powf(2.0 * stream.uniform() - 1.0)));
            let entry = |(i, j): (usize, usize)| sizes[j] * if (i + j) % 9 == 0 { 1.0 } else { 1e-10 } * (1.0 + stream.uniform());
            let matrix = Array2::from_shape_fn((rows, depth), entry);
            let entry = |(k, _): (usize, usize)| f64::from(k % 3 == 0) * stream.uniform() / sizes[k];
            let operand = Array2::from_shape_fn((depth, columns), entry);
            let thinned = MaybeSparse::<f32>::new(&matrix, &vec![1.0; rows], &sizes);
            prop_assert!(thinned.cost() < matrix.len() / 2);

            let steps = |rows| if transposed { [1, rows] } else { [columns, 1] };
            let stored = if transposed { operand.t() } else { operand.view() };
            let right = Vec::from_iter(stored.iter().map(|&value| Single::from_fn(|_| value)));
            let mut out = vec![Single::ZERO; rows * columns];
            thinned.multiply(Strided(&mut out[..], steps(rows)), Strided(&right[..], steps(depth)), columns);
            for ((i, j), expected) in matrix.dot(&operand).indexed_iter() {
                let found = out[i * steps(rows)[0] + j * steps(rows)[1]].get(15);
                let allowed = if *expected > 1e-6 { 1e-6 * expected + 1e-8 } else { 0.5 * expected };
                prop_assert!((found - expected).abs() < allowed, "{found} against {expected}");
            }
        }
    }

    #[test]
    fn a_dense_matrix_stays_dense_and_so_does_any_in_double_precision() {
        let (eye, ones) = (Array2::<f64>::eye(30), [1.0; 30]);
        assert!(matches!(MaybeSparse::<f32>::new(&eye, &ones, &ones), MaybeSparse::Sparse(_)));
        assert!(matches!(MaybeSparse::<f32>::new(&(&eye + 1e-3), &ones, &ones), MaybeSparse::Dense(_)));
        assert!(matches!(MaybeSparse::<f64>::new(&eye, &ones, &ones), MaybeSparse::Dense(_)));
    }
}
