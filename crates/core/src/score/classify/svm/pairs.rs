//! One fold's machines at one γ. A class's pairs are solved only when a vote needs its duels, and only if nothing
//! cheaper decides them.

use ndarray::Array2;

use super::dual::{Dual, PADDING};
use super::machine::{Groups, Machines, gaussians};

/// What decides the duels of a pair.
#[derive(Clone, Copy)]
enum Rule {
    /// Not yet worked out, or a group against itself.
    Unknown,
    /// Classes of one size, while C is small: every multiplier equals C, and ρ = C · `offset`.
    Saturated { offset: f64 },
    /// Classes of different sizes, while C is small: the larger one wins everywhere.
    Majority { lower_wins: bool },
    /// The stored solution.
    Solved,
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
    /// Each pair's rule and the largest C for which it holds, by either group and then by the other.
    rules: Vec<(Rule, f64)>,
    /// The largest C for which all the rules of a group hold.
    ready_up_to: Vec<f64>,
    machines: Machines,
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
                rules: vec![(Rule::Unknown, 0.0); groups.count().pow(2)],
                ready_up_to: vec![0.0; groups.count()],
                machines: Machines::new(groups),
                settled_up_to: 0.0,
            };
            (pairs, positions)
        };
        let (mut all, positions): (Vec<_>, Vec<_>) = folds.iter().map(empty).unzip();
        for (sample, row) in distances.outer_iter().enumerate() {
            let mut row = row.to_vec();
            gaussians(&mut row, gamma);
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

    /// The decision of each machine between group `a` and another on the held-out `sample`, when trained with `c`.
    pub fn decide(&mut self, a: usize, c: f64, sample: usize, decisions: &mut [f64]) {
        if c > self.ready_up_to[a] {
            self.ready_up_to[a] = self.prepare(a, c);
        }
        self.settled_up_to = self.settled_up_to.min(self.ready_up_to[a]);
        let (sums, kernel) = (self.sums.row(sample), &self.held_out[sample]);
        for (b, (decision, (rule, _))) in decisions.iter_mut().zip(&self.rules[a * self.groups.count()..]).enumerate() {
            *decision = match *rule {
                Rule::Unknown => 0.0,
                Rule::Saturated { offset } => sums[a.min(b)] - sums[a.max(b)] - offset,
                Rule::Majority { lower_wins } => {
                    if lower_wins {
                        1.0
                    } else {
                        -1.0
                    }
                }
                Rule::Solved => self.machines.decision(self.groups, (a, b), kernel),
            };
        }
    }

    /// Gives every pair of group `a` a rule for `c`, and returns the largest C for which they all hold.
    fn prepare(&mut self, a: usize, c: f64) -> f64 {
        let (groups, count, mut unsolved) = (self.groups, self.groups.count(), Vec::new());
        let others = (0..count).filter(|&b| b != a);
        for b in others.clone() {
            if matches!(self.rules[a * count + b].0, Rule::Unknown) {
                let shortcut = self.shortcut(a.min(b), a.max(b));
                (self.rules[a * count + b], self.rules[b * count + a]) = (shortcut, shortcut);
            }
            if c > self.rules[a * count + b].1 {
                unsolved.push((a.min(b), a.max(b)));
            }
        }
        let classes = Vec::from_iter(unsolved.iter().map(|&(a, b)| [a, b].map(|group| groups.ranges[group].clone())));
        let dual = Dual { kernel: &self.kernel, width: groups.samples.len(), c, tolerance: self.tolerance };
        dual.solve(&classes, &mut |number, solution| {
            let ((a, b), rule) = (unsolved[number], (Rule::Solved, if solution.bounded { c } else { f64::INFINITY }));
            self.machines.store(groups, (a, b), solution.coefficients, solution.offset);
            (self.rules[a * count + b], self.rules[b * count + a]) = (rule, rule);
        });
        others.map(|b| self.rules[a * count + b].1).fold(f64::INFINITY, f64::min)
    }

    /// With u(x) = Σ_a K(x_i, x) − Σ_b K(x_i, x) and classes of one size, α = C is optimal while
    /// C · (max_a u − min_b u) ≤ 2, and LIBSVM then puts ρ midway between those two.
    ///
    /// Otherwise some multiplier of the larger class is below C, so y · f ≥ 1 at its sample. Spreading m · C evenly
    /// over each class, m being the smaller size, is feasible and has the largest Σα, so the optimum has
    /// ‖w‖ ≤ m · C · ‖μ_a − μ_b‖, with μ the class means. While ‖w‖ · diameter < 1, f keeps its sign on all samples.
    fn shortcut(&self, a: usize, b: usize) -> (Rule, f64) {
        let members = |group: usize| self.groups.samples[self.groups.ranges[group].clone()].iter();
        let (size_a, size_b) = (members(a).len(), members(b).len());
        if size_a == size_b {
            let decision = |&sample: &usize| self.sums[(sample, a)] - self.sums[(sample, b)];
            let high = members(a).map(decision).fold(f64::MIN, f64::max);
            let low = members(b).map(decision).fold(f64::MAX, f64::min);
            return (Rule::Saturated { offset: (high + low) / 2.0 }, 2.0 / (high - low).max(f64::MIN_POSITIVE));
        }
        let mean = |left: usize, right: usize| {
            let total: f64 = members(left).map(|&sample| self.sums[(sample, right)]).sum();
            total / (members(left).len() * members(right).len()) as f64
        };
        // The added term covers the rounding of K to single precision, and the 0.9 the solver's tolerance.
        let apart = (mean(a, a) + mean(b, b) - 2.0 * mean(a, b)).max(0.0) + 2.0 * f64::from(f32::EPSILON);
        let limit = 0.9 / (size_a.min(size_b) as f64 * apart.sqrt() * self.diameter);
        (Rule::Majority { lower_wins: size_a > size_b }, limit)
    }
}
