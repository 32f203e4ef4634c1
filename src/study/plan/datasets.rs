//! The datasets of one process, each hashed once, and read only if there is work to do on it.

use std::collections::HashMap;

use crate::data::picture::album::Album;
use crate::data::{Census, Dataset, Source, Store};
use crate::error::{Result, bad_input};
use crate::spec::Data;
use crate::study::cache::{Cache, Key};
use crate::study::run::guard::timed;

pub struct Datasets<'a> {
    store: &'a Store,
    /// By [`identity`].
    checksums: HashMap<String, String>,
    censuses: HashMap<String, Census>,
    /// By checksum.
    loaded: HashMap<String, Loaded>,
    /// The last that was read for its census, with its checksum and the seconds that reading took.
    counted: Option<(String, Dataset, f64)>,
}

pub enum Loaded {
    Samples(Box<Dataset>),
    Pictures(Album),
}

/// Equal for sources that are the same files, read in the same way.
fn identity(source: &Source) -> String {
    format!("{source:?}")
}

fn census_key(checksum: &str) -> Key {
    Key::dataset(checksum).with("outline")
}

impl<'a> Datasets<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, checksums: HashMap::new(), censuses: HashMap::new(), loaded: HashMap::new(), counted: None }
    }

    pub fn checksum(&mut self, source: &Source) -> Result<String> {
        if let Some(checksum) = self.checksums.get(&identity(source)) {
            return Ok(checksum.clone());
        }
        let checksum = source.checksum(self.store)?;
        self.checksums.insert(identity(source), checksum.clone());
        Ok(checksum)
    }

    /// From the cache, if the files with this `checksum` have been read before.
    pub fn census(&mut self, source: &Source, checksum: Option<&str>, cache: &Cache) -> Result<Census> {
        let Some(checksum) = checksum else { return source.census(self.store) };
        if let Some(census) = self.censuses.get(&identity(source)) {
            return Ok(census.clone());
        }
        let census = match cache.get(census_key(checksum)) {
            Some(census) => census,
            None => source.quick_census(self.store)?.map_or_else(|| self.count(source, checksum), Ok)?,
        };
        self.censuses.insert(identity(source), census.clone());
        Ok(census)
    }

    /// Reads `source` for its census, and keeps it for [`Self::load`].
    fn count(&mut self, source: &Source, checksum: &str) -> Result<Census> {
        let mut seconds = 0.0;
        self.counted = None;
        let dataset = timed(&mut seconds, || source.load(self.store))?;
        Ok(self.counted.insert((checksum.to_owned(), dataset, seconds)).1.census())
    }

    /// Keeps the dataset that was read for its census only if it `is_needed`. Returns the bytes that it then takes.
    pub fn keep_if(&mut self, is_needed: impl Fn(&str) -> bool) -> u64 {
        self.counted.take_if(|(checksum, ..)| !is_needed(checksum));
        self.counted.as_ref().map_or(0, |(_, dataset, _)| (dataset.images.len() * size_of::<f64>()) as u64)
    }

    pub fn picture_shapes(&self, source: &Source) -> Result<Vec<(String, [usize; 3])>> {
        source.picture_shapes(self.store)
    }

    /// Reads `data` unless it is in memory, and gives what came up in reading it. The seconds that
    /// this took go into the cache, under the dataset's key.
    pub fn load(&mut self, data: &Data, checksum: &str, cache: &Cache) -> Result<Vec<String>> {
        if self.loaded.contains_key(checksum) {
            return Ok(Vec::new());
        }
        let (counted, mut seconds) = match self.counted.take_if(|(counted, ..)| counted == checksum) {
            Some((_, dataset, seconds)) => (Some(dataset), seconds),
            None => (None, 0.0),
        };
        let loaded = timed(&mut seconds, || match data.source.is_album() {
            true => data.source.album(self.store).map(Loaded::Pictures),
            false => {
                counted.map_or_else(|| data.source.load(self.store), Ok).map(|dataset| Loaded::Samples(dataset.into()))
            }
        })?;
        // Files that a card pins have just been checked against it.
        let pinned = data.source.card().is_some_and(|card| card.sha256.is_some());
        if !pinned && data.source.checksum(self.store)? != checksum {
            return Err(bad_input!("the files of `{}` changed during the run; run again", data.name));
        }
        cache.put(Key::dataset(checksum), &seconds)?;
        match self.loaded.entry(checksum.to_owned()).or_insert(loaded) {
            Loaded::Samples(dataset) => {
                cache.put(census_key(checksum), &dataset.census()).map(|()| dataset.notes.clone())
            }
            Loaded::Pictures(album) => Ok(album.notes.clone()),
        }
    }

    /// A dataset that has been loaded.
    pub fn get(&self, checksum: &str) -> &Loaded {
        &self.loaded[checksum]
    }
}
