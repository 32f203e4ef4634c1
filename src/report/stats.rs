//! Means, spreads and confidence intervals.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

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

/// Paired differences, by dataset. All rows of one dataset and seed share a split, so they make one observation.
#[derive(Clone, Default)]
pub struct Differences(BTreeMap<String, BTreeMap<Option<u64>, Vec<f64>>>);

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// At 95%. It needs two seeds on every dataset.
    pub interval: Option<(f64, f64)>,
    /// The number of (dataset, seed) pairs; 0 for published means, whose seeds are unknown.
    pub clusters: usize,
}

impl Differences {
    pub fn add(&mut self, dataset: &str, seed: Option<u64>, difference: f64) {
        self.0.entry(dataset.to_owned()).or_default().entry(seed).or_default().push(difference);
    }

    /// The difference of differences, on the datasets and seeds that both have.
    pub fn minus(&self, other: &Self) -> Self {
        let mut result = Self::default();
        for (dataset, seeds) in &self.0 {
            for (seed, values) in seeds {
                if let Some(others) = other.0.get(dataset).and_then(|seeds| seeds.get(seed)) {
                    result.add(dataset, *seed, cluster_mean(values) - cluster_mean(others));
                }
            }
        }
        result
    }

    /// Each dataset's own estimate.
    pub fn by_dataset(&self) -> impl Iterator<Item = (&str, Estimate)> {
        self.0.iter().filter_map(|(dataset, seeds)| {
            Some((dataset.as_str(), Self(BTreeMap::from([(dataset.clone(), seeds.clone())])).estimate()?))
        })
    }

    /// The mean over the D datasets of the mean over each one's n seeds. With v = s²/(n·D²) for a dataset
    /// whose seeds have variance s², the interval is ± t·√Σv, with Welch's (Σv)²/Σ(v²/(n − 1)) degrees of freedom.
    pub fn estimate(&self) -> Option<Estimate> {
        let strata: Vec<Vec<f64>> =
            self.0.values().map(|seeds| seeds.values().map(|values| cluster_mean(values)).collect()).collect();
        let value = mean(strata.iter().map(|stratum| cluster_mean(stratum)))?;
        let term = |stratum: &Vec<f64>| {
            let seeds = stratum.len() as f64;
            Some(((deviation(stratum)? / strata.len() as f64).powi(2) / seeds, seeds - 1.0))
        };
        let interval = strata.iter().map(term).collect::<Option<Vec<_>>>().map(|terms| {
            let variance: f64 = terms.iter().map(|(variance, _)| variance).sum();
            let freedom = terms.iter().map(|(part, freedom)| (part / variance).powi(2) / freedom).sum::<f64>().recip();
            // Seeds that all agree leave the degrees of freedom undefined, and the interval a point.
            let margin = StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |t| t.inverse_cdf(0.975) * variance.sqrt());
            (value - margin, value + margin)
        });
        Some(Estimate { value, interval, clusters: self.0.values().flat_map(|seeds| seeds.keys().flatten()).count() })
    }
}

fn cluster_mean(values: &[f64]) -> f64 {
    mean(values.iter().copied()).expect("a cluster is made with its first value")
}

impl Estimate {
    /// The values that the evidence allows. Published means are taken as they stand; one seed allows anything.
    pub fn range(&self) -> (f64, f64) {
        let without = if self.clusters == 0 { (self.value, self.value) } else { (f64::NEG_INFINITY, f64::INFINITY) };
        self.interval.unwrap_or(without)
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", signed(self.value))?;
        match self.interval {
            Some((low, high)) => write!(out, " [{}, {}]", signed(low), signed(high)),
            None if self.clusters > 0 => write!(out, " (one seed)"),
            None => Ok(()),
        }
    }
}

/// Four decimals and a sign; never a negative zero.
pub fn signed(value: f64) -> String {
    format!("{:+.4}", as_printed(value) + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(datasets: &[&[f64]], copies: usize) -> Differences {
        let mut differences = Differences::default();
        for (dataset, values) in datasets.iter().enumerate() {
            for (seed, value) in values.iter().enumerate() {
                (0..copies).for_each(|_| differences.add(&dataset.to_string(), Some(seed as u64), *value));
            }
        }
        differences
    }

    fn assert_interval(differences: &Differences, expected: (f64, f64)) {
        let (low, high) = differences.estimate().unwrap().interval.unwrap();
        assert!((low - expected.0).abs() < 1e-6 && (high - expected.1).abs() < 1e-6, "{low} {high}");
    }

    /// From `scipy.stats.ttest_1samp(a, 0).confidence_interval()`.
    #[test]
    fn one_dataset_gets_students_interval_however_many_rows_share_a_seed() {
        for copies in [1, 50] {
            assert_interval(&differences(&[&[0.01, 0.03, 0.08]], copies), (-0.04956686, 0.12956686));
        }
    }

    /// Half of `scipy.stats.ttest_ind(a, -b, equal_var=False).confidence_interval()`.
    #[test]
    fn two_datasets_get_welchs_interval() {
        assert_interval(&differences(&[&[0.01, 0.03, 0.08], &[0.10, 0.12, 0.11, 0.15]], 1), (0.04318152, 0.11681848));
    }

    #[test]
    fn one_seed_gives_no_interval_and_equal_seeds_a_point() {
        assert_eq!(differences(&[&[0.5]], 9).estimate().unwrap().range(), (f64::NEG_INFINITY, f64::INFINITY));
        assert_interval(&differences(&[&[0.5, 0.5]], 1), (0.5, 0.5));
    }
}
