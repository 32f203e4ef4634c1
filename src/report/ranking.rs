//! A spec's models in order, and the difference of each pair.

use itertools::Itertools;

use super::scores::Scores;
use super::stats::{Estimate, Lack, TIE, decimals_for, friedman, holm, mean, ranks};
use super::table::{Cell, grouped};
use crate::score::Metric;
use crate::spec::Outline;
use crate::text::counted;

/// The level of the pairs' tests.
const LEVEL: f64 = 0.05;
/// Friedman's test needs this many datasets, and as many models.
const FEWEST: usize = 3;
/// With fewer datasets, χ² is a rough guide to the law of its statistic (Demšar, 2006).
const AMPLE: usize = 10;

/// By one metric, over the cells that every model has completed. Sources weigh equally, and so do the variants of one.
pub struct Ranking {
    pub metric: &'static Metric,
    pub cells: usize,
    /// The best first.
    pub standings: Vec<Standing>,
    pub pairs: Vec<Pair>,
    /// Friedman's statistic and its p, over the datasets' means.
    pub friedman: Option<(f64, f64)>,
    /// How many datasets there are. Variants of one source are one.
    pub datasets: usize,
    /// The decimals that the spec asks for.
    digits: Option<usize>,
}

pub struct Standing {
    pub model: String,
    pub mean: f64,
    pub mean_rank: f64,
    /// The cells where no model is better.
    pub wins: usize,
    /// Its place lies between these: that of the first model that is not ahead of it, and that of the last one that it
    /// is not ahead of. So the places of two models that no test sets apart always overlap.
    pub place: usize,
    pub last_place: usize,
    /// Whether it is the best of a sweep, which its own test scores made it.
    pub optimistic: bool,
}

impl Standing {
    pub fn is_tied(&self) -> bool {
        self.place < self.last_place
    }
}

pub struct Pair {
    /// The better one first.
    pub models: [String; 2],
    pub advantage: Estimate,
    pub holm: Option<f64>,
}

impl Pair {
    pub fn is_clear(&self) -> bool {
        self.holm.is_some_and(|p| p < LEVEL)
    }

    /// Whether there are too few seeds for a test.
    pub fn is_untested(&self) -> bool {
        self.advantage.interval == Err(Lack::OneSeed)
    }

    /// Whether the first is ahead of the second. Without a test, the means decide.
    fn is_apart(&self) -> bool {
        self.is_clear() || self.is_untested() && self.advantage.value > TIE
    }
}

/// The mean over sources, and within each over its variants, of the mean of `value` in their contests.
fn balanced(contests: &[Vec<&Cell>], value: impl Fn(&[&Cell]) -> f64) -> f64 {
    let of_source = |contests: Vec<&Vec<&Cell>>| {
        let variants = grouped(contests, |cells| cells[0].dataset.clone());
        mean(variants.iter().filter_map(|(_, contests)| mean(contests.iter().map(|cells| value(cells)))))
    };
    let sources = grouped(contests, |cells| &cells[0].source);
    mean(sources.into_iter().filter_map(|(_, contests)| of_source(contests))).unwrap_or(0.0)
}

impl Ranking {
    /// Of the models that have `scores`. One that is part of a sweep stands for that sweep.
    pub fn new(spec: &Outline, scores: &Scores) -> Option<Self> {
        let metric = scores.0.first()?.metric;
        let mut models = scores.0.iter().map(|cell| cell.model.as_str()).unique().collect_vec();
        let shared: Scores = scores.contests(&models).into_iter().flatten().cloned().collect();
        let merit =
            |contests: &[Vec<&Cell>], index: usize| metric.merit(balanced(contests, |cells| cells[index].exact_mean()));
        let unordered = shared.contests(&models);
        let order = (0..models.len()).map(|index| (merit(&unordered, index), models[index]));
        models = order.sorted_by(|left, right| right.0.total_cmp(&left.0)).map(|(_, model)| model).collect();
        let contests = Some(shared.contests(&models)).filter(|contests| !contests.is_empty())?;

        let pair = |(&better, &worse): (&&str, &&str)| {
            let lead = shared.lead(better, worse).picked_among(spec.choices(better).max(spec.choices(worse)));
            Some(Pair { models: [better, worse].map(str::to_owned), advantage: lead.estimate()?, holm: None })
        };
        let mut pairs = models.iter().tuple_combinations().filter_map(pair).collect_vec();
        let corrected = holm(&pairs.iter().map(|pair| pair.advantage.p).collect_vec());
        pairs.iter_mut().zip(corrected).for_each(|(pair, holm)| pair.holm = holm);
        let places = places(&models, &pairs);

        let ranked = |cells: &[&Cell]| ranks(&cells.iter().map(|cell| metric.merit(cell.exact_mean())).collect_vec());
        let standing = |(index, model): (usize, &&str)| Standing {
            model: (*model).to_owned(),
            mean: metric.merit(merit(&contests, index)),
            mean_rank: balanced(&contests, |cells| ranked(cells)[index]),
            wins: contests
                .iter()
                .map(|cells| ranked(cells))
                .filter(|ranks| ranks.iter().all(|rank| ranks[index] <= *rank))
                .count(),
            place: places[index].0,
            last_place: places[index].1,
            optimistic: spec.sweep_of(model).is_some(),
        };
        let sources = grouped(contests.iter().cloned(), |cells| &cells[0].source);
        let blocks =
            sources.iter().map(|(_, contests)| (0..models.len()).map(|index| merit(contests, index)).collect());
        Some(Self {
            metric,
            cells: contests.len(),
            standings: models.iter().enumerate().map(standing).collect(),
            pairs,
            friedman: friedman(&blocks.collect_vec()).filter(|_| sources.len().min(models.len()) >= FEWEST),
            datasets: sources.len(),
            digits: spec.table.digits,
        })
    }

    /// That of `model` and `rival`, if `model` has the better mean.
    pub fn pair(&self, model: &str, rival: &str) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.models[0] == model && pair.models[1] == rival)
    }

    /// The advantage of the best model over `model`.
    pub fn behind(&self, model: &str) -> Option<&Pair> {
        self.pair(&self.standings[0].model, model)
    }

    /// The best model, and those that it is not ahead of.
    pub fn leaders(&self) -> Vec<&Standing> {
        self.standings.iter().filter(|standing| standing.place == 1).collect()
    }

    /// Whether there were too few seeds to test any pair.
    pub fn is_untested(&self) -> bool {
        self.pairs.iter().all(Pair::is_untested)
    }

    pub fn mean_text(&self, standing: &Standing) -> String {
        let is_large = self.metric.is_in_decibels() || standing.mean.abs() >= 10.0;
        let usual = if is_large { 2 } else { decimals_for(standing.mean.abs() / 10.0).min(8) };
        format!("{:.1$}", standing.mean, self.digits.unwrap_or(usual))
    }

    /// What Friedman's test can say, in a sentence.
    pub fn friedman_text(&self) -> String {
        let datasets = counted(self.datasets, "dataset", "datasets");
        match self.friedman {
            None if self.datasets < FEWEST => {
                format!("Too few datasets for Friedman's test: it needs {FEWEST}, and has {}.", self.datasets)
            }
            None if self.standings.len() < FEWEST => format!("Too few models for Friedman's test: it needs {FEWEST}."),
            None => "Friedman's test has nothing to rank: all models tie on every dataset.".to_owned(),
            Some((statistic, p)) => {
                let rough =
                    if self.datasets < AMPLE { " That is too few datasets to rest on; go by the pairs." } else { "" };
                format!("Friedman's test over {datasets} gives χ² = {statistic:.2} and p = {}.{rough}", p_text(p))
            }
        }
    }
}

pub fn p_text(p: f64) -> String {
    if p >= 0.001 { format!("{p:.3}") } else { format!("{p:.0e}") }
}

/// The first and the last place that each of `models` may have. They are in the order of their means.
fn places(models: &[&str], pairs: &[Pair]) -> Vec<(usize, usize)> {
    let mut places = (1..=models.len()).map(|place| (place, place)).collect_vec();
    for pair in pairs.iter().filter(|pair| !pair.is_apart()) {
        let position = |name: &String| models.iter().position(|model| model == name).expect("it is one of them");
        let [better, worse] = pair.models.each_ref().map(position);
        places[better].1 = places[better].1.max(worse + 1);
        places[worse].0 = places[worse].0.min(better + 1);
    }
    places
}
