//! One fold's machines at one γ. A pair of classes is solved only when a duel needs it, and only if nothing
//! cheaper decides the duel.

use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};
use ndarray::Array2;

use super::machine::{Groups, Machines};

/// What is known of a pair while C is small.
#[derive(Clone, Copy)]
enum Shortcut {
    /// Classes of one size: every multiplier equals C, and ρ = C · `offset`.
    Saturated { offset: f64 },
    /// Classes of different sizes: the larger one wins everywhere.
    Majority { lower_wins: bool },
}

#[derive(Clone, Copy, Default)]
struct Pair {
    /// The shortcut and the largest C for which it holds, once they have been worked out.
    shortcut: Option<(Shortcut, f64)>,
    /// The largest C for which the stored solution holds.
    solved_up_to: f64,
}

/// Decides duels for values of C that never fall.
pub struct Pairs<'a> {
    groups: &'a Groups,
    /// K between every sample of the training set (rows) and this fold's positions.
    kernel: Array2<f64>,
    /// The rows of `kernel`, summed over each group.
    sums: Array2<f64>,
    /// The largest distance between two samples in the kernel's feature space.
    diameter: f64,
    tolerance: f64,
    pairs: Vec<Pair>,
    machines: Machines,
}

impl<'a> Pairs<'a> {
    /// `whole` is the kernel of the whole training set, and `least` its smallest entry.
    pub fn new(groups: &'a Groups, whole: &Array2<f64>, least: f64, tolerance: f64) -> Self {
        let mut kernel = Vec::with_capacity(whole.nrows() * groups.samples.len());
        whole.outer_iter().for_each(|row| kernel.extend(groups.samples.iter().map(|&sample| row[sample])));
        let mut kernel = Array2::from_shape_vec((whole.nrows(), groups.samples.len()), kernel).expect("a row a sample");
        // LIBSVM trains on single-precision kernel values, and predicts from double-precision ones.
        for &sample in &groups.samples {
            kernel.row_mut(sample).mapv_inplace(|value| f64::from(value as f32));
        }
        let sums = Array2::from_shape_fn((whole.nrows(), groups.count()), |(sample, group)| {
            row(&kernel, sample)[groups.ranges[group].clone()].iter().sum()
        });
        let (pairs, machines) = (vec![Pair::default(); groups.count().pow(2)], Machines::new(groups));
        Self { groups, kernel, sums, diameter: (2.0 - 2.0 * least).sqrt(), tolerance, pairs, machines }
    }

    /// Whether the machine of groups a < b, trained with `c`, gives `sample` to a.
    pub fn lower_wins(&mut self, (a, b): (usize, usize), c: f64, sample: usize) -> bool {
        let index = a * self.groups.count() + b;
        if c > self.pairs[index].solved_up_to {
            let (shortcut, limit) = self.pairs[index].shortcut.unwrap_or_else(|| self.shortcut(a, b));
            self.pairs[index].shortcut = Some((shortcut, limit));
            match shortcut {
                _ if c > limit => self.pairs[index].solved_up_to = self.solve(a, b, c),
                Shortcut::Saturated { offset } => return self.sums[(sample, a)] - self.sums[(sample, b)] > offset,
                Shortcut::Majority { lower_wins } => return lower_wins,
            }
        }
        self.machines.lower_wins(self.groups, (a, b), row(&self.kernel, sample))
    }

    /// With u(x) = Σ_a K(x_i, x) − Σ_b K(x_i, x) and classes of one size, α = C is optimal while
    /// C · (max_a u − min_b u) ≤ 2, and LIBSVM then puts ρ midway between those two.
    ///
    /// Otherwise some multiplier of the larger class is below C, so y · f ≥ 1 at its sample. Spreading m · C evenly
    /// over each class, m being the smaller size, is feasible and has the largest Σα, so the optimum has
    /// ‖w‖ ≤ m · C · ‖μ_a − μ_b‖, with μ the class means. While ‖w‖ · diameter < 1, f keeps its sign on all samples.
    fn shortcut(&self, a: usize, b: usize) -> (Shortcut, f64) {
        let members = |group: usize| self.groups.samples[self.groups.ranges[group].clone()].iter();
        let (size_a, size_b) = (members(a).len(), members(b).len());
        if size_a == size_b {
            let lean = |&sample: &usize| self.sums[(sample, a)] - self.sums[(sample, b)];
            let high = members(a).map(lean).fold(f64::MIN, f64::max);
            let low = members(b).map(lean).fold(f64::MAX, f64::min);
            return (Shortcut::Saturated { offset: (high + low) / 2.0 }, 2.0 / (high - low).max(f64::MIN_POSITIVE));
        }
        let mean = |left: usize, right: usize| {
            let total: f64 = members(left).map(|&sample| self.sums[(sample, right)]).sum();
            total / (members(left).len() * members(right).len()) as f64
        };
        // The added term covers the rounding of K to single precision, and the 0.9 the solver's tolerance.
        let apart = (mean(a, a) + mean(b, b) - 2.0 * mean(a, b)).max(0.0) + 2.0 * f64::from(f32::EPSILON);
        let limit = 0.9 / (size_a.min(size_b) as f64 * apart.sqrt() * self.diameter);
        (Shortcut::Majority { lower_wins: size_a > size_b }, limit)
    }

    /// Solves min ½ αᵀQα − Σα with 0 ≤ α ≤ `c` and yᵀα = 0, and returns the largest C for which the answer holds:
    /// once no multiplier reaches its bound, a larger bound changes nothing.
    fn solve(&mut self, a: usize, b: usize, c: f64) -> f64 {
        let (first, second) = (&self.groups.ranges[a], &self.groups.ranges[b]);
        let size = first.len() + second.len();
        let signs: Vec<i8> = (0..size).map(|index| if index < first.len() { 1 } else { -1 }).collect();
        let mut entries = Vec::with_capacity(size * size);
        for (position, &sign) in self.groups.pair(a, b).zip(&signs) {
            let (values, sign) = (row(&self.kernel, self.groups.samples[position]), f32::from(sign));
            entries.extend(values[first.clone()].iter().map(|&value| sign * value as f32));
            entries.extend(values[second.clone()].iter().map(|&value| -sign * value as f32));
        }
        let quadratic = Box::new(Quadratic { entries, diagonal: vec![1.0; size] });
        let (linear, mut alpha) = (vec![-1.0; size], vec![0.0; size]);
        let variant = SolverVariant::Standard;
        let solution =
            Solver::solve(variant, size, quadratic, &linear, &signs, &mut alpha, c, c, self.tolerance, false);
        self.machines.set(self.groups, (a, b), &alpha, solution.rho);
        if alpha.iter().all(|&multiplier| multiplier < c) { f64::INFINITY } else { c }
    }
}

fn row(matrix: &Array2<f64>, index: usize) -> &[f64] {
    &matrix.as_slice().expect("the kernel is row-major")[index * matrix.ncols()..][..matrix.ncols()]
}

/// Q_ij = y_i y_j K_ij, row-major.
struct Quadratic {
    entries: Vec<f32>,
    diagonal: Vec<f64>,
}

impl QMatrix for Quadratic {
    fn get_q(&mut self, index: usize, length: usize) -> &[f32] {
        &self.entries[index * self.diagonal.len()..][..length]
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, _: usize, _: usize) {
        unreachable!("only shrinking swaps samples, and it is off")
    }
}
