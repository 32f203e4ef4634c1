//! Choosing some of a spec's runs by their names.

use crate::data::Pattern;
use crate::error::{Error, Result, bad_input, suggest};
use crate::spec::{Data, ModelSpec, Noise, Spec, Task};

/// The values picked on each axis. An empty list picks them all.
#[derive(Default)]
pub struct Picks {
    pub dataset: Vec<String>,
    pub noise: Vec<String>,
    pub model: Vec<String>,
    pub classifier: Vec<String>,
    pub seed: Vec<u64>,
}

fn same(typed: &str, name: &str) -> bool {
    typed.trim().to_lowercase() == name.to_lowercase()
}

fn same_noise(typed: &str, name: &str) -> bool {
    typed.trim().parse::<Pattern>().is_ok_and(|pattern| pattern.to_string() == name)
}

fn has(picked: &[String], name: &str, same: fn(&str, &str) -> bool) -> bool {
    picked.is_empty() || picked.iter().any(|typed| same(typed, name))
}

impl Picks {
    pub fn is_everything(&self) -> bool {
        self.seed.is_empty()
            && [&self.dataset, &self.noise, &self.model, &self.classifier].iter().all(|axis| axis.is_empty())
    }

    pub fn has_data(&self, data: &Data) -> bool {
        has(&self.dataset, &data.name, same) && data.noise.iter().any(|noise| self.has_noise(noise))
    }

    pub fn has_noise(&self, noise: &Noise) -> bool {
        has(&self.noise, &noise.name, same_noise)
    }

    pub fn has_model(&self, model: &ModelSpec) -> bool {
        has(&self.model, &model.name, same) || has(&self.model, &model.family, same)
    }

    pub fn has_classifier(&self, name: &str) -> bool {
        has(&self.classifier, name, same)
    }

    pub fn has_seed(&self, seed: u64) -> bool {
        self.seed.is_empty() || self.seed.contains(&seed)
    }

    /// Whether any run of `spec` is picked.
    pub fn touches(&self, spec: &Spec) -> bool {
        spec.data.iter().any(|data| self.has_data(data))
            && spec.models.iter().any(|model| self.has_model(model))
            && (self.classifier.is_empty() || spec.classifiers.iter().any(|scorer| self.has_classifier(&scorer.name)))
            && spec.seeds.iter().any(|seed| self.has_seed(*seed))
    }

    /// Refuses a value that none of `specs` has, and values that together pick nothing.
    pub fn check(&self, specs: &[Spec]) -> Result<()> {
        let axis = |flag: &str,
                    key: &str,
                    picked: &[String],
                    same: fn(&str, &str) -> bool,
                    names: fn(&Spec) -> Vec<String>| {
            let mut known: Vec<String> = specs.iter().flat_map(names).collect();
            known.sort_by(|left, right| natord::compare(left, right));
            known.dedup();
            match picked.iter().find(|typed| !known.iter().any(|name| same(typed, name))) {
                Some(typed) => Err(bad_input!(
                    "--{flag} {typed}: the spec has no such {flag}; {}\nto run it all the same, change the spec: `--set {key}={typed}`",
                    suggest(typed, known)
                )),
                None => Ok(()),
            }
        };
        if !self.classifier.is_empty() && specs.iter().all(|spec| spec.task != Task::Classify) {
            return Err(Error::Input(
                "--classifier: this task has no classifiers to pick from; leave the flag out".into(),
            ));
        }
        for (name, label) in specs.iter().flat_map(|spec| &spec.layout.labels) {
            let is_a_name = |spec: &Spec| {
                spec.models.iter().any(|model| same(label, &model.name)) || spec.noise_names().contains(&label.as_str())
            };
            if self.noise.iter().chain(&self.model).any(|typed| same(typed, label)) && !specs.iter().any(is_a_name) {
                return Err(bad_input!("`{label}` is how the table prints `{name}`; pick `{name}`"));
            }
        }
        let seeds: Vec<String> = self.seed.iter().map(u64::to_string).collect();
        axis("dataset", "dataset", &self.dataset, same, |spec| {
            spec.data.iter().map(|data| data.name.clone()).collect()
        })?;
        axis("noise", "noise", &self.noise, same_noise, |spec| {
            spec.noise_names().into_iter().map(Into::into).collect()
        })?;
        axis("model", "models", &self.model, same, |spec| {
            spec.models.iter().flat_map(|model| [model.name.clone(), model.family.clone()]).collect()
        })?;
        axis("classifier", "classifiers", &self.classifier, same, |spec| {
            spec.classifiers.iter().map(|scorer| scorer.name.clone()).collect()
        })?;
        axis("seed", "seeds", &seeds, same, |spec| spec.seeds.iter().map(u64::to_string).collect())?;
        if !specs.iter().any(|spec| self.touches(spec)) {
            return Err(Error::Input(
                "no run has all the picked values at once; `--dry-run` without them lists the runs".into(),
            ));
        }
        Ok(())
    }
}
