//! Cross-validation: the folds, how they are scored, and who wins a tie.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::classifier::require_two_classes;
use super::features::Training;
use crate::error::{Error, Result};
use crate::random::Stream;
use crate::settings::require;

/// How the folds' results become one score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scoring {
    /// The accuracy over all held-out samples.
    Pooled,
    /// The mean of the folds' accuracies.
    Mean,
}

/// Which of several equally good candidates wins, in the grid's ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Prefer {
    First,
    Last,
}

impl Prefer {
    /// The place in a tie of candidate `index` of `count`: the lowest wins.
    pub fn place(self, index: usize, count: usize) -> usize {
        match self {
            Self::First => index,
            Self::Last => count - 1 - index,
        }
    }
}

/// The settings of cross-validation, which the tuned classifiers share.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Validation {
    /// The number of folds in cross-validation, from 2 to 100.
    pub folds: usize,
    /// Whether each class is spread evenly over the folds.
    pub stratified: bool,
    /// How a candidate is scored: by the accuracy over all held-out samples, or by the mean of the folds' accuracies.
    pub scoring: Scoring,
    /// Which of equally good candidates wins, in ascending order.
    pub prefer: Prefer,
    /// Whether the reported model learns from the whole training set. Otherwise it is the first fold's.
    pub refit: bool,
}

impl Default for Validation {
    fn default() -> Self {
        Self { folds: 3, stratified: true, scoring: Scoring::Pooled, prefer: Prefer::First, refit: true }
    }
}

impl Validation {
    /// Refuses a number of folds that leaves nothing to train on, or is past any use.
    pub fn check(&self) -> Result<()> {
        require((2..=100).contains(&self.folds), "folds", "from 2 to 100")
    }

    /// Refuses classes that cannot put a sample in each fold.
    pub fn check_classes(&self, class_sizes: &[usize], class_names: &[String]) -> Result<()> {
        require_two_classes(class_sizes)?;
        let count = self.folds;
        match class_sizes.iter().enumerate().find(|(_, size)| **size < count) {
            Some((class, size)) => Err(Error::Input(format!(
                "class {} is too small for {count} folds: cross-validation needs {count} training images a class, \
                 and it has {size}; raise `train_per_class`, lower the classifier's `folds`, or use `mlp`, which has none",
                class_names
                    .get(class)
                    .map_or(format!("{} of {}", class + 1, class_sizes.len()), |name| format!("`{name}`")),
            ))),
            None => Ok(()),
        }
    }
}

/// One division of a training set into folds.
pub struct Folds {
    /// The number of folds.
    pub count: usize,
    /// The fold that holds each sample out.
    pub of_sample: Vec<usize>,
    /// What a mistake on each sample costs. Whole numbers, so that equal scores tie exactly.
    pub costs: Vec<usize>,
}

impl Training<'_> {
    /// The folds that `validation` asks for.
    pub(super) fn folds(&self, validation: &Validation) -> Folds {
        Folds::draw(self.labels, &self.groups, self.seed, validation)
    }
}

impl Folds {
    /// Shuffles the `groups` and deals them out in turn, class by class if `stratified`. Where each sample is a group,
    /// fold sizes differ by at most one, and then so do a class's shares. The draw is the same for every classifier.
    pub fn draw(
        labels: &[usize],
        groups: &[usize],
        seed: u64,
        &Validation { folds: count, stratified, scoring, .. }: &Validation,
    ) -> Self {
        let mut deck: Vec<usize> = (0..labels.len()).unique_by(|&sample| groups[sample]).collect();
        Stream::new(seed, &["folds"]).shuffle(&mut deck);
        if stratified {
            deck.sort_by_key(|&sample| labels[sample]);
        }
        let of_group: HashMap<_, _> = deck.into_iter().map(|sample| groups[sample]).zip((0..count).cycle()).collect();
        let of_sample: Vec<usize> = groups.iter().map(|group| of_group[group]).collect();
        // This divides by the folds' sizes exactly where there are two, and else to three digits.
        let sizes = of_sample.iter().copied().counts();
        let whole = sizes.values().minmax().into_option().map_or(0, |(least, most)| 1000 * least * most);
        let cost = |fold: &usize| match scoring {
            Scoring::Pooled => 1,
            Scoring::Mean => whole / sizes[fold],
        };
        Self { count, costs: of_sample.iter().map(cost).collect(), of_sample }
    }

    /// The samples that train while `fold` is held out.
    pub fn outside(&self, fold: usize) -> Vec<usize> {
        (0..self.of_sample.len()).filter(|&sample| self.of_sample[sample] != fold).collect()
    }

    /// The samples that train the reported model: all of them, or without `refit` those of the first fold's model.
    pub fn reported(&self, refit: bool) -> Vec<usize> {
        if refit { (0..self.of_sample.len()).collect() } else { self.outside(0) }
    }
}
