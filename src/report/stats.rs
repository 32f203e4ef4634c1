//! Means, spreads, confidence intervals and tests.

use itertools::Itertools;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Differences under this are rounding, and count as ties.
pub const TIE: f64 = 1e-9;
/// The 97.5% point of the normal law.
const NORMAL_QUANTILE: f64 = 1.959963984540054;

/// The mean, if there is a value.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The sample standard deviation, √(Σ(x − x̄)²/(n − 1)), if there are two values.
pub fn deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    Some((values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt())
}

/// `value` as a table prints it, so that what looks like a tie is one.
pub fn as_printed(value: f64) -> f64 {
    format!("{value:.4}").parse().expect("a printed number reads back")
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// At 95%.
    pub interval: Result<(f64, f64), Lack>,
    /// Two-sided, against a value of zero, where there is an interval.
    pub p: Option<f64>,
    /// The number of (source, seed) pairs; 0 for published means, whose seeds are unknown.
    pub clusters: usize,
}

/// Why an estimate has no interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    /// It comes from means whose seeds are unknown.
    Published,
    OneSeed,
    NoVariation,
}

/// Wilson's 95% interval of the share p = `count`/n: (p + z²/2n ± z·√(p(1 − p)/n + z²/4n²)) / (1 + z²/n).
pub fn share_interval(count: usize, all: usize) -> (f64, f64) {
    let (size, z) = (all as f64, NORMAL_QUANTILE);
    let (share, pull) = (count as f64 / size, z * z / size);
    let margin = z * (share * (1.0 - share) / size + pull / (4.0 * size)).sqrt();
    (((share + pull / 2.0 - margin) / (1.0 + pull)).max(0.0), ((share + pull / 2.0 + margin) / (1.0 + pull)).min(1.0))
}

/// Holm's correction (1979): of m values, the i-th smallest is multiplied by m − i + 1, and none falls below a smaller one's.
/// A test that gave no value still counts among the m.
pub fn holm(values: &[Option<f64>]) -> Vec<Option<f64>> {
    let known = values.iter().enumerate().filter_map(|(index, p)| Some((index, (*p)?)));
    let (mut corrected, mut floor) = (vec![None; values.len()], 0.0f64);
    for (place, (index, p)) in known.sorted_by(|left, right| left.1.total_cmp(&right.1)).enumerate() {
        floor = floor.max(p * (values.len() - place) as f64).min(1.0);
        corrected[index] = Some(floor);
    }
    corrected
}

/// 1 for the highest value. Tied values share the mean of their ranks.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let count = |is: &dyn Fn(f64) -> bool| values.iter().filter(|other| is(**other)).count() as f64;
    let rank =
        |value: f64| count(&|other| other > value + TIE) + (count(&|other| (other - value).abs() <= TIE) + 1.0) / 2.0;
    values.iter().copied().map(rank).collect()
}

/// Friedman's statistic and its p, for n `blocks` of k values. With r a rank within its block less (k + 1)/2, it is
/// (k − 1)·Σⱼ(Σᵢ rᵢⱼ)² / Σᵢⱼ rᵢⱼ², which allows for ties, and follows χ² with k − 1 degrees of freedom.
pub fn friedman(blocks: &[Vec<f64>]) -> Option<(f64, f64)> {
    let k = blocks.first()?.len();
    let centred = |block: &Vec<f64>| ranks(block).into_iter().map(|rank| rank - (k + 1) as f64 / 2.0).collect_vec();
    let ranks = blocks.iter().map(centred).collect_vec();
    let between: f64 = (0..k).map(|model| ranks.iter().map(|block| block[model]).sum::<f64>().powi(2)).sum();
    let total: f64 = ranks.iter().flatten().map(|rank| rank * rank).sum();
    let statistic = (total > 0.0).then(|| (k - 1) as f64 * between / total)?;
    Some((statistic, ChiSquared::new((k - 1) as f64).ok()?.sf(statistic)))
}

impl Estimate {
    /// The values that the evidence allows. Published means are taken as they stand; any other lack allows anything.
    pub fn range(&self) -> (f64, f64) {
        match self.interval {
            Ok(interval) => interval,
            Err(Lack::Published) => (self.value, self.value),
            Err(_) => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// For a sentence: to three decimals, or as many as keep the ends of the interval apart.
    pub fn brief(&self) -> String {
        let size = self.interval.map_or(self.value.abs(), |(low, high)| (high - low) / 2.0);
        let decimals = if size >= 1e-3 || size == 0.0 { 3 } else { decimals_for(size) };
        let signed = |value: f64| format!("{:+.decimals$}", value + 0.0).replace('-', "−");
        match self.interval {
            Ok((low, high)) => format!("{} [{}, {}]", signed(self.value), signed(low), signed(high)),
            Err(lack) => format!("{}{}", signed(self.value), lack.remark()),
        }
    }

    /// Four, or as many as keep the ends of the interval apart.
    pub fn decimals(&self) -> usize {
        self.interval.map_or(4, |(low, high)| decimals_for((high - low) / 2.0))
    }
}

/// Four, or as many as show the first digit of `size`.
pub fn decimals_for(size: f64) -> usize {
    if size > 0.0 { (-size.log10()).ceil().clamp(4.0, 12.0) as usize } else { 4 }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let decimals = self.decimals();
        let signed = |value: f64| if decimals > 4 { format!("{value:+.decimals$}") } else { signed(value) };
        match self.interval {
            Ok((low, high)) => write!(out, "{} [{}, {}]", signed(self.value), signed(low), signed(high)),
            Err(lack) => write!(out, "{}{}", signed(self.value), lack.remark()),
        }
    }
}

impl Lack {
    /// What stands after the estimate, in place of its interval.
    pub fn remark(self) -> &'static str {
        match self {
            Self::Published => "",
            Self::OneSeed => " (one seed)",
            Self::NoVariation => " (no variation between seeds)",
        }
    }
}

/// Four decimals and a sign; never a negative zero.
pub fn signed(value: f64) -> String {
    format!("{:+.4}", as_printed(value) + 0.0)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    #[track_caller]
    pub fn assert_close<const N: usize>(found: [f64; N], expected: [f64; N]) {
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9), "{found:?}");
    }

    /// From `scipy.stats.binomtest(7, 10).proportion_ci(method="wilson")`.
    #[test]
    fn a_share_gets_wilsons_interval() {
        assert_close(share_interval(7, 10).into(), [0.39677814746114526, 0.892208732593699]);
    }

    /// From `scipy.stats.friedmanchisquare`, and Holm's rule by hand.
    #[test]
    fn friedmans_test_allows_for_ties_and_holms_correction_keeps_the_order() {
        let blocks = [
            [0.9, 0.8, 0.7, 0.6],
            [0.5, 0.6, 0.4, 0.4],
            [0.7, 0.7, 0.7, 0.1],
            [0.3, 0.2, 0.25, 0.1],
            [0.8, 0.6, 0.7, 0.65],
        ];
        assert_close(friedman(&blocks.map(Vec::from)).unwrap().into(), [8.86666666666667, 0.031117170455882085]);
        let corrected = holm(&[0.04, 0.01, 0.03, 0.5].map(Some));
        assert_close([0, 1, 2, 3].map(|index| corrected[index].unwrap()), [0.09, 0.04, 0.09, 0.5]);
    }

    /// From `sklearn.metrics.silhouette_score`.
    #[test]
    fn the_silhouette_is_scikit_learns() {
        let classes =
            [vec![(0.0, 0.0), (1.0, 0.0), (0.0, 2.0)], vec![(4.0, 4.0), (5.0, 3.0), (1.0, 1.0)], vec![(9.0, 0.0)]];
        assert_close([crate::score::cluster::silhouettes(&classes).and_then(mean).unwrap()], [0.2535559621281127]);
    }
}
