//! The rows of a CSV file, as spreadsheets and scripts write them.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};

use crate::arrays::numbers::{damaged, refuse_pointer};
use crate::data::limits;
use crate::error::{Result, bad_input};

/// In the order in which they are tried: a file with semicolons may have decimal commas.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];
/// The headings of a column of classes.
const CLASS_HEADINGS: [&str; 12] =
    ["label", "labels", "class", "classes", "category", "target", "y", "gnd", "subject", "person", "identity", "digit"];

pub fn is_table(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["csv", "tsv", "txt"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Whether `heading` is the one `asked` for, or without that a usual one for classes, such as `Label` or `class_id`.
pub fn heads_classes(heading: &str, asked: Option<&str>) -> bool {
    let heading = heading.to_lowercase();
    let stem = ["name", "id"].iter().find_map(|ending| heading.strip_suffix(ending)).unwrap_or(&heading);
    asked.map_or(CLASS_HEADINGS.contains(&stem.trim_matches([' ', '_', '-'])), |asked| asked.to_lowercase() == heading)
}

/// Gives `visit` each row that is not blank, with its line's number. Cells are trimmed.
pub fn each_row(path: &Path, mut visit: impl FnMut(u64, &StringRecord) -> Result<()>) -> Result<()> {
    let (mut file, mut start) = (File::open(path).map_err(|error| bad_input!("{error}"))?, Vec::new());
    if file.metadata().map_err(damaged)?.len() > limits::TABLE_BYTES {
        return Err(bad_input!("it is past the limit of {} bytes for a table; use a .npz file", limits::TABLE_BYTES));
    }
    Read::take(&mut file, 1 << 16).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(damaged)?;
    refuse_pointer(&start)?;
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(csv::Trim::All);
    let splits_most = |delimiter: &u8| {
        let rows = builder.delimiter(*delimiter).from_reader(&start[..]).into_byte_records().flatten().take(50);
        let (split, whole): (Vec<_>, Vec<_>) =
            rows.filter(|row| !row.as_slice().is_empty()).partition(|row| row.len() > 1);
        split.len() > whole.len()
    };
    let delimiter = DELIMITERS.into_iter().find(splits_most).unwrap_or(b',');
    let (mut reader, mut row) = (builder.delimiter(delimiter).from_reader(file.take(0)), StringRecord::new());
    for _ in 0..2 * limits::SAMPLES {
        reader.get_mut().set_limit(limits::ROW_BYTES);
        let (outcome, line) = (reader.read_record(&mut row), reader.position().line());
        match outcome {
            _ if reader.get_ref().limit() == 0 => {
                return Err(bad_input!(
                    "line {line} is past the limit of {} bytes, or a quote is not closed",
                    limits::ROW_BYTES
                ));
            }
            Ok(false) => return Ok(()),
            Ok(true) if row.as_slice().is_empty() => {}
            Ok(true) if !row.as_slice().contains('\0') => {
                visit(row.position().map_or(line, csv::Position::line), &row)?
            }
            Err(error) if error.is_io_error() => return Err(bad_input!("{error}")),
            _ => return Err(bad_input!("it is not text in UTF-8; save it as \"CSV UTF-8\"")),
        }
    }
    Err(bad_input!("it is past the limit of {} rows", 2 * limits::SAMPLES))
}
