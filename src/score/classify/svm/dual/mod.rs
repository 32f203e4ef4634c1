//! The dual problem of a pair of classes in the grid: min ½ βᵀKβ − yᵀβ with Σβ = 0 and 0 ≤ y_i β_i ≤ C.
//!
//! It is solved as in LIBSVM, by sequential minimal optimisation from β = 0 with the second-order choice of Fan, Chen
//! and Lin. With the residuals v = y − Kβ, a step raises the β_i with the largest v_i that can rise, and lowers the β_j
//! that then gains most, (v_i − v_j)² / (2 − 2K_ij). The offset is the mean of −v over the samples that can move both
//! ways, or else midway. The residuals are rounded as LIBSVM's are, so that ties between them fall the same way.

mod alone;
mod together;

use std::ops::Range;

use pulp::Simd;

use crate::tensor::lane::{Lane, WIDTH};

/// The largest class that is solved beside others.
const SMALL: usize = 4 * WIDTH;
/// The kernel must go on this far past its last row, since every class is read as if it were the largest.
pub const PADDING: usize = SMALL;
/// LIBSVM's limit on the steps of one solve.
const MAX_STEPS: usize = 10_000_000;
/// LIBSVM's least curvature, which two equal samples get.
const LEAST_CURVATURE: f64 = 1e-12;

/// The rows and columns of two classes in K. y = 1 on the first, and −1 on the second.
pub type Classes = [Range<usize>; 2];

/// Takes a pair's number and its solution.
type Done<'a> = &'a mut dyn FnMut(usize, Solution);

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

impl Dual<'_> {
    /// Solves each of the `pairs`, in any order. None bears on another's solution.
    pub fn solve(&self, pairs: &[Classes], done: Done) {
        let is_small = |&number: &usize| pairs[number].iter().all(|class| class.len() <= SMALL);
        let (small, large): (Vec<usize>, Vec<usize>) = (0..pairs.len()).partition(is_small);
        together::solve(self, pairs, &small, done);
        large.into_iter().for_each(|number| alone::solve(self, &pairs[number], number, done));
    }
}

/// β_i and β_j after a step, for their `gap` v_i − v_j, their entry of the `kernel`, and the bounds that they move towards.
#[inline(always)]
fn stepped([old_i, old_j]: [f64; 2], gap: f64, kernel: f64, [ceiling, floor]: [f64; 2]) -> [f64; 2] {
    let step = gap / greater(2.0 - 2.0 * kernel, LEAST_CURVATURE);
    [
        lesser(old_i + step, lesser(ceiling, old_i + old_j - floor)),
        greater(old_j - step, greater(floor, old_i + old_j - ceiling)),
    ]
}

/// The low bits of 2⁵² + a whole number are that number: quicker than a checked conversion.
#[inline(always)]
fn whole(number: f64) -> usize {
    (number + (1u64 << 52) as f64).to_bits() as u32 as usize
}

/// These two are one instruction each, where `f64::min` and `f64::max` also look for NaN.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// `then` where `left` < `right`, and `otherwise` elsewhere.
#[inline(always)]
fn where_less<S: Simd>(simd: S, left: Lane, right: Lane, then: Lane, mut otherwise: Lane) -> Lane {
    let (left, right, then) = (S::as_simd_f64s(&left.0).0, S::as_simd_f64s(&right.0).0, S::as_simd_f64s(&then.0).0);
    for (index, part) in S::as_mut_simd_f64s(&mut otherwise.0).0.iter_mut().enumerate() {
        *part = simd.select_f64s(simd.less_than_f64s(left[index], right[index]), then[index], *part);
    }
    otherwise
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem};

    use super::*;
    use crate::random::Stream;

    /// LIBSVM's β and offset for one pair.
    fn libsvm(dual: &Dual, classes: &Classes, c: f64) -> (Vec<f64>, f64) {
        let samples = Vec::from_iter(classes.iter().cloned().flatten());
        // A row of a precomputed kernel starts with its own number.
        let nodes = |(number, i): (usize, &usize)| {
            let row =
                std::iter::once(number as f32 + 1.0).chain(samples.iter().map(|j| dual.kernel[i * dual.width + j]));
            (0..).zip(row).map(|(index, value)| SvmNode { index, value: value.into() }).collect()
        };
        let labels = [vec![1.0; classes[0].len()], vec![-1.0; classes[1].len()]].concat();
        libsvm_rs::set_quiet(true);
        let model = libsvm_rs::train::svm_train(
            &SvmProblem { labels, instances: samples.iter().enumerate().map(nodes).collect() },
            &SvmParameter {
                kernel_type: KernelType::Precomputed,
                c,
                eps: 1e-3,
                shrinking: false,
                ..Default::default()
            },
        );
        let mut beta = vec![0.0; samples.len()];
        model.sv_indices.iter().zip(&model.sv_coef[0]).for_each(|(number, value)| beta[number - 1] = *value);
        (beta, model.rho[0])
    }

    #[test]
    fn pairs_of_every_size_get_the_solution_of_libsvm_and_keep_it_while_c_plays_no_part() {
        let (mut stream, mut unbounded) = (Stream::new(1, &[]), 0);
        for round in 0..80 {
            let mut width = 0;
            let class = |_| {
                let start = width;
                width += 1 + stream.below([4, 16, 32, 90][round % 4]);
                start..width
            };
            let classes = Vec::from_iter((0..2 + round % 5).map(class));
            let pairs = Vec::from_iter(classes.into_iter().tuple_combinations().map(|(a, b)| [a, b]));
            let mut points = ndarray::Array2::from_shape_simple_fn((width, 6), || stream.normal());
            points.slice_mut(ndarray::s![..;5, ..]).fill(0.0);
            let (gamma, c) = ((-8.0 * stream.uniform()).exp2(), (14.0 * stream.uniform() - 7.0).exp2());
            let distances = crate::tensor::dense::squared_distances(points.view(), points.view());
            let mut kernel: Vec<f32> = distances.iter().map(|d| (-gamma * d).exp() as f32).collect();
            kernel.extend([0.0; PADDING]);
            let (dual, mut solved) = (Dual { kernel: &kernel, width, c, tolerance: 1e-3 }, Vec::new());
            dual.solve(&pairs, &mut |number, ours| {
                let (beta, offset) = libsvm(&dual, &pairs[number], if ours.bounded { c } else { 3.0 * c });
                let both = ours.coefficients.concat().into_iter().zip_eq(beta).chain([(ours.offset, offset)]);
                assert!(both.into_iter().all(|(ours, theirs)| (ours - theirs).abs() < 1e-9), "round {round}");
                unbounded += usize::from(!ours.bounded);
                solved.push(number);
            });
            assert!(solved.into_iter().sorted().eq(0..pairs.len()));
        }
        assert!(unbounded > 0);
    }
}
