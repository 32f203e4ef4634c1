//! `ntd report`.

use std::path::PathBuf;

use super::terminal::{Outcome, print};
use crate::error::Result;
use crate::{report, spec, study};

/// Write report.html, with verdicts, tables and figures, from recorded results
#[derive(clap::Args)]
#[command(after_help = "\
Also writes a page for each paper and study in pages/, each figure as SVG, PDF and CSV in figures/, claims.csv,
claims.md and differences.csv, and each spec's ranking.csv, table-full.csv and table-full.tex. Nothing is fitted.

Examples:
  ntd report
  ntd report results/reference
  ntd report results/latest/demo      one spec alone
  ntd report --reread my.toml         after an edit of its headline or its claims")]
pub struct Args {
    /// The folder that `ntd run` wrote to, or one spec's folder in it
    #[arg(value_name = "DIR", default_value = "results/latest")]
    folder: PathBuf,
    /// First record the titles, headlines, claims and printed names that these specs or papers have now
    #[arg(long, value_name = "SPEC", num_args = 1..)]
    reread: Vec<String>,
}

pub(super) fn run(Args { folder, reread }: Args) -> Result<Outcome> {
    if !reread.is_empty() {
        study::reread(&folder, &spec::paper::read_all(&reread, &[])?)?;
    }
    let written = report::write_report(&folder)?;
    print(format_args!("{}Report: {}\n", written.verdicts, written.report.display()))?;
    Ok(Outcome::Done)
}
