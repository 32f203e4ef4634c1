//! A folder of entries by key, which several processes may share. An entry is its SHA-256, then
//! its bytes; one that is damaged counts as absent.

use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use super::key::Key;
use crate::atomic;
use crate::error::{Result, bad_input};
use crate::tensor::lane::instruction_set;

pub struct Cache {
    folder: PathBuf,
    pub instruction_set: &'static str,
    is_writable: bool,
}

impl Cache {
    /// Opens or creates the cache, and clears what killed runs left.
    pub fn open(folder: &Path) -> Result<Self> {
        // The file marks the folder as a cache, and shows that it can be written.
        atomic::lock_file(folder)?;
        atomic::remove_partial_files(folder);
        Ok(Self { is_writable: true, ..Self::read_only(folder) })
    }

    /// A cache that drops whatever is put into it.
    pub fn read_only(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), instruction_set: instruction_set(), is_writable: false }
    }

    /// The last digits of results depend on the vector instructions, so each kind of processor has entries of its own.
    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(key.with(self.instruction_set).to_string())
    }

    /// An entry that cannot be removed stays.
    pub fn remove(&self, key: Key) {
        if self.is_writable {
            let _ = std::fs::remove_file(self.path(key));
        }
    }

    pub fn read(&self, key: Key) -> Option<Vec<u8>> {
        let mut bytes = std::fs::read(self.path(key)).ok()?;
        let (stored, content) = bytes.split_first_chunk()?;
        (*stored == checksum(key, content)).then_some(())?;
        bytes.drain(..32);
        Some(bytes)
    }

    pub fn write(&self, key: Key, content: &[u8]) -> Result<()> {
        if !self.is_writable {
            return Ok(());
        }
        atomic::write(&self.path(key), &[&checksum(key, content), content].concat()).map_err(|error| {
            bad_input!(
                "cannot write to the cache: {error}; free some space or pass `--cache DIR`, and run again to resume"
            )
        })
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        serde_json::from_slice(&self.read(key)?).ok()
    }

    pub fn put(&self, key: Key, entry: &impl Serialize) -> Result<()> {
        self.write(key, &serde_json::to_vec(entry).expect("entries hold plain values"))
    }
}

/// Covers the key too, so that an entry under another's name is refused.
fn checksum(key: Key, content: &[u8]) -> [u8; 32] {
    Sha256::new_with_prefix(key.to_string()).chain_update(content).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_that_is_cut_changed_or_misplaced_is_absent() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let (key, other) = (Key::dataset("a"), Key::dataset("b"));
        cache.put(key, &0.25).unwrap();
        assert_eq!(cache.get(key), Some(0.25));
        assert_eq!(Cache { instruction_set: "another", ..Cache::read_only(folder.path()) }.read(key), None);

        let path = cache.path(key);
        let whole = std::fs::read(&path).unwrap();
        std::fs::write(cache.path(other), &whole).unwrap();
        assert_eq!(cache.read(other), None);
        for position in 0..whole.len() {
            std::fs::write(&path, &whole[..position]).unwrap();
            assert_eq!(cache.read(key), None);
            let mut changed = whole.clone();
            changed[position] ^= 1;
            std::fs::write(&path, changed).unwrap();
            assert_eq!(cache.read(key), None);
        }
    }
}
