//! The binary machines of all pairs of classes, stored together.

use std::ops::Range;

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

    /// The positions of group `a`, then those of `b`.
    pub fn pair(&self, a: usize, b: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        self.ranges[a].clone().chain(self.ranges[b].clone())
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

    /// Stores a pair's solution. `multipliers` follow [`Groups::pair`], and their signs are ignored.
    pub fn set(&mut self, groups: &Groups, (a, b): (usize, usize), multipliers: &[f64], offset: f64) {
        for (position, multiplier) in groups.pair(a, b).zip(multipliers) {
            let (opponent, sign) = if position < groups.ranges[a].end { (b, 1.0) } else { (a, -1.0) };
            self.coefficients[opponent * groups.samples.len() + position] = multiplier.copysign(sign);
        }
        self.offsets[a * groups.count() + b] = offset;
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

/// exp(−`rate` · `distance`), for a squared distance. Results that would be subnormal are zero.
pub fn gaussian(rate: f64, distance: f64) -> f64 {
    let exponent = rate * distance;
    if exponent < 700.0 { (-exponent).exp() } else { 0.0 }
}
