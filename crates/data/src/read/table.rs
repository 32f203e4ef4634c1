//! The rows of a CSV file, as spreadsheets and scripts write them.

use std::path::Path;

use csv::StringRecord;

use crate::arrays::numbers::refuse_pointer;
use crate::csv_text;
use crate::error::{Result, bad_input};
use crate::limits;

/// In the order in which they are tried: a file with semicolons may have decimal commas.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];
/// The headings of a column of classes.
const CLASS_HEADINGS: [&str; 12] =
    ["label", "labels", "class", "classes", "category", "target", "y", "gnd", "subject", "person", "identity", "digit"];

/// The fewest numbers in a cell that make it a whole image.
const PACKED: usize = 4;
/// How a missing value is written, beside `NaN`.
const MISSING: [&str; 6] = ["", "na", "n/a", "#n/a", "null", "?"];

/// A cell's number, with a decimal point or comma.
pub fn number(cell: &str) -> Option<f64> {
    let missing = || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)).then_some(f64::NAN);
    cell.parse().ok().or_else(|| cell.replacen(',', ".", 1).parse().ok()).or_else(missing)
}

/// The numbers of a cell such as `0 12 255 …` or `[0, 12, 255, …]`.
pub fn packed(cell: &str) -> Option<Vec<f64>> {
    let words = cell.split(|letter: char| letter.is_whitespace() || ",;[]()".contains(letter));
    let numbers: Vec<f64> = words.filter(|word| !word.is_empty()).map(number).collect::<Option<_>>()?;
    (numbers.len() >= PACKED).then_some(numbers)
}

/// Whether the file is named as a table.
pub fn is_table(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["csv", "tsv", "txt"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Whether `heading` is the one `asked` for, or without that a usual one for classes, such as `Label` or `class_id`.
pub fn heads_classes(heading: &str, asked: Option<&str>) -> bool {
    let heading = heading.to_lowercase();
    let stem = ["name", "id"].iter().find_map(|ending| heading.strip_suffix(ending)).unwrap_or(&heading);
    asked.map_or(CLASS_HEADINGS.contains(&stem.trim_matches([' ', '_', '-'])), |asked| asked.to_lowercase() == heading)
}

/// The text of a table.
pub struct Text {
    bytes: Vec<u8>,
    pub delimiter: u8,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|file| file.len() > limits::TABLE_BYTES) {
            return Err(bad_input!(
                "it is past the limit of {} bytes for a table; use a .npz file",
                limits::TABLE_BYTES
            ));
        }
        let text = std::fs::read(path).map_err(|error| bad_input!("{error}"))?;
        refuse_pointer(&text)?;
        let splits_most = |delimiter: &u8| {
            let rows = csv_text::rows(&text[..text.len().min(1 << 16)], *delimiter, u64::MAX).flatten().take(50);
            let (split, whole): (Vec<_>, Vec<_>) = rows.partition(|(_, row)| row.len() > 1);
            split.len() > whole.len()
        };
        let delimiter = DELIMITERS.into_iter().find(splits_most).unwrap_or(b',');
        Ok(Self { bytes: text, delimiter })
    }

    /// Each row that is not blank, with its line's number. Cells are trimmed.
    pub fn rows(&self) -> impl Iterator<Item = Result<(usize, StringRecord)>> {
        // Columns that are lined up by spaces have no empty cells.
        let closed = |(line, row): (usize, StringRecord)| match self.delimiter {
            b' ' => (line, row.iter().filter(|cell| !cell.is_empty()).collect()),
            _ => (line, row),
        };
        csv_text::rows(&self.bytes, self.delimiter, limits::ROW_BYTES).enumerate().map(move |(index, row)| match row {
            _ if index >= 2 * limits::SAMPLES => {
                Err(bad_input!("it is past the limit of {} rows", 2 * limits::SAMPLES))
            }
            row => row.map(closed),
        })
    }
}
