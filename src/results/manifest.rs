//! `manifest.toml`: the resolved spec, and all else that the results depend on.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::repeat::Repeat;
use crate::error::{Error, Result, damaged, refusal};
use crate::spec::Outline;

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
    /// As it is written. [`super::migrate::read_manifest`] adds what an older format left out.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::refuse_newer(folder)?;
        let path = folder.join(FILE);
        let text = std::fs::read_to_string(&path).map_err(Error::io(&path))?;
        toml::from_str(&text).map_err(|error| damaged(&path, error.message()))
    }

    pub fn text(&self) -> Result<String> {
        toml::to_string(self).map_err(|error| Error::Failed(format!("{FILE}: {error}")))
    }

    pub fn is_of_another_version(&self) -> bool {
        self.program != PROGRAM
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
