//! A CSV file with a row of pixels for each image, beside its label.

use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;
use ndarray::{Array2, Axis};

use super::layout::{arrange, vector_shape};
use super::{arrays, spelling, table};
use crate::data::classes::Label;
use crate::data::dataset::Unscaled;
use crate::data::limits;
use crate::data::load::Load;
use crate::error::{Result, bad_input};

/// How a missing pixel is written, beside `NaN`.
const MISSING: [&str; 6] = ["", "na", "n/a", "#n/a", "null", "?"];
/// The headings of a first column that only numbers the rows.
const INDEX_HEADINGS: [&str; 6] = ["", "unnamed: 0", "id", "index", "no", "#"];
/// The most columns of labels, names and remarks.
const TEXT_COLUMNS: usize = 4;
/// The most rows of titles and headings.
const PREAMBLE: usize = 20;

/// A cell's number, with a decimal point or comma.
fn number(cell: &str) -> Option<f64> {
    let missing = || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)).then_some(f64::NAN);
    cell.parse().ok().or_else(|| cell.replacen(',', ".", 1).parse().ok()).or_else(missing)
}

/// Whether this row, before which no image has come, is one. Headings may be the numbers 0, 1, 2 and so on.
fn is_image(row: &StringRecord) -> bool {
    let numbers: Vec<f64> = row.iter().filter_map(number).filter(|value| !value.is_nan()).collect();
    let counts_up =
        numbers.first().is_some_and(|first| *first <= 1.0) && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    numbers.len() > 1
        && 2 * numbers.len() > row.iter().filter(|cell| !cell.is_empty()).count()
        && !(counts_up && numbers.len() > 8)
}

/// The cells of a table's images.
#[derive(Default)]
struct Cells {
    header: Option<StringRecord>,
    /// Each image's line.
    lines: Vec<usize>,
    /// Row by row, with NaN for text.
    numbers: Vec<f64>,
    width: usize,
    /// The columns that hold text in the first image's row, and their cells.
    texts: Vec<(usize, Vec<String>)>,
}

impl Cells {
    fn read(path: &Path) -> Result<Self> {
        let (mut cells, mut skipped) = (Self::default(), 0);
        table::each_row(path, |line, row| {
            if cells.lines.is_empty() && !is_image(row) {
                skipped += 1;
                cells.header = Some(row.clone());
                return if skipped > PREAMBLE { Err(bad_input!("{NO_ROWS}")) } else { Ok(()) };
            }
            cells.push(line, row).map_err(|cause| bad_input!("line {line}: {cause}"))
        })?;
        if cells.lines.is_empty() {
            return Err(bad_input!("{NO_ROWS}"));
        }
        // A title, which has one cell, is no header.
        cells.header.take_if(|header| 2 * header.iter().filter(|cell| !cell.is_empty()).count() < cells.width);
        Ok(cells)
    }

    fn push(&mut self, line: usize, row: &StringRecord) -> Result<()> {
        if self.lines.is_empty() {
            self.width = row.len();
            self.texts = row
                .iter()
                .positions(|cell| number(cell).is_none())
                .take(TEXT_COLUMNS)
                .map(|column| (column, Vec::new()))
                .collect();
        }
        if row[0].starts_with('#') && row.len() != self.width || self.header.as_ref() == Some(row) {
            return Ok(());
        }
        if row.len() < self.width || row.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(bad_input!(
                "it has {} cells, and the first image {}; give each image one whole row",
                row.len(),
                self.width
            ));
        }
        self.lines.push(line);
        limits::samples(self.lines.len())?;
        limits::values(&[self.lines.len(), self.width])?;
        for (column, cell) in row.iter().take(self.width).enumerate() {
            let value = match self.texts.iter_mut().find(|(text, _)| *text == column) {
                Some((_, texts)) => {
                    texts.push(cell.to_owned());
                    Some(f64::NAN)
                }
                None => number(cell),
            };
            let fault = || {
                bad_input!("column {} holds `{cell}`, which is no number; correct it, or remove the row", column + 1)
            };
            self.numbers.push(value.ok_or_else(fault)?);
        }
        Ok(())
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.numbers.iter().copied().skip(column).step_by(self.width)
    }

    fn text(&self, column: usize) -> Option<&Vec<String>> {
        self.texts.iter().find(|(text, _)| *text == column).map(|(_, cells)| cells)
    }

    fn heading(&self, column: usize) -> Option<&str> {
        self.header.as_ref().map(|header| header.get(column).unwrap_or_default())
    }

    /// The columns that hold labels or pixels: not the rows' numbers, nor empty ones at either end.
    fn used(&self, load: &Load) -> Vec<usize> {
        let is_empty = |column: &usize| {
            self.text(*column).is_none()
                && self.column(*column).all(f64::is_nan)
                && self.heading(*column).is_none_or(str::is_empty)
        };
        let end = (0..self.width).rfind(|column| !is_empty(column)).map_or(0, |last| last + 1);
        let start = (0..end).find(|column| !is_empty(column)).unwrap_or(0);
        let is_index = self.heading(start).is_some_and(|heading| {
            INDEX_HEADINGS.contains(&&*heading.to_lowercase()) && !table::heads_classes(heading, load.labels.as_deref())
        });
        let counts = || {
            self.text(start)
                .map_or_else(|| self.column(start).map(f64::to_bits).all_unique(), |cells| cells.iter().all_unique())
        };
        (start + usize::from(is_index && counts())..end).collect()
    }

    /// The one of `columns` that holds the labels: by its heading, by its text, or because without it the pixels fit.
    fn label_column(&self, columns: &[usize], load: &Load) -> Result<Option<usize>> {
        let is_headed = |column: &usize| {
            self.heading(*column).is_some_and(|text| table::heads_classes(text, load.labels.as_deref()))
        };
        let found = match (columns.iter().copied().find(is_headed), &load.labels) {
            (None, Some(asked)) => {
                let numbered = columns.iter().find(|&&column| asked.trim().parse() == Ok(column + 1));
                let unknown =
                    || bad_input!("no column is headed `{asked}`; give `labels` a heading or a column's number");
                Some(*numbered.ok_or_else(unknown)?)
            }
            (found, _) => found.or_else(|| columns.iter().copied().find(|&column| self.text(column).is_some())),
        };
        let has_classes = |&column: &usize| {
            let fractions = self.column(column).filter(|value| value.fract().abs() > 0.0).count();
            2 * fractions < self.lines.len() && !self.column(column).all_equal()
        };
        // Every class has several images, while some value of a pixel is rare.
        let rarest = |&column: &usize| self.column(column).map(f64::to_bits).counts().into_values().min();
        Ok(match columns {
            _ if found.is_some() || vector_shape(columns.len(), load).is_some() => found,
            [first, .., last]
                if has_classes(last)
                    && (!has_classes(first) || (rarest(first) == Some(1) && rarest(last) > Some(1))) =>
            {
                Some(*last)
            }
            _ => columns.first().copied(),
        })
    }

    /// The labels in `column`. `notes` gets the spellings that were taken for others.
    fn labels(&self, column: usize, notes: &mut Vec<String>) -> Result<Vec<Label>> {
        let fault = |row: usize| {
            bad_input!("line {}: the label in column {} is missing, or unlike the others", self.lines[row], column + 1)
        };
        let Some(mut names) = self.text(column).cloned() else {
            return self
                .column(column)
                .enumerate()
                .map(|(row, value)| Label::whole(value).ok_or_else(|| fault(row)))
                .collect();
        };
        let is_lone_word = names.len() > 2 && names[1..].iter().all(|name| number(name).is_some());
        if let Some(row) = names.iter().position(String::is_empty).or(is_lone_word.then_some(0)) {
            return Err(fault(row));
        }
        notes.extend(spelling::unify(&mut names));
        Ok(names.into_iter().map(Label::Name).collect())
    }

    /// Those of `columns` that hold pixels: not a column of remarks. Headings such as `pixel7` give their order.
    fn pixel_columns(&self, mut columns: Vec<usize>) -> Result<Vec<usize>> {
        for (column, texts) in &self.texts {
            if columns.contains(column) && texts.iter().any(|text| !text.is_empty() && number(text).is_some()) {
                let (line, column, text) = (self.lines[0], column + 1, &texts[0]);
                return Err(bad_input!("line {line}: column {column} holds `{text}`, which is no number; correct it"));
            }
            columns.retain(|other| other != column);
        }
        let numbered = |column: &usize| {
            let heading = self.heading(*column)?;
            let word = heading.trim_end_matches(|letter: char| letter.is_ascii_digit());
            Some((word, heading[word.len()..].parse::<usize>().ok()?))
        };
        if columns.iter().map(|column| numbered(column).map(|(word, _)| word)).all_equal() {
            columns.sort_by_key(numbered);
        }
        Ok(columns)
    }

    /// Whether the last row holds the sums of three or more others in these `columns`, as far as rounding tells.
    fn ends_in_totals(&self, columns: &[usize]) -> bool {
        let others = self.lines.len() - 1;
        let last = |column: usize| self.numbers[others * self.width + column];
        let is_total = |&column: &usize| {
            let sum: f64 = self.column(column).take(others).filter(|value| !value.is_nan()).sum();
            (last(column) - sum).abs() <= 0.01 * sum.abs()
        };
        others > 2 && columns.iter().all(is_total) && columns.iter().any(|&column| last(column) != 0.0)
    }
}

const NO_ROWS: &str = "found no row of pixels; write a row for each image, with its label and then its pixels";

pub fn read(path: &Path, load: &Load) -> Result<Unscaled> {
    let cells = Cells::read(path)?;
    let mut columns = cells.used(load);
    let label_column = cells.label_column(&columns, load)?;
    columns.retain(|&column| Some(column) != label_column);
    let (columns, mut notes) = (cells.pixel_columns(columns)?, Vec::new());
    let labels = label_column.map(|column| cells.labels(column, &mut notes)).transpose()?.unwrap_or_default();
    if labels.split_last().is_none_or(|(last, others)| !others.contains(last)) && cells.ends_in_totals(&columns) {
        let line = cells.lines[cells.lines.len() - 1];
        return Err(bad_input!("line {line} holds the totals of the rows above it, and no image; remove it"));
    }
    let note = match label_column {
        Some(column) => {
            format!("took column {} for the labels, and {} columns for the pixels", column + 1, columns.len())
        }
        None => format!("took all {} columns for the pixels, so the images are one class", columns.len()),
    };
    notes.insert(0, note);
    let all = Array2::from_shape_vec((cells.lines.len(), cells.width), cells.numbers).expect("every row is as wide");
    let shape = [all.nrows(), columns.len()];
    let stack = arrange(&shape, 0, load, false, move || Ok(all.select(Axis(1), &columns).into_dyn()))?;
    let names = cells.lines.iter().map(|line| format!("line {line}")).collect();
    Ok(Unscaled { names, notes, ..arrays::prepare(vec![stack], labels, load)? })
}
