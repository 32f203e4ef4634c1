//! The binary machines of all pairs of classes, stored together.

use std::ops::Range;

use ndarray::ArrayView1;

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
    /// ρ, by a and then by b.
    offsets: Vec<f64>,
}

impl Machines {
    pub fn new(groups: &Groups) -> Self {
        Self {
            coefficients: vec![0.0; groups.count() * groups.samples.len()],
            offsets: vec![0.0; groups.count() * groups.count()],
        }
    }

    /// Where a pair's solution goes: the coefficients of a, those of b, and ρ.
    pub fn slot(&mut self, groups: &Groups, (a, b): (usize, usize)) -> ([&mut [f64]; 2], &mut f64) {
        let (before, after) = self.coefficients.split_at_mut(b * groups.samples.len());
        let (first, second) = (groups.ranges[a].clone(), groups.ranges[b].clone());
        (
            [&mut after[first], &mut before[a * groups.samples.len()..][second]],
            &mut self.offsets[a * groups.count() + b],
        )
    }

    /// Whether f(x) > 0, given K(x_i, x) by position.
    pub fn lower_wins(&self, groups: &Groups, (a, b): (usize, usize), kernel: &[f64]) -> bool {
        let side = |group: usize, opponent: usize| -> f64 {
            let range = &groups.ranges[group];
            let coefficients = &self.coefficients[opponent * groups.samples.len()..][range.clone()];
            coefficients.iter().zip(&kernel[range.clone()]).map(|(coefficient, value)| coefficient * value).sum()
        };
        side(a, b) + side(b, a) > self.offsets[a * groups.count() + b]
    }
}

/// out_i ← exp(−`gamma` · the entry of `distances` for `samples`_i).
pub fn gaussians(out: &mut [f64], gamma: f64, distances: ArrayView1<f64>, samples: &[usize]) {
    let distances = distances.to_slice().expect("distances are row-major");
    out.iter_mut().zip(samples).for_each(|(value, &sample)| *value = distances[sample]);
    vectorised!(|_simd| for value in out {
        *value = exp_neg(gamma * *value);
    });
}
