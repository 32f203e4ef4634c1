//! The folder in which downloaded datasets are kept.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Where the cards' files are. Only a download writes there, so it may be read-only.
#[derive(Clone, Debug)]
pub struct Store {
    pub folder: PathBuf,
    /// Whether downloads are forbidden.
    pub offline: bool,
}

impl Store {
    /// By `NTD_DATA` and `NTD_OFFLINE`; the default folder is in the user's cache.
    pub fn from_env(offline_flag: bool) -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let cache = || dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("robust-ntd");
        let is_on =
            |value: std::ffi::OsString| !["0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no));
        Self {
            folder: variable("NTD_DATA").map_or_else(cache, PathBuf::from),
            offline: offline_flag || variable("NTD_OFFLINE").is_some_and(is_on),
        }
    }
}

/// A dataset that is not in the store.
#[derive(Clone, Debug, PartialEq)]
pub struct Missing {
    /// Empty if the card gives no address.
    pub url: String,
    pub destination: PathBuf,
    /// Whether the address is that of an archive, which unpacks to `destination`.
    pub archive: bool,
}

/// What to do by hand.
impl std::fmt::Display for Missing {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (url, destination) = (&self.url, self.destination.display());
        match (url.is_empty(), self.archive) {
            (true, _) => write!(f, "its card gives no address, so put it at {destination}"),
            (false, true) => write!(f, "download {url} and unpack it as {destination}"),
            (false, false) => write!(f, "download {url} and save it as {destination}"),
        }
    }
}

/// A file's SHA-256, in hexadecimal.
pub fn file_digest(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let mut hash = Sha256::new();
    std::io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut hash).map_err(Error::io(path))?;
    Ok(format!("{:x}", hash.finalize()))
}
