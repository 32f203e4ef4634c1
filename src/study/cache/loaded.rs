//! The keys of an outside method's results. What it loads is known only after a run, so the planned key leads to the
//! list of those files, and the results lie under a key that also covers what the files held.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use super::{Cache, Key};
use crate::error::Result;
use crate::outside::Loaded;

fn list_key(planned: Key) -> Key {
    planned.with("loaded")
}

/// Keeps what a run that began at `start` in `folder` has `loaded`, and gives the key for its results.
pub fn record(cache: &Cache, planned: Key, loaded: &Loaded, folder: &Path, start: SystemTime) -> Result<Key> {
    cache.put(list_key(planned), loaded)?;
    let key = planned.with(loaded.digest(folder));
    // After an edit during the run, the results are good for this study, and no later one finds them.
    Ok(if loaded.changed_since(start, folder) { key.with(start) } else { key })
}

/// How a planned fit stands with the files as they are now.
#[derive(Clone, Copy)]
pub struct Found {
    pub key: Key,
    /// Whether all of its inputs are known. `None` if it has not run, or the cache has lost that.
    pub is_known: Option<bool>,
}

/// Looks up many fits, most of which have loaded the same files.
#[derive(Default)]
pub struct Lookup<'a>(HashMap<List<'a>, (String, Option<bool>)>);

/// A method's folder, and the entry that lists what it has loaded.
type List<'a> = (&'a Path, Vec<u8>);

impl<'a> Lookup<'a> {
    pub fn find(&mut self, cache: &Cache, planned: Key, folder: &'a Path) -> Found {
        let list = cache.read(list_key(planned)).unwrap_or_default();
        let (digest, is_known) = self.0.entry((folder, list)).or_insert_with_key(|(_, list)| {
            let loaded = serde_json::from_slice::<Loaded>(list).ok();
            let is_known = loaded.as_ref().map(|loaded| !loaded.is_partial);
            (loaded.unwrap_or_default().digest(folder), is_known)
        });
        Found { key: planned.with(digest), is_known: *is_known }
    }
}
