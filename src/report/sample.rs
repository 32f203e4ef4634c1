//! How much a mean owes to the images that the dataset happens to hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::results::answers::Answers;
use crate::score::answers::Parts;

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

    fn add_to(&self, parts: &mut Parts) {
        match &self.sample {
            Sample::Tested(answers, None) => parts.add_accuracy(self.weight, &answers.marks),
            Sample::Tested(answers, Some(values)) => parts.add_mean(self.weight, values, Some(&answers.marks)),
            Sample::Pictures(values) => parts.add_mean(self.weight, values, None),
        }
    }
}

/// The variance that the sum of `terms`, all on one source, has from the sample of images, and its degrees of freedom.
///
/// It is [`ROLES`] · Σᵢ uᵢ², where uᵢ is image i's part in the sum. Variants that read the source in different ways
/// cannot be matched image by image, so their deviations are added, as if they rose and fell together.
pub fn variance(terms: &[Term]) -> (f64, f64) {
    let mut by_checksum = BTreeMap::<&str, Parts>::new();
    terms.iter().for_each(|term| term.add_to(by_checksum.entry(&term.checksum).or_default()));
    let (images, factor) = match terms.first().map(|term| &term.sample) {
        Some(Sample::Tested(answers, _)) => (answers.marks.distinct(), ROLES),
        Some(Sample::Pictures(values)) => (values.len(), values.len() as f64 / (values.len().max(2) - 1) as f64),
        None => (0, ROLES),
    };
    (factor * by_checksum.values().map(Parts::length).sum::<f64>().powi(2), images.max(2) as f64 - 1.0)
}

/// Whether `terms` are means over several pictures. Each has noise of its own, so their [`variance`] is that of Student's
/// paired test, and holds the variance from the seeds too.
pub fn covers_seeds(terms: &[Term]) -> bool {
    !terms.is_empty() && terms.iter().all(|term| matches!(&term.sample, Sample::Pictures(values) if values.len() > 1))
}
