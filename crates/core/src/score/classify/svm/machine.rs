//! The binary machines of all pairs of classes, stored together.

use std::ops::Range;

use crate::tensor::elementary::exp_neg;
use crate::tensor::lane::vectorised;

/// Samples sorted by class. Classes without a sample are left out, and the rest are numbered as *groups*.
pub struct Groups {
    /// The samples, group after group. An index into this list is a *position*.
    pub samples: Vec<usize>,
    /// Each group's positions.
    pub ranges: Vec<Range<usize>>,
    /// Each group's class.
    pub labels: Vec<usize>,
}

impl Groups {
    pub fn new(mut samples: Vec<usize>, labels: &[usize]) -> Self {
        samples.sort_by_key(|&sample| labels[sample]);
        let mut end = 0;
        let runs = samples.chunk_by(|&a, &b| labels[a] == labels[b]).map(|run| {
            end += run.len();
            (end - run.len()..end, labels[run[0]])
        });
        let (ranges, labels) = runs.unzip();
        Self { samples, ranges, labels }
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }
}

/// For groups a < b, the decision function f(x) = Σ y_i α_i K(x_i, x) − ρ, with y = 1 on a and −1 on b.
pub struct Machines {
    /// y_i α_i, by opposing group and then by position.
    coefficients: Vec<f64>,
    /// ρ, by either group and then by the other.
    offsets: Vec<f64>,
}

impl Machines {
    pub fn new(groups: &Groups) -> Self {
        Self {
            coefficients: vec![0.0; groups.count() * groups.samples.len()],
            offsets: vec![0.0; groups.count() * groups.count()],
        }
    }

    /// Keeps the solution for groups a < b: the coefficients of a, those of b, and ρ.
    pub fn store(&mut self, groups: &Groups, (a, b): (usize, usize), coefficients: [&[f64]; 2], offset: f64) {
        for ((group, opponent), values) in [(a, b), (b, a)].into_iter().zip(coefficients) {
            self.coefficients[opponent * groups.samples.len()..][groups.ranges[group].clone()].copy_from_slice(values);
            self.offsets[group * groups.count() + opponent] = offset;
        }
    }

    /// f(x) for two groups in either order, given K(x_i, x) by position.
    #[inline(always)]
    pub fn decision(&self, groups: &Groups, (a, b): (usize, usize), kernel: &[f64]) -> f64 {
        let side = |group: usize, opponent: usize| -> f64 {
            let range = &groups.ranges[group];
            let coefficients = &self.coefficients[opponent * groups.samples.len()..][range.clone()];
            coefficients.iter().zip(&kernel[range.clone()]).map(|(coefficient, value)| coefficient * value).sum()
        };
        side(a, b) + side(b, a) - self.offsets[a * groups.count() + b]
    }
}

/// Turns squared distances d into exp(−`gamma` · d).
pub fn gaussians(values: &mut [f64], gamma: f64) {
    vectorised!(|_simd| for value in values {
        *value = exp_neg(gamma * *value);
    });
}
