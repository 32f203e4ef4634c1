//! `manifest.toml`: the resolved spec, and all else that the results depend on.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::repeat::Repeat;
use super::runs::{Converged, Run};
use crate::error::{Error, Result, damaged, refusal};
use crate::spec::{Outline, paper};

pub const FILE: &str = "manifest.toml";
/// The format of the whole folder: the one that this program writes, and the newest that it reads.
pub const FORMAT: i64 = 3;
pub const PROGRAM: &str = concat!("ntd ", env!("CARGO_PKG_VERSION"));

pub const CHECKSUMS_COVER: &str = "Each checksum is a SHA-256 of three things: the SHA-256 of the dataset's file, or of the \
    images in its folder; its `load` settings; and the version of the reader. So it is not what sha256sum prints for \
    the file. The split and the noise come later, and are in each run's `inputs`.";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub format: i64,
    #[serde(default)]
    pub program: String,
    #[serde(default)]
    pub instruction_set: String,
    /// Where the spec differs from that of its built-in published table, in sentences.
    #[serde(default)]
    pub departures: Vec<String>,
    /// [`CHECKSUMS_COVER`], for a reader.
    #[serde(default)]
    pub checksums_cover: String,
    /// By the dataset's name in the spec.
    #[serde(default)]
    pub checksums: BTreeMap<String, String>,
    /// Format 1 did not say.
    pub repeat: Option<Repeat>,
    pub spec: Outline,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::refuse_newer(folder)?;
        let path = folder.join(FILE);
        let text = std::fs::read_to_string(&path).map_err(Error::io(&path))?;
        let mut manifest: Self = toml::from_str(&text).map_err(|error| damaged(&path, error.message()))?;
        if manifest.spec.name.is_empty() {
            manifest.spec.name = folder_name(folder);
        }
        // Before a manifest named the rule for white, that was the largest value.
        for table in manifest.spec.data.values_mut() {
            if let toml::Value::Table(load) = table.entry("load").or_insert(toml::Table::new().into()) {
                load.entry("white").or_insert("largest".into());
            }
        }
        if manifest.format < 2 {
            manifest.spec.papers = paper::of_format_1(&manifest.spec)?;
        }
        Ok(manifest)
    }

    pub fn is_of_another_version(&self) -> bool {
        self.program != PROGRAM
    }

    /// One of the folder's runs, with what its format left out. Format 1 did not record how a fit ended. But one that
    /// has a tolerance, and used all its iterations, met its cap.
    pub fn complete(&self, run: Run) -> Run {
        let capped = || {
            let settings = self.spec.model.get(&run.model).filter(|settings| settings.contains_key("tolerance"))?;
            let cap = settings.get("max_iterations")?.as_integer()?;
            (self.format < 2 && run.iterations? as i64 >= cap).then_some(Converged::No)
        };
        Run { converged: run.converged.or_else(capped), ..run }
    }

    /// What `dataset` is a variant of. Sources that give the same images go by the name of the first.
    pub fn source<'a>(&'a self, dataset: &'a str) -> &'a str {
        let own = self.spec.source(dataset);
        let is_own =
            |checksum| self.checksums.iter().any(|(name, its)| its == checksum && self.spec.source(name) == own);
        self.checksums.iter().find(|(_, checksum)| is_own(*checksum)).map_or(own, |(name, _)| self.spec.source(name))
    }

    /// Results in a newer format are neither read nor replaced.
    pub fn refuse_newer(folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        let table: toml::Table = std::fs::read_to_string(&path).unwrap_or_default().parse().unwrap_or_default();
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(format) if format > FORMAT => Err(refusal(
                &path,
                format!(
                    "these results have format {format}, and this program knows up to {FORMAT}; update it, or name another folder"
                ),
            )),
            _ => Ok(()),
        }
    }
}

pub fn folder_name(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    whole.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
