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
    pub sample: Sample,
}

/// What a score is the mean of.
#[derive(Clone)]
pub enum Sample {
    /// The answers to the test images. Where the score is not the accuracy, also its value for each of them, or for
    /// each n-th from the first.
    Tested(Arc<Answers>, Option<Arc<[f64]>>),
    /// Its value for each picture of `restore`.
    Pictures(Arc<[f64]>),
}

impl Term {
    pub fn times(&self, factor: f64) -> Self {
        Self { weight: self.weight * factor, ..self.clone() }
    }

    /// The same test images, with other `values` than their answers.
    pub fn with_values(self, values: Arc<[f64]>) -> Self {
        match self.sample {
            Sample::Tested(answers, _) => Self { sample: Sample::Tested(answers, Some(values)), ..self },
            Sample::Pictures(_) => Self { sample: Sample::Pictures(values), ..self },
        }
    }

    /// Adds each image's part in this term to `parts`: weight · (its value − the score) / the number of values.
    /// Copies are one image.
    fn add_to(&self, parts: &mut Vec<f64>) {
        let (weight, answers, values) = match &self.sample {
            Sample::Tested(answers, values) => (self.weight, answers, values),
            Sample::Pictures(values) => {
                let (score, share) = (mean(values.iter().copied()).unwrap_or(0.0), self.weight / values.len() as f64);
                parts.resize(parts.len().max(values.len()), 0.0);
                return parts.iter_mut().zip(values.iter()).for_each(|(part, value)| *part += share * (value - score));
            }
        };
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
    let (images, factor) = match terms.first().map(|term| &term.sample) {
        Some(Sample::Tested(answers, _)) => (answers.iter().unique_by(|answer| answer.original).count(), ROLES),
        Some(Sample::Pictures(values)) => (values.len(), values.len() as f64 / (values.len().max(2) - 1) as f64),
        None => (0, ROLES),
    };
    (factor * by_checksum.values().map(length).sum::<f64>().powi(2), images.max(2) as f64 - 1.0)
}

/// Whether `terms` are means over several pictures. Each has noise of its own, so their [`variance`] is that of Student's
/// paired test, and holds the variance from the seeds too.
pub fn covers_seeds(terms: &[Term]) -> bool {
    !terms.is_empty() && terms.iter().all(|term| matches!(&term.sample, Sample::Pictures(values) if values.len() > 1))
}
