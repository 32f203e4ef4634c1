//! The first rows of a table: which are titles, which has the headings, and where the samples start.

use csv::StringRecord;
use itertools::Itertools;

use super::table::{heads_classes, number, packed};
use crate::error::{Result, bad_input};

/// The most rows of titles and headings.
const PREAMBLE: usize = 20;
/// The rows that are looked at to tell those from samples.
pub const ROWS: usize = 2 * PREAMBLE;

/// How much a row of numbers looks like headings, such as wavelengths or years.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Regularity {
    None,
    Sorted,
    EvenSteps,
    Counting,
}

fn numbers(row: &StringRecord) -> Vec<f64> {
    row.iter().filter_map(number).filter(|value| !value.is_nan()).collect()
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().filter(|cell| !cell.is_empty())
}

/// The fewer the numbers, the more is asked of them, as a sample's may be in order by chance.
fn regularity(row: &StringRecord) -> Regularity {
    let all = numbers(row);
    let of = |run: &[f64]| {
        let steps = Vec::from_iter(run.windows(2).map(|pair| pair[1] - pair[0]));
        let is_even = || steps.iter().all(|step| (step - steps[0]).abs() < 1e-6 * steps[0].abs());
        match run {
            [0.0, _, _, _, ..] | [1.0, _, _, _, _, _, _, _, _, ..] if steps[0] == 1.0 && is_even() => {
                Regularity::Counting
            }
            _ if run.len() >= 5 && is_even() => Regularity::EvenSteps,
            _ if run.len() >= 9 && steps.iter().all(|step| step * steps[0] > 0.0) => Regularity::Sorted,
            _ => Regularity::None,
        }
    };
    // pandas heads a column of labels that was joined on with another 0.
    match &all[..] {
        [0.0, rest @ ..] | [rest @ .., 0.0] if rest.len() >= 9 && of(rest) == Regularity::Counting => {
            Regularity::Counting
        }
        all => of(all),
    }
}

fn may_be_sample(row: &StringRecord) -> bool {
    let is_headed =
        row.iter().any(|cell| ["label", "labels", "class"].iter().any(|word| cell.eq_ignore_ascii_case(word)));
    let count = numbers(row).len();
    count > 1 && 2 * count >= filled(row).count() && !is_headed && !row[0].starts_with("# ")
        || row.iter().any(|cell| packed(cell).is_some())
}

/// The positions of the header, if there is one, and of the first sample among a table's first `rows`, which have their
/// lines. `notes` gets what else was passed over.
pub fn find(rows: &[(usize, StringRecord)], notes: &mut Vec<String>) -> Result<(Option<usize>, usize)> {
    let row = |index: usize| &rows[index].1;
    let width = rows.iter().map(|(_, row)| row.len()).sorted().nth(rows.len() / 2).unwrap_or(0);
    // A title may have numbers too, but has far fewer cells.
    let mut samples = (0..rows.len()).filter(|&index| 2 * row(index).len() >= width && may_be_sample(row(index)));
    let no_rows =
        || bad_input!("found no row of pixels; write a row for each image, with its label and then its pixels");
    let mut first = samples.next().filter(|first| *first <= PREAMBLE).ok_or_else(no_rows)?;
    // Units may lie below the headings, and repeat.
    let worth =
        |&index: &usize| (row(index).iter().any(|cell| heads_classes(cell, None)), filled(row(index)).unique().count());
    let mut header = (0..first).filter(|&index| 2 * filled(row(index)).count() >= row(first).len()).max_by_key(worth);
    let (own, rest) = (regularity(row(first)), samples.collect_vec());
    let stands_out = 2 * rest.iter().filter(|&&index| regularity(row(index)) < own).count() > rest.len();
    if stands_out && header.is_none_or(|header| row(header).len() + 1 < row(first).len()) {
        let line = rows[first].0;
        notes.push(format!("took the numbers of line {line} for headings; if they are a sample, write headings above"));
        (header, first) = (Some(first), rest[0]);
    }
    let skipped =
        Vec::from_iter((0..first).filter(|&index| Some(index) != header).map(|index| rows[index].0.to_string()));
    notes.extend((!skipped.is_empty()).then(|| format!("skipped lines above the samples: {}", skipped.join(", "))));
    Ok((header, first))
}
