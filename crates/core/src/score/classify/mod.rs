//! The classifiers, by name.

mod classifier;
mod extra;
mod features;
mod folds;
mod knn;
pub mod mlp;
pub mod svm;
#[cfg(test)]
mod tests;

pub use classifier::Predictor;
pub use classifier::{Classifier, Trained, first_largest};
pub use features::{Queries, Training};
pub use folds::{Folds, Validation};

use crate::error::{Error, Result, suggest};
use crate::settings::Settings;

type Build = fn(&Settings) -> Result<Box<dyn Classifier>>;

/// Every classifier, by the name that specs use.
const CLASSIFIERS: &[(&str, Build)] = &[
    ("knn", knn::build),
    ("svm", svm::build),
    ("mlp", mlp::build),
    ("logistic", extra::build_logistic),
    ("forest", extra::build_forest),
];

/// The names of all classifiers.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    CLASSIFIERS.iter().map(|(name, _)| *name)
}

/// The classifier `kind`, with `settings` checked and the rest at their defaults.
pub fn build(kind: &str, settings: &Settings) -> Result<Box<dyn Classifier>> {
    match CLASSIFIERS.iter().find(|(name, _)| *name == kind) {
        Some((_, build)) => build(settings),
        None => Err(Error::Input(format!("unknown classifier `{kind}`; {}", suggest(kind, kinds())))),
    }
}

/// The share of `predicted` that equals `truth`. The two have one length, which is not zero.
pub fn accuracy(predicted: &[usize], truth: &[usize]) -> f64 {
    smartcore::metrics::accuracy(&truth.to_vec(), &predicted.to_vec())
}
