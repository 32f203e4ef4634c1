//! A spec written out in full, with every default filled in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::outline::SweptModel;
use super::{Data, Outline, Published, Spec};
use crate::error::{Error, Result};
use crate::settings::{self, Settings};

impl Spec {
    pub fn outline(&self) -> Result<Outline> {
        let published = self.published.as_ref().map(|published| match published {
            Published::BuiltIn(name) => name.to_string(),
            Published::File(..) => Published::COPY.to_owned(),
        });
        let mut sweeps = BTreeMap::<_, Vec<_>>::new();
        for model in self.models.iter().filter(|model| !model.swept.is_empty()) {
            let point = SweptModel { model: model.name.clone(), values: table(model.swept.clone().into())? };
            sweeps.entry(model.family.clone()).or_default().push(point);
        }
        let mut others = json!({
            "error": self.error,
            "dataset": Vec::from_iter(self.data.iter().map(|data| &data.name)),
            "noise": self.noise_names(),
            "classifiers": Vec::from_iter(self.classifiers.iter().map(|scorer| &scorer.name)),
        });
        if let Some(name) = &self.protocol_name {
            others["protocol"] = name.as_str().into();
        }
        Ok(Outline {
            name: self.name.clone(),
            task: self.task,
            metrics: self.metrics.iter().map(|metric| metric.to_string()).collect(),
            models: self.models.iter().map(|model| model.name.clone()).collect(),
            seeds: self.seeds.clone(),
            published,
            published_runs: self.published_runs,
            diagnosis: self.diagnosis,
            table: self.layout.clone(),
            data: tables(self.data.iter().map(|data| (&data.name, data.resolved())))?,
            model: tables(self.models.iter().map(|model| (&model.name, without_unset(model.settings()))))?,
            classifier: tables(self.classifiers.iter().map(|scorer| (&scorer.name, without_unset(scorer.settings()))))?,
            sweeps,
            papers: self.papers.clone(),
            others: table(others)?,
        })
    }
}

fn table(settings: Value) -> Result<toml::Table> {
    toml::Table::try_from(settings).map_err(|error| Error::Failed(error.to_string()))
}

fn tables<'a>(named: impl Iterator<Item = (&'a String, Value)>) -> Result<BTreeMap<String, toml::Table>> {
    named.map(|(name, settings)| Ok((name.clone(), table(settings)?))).collect()
}

impl Data {
    pub fn resolved(&self) -> Value {
        let mut table = without_unset(settings::resolved(&self.split));
        table["source"] = self.source.name().into();
        table["schedule"] = json!(self.schedule);
        let beyond = Vec::from_iter(self.noise.iter().filter(|noise| *self.schedule_of(noise) != self.schedule));
        if !beyond.is_empty() {
            table["on_every_image"] = beyond.iter().map(|noise| noise.name.as_str()).collect();
        }
        table["corruption"] = json!(self.corruption);
        table["corruption"]["test"] = self.noisy_test.into();
        if let Some(seed) = self.seed {
            table["data_seed"] = seed.into();
        }
        if !self.rank.is_null() {
            table["rank"] = self.rank.clone();
        }
        table["noise"] = self.noise.iter().map(|noise| noise.name.as_str()).collect();
        // A card adds its own way of reading to the spec's.
        let load = self.source.card().map_or(&self.load, |card| &card.load);
        table["load"] = without_unset(settings::resolved(&load.recorded()));
        table
    }
}

/// TOML has no null, so a setting that is unset is left out.
fn without_unset(mut settings: Settings) -> Value {
    settings.retain(|_, value| !value.is_null());
    Value::Object(settings)
}
