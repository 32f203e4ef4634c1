//! k nearest neighbours by Euclidean distance, with k chosen by cross-validation.

use ndarray::ArrayView1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Trained};
use super::features::{Queries, Training};
use super::folds::Validation;
use crate::error::Result;
use crate::settings::{self, Settings, require};

/// k nearest neighbours, with k chosen by cross-validation.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Knn {
    /// The least number of neighbours that is tried.
    min_k: usize,
    /// The greatest number of neighbours that is tried.
    max_k: usize,
    /// Which class wins a tied vote: the lowest, or that of the nearest neighbour.
    tied_vote: TiedVote,
    #[serde(flatten)]
    validation: Validation,
}

impl Default for Knn {
    fn default() -> Self {
        Self { min_k: 1, max_k: 10, tied_vote: TiedVote::Lowest, validation: Validation::default() }
    }
}

/// Which of the classes with the most votes wins.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TiedVote {
    /// The lowest class, as in MATLAB and scikit-learn.
    Lowest,
    /// The class of the nearest neighbour among them.
    Nearest,
}

impl TiedVote {
    /// The class that `neighbours`, given by their labels and nearest first, elect.
    fn elect(self, neighbours: &[usize]) -> usize {
        let votes = |label: usize| neighbours.iter().filter(|&&other| other == label).count();
        let ranked = neighbours.iter().enumerate().min_by_key(|&(position, &label)| {
            (std::cmp::Reverse(votes(label)), if matches!(self, Self::Lowest) { label } else { position })
        });
        ranked.map_or(0, |(_, &label)| label)
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Classifier>> {
    let knn: Knn = settings::parse(given)?;
    require((1..=200).contains(&knn.max_k), "max_k", "from 1 to 200")?;
    require((1..=knn.max_k).contains(&knn.min_k), "min_k", "from 1 to `max_k`")?;
    knn.validation.check()?;
    Ok(Box::new(knn))
}

impl Classifier for Knn {
    fn check(&self, class_sizes: &[usize], class_names: &[String]) -> Result<()> {
        self.validation.check_classes(class_sizes, class_names)
    }

    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        let (labels, folds) = (training.labels, training.folds(&self.validation));
        let voters: Vec<_> = (0..folds.count).map(|fold| folds.outside(fold)).collect();
        let mut costs = vec![0; self.max_k + 1];
        for (sample, distances) in training.distances().outer_iter().enumerate() {
            let neighbours = nearest(distances, &voters[folds.of_sample[sample]], labels, self.max_k);
            for k in self.min_k..=self.max_k {
                if self.tied_vote.elect(&neighbours[..k.min(neighbours.len())]) != labels[sample] {
                    costs[k] += folds.costs[sample];
                }
            }
        }
        let best = (self.min_k..=self.max_k).min_by_key(|&k| (costs[k], self.validation.prefer.place(k, costs.len())));
        let k = best.unwrap_or(self.min_k);
        let (tied_vote, voters) = (self.tied_vote, folds.reported(self.validation.refit));
        let predictor = move |queries: &Queries| {
            let rows = queries.distances()?.outer_iter();
            Ok(rows.map(|distances| tied_vote.elect(&nearest(distances, &voters, labels, k))).collect())
        };
        // No grid reaches below k = 1, so that is no edge.
        let on_edge = self.min_k < self.max_k && (k == self.max_k || (k == self.min_k && k > 1));
        Ok(Trained { predictor: Box::new(predictor), tuned: format!("k={k}"), on_edge })
    }
}

/// The labels of the `k` nearest `voters`, nearest first. Of two at one distance, the earlier sample is nearer.
fn nearest(distances: ArrayView1<f64>, voters: &[usize], labels: &[usize], k: usize) -> Vec<usize> {
    let mut found: Vec<(f64, usize)> = Vec::with_capacity(k + 1);
    for &voter in voters {
        let distance = distances[voter];
        if found.len() < k || distance < found[k - 1].0 {
            found.insert(found.partition_point(|other| other.0 <= distance), (distance, labels[voter]));
            found.truncate(k);
        }
    }
    found.into_iter().map(|(_, label)| label).collect()
}
