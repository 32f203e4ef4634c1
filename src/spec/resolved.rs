//! A spec written out in full, with every default filled in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Data, Outline, Published, Spec};
use crate::error::{Error, Result};
use crate::settings::{self, Settings};

impl Spec {
    pub fn outline(&self) -> Result<Outline> {
        let published = self.published.as_ref().map(|published| match published {
            Published::BuiltIn(name) => name.to_string(),
            Published::File(..) => Published::COPY.to_owned(),
        });
        let outline = serde_json::from_value(self.resolved()).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(Outline { published, papers: self.papers.clone(), ..outline })
    }

    pub fn resolved(&self) -> Value {
        let data = self.data.iter().map(|data| (data.name.clone(), data.resolved()));
        let models = self.models.iter().map(|model| (model.name.clone(), without_unset(model.settings())));
        let classifiers = self.classifiers.iter().map(|scorer| (scorer.name.clone(), without_unset(scorer.settings())));
        let mut sweeps = BTreeMap::<_, Vec<_>>::new();
        for model in self.models.iter().filter(|model| !model.swept.is_empty()) {
            sweeps.entry(&model.family).or_default().push(json!({ "model": model.name, "values": model.swept }));
        }
        let mut resolved = json!({
            "sweeps": sweeps,
            "metrics": self.metrics,
            "name": self.name,
            "task": self.task,
            "error": self.error,
            "dataset": Vec::from_iter(self.data.iter().map(|data| &data.name)),
            "noise": self.noise_names(),
            "models": Vec::from_iter(self.models.iter().map(|model| &model.name)),
            "classifiers": Vec::from_iter(self.classifiers.iter().map(|scorer| &scorer.name)),
            "seeds": self.seeds,
            "table": self.layout,
            "data": Settings::from_iter(data),
            "model": Settings::from_iter(models),
            "classifier": Settings::from_iter(classifiers),
        });
        if let Some(name) = self.protocol().remove("name") {
            resolved["protocol"] = name;
        }
        resolved
    }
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
