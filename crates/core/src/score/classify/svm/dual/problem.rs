//! The problem, and the parts of a step that both solvers share.

use std::ops::Range;

use pulp::Simd;

use crate::tensor::lane::Lane;

/// LIBSVM's limit on the steps of one solve.
pub const MAX_STEPS: usize = 10_000_000;
/// LIBSVM's least curvature, which two equal samples get.
pub const LEAST_CURVATURE: f64 = 1e-12;

/// The rows and columns of two classes in K. y = 1 on the first, and −1 on the second.
pub type Classes = [Range<usize>; 2];

/// Takes a pair's number and its solution.
pub type Done<'a> = &'a mut dyn FnMut(usize, Solution);

pub struct Dual<'a> {
    /// K over all classes, row-major with `width` columns and a unit diagonal. LIBSVM too trains in single precision.
    pub kernel: &'a [f32],
    pub width: usize,
    pub c: f64,
    pub tolerance: f64,
}

/// The decision function is Σ β_i K(x_i, x) − `offset`.
pub struct Solution<'a> {
    /// Each class's β.
    pub coefficients: [&'a [f64]; 2],
    pub offset: f64,
    /// Whether C played a part. If not, every larger C has this solution.
    pub bounded: bool,
}

/// β_i and β_j after a step, for their `gap` v_i − v_j, their entry of the `kernel`, and the bounds that they move towards.
#[inline(always)]
pub fn stepped([old_i, old_j]: [f64; 2], gap: f64, kernel: f64, [ceiling, floor]: [f64; 2]) -> [f64; 2] {
    let step = gap / greater(2.0 - 2.0 * kernel, LEAST_CURVATURE);
    [
        lesser(old_i + step, lesser(ceiling, old_i + old_j - floor)),
        greater(old_j - step, greater(floor, old_i + old_j - ceiling)),
    ]
}

/// These two are one instruction each, where `f64::min` and `f64::max` also look for NaN.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest number of a `lane`.
#[inline(always)]
pub fn largest<S: Simd>(simd: S, lane: Lane) -> f64 {
    let parts = S::as_simd_f64s(&lane.0).0;
    let mut most = parts[0];
    for &part in &parts[1..] {
        most = simd.max_f64s(most, part);
    }
    simd.reduce_max_f64s(most)
}
