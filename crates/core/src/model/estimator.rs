//! The one way to fit a model, behind a study, `ntd fit` and the library.

use ndarray::ArrayViewD;

use super::file::{FORMAT, Metadata};
use super::fitted::Model;
use super::kind::{Ability, Arrays, Cost, Fit, Kind, Restorer, Summary};
use super::kinds::{self, Common};
use super::samples::{check_holes, check_samples, check_signs, is_complete};
use super::source::Source;
use crate::error::Result;
use crate::settings::{self, Settings};

/// A model whose settings have been checked, ready to be fitted.
pub struct Estimator {
    name: String,
    kind: Box<dyn Kind>,
    common: Common,
}

impl Estimator {
    /// The kind called `name`, with its defaults for the settings that are not `given`.
    pub fn new(name: &str, given: &Settings) -> Result<Self> {
        let (kind, common) = kinds::build_with_common(name, given)?;
        Ok(Self { name: name.to_owned(), kind, common })
    }

    /// Every setting, defaults included.
    pub fn settings(&self) -> Settings {
        self.kind.settings().into_iter().chain(settings::resolved(&self.common)).collect()
    }

    /// See [`Kind::schema`]. It leaves out the [`Common`] settings.
    pub fn schema(&self) -> schemars::Schema {
        self.kind.schema()
    }

    /// See [`Kind::version`].
    pub fn version(&self) -> u32 {
        self.kind.version()
    }

    pub fn can(&self, ability: Ability) -> bool {
        self.kind.abilities().contains(&ability)
    }

    /// See [`Kind::restorer`].
    pub fn restorer(&self) -> Option<&dyn Restorer> {
        self.kind.restorer()
    }

    /// See [`Kind::cost`].
    pub fn cost(&self, count: usize, length: usize) -> Cost {
        self.kind.cost(count, length)
    }

    /// See [`Kind::check`].
    pub fn check(&self, shape: &[usize]) -> Result<()> {
        self.kind.check(shape)
    }

    /// This model with the rank that it would estimate for `samples`.
    pub fn with_rank_of(&self, samples: ArrayViewD<f64>) -> Result<Self> {
        let mut settings = self.settings();
        let rank = self.kind.estimate_rank(samples)?;
        settings.insert("rank".into(), if let [only] = rank[..] { only.into() } else { rank.into() });
        Self::new(&self.name, &settings)
    }

    /// Fits the model to `samples`, from `start` if it is given.
    pub fn fit(&self, samples: impl Source, seed: u64, start: Option<Arrays>) -> Result<(Model, Summary)> {
        if !is_complete(&samples, self.kind.abilities())? {
            let whole = samples.whole()?;
            check_samples(&whole.view())?;
            check_signs(&whole.view(), &self.name, self.kind.abilities())?;
            check_holes(&whole.view(), &self.name, self.kind.abilities(), whole.ndim())?;
        }
        self.check(samples.shape())?;
        let Fit { model, codes, summary } = match start {
            Some(start) => self.kind.fit_from(samples.whole()?.view(), seed, start)?,
            None => self.kind.fit_source(&samples, seed)?,
        };
        let metadata = Metadata {
            format: FORMAT,
            program: concat!("ntd ", env!("CARGO_PKG_VERSION")).to_owned(),
            kind: self.name.clone(),
            settings: self.settings(),
            seed,
            sample_shape: samples.shape()[1..].to_vec(),
            preparation: None,
            came_as_rows: None,
            ending: summary.ending,
            warnings: summary.warnings.clone(),
        };
        Ok((Model::new(metadata, &*self.kind, self.common.encoding, model, codes, &summary)?, summary))
    }
}
