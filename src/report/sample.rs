//! How much a mean owes to the images that the dataset happens to hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::stats::mean;
use crate::results::answers::Answers;

/// An image is tested in some runs and trains in others, but only its part in testing is recorded. Its part in
/// training is taken to be as large. `claims/simulation.rs` checks that this is enough.
const ROLES: f64 = 2.0;

/// One run's score, which is a mean over its test images, and its weight in a sum of such scores.
#[derive(Clone)]
pub struct Term {
    pub weight: f64,
    /// Of its dataset. Only under one checksum does a position mean one image.
    pub checksum: Arc<str>,
    pub answers: Arc<Answers>,
    /// Where the score is not the accuracy: its value for each test image, or for each n-th from the first.
    pub values: Option<Arc<[f64]>>,
}

impl Term {
    pub fn times(&self, factor: f64) -> Self {
        Self { weight: self.weight * factor, ..self.clone() }
    }

    /// Adds each image's part in this term to `parts`: weight · (its value − the score) / the number of values.
    /// Copies are one image.
    fn add_to(&self, parts: &mut Vec<f64>) {
        let Self { weight, answers, values, .. } = self;
        parts.resize(parts.len().max(answers.span()), 0.0);
        let Some(values) = values else {
            let (score, share) = (answers.accuracy(), weight / answers.tested() as f64);
            return answers
                .iter()
                .for_each(|answer| parts[answer.original] += share * (f64::from(answer.right) - score));
        };
        let (score, share) = (mean(values.iter().copied()).unwrap_or(0.0), weight / values.len() as f64);
        let step = answers.tested().div_ceil(values.len()).max(1);
        for (answer, value) in answers.iter().step_by(step).zip(values.iter()) {
            parts[answer.original] += share * (value - score);
        }
    }
}

/// The variance that the sum of `terms`, all on one source, has from the sample of images, and its degrees of freedom.
///
/// It is [`ROLES`] · Σᵢ uᵢ², where uᵢ is image i's part in the sum. Variants that read the source in different ways
/// cannot be matched image by image, so their deviations are added, as if they rose and fell together.
pub fn variance(terms: &[Term]) -> (f64, f64) {
    let mut by_checksum = BTreeMap::<&str, Vec<f64>>::new();
    terms.iter().for_each(|term| term.add_to(by_checksum.entry(&term.checksum).or_default()));
    let length = |parts: &Vec<f64>| parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    let images = terms.first().map_or(0, |term| term.answers.iter().unique_by(|answer| answer.original).count());
    (ROLES * by_checksum.values().map(length).sum::<f64>().powi(2), images.max(2) as f64 - 1.0)
}
