//! The stored format of a spec's results, as types. `study` writes them, and `report` reads them.

pub mod answers;
pub mod details;
mod folder;
pub mod manifest;
pub mod migrate;
pub mod own;
pub mod pictures;
mod repeat;
pub mod runs;

pub use folder::{holds_results, spec_folders};
pub use manifest::{Manifest, folder_name};
pub use migrate::read_manifest;
pub use repeat::Repeat;
pub use runs::{Run, Status};

/// The main table, which `report` derives from the runs.
pub const TABLE: &str = "table.csv";
pub const TABLE_MARKDOWN: &str = "table.md";
pub const TABLE_LATEX: &str = "table.tex";
/// The same with the spread and the published values.
pub const FULL_TABLE: &str = "table-full.csv";
pub const FULL_TABLE_LATEX: &str = "table-full.tex";
/// The models in order, which `report` derives too.
pub const RANKING: &str = "ranking.csv";
