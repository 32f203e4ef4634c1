//! The folder in which downloaded datasets are kept.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::atomic::PARTIAL_PREFIX;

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

/// A hidden folder in the store for one download, removed when it is dropped.
pub(super) struct Staging {
    /// Locked while the download lives.
    _claim: File,
    pub folder: tempfile::TempDir,
}

impl Staging {
    /// Also removes the folders of downloads that were killed.
    pub fn new(store: &Path) -> std::io::Result<Self> {
        const CLAIM: &str = "claim";
        std::fs::create_dir_all(store)?;
        for entry in std::fs::read_dir(store)?.flatten() {
            let is_abandoned = || File::open(entry.path().join(CLAIM)).is_ok_and(|claim| claim.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX) && is_abandoned() {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        let folder = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempdir_in(store)?;
        let claim = tempfile::NamedTempFile::new_in(&folder)?;
        // Locked before others can see it. Where the file system has no locks, nothing counts as abandoned.
        let _ = claim.as_file().lock();
        Ok(Self { _claim: claim.persist(folder.path().join(CLAIM))?, folder })
    }
}

/// A dataset that is not in the store.
#[derive(Clone, Debug, PartialEq)]
pub struct Missing {
    /// The card's addresses, if it gives any.
    pub urls: Vec<String>,
    pub destination: PathBuf,
    /// Whether the address is that of an archive, which unpacks to `destination`.
    pub archive: bool,
    /// The files of that folder, if each has an address of its own.
    pub parts: Vec<String>,
}

/// What to do by hand.
impl std::fmt::Display for Missing {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (url, destination) = (self.urls.join(" or "), self.destination.display());
        match (url.is_empty(), self.archive) {
            (true, _) => write!(f, "its card gives no address, so put it at {destination}"),
            _ if !self.parts.is_empty() => {
                let (first, last) = (&self.parts[0], &self.parts[self.parts.len() - 1]);
                write!(f, "download the files {first} to {last} from {url} into the folder {destination}")
            }
            (false, true) => write!(f, "download {url} and unpack it as {destination}"),
            (false, false) => write!(f, "download {url} and save it as {destination}"),
        }
    }
}
