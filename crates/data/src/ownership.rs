//! Telling the files that `ntd` wrote from other people's, which it neither replaces nor deletes.
//!
//! A file is told by how it starts. That needs no list, so it also holds for a folder that was copied, or that an
//! earlier version wrote.

use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex_lite::Regex;

use crate::error::{Error, Result};

/// How much of a file is looked at.
const START_BYTES: u64 = 4096;
/// The spaces that mark an array. A multiple of 64 keeps its values aligned.
const SPARE_PADDING: u16 = 192;

/// The first bytes of the file at `path`. There are none if it cannot be read.
pub fn start(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut bytes));
    }
    bytes
}

/// Whether the text at `path` starts with `mark`, after any byte-order mark.
pub fn starts_with(path: &Path, mark: &str) -> bool {
    String::from_utf8_lossy(&start(path)).trim_start_matches('\u{feff}').starts_with(mark)
}

/// Whether `mark` is near the start of the file at `path`.
pub fn has_mark(path: &Path, mark: &str) -> bool {
    String::from_utf8_lossy(&start(path)).contains(mark)
}

/// The `.npy` file `plain`, marked as the program's own by spare padding in its header. The format has no place for
/// a name, and every reader skips the padding.
pub fn marked_array(mut plain: Vec<u8>) -> Vec<u8> {
    let length = u16::from_le_bytes([plain[8], plain[9]]);
    plain[8..10].copy_from_slice(&(length + SPARE_PADDING).to_le_bytes());
    let newline = 9 + usize::from(length);
    plain.splice(newline..newline, std::iter::repeat_n(b' ', SPARE_PADDING.into()));
    plain
}

/// Whether the file at `path` is a [`marked_array`].
pub fn is_own_array(path: &Path) -> bool {
    let header = format!(r"(?s)^.NUMPY.{{3,4}}\{{[^}}]*\)\}} {{{SPARE_PADDING},{}}}\n", SPARE_PADDING + 64);
    Regex::new(&header).expect("a valid expression").is_match(&String::from_utf8_lossy(&start(path)))
}

/// Whether writing to `path` would lose anything. It would not for an empty file, a pipe or a device.
pub fn is_taken(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_dir() || found.is_file() && found.len() > 0)
}

/// Refuses if anything lies at one of `paths`, which are not the program's own. `remedy` is the other way out.
pub fn refuse_taken(paths: impl IntoIterator<Item = PathBuf>, remedy: &str) -> Result<()> {
    let taken = Vec::from_iter(paths.into_iter().filter(|path| is_taken(path)));
    let (verb, pronoun) = match taken.len() {
        0 => return Ok(()),
        1 => ("is", "it"),
        _ => ("are", "them"),
    };
    let names = taken.iter().map(|path| path.display()).join(", ");
    Err(Error::Input(format!(
        "{names} {verb} in the way, and ntd did not write {pronoun}; move {pronoun}, or {remedy}"
    )))
}
