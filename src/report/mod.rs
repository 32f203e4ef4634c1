//! Tables, comparisons, claims and figures, all computed from the files that a study recorded.

mod advice;
mod cautions;
mod chapter;
mod chosen;
mod claims;
pub mod diff;
mod differences;
mod export;
mod figures;
mod grid;
mod group;
mod html;
mod impossible;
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

use crate::error::Result;
use crate::ownership::refuse_taken;
use crate::{atomic, results};
pub use export::terminal::aligned;
use recorded::{Results, place_in_order};

/// The files of a spec that both a run and a report write.
fn derived_files(spec: &Results) -> Vec<(PathBuf, String)> {
    let latex = export::latex::full_table(&spec.reader_table(), &spec.name, spec.title());
    vec![
        (spec.folder.join(results::RANKING), export::csv::ranking(spec)),
        (spec.folder.join(results::FULL_TABLE), export::csv::full_table(&spec.table)),
        (spec.folder.join(results::FULL_TABLE_LATEX), latex),
    ]
}

/// Writes the tables and `ranking.csv` from the runs recorded in `folder`.
pub fn write_tables(folder: &Path) -> Result<Tables> {
    let spec = Results::read(folder)?;
    let tables = vec![
        (folder.join(results::TABLE), export::csv::table(&spec.table)),
        (folder.join(results::TABLE_MARKDOWN), export::markdown::table(&spec.table)),
        (folder.join(results::TABLE_LATEX), export::latex::table(&spec.reader_table(), &spec.name, spec.title())),
    ];
    atomic::write_all(&[derived_files(&spec), tables].concat()).map(|()| Tables(spec))
}

/// What [`write_tables`] has written, for a terminal.
pub struct Tables(Results);

impl Tables {
    /// The table without its empty rows and columns.
    pub fn text(&self) -> String {
        export::terminal::table(&self.0.table, false)
    }

    /// The same for some of the runs, with the published values beside them.
    pub fn picked_text(&self, is_picked: &dyn Fn(&results::Run) -> bool) -> String {
        let Results { manifest, runs, published, table, .. } = &self.0;
        let picked = table::Table::of_some(&manifest.spec, table.metrics.clone(), runs, published.as_ref(), is_picked);
        export::terminal::table(&picked, true)
    }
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

/// Writes `report.html`, its pages, the claims and the figures into `folder`, from the results of every spec in it.
pub fn write_report(folder: &Path) -> Result<Written> {
    const REMEDY: &str = "copy the results to a folder of their own";
    let folders = results::spec_folders(folder)?;
    let mut specs = folders.iter().map(|folder| Results::read(folder)).collect::<Result<Vec<_>>>()?;
    refuse_taken(own::foreign_texts(folder, folders.iter().map(PathBuf::as_path)), REMEDY)?;
    specs.sort_by_key(|spec| place_in_order(&spec.name));
    let mut taken = Vec::new();
    specs.iter_mut().for_each(|spec| spec.stem = chapter::free_stem(&spec.name, &mut taken));
    figures::assign_looks(&mut specs);
    let verdicts = claims::judge(&specs)?;
    let chapters = chapter::chapters(&specs, &verdicts);
    let gallery = figures::draw(&specs, &chapters)?;
    let (front, pages) = html::pages(folder, &specs, &chapters, &verdicts, &gallery)?;
    let drawn = gallery.all().flat_map(|(name, _)| own::figure_files(folder, name));
    let places = drawn.chain(pages.iter().map(|(path, _)| (path.clone(), own::is_page(path))));
    refuse_taken(places.filter(|(_, is_own)| !is_own).map(|(path, _)| path), REMEDY)?;
    // Before the writing, since a file system may take two names that differ in letter case for one.
    for stale in own::pages(folder).iter().filter(|page| pages.iter().all(|(path, _)| path != *page)) {
        let _ = std::fs::remove_file(stale);
    }

    let report = folder.join(own::FRONT);
    let texts = [
        (report.clone(), front),
        (folder.join(own::CLAIMS), export::csv::claims(&verdicts)),
        (folder.join(own::CLAIMS_MARKDOWN), export::markdown::Claims { verdicts: &verdicts }.to_string()),
        (folder.join(own::DIFFERENCES), export::csv::differences(&verdicts.0)),
    ];
    let texts = texts.into_iter().chain(pages).chain(specs.iter().flat_map(derived_files));
    let mut files = texts.map(|(path, text)| (path, text.into_bytes())).collect_vec();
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
    let notes = unicode.map(|spec| format!("the table.tex of {} needs XeLaTeX or LuaLaTeX.", spec.name));
    let refutations = chapters.iter().filter_map(|chapter| chapter.refutation.as_deref().map(crate::text::printable));
    let mut notes = notes.chain(refutations).map(|note| format!("Note: {note}\n"));
    Ok(Written { report, verdicts: export::terminal::verdicts(&verdicts.0) + &notes.join("") })
}
