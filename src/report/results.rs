//! What a study recorded of one spec: its manifest and its runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::grid::Grid;
use super::table::Table;
use crate::csv_text;
use crate::error::{Error, Result};

const MANIFEST: &str = "manifest.toml";
/// The newest format of the manifest, and so of the folder, that this program reads.
const FORMAT: i64 = 1;
pub const RUN_AGAIN: &str = "`ntd run` writes it anew";

#[derive(Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub program: String,
    #[serde(default)]
    pub instruction_set: String,
    /// Where the spec differs from the paper's, in sentences.
    #[serde(default)]
    pub departures: Vec<String>,
    pub spec: Spec,
}

#[derive(Deserialize)]
pub struct Spec {
    pub task: Task,
    pub models: Vec<String>,
    pub seeds: Vec<u64>,
    pub published: Option<String>,
    pub table: Layout,
    #[serde(default)]
    pub data: Settings,
    #[serde(default)]
    pub model: Settings,
    #[serde(default)]
    pub classifier: Settings,
}

/// Resolved settings, by the name of a dataset, model or classifier.
pub type Settings = BTreeMap<String, toml::Table>;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    Classify,
    Reconstruct,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    Noise,
    Model,
}

#[derive(Deserialize)]
pub struct Layout {
    pub rows: Rows,
    #[serde(default)]
    pub spread: bool,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

/// A row of `runs.csv`.
#[derive(Deserialize)]
pub struct Run {
    pub dataset: String,
    pub noise: String,
    pub model: String,
    pub classifier: String,
    pub seed: u64,
    pub status: String,
    pub accuracy: Option<f64>,
    pub train_error: Option<f64>,
    pub test_error: Option<f64>,
    #[serde(default)]
    pub rank: String,
    pub on_edge: Option<bool>,
    pub train_samples: Option<f64>,
    pub pixels: Option<f64>,
    pub train_l1_error: Option<f64>,
    pub test_l1_error: Option<f64>,
    pub radius: Option<f64>,
    #[serde(default)]
    pub message: String,
}

impl Run {
    pub fn is_done(&self) -> bool {
        self.status == "ok"
    }
}

/// A row of `objective.csv` or `iteration-times.csv`.
#[derive(Deserialize)]
pub struct Step {
    pub dataset: String,
    pub noise: String,
    pub model: String,
    pub seed: u64,
    pub iteration: usize,
    #[serde(alias = "objective", alias = "seconds")]
    pub value: f64,
}

impl Step {
    /// The steps of each fit.
    pub fn fits(steps: &[Self]) -> impl Iterator<Item = &[Self]> {
        steps.chunk_by(|before, after| after.iteration > before.iteration)
    }
}

pub struct Results {
    /// The folder's name, which is the spec's.
    pub name: String,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub runs: Vec<Run>,
    pub published: Option<Grid>,
    pub table: Table,
}

impl Results {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let runs = read_rows(&folder.join("runs.csv"))?;
        let published = manifest.published(folder)?;
        let table = Table::new(&manifest.spec, &runs, published.as_ref());
        Ok(Self { name: folder_name(folder), folder: folder.to_owned(), manifest, runs, published, table })
    }

    /// The rows of a file that a spec records only on request.
    pub fn details<T: DeserializeOwned>(&self, file: &str) -> Result<Vec<T>> {
        let path = self.folder.join(file);
        if path.exists() { read_rows(&path) } else { Ok(Vec::new()) }
    }

    /// What the model called `name` is a variant of.
    pub fn kind<'a>(&'a self, name: &'a str) -> &'a str {
        setting(&self.manifest.spec.model, name, "kind").unwrap_or(name)
    }

    /// A model's place in the spec's list.
    pub fn model_position(&self, name: &str) -> Option<usize> {
        self.manifest.spec.models.iter().position(|model| model == name)
    }

    pub fn label<'a>(&'a self, name: &'a str) -> &'a str {
        self.manifest.spec.table.labels.get(name).map_or(name, String::as_str)
    }
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let damaged =
            |error: toml::de::Error| Error::Input(format!("{}: {}; {RUN_AGAIN}", path.display(), error.message()));
        let table: toml::Table = std::fs::read_to_string(&path).map_err(Error::io(&path))?.parse().map_err(damaged)?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(format) if format > FORMAT => Err(Error::Input(format!(
                "{}: these results have format {format}, and this program reads up to {FORMAT}; update it",
                path.display()
            ))),
            _ => table.try_into().map_err(damaged),
        }
    }

    /// The table that the spec compares with: a built-in one, or the copy in `folder`.
    pub fn published(&self, folder: &Path) -> Result<Option<Grid>> {
        let read = |name: &String| Grid::built_in(name).map_or_else(|| Grid::read(&folder.join(name)), Ok);
        self.spec.published.as_ref().map(read).transpose()
    }
}

pub fn setting<'a>(settings: &'a Settings, name: &str, key: &str) -> Option<&'a str> {
    settings.get(name)?.get(key)?.as_str()
}

pub fn holds_results(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
}

pub fn folder_name(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    whole.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `folder` if it holds one spec's results, or else those of its folders that do, in natural order.
pub fn spec_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    if holds_results(folder) {
        return Ok(vec![folder.to_owned()]);
    }
    let none = |cause: &str| {
        Error::Input(format!(
            "{}: {cause}; name the folder that `ntd run` wrote to, or start with `ntd run demo`",
            folder.display()
        ))
    };
    let entries = std::fs::read_dir(folder).map_err(|error| none(&error.to_string()))?;
    let mut folders: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| holds_results(path)).collect();
    folders.sort_by(|left, right| natord::compare(&left.to_string_lossy(), &right.to_string_lossy()));
    if folders.is_empty() { Err(none("no results are here")) } else { Ok(folders) }
}

fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = csv_text::read(path).and_then(|(_, rows)| rows.into_iter().collect());
    rows.map_err(|error| Error::Input(format!("{}: {error}; {RUN_AGAIN}", path.display())))
}
