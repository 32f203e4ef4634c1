//! How to run a folder's spec again.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::paths::HOME;

/// Its paths start at the folder of results, or with `~/`. In format 2 they are absolute.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeat {
    /// The copy of the spec, in the folder.
    pub file: String,
    /// Whether that is the built-in spec of its name.
    pub built_in: bool,
    /// Each `KEY=VALUE` of `--set`.
    pub edits: Vec<String>,
    /// The working folder, where an edit has a path that starts from it.
    pub directory: Option<String>,
    /// What it needs of each dataset, in words, and the user's own published table.
    pub data: Vec<String>,
}

impl Repeat {
    /// The line for a POSIX shell that runs `arguments` with the edits.
    pub fn command(&self, arguments: &[&str]) -> String {
        let edits = self.edits.iter().flat_map(|edit| ["--set", edit]);
        let words = arguments.iter().copied().chain(edits).map(quoted).join(" ");
        match &self.directory {
            // In a shell of its own, so that a further command starts where this one did.
            Some(directory) => format!("(cd {} && ntd run {words})", quoted(directory)),
            None => format!("ntd run {words}"),
        }
    }
}

fn quoted(word: &str) -> String {
    if let Some(rest) = word.strip_prefix(HOME) {
        return format!("{HOME}{}", quoted(rest));
    }
    let is_plain =
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./,=+:".contains(letter));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
