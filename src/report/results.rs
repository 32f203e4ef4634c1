//! What a study recorded of one spec: its manifest and its runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::grid::Grid;
use super::table::Table;
use crate::error::{Error, Result};

pub const MANIFEST: &str = "manifest.toml";
/// The newest format of the manifest, and so of the folder, that this program reads.
const FORMAT: i64 = 1;
const RUN_AGAIN: &str = "`ntd run` writes it anew";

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
    pub iterations: Option<usize>,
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
        let manifest = read_manifest(&folder.join(MANIFEST))?;
        let runs = read_rows(&folder.join("runs.csv"))?;
        let published = match &manifest.spec.published {
            Some(name) => Some(Grid::built_in(name).map_or_else(|| Grid::read(&folder.join(name)), Ok)?),
            None => None,
        };
        let table = Table::new(&manifest.spec, &runs, published.as_ref());
        let whole = folder.canonicalize().map_err(Error::io(folder))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, folder: folder.to_owned(), manifest, runs, published, table })
    }
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    let damaged =
        |error: toml::de::Error| Error::Input(format!("{}: {}; {RUN_AGAIN}", path.display(), error.message()));
    let table: toml::Table = std::fs::read_to_string(path).map_err(Error::io(path))?.parse().map_err(damaged)?;
    match table.get("format").and_then(toml::Value::as_integer) {
        Some(format) if format > FORMAT => Err(Error::Input(format!(
            "{}: these results have format {format}, and this program reads up to {FORMAT}; update it",
            path.display()
        ))),
        _ => table.try_into().map_err(damaged),
    }
}

fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let rows: csv::Result<Vec<T>> = csv::Reader::from_reader(file).into_deserialize().collect();
    rows.map_err(|error| Error::Input(format!("{}: {error}; {RUN_AGAIN}", path.display())))
}
