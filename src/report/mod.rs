//! Tables, comparisons, claims and figures, all computed from the files that a study recorded.

mod export;
mod grid;
mod results;
mod stats;
mod table;

use std::path::Path;

use crate::atomic;
use crate::error::Result;
use results::Results;

/// Writes `table.csv`, `table.md` and `table.tex` from the runs recorded in `folder`.
pub fn write_tables(folder: &Path) -> Result<()> {
    let table = Results::read(folder)?.table;
    atomic::write_all(&[
        (folder.join("table.csv"), export::csv::table(&table)),
        (folder.join("table.md"), export::markdown::table(&table)),
        (folder.join("table.tex"), export::latex::table(&table)),
    ])
}

/// The table of the runs recorded in `folder`, for a terminal, without its empty rows and columns.
pub fn table_text(folder: &Path) -> Result<String> {
    Ok(export::terminal::table(&Results::read(folder)?.table))
}

/// Refuses a file that cannot serve as a spec's `published` table.
pub fn check_published(path: &Path) -> Result<()> {
    grid::Grid::read(path).map(drop)
}
