//! The matrix product on [`Lanes`]: a small product for each of their problems at once.

use std::mem::MaybeUninit;
use std::ops::Deref;

use pulp::Simd;

use super::lane::{Lanes, Operand, apart, vectorised};
use super::precision::Real;

/// The most rows and columns of the result that are summed in registers at a time.
pub const BLOCK: usize = 4;
/// The longest strip of the right matrix that is copied together.
const COPIED_ROWS: usize = 128;

/// A matrix whose entry (i, j) is `.0[i * .1[0] + j * .1[1]]`.
#[derive(Clone, Copy)]
pub struct Strided<Data>(pub Data, pub [usize; 2]);

impl<T, Data: Deref<Target = [T]>> Strided<Data> {
    /// Whether every entry of a matrix of this size lies inside the slice.
    pub fn holds(&self, rows: usize, columns: usize) -> bool {
        rows == 0 || columns == 0 || (rows - 1) * self.1[0] + (columns - 1) * self.1[1] < self.0.len()
    }
}

/// What a product does with the values that its result already holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Combine {
    Replace,
    Add,
    Subtract,
}

/// out (m×n) ← left (m×k) · right (k×n), for `[m, n, k]`.
pub fn product<L: Lanes, T: Operand<L>>(
    out: Strided<&mut [L]>,
    combine: Combine,
    left: Strided<&[T]>,
    right: Strided<&[L]>,
    [m, n, k]: [usize; 3],
) {
    assert!(out.holds(m, n) && left.holds(m, k) && right.holds(k, n));
    // SAFETY: the assertion puts every entry of the three matrices inside its slice.
    let mut run = |copy: Option<*mut L>| unsafe {
        let out = Strided(out.0.as_mut_ptr(), out.1);
        let (left, right) = (Strided(left.0.as_ptr(), left.1), Strided(right.0.as_ptr(), right.1));
        Task { out, left, right, depth: k, combine, copy }.dispatch(m, n)
    };
    // Every block reads a strip again. Rows a multiple of 1 KB apart would evict one another from the cache.
    if right.1[0].is_multiple_of(16) && k <= COPIED_ROWS && m > BLOCK {
        apart(|| run(Some([MaybeUninit::<[L; BLOCK]>::uninit(); COPIED_ROWS].as_mut_ptr().cast())))
    } else {
        run(None)
    }
}

/// As [`product`] for a symmetric m×m result, of which only the lower triangle is sure to be written.
pub fn lower_product<L: Lanes>(
    out: Strided<&mut [L]>,
    combine: Combine,
    left: Strided<&[L]>,
    right: Strided<&[L]>,
    [m, k]: [usize; 2],
) {
    for row in (0..m).step_by(BLOCK) {
        let end = m.min(row + BLOCK);
        let rows = Strided(&mut out.0[row * out.1[0]..], out.1);
        product(rows, combine, Strided(&left.0[row * left.1[0]..], left.1), right, [end - row, end, k]);
    }
}

struct Task<L, T> {
    out: Strided<*mut L>,
    left: Strided<*const T>,
    right: Strided<*const L>,
    depth: usize,
    combine: Combine,
    /// Room for a strip of `right`, if it is to be copied.
    copy: Option<*mut L>,
}

/// The methods need the rows and columns that they are given to lie inside the matrices.
impl<L: Lanes, T: Operand<L>> Task<L, T> {
    #[inline(never)]
    unsafe fn dispatch(&self, rows: usize, columns: usize) {
        // SAFETY: that is for the caller to see to.
        vectorised!(|simd| unsafe { self.run(simd, rows, columns) })
    }

    #[inline(always)]
    unsafe fn run<S: Simd>(&self, simd: S, rows: usize, columns: usize) {
        let mut column = 0;
        // SAFETY: no strip passes the last column.
        unsafe {
            // AVX2's 16 registers hold a block of three columns and its operands, but not a shared number too.
            while S::F64_LANES != 4 && column + 4 <= columns {
                self.strip::<S, 4>(simd, rows, column);
                column += 4;
            }
            // A single column is slow, so four are taken as two and two.
            while size_of::<T>() == size_of::<L>() && column + 3 <= columns && column + 4 != columns {
                self.strip::<S, 3>(simd, rows, column);
                column += 3;
            }
            while column + 2 <= columns {
                self.strip::<S, 2>(simd, rows, column);
                column += 2;
            }
            if column < columns {
                self.strip::<S, 1>(simd, rows, column);
            }
        }
    }

    #[inline(always)]
    unsafe fn strip<S: Simd, const COLUMNS: usize>(&self, simd: S, rows: usize, column: usize) {
        let mut right = Strided(self.right.0.wrapping_add(column * self.right.1[1]), self.right.1);
        if let Some(copy) = self.copy {
            for k in 0..self.depth {
                for j in 0..COLUMNS {
                    // SAFETY: (k, j) is an entry of the strip, and of the copy.
                    unsafe { copy.add(k * COLUMNS + j).write(*right.0.add(k * right.1[0] + j * right.1[1])) }
                }
            }
            right = Strided(copy, [COLUMNS, 1]);
        }
        let whole = rows - rows % BLOCK;
        // SAFETY: no block passes the last row.
        unsafe {
            for row in 0..rows / BLOCK {
                self.block::<S, BLOCK, COLUMNS>(simd, row * BLOCK, column, right);
            }
            match rows - whole {
                1 => self.block::<S, 1, COLUMNS>(simd, whole, column, right),
                2 => self.block::<S, 2, COLUMNS>(simd, whole, column, right),
                3 => self.block::<S, 3, COLUMNS>(simd, whole, column, right),
                _ => {}
            }
        }
    }

    /// `right` is the strip that starts at `column`. Where a lane is several registers, the block is summed once for each.
    #[inline(always)]
    unsafe fn block<S: Simd, const ROWS: usize, const COLUMNS: usize>(
        &self,
        simd: S,
        row: usize,
        column: usize,
        right: Strided<*const L>,
    ) {
        let (Self { out, left, .. }, zero) = (self, L::splat(simd, Real::narrow(0.0)));
        let sign = L::splat(simd, Real::narrow(if self.combine == Combine::Subtract { -1.0 } else { 1.0 }));
        for part in 0..L::parts::<S>() {
            let mut sums = [[zero; COLUMNS]; ROWS];
            for k in 0..self.depth {
                let mut loaded = [zero; COLUMNS];
                for (j, value) in loaded.iter_mut().enumerate() {
                    // SAFETY: (k, j) is an entry of the strip.
                    *value = unsafe { &*right.0.add(k * right.1[0] + j * right.1[1]) }.register(simd, part);
                }
                for (i, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: (row + i, k) is an entry of `left`.
                    let scale = unsafe { &*left.0.add((row + i) * left.1[0] + k * left.1[1]) }.register(simd, part);
                    for j in 0..COLUMNS {
                        sums[j] = L::mul_add(simd, [scale, loaded[j], sums[j]]);
                    }
                }
            }
            for (i, sums) in sums.iter().enumerate() {
                for (j, &sum) in sums.iter().enumerate() {
                    // SAFETY: (row + i, column + j) is an entry of `out`, which is borrowed uniquely.
                    let lane = unsafe { &mut *out.0.add((row + i) * out.1[0] + (column + j) * out.1[1]) };
                    let entry = &mut lane.registers::<S>()[part];
                    *entry = if self.combine == Combine::Replace { sum } else { L::mul_add(simd, [sign, sum, *entry]) };
                }
            }
        }
    }
}
