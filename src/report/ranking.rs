//! Which model to use: a spec's models in order, and the difference of each pair.

use itertools::Itertools;

use super::recorded::Results;
use super::scores::{Scores, Whose};
use super::stats::{Estimate, Lack, TIE, friedman, holm, mean, ranks};
use super::table::{Cell, grouped};
use crate::score::Metric;
use crate::spec::claim::Filter;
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
    /// A sentence on what the pairs' intervals leave out.
    pub seeds_only: Option<&'static str>,
}

pub struct Standing {
    pub model: String,
    pub mean: f64,
    pub mean_rank: f64,
    /// The cells where no model is better.
    pub wins: usize,
    /// 1 for the best, and for every model that it is not clearly ahead of. The next model starts the next group.
    pub place: usize,
    /// Whether another model has the same place.
    pub tied: bool,
    /// Whether it is the best of a sweep, which its own test scores made it.
    pub optimistic: bool,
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

impl Results {
    /// One for each metric of the table that has a complete cell.
    pub fn rankings(&self) -> Vec<Ranking> {
        self.ranked_metrics().into_iter().filter_map(|metric| Ranking::new(self, metric)).collect()
    }
}

impl Ranking {
    fn new(results: &Results, metric: &'static Metric) -> Option<Self> {
        let (spec, scores) =
            (&results.manifest.spec, Scores::new(&[results], &Filter::default(), Some(metric.name), Whose::Ours));
        let mut models = scores.0.iter().map(|cell| cell.model.as_str()).unique().collect_vec();
        let shared = Scores(scores.contests(&models).into_iter().flatten().cloned().collect());
        let merit =
            |contests: &[Vec<&Cell>], index: usize| metric.merit(balanced(contests, |cells| cells[index].exact_mean()));
        let unordered = shared.contests(&models);
        let order = (0..models.len()).map(|index| (merit(&unordered, index), models[index]));
        models = order.sorted_by(|left, right| right.0.total_cmp(&left.0)).map(|(_, model)| model).collect();
        let contests = Some(shared.contests(&models)).filter(|contests| !contests.is_empty())?;

        let pair = |(&better, &worse): (&&str, &&str)| {
            Some(Pair {
                models: [better, worse].map(str::to_owned),
                advantage: shared.lead(better, worse).estimate()?,
                holm: None,
            })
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
            place: places[index],
            tied: places.iter().filter(|place| **place == places[index]).count() > 1,
            optimistic: spec
                .sweep_of(model)
                .is_some_and(|sweep| models[..index].iter().all(|other| spec.sweep_of(other) != Some(sweep))),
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
            seeds_only: results.seeds_only(),
        })
    }

    /// The advantage of the best model over `model`.
    pub fn behind(&self, model: &str) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.models[0] == self.standings[0].model && pair.models[1] == model)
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

/// A model shares the place of the first of its group, unless that one is clearly ahead of it. Without a test, the
/// means decide.
fn places(models: &[&str], pairs: &[Pair]) -> Vec<usize> {
    let mut leader = 0;
    let place = |(index, model): (usize, &&str)| {
        let pair = pairs.iter().find(|pair| pair.models[0] == models[leader] && pair.models[1] == *model);
        if pair.is_some_and(|pair| pair.is_clear() || pair.is_untested() && pair.advantage.value > TIE) {
            leader = index;
        }
        leader + 1
    };
    models.iter().enumerate().map(place).collect()
}
