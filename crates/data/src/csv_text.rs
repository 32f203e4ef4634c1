//! Delimited text: this program's own CSV files, in which a name stays text, and the tables that people save.
//!
//! A spreadsheet takes a field that starts with `=`, `+`, `-` or `@` for a formula, quoted or not.
//! Unless it is a number, such a field is written behind an apostrophe, which reading takes off again.

use std::io::Read;
use std::path::Path;

use csv::StringRecord;
use serde::Serialize;

use crate::error::{Result, bad_input, damaged};

/// Apostrophes that a name has of its own get one more, so that reading can tell them from ours.
fn is_formula(field: &str) -> bool {
    let bare = field.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && bare.parse::<f64>().is_err()
}

/// A field as it was before [`table`] wrote it.
pub fn as_typed(field: &str) -> &str {
    field.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(field)
}

/// The text of a CSV file. Every row must be as long as the header.
pub fn table(header: impl IntoIterator<Item = impl AsRef<str>>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header = header.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(header).chain(rows) {
        let fields = row.into_iter().map(|field| if is_formula(&field) { format!("'{field}") } else { field });
        writer.write_record(fields).expect("a row is as long as the header");
    }
    String::from_utf8(writer.into_inner().expect("memory takes it")).expect("text went in")
}

/// The header and the rows that flat structs make, or tuples of them. Their fields name the columns.
pub fn fields(rows: impl IntoIterator<Item = impl Serialize>) -> (Vec<String>, Vec<Vec<String>>) {
    let mut plain = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| plain.serialize(row).expect("a row is flat"));
    let plain = plain.into_inner().expect("memory takes it");
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(&plain[..]).into_deserialize();
    let mut records = records.map(|record| -> Vec<String> { record.expect("it has just been written") });
    (records.next().unwrap_or_default(), records.collect())
}

/// What `parse` makes of the header and each row of a file that [`table`] wrote. Each may be damaged on its own.
pub fn read<T>(path: &Path, parse: impl Fn(&StringRecord, &StringRecord) -> csv::Result<T>) -> Result<Vec<Result<T>>> {
    let mut reader = csv::Reader::from_path(path).map_err(|error| damaged(path, error))?;
    let header = reader.headers().map_err(|error| damaged(path, error))?.clone();
    let parse = |record: StringRecord| {
        let mut typed: StringRecord = record.iter().map(as_typed).collect();
        typed.set_position(record.position().cloned());
        parse(&header, &typed)
    };
    Ok(reader.records().map(|record| record.and_then(parse).map_err(|error| damaged(path, error))).collect())
}

/// The rows of a table that a person or a spreadsheet has saved, each with the line on which it starts. Cells are
/// trimmed, and blank rows are left out. No row may have over `row_bytes`.
pub fn rows(text: &[u8], delimiter: u8, row_bytes: u64) -> impl Iterator<Item = Result<(usize, StringRecord)>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut reader, line_end) = (builder.from_reader(text.take(0)), if text.contains(&b'\n') { b'\n' } else { b'\r' });
    let (mut start, mut line) = (0, 1);
    let rows = std::iter::from_fn(move || {
        // The reader stands at the end of the row before, and its own count of lines misses what it then skips.
        let (before, end) = (start, reader.position().byte() as usize);
        start = end + text[end..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += text[before..start].iter().filter(|byte| **byte == line_end).count();
        reader.get_mut().set_limit(row_bytes);
        let mut row = StringRecord::new();
        match reader.read_record(&mut row) {
            _ if reader.get_ref().limit() == 0 => {
                Some(Err(bad_input!("line {line} is past the limit of {row_bytes} bytes, or a quote is not closed")))
            }
            Ok(false) => None,
            Ok(true) if !row.as_slice().contains('\0') => Some(Ok((line, row))),
            _ => Some(Err(bad_input!("it is not text in UTF-8; save it as \"CSV UTF-8\""))),
        }
    });
    rows.filter(|row| !row.as_ref().is_ok_and(|(_, row)| row.as_slice().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_becomes_a_formula_and_each_reads_back_as_typed() {
        let names = ["=1+1", "@x", "-a", "+b,c", "'=1", "'x", "-0.5", "a=b"];
        let text = table(["name"], names.map(|name| vec![name.to_owned()]));
        assert_eq!(text, "name\n'=1+1\n'@x\n'-a\n\"'+b,c\"\n''=1\n'x\n-0.5\na=b\n");

        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let rows = read(file.path(), |_, row| Ok(row[0].to_owned())).unwrap();
        assert_eq!(rows.into_iter().collect::<Result<Vec<_>>>().unwrap(), names);
    }

    #[test]
    fn a_row_has_the_line_on_which_it_starts_however_lines_end() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["", "a, b", "", " , ", "\"c", "d\",e", "f,g"].join(end);
            let rows =
                rows(text.as_bytes(), b',', 100).map(Result::unwrap).map(|(line, row)| format!("{line}{}", &row[1]));
            assert_eq!(Vec::from_iter(rows), ["2b", "5e", "7g"], "{end:?}");
        }
    }
}
