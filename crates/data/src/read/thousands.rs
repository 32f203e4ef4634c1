//! Numbers such as `1,234`, whose mark may set off thousands and would be read as a decimal one.

use csv::StringRecord;

use super::table::number;
use crate::error::{Result, bad_input};

/// What a table's cells show of one mark.
pub struct Thousands {
    mark: char,
    /// Whether any number, such as `0,5`, shows it to be decimal.
    is_decimal: bool,
    /// For each column, the line and the text of its first number with the mark, and whether any lacks it.
    columns: Vec<(Option<(usize, String)>, bool)>,
}

impl Thousands {
    pub fn new(mark: char) -> Self {
        Self { mark, is_decimal: false, columns: Vec::new() }
    }

    pub fn see(&mut self, line: usize, row: &StringRecord) {
        if self.is_decimal {
            return;
        }
        self.columns.resize(self.columns.len().max(row.len()), (None, false));
        for ((marked, has_plain), cell) in self.columns.iter_mut().zip(row) {
            let is_number = || number(cell).is_some_and(f64::is_finite);
            match cell.trim_start_matches(['-', '+']).split_once(self.mark) {
                None => *has_plain = *has_plain || is_number(),
                Some(_) if !is_number() => {}
                Some((high, low)) if (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3 => {
                    marked.get_or_insert_with(|| (line, cell.to_owned()));
                }
                Some(_) => self.is_decimal = true,
            }
        }
    }

    /// Refuses a column that has both `987` and `1,234`, unless the mark is decimal elsewhere.
    pub fn check(&self) -> Result<()> {
        let mixed = (1..).zip(&self.columns).filter(|(_, (_, has_plain))| *has_plain && !self.is_decimal);
        match mixed.filter_map(|(place, (marked, _))| Some((marked.as_ref()?, place))).min() {
            Some(((line, cell), place)) => Err(bad_input!(
                "line {line}: the `{}` of `{cell}` in column {place} may mark thousands or decimals; save the numbers \
                 without marks for thousands, or all with as many decimals",
                self.mark
            )),
            None => Ok(()),
        }
    }
}
