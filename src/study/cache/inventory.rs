//! What a cache holds, and making it smaller.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result, refusal};
use crate::ownership::start;

/// Entries up to this size are scores and facts, which spare the most work for their room. Larger ones are models.
const SMALL: u64 = 16 << 10;

/// The entries of a cache, in the order in which they are given up: the large ones first, each kind from the oldest on.
pub struct Inventory(Vec<Entry>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_small: bool,
    written: Option<SystemTime>,
    bytes: u64,
    path: PathBuf,
}

impl Inventory {
    /// Only files that are named as keys and start as entries count, so that nothing else is ever removed.
    pub fn read(folder: &Path) -> Result<Self> {
        if !folder.join(".lock").exists() {
            return Err(refusal(folder, "there is no cache here; name it with --cache, as in `--cache OUT/.cache`"));
        }
        let is_key = |name: &[u8]| name.len() == 32 && name.iter().all(u8::is_ascii_hexdigit);
        let files = std::fs::read_dir(folder).map_err(Error::io(folder))?.flatten();
        let mut entries = Vec::from_iter(files.filter_map(|file| {
            let found = file.metadata().ok().filter(|found| found.is_file())?;
            let (bytes, written) = (found.len(), found.modified().ok());
            let entry = Entry { is_small: bytes <= SMALL, written, bytes, path: file.path() };
            (is_key(file.file_name().as_encoded_bytes()) && is_entry(&start(&entry.path))).then_some(entry)
        }));
        entries.sort();
        Ok(Self(entries))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|entry| entry.bytes).sum()
    }

    /// Removes entries until at most `keep` bytes are left, and returns those that it removed.
    pub fn prune(&mut self, keep: u64) -> Result<Self> {
        let (mut left, mut count) = (self.bytes(), 0);
        for entry in &self.0 {
            if left <= keep {
                break;
            }
            std::fs::remove_file(&entry.path).map_err(Error::io(&entry.path))?;
            (left, count) = (left - entry.bytes, count + 1);
        }
        Ok(Self(self.0.drain(..count).collect()))
    }
}

/// Whether a file's `start` is a checksum, which is no text, and then an archive or JSON.
fn is_entry(start: &[u8]) -> bool {
    let Some((checksum, content @ [_, ..])) = start.split_first_chunk::<32>() else { return false };
    let json = || serde_json::from_slice::<serde::de::IgnoredAny>(content);
    str::from_utf8(checksum).is_err()
        && (content.starts_with(b"PK\x03\x04") || json().err().is_none_or(|error| error.is_eof()))
}
