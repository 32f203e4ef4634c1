//! Tables, comparisons, claims and figures, all computed from the files that a study recorded.

mod chosen;
mod claims;
pub mod diff;
mod differences;
mod export;
mod figures;
mod grid;
mod group;
mod html;
mod own;
mod ranking;
mod recorded;
mod sample;
mod scores;
mod stats;
mod table;
mod terms;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::builtin::SPECS;
use crate::error::Result;
use crate::ownership::refuse_taken;
use crate::results::RANKING;
use crate::{atomic, results};
pub use export::terminal::aligned;
use recorded::Results;

/// Writes `table.csv`, `table.md`, `table.tex` and `ranking.csv` from the runs recorded in `folder`.
pub fn write_tables(folder: &Path) -> Result<()> {
    let spec = Results::read(folder)?;
    let table = &spec.table;
    atomic::write_all(&[
        (folder.join(RANKING), export::csv::ranking(&spec.rankings())),
        (folder.join(crate::results::TABLE), export::csv::table(table)),
        (folder.join(results::TABLE_MARKDOWN), export::markdown::table(table)),
        (folder.join(results::TABLE_LATEX), export::latex::table(table, &spec.name, spec.title())),
    ])
}

/// The table of the runs recorded in `folder`, for a terminal, without its empty rows and columns.
pub fn table_text(folder: &Path) -> Result<String> {
    Ok(export::terminal::table(&Results::read(folder)?.table, false))
}

/// The same for some of the runs, with the published values beside them.
pub fn picked_text(folder: &Path, is_picked: &dyn Fn(&results::Run) -> bool) -> Result<String> {
    let Results { manifest, runs, published, table, .. } = Results::read(folder)?;
    let picked = table::Table::of_some(&manifest.spec, table.metrics, &runs, published.as_ref(), is_picked);
    Ok(export::terminal::table(&picked, true))
}

/// Refuses a file that cannot serve as a spec's `published` table.
pub fn check_published(path: &Path) -> Result<()> {
    grid::Grid::read(path).map(drop)
}

pub struct Written {
    pub report: PathBuf,
    /// For a terminal.
    pub verdicts: String,
}

/// Writes `report.html`, the claims and the figures into `folder`, from the results of every spec in it.
pub fn write_report(folder: &Path) -> Result<Written> {
    const REMEDY: &str = "copy the results to a folder of their own";
    let folders = results::spec_folders(folder)?;
    let mut specs = folders.iter().map(|folder| Results::read(folder)).collect::<Result<Vec<_>>>()?;
    refuse_taken(own::foreign_texts(folder, folders.iter().map(PathBuf::as_path)), REMEDY)?;
    specs.sort_by_key(|spec| SPECS.names().position(|name| name == spec.name).unwrap_or(usize::MAX));
    let models = specs.iter().flat_map(|spec| spec.all_models.clone()).unique().collect_vec();
    specs.iter_mut().for_each(|spec| spec.all_models.clone_from(&models));
    let verdicts = claims::judge(&specs)?;
    let gallery = figures::draw(&specs, &verdicts)?;
    let drawn = gallery.all().flat_map(|(name, _)| own::figure_files(folder, name));
    refuse_taken(drawn.filter(|(_, is_own)| !is_own).map(|(path, _)| path), REMEDY)?;

    let report = folder.join(own::PAGE);
    let texts = [
        (report.clone(), html::Page::new(&specs, &verdicts, &gallery)?.to_string()),
        (folder.join(own::CLAIMS), export::csv::claims(&verdicts)),
        (folder.join(own::CLAIMS_MARKDOWN), export::markdown::Claims { verdicts: &verdicts }.to_string()),
        (folder.join(own::DIFFERENCES), export::csv::differences(&verdicts.0)),
    ];
    let rankings = specs.iter().map(|spec| (spec.folder.join(RANKING), export::csv::ranking(&spec.rankings())));
    let mut files = texts.into_iter().chain(rankings).map(|(path, text)| (path, text.into_bytes())).collect_vec();
    for (name, figure) in gallery.all() {
        files.extend(figure.files().map(|(ending, bytes)| (own::figure_path(folder, name, ending), bytes)));
    }
    atomic::write_all(&files)?;
    // What an earlier report drew from records that are gone would pass for current.
    let undrawn = gallery.undrawn.iter().flat_map(|name| own::figure_files(folder, name));
    for (path, _) in undrawn.filter(|(_, is_own)| *is_own) {
        let _ = std::fs::remove_file(path);
    }
    let unicode = specs.iter().filter(|spec| export::latex::needs_unicode(&spec.table, spec.title()));
    let mut notes = unicode.map(|spec| format!("Note: the table.tex of {} needs XeLaTeX or LuaLaTeX.\n", spec.name));
    Ok(Written { report, verdicts: export::terminal::verdicts(&verdicts.0) + &notes.join("") })
}
