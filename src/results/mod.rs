//! The stored format of a spec's results, as types. `study` writes them, and `report` reads them.

pub mod details;
mod folder;
pub mod manifest;
mod repeat;
pub mod runs;

pub use folder::{holds_results, spec_folders};
pub use manifest::{Manifest, folder_name};
pub use repeat::Repeat;
pub use runs::{Run, Status};

/// The main table, which `report` derives from the runs.
pub const TABLE: &str = "table.csv";
