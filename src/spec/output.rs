//! What a spec says about its results: `published`, `[table]` and `[record]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::classifier::Scorer;
use super::data::{Data, Noise};
use super::document::place;
use super::model::ModelSpec;
use super::node::Node;
use super::outline::{Layout, Rows};
use super::written::{self, Name};
use crate::builtin::{CARDS, TABLES};
use crate::data::Pattern;
use crate::error::{Result, suggest};
use crate::score::Task;

/// The most decimals that a table shows.
const MOST_DIGITS: usize = 12;

/// The table to compare with.
pub enum Published {
    BuiltIn(&'static str),
    /// The user's own file, and its content.
    File(PathBuf, Vec<u8>),
}

impl Published {
    /// The name under which a user's own table is kept beside the results.
    pub const COPY: &str = "published.csv";

    pub fn read(Name(name): &Name, node: &Node, folder: &Path) -> Result<Self> {
        if let Some((name, _)) = TABLES.find(name) {
            return Ok(Self::BuiltIn(name));
        }
        let path = node.base(folder).join(name);
        std::fs::read(&path).map(|bytes| Self::File(path.clone(), bytes)).map_err(|error| {
            let remedy = suggest(name, TABLES.names());
            node.error(format!("`{name}` is no published table; {remedy}\nas a file, {}: {error}", path.display()))
        })
    }
}

impl Layout {
    pub fn read(table: &written::Table, node: &Node, data: &[Data], models: &[ModelSpec]) -> Result<Self> {
        let patterns = data.iter().flat_map(|data| &data.noise).map(|noise| &noise.name);
        let names: Vec<&String> = patterns.chain(models.iter().map(|model| &model.name)).collect();
        let mut labels = BTreeMap::<String, String>::new();
        for (key, Name(label)) in &table.labels {
            let entry = node.get("labels").get(key);
            let pattern = key.parse::<Pattern>().map(|pattern| pattern.to_string()).ok();
            match names.iter().find(|name| name.to_lowercase() == *key || Some(**name) == pattern.as_ref()) {
                Some(name) => {
                    let taken = |other: &&String| {
                        other != name && labels.get(*other).unwrap_or(*other).to_lowercase() == label.to_lowercase()
                    };
                    if names.iter().any(taken) {
                        return Err(entry.error(format!("two rows would be called `{label}`; choose another label")));
                    }
                    labels.insert((*name).clone(), label.clone());
                }
                None if may_be_cut(&entry, key, pattern.is_some()) => {}
                None if node.document.has(&place(&["model", key])) => {}
                None => return Err(entry.error(format!("no row is called `{key}`; {}", suggest(key, &names)))),
            }
        }
        let known = names.into_iter().chain(data.iter().map(|data| &data.name));
        let names = read_names(&table.names, &node.get("names"), &Vec::from_iter(known))?;
        if table.digits.is_some_and(|digits| digits > MOST_DIGITS) {
            return Err(node.get("digits").error(format!("`digits` must be from 0 to {MOST_DIGITS}")));
        }
        let written::Table { rows, spread, time, digits, recommend, .. } = *table;
        Ok(Self { rows, spread, time, digits, recommend, labels, names })
    }

    /// Refuses names that would join into one column's name in two ways, as `a_b` and `c` do with `a` and `b_c`.
    pub fn check_columns(
        &self,
        root: &Node,
        task: Task,
        data: &[Data],
        models: &[ModelSpec],
        scorers: &[Scorer],
    ) -> Result<()> {
        let label = |name: &String| self.labels.get(name).unwrap_or(name).clone();
        let headings = task.metrics().iter().filter_map(|metric| metric.heading);
        let measures = headings.chain(scorers.iter().map(|scorer| scorer.name.as_str()));
        let rests: Vec<Vec<String>> = match self.rows {
            Rows::Noise => models.iter().map(|model| vec![label(&model.name)]).collect(),
            Rows::Model => {
                let scenarios = data.iter().flat_map(|data| data.noise.iter().map(move |noise| (data, noise)));
                scenarios.map(|(data, noise)| vec![data.name.clone(), label(&noise.name)]).collect()
            }
        };
        let columns = measures.cartesian_product(&rests).map(|(measure, rest)| format!("{measure}_{}", rest.join("_")));
        match columns.duplicates().next() {
            Some(name) => {
                Err(root.error(format!("two columns would be called `{name}`; write `-` for a `_` in one name")))
            }
            None => Ok(()),
        }
    }
}

/// Whether `--set` may have taken the row `key` out of the spec, and left its label at `entry` behind.
fn may_be_cut(entry: &Node, key: &str, is_pattern: bool) -> bool {
    let document = entry.document;
    let is_edited = |keys: &[&str]| document.is_edited(&place(keys));
    let mut tables = document.root["data"].as_object().into_iter().flat_map(|tables| tables.keys());
    let is_cut = match is_pattern {
        true => {
            is_edited(&["noise"]) || is_edited(&["dataset"]) || tables.any(|name| is_edited(&["data", name, "noise"]))
        }
        false => is_edited(&["models"]) && crate::model::kinds::names().any(|kind| kind == key),
    };
    is_cut && !document.is_edited(&entry.place)
}

/// `[table.names]`. It may name what `--set` has taken out of the spec.
fn read_names(names: &BTreeMap<String, Name>, node: &Node, known: &[&String]) -> Result<BTreeMap<String, String>> {
    let read = |(key, Name(name)): (&String, &Name)| {
        let is_defined = ["model", "classifier", "data"].iter().any(|table| node.document.has(&place(&[table, key])));
        let kinds = crate::model::kinds::names().chain(crate::outside::KINDS).chain(crate::score::classify::kinds());
        let is_built_in =
            kinds.chain(["kmeans"]).chain(CARDS.names()).any(|name| name == key) || key.parse::<Pattern>().is_ok();
        if !is_defined && !is_built_in && !known.iter().any(|name| name.to_lowercase() == *key) {
            return Err(node.get(key).error(format!("nothing in the spec is called `{key}`; {}", suggest(key, known))));
        }
        Ok((key.clone(), name.clone()))
    };
    names.iter().map(read).collect()
}

/// `[record]`: what to keep besides the scores.
pub struct Extras {
    pub objective: Patterns,
    pub embedding: Patterns,
    pub images: Patterns,
}

pub enum Patterns {
    All,
    Only(Vec<Noise>),
}

impl Patterns {
    fn read(given: Option<&written::Patterns>, node: &Node) -> Result<Self> {
        let names = match given {
            Some(written::Patterns::All(true)) => return Ok(Self::All),
            Some(written::Patterns::All(false)) | None => &[],
            Some(written::Patterns::One(name)) => std::slice::from_ref(name),
            Some(written::Patterns::Several(names)) => names,
        };
        names.iter().enumerate().map(|(index, name)| Noise::read(name, &node.item(index))).try_collect().map(Self::Only)
    }

    pub fn has(&self, noise: &Noise) -> bool {
        match self {
            Self::All => true,
            Self::Only(patterns) => patterns.iter().any(|pattern| pattern.name == noise.name),
        }
    }
}

impl Extras {
    pub fn read(record: &written::Record, node: &Node, task: Task) -> Result<Self> {
        let usual = written::Patterns::All(task == Task::Restore);
        Ok(Self {
            objective: Patterns::read(record.objective.as_ref(), &node.get("objective"))?,
            embedding: Patterns::read(
                record.embedding.as_ref().filter(|_| task != Task::Restore),
                &node.get("embedding"),
            )?,
            images: Patterns::read(record.images.as_ref().or(Some(&usual)), &node.get("images"))?,
        })
    }

    /// The patterns that it names.
    pub fn named(&self) -> impl Iterator<Item = &Noise> {
        [&self.embedding, &self.images, &self.objective].into_iter().flat_map(|patterns| match patterns {
            Patterns::All => &[],
            Patterns::Only(named) => named.as_slice(),
        })
    }
}
