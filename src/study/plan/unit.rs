//! The units of a plan, and what is measured on each.

use super::cost::Cost;
use crate::results::details::Fit;
use crate::score::{cluster, reconstruct};
use crate::spec::{Averaging, Data, ModelSpec, Noise, Scorer, Task};
use crate::study::cache::{Key, key};

/// One fit, with all that is measured on it.
pub struct Unit<'a> {
    pub data: &'a Data,
    pub noise: &'a Noise,
    pub model: &'a ModelSpec,
    pub task: Task,
    pub seed: u64,
    /// `None` if the dataset is not at hand, and never was.
    pub key: Option<Key>,
    /// The same, but for what an outside method turns out to load.
    pub planned_key: Option<Key>,
    pub trust: Trust,
    /// The model's part of the key.
    pub model_key: Key,
    pub picked: bool,
    /// Whether its dataset is picked and at hand.
    pub ready: bool,
    /// Estimated for ready units only.
    pub cost: Cost,
}

/// Whether a unit's earlier results hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Its key covers all that they depend on.
    Whole,
    /// An outside method may have changed unseen. It runs if it is picked, and otherwise keeps its recorded rows.
    Doubted,
    /// It was doubted, and has just run. Only what was picked holds.
    Renewed,
    /// It was doubted, and other units of its model have just run, perhaps with other code.
    Outdated,
}

impl Unit<'_> {
    pub fn fit(&self) -> Fit {
        let Self { data, noise, model, seed, .. } = *self;
        Fit { dataset: data.name.clone(), noise: noise.name.clone(), model: model.name.clone(), seed }
    }
}

impl std::fmt::Display for Unit<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {} {} seed {}", self.data.name, self.noise.name, self.model.name, self.seed)
    }
}

/// Something measured on a fit. Each has a cache entry of its own.
#[derive(Clone, Copy)]
pub enum Product<'a> {
    Score(&'a Scorer),
    Clusters,
    Errors(Averaging),
    Likeness,
    Embedding,
    Pictures,
}

impl<'a> Product<'a> {
    pub fn key(self, fit: Key) -> Key {
        match self {
            Self::Score(scorer) => fit.score(scorer),
            Self::Clusters => fit.with((self.name(), cluster::VERSION)),
            Self::Embedding => fit.with((self.name(), key::EMBEDDING_VERSION)),
            Self::Errors(averaging) => fit.with((self.name(), averaging, reconstruct::VERSION)),
            Self::Likeness => fit.with((self.name(), reconstruct::VERSION)),
            Self::Pictures => fit.with((self.name(), key::PICTURES_VERSION)),
        }
    }

    /// As the column `classifier` has it.
    pub fn classifier(self) -> &'a str {
        if matches!(self, Self::Score(_) | Self::Clusters) { self.name() } else { "" }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Score(scorer) => &scorer.name,
            Self::Clusters => "kmeans",
            Self::Errors(_) => "errors",
            Self::Likeness => "likeness",
            Self::Embedding => "embedding",
            Self::Pictures => "images",
        }
    }
}
