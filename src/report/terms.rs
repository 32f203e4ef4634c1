//! The names of a spec as a reader wants them: spelled properly, and explained. The words are in `terms.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::model::Estimator;
use crate::score::Metric;
use crate::settings::{self, Settings};
use crate::spec::{Outline, Treatment};
use crate::text::listed;

/// By the kind of thing and its name: the proper name, and the meaning.
type Glossary = BTreeMap<String, BTreeMap<String, [String; 2]>>;

static GLOSSARY: LazyLock<Glossary> =
    LazyLock::new(|| toml::from_str(include_str!("terms.toml")).expect("every report reads it"));

pub struct Definition {
    /// As the spec and the files spell it.
    pub name: String,
    pub proper: String,
    pub meaning: String,
}

/// The proper name of a built-in model, classifier or dataset.
fn built_in(name: &str) -> Option<&'static str> {
    ["model", "classifier", "data"]
        .iter()
        .find_map(|group| GLOSSARY[*group].get(name))
        .map(|[proper, _]| proper.as_str())
}

/// What captions and axes call the values of `metric`.
pub fn quantity(metric: &Metric) -> &'static str {
    &GLOSSARY["metric"][metric.name][1]
}

/// Its quantity, and the images that it is measured on where a task has both.
pub fn metric_title(metric: &Metric) -> &'static str {
    &GLOSSARY["metric"][metric.name][0]
}

impl Outline {
    /// What a reader sees: the spec's own name or label for it, or else its proper one.
    pub fn proper_name(&self, name: &str) -> String {
        if let Some(own) = self.table.names.get(&name.to_lowercase()).or(self.table.labels.get(name)) {
            return own.clone();
        }
        match self.sweeps.keys().find_map(|sweep| Some((sweep, name.strip_prefix(sweep)?.strip_prefix('[')?))) {
            Some((sweep, values)) => format!("{} [{values}", self.proper_name(sweep)),
            None => built_in(name).filter(|_| self.kind(name) == name).unwrap_or(name).to_owned(),
        }
    }

    /// A label hides a pattern's levels, so the pattern follows it.
    pub fn noise_title(&self, noise: &str) -> String {
        let proper = self.proper_name(noise);
        if proper == noise || self.table.names.contains_key(noise) { proper } else { format!("{proper} ({noise})") }
    }

    /// Its models, datasets and classifiers, and a pattern of each kind of noise. A sweep is one model.
    pub fn terms(&self) -> Vec<Definition> {
        let term = |name: &str, meaning: Option<String>| {
            Some(Definition { name: name.to_owned(), proper: self.proper_name(name), meaning: meaning? })
        };
        let meaning = |group: &str, kind: &str| GLOSSARY[group].get(kind).map(|[_, meaning]| meaning.clone());
        let models =
            self.models.iter().map(|model| (self.sweep_of(model).unwrap_or(model), model)).unique_by(|(name, _)| *name);
        let models = models.map(|(name, model)| term(name, self.model_meaning(name, model)));
        let data = self.data.keys().map(|name| term(name, meaning("data", self.source(name))));
        let classifiers = self.classifier.iter().map(|(name, table)| {
            term(name, meaning("classifier", table.get("kind").and_then(toml::Value::as_str).unwrap_or(name)))
        });
        let patterns = self.contests().into_iter().map(|[_, noise, _]| noise);
        let kinds = patterns.unique_by(|noise| noise.replace(|letter: char| !letter.is_alphabetic(), ""));
        let noise = kinds.map(|noise| term(noise, noise_meaning(noise)));
        models.chain(data).chain(noise).chain(classifiers).flatten().collect()
    }

    /// Of a variant, it is its kind and the settings that are not the kind's own. `name` is that of `model`, or its sweep.
    fn model_meaning(&self, name: &str, model: &str) -> Option<String> {
        let kind = self.kind(model);
        let [proper, meaning] = GLOSSARY["model"].get(kind)?;
        let mut defaults =
            Estimator::new(kind, &Settings::new()).map(|estimator| estimator.settings()).unwrap_or_default();
        defaults.extend(settings::resolved(&Treatment::default()));
        let swept = self.sweeps.get(name).and_then(|points| points.first()).map(|point| &point.values);
        let changed = self.model.get(model).into_iter().flatten().filter_map(|(key, value)| {
            let default = defaults.get(key).cloned();
            match swept.is_some_and(|values| values.contains_key(key)) {
                true => Some(format!("{key} swept")),
                false => {
                    default.filter(|default| *default != serde_json::json!(value)).map(|_| format!("{key} = {value}"))
                }
            }
        });
        let changed = Some(listed(changed)).filter(|changed| !changed.is_empty());
        let base = if name == kind || changed.is_none() || defaults.is_empty() { meaning } else { proper };
        Some(changed.map_or(base.clone(), |changed| format!("{base}, with {changed}")))
    }
}

fn noise_meaning(pattern: &str) -> Option<String> {
    let part = |part: &str| {
        let (kind, levels) = part.split_once('-').unwrap_or((part, ""));
        let [proper, meaning] = GLOSSARY["noise"].get(kind)?;
        let apart = if levels.contains('-') { ", each level in other images" } else { "" };
        Some(format!("{proper}: {}{apart}", meaning.replace("LEVEL", &listed(levels.split('-')))))
    };
    Some(pattern.split('+').map(part).collect::<Option<Vec<_>>>()?.join("; then "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::CARDS;
    use crate::data::NoiseKind;

    #[test]
    fn the_glossary_has_every_built_in_name() {
        let groups = [
            ("model", crate::model::kinds::names().chain(crate::outside::KINDS).collect_vec()),
            ("classifier", crate::score::classify::kinds().collect()),
            ("data", CARDS.names().collect()),
            ("noise", NoiseKind::ALL.map(NoiseKind::name).into()),
            ("metric", Metric::all().map(|metric| metric.name).collect()),
        ];
        for (group, mut names) in groups {
            names.retain(|name| !GLOSSARY[group].contains_key(*name));
            assert!(names.is_empty(), "add {names:?} to [{group}] in src/report/terms.toml");
        }
    }
}
