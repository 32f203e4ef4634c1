//! One fold's machines at one γ. A pair of classes is solved only when a duel needs it, and only if nothing
//! cheaper decides the duel.

use ndarray::Array2;

use super::dual::{Dual, PADDING};
use super::machine::{Groups, Machines, gaussians};
use crate::tensor::lane::Lane;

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
    /// K between this fold's positions.
    kernel: Vec<f32>,
    /// K between each held-out sample and the positions; empty for the other samples.
    held_out: Vec<Vec<f64>>,
    /// K between every sample and the positions, summed over each group.
    sums: Array2<f64>,
    /// The largest distance between two samples in the kernel's feature space.
    diameter: f64,
    tolerance: f64,
    pairs: Vec<Pair>,
    machines: Machines,
    scratch: Vec<Lane>,
    /// The duels decided since this was last reset go the same way for every C up to it.
    pub settled_up_to: f64,
}

impl<'a> Pairs<'a> {
    /// One for each of the `folds`. The kernel is exp(−`gamma` · `distances`), over the whole training set; `farthest`
    /// is the largest of them.
    pub fn of(folds: &'a [Groups], distances: &Array2<f64>, farthest: f64, gamma: f64, tolerance: f64) -> Vec<Self> {
        let samples = distances.nrows();
        let empty = |groups: &'a Groups| {
            let mut positions = vec![None; samples];
            groups.samples.iter().enumerate().for_each(|(position, &sample)| positions[sample] = Some(position));
            let pairs = Self {
                groups,
                kernel: vec![0.0; groups.samples.len().pow(2) + PADDING],
                held_out: vec![Vec::new(); samples],
                sums: Array2::zeros((samples, groups.count())),
                diameter: (-2.0 * (-gamma * farthest).exp_m1()).sqrt(),
                tolerance,
                pairs: vec![Pair::default(); groups.count().pow(2)],
                machines: Machines::new(groups),
                scratch: Vec::new(),
                settled_up_to: 0.0,
            };
            (pairs, positions)
        };
        let (mut all, positions): (Vec<_>, Vec<_>) = folds.iter().map(empty).unzip();
        let (everyone, mut row) = (Vec::from_iter(0..samples), vec![0.0; samples]);
        for sample in 0..samples {
            gaussians(&mut row, gamma, distances.row(sample), &everyone);
            all.iter_mut().zip(&positions).for_each(|(pairs, positions)| pairs.enter(sample, positions[sample], &row));
        }
        all
    }

    /// Takes in the `row` of K of a `sample`, which has a `position` unless it is held out.
    fn enter(&mut self, sample: usize, position: Option<usize>, row: &[f64]) {
        let Groups { samples, ranges, .. } = self.groups;
        let sums = self.sums.row_mut(sample).into_iter().zip(ranges);
        if let Some(position) = position {
            let kernel = &mut self.kernel[position * samples.len()..];
            kernel.iter_mut().zip(samples).for_each(|(value, &other)| *value = row[other] as f32);
            sums.for_each(|(sum, range)| *sum = kernel[range.clone()].iter().map(|&value| f64::from(value)).sum());
        } else {
            self.held_out[sample] = samples.iter().map(|&other| row[other]).collect();
            sums.for_each(|(sum, range)| *sum = self.held_out[sample][range.clone()].iter().sum());
        }
    }

    /// Whether the machine of groups a < b, trained with `c`, gives the held-out `sample` to a.
    pub fn lower_wins(&mut self, (a, b): (usize, usize), c: f64, sample: usize) -> bool {
        let index = a * self.groups.count() + b;
        if c > self.pairs[index].solved_up_to {
            let (shortcut, limit) = self.pairs[index].shortcut.unwrap_or_else(|| self.shortcut(a, b));
            self.pairs[index].shortcut = Some((shortcut, limit));
            if c <= limit {
                self.settled_up_to = self.settled_up_to.min(limit);
                return match shortcut {
                    Shortcut::Saturated { offset } => self.sums[(sample, a)] - self.sums[(sample, b)] > offset,
                    Shortcut::Majority { lower_wins } => lower_wins,
                };
            }
            self.pairs[index].solved_up_to = self.solve(a, b, c);
        }
        self.settled_up_to = self.settled_up_to.min(self.pairs[index].solved_up_to);
        self.machines.lower_wins(self.groups, (a, b), &self.held_out[sample])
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
            let decision = |&sample: &usize| self.sums[(sample, a)] - self.sums[(sample, b)];
            let high = members(a).map(decision).fold(f64::MIN, f64::max);
            let low = members(b).map(decision).fold(f64::MAX, f64::min);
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

    /// Solves a pair, and returns the largest C for which the answer holds.
    fn solve(&mut self, a: usize, b: usize, c: f64) -> f64 {
        let (width, classes) = (self.groups.samples.len(), [a, b].map(|group| self.groups.ranges[group].clone()));
        let (coefficients, offset) = self.machines.slot(self.groups, (a, b));
        let dual = Dual { kernel: &self.kernel, width, classes, c, tolerance: self.tolerance };
        let solution = dual.solve(coefficients, &mut self.scratch);
        *offset = solution.offset;
        if solution.bounded { c } else { f64::INFINITY }
    }
}
