//! What every classifier offers.

use super::features::{Queries, Training};
use crate::error::{Error, Result};
use crate::settings::Configured;

/// A classifier with checked settings, not yet trained.
pub trait Classifier: Configured + Send + Sync {
    /// Rises whenever a change to the code alters this classifier's results; part of the cache key.
    fn version(&self) -> u32 {
        1
    }

    /// Refuses, before any work, a training set with these numbers of samples in its classes. Without
    /// `class_names`, a message numbers them.
    fn check(&self, class_sizes: &[usize], _class_names: &[String]) -> Result<()> {
        require_two_classes(class_sizes)
    }

    /// The most numbers of eight bytes that it holds for so many training `samples` of `width` features, beside the
    /// features themselves and the distances between them.
    fn numbers(&self, _samples: usize, _width: usize) -> f64 {
        0.0
    }

    /// Tunes and trains. The result depends on nothing but `training` and the settings.
    fn train<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        self.check(&training.class_sizes()?, &[])?;
        self.learn(training)
    }

    /// The work of [`Classifier::train`], on a training set that has passed the checks.
    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>>;
}

/// The outcome of training.
pub struct Trained<'a> {
    /// What was learned.
    pub predictor: Box<dyn Predictor + 'a>,
    /// What cross-validation chose, such as `k=3`; empty if nothing is tuned.
    pub tuned: String,
    /// Whether the choice lies on an edge of its grid, so that a wider grid might do better.
    pub on_edge: bool,
}

impl<'a> Trained<'a> {
    pub(super) fn untuned(predictor: impl Predictor + 'a) -> Self {
        Self { predictor: Box::new(predictor), tuned: String::new(), on_edge: false }
    }
}

/// A trained classifier.
pub trait Predictor: Send + Sync {
    /// The class of each query.
    fn predict(&self, queries: &Queries) -> Result<Vec<usize>>;
}

impl<F: Fn(&Queries) -> Result<Vec<usize>> + Send + Sync> Predictor for F {
    fn predict(&self, queries: &Queries) -> Result<Vec<usize>> {
        self(queries)
    }
}

pub fn require_two_classes(class_sizes: &[usize]) -> Result<()> {
    match class_sizes.iter().filter(|&&size| size > 0).count() {
        found @ 0..2 => Err(Error::Input(format!(
            "a classifier needs training images of at least 2 classes, and there are {found}; \
             check how the images are labelled, or set `task = \"reconstruct\"`"
        ))),
        _ => Ok(()),
    }
}

/// The position of the largest score; the first one, if several are equal.
pub fn first_largest<T: PartialOrd>(scores: impl IntoIterator<Item = T>) -> usize {
    let best = scores.into_iter().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(position, _)| position)
}
