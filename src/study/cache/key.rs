//! Cache keys. A key hashes the content that an entry depends on, never a name that a spec chose.

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::data;
use crate::error::Result;
use crate::spec::{Data, Method, ModelSpec, Noise, Recipe, Scorer, Task};

/// Rises whenever the study's own part of a result changes: rounding, blocks, errors, entries' layout.
pub const VERSION: u32 = 3;
/// Rises whenever tuning would choose otherwise.
const TUNING_VERSION: u32 = 2;
/// Rises whenever t-SNE gives other points.
pub const EMBEDDING_VERSION: u32 = 2;
/// Rises whenever the recorded images would be others.
pub const PICTURES_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(u128);

impl Key {
    fn of(content: impl Serialize) -> Self {
        let hash = Sha256::digest(serde_json::to_vec(&content).expect("keys hold plain values"));
        Self(u128::from_be_bytes(hash[..16].try_into().expect("SHA-256 has 32 bytes")))
    }

    /// The key of something computed from this entry and from `more`.
    pub fn with(self, more: impl Serialize) -> Self {
        Self::of((self.0, more))
    }

    /// The images that files with this checksum give.
    pub fn dataset(checksum: &str) -> Self {
        Self::of((VERSION, data::LOAD_VERSION, checksum))
    }

    /// One split of this dataset, corrupted. The source's name is there because it seeds the draws.
    pub fn scenario(self, data: &Data, noise: &Noise, seed: u64) -> Self {
        let schedule = (!noise.is_clean()).then_some((data.schedule_of(noise), data.corruption, data.noisy_test));
        let split = (data::SPLIT_VERSION, &data.split);
        self.with((
            data.source.name(),
            split,
            (data::NOISE_VERSION, &noise.name, schedule),
            data.seed.unwrap_or(seed),
            seed,
        ))
    }

    /// The task bears on how a model is tuned, and on what an outside method is given and asked for.
    pub fn model(model: &ModelSpec, task: Task) -> Result<Self> {
        let recipe = |recipe: &Recipe| {
            let code = match &recipe.method {
                Method::BuiltIn(estimator) => json!(estimator.version()),
                Method::Outside(outside) => json!((outside.fingerprint()?, task)),
            };
            Ok((recipe.settings(), code))
        };
        let recipes = model.recipes().map(recipe).collect::<Result<Vec<_>>>()?;
        Ok(Self::of((recipes, model.is_tuned().then_some((TUNING_VERSION, task)))))
    }

    /// The model with the key `model`, fitted to this scenario.
    pub fn fit(self, model: Self) -> Self {
        self.with(model.0)
    }

    /// This fit's features, scored.
    pub fn score(self, scorer: &Scorer) -> Self {
        self.with((scorer.settings(), scorer.classifier.version()))
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}
