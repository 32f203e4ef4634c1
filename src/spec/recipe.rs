//! One way to get features from images: a method with all its settings, and what is done to the images first.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::written;
use crate::data::{Filter, Normalize};
use crate::error::{Error, Result, suggest};
use crate::model::Estimator;
use crate::model::kind::{Ability, Cost};
use crate::outside::{self, Outside};
use crate::settings::{self, Settings};

/// As a rank, it stands for the number of classes in the data.
pub const CLASSES: &str = "classes";
/// Where an outside method's own settings are.
pub const PARAMETERS: &str = "parameters";
pub const FIT_ON: &str = "fit_on";

pub struct Recipe {
    pub method: Method,
    pub treatment: Treatment,
    kind: &'static str,
    /// The method's settings as they were written.
    given: Settings,
    folder: PathBuf,
}

pub enum Method {
    BuiltIn(Estimator),
    Outside(Outside),
}

/// The keys of `[model.X]` that the study reads itself.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(default)]
pub struct Treatment {
    /// The filter that training and test images pass first.
    pub filter: Filter,
    /// Whether each image is scaled to length 1, after the noise and the filter.
    pub normalize: Normalize,
    /// Whether the rank is estimated from the corrupted images, or from the clean ones, which only an experiment has.
    pub rank_from: RankFrom,
    /// Which pixels the model is told to leave out: the missing ones, or also those that the noise has replaced, which
    /// only an experiment knows.
    pub mask: Mask,
    /// Whether the model is fitted to the training images, or to "all": the test images then join the fit, without
    /// their labels, and the scores say nothing of unseen images.
    pub fit_on: FitOn,
}

/// The images from which a model estimates its rank.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RankFrom {
    #[default]
    Corrupted,
    Clean,
}

/// Which entries a model is told to leave out.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mask {
    /// Those that have no value.
    #[default]
    Missing,
    /// Also those that the noise has changed, which only an experiment knows.
    Corrupted,
}

/// The images that a model is fitted to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FitOn {
    #[default]
    Train,
    All,
}

impl Treatment {
    pub fn has_key(key: &str) -> bool {
        settings::keys::<Self>().contains(&key)
    }
}

impl Recipe {
    /// Checks the settings in `table`. Paths in them start at `folder`.
    pub fn new(kind: &'static str, table: &Settings, folder: &Path) -> Result<Self> {
        let (own, given): (Settings, Settings) =
            table.clone().into_iter().partition(|(key, _)| Treatment::has_key(key));
        let treatment: Treatment = settings::parse(&own)?;
        // The classes are counted later. Two is the fewest that make a task.
        let method = Method::new(kind, &with_classes(&given, 2), folder).map_err(|error| with_own_keys(kind, error))?;
        if treatment.rank_from == RankFrom::Clean && given.contains_key("rank") {
            return Err(Error::setting(
                "rank_from",
                "`rank` is given, so none is estimated; remove `rank` or `rank_from`",
            ));
        }
        if treatment.rank_from == RankFrom::Clean && !method.can(Ability::EstimateRank) {
            return Err(Error::setting("rank_from", format!("`{kind}` does not estimate a rank; remove `rank_from`")));
        }
        Ok(Self { method, treatment, kind, given, folder: folder.to_owned() })
    }

    /// Gives the setting `key` of a `table` this value. An outside method's settings are its `parameters`.
    pub fn set(kind: &str, table: &mut Settings, key: &str, value: Value) {
        let is_parameter =
            outside::KINDS.contains(&kind) && !Treatment::has_key(key) && ![kind, "estimator"].contains(&key);
        if !is_parameter {
            table.insert(key.to_owned(), value);
        } else if let Value::Object(parameters) = table.entry(PARAMETERS).or_insert_with(|| Settings::new().into()) {
            parameters.insert(key.to_owned(), value);
        }
    }

    /// The kind and every setting, defaults included. `fit_on` stands there only where the test images join the fit.
    pub fn settings(&self) -> Settings {
        let mut settings = match &self.method {
            Method::BuiltIn(estimator) => estimator.settings(),
            Method::Outside(outside) => outside.settings(),
        };
        if self.counts_classes() {
            settings.extend(self.given.clone().into_iter().filter(|(key, _)| key == "rank" || key == PARAMETERS));
        }
        settings.insert("kind".into(), self.kind.into());
        settings.extend(settings::resolved(&self.treatment));
        if self.treatment.fit_on == FitOn::Train {
            settings.remove(FIT_ON);
        }
        settings
    }

    /// The method for data of so many `classes`, where that is not [`Self::method`] itself.
    pub fn for_classes(&self, classes: usize) -> Result<Option<Method>> {
        let build = || Method::new(self.kind, &with_classes(&self.given, classes), &self.folder);
        self.counts_classes().then(build).transpose()
    }

    /// How many of so many training and test images are fitted, and how many are left to encode.
    pub fn fitted_and_unseen(&self, train: usize, test: usize) -> (usize, usize) {
        match self.treatment.fit_on {
            FitOn::Train => (train, test),
            FitOn::All => (train + test, 0),
        }
    }

    /// Whether the method has a rank, and none is given.
    pub fn estimates_rank(&self) -> bool {
        matches!(self.method, Method::BuiltIn(_)) && self.settings().get("rank") == Some(&Value::Null)
    }

    /// Refuses what cannot restore one picture from itself alone.
    pub fn check_restores(&self) -> Result<()> {
        if matches!(&self.method, Method::BuiltIn(estimator) if estimator.restorer().is_none()) {
            let others = Vec::from_iter(crate::model::kinds::restorers()).join("`, `");
            return Err(Error::Input(format!(
                "`{}` learns from a stack of samples, so it cannot restore one picture; choose from `{others}`",
                self.kind
            )));
        }
        settings::require(self.treatment.normalize == Normalize::None, "normalize", "left out, to restore a picture")
    }

    /// Refuses a picture of this shape if it is past the method's limit.
    pub fn check_picture(&self, shape: [usize; 3]) -> Result<()> {
        match &self.method {
            Method::BuiltIn(estimator) => estimator.restorer().map_or(Ok(()), |restorer| restorer.check_picture(shape)),
            Method::Outside(_) => Ok(()),
        }
    }

    fn counts_classes(&self) -> bool {
        with_classes(&self.given, 0) != self.given
    }
}

/// `given` with a number wherever a rank is written as "classes".
fn with_classes(given: &Settings, classes: usize) -> Settings {
    let is_word = |value: &Value| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(CLASSES));
    let counted = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("rank" | "n_components", _) if is_word(value) => (key.clone(), classes.into()),
        (PARAMETERS, Value::Object(parameters)) => (key.clone(), with_classes(parameters, classes).into()),
        _ => (key.clone(), value.clone()),
    };
    given.iter().map(counted).collect()
}

/// A misspelling of one of the study's own keys deserves its "did you mean" too.
fn with_own_keys(kind: &str, error: Error) -> Error {
    let (Error::Setting { key, .. }, Ok(plain)) = (&error, Estimator::new(kind, &Settings::new())) else {
        return error;
    };
    let mut known = Vec::from_iter(
        plain.settings().into_iter().chain(settings::resolved(&Treatment::default())).map(|(key, _)| key),
    );
    if known.contains(key) {
        return error;
    }
    known.extend(settings::keys::<written::Model>().iter().map(|key| key.to_string()));
    Error::setting(key, format!("unknown key `{key}`; {}", suggest(key, known)))
}

impl Method {
    fn new(kind: &str, given: &Settings, folder: &Path) -> Result<Self> {
        match outside::KINDS.contains(&kind) {
            true => Outside::new(kind, given, folder).map(Self::Outside),
            false => Estimator::new(kind, given).map(Self::BuiltIn),
        }
    }

    pub fn can(&self, ability: Ability) -> bool {
        match self {
            Self::BuiltIn(estimator) => estimator.can(ability),
            Self::Outside(outside) => {
                ability == Ability::Reconstruct && outside.reconstructs()
                    || ability == Ability::Mask && outside.takes_missing()
            }
        }
    }

    /// What it costs on `train` training and `test` test images of `pixels` values each.
    pub fn cost(&self, train: usize, test: usize, pixels: usize) -> Cost {
        match self {
            Self::BuiltIn(estimator) => estimator.cost(train, pixels),
            // It is handed all test images at once.
            Self::Outside(_) => Cost { numbers: 3.0 * test as f64 * pixels as f64, ..Cost::default() },
        }
    }
}
