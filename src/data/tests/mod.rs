//! Tests of reading, splitting and corrupting, on files that the tests write themselves.

mod arrays;
mod cards;
mod files;
mod folders;
mod fuzz;
mod layouts;
mod noise;
mod readings;
mod split;
mod tables;
mod white;

use std::fmt::Debug;
use std::path::Path;

use tempfile::TempDir;

use super::{Dataset, Load, Source, Store};
use crate::error::Result;

/// A temporary folder with these files in it.
fn folder_of<N: AsRef<Path>>(files: impl IntoIterator<Item = (N, Vec<u8>)>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

fn store(folder: &Path) -> Store {
    Store { folder: folder.to_owned(), offline: true }
}

/// The user's own data at `path`, with `load` as a spec's `[load]` table.
fn source(path: &Path, load: &str) -> Result<Source> {
    let load: Load = toml::from_str(load).unwrap();
    Source::resolve_in(path.to_str().unwrap(), Path::new(""), &path.join("no cards"), &load)
}

fn read(path: &Path, load: &str) -> Result<Dataset> {
    source(path, load)?.load(&store(path))
}

/// Reads a dataset that is one file, named `sample.data`.
fn read_file(bytes: Vec<u8>, load: &str) -> Result<Dataset> {
    read(&folder_of([("sample.data", bytes)]).path().join("sample.data"), load)
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, phrases: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
    }
}

/// Property tests draw the same cases each time.
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
