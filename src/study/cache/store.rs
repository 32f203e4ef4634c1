//! A folder of entries by key, which several processes may share. An entry is its SHA-256, then
//! its bytes; one that is damaged counts as absent.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use super::key::Key;
use crate::atomic;
use crate::error::{Result, bad_input};

pub struct Cache {
    folder: PathBuf,
    pub instruction_set: &'static str,
    /// Locked in shared mode, to show others that partial files here may still be in use: version 0.1.0 knows no other lock.
    /// Without it, nothing is written.
    presence: Option<File>,
}

impl Cache {
    /// Opens or creates the cache, and clears what killed runs left if nobody else is using it.
    pub fn open(folder: &Path) -> Result<Self> {
        let presence = atomic::lock_file(folder)?;
        if presence.try_lock().is_ok() {
            atomic::remove_partial_files(folder);
            let _ = presence.unlock();
        }
        // Where a network file system has no locks, nobody gets the exclusive one either.
        let _ = presence.lock_shared();
        Ok(Self { presence: Some(presence), ..Self::read_only(folder) })
    }

    /// A cache that drops whatever is put into it.
    pub fn read_only(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), instruction_set: instruction_set(), presence: None }
    }

    /// The last digits of results depend on the vector instructions, so each kind of processor has entries of its own.
    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(key.with(self.instruction_set).to_string())
    }

    /// An entry that cannot be removed stays.
    pub fn remove(&self, key: Key) {
        if self.presence.is_some() {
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
        if self.presence.is_none() {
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

/// The widest vectors that the kernels use here.
fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    match pulp::Arch::new() {
        pulp::Arch::V4(_) => return "x86_64 AVX-512",
        pulp::Arch::V3(_) => return "x86_64 AVX2",
        _ => {}
    }
    std::env::consts::ARCH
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

    #[test]
    fn partial_files_are_cleared_only_when_nobody_else_has_the_cache_open() {
        let folder = tempfile::tempdir().unwrap();
        let partial = folder.path().join(format!("{}x", atomic::PARTIAL_PREFIX));
        let first = Cache::open(folder.path()).unwrap();
        std::fs::write(&partial, "half").unwrap();
        let second = Cache::open(folder.path()).unwrap();
        assert!(partial.exists());
        // Unlocked by hand: a process that another test is just starting may hold copies of the handles.
        for cache in [first, second] {
            cache.presence.unwrap().unlock().unwrap();
        }
        Cache::open(folder.path()).unwrap();
        assert!(!partial.exists());
    }
}
