//! The files that a method has really loaded, as each Python process among its own reports them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::data::file_digest;

const WATCHER: &str = include_str!("sitecustomize.py");
/// What lies here is the state of the machine, and no input.
const SYSTEM: [&str; 3] = ["/proc", "/sys", "/dev"];
/// The most entries of a folder that are followed.
const FOLDER_ENTRIES: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Loaded {
    /// From the method's folder, if they lie in it. A file that it looked for in vain counts too.
    pub files: BTreeSet<PathBuf>,
    /// The folders that its settings name.
    pub folders: BTreeSet<PathBuf>,
    /// Whether a program took part whose inputs cannot be known.
    pub is_partial: bool,
}

/// A line of a report starts with one of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Notice {
    Watching,
    Read,
    Wrote,
    /// The user's code has started another program.
    Started,
}

thread_local! {
    /// What the runs on this thread have loaded. One fit makes many where it is tuned.
    static SO_FAR: RefCell<Loaded> = RefCell::default();
}

/// Does `work`, and tells what the outside methods that it ran have loaded.
pub fn watching<T>(work: impl FnOnce() -> T) -> (T, Loaded) {
    SO_FAR.take();
    (work(), SO_FAR.take())
}

/// Puts the module into `place` that makes Python report, if `place` is in its `PYTHONPATH`.
pub(super) fn install_watcher(place: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(place).and_then(|()| std::fs::write(place.join("sitecustomize.py"), WATCHER))
}

/// Notes a run in `folder` whose watcher was in `place`, within the temporary folder `scratch`. `named` are the
/// folders in its settings. Only if the program `is_python` can the report be whole.
pub(super) fn note(place: &Path, scratch: &Path, folder: &Path, named: Vec<PathBuf>, is_python: bool) {
    let text = std::fs::read_to_string(place.join("report")).unwrap_or_default();
    let lines = Vec::from_iter(text.lines().map(|line| serde_json::from_str::<(Notice, PathBuf)>(line).ok()));
    let events = BTreeSet::from_iter(lines.iter().flatten().map(|(event, path)| (*event, path.as_path())));
    let has = |wanted| events.iter().any(|(event, _)| *event == wanted);
    let is_input = |path: &Path| {
        let is_elsewhere = !path.starts_with(scratch) && !SYSTEM.iter().any(|system| path.starts_with(system));
        is_elsewhere && !events.contains(&(Notice::Wrote, path))
    };
    let read = events.iter().filter(|(event, path)| *event == Notice::Read && is_input(path));
    SO_FAR.with_borrow_mut(|loaded| {
        loaded.files.extend(read.map(|(_, path)| path.strip_prefix(folder).unwrap_or(path).to_owned()));
        loaded.is_partial |= !is_python || !has(Notice::Watching) || has(Notice::Started) || lines.contains(&None);
        for name in named {
            match files_in(&folder.join(&name)) {
                Some(_) => drop(loaded.folders.insert(name)),
                None => loaded.is_partial = true,
            }
        }
    });
}

impl Loaded {
    /// Each file, by its name here. Those of the folders are listed anew.
    fn paths(&self, folder: &Path) -> Vec<PathBuf> {
        let inner = self.folders.iter().flat_map(|name| files_in(&folder.join(name)).unwrap_or_default());
        let inner = inner.map(|path| path.strip_prefix(folder).unwrap_or(&path).to_owned());
        self.files.iter().cloned().chain(inner).collect()
    }

    /// A hash of what the files hold now, for a method that runs in `folder`.
    pub fn digest(&self, folder: &Path) -> String {
        let mut hash = Sha256::new();
        for name in self.paths(folder) {
            if let Some(digest) = remembered_digest(&folder.join(&name)) {
                hash.update([name.as_os_str().as_encoded_bytes(), b"\0", digest.as_bytes()].concat());
            }
        }
        format!("{:x}", hash.finalize())
    }

    /// Whether a file was changed after `start`, so that the method may have read something else.
    pub fn changed_since(&self, start: SystemTime, folder: &Path) -> bool {
        let changed = |name: PathBuf| folder.join(name).metadata().ok().filter(|file| file.is_file())?.modified().ok();
        self.paths(folder).into_iter().filter_map(changed).any(|time| start < time && time <= SystemTime::now())
    }
}

/// All but the hidden and the compiled ones, unless there are too many.
fn files_in(folder: &Path) -> Option<BTreeSet<PathBuf>> {
    let (mut files, mut pending, mut seen) = (BTreeSet::new(), vec![folder.to_owned()], 0);
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            seen += 1;
            let (name, path) = (entry.file_name(), entry.path());
            if seen > FOLDER_ENTRIES {
                return None;
            } else if name.as_encoded_bytes().starts_with(b".") || name == "__pycache__" {
                continue;
            } else if path.is_dir() {
                pending.push(path);
            } else {
                files.insert(path);
            }
        }
    }
    Some(files)
}

/// A library has a thousand files, and every fit loads them. Each is read once, unless its size or its time changes.
fn remembered_digest(path: &Path) -> Option<String> {
    static KNOWN: Mutex<BTreeMap<(PathBuf, u64, SystemTime), Option<String>>> = Mutex::new(BTreeMap::new());
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    let state = (path.to_owned(), file.len(), file.modified().ok()?);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(state).or_insert_with(|| file_digest(path).ok()).clone()
}
