//! The files that are built in, so that they go by their names anywhere. `build.rs` lists them.

/// Names, each with the text of its file.
pub struct Files(&'static [(&'static str, &'static str)]);

// `SPECS`, `PAPERS`, `PROTOCOLS`, `CARDS` and `TABLES`, in the order of `configs/order.txt`.
// The spec that reproduces a published table has its name.
include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

impl Files {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// Whether the file called `name` is here, with this very `text`.
    pub fn has(&self, name: &str, text: &str) -> bool {
        self.find(name).is_some_and(|(known, own)| known == name && own.lines().eq(text.lines()))
    }

    /// The name and text of the file called `name`, in any letter case.
    pub fn find(&self, name: &str) -> Option<(&'static str, &'static str)> {
        self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).copied()
    }
}
