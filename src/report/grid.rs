//! A table of numbers read from CSV, as `ntd run` wrote it or as a spreadsheet saved it again.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::builtin::TABLES;
use crate::csv_text;
use crate::error::{Error, Result, bad_input};
use crate::score::Metric;
use crate::spec::Outline;

/// The largest file that is read. A table of a million cells has 7 MB.
const MAX_BYTES: u64 = 32 << 20;
/// A tie goes to the later one, since a comma may be a decimal mark.
const SEPARATORS: [u8; 4] = *b",|\t;";
/// Headings of the column that names the rows.
const CORNERS: [&str; 2] = ["noise", "model"];
/// How people and programs write that a cell has no value.
const BLANKS: [&str; 10] = ["", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"];

pub struct Grid {
    /// The file, or the name of a built-in table.
    pub source: String,
    pub corner: String,
    pub rows: Names,
    pub columns: Names,
    /// By row, then column.
    pub values: Vec<Vec<Option<f64>>>,
    /// How many decimals each of `values` was written with, as a fraction of 1.
    decimals: Vec<Vec<i32>>,
    /// How many values had a percent sign, and were therefore divided by 100.
    pub percentages: usize,
    /// Columns that hold text and no number, and were therefore left out.
    pub remarks: Vec<String>,
}

/// Names as written, which are found again whatever their letter case, dashes and spaces.
#[derive(Default)]
pub struct Names {
    pub written: Vec<String>,
    positions: HashMap<String, usize>,
    /// For each name that was added as a copy of another, the position of that other.
    originals: HashMap<usize, usize>,
}

impl Names {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&plain(name)).copied()
    }

    /// The position of the name that the table was written with, and that `name` is or is a copy of.
    pub fn original(&self, name: &str) -> Option<usize> {
        self.position(name).map(|position| self.originals.get(&position).copied().unwrap_or(position))
    }

    /// Those that it was written with, and that `other` has neither as they are nor as a copy.
    pub fn not_in(&self, other: &Self) -> Self {
        let shared: HashSet<usize> = other.written.iter().filter_map(|name| self.original(name)).collect();
        let is_alone = |position: &usize| !shared.contains(position) && !self.originals.contains_key(position);
        (0..self.written.len()).filter(is_alone).map(|position| self.written[position].clone()).collect()
    }

    fn add_copy(&mut self, name: &str, original: usize) {
        self.originals.insert(self.written.len(), original);
        self.add(name);
    }

    /// The first few, for a message.
    pub fn sample(&self) -> String {
        let shown = self.written.len().min(4);
        let rest = Some(self.written.len() - shown).filter(|rest| *rest > 0).map(|rest| format!(" and {rest} more"));
        format!("`{}`{}", self.written[..shown].join("`, `"), rest.unwrap_or_default())
    }

    /// Whether `name` was new.
    fn add(&mut self, name: &str) -> bool {
        self.written.push(name.to_owned());
        self.positions.insert(plain(name), self.written.len() - 1).is_none()
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(written: I) -> Self {
        let mut names = Self::default();
        for name in written {
            names.add(&name);
        }
        names
    }
}

/// The form in which names are compared.
pub fn plain(name: &str) -> String {
    let words: Vec<&str> = name.split_whitespace().collect();
    words.join("_").to_lowercase().replace(['‐', '‑', '–', '—', '−'], "-")
}

struct Record {
    line: usize,
    fields: Vec<String>,
}

impl Record {
    fn field(&self, index: usize) -> &str {
        self.fields.get(index).map_or("", String::as_str)
    }

    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    fn numbers(&self) -> usize {
        self.fields.iter().skip(1).filter(|field| number(field).is_some()).count()
    }

    fn corner(&self) -> Option<usize> {
        self.fields.iter().position(|field| CORNERS.contains(&plain(field).as_str()))
    }
}

impl Grid {
    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |cause: &str| bad_input!("{}: {cause}", path.display());
        if path.metadata().map_err(Error::io(path))?.len() > MAX_BYTES {
            return Err(refuse(&format!(
                "over the limit of {} MB for a table; is it the right file?",
                MAX_BYTES >> 20
            )));
        }
        let text = String::from_utf8(std::fs::read(path).map_err(Error::io(path))?)
            .ok()
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| refuse("this is not UTF-8 text; save the table as \"CSV UTF-8\""))?;
        Self::parse(&path.display().to_string(), &text)
    }

    pub fn built_in(name: &str) -> Option<Self> {
        TABLES.find(name).map(|(_, text)| Self::parse(name, text).expect("a test reads every built-in table"))
    }

    /// The table that `spec` compares with: a built-in one, or the copy in `folder`. Each model of a sweep gets the
    /// values that stand under the sweep's name.
    pub fn published(spec: &Outline, folder: &Path) -> Result<Option<Self>> {
        let read = |name: &String| Self::built_in(name).map_or_else(|| Self::read(&folder.join(name)), Ok);
        let Some(mut grid) = spec.published.as_ref().map(read).transpose()? else { return Ok(None) };
        for (sweep, points) in &spec.sweeps {
            points.iter().for_each(|point| grid.repeat_model(sweep, spec.label(&point.model)));
        }
        Ok(Some(grid))
    }

    /// Copies the row or the columns of `model` under the name `copy`, unless that has its own.
    fn repeat_model(&mut self, model: &str, copy: &str) {
        if let Some(row) = self.rows.position(model).filter(|_| !self.has_row(copy)) {
            self.rows.add_copy(copy, row);
            self.values.push(self.values[row].clone());
            self.decimals.push(self.decimals[row].clone());
        }
        for column in 0..self.columns.written.len() - self.columns.originals.len() {
            let name = plain(&self.columns.written[column]);
            let name = name.strip_suffix(&format!("_{}", plain(model))).map(|measure| format!("{measure}_{copy}"));
            if let Some(name) = name.filter(|name| !self.has_column(name)) {
                self.columns.add_copy(&name, column);
                self.values.iter_mut().for_each(|row| row.push(row[column]));
                self.decimals.iter_mut().for_each(|row| row.push(row[column]));
            }
        }
    }

    pub fn parse(source: &str, text: &str) -> Result<Self> {
        let refuse = |line: usize, cause: String| bad_input!("{source}, line {line}: {cause}");
        let readings = SEPARATORS.map(|separator| records(text, separator));
        let numbers = |records: &[Record]| records.iter().map(Record::numbers).sum::<usize>();
        let records = readings.iter().max_by_key(|records| numbers(records)).expect("there are separators");
        if numbers(records) == 0 {
            return Err(bad_input!(
                "{source}: no cell holds a number; a table has a header such as `noise,knn_l2`, then rows such as \
                 `original,0.92`, and `ntd run` fills a cell once all its seeds have run"
            ));
        }
        let Some((header, body)) = split_at_header(records) else {
            return Err(refuse(records[0].line, "no header names the columns; add one, such as `noise,knn_l2`".into()));
        };
        if ["seed", "status"].iter().all(|name| header.fields.iter().any(|field| plain(field) == *name)) {
            return Err(refuse(header.line, "this is a list of runs; give the `table.csv` beside it".into()));
        }
        let used = |index: &usize| body.iter().any(|record| !record.field(*index).is_empty());
        let first = header.corner().or_else(|| (0..header.fields.len()).find(used)).unwrap_or(0);
        // Titles, notes and repeated headers have no number.
        let body = body.iter().filter(|record| record.fields != header.fields);
        let body: Vec<&Record> = body.filter(|record| record.filled() > 1 || !record.field(first).is_empty()).collect();

        let mut columns = Names::default();
        let (mut indices, mut remarks) = (Vec::new(), Vec::new());
        let width = body.iter().map(|record| record.fields.len()).fold(header.fields.len(), usize::max);
        // Left of the rows' names, a column with no name of its own only numbers them.
        for index in (0..width).filter(|&index| index > first || (index < first && !header.field(index).is_empty())) {
            let name = header.field(index);
            let is_numeric = |field: &str| {
                field.trim_start_matches(['+', '-', '−', '.', ',']).starts_with(|c: char| c.is_ascii_digit())
            };
            let numeric = body.iter().find(|record| is_numeric(record.field(index)));
            match numeric {
                Some(record) if name.is_empty() => {
                    let cause = format!(
                        "`{}` has no column name above it; name the column, or if commas are decimal marks here, \
                         separate the cells by semicolons",
                        record.field(index)
                    );
                    return Err(refuse(record.line, cause));
                }
                None if name.is_empty() => {}
                None if body.iter().any(|record| !is_blank(record.field(index))) => remarks.push(name.to_owned()),
                _ if columns.add(name) => indices.push(index),
                _ => return Err(refuse(header.line, format!("two columns are called `{name}`; remove or rename one"))),
            }
        }

        let (mut rows, mut values, mut decimals, mut percentages) = (Names::default(), Vec::new(), Vec::new(), 0);
        for record in body {
            let value = |&index: &usize| match record.field(index) {
                field if is_blank(field) => Ok(None),
                field => {
                    let column = header.field(index);
                    let least = Metric::of_column(&plain(column)).range.0;
                    number(field).filter(|value| *value >= least).map(Some).ok_or_else(|| {
                        let remedy = match least.is_finite() {
                            true => format!("write one number from {least} up, or leave the cell empty"),
                            false => "write one number, or leave the cell empty".to_owned(),
                        };
                        refuse(record.line, format!("`{field}` in column `{column}` is no score; {remedy}"))
                    })
                }
            };
            let row: Vec<Option<f64>> = indices.iter().map(value).collect::<Result<_>>()?;
            match record.field(first) {
                _ if row.iter().all(Option::is_none) => continue,
                "" => return Err(refuse(record.line, "this row has numbers but no name; name it or remove it".into())),
                name if rows.add(name) => values.push(row),
                name => {
                    return Err(refuse(record.line, format!("a second row is called `{name}`; remove or rename one")));
                }
            }
            decimals.push(indices.iter().map(|index| decimals_of(record.field(*index))).collect());
            percentages += indices.iter().filter(|index| record.field(**index).ends_with('%')).count();
        }
        let corner = Some(plain(header.field(first))).filter(|name| !name.is_empty()).unwrap_or("row".to_owned());
        Ok(Self { source: source.to_owned(), corner, rows, columns, values, decimals, percentages, remarks })
    }

    /// The row, column and value of each cell that has one.
    pub fn filled(&self) -> impl Iterator<Item = (&str, &str, f64)> {
        self.rows.written.iter().zip(&self.values).flat_map(|(row, values)| {
            self.columns
                .written
                .iter()
                .zip(values)
                .filter_map(|(column, value)| Some((row.as_str(), column.as_str(), (*value)?)))
        })
    }

    /// Its first names, for a message.
    pub fn outline(&self) -> String {
        format!("{} has rows {}, and columns {}", self.source, self.rows.sample(), self.columns.sample())
    }

    pub fn has_row(&self, name: &str) -> bool {
        self.rows.position(name).is_some()
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.columns.position(name).is_some()
    }

    pub fn value(&self, row: &str, column: &str) -> Option<f64> {
        self.values[self.rows.position(row)?][self.columns.position(column)?]
    }

    pub fn decimals(&self, row: &str, column: &str) -> Option<i32> {
        Some(self.decimals[self.rows.position(row)?][self.columns.position(column)?])
    }
}

/// The records that are not empty, with their fields trimmed.
fn records(text: &str, separator: u8) -> Vec<Record> {
    let records = csv_text::rows(text.as_bytes(), separator, u64::MAX).flatten().map(|(line, row)| Record {
        line,
        fields: row.iter().map(|field| csv_text::as_typed(field.trim_matches('"')).to_owned()).collect(),
    });
    records.filter(|record| record.filled() > 0).collect()
}

/// The header, and the records after it. Of the records without numbers that have numbers below them,
/// it is the widest that has a known corner, or else the widest.
fn split_at_header(records: &[Record]) -> Option<(&Record, &[Record])> {
    let last = records.iter().rposition(|record| record.numbers() > 0)?;
    let textual =
        records[..last].iter().enumerate().filter(|(_, record)| record.numbers() == 0 && record.fields.len() > 1);
    let (index, header) = textual.rev().max_by_key(|(_, record)| (record.corner().is_some(), record.filled()))?;
    Some((header, &records[index + 1..]))
}

fn is_blank(field: &str) -> bool {
    BLANKS.contains(&plain(field).as_str())
}

/// A finite number with either decimal mark. These tables hold none that needs a mark for thousands.
fn number(field: &str) -> Option<f64> {
    let (digits, exponent) = field.strip_suffix('%').map_or((field, ""), |digits| (digits.trim_end(), "e-2"));
    format!("{}{exponent}", digits.replace(',', ".").replace('−', "-"))
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// The place of the last digit of the [`number`] in `field`: 3 in 0.125, 12.5% and 1.25e-1.
fn decimals_of(field: &str) -> i32 {
    let (digits, exponent) = field.split_once(['e', 'E']).unwrap_or((field, "0"));
    let fraction = digits.split_once(['.', ',']).map_or("", |(_, fraction)| fraction);
    let written = fraction.bytes().take_while(u8::is_ascii_digit).count() as i32;
    let shift = if field.ends_with('%') { -2 } else { exponent.replace('−', "-").parse().unwrap_or(0) };
    written.saturating_sub(shift)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_built_in_tables_have_all_their_cells_but_the_illegible_one() {
        let cells = TABLES.names().map(|name| Grid::built_in(name).unwrap().filled().count());
        assert_eq!(Vec::from_iter(cells)[..7], [35 * 9, 19 * 9, 19 * 9, 19 * 9, 19 * 9 - 1, 10 * 15, 6 * 6]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_refused_or_gives_a_full_grid_of_usable_numbers(
            text in "(\u{feff}?noise,a,b\n)?(noise|é|[a-c]|0[.,][0-9]|1e999|NaN|[-%\",,;\t\r\n\n ]){0,40}"
        ) {
            if let Ok(grid) = Grid::parse("fuzzed", &text) {
                prop_assert_eq!(grid.values.len(), grid.rows.written.len());
                prop_assert!(grid.values.iter().all(|row| row.len() == grid.columns.written.len()));
                prop_assert!(grid.filled().all(|(_, _, value)| value.is_finite() && value >= 0.0));
            }
        }
    }
}
