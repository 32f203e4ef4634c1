//! A spec, a protocol and a paper's file as they are written. These structs define the keys, and their comments are the
//! descriptions in `ntd schema`.
//!
//! A struct that allows unknown fields shares its table with another, which reads the rest.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::claim::Claim;
use super::outline::Rows;
use crate::data::{self, Load, NO_NOISE, Split};
use crate::score::Task;
use crate::score::reconstruct::Averaging;
use crate::settings::Settings;

/// A study's runs: every dataset, under every noise pattern, with every model, classifier and seed.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["dataset", "models"]))]
pub struct Spec {
    /// A file of defaults for all that the spec leaves out: its name, its path, the protocol itself as a table, or
    /// `false` for none.
    pub protocol: Value,
    /// The datasets: names from `ntd data list`, paths, or names under `[data]`.
    pub dataset: Vec<Name>,
    /// The patterns that corrupt the training images, such as "sp-10-30-50". "original" is no noise.
    pub noise: Vec<Name>,
    /// What turns an image into features: kinds from `ntd models`, or names under `[model]`.
    pub models: Vec<Name>,
    /// The rank of every model that has one. Unset, each estimates its own from the training images.
    #[schemars(extend("anyOf" = [
        { "type": "integer" }, { "type": "array", "items": { "type": "integer" } }, { "const": "classes" }
    ]))]
    pub rank: Value,
    /// What learns from the features: kinds from `ntd models`, or names under `[classifier]`.
    pub classifiers: Vec<Name>,
    /// Each seed draws the split, the noise, the start and the folds anew.
    pub seeds: Vec<Seed>,
    /// Draws the split and the noise for all seeds. Unset, each run's own seed does.
    pub data_seed: Option<Seed>,
    /// What is scored.
    pub task: Task,
    /// Which of the task's metrics the table shows. Unset, it shows the task's usual ones.
    pub metrics: Option<Vec<Name>>,
    /// How the squared error of reconstruction is averaged over the images.
    pub error: Averaging,
    /// What the report calls the spec. Unset, it is the file's name.
    pub title: Option<String>,
    /// The finding in a sentence, with `{ID}` where the number of that claim goes. Of several, the report takes the first
    /// that the results bear out.
    pub headline: Vec<String>,
    /// Sentences on what the spec assumes, for the report.
    pub assumptions: Vec<String>,
    /// The folder that paths start from. Unset, it is the spec's.
    pub base: Option<String>,
    /// The table to compare with: the name of a built-in one, a CSV file, or `false` for none.
    pub published: NameOrFalse,
    /// How many runs each published value is the mean of. With it, an accuracy that no count of test images gives is
    /// flagged.
    #[schemars(range(min = 1))]
    pub published_runs: Option<u32>,
    /// Whether settings were chosen against the published values. Every table and verdict then says that it is no evidence.
    pub diagnosis: bool,
    /// How images are read.
    pub load: Load,
    /// Which images train.
    pub split: Split,
    /// Which images the noise hits, and what it does to them.
    pub corruption: Hits,
    /// Settings for one dataset, by its name.
    pub data: BTreeMap<String, Data>,
    /// Settings for one model, by its name.
    pub model: BTreeMap<String, Model>,
    /// Settings for one classifier, by its name.
    pub classifier: BTreeMap<String, Classifier>,
    /// The layout of the table of results.
    pub table: Table,
    /// What to keep for the report's figures.
    pub record: Record,
    /// Claims, which the report judges.
    pub claim: Vec<Claim>,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            protocol: Value::Null,
            dataset: Vec::new(),
            noise: vec![Name(NO_NOISE.into())],
            models: Vec::new(),
            rank: Value::Null,
            classifiers: vec![Name("knn".into())],
            seeds: vec![Seed(1)],
            data_seed: None,
            task: Task::Classify,
            metrics: None,
            error: Averaging::Pooled,
            title: None,
            headline: Vec::new(),
            assumptions: Vec::new(),
            base: None,
            published: NameOrFalse(None),
            published_runs: None,
            diagnosis: false,
            load: Load::default(),
            split: Split::default(),
            corruption: Hits::default(),
            data: BTreeMap::new(),
            model: BTreeMap::new(),
            classifier: BTreeMap::new(),
            table: Table::default(),
            record: Record::default(),
            claim: Vec::new(),
        }
    }
}

/// Defaults for all that a spec leaves out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Protocol {
    /// What the manifest calls the protocol. Unset, it is the file's name.
    pub name: Option<String>,
    /// Settings for each model of a kind, by that kind.
    pub model: BTreeMap<String, Settings>,
    /// Settings for each classifier of a kind, by that kind.
    pub classifier: BTreeMap<String, Settings>,
    /// Which images the noise hits, and what it does to them.
    pub corruption: Hits,
    /// How images are read.
    pub load: Load,
    /// Which images train.
    pub split: Split,
}

/// A paper: its specs, and what it claims of them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["specs"]))]
pub struct Paper {
    /// The paper's title. Unset, it is the file's name.
    pub title: Option<String>,
    /// Its authors, journal and year.
    pub citation: String,
    /// Its specs: files beside it or in the folder above, or built-in ones.
    pub specs: Vec<Name>,
    /// The finding in a sentence, with `{ID}` where the number of that claim goes. Of several, the report takes the first
    /// that the results bear out.
    pub headline: Vec<String>,
    /// Sentences on what the paper leaves open, and what was assumed.
    pub assumptions: Vec<String>,
    /// Claims, which the report judges.
    pub claim: Vec<Claim>,
}

/// `[corruption]`, beside the keys of [`data::Corruption`].
#[derive(Default, Deserialize, JsonSchema)]
pub struct Hits {
    /// Which training images get which level: so many images a level in each class, a list of counts, "all" or "card".
    /// Unset, it is "card" for a pattern of several levels in `classify`, and else "all".
    pub schedule: Option<Schedule>,
    /// Whether every test image is corrupted too. Unset, it is false.
    pub test: Option<bool>,
}

/// Settings for one dataset. The keys of `[split]` may stand beside these.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Data {
    /// The name or path of the dataset of which this is a variant. Unset, it is the table's name.
    pub source: Option<Name>,
    /// This dataset's noise patterns, in place of the spec's.
    pub noise: Option<Vec<Name>>,
    /// This dataset's schedule, in place of that in `[corruption]`.
    pub schedule: Option<Schedule>,
    /// How this dataset is read, in place of `[load]`.
    pub load: Option<Load>,
    /// The models' rank on this dataset, in place of the top-level one.
    #[serde(default)]
    #[schemars(extend("anyOf" = [
        { "type": "integer" }, { "type": "array", "items": { "type": "integer" } }, { "const": "classes" }
    ]))]
    pub rank: Value,
}

/// `[model.NAME]`, beside the model's settings.
#[derive(Deserialize, JsonSchema)]
pub struct Model {
    /// The kind of model of which this is a variant. Unset, it is the table's name.
    pub kind: Option<Name>,
    /// Lists of values for settings. Each combination is a model of its own.
    pub sweep: Option<Settings>,
    /// Lists of values for settings. Each run chooses one combination from its training images.
    pub tune: Option<Settings>,
}

/// `[classifier.NAME]`, beside the classifier's settings.
#[derive(Deserialize, JsonSchema)]
pub struct Classifier {
    /// The kind of classifier of which this is a variant. Unset, it is the table's name.
    pub kind: Option<Name>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// What a row of the table stands for.
    pub rows: Rows,
    /// Whether to show ± the standard deviation over seeds.
    pub spread: bool,
    /// Whether to show each model's seconds, for one fit and its encoding, or for restoring one picture.
    pub time: bool,
    /// The decimals that are shown. CSV files keep theirs. Unset, they suit the metric.
    pub digits: Option<usize>,
    /// Whether the report's front page says from this spec which model to use. Unset, it does if it has no other spec.
    pub recommend: Option<bool>,
    /// What the page, the figures and LaTeX call a model, dataset, classifier or pattern. CSV files keep the spec's names.
    pub names: BTreeMap<String, Name>,
    /// Printed names of patterns or models, in CSV files too.
    pub labels: BTreeMap<String, Name>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    /// Keeps each fit's objective and time by iteration: `true`, or the noise patterns for which it does.
    pub objective: Option<Patterns>,
    /// Keeps a t-SNE of the test features: `true`, or the noise patterns for which it does.
    pub embedding: Option<Patterns>,
    /// Keeps eight images, clean, corrupted and reconstructed: `true`, or the noise patterns for which it does. Unset,
    /// it is `true` in `restore`, and else `false`.
    pub images: Option<Patterns>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write true, false, or noise patterns in quotes")]
pub enum Patterns {
    All(bool),
    One(Name),
    Several(Vec<Name>),
}

// A name or a path, without the spaces around it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = ["string", "number"]))]
pub struct Name(pub String);

impl TryFrom<Value> for Name {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        match written {
            Value::String(text) if !text.trim().is_empty() => Ok(Self(text.trim().to_owned())),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err("write a name here, in quotes"),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("anyOf" = [{ "type": "string" }, { "const": false }]))]
pub struct NameOrFalse(pub Option<Name>);

impl TryFrom<Value> for NameOrFalse {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        (written != false).then(|| written.try_into()).transpose().map(Self)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = "integer", "minimum" = 0))]
pub struct Seed(pub u64);

impl TryFrom<Value> for Seed {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        written.as_u64().map(Self).ok_or("a seed is a whole number from 0 up, without quotes")
    }
}

// `None` is "card": that of the dataset's card.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("anyOf" = [{ "type": "array", "items": { "type": "integer" } }, { "enum": ["all", "card"] }]))]
pub struct Schedule(#[schemars(with = "Value")] pub Option<data::Schedule>);

impl TryFrom<Value> for Schedule {
    type Error = <data::Schedule as TryFrom<Value>>::Error;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        let is_card = written.as_str().is_some_and(|word| word.trim().eq_ignore_ascii_case("card"));
        (!is_card).then(|| written.try_into()).transpose().map(Self)
    }
}
