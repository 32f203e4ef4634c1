//! Paired differences, and the interval of their mean.

use std::collections::BTreeMap;

use itertools::Itertools;
use statrs::distribution::{Continuous, ContinuousCDF, StudentsT};

use super::sample::{self, Term};
use super::stats::{Estimate, Lack, TIE, deviation, mean};

/// The chance on either side of a 95% interval.
const TAIL: f64 = 0.025;

/// A dataset of a spec, and the source that it is a variant of.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub dataset: String,
    pub source: String,
}

/// One difference, and the scores that it is the sum of. There are none where their test images are not known.
#[derive(Clone)]
struct Difference {
    difference: f64,
    terms: Vec<Term>,
}

/// A dataset's rows, by seed.
type Seeds = BTreeMap<Option<u64>, Vec<Difference>>;

/// All rows of one source and seed share images, so they make one observation.
#[derive(Clone, Default)]
pub struct Differences {
    datasets: BTreeMap<Origin, Seeds>,
    /// How many other models were tried for one side's place, and passed over for their scores.
    passed_over: usize,
}

impl Difference {
    /// The sum of `rows`, each times its factor.
    fn sum<'a>(rows: impl IntoIterator<Item = (f64, &'a Self)>) -> Self {
        let rows = rows.into_iter().collect_vec();
        let known = rows.iter().all(|(_, row)| !row.terms.is_empty());
        let terms = rows.iter().flat_map(|(factor, row)| row.terms.iter().map(|term| term.times(*factor)));
        Self {
            difference: rows.iter().map(|(factor, row)| factor * row.difference).sum(),
            terms: if known { terms.collect() } else { Vec::new() },
        }
    }

    fn mean(rows: &[Self]) -> Self {
        let sum = Self::sum(rows.iter().map(|row| (1.0, row)));
        let count = rows.len() as f64;
        Self { difference: sum.difference / count, ..Self::sum([(count.recip(), &sum)]) }
    }
}

impl Differences {
    pub fn add(&mut self, origin: Origin, seed: Option<u64>, difference: f64, terms: Vec<Term>) {
        self.datasets.entry(origin).or_default().entry(seed).or_default().push(Difference { difference, terms });
    }

    /// These, where one side was picked as the best of so many `models`. Intervals then hold for all of them at
    /// once, by Bonferroni's rule.
    pub fn picked_among(self, models: usize) -> Self {
        Self { passed_over: models.saturating_sub(1), ..self }
    }

    /// The difference of differences, on the datasets and seeds that both have.
    pub fn minus(&self, other: &Self) -> Self {
        let mut result = Self::default();
        for (origin, seeds) in &self.datasets {
            for (seed, rows) in seeds {
                if let Some(others) = other.datasets.get(origin).and_then(|seeds| seeds.get(seed)) {
                    let Difference { difference, terms } =
                        Difference::sum([(1.0, &Difference::mean(rows)), (-1.0, &Difference::mean(others))]);
                    result.add(origin.clone(), *seed, difference, terms);
                }
            }
        }
        result
    }

    /// Each dataset's own estimate.
    pub fn by_dataset(&self) -> impl Iterator<Item = (&str, Estimate)> {
        self.datasets.iter().filter_map(|(origin, seeds)| {
            let alone = Self { datasets: [(origin.clone(), seeds.clone())].into(), ..*self };
            Some((origin.dataset.as_str(), alone.estimate()?))
        })
    }

    /// For each source, the observation of each seed. The variants of a source weigh equally in it.
    fn observations(&self) -> Vec<Vec<Difference>> {
        let mut sources = BTreeMap::<&str, Seeds>::new();
        for (origin, seeds) in &self.datasets {
            for (seed, rows) in seeds {
                sources.entry(&origin.source).or_default().entry(*seed).or_default().push(Difference::mean(rows));
            }
        }
        sources.values().map(|seeds| seeds.values().map(|variants| Difference::mean(variants)).collect()).collect()
    }

    /// The mean over the sources of the mean over each one's seeds.
    pub fn value(&self) -> Option<f64> {
        mean(self.observations().iter().filter_map(|seeds| mean(seeds.iter().map(|seed| seed.difference))))
    }

    /// Each of the D sources has a variance s²/n from its n seeds and, where its test images are known, another from
    /// those. With v each of these over D², the interval is ± t·√Σv, with Welch's degrees of freedom.
    pub fn estimate(&self) -> Option<Estimate> {
        let (value, sources) = (self.value()?, self.observations());
        let variances = |seeds: &Vec<Difference>| {
            let count = seeds.len() as f64;
            let terms = Difference::mean(seeds).terms;
            let spread = deviation(&seeds.iter().map(|seed| seed.difference).collect_vec());
            let of_seeds =
                if sample::covers_seeds(&terms) { (0.0, 1.0) } else { (spread?.powi(2) / count, count - 1.0) };
            let both = [of_seeds, sample::variance(&terms)];
            Some(both.map(|(variance, freedom)| (variance / (sources.len() as f64).powi(2), freedom)))
        };
        let has_seeds = self.datasets.values().flat_map(Seeds::keys).any(Option::is_some);
        let error = match has_seeds {
            true => standard_error(sources.iter().map(variances).collect::<Option<Vec<_>>>().map(|all| all.concat())),
            false => Err(Lack::Published),
        };
        let margin = error.map(|(error, law)| error * quantile(&law, TAIL / (self.passed_over + 1) as f64));
        Some(Estimate {
            value,
            interval: margin.map(|margin| (value - margin, value + margin)),
            p: error
                .ok()
                .map(|(error, law)| (2.0 * law.sf(value.abs() / error) * (self.passed_over + 1) as f64).min(1.0)),
            clusters: if has_seeds { sources.iter().map(Vec::len).sum() } else { 0 },
        })
    }
}

/// √Σv, and Student's law with Welch's (Σv)²/Σ(v²/f) degrees of freedom, from variances v with f degrees each.
fn standard_error(terms: Option<Vec<(f64, f64)>>) -> Result<(f64, StudentsT), Lack> {
    let terms = terms.ok_or(Lack::OneSeed)?;
    let variance: f64 = terms.iter().map(|(variance, _)| variance).sum();
    let freedom = terms.iter().map(|(part, freedom)| (part / variance).powi(2) / freedom).sum::<f64>().recip();
    let law = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| variance.sqrt() > 1e-3 * TIE);
    Ok((variance.sqrt(), law.ok_or(Lack::NoVariation)?))
}

/// The point with the chance `tail` above it. A step of Newton's method adds the digits that the library's inverse lacks.
fn quantile(law: &StudentsT, tail: f64) -> f64 {
    let guess = law.inverse_cdf(1.0 - tail);
    guess + (law.sf(guess) - tail) / law.pdf(guess)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::report::stats::tests::assert_close;
    use crate::results::answers::{Answer, Answers};

    fn origin(dataset: usize, source: usize) -> Origin {
        Origin { dataset: dataset.to_string(), source: source.to_string() }
    }

    fn differences(datasets: &[&[f64]], copies: usize) -> Differences {
        let mut differences = Differences::default();
        for (dataset, values) in datasets.iter().enumerate() {
            for (seed, value) in values.iter().enumerate() {
                (0..copies)
                    .for_each(|_| differences.add(origin(dataset, dataset), Some(seed as u64), *value, Vec::new()));
            }
        }
        differences
    }

    fn interval_and_p(differences: &Differences) -> [f64; 3] {
        let estimate = differences.estimate().unwrap();
        [estimate.range().0, estimate.range().1, estimate.p.unwrap()]
    }

    /// From `scipy.stats.ttest_1samp(a, 0)`.
    #[test]
    fn one_dataset_gets_students_interval_however_many_rows_share_a_seed() {
        for copies in [1, 50] {
            let found = interval_and_p(&differences(&[&[0.01, 0.03, 0.08]], copies));
            assert_close(found, [-0.04956685895029598, 0.129566858950296, 0.1946127337431708]);
        }
    }

    /// From `scipy.stats.ttest_ind(a, -b, equal_var=False)`, whose interval is twice ours.
    #[test]
    fn two_datasets_get_welchs_interval() {
        let found = interval_and_p(&differences(&[&[0.01, 0.03, 0.08], &[0.10, 0.12, 0.11, 0.15]], 1));
        assert_close(found, [0.04318151532138754, 0.11681848467861247, 0.005961411357765241]);
    }

    #[test]
    fn one_seed_or_no_variation_gives_no_interval_and_a_narrow_one_shows_its_width() {
        let estimate = |values: &[f64]| differences(&[values], 3).estimate().unwrap();
        assert_eq!(estimate(&[0.5]).interval, Err(Lack::OneSeed));
        assert_eq!(estimate(&[0.3 - 0.2, 0.8 - 0.7]).interval, Err(Lack::NoVariation));
        assert_eq!(estimate(&[0.5, 0.500002]).to_string(), "+0.50000 [+0.49999, +0.50001]");
    }

    /// A run that answers the images from `first` on, each `copies` times, as the digits of `rights` say.
    fn run(weight: f64, checksum: &str, first: usize, rights: &str, copies: usize) -> Term {
        let answers = rights.bytes().zip(first..).cartesian_product(0..copies).map(|((digit, image), copy)| Answer {
            image: image * copies + copy,
            original: image * copies,
            right: digit == b'1',
        });
        Term {
            weight,
            checksum: checksum.into(),
            sample: sample::Sample::Tested(Arc::new(Answers::new(&answers.collect_vec())), None),
        }
    }

    /// From `scipy.stats.ttest_rel([30, 25, 28.5, 33], [29, 25.5, 26, 31]).confidence_interval()`.
    #[test]
    fn the_interval_over_pictures_is_students_paired_one_even_with_one_seed() {
        let term = |weight, values: [f64; 4]| Term {
            weight,
            checksum: "a".into(),
            sample: sample::Sample::Pictures(values.into()),
        };
        let (mut differences, terms) =
            (Differences::default(), vec![term(1.0, [30.0, 25.0, 28.5, 33.0]), term(-1.0, [29.0, 25.5, 26.0, 31.0])]);
        differences.add(origin(0, 0), Some(1), 1.25, terms);
        assert_close(
            differences.estimate().unwrap().interval.unwrap().into(),
            [-0.8549903711492579, 3.354990371149258],
        );
    }

    /// Two seeds, which share four of their six test images, in a variant for each of `checksums`.
    fn with_images(checksums: &[&str], copies: usize) -> Differences {
        let mut differences = Differences::default();
        for (variant, checksum) in checksums.iter().enumerate() {
            for (seed, first, ours, theirs) in [(1, 0, "111101", "010100"), (2, 2, "110111", "011011")] {
                let terms = vec![run(1.0, checksum, first, ours, copies), run(-1.0, checksum, first, theirs, copies)];
                let accuracy = |rights: &str| rights.matches('1').count() as f64 / rights.len() as f64;
                let difference = accuracy(ours) - accuracy(theirs);
                differences.add(origin(variant, 0), Some(seed), difference, terms);
            }
        }
        differences
    }

    /// From NumPy and `scipy.stats.t`, by the formulas of docs/claims.md.
    #[test]
    fn the_images_widen_an_interval_and_neither_copies_nor_variants_narrow_it() {
        for (checksums, copies) in [(&["a"][..], 1), (&["a"], 3), (&["a"; 4], 1), (&["a", "b"], 1)] {
            assert_close(
                interval_and_p(&with_images(checksums, copies)),
                [-0.5511539941678028, 1.2178206608344695, 0.39081580024884466],
            );
        }
    }

    #[test]
    fn what_two_differences_owe_to_the_same_images_cancels() {
        let differences = with_images(&["a"], 1);
        assert_eq!(differences.minus(&differences).estimate().unwrap().interval, Err(Lack::NoVariation));
    }
}
