//! Tensor correlated total variation (Wang, Peng, Qin, Wang and Meng, 2023): as `tnn`, but with the mean of the norms
//! ‖∇ₖL‖_* of L's circular differences in place of ‖L‖_*. Each difference is a variable Gₖ = ∇ₖL of its own.

use std::f64::consts::TAU;

use faer::Accum;
use ndarray::{Array1, Array2, Array3, ArrayView3, ArrayViewMut2, Axis, Slice, Zip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::admm::{Admm, Fidelity, Iteration, Observed, Sparse, check_size};
use super::each::Each;
use super::tubal::{Transform, TubalNorm, mix_channels};
use crate::error::Result;
use crate::model::holes::observed_mean;
use crate::model::kind::{Kind, Progress, Repaired, Restorer};
use crate::settings::{self, Settings};
use crate::tensor::dense::product_into;

/// More channels than this make a cube.
const COLOURS: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tctv {
    /// The transform along the channels. Unset, it is the cosine transform for the holes of a colour picture, and
    /// otherwise Fourier's.
    transform: Option<Transform>,
    /// Whether neighbouring channels are alike, as neighbouring pixels are. Unset, they are if there are more than three.
    spectral: Option<bool>,
    #[serde(flatten)]
    sparse: Sparse,
    #[serde(flatten)]
    admm: Admm,
}

impl Default for Tctv {
    fn default() -> Self {
        let admm = Admm { penalty: 1e-4, growth: None, tolerance: 1e-4, max_iterations: 500 };
        Self { transform: None, spectral: None, sparse: Sparse::USUAL, admm }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let tctv: Tctv = settings::parse(given)?;
    tctv.sparse.check().and(tctv.admm.check())?;
    Ok(Each::kind(tctv, 1, 2.0))
}

impl Restorer for Tctv {
    fn check_picture(&self, shape: [usize; 3]) -> Result<()> {
        check_size(shape)
    }

    fn repair(&self, picture: ArrayView3<f64>, _: u64, progress: Progress) -> Result<Repaired> {
        let observed = Observed::new(picture);
        let (shape, sparsity) = (observed.values.dim(), observed.sparsity(self.sparse));
        let is_cube = shape.0 > COLOURS;
        let usual = if observed.has_holes && !is_cube { Transform::Cosine } else { Transform::Fourier };
        let is_spectral = self.spectral.unwrap_or(is_cube);
        let axes = &[Axis(1), Axis(2), Axis(0)][..2 + usize::from(is_spectral)];

        // An iteration carries values a pixel or so into a hole. From zeros, a large one would still be dark when μ has
        // grown too large for it to move.
        let (mut start, mean) = (observed.values.clone(), observed_mean(&observed.values).unwrap_or(0.0));
        start.outer_iter_mut().for_each(|plane| fill_coarsely(plane, mean));
        let mut tubal = TubalNorm::new(self.transform.unwrap_or(usual), shape);
        let (smoothing, mut fidelity) = (Smoothing::new(shape, is_spectral), Fidelity::new(&observed, sparsity, start));
        let mut multipliers = vec![Array3::zeros(shape); axes.len()];
        let mut gradient = Array3::zeros(shape);
        let summary = self.admm.run(&observed, progress, &mut |penalty, ratio| {
            smoothing.solve(&mut fidelity.target, &mut gradient);
            let Iteration { mut objective, change } = fidelity.update(penalty, ratio);
            for (&axis, multiplier) in axes.iter().zip(&mut multipliers) {
                add_difference(multiplier, &fidelity.estimate, axis, 1);
                gradient.assign(multiplier);
                objective += tubal.shrink(&mut gradient, (axes.len() as f64 * penalty).recip())? / axes.len() as f64;
                Zip::from(multiplier).and(&mut gradient).for_each(|multiplier, gradient| {
                    *multiplier = ratio * (*multiplier - *gradient);
                    *gradient -= *multiplier;
                });
                add_difference(&mut fidelity.target, &gradient, axis, gradient.len_of(axis) - 1);
            }
            Ok(Iteration { objective, change })
        })?;
        Ok(observed.repaired(picture, fidelity.estimate, sparsity.is_some(), summary))
    }
}

/// Gives each hole the mean of the smallest square of 2, 4, 8, … pixels around it that has any, or else `fallback`.
fn fill_coarsely(mut plane: ArrayViewMut2<f64>, fallback: f64) {
    if plane.len() == 1 || !plane.iter().any(|value| value.is_nan()) {
        return plane.mapv_inplace(|value| if value.is_nan() { fallback } else { value });
    }
    let (height, width) = plane.dim();
    let mut half = Array2::from_shape_fn((height.div_ceil(2), width.div_ceil(2)), |(row, column)| {
        let square =
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(down, right)| plane.get((2 * row + down, 2 * column + right)));
        observed_mean(square.into_iter().flatten()).unwrap_or(f64::NAN)
    });
    fill_coarsely(half.view_mut(), fallback);
    for ((row, column), value) in plane.indexed_iter_mut().filter(|(_, value)| value.is_nan()) {
        *value = half[(row / 2, column / 2)];
    }
}

/// outᵢ += valuesᵢ₊ₛ − valuesᵢ along `axis`, round its end. A `shift` s of 1 is ∇, and one of −1 its transpose.
fn add_difference(out: &mut Array3<f64>, values: &Array3<f64>, axis: Axis, shift: usize) {
    let length = values.len_of(axis);
    for (own, other) in [(0..length - shift, shift..length), (length - shift..length, 0..shift)] {
        let [own, other] = [own, other].map(Slice::from);
        let all = Zip::from(out.slice_axis_mut(axis, own)).and(values.slice_axis(axis, other));
        all.and(values.slice_axis(axis, own)).for_each(|out, other, own| *out += other - own);
    }
}

/// Solves (I + Σₖ ∇ₖᵀ∇ₖ) L = B. Hartley's transform, the real form of Fourier's, makes that diagonal along the width and
/// the channels. Along the height, two recursions solve what is left.
struct Smoothing {
    across: Array2<f64>,
    spectral: Option<Array2<f64>>,
    /// For each channel and column, the r < 1 with r + 1/r on the diagonal of its system.
    roots: Array2<f64>,
}

/// Hartley's matrix, which is symmetric and its own inverse.
fn hartley(side: usize) -> Array2<f64> {
    let wave = |step: usize| (TAU * step as f64 / side as f64).sin_cos();
    let values = Vec::from_iter((0..side).map(wave).map(|(sine, cosine)| (sine + cosine) / (side as f64).sqrt()));
    Array2::from_shape_fn((side, side), |(row, column)| values[row * column % side])
}

impl Smoothing {
    fn new((channels, _, width): (usize, usize, usize), is_spectral: bool) -> Self {
        let eigenvalue = |index: usize, side: usize| 2.0 - 2.0 * (TAU * index as f64 / side as f64).cos();
        let roots = Array2::from_shape_fn((channels, width), |(channel, column)| {
            let diagonal = 3.0 + eigenvalue(column, width) + f64::from(is_spectral) * eigenvalue(channel, channels);
            2.0 / (diagonal + (diagonal * diagonal - 4.0).sqrt())
        });
        Self { across: hartley(width), spectral: is_spectral.then(|| hartley(channels)), roots }
    }

    /// Turns B into L. `room` has their shape.
    fn solve(&self, values: &mut Array3<f64>, room: &mut Array3<f64>) {
        self.transform(values, room);
        for (mut plane, roots) in values.outer_iter_mut().zip(self.roots.outer_iter()) {
            // With the shift Z, r + 1/r − Z − Zᵀ = (1 − rZ)(1 − rZᵀ)/r.
            let roots = roots.to_owned();
            plane *= &roots;
            recur(plane.view_mut(), &roots);
            plane.invert_axis(Axis(0));
            recur(plane, &roots);
        }
        self.transform(values, room);
    }

    fn transform(&self, values: &mut Array3<f64>, room: &mut Array3<f64>) {
        for (out, plane) in room.outer_iter_mut().zip(values.outer_iter()) {
            product_into(out, Accum::Replace, plane, self.across.view(), 1.0);
        }
        match &self.spectral {
            Some(matrix) => mix_channels(matrix.view(), room, values),
            None => std::mem::swap(values, room),
        }
    }
}

/// Solves yᵢ = xᵢ + r·yᵢ₋₁ round each column, in place.
fn recur(mut plane: ArrayViewMut2<f64>, roots: &Array1<f64>) {
    /// r is at most 0.39, so rows further back than this add only rounding errors.
    const MEMORY: usize = 40;
    let height = plane.nrows();
    let mut last = Array1::zeros(roots.len());
    for row in plane.outer_iter().skip(height.saturating_sub(MEMORY)) {
        Zip::from(&mut last).and(row).and(roots).for_each(|last, value, root| *last = value + root * *last);
    }
    Zip::from(&mut last).and(roots).for_each(|last, root| *last /= 1.0 - root.powi(height.min(MEMORY) as i32));
    for row in plane.outer_iter_mut() {
        Zip::from(&mut last).and(row).and(roots).for_each(|last, value, root| {
            *value += root * *last;
            *last = *value;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn the_step_for_the_picture_solves_its_system_at_any_shape() {
        let mut stream = Stream::new(1, &[]);
        for (shape, is_spectral) in itertools::iproduct!([(1, 1, 1), (2, 2, 5), (3, 7, 4), (6, 50, 9)], [false, true]) {
            let given = Array3::from_shape_simple_fn(shape, || stream.normal());
            let mut solved = given.clone();
            Smoothing::new(shape, is_spectral).solve(&mut solved, &mut Array3::zeros(shape));
            for ((channel, row, column), value) in given.indexed_iter() {
                let bend = |axis: usize| {
                    let (mut at, side) = ([channel, row, column], given.shape()[axis]);
                    let own = solved[at];
                    [1, 2 * side - 2].into_iter().fold(2.0 * own, |bend, step| {
                        at[axis] = (at[axis] + step) % side;
                        bend - solved[at]
                    })
                };
                let found = solved[[channel, row, column]] + bend(1) + bend(2) + f64::from(is_spectral) * bend(0);
                assert!((found - value).abs() < 1e-12, "{shape:?}");
            }
        }
    }
}
