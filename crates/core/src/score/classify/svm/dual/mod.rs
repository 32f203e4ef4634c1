//! The dual problem of a pair of classes in the grid: min ½ βᵀKβ − yᵀβ with Σβ = 0 and 0 ≤ y_i β_i ≤ C.
//!
//! It is solved as in LIBSVM, by sequential minimal optimisation from β = 0 with the second-order choice of Fan, Chen
//! and Lin. With the residuals v = y − Kβ, a step raises the β_i with the largest v_i that can rise, and lowers the β_j
//! that then gains most, (v_i − v_j)² / (2 − 2K_ij). The offset is the mean of −v over the samples that can move both
//! ways, or else midway. The residuals are rounded as LIBSVM's are, so that ties between them fall the same way.

mod alone;
mod problem;
mod together;

pub use self::problem::Dual;
use self::problem::{Classes, Done};
use crate::tensor::lane::WIDTH;

/// The largest class that is solved beside others.
const SMALL: usize = together::LANES * WIDTH;
/// The kernel must go on this far past its last row, since every class is read as if it were the largest.
pub const PADDING: usize = SMALL;

impl Dual<'_> {
    /// Solves each of the `pairs`, in any order. None bears on another's solution.
    pub fn solve(&self, pairs: &[Classes], done: Done) {
        let is_small = |&number: &usize| pairs[number].iter().all(|class| class.len() <= SMALL);
        let (small, large): (Vec<usize>, Vec<usize>) = (0..pairs.len()).partition(is_small);
        together::solve(self, pairs, &small, done);
        large.into_iter().for_each(|number| alone::solve(self, &pairs[number], number, done));
    }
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
            let distances = crate::tensor::distance::squared_distances(points.view(), points.view());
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
