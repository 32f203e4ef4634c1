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

/// How the settings end that a definition names only where they set two models of a spec apart.
const DETAILS: [&str; 4] = ["iterations", "tolerance", "retry", "energy"];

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

/// The kinds of noise in `pattern`, without their levels: `sp`, or `gaussian+impulse`.
pub fn noise_kind(pattern: &str) -> String {
    pattern.split('+').map(|part| part.split('-').next().unwrap_or(part)).join("+")
}

/// A pattern or a kind of noise in words, such as "salt and pepper 10-30%".
pub fn noise_words(pattern: &str) -> String {
    let words = |part: &str| match part.split_once('-') {
        Some((kind, _)) => format!("{} {}", noise_words(kind), noise_levels(part)),
        None => GLOSSARY["noise"].get(part).map_or(part, |[proper, _]| proper).to_owned(),
    };
    pattern.split('+').map(words).join(" + ")
}

/// The levels of `pattern` with their units, such as "10-30%".
pub fn noise_levels(pattern: &str) -> String {
    let levels = |part: &str| {
        let Some((kind, levels)) = part.split_once('-') else { return "none".to_owned() };
        let meaning = GLOSSARY["noise"].get(kind).map_or("", |[_, meaning]| meaning);
        let units = [("LEVEL%", "%"), ("LEVEL pixels", " px")];
        format!("{levels}{}", units.iter().find(|(mark, _)| meaning.contains(mark)).map_or("", |(_, unit)| unit))
    };
    pattern.split('+').map(levels).join(" + ")
}

/// Whether `label` says what kind of noise `pattern` is.
fn names_its_kind(label: &str, pattern: &str) -> bool {
    noise_words(&noise_kind(pattern)).to_lowercase().starts_with(&label.to_lowercase().replace('-', " "))
}

/// The words of the trade that `text` uses, in any letter case and with any ending.
pub fn jargon(text: &str) -> Vec<Definition> {
    let text = format!(" {}", text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), " "));
    let used = GLOSSARY["word"].iter().filter_map(|(stem, entry)| Some((text.find(&format!(" {stem}"))?, entry)));
    let term = |(_, [proper, meaning]): (usize, &[String; 2])| Definition {
        name: proper.clone(),
        proper: proper.clone(),
        meaning: meaning.clone(),
    };
    used.sorted_by_key(|(position, _)| *position).map(term).collect()
}

/// `text`, which the program wrote, with proper names for the models, datasets, classifiers and metrics of `specs`.
pub fn spelled(specs: &[&Outline], text: &str) -> String {
    let proper = |spec: &Outline, word: &str| {
        let is_name = [&spec.model, &spec.data, &spec.classifier].iter().any(|names| names.contains_key(word));
        is_name.then(|| spec.proper_name(word)).or_else(|| Some(metric_title(spec.task.metric(word)?).to_owned()))
    };
    let spell = |piece: &str| {
        let word = piece.trim_end_matches([' ', '(', ',', ';', '.', ')']);
        specs
            .iter()
            .find_map(|spec| proper(spec, word))
            .map_or(piece.to_owned(), |proper| proper + &piece[word.len()..])
    };
    let signed = |piece: &str| match piece.trim_start_matches('[').strip_prefix('-') {
        Some(rest) if rest.starts_with(|letter: char| letter.is_ascii_digit()) => piece.replacen('-', "−", 1),
        _ => spell(piece),
    };
    text.split_inclusive([' ', '(']).map(signed).collect()
}

impl Outline {
    /// What the scores of `classifier` by `metric` are called: the metric, or else the classifier.
    pub fn measure_title(&self, classifier: &str, metric: &Metric) -> String {
        metric.heading.map_or_else(|| self.proper_name(classifier), |_| metric_title(metric).to_owned())
    }

    /// The spec's own name for a pattern, or else `words` for it.
    pub fn noise_or(&self, noise: &str, words: fn(&str) -> String) -> String {
        Some(self.proper_name(noise)).filter(|own| own != noise).unwrap_or_else(|| words(noise))
    }

    /// Such as "Yale, salt and pepper 30%".
    pub fn scenario_title(&self, dataset: &str, noise: &str) -> String {
        format!("{}, {}", self.proper_name(dataset), self.noise_or(noise, noise_words))
    }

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

    /// A label hides a pattern's levels, so they follow it, and the kind too unless the label says that.
    pub fn noise_title(&self, noise: &str) -> String {
        match self.proper_name(noise) {
            proper if proper == noise || self.table.names.contains_key(noise) => proper,
            proper if names_its_kind(&proper, noise) => format!("{proper} ({})", noise_levels(noise)),
            proper => format!("{proper} ({noise})"),
        }
    }

    /// Its models, datasets and classifiers, and a pattern of each kind of noise. A sweep is one model.
    pub fn terms(&self) -> Vec<Definition> {
        let term = |name: &str, meaning: Option<String>| {
            Some(Definition { name: name.to_owned(), proper: self.proper_name(name), meaning: meaning? })
        };
        let meaning = |group: &str, kind: &str| GLOSSARY[group].get(kind).map(|[_, meaning]| meaning.clone());
        let models =
            self.models.iter().map(|model| (self.sweep_of(model).unwrap_or(model), model)).unique_by(|(name, _)| *name);
        let models = models.map(|(name, model)| (name, model, self.changes(name, model))).collect_vec();
        // A protocol gives many models one setting, which is said once.
        let is_shared = |(key, value): &Change| {
            let mut values = models.iter().filter_map(|(_, model, _)| self.model.get(*model)?.get(*key));
            values.all(|own| Some(own) == *value)
        };
        let shared = models.iter().flat_map(|(.., changes)| changes).filter(|change| is_shared(change));
        let shared = shared.map(change_text).duplicates().collect_vec();
        let all = (!shared.is_empty()).then(|| format!("each model that has such a setting has {}", listed(&shared)));
        let models = models.iter().map(|(name, model, changes)| {
            let own = listed(changes.iter().map(change_text).filter(|change| !shared.contains(change)));
            term(name, self.model_meaning(name, model, &own))
        });
        let models = models.chain([term("All models", all)]);
        let data = self.data.keys().map(|name| term(name, meaning("data", self.source(name))));
        let classifiers = self.classifier.iter().map(|(name, table)| {
            term(name, meaning("classifier", table.get("kind").and_then(toml::Value::as_str).unwrap_or(name)))
        });
        let patterns = self.contests().into_iter().map(|[_, noise, _]| noise);
        let kinds = patterns.unique_by(|noise| noise.replace(|letter: char| !letter.is_alphabetic(), ""));
        let noise = kinds.map(|noise| term(noise, noise_meaning(noise, &self.proper_name(noise))));
        models.chain(data).chain(noise).chain(classifiers).flatten().collect()
    }

    /// What the kinds of its models are, whatever their settings.
    pub fn kind_terms(&self) -> Vec<Definition> {
        let term = |kind: &str| {
            let [proper, meaning] = GLOSSARY["model"].get(kind)?.clone();
            Some(Definition { name: kind.to_owned(), proper, meaning })
        };
        self.models.iter().map(|model| self.kind(model)).unique().filter_map(term).collect()
    }

    /// The settings of the spec's plain model of the kind of `model`, if that is another than `name`.
    fn plain(&self, name: &str, model: &str) -> Option<&toml::Table> {
        let kind = self.kind(model);
        self.model.get(kind).filter(|_| name != kind && self.kind(kind) == kind)
    }

    /// The kind of `model`, and these `changes`. `name` is that of `model`, or of its sweep.
    fn model_meaning(&self, name: &str, model: &str, changes: &str) -> Option<String> {
        let [proper, meaning] = GLOSSARY["model"].get(self.kind(model))?;
        let base = self.plain(name, model).map_or(meaning.clone(), |_| format!("as {proper}"));
        Some(if changes.is_empty() { base } else { format!("{base}, with {changes}") })
    }

    /// What sets `model` apart: from the spec's plain model of its kind, or else from the defaults.
    fn changes(&self, name: &str, model: &str) -> Vec<Change<'_>> {
        let (kind, plain) = (self.kind(model), self.plain(name, model));
        let mut usual =
            Estimator::new(kind, &Settings::new()).map(|estimator| estimator.settings()).unwrap_or_default();
        usual.extend(settings::resolved(&Treatment::default()));
        usual.extend(plain.into_iter().flatten().map(|(key, value)| (key.clone(), serde_json::json!(value))));
        let swept = self.sweeps.get(name).and_then(|points| points.first()).map(|point| &point.values);
        let changed = self.model.get(model).into_iter().flatten().filter_map(|(key, value)| {
            let differs = usual.get(key).is_some_and(|usual| *usual != serde_json::json!(value));
            let is_told = plain.is_some() || !DETAILS.iter().any(|ending| key.ends_with(ending));
            match swept.is_some_and(|values| values.contains_key(key)) {
                true => Some((key.as_str(), None)),
                false => (differs && is_told).then_some((key.as_str(), Some(value))),
            }
        });
        changed.collect()
    }
}

/// A model's setting, and its value unless it is swept.
type Change<'a> = (&'a str, Option<&'a toml::Value>);

fn change_text((key, value): &Change) -> String {
    match value {
        Some(toml::Value::Float(number)) => format!("{key} = {number:?}"),
        Some(value) => format!("{key} = {value}"),
        None => format!("{key} swept"),
    }
}

/// It does not repeat what the pattern is `called`.
fn noise_meaning(pattern: &str, called: &str) -> Option<String> {
    let part = |part: &str| {
        let (kind, levels) = part.split_once('-').unwrap_or((part, ""));
        let [proper, meaning] = GLOSSARY["noise"].get(kind)?;
        let apart = if levels.contains('-') { ", each level in other images" } else { "" };
        let meaning = meaning.replace("LEVEL", &listed(levels.split('-')));
        let is_said = levels.is_empty() || names_its_kind(called, pattern);
        Some(if is_said { format!("{meaning}{apart}") } else { format!("{proper}, where {meaning}{apart}") })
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
