//! The leading eigenpairs of a Gram matrix, in the planes of [`crate::tensor::complex`].
//!
//! Householder's reflections H = I − u uᴴ bring A to Q T Qᴴ, with T real and tridiagonal (Golub and Van Loan, 8.3.1).
//! Only the eigenvectors of T that are wanted are found, and multiplied by Q.

use faer::Accum;
use itertools::izip;
use ndarray::{Array3, ArrayView3, Axis, s};
use pulp::Simd;

use super::tridiagonal::Tridiagonal;
use crate::error::Result;
use crate::tensor::complex::Factor;
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, flat, flat_mut, vectorised};

/// Reflections that are applied in one product.
const BLOCK: usize = 32;
/// Beside a largest entry of 1, a column or an eigenvalue this small is zero.
const NEGLIGIBLE: f64 = 1e-20;

/// The eigenvalues of `matrix` that are over `floor`, ascending, and their unit eigenvectors as columns.
pub fn pairs_above(matrix: ArrayView3<f64>, floor: f64) -> Result<(Vec<f64>, Array3<f64>)> {
    let (planes, side, _) = matrix.dim();
    let unit = matrix.index_axis(Axis(0), 0).diag().fold(f64::MIN_POSITIVE, |most, value| most.max(*value));
    let reduced = vectorised!(|simd| Reduced::new(simd, matrix, unit));
    let (values, vectors) = reduced.tridiagonal.pairs_above((floor / unit).max(NEGLIGIBLE))?;
    let mut wanted = Array3::zeros((planes, side, values.len()));
    if values.is_empty() {
        return Ok((values, wanted));
    }
    for (plane, mut rows) in wanted.outer_iter_mut().enumerate() {
        for (mut row, real, phase) in izip!(rows.outer_iter_mut(), vectors.outer_iter(), &reduced.phases) {
            row.scaled_add(phase[plane], &real);
        }
    }
    reduced.reflect(&mut wanted);
    Ok((values.iter().map(|value| value * unit).collect(), wanted))
}

/// A = Q D T Dᴴ Qᴴ, with Q = Hₙ₋₁ ⋯ H₁, and D the diagonal matrix of the `phases`.
struct Reduced {
    tridiagonal: Tridiagonal,
    phases: Vec<[f64; 2]>,
    /// Row i is the u of Hᵢ. It has i entries, and ‖u‖² is 2 or 0.
    reflections: Array3<f64>,
}

/// A real and an imaginary part, in whole lanes. That of a real vector stays zero.
type Vector = [Vec<Lane>; 2];

impl Reduced {
    /// That of `matrix` / `unit`. Rows are eliminated from the last on, so that what is left starts at a lane's start.
    #[inline(always)]
    fn new<S: Simd>(simd: S, matrix: ArrayView3<f64>, unit: f64) -> Self {
        let (planes, side, _) = matrix.dim();
        let stride = side.div_ceil(WIDTH);
        let mut left: Vector =
            [0, 1].map(|plane| vec![Lane::ZERO; if plane < planes { WIDTH * stride * stride } else { 0 }]);
        for (plane, given) in left.iter_mut().zip(matrix.outer_iter()) {
            for (row, given) in plane.chunks_exact_mut(stride).zip(given.outer_iter()) {
                let given = given.to_slice().expect("a Gram matrix has standard layout");
                flat_mut(row).iter_mut().zip(given).for_each(|(out, value)| *out = value * unit.recip());
            }
        }
        let (mut diagonal, mut beside, mut phases) = (vec![0.0; side], vec![0.0; side], vec![[1.0, 0.0]; side]);
        let mut reflections = Array3::zeros((planes, side, side));
        // A ← A − v wᴴ − w vᴴ is put off, so that one pass over A does both that and the next y = A u.
        let [mut v, mut w, mut u, mut y]: [Vector; 4] = [(); 4].map(|()| [(); 2].map(|()| vec![Lane::ZERO; stride]));
        for row in (0..side).rev() {
            let ([vr, vi], [wr, wi]) = (numbers(&v, row + 1), numbers(&w, row + 1));
            let [ur, ui] = cleared(&mut u, row + 1);
            for (part, plane) in [&mut *ur, &mut *ui].into_iter().zip(&left).take(planes) {
                part.copy_from_slice(&flat(&plane[row * stride..])[..=row]);
            }
            // The column above the diagonal is the conjugate of this row.
            for j in 0..=row {
                ur[j] -= vr[row] * wr[j] + vi[row] * wi[j] + wr[row] * vr[j] + wi[row] * vi[j];
                ui[j] = vi[row] * wr[j] - vr[row] * wi[j] + wi[row] * vr[j] - wr[row] * vi[j] - ui[j];
            }
            (diagonal[row], ur[row], ui[row]) = (ur[row], 0.0, 0.0);
            let Some(last) = row.checked_sub(1) else { break };
            let (length, end) = (inner(simd, &u, &u).sqrt(), flat(&u[0])[last].hypot(flat(&u[1])[last]));
            let phase = if end > 1e-150 { [0, 1].map(|part| flat(&u[part])[last] / end) } else { [1.0, 0.0] };
            let scale = if length > NEGLIGIBLE { (length * (length + end)).sqrt().recip() } else { 0.0 };
            for plane in 0..planes {
                let part = &mut flat_mut(&mut u[plane])[..row];
                part[last] += phase[plane] * length;
                part.iter_mut().for_each(|entry| *entry *= scale);
                let kept = reflections.as_slice_mut().expect("a new array is contiguous");
                kept[(plane * side + row) * side..][..row].copy_from_slice(part);
            }
            beside[row] = if length > NEGLIGIBLE { length } else { 0.0 };
            phases[last] = times([-phase[0], -phase[1]], phases[row]);

            cleared(&mut y, 0);
            match &mut left {
                [real, imaginary] if imaginary.is_empty() => {
                    sweep_real(simd, real, row, [&v[0], &w[0], &u[0]], &mut y[0])
                }
                both => sweep_complex(simd, both, row, [&v, &w, &u], &mut y),
            }
            let half = 0.5 * inner(simd, &u, &y);
            for (y, u) in y.iter_mut().zip(&u).take(planes) {
                let (inside, beyond) = flat_mut(y).split_at_mut(row);
                inside.iter_mut().zip(flat(u)).for_each(|(y, u)| *y -= half * u);
                beyond.fill(0.0);
            }
            (v, w, u, y) = (u, y, v, w);
        }
        Self { tridiagonal: Tridiagonal { diagonal, beside }, phases, reflections }
    }

    /// Z ← Q Z. A block of reflections is I − U M⁻¹ Uᴴ, where M is the lower triangle of UᴴU with a unit diagonal.
    fn reflect(&self, vectors: &mut Array3<f64>) {
        let side = self.phases.len();
        for first in (1..side).step_by(BLOCK) {
            let end = side.min(first + BLOCK);
            let block = Factor::new(self.reflections.slice(s![.., first..end, ..end])).transposed();
            let inverse = unit_lower_inverse(block.adjoint().times(block).view());
            let mut part = vectors.slice_mut(s![.., ..end, ..]);
            let along = block.adjoint().times(Factor::new(part.view()));
            let weights = Factor::new(inverse.view()).times(Factor::new(along.view()));
            block.times_into(Factor::new(weights.view()), part.view_mut(), Accum::Add, -1.0);
        }
    }
}

#[inline(always)]
fn times([a, b]: [f64; 2], [c, d]: [f64; 2]) -> [f64; 2] {
    [a * c - b * d, a * d + b * c]
}

/// The inverse of the part of `matrix` below its diagonal, plus I.
fn unit_lower_inverse(matrix: ArrayView3<f64>) -> Array3<f64> {
    let (planes, side, _) = matrix.dim();
    let mut inverse = [[[0.0; 2]; BLOCK]; BLOCK];
    for row in 0..side {
        let (earlier, rest) = inverse.split_at_mut(row);
        rest[0][row][0] = 1.0;
        for (column, earlier) in earlier.iter().enumerate() {
            let entry = [matrix[[0, row, column]], if planes == 2 { matrix[[1, row, column]] } else { 0.0 }];
            for (out, known) in rest[0].iter_mut().zip(&earlier[..=column]) {
                let [real, imaginary] = times(entry, *known);
                *out = [out[0] - real, out[1] - imaginary];
            }
        }
    }
    Array3::from_shape_fn(matrix.dim(), |(plane, row, column)| inverse[row][column][plane])
}

#[inline(always)]
fn numbers(vector: &Vector, count: usize) -> [&[f64]; 2] {
    [&flat(&vector[0])[..count], &flat(&vector[1])[..count]]
}

/// Sets all of `vector` to zero, and gives its first `count` entries.
#[inline(always)]
fn cleared([real, imaginary]: &mut Vector, count: usize) -> [&mut [f64]; 2] {
    real.fill(Lane::ZERO);
    imaginary.fill(Lane::ZERO);
    [&mut flat_mut(real)[..count], &mut flat_mut(imaginary)[..count]]
}

/// The real part of aᴴb.
#[inline(always)]
fn inner<S: Simd>(simd: S, a: &Vector, b: &Vector) -> f64 {
    simd.dot::<Lane>(&a[0], &b[0]).sum() + simd.dot::<Lane>(&a[1], &b[1]).sum()
}

#[inline(always)]
fn registers<S: Simd>(lanes: &[Lane]) -> &[S::f64s] {
    bytemuck::cast_slice(lanes)
}

#[inline(always)]
fn registers_mut<S: Simd>(lanes: &mut [Lane]) -> &mut [S::f64s] {
    bytemuck::cast_slice_mut(lanes)
}

/// A ← A − v wᵀ − w vᵀ, and then y += A u, on the first `rows` rows, two at a time. Only the lower triangle is kept,
/// with the whole of each lane on the diagonal; an entry to the left of those also stands for its mirror image.
#[inline(always)]
fn sweep_real<S: Simd>(simd: S, matrix: &mut [Lane], rows: usize, [v, w, u]: [&[Lane]; 3], y: &mut [Lane]) {
    let (stride, parts) = (y.len(), WIDTH / S::F64_LANES);
    for (row, pair) in (0..rows).step_by(2).zip(matrix.chunks_exact_mut(2 * stride)) {
        let (first, second) = pair.split_at_mut(stride);
        let (mirrored, count) = (row / WIDTH * parts, (row / WIDTH + 1) * parts);
        let (first, second) = (&mut registers_mut::<S>(first)[..count], &mut registers_mut::<S>(second)[..count]);
        let (v0, w0, u0) = (splat(simd, v, row, -1.0), splat(simd, w, row, -1.0), splat(simd, u, row, 1.0));
        let (v1, w1, u1) = (splat(simd, v, row + 1, -1.0), splat(simd, w, row + 1, -1.0), splat(simd, u, row + 1, 1.0));
        let (vs, ws, us) = (&registers::<S>(v)[..count], &registers::<S>(w)[..count], &registers::<S>(u)[..count]);
        let ys = &mut registers_mut::<S>(y)[..count];
        let mut sums = [simd.splat_f64s(0.0); 2];
        for j in 0..count {
            let a0 = simd.mul_add_e_f64s(v0, ws[j], simd.mul_add_e_f64s(w0, vs[j], first[j]));
            let a1 = simd.mul_add_e_f64s(v1, ws[j], simd.mul_add_e_f64s(w1, vs[j], second[j]));
            (first[j], second[j]) = (a0, a1);
            sums = [simd.mul_add_e_f64s(a0, us[j], sums[0]), simd.mul_add_e_f64s(a1, us[j], sums[1])];
            if j < mirrored {
                ys[j] = simd.mul_add_e_f64s(a0, u0, simd.mul_add_e_f64s(a1, u1, ys[j]));
            }
        }
        flat_mut(y)[row] += simd.reduce_sum_f64s(sums[0]);
        flat_mut(y)[row + 1] += simd.reduce_sum_f64s(sums[1]);
    }
}

/// As [`sweep_real`], a row at a time. A mirror image is the conjugate.
#[inline(always)]
fn sweep_complex<S: Simd>(simd: S, matrix: &mut Vector, rows: usize, [v, w, u]: [&Vector; 3], y: &mut Vector) {
    let ([real, imaginary], [y_real, y_imaginary]) = (matrix, y);
    let (stride, parts) = (y_real.len(), WIDTH / S::F64_LANES);
    for (row, real, imaginary) in izip!(0..rows, real.chunks_exact_mut(stride), imaginary.chunks_exact_mut(stride)) {
        let (mirrored, count) = (row / WIDTH * parts, (row / WIDTH + 1) * parts);
        let (ar, ai) = (&mut registers_mut::<S>(real)[..count], &mut registers_mut::<S>(imaginary)[..count]);
        let (vr0, vi0) = (splat(simd, &v[0], row, 1.0), splat(simd, &v[1], row, 1.0));
        let (wr0, wi0) = (splat(simd, &w[0], row, 1.0), splat(simd, &w[1], row, 1.0));
        let (ur0, ui0) = (splat(simd, &u[0], row, 1.0), splat(simd, &u[1], row, 1.0));
        let (vr, vi) = (&registers::<S>(&v[0])[..count], &registers::<S>(&v[1])[..count]);
        let (wr, wi) = (&registers::<S>(&w[0])[..count], &registers::<S>(&w[1])[..count]);
        let (ur, ui) = (&registers::<S>(&u[0])[..count], &registers::<S>(&u[1])[..count]);
        let (yr, yi) = (&mut registers_mut::<S>(y_real)[..count], &mut registers_mut::<S>(y_imaginary)[..count]);
        let mut sums = [simd.splat_f64s(0.0); 2];
        for j in 0..count {
            let a =
                less(simd, vr0, wr[j], less(simd, vi0, wi[j], less(simd, wr0, vr[j], less(simd, wi0, vi[j], ar[j]))));
            let b =
                less(simd, vi0, wr[j], more(simd, vr0, wi[j], less(simd, wi0, vr[j], more(simd, wr0, vi[j], ai[j]))));
            (ar[j], ai[j]) = (a, b);
            sums[0] = less(simd, b, ui[j], more(simd, a, ur[j], sums[0]));
            sums[1] = more(simd, b, ur[j], more(simd, a, ui[j], sums[1]));
            if j < mirrored {
                yr[j] = more(simd, b, ui0, more(simd, a, ur0, yr[j]));
                yi[j] = less(simd, b, ur0, more(simd, a, ui0, yi[j]));
            }
        }
        flat_mut(y_real)[row] += simd.reduce_sum_f64s(sums[0]);
        flat_mut(y_imaginary)[row] += simd.reduce_sum_f64s(sums[1]);
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, vector: &[Lane], index: usize, sign: f64) -> S::f64s {
    simd.splat_f64s(sign * flat(vector)[index])
}

/// sum + a·b
#[inline(always)]
fn more<S: Simd>(simd: S, a: S::f64s, b: S::f64s, sum: S::f64s) -> S::f64s {
    simd.mul_add_e_f64s(a, b, sum)
}

/// sum − a·b
#[inline(always)]
fn less<S: Simd>(simd: S, a: S::f64s, b: S::f64s, sum: S::f64s) -> S::f64s {
    simd.mul_add_e_f64s(simd.neg_f64s(a), b, sum)
}
