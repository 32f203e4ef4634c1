//! The columns of a table that has a row for each sample.

use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;

use super::table::{self, number, packed};
use super::thousands::Thousands;
use super::{head, labels};
use crate::error::{Result, bad_input};
use crate::limits;
use crate::sides::Side;

/// The most columns of labels, names and remarks.
const TEXT_COLUMNS: usize = 16;
/// What a spreadsheet calls a row that sums up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "sum", "mean", "average", "avg", "median"];

pub struct Table {
    pub columns: Vec<Column>,
    /// Each sample's line.
    pub lines: Vec<usize>,
}

pub struct Column {
    /// Empty if it has none.
    pub heading: String,
    pub cells: Cells,
}

pub enum Cells {
    /// NaN is a missing one.
    Numbers(Vec<f64>),
    Text(Vec<String>),
    /// So many numbers in each cell, and all of them.
    Packed(usize, Vec<f64>),
}

impl Cells {
    fn starting_with(cell: &str) -> Self {
        match (number(cell), packed(cell)) {
            (Some(_), _) => Self::Numbers(Vec::new()),
            (None, Some(numbers)) => Self::Packed(numbers.len(), Vec::new()),
            (None, None) => Self::Text(Vec::new()),
        }
    }
}

impl Column {
    fn push(&mut self, cell: &str) -> Result<()> {
        match &mut self.cells {
            Cells::Numbers(numbers) => match number(cell) {
                Some(value) => numbers.push(value),
                // A column of remarks may start with empty cells, and one of classes with some that are digits.
                None if table::heads_classes(&self.heading, None) || numbers.iter().all(|value| value.is_nan()) => {
                    let text = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
                    self.cells = Cells::Text(numbers.iter().map(text).chain([cell.to_owned()]).collect());
                }
                None => return Err(bad_input!("holds `{cell}`, which is no number; correct it, or remove the row")),
            },
            Cells::Text(texts) => texts.push(cell.to_owned()),
            Cells::Packed(width, numbers) => match packed(cell).filter(|own| own.len() == *width) {
                Some(own) => numbers.extend(own),
                None => {
                    return Err(bad_input!("does not hold {width} numbers, as it does in the first row; correct it"));
                }
            },
        }
        Ok(())
    }

    pub fn numbers(&self) -> Option<&[f64]> {
        if let Cells::Numbers(numbers) = &self.cells { Some(numbers) } else { None }
    }

    pub fn text(&self) -> Option<&[String]> {
        if let Cells::Text(texts) = &self.cells { Some(texts) } else { None }
    }

    /// Whether it has neither a heading nor a value.
    pub fn is_blank(&self) -> bool {
        self.heading.is_empty() && self.numbers().is_some_and(|numbers| numbers.iter().all(|value| value.is_nan()))
    }
}

impl Table {
    /// `notes` gets the rows that were passed over.
    pub fn read(path: &Path, notes: &mut Vec<String>) -> Result<Self> {
        let text = table::Text::read(path)?;
        let start: Vec<_> = text.rows().take(head::ROWS).try_collect()?;
        let (header, first) = head::find(&start, notes)?;
        let header = header.map(|header| &start[header].1);
        let mut table = Self::new(header, &start[first].1);
        // A point sets off thousands only where a comma would be decimal.
        let marks = [(',', true), ('.', text.delimiter == b';')].into_iter().filter(|(_, may)| *may);
        let mut marks = Vec::from_iter(marks.map(|(mark, _)| Thousands::new(mark)));
        for found in text.rows().skip(first) {
            let (line, row) = found?;
            if !(row[0].starts_with('#') && row.len() != table.columns.len() || header == Some(&row)) {
                table.push(line, &row).map_err(|cause| bad_input!("line {line}: {cause}"))?;
                marks.iter_mut().for_each(|mark| mark.see(line, &row));
            }
        }
        marks.iter().try_for_each(Thousands::check)?;
        while table.columns.pop_if(|last| last.is_blank()).is_some() {}
        table.number_flags();
        table.refuse_summaries()?;
        table.refuse_typos().map(|()| table)
    }

    /// Turns `True` and `False` into 1 and 0. One such column alone names two classes, unless it is headed as a side.
    fn number_flags(&mut self) {
        let flag = |text: &String| ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
        let flags = |column: &Column| column.text()?.iter().map(|text| Some(flag(text)? as f64)).collect();
        let found: Vec<Option<Vec<f64>>> = self.columns.iter().map(flags).collect();
        let are_several = found.iter().flatten().count() > 1;
        for (column, numbers) in self.columns.iter_mut().zip(found) {
            if let Some(numbers) = numbers.filter(|_| are_several || Side::named(&column.heading).is_some()) {
                column.cells = Cells::Numbers(numbers);
            }
        }
    }

    /// Makes a column for each cell of the `first` sample's row.
    fn new(header: Option<&StringRecord>, first: &StringRecord) -> Self {
        let mut headings = Vec::from_iter(header.into_iter().flatten().map(|cell| cell.trim_start_matches("# ")));
        if headings.len() > first.len() && headings[0] == "#" {
            headings.remove(0);
        } else if headings.len() + 1 == first.len() && !first[headings.len()].is_empty() {
            // R gives the column of the rows' names no heading.
            headings.insert(0, "");
        }
        let column = |(index, cell): (usize, &str)| Column {
            heading: headings.get(index).copied().unwrap_or_default().to_owned(),
            cells: Cells::starting_with(cell),
        };
        Self { columns: first.iter().enumerate().map(column).collect(), lines: Vec::new() }
    }

    fn push(&mut self, line: usize, row: &StringRecord) -> Result<()> {
        let width = self.columns.len();
        if row.len() < width || row.iter().skip(width).any(|cell| !cell.is_empty()) {
            return Err(bad_input!(
                "it has {} cells, and the first image {width}; give each image one whole row",
                row.len()
            ));
        }
        self.lines.push(line);
        limits::samples(self.lines.len())?;
        limits::values(&[self.lines.len(), width])?;
        let mut texts = 0;
        for (place, (column, cell)) in (1..).zip(self.columns.iter_mut().zip(row)) {
            column.push(cell).map_err(|cause| bad_input!("column {place} {cause}"))?;
            texts += usize::from(column.text().is_some());
            if texts > TEXT_COLUMNS {
                return Err(bad_input!(
                    "column {place} holds `{cell}`, past the limit of {TEXT_COLUMNS} columns of text"
                ));
            }
        }
        Ok(())
    }

    /// Refuses a column of numbers whose first is mistyped, which would pass for one of text.
    fn refuse_typos(&self) -> Result<()> {
        for (place, texts) in (1..).zip(&self.columns).filter_map(|(place, column)| Some((place, column.text()?))) {
            let words = texts.iter().positions(|text| number(text).is_none()).collect_vec();
            let numbers = texts.iter().filter(|text| number(text).is_some_and(|value| !value.is_nan())).count();
            if numbers > 1 && words.len() <= (numbers / 20).max(1) {
                let (line, word) = (self.lines[words[0]], &texts[words[0]]);
                return Err(bad_input!(
                    "line {line}: the value or label in column {place} is `{word}`, among numbers; correct it"
                ));
            }
        }
        Ok(())
    }

    /// Refuses a row that is named as a summary, or a first or last one that holds the sums of three or more others.
    fn refuse_summaries(&self) -> Result<()> {
        let texts = Vec::from_iter(self.columns.iter().filter_map(Column::text));
        let is_alone = |texts: &[String], row: usize| texts.iter().filter(|text| **text == texts[row]).count() == 1;
        let is_summary = |texts: &[String], row: usize| {
            let text = texts[row].trim_end_matches(':').to_lowercase();
            text == "subtotal" || (SUMMARIES.contains(&&*text) || text.ends_with(" total")) && is_alone(texts, row)
        };
        // A word that names a class may fill any number of rows, so only its first is looked at.
        let firsts = |texts| labels::grouping(texts).into_iter().unique();
        let named = texts.iter().find_map(|texts| firsts(texts).find(|&row| is_summary(texts, row)));
        let holds_sums = |&row: &usize| {
            let is_sum = |numbers: &[f64]| {
                let others: f64 = numbers.iter().filter(|value| !value.is_nan()).sum::<f64>() - numbers[row];
                (others != 0.0 || numbers[row] != 0.0).then(|| (numbers[row] - others).abs() <= 0.01 * others.abs())
            };
            let (sums, others): (Vec<_>, Vec<_>) =
                self.columns.iter().filter_map(|column| is_sum(column.numbers()?)).partition(|is_sum| *is_sum);
            // Labels and the rows' numbers are not summed.
            sums.len() > 2 && others.len() <= (sums.len() / 4).min(2) && texts.iter().all(|texts| is_alone(texts, row))
        };
        match named.or_else(|| [self.lines.len() - 1, 0].into_iter().filter(|_| self.lines.len() > 3).find(holds_sums))
        {
            Some(row) => {
                let name = texts.first().map(|texts| format!(" (`{}`)", texts[row])).unwrap_or_default();
                Err(bad_input!(
                    "line {}{name} holds totals or means of other rows, and no image; remove it",
                    self.lines[row]
                ))
            }
            None => Ok(()),
        }
    }
}
