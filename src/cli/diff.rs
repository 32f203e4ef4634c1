//! `ntd diff`.

use std::path::PathBuf;

use super::terminal::{Outcome, print, tell};
use crate::error::{Result, bad_input};
use crate::report::diff;

/// Compare a table with the published one, or with another, cell by cell
#[derive(clap::Args)]
#[command(after_help = "\
Cells are matched by row and column name. The exit status is 1 if any gap is over the tolerance,
or if one of a folder's tables cannot be compared.

Examples:
  ntd diff results/latest/table3-yale/table.csv
  ntd diff results/latest --summary                 every table there that has a published one
  ntd diff results/latest results/reference --tolerance 0.01
  ntd diff edited.csv table2-coil --csv > gaps.csv")]
pub struct Args {
    /// A CSV table, the folder of one spec's results, or a folder of such folders
    ours: PathBuf,
    /// What to compare with: a file, a folder or a published table's name [default: the spec's published table]
    other: Option<PathBuf>,
    /// The largest gap that counts as agreement, as a fraction of 1
    #[arg(long, value_name = "T", default_value_t = diff::DEFAULT_TOLERANCE, value_parser = tolerance)]
    #[arg(allow_negative_numbers = true)]
    tolerance: f64,
    /// Print the cells as CSV; the summary goes to standard error
    #[arg(long)]
    csv: bool,
    /// Print the summary without the cells
    #[arg(long, conflicts_with = "csv")]
    summary: bool,
}

fn tolerance(text: &str) -> Result<f64> {
    let value = text.parse().ok().filter(|value| (0.0..=1.0).contains(value));
    value.ok_or_else(|| bad_input!("write a fraction from 0 to 1, such as 0.05 for five points of accuracy"))
}

pub(super) fn run(Args { ours, other, tolerance, csv, summary }: Args) -> Result<Outcome> {
    let (diffs, skipped) = diff::compare(&ours, other.as_deref())?;
    let mut parts = Vec::new();
    for diff in &diffs {
        if !csv && !summary {
            parts.push(diff::cell_lines(diff, tolerance));
        }
        parts.push(diff::summary(diff, tolerance));
    }
    if diffs.len() > 1 {
        parts.push(diff::overview(&diffs, tolerance));
    }
    if csv {
        print(diff::as_csv(&diffs, tolerance))?;
        tell(parts.join("\n").trim_end());
    } else {
        print(parts.join("\n"))?;
    }
    for error in &skipped {
        tell(format_args!("warning: not compared: {error}"));
    }
    let agrees = skipped.is_empty() && diffs.iter().all(|diff| diff.is_within(tolerance));
    Ok(if agrees { Outcome::Done } else { Outcome::Failed })
}
