//! A dataset as a spec or a command names it: a card, or a path to the user's own images.

use std::path::{Path, PathBuf};

use ndarray::ArrayD;
use robust_ntd_data::dataset::{Census, Dataset, Unscaled, class_sizes};
use robust_ntd_data::load::{LOAD_VERSION, Load, OWN_DATA_VERSION};
use robust_ntd_data::picture;
use robust_ntd_data::picture::album::{self, Album};
use robust_ntd_data::prepare::Preparation;
use robust_ntd_data::read::{self, Purpose, file_digest};
use robust_ntd_data::scenario::{schedule::Schedule, split::Split};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::card::{self, Card};
use super::store::{Missing, Staging, Store};
use super::{download, unpack};
use crate::error::{Error, Result, bad_input, refusal, suggest};
use crate::settings::{require, resolved};

/// Where a dataset is and how to read it. Nothing is read until it is asked for.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    /// For the user's own data, a blank card that holds only `load`.
    card: Card,
    own_path: Option<PathBuf>,
    /// A file with lists of the training and the test images.
    index_lists: Option<PathBuf>,
    /// Whether it is read as an [`Album`].
    is_album: bool,
    /// Where the name or the settings may not have done what the user meant.
    notes: Vec<String>,
}

impl Source {
    /// A card, for which one in `cards` wins, or a path from `base`. A card describes its own files,
    /// so of `load` it takes only the keys that say how images are prepared.
    pub fn resolve_in(name_or_path: &str, base: &Path, cards: &Path, load: &Load) -> Result<Self> {
        load.check()?;
        if let Some((name, mut card)) = Card::find(name_or_path.trim(), cards)? {
            let (mut unused, mut notes) = (load.clone(), Vec::new());
            unused.move_preparation(&mut card.load);
            let unused = resolved(&unused);
            if !unused.is_empty() {
                let keys = unused.keys().cloned().collect::<Vec<_>>().join("`, `");
                notes.push(format!("ignored `{keys}`: the card says how `{name}` is read; a file's path takes them"));
            }
            if base.join(name_or_path).exists() {
                notes.push(format!(
                    "read the known dataset `{name}`; for your own of that name, write ./{name_or_path}"
                ));
            }
            return Ok(Self { name, card, own_path: None, index_lists: None, is_album: false, notes });
        }
        let path = crate::paths::follow(base, name_or_path);
        if name_or_path.is_empty() || !path.exists() {
            let (path, remedy) = (path.display(), suggest(name_or_path, card::names(cards)));
            return Err(bad_input!("`{name_or_path}` is no dataset's name, and there is no {path}; {remedy}"));
        }
        // A path such as `.` has no name of its own.
        let named =
            if path.file_name().is_some() { path.clone() } else { path.canonicalize().map_err(Error::io(&path))? };
        let name = if path.is_dir() { named.file_name() } else { named.file_stem() };
        let mut card = Card::default();
        card.load = Load { base: base.to_owned(), ..load.clone() };
        let name = name.map_or("data".into(), |name| name.to_string_lossy().into());
        Ok(Self { name, card, own_path: Some(path), index_lists: None, is_album: false, notes: Vec::new() })
    }

    /// A card, and never a path.
    pub fn named(name: &str, cards: &Path) -> Result<Self> {
        match Card::find(name.trim(), cards)? {
            Some((name, card)) => {
                Ok(Self { name, card, own_path: None, index_lists: None, is_album: false, notes: Vec::new() })
            }
            None => Err(bad_input!("unknown dataset `{name}`; {}", suggest(name, card::names(cards)))),
        }
    }

    /// The built-in cards and those in `cards`, by name.
    pub fn all(cards: &Path) -> Result<Vec<Self>> {
        card::names(cards).iter().map(|name| Self::named(name, cards)).collect()
    }

    /// The same data, with the sides that the lists of indices in `file` give it.
    pub fn with_index_lists(self, file: PathBuf) -> Result<Self> {
        require(file.is_file(), "file", &format!("a file with lists of indices, and there is no {}", file.display()))?;
        Ok(Self { index_lists: Some(file), ..self })
    }

    /// The same data, as pictures of their own size.
    pub fn into_album(self) -> Result<Self> {
        if self.own_path.is_none() && (self.card.file.is_none() || !self.card.load.shape.is_empty()) {
            return Err(bad_input!(
                "`{}` is a stack of samples, and `restore` takes pictures or a cube, such as `kodak`; set another `task`",
                self.name
            ));
        }
        Ok(Self { is_album: true, ..self })
    }

    pub fn is_album(&self) -> bool {
        self.is_album
    }

    /// Whether it is more likely a picture or a few to restore than a set of samples.
    pub fn looks_like_pictures(&self) -> bool {
        self.card.pictures
            || self.own_path.as_ref().is_some_and(|path| read::whole::is_one_picture(path, &self.card.load))
    }

    fn album_path(&self, store: &Store) -> Result<PathBuf> {
        self.present_path(store)?
            .ok_or_else(|| bad_input!("`{}` is built in, and holds no pictures to restore", self.name))
    }

    /// See [`album::shapes`].
    pub fn picture_shapes(&self, store: &Store) -> Result<Vec<(String, [usize; 3])>> {
        album::shapes(&self.album_path(store)?, &self.card.load)
    }

    /// Reads the pictures, and checks them against their card. It does not download.
    pub fn album(&self, store: &Store) -> Result<Album> {
        if self.card.sha256.is_some() {
            self.digest(store)?;
        }
        let mut album = Album::read(&self.album_path(store)?, &self.card.load)?;
        album.notes.extend(self.notes.iter().cloned());
        Ok(album)
    }

    /// The card's name, or the last part of the path. It seeds the split and the noise.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The card, unless this is the user's own data.
    pub fn card(&self) -> Option<&Card> {
        self.own_path.is_none().then_some(&self.card)
    }

    /// Where the user's own data is.
    pub fn own_path(&self) -> Option<&Path> {
        self.own_path.as_deref()
    }

    pub fn split(&self) -> Split {
        self.card.split.clone()
    }

    pub fn schedule(&self) -> Schedule {
        self.card.schedule.clone()
    }

    /// The file or folder that is read. An embedded dataset has none.
    pub fn path(&self, store: &Store) -> Option<PathBuf> {
        self.own_path.clone().or_else(|| Some(store.folder.join(self.card.file.as_ref()?)))
    }

    /// Whether the file at `path` is the data, its labels or its lists of indices, or an image in its folder.
    pub fn holds(&self, store: &Store, path: &Path) -> bool {
        let (Some(data), Ok(path)) = (self.path(store), path.canonicalize()) else { return false };
        let is_it = |file: &PathBuf| file.canonicalize().is_ok_and(|file| file == path);
        let is_image = || image::ImageFormat::from_path(&path).is_ok();
        read::label_files(&data, &self.card.load).iter().chain([&data]).chain(&self.index_lists).any(is_it)
            || is_image() && data.canonicalize().is_ok_and(|folder| path.starts_with(folder))
    }

    pub fn missing(&self, store: &Store) -> Option<Missing> {
        let destination = self.path(store).filter(|path| self.own_path.is_none() && !path.exists())?;
        Some(Missing {
            urls: self.card.url.clone(),
            destination,
            archive: self.card.archive,
            parts: self.card.parts.clone(),
        })
    }

    fn present_path(&self, store: &Store) -> Result<Option<PathBuf>> {
        match self.missing(store) {
            Some(missing) => Err(bad_input!("`{}` is missing; {missing}", self.name)),
            None => Ok(self.path(store)),
        }
    }

    /// Downloads the dataset if it is missing. It appears in the store whole and checked, or not at
    /// all. `progress` gets the bytes so far and, if it is known, their total.
    pub fn fetch(&self, store: &Store, progress: &dyn Fn(download::Download)) -> Result<()> {
        let Some(missing) = self.missing(store) else { return Ok(()) };
        if missing.urls.is_empty() {
            return self.present_path(store).map(drop);
        }
        let fetched = match store.offline {
            true => Err(Error::Input("downloads are off, by --offline or NTD_OFFLINE".to_owned())),
            false => self.download_any(&missing, &store.folder, progress),
        };
        progress(download::Download::Ended(fetched.is_ok()));
        fetched.map_err(|cause| bad_input!("`{}` is missing: {cause}; {missing}", self.name))
    }

    /// Tries the addresses in turn. If all fail, the error has each distinct cause.
    fn download_any(&self, missing: &Missing, folder: &Path, progress: &dyn Fn(download::Download)) -> Result<()> {
        let mut causes = Vec::new();
        for url in &missing.urls {
            match self.download(url, missing, folder, progress) {
                Ok(()) => return Ok(()),
                Err(cause) => causes.push(cause.to_string()),
            }
        }
        causes.dedup();
        Err(Error::Input(causes.join("; at the next address, ")))
    }

    fn download(
        &self,
        url: &str,
        missing: &Missing,
        folder: &Path,
        progress: &dyn Fn(download::Download),
    ) -> Result<()> {
        let scratch = Staging::new(folder).map_err(|error| {
            refusal(folder, format!("cannot be written ({error}), so set NTD_DATA to another folder"))
        })?;
        let mut fetched = scratch.folder.path().join("download");
        if missing.parts.is_empty() {
            download::save(url, &fetched, progress)?;
        }
        for part in &missing.parts {
            std::fs::create_dir_all(&fetched).map_err(Error::io(&fetched))?;
            download::save(&format!("{}/{part}", url.trim_end_matches('/')), &fetched.join(part), progress)?;
        }
        if missing.archive {
            let unpacked = scratch.folder.path().join("unpacked");
            unpack::zip(&fetched, &unpacked)?;
            let inner = unpacked.join(missing.destination.file_name().unwrap_or_default());
            fetched = if inner.exists() { inner } else { unpacked };
        }
        if let Some(cause) = self.mismatch(&read::digest(&fetched, &self.card.load)?) {
            return Err(bad_input!("the download was discarded, because {cause}"));
        }
        match std::fs::rename(&fetched, &missing.destination) {
            // If it exists, another process has fetched it meanwhile.
            Err(error) if !missing.destination.exists() => Err(Error::io(&missing.destination)(error)),
            _ => Ok(()),
        }
    }

    fn mismatch(&self, digest: &str) -> Option<String> {
        let expected = self.card.sha256.as_ref().filter(|expected| *expected != digest)?;
        Some(format!("it is truncated or not the right data: its SHA-256 is {digest}, and the card's is {expected}"))
    }

    /// The SHA-256 of the file or of the folder's images, checked against the card's.
    pub fn digest(&self, store: &Store) -> Result<Option<String>> {
        let Some(path) = self.present_path(store)? else { return Ok(None) };
        let digest = read::digest(&path, &self.card.load)?;
        match self.mismatch(&digest) {
            Some(cause) => {
                read::refuse_pointer_at(&path)?;
                Err(refusal(&path, format!("{cause}; remove it, and run `ntd data fetch {}`", self.name)))
            }
            None => Ok(Some(digest)),
        }
    }

    /// A hash of the data's bytes and of how they are read. It decodes nothing and holds no path.
    pub fn checksum(&self, store: &Store) -> Result<String> {
        let version = if self.card.is_built_in { LOAD_VERSION } else { OWN_DATA_VERSION };
        let mut described = vec![json!(version), json!(self.digest(store)?), json!(self.card.load.hashed())];
        described.extend(self.is_album.then(|| json!(["pictures", picture::VERSION])));
        let labels = self.path(store).map(|path| read::label_files(&path, &self.card.load)).unwrap_or_default();
        for file in labels.iter().chain(&self.index_lists) {
            described.push(json!([file.file_name().unwrap_or_default().to_string_lossy(), file_digest(file)?]));
        }
        Ok(format!("{:x}", Sha256::digest(json!(described).to_string())))
    }

    /// Class sizes and image shape.
    pub fn census(&self, store: &Store) -> Result<Census> {
        self.quick_census(store)?.map_or_else(|| Ok(self.load(store)?.census()), Ok)
    }

    /// The same, if no image need be read for it. A folder's need not, unless duplicates are to be dropped. A dataset that
    /// is missing is counted from its card.
    pub fn quick_census(&self, store: &Store) -> Result<Option<Census>> {
        let load = &self.card.load;
        if let Some(census) =
            self.missing(store).filter(|_| self.index_lists.is_none()).and_then(|_| self.card.census(load))
        {
            return Ok(Some(census));
        }
        let path = self.present_path(store)?.filter(|_| !load.drop_duplicates && self.index_lists.is_none());
        path.and_then(|path| read::quick_census(&path, load)).transpose()
    }

    /// Reads the dataset, and checks it against its card. It does not download.
    pub fn load(&self, store: &Store) -> Result<Dataset> {
        let dataset = Dataset::new(self.read(store, &self.card.load, Purpose::Study)?);
        dataset.check_range(&self.card.load)?;
        let counted = self.card.check_counts(&class_sizes(&dataset.labels));
        counted.map_err(|cause| bad_input!("`{}` {cause}", self.name))?;
        Ok(dataset)
    }

    /// Reads images that need no classes, with the notes on them. Given `like`, they get its size,
    /// colour and divisor, so a value may pass 1. An array that is used as it is has no preparation.
    pub fn images(
        &self,
        store: &Store,
        like: Option<&Preparation>,
    ) -> Result<(ArrayD<f64>, Option<Preparation>, Vec<String>)> {
        let load = like.map_or_else(|| self.card.load.clone(), |like| like.over(&self.card.load));
        load.check()?;
        let is_free = like.is_none() && self.own_path.is_some() && load.only_picks();
        let read = self.read(store, &load, if is_free { Purpose::Array } else { Purpose::Images })?;
        if read.is_as_it_is {
            return Ok((read.images, None, [read.statement, read.notes].concat()));
        }
        let mut dataset = Dataset::new(read);
        let both = "the images of both sides are used here; for one, give its folder, or its variable as --images";
        dataset.notes.extend(dataset.sides.is_some().then(|| both.to_owned()));
        if like.is_none() {
            dataset.check_range(&self.card.load)?;
        }
        Ok((dataset.images, Some(dataset.preparation), dataset.notes))
    }

    fn read(&self, store: &Store, load: &Load, purpose: Purpose) -> Result<Unscaled> {
        if self.card.sha256.is_some() {
            self.digest(store)?;
        }
        let mut read = match self.present_path(store)? {
            None => read::digits(load)?,
            Some(path) => read::read(&path, load, purpose)?,
        };
        if let Some(file) = &self.index_lists {
            let (sides, note) = read::index_lists(file, read.names.len())?;
            read.sides = Some(sides);
            read.notes.push(format!("{}: {note}", file.display()));
        }
        read.notes.extend(self.notes.iter().cloned());
        // A card says how its data is read.
        read.statement.retain(|_| self.own_path.is_some());
        Ok(read)
    }
}
