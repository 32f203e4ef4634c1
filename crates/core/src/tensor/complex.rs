//! Matrices that may be complex, held as planes of real numbers, so that the real kernels serve them.
//!
//! Such a matrix is planes × rows × columns: its real part, and then its imaginary part if it has one.

use faer::Accum;
use ndarray::{Array3, ArrayView3, ArrayViewMut3, Axis};

use super::dense::{lower_product_into, product_into};

/// A factor of a product.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    planes: ArrayView3<'a, f64>,
    /// That of the imaginary part.
    sign: f64,
}

impl<'a> Factor<'a> {
    pub fn new(planes: ArrayView3<'a, f64>) -> Self {
        Self { planes, sign: 1.0 }
    }

    pub fn transposed(self) -> Self {
        Self { planes: self.planes.permuted_axes([0, 2, 1]), ..self }
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self {
        Self { sign: -self.sign, ..self.transposed() }
    }

    /// self · right. Both are real, or both complex.
    pub fn times(self, right: Factor) -> Array3<f64> {
        let (planes, rows, _) = self.planes.dim();
        let mut out = Array3::zeros((planes, rows, right.planes.dim().2));
        self.times_into(right, out.view_mut(), Accum::Replace, 1.0);
        out
    }

    /// out ← scale · self · right, or out += that with [`Accum::Add`].
    pub fn times_into(self, right: Factor, mut out: ArrayViewMut3<f64>, accumulate: Accum, scale: f64) {
        for (first, left_plane) in self.planes.outer_iter().enumerate() {
            for (second, right_plane) in right.planes.outer_iter().enumerate() {
                let sign = [[1.0, right.sign], [self.sign, -self.sign * right.sign]][first][second];
                let (out, accumulate) = (out.index_axis_mut(Axis(0), first ^ second), [accumulate, Accum::Add][first]);
                product_into(out, accumulate, left_plane, right_plane, scale * sign);
            }
        }
    }

    /// M Mᴴ, in half the time of [`Self::times`].
    pub fn gram(self) -> Array3<f64> {
        let (planes, side, _) = self.planes.dim();
        let mut gram = Array3::zeros((planes, side, side));
        for plane in self.planes.outer_iter() {
            lower_product_into(gram.index_axis_mut(Axis(0), 0), Accum::Add, plane, plane.t());
        }
        if planes == 2 {
            let [real, imaginary] = [0, 1].map(|plane| self.planes.index_axis(Axis(0), plane));
            product_into(gram.index_axis_mut(Axis(0), 1), Accum::Replace, imaginary, real.t(), self.sign);
        }
        let (real, imaginary) = gram.as_slice_mut().expect("a new array is contiguous").split_at_mut(side * side);
        for row in 0..side {
            for (below, above) in (0..=row).map(|column| (row * side + column, column * side + row)) {
                real[above] = real[below];
                if planes == 2 {
                    let part = imaginary[below] - imaginary[above];
                    (imaginary[below], imaginary[above]) = (part, -part);
                }
            }
        }
        gram
    }
}
