//! The files that are built in, so that they go by their names anywhere. `build.rs` lists them.

use std::path::{Path, PathBuf};

pub struct Files {
    /// Where they lie in a checkout, and how their names end.
    folder: &'static str,
    ending: &'static str,
    /// Names, each with the text of its file.
    texts: &'static [(&'static str, &'static str)],
}

// `SPECS`, `PAPERS`, `PROTOCOLS`, `CARDS` and `TABLES`, in the order of `configs/order.txt`.
// The spec that reproduces a published table has its name.
include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

impl Files {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.texts.iter().map(|(name, _)| *name)
    }

    /// Whether the file called `name` is here, with this very `text`.
    pub fn has(&self, name: &str, text: &str) -> bool {
        self.find(name).is_some_and(|(known, own)| known == name && own.lines().eq(text.lines()))
    }

    /// The file that `name` means in the working folder, which wins over a built-in one.
    pub fn in_working_folder(&self, name: &str) -> Option<PathBuf> {
        let name = name.strip_suffix(self.ending).unwrap_or(name);
        let name = self.find(name).map_or(name, |(known, _)| known);
        let path = Path::new(self.folder).join(format!("{name}{}", self.ending));
        (!name.contains(std::path::is_separator) && path.is_file()).then_some(path)
    }

    /// The name and text of the file called `name`, in any letter case.
    pub fn find(&self, name: &str) -> Option<(&'static str, &'static str)> {
        self.texts.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).copied()
    }
}
