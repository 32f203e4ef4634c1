//! A resolved spec as a folder of results keeps it: names and settings, with nothing to run.

use std::collections::BTreeMap;

use itertools::iproduct;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::{Filter, Paper};
use crate::score::{Metric, Task};

/// Resolved settings, by the name of a dataset, model or classifier.
type Tables = BTreeMap<String, toml::Table>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    #[serde(default)]
    pub name: String,
    pub task: Task,
    /// The metrics that the table shows, where the spec chooses them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<String>,
    pub models: Vec<String>,
    pub seeds: Vec<u64>,
    /// The name of a built-in table, or of a file in the folder of results.
    pub published: Option<String>,
    /// How many runs each published value is the mean of.
    pub published_runs: Option<u32>,
    /// Whether its settings were chosen against the published values.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diagnosis: bool,
    pub table: Layout,
    #[serde(default)]
    pub data: Tables,
    #[serde(default)]
    pub model: Tables,
    #[serde(default)]
    pub classifier: Tables,
    /// The models that each swept model stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sweeps: BTreeMap<String, Vec<SweptModel>>,
    /// The papers that the spec belongs to, and last its own claims.
    #[serde(default, rename = "paper")]
    pub papers: Vec<Paper>,
    /// The keys that only a reader needs.
    #[serde(flatten)]
    pub others: toml::Table,
}

/// One model of a sweep, and the values of the swept settings in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SweptModel {
    pub model: String,
    pub values: toml::Table,
}

/// `[table]`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    pub rows: Rows,
    #[serde(default)]
    pub spread: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub time: bool,
    /// The decimals that are shown, where the spec chooses them.
    pub digits: Option<usize>,
    /// Whether it is meant for choosing a model, where the spec says.
    pub recommend: Option<bool>,
    /// Printed names, by the exact name of a noise pattern, model or dataset.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// What the page, figures and LaTeX call a name in lower case. Unlike a label, it changes no CSV file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    #[default]
    Noise,
    Model,
}

impl Outline {
    /// The metrics of the table, in its order.
    pub fn shown(&self) -> Vec<&'static Metric> {
        match &self.metrics[..] {
            [] => self.task.metrics().iter().filter(|metric| metric.shown).collect(),
            chosen => chosen.iter().filter_map(|name| self.task.metric(name)).collect(),
        }
    }

    /// Each dataset, noise pattern and classifier on which the models meet. A task may have no classifiers.
    pub fn contests(&self) -> Vec<[&str; 3]> {
        let named = self.classifier.keys().map(String::as_str);
        let classifiers = named.chain(self.classifier.is_empty().then_some(""));
        let scenarios = self.data.iter().flat_map(|(dataset, table)| {
            let patterns = table.get("noise").and_then(toml::Value::as_array).into_iter().flatten();
            patterns.filter_map(|noise| Some((dataset.as_str(), noise.as_str()?)))
        });
        iproduct!(scenarios, classifiers).map(|((dataset, noise), classifier)| [dataset, noise, classifier]).collect()
    }

    /// Whether `filter` takes this contest, by its names or their labels.
    pub fn passes(&self, filter: &Filter, [dataset, noise, classifier]: [&str; 3]) -> bool {
        let mut axes = filter.axes().into_iter().zip([&self.name, dataset, noise, classifier]);
        axes.all(|((_, wildcards), name)| wildcards.take(&[name, self.label(name)]))
    }

    /// The swept model that `model` is one of several points of.
    pub fn sweep_of(&self, model: &str) -> Option<&str> {
        let has = |points: &[SweptModel]| points.len() > 1 && points.iter().any(|point| point.model == model);
        self.sweeps.iter().find(|(_, points)| has(points)).map(|(name, _)| name.as_str())
    }

    /// How many models were tried for the place of `model`: those of its sweep, or one.
    pub fn choices(&self, model: &str) -> usize {
        self.sweep_of(model).map_or(1, |sweep| self.sweeps[sweep].len())
    }

    pub fn has_test_images(&self) -> bool {
        let is_whole = |table: &toml::Table| table.get("order").and_then(toml::Value::as_str) == Some("all");
        self.data.is_empty() || !self.data.values().all(is_whole)
    }

    /// Whether the test images join the fit of `model`.
    pub fn fits_test_images(&self, model: &str) -> bool {
        let fit_on = self.model.get(model).and_then(|table| table.get("fit_on")?.as_str());
        fit_on == Some("all") && self.has_test_images()
    }

    pub fn corrupts_test(&self) -> bool {
        self.data
            .values()
            .any(|table| table.get("corruption").and_then(|keys| keys.get("test")?.as_bool()) == Some(true))
    }

    pub fn label<'a>(&'a self, name: &'a str) -> &'a str {
        self.table.labels.get(name).map_or(name, String::as_str)
    }

    /// What the model called `name` is a variant of.
    pub fn kind<'a>(&'a self, name: &'a str) -> &'a str {
        self.model.get(name).and_then(|table| table.get("kind")?.as_str()).unwrap_or(name)
    }

    /// What the dataset called `name` is a variant of.
    pub fn source<'a>(&'a self, name: &'a str) -> &'a str {
        self.data.get(name).and_then(|table| table.get("source")?.as_str()).unwrap_or(name)
    }
}
