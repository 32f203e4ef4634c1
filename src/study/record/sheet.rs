//! A CSV file of details about runs, which keeps its earlier rows where the cache has lost them.

use std::collections::HashMap;
use std::path::Path;

use crate::csv_text;

/// The columns that say which run a row is about. A file has some of them.
const NAMES: [&str; 5] = ["dataset", "noise", "model", "classifier", "seed"];

/// Values for the columns in [`NAMES`]; empty where a row is about many runs.
pub type Names<'a> = [&'a str; 5];

pub struct Sheet {
    pub file: &'static str,
    columns: Vec<&'static str>,
    earlier: HashMap<Vec<String>, Vec<Vec<String>>>,
    rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn open(folder: &Path, file: &'static str, header: &'static str) -> Self {
        let columns: Vec<_> = header.split(',').collect();
        let mut earlier = HashMap::<_, Vec<_>>::new();
        if let Ok((found, rows)) = csv_text::read::<Vec<String>>(&folder.join(file))
            && found == columns
        {
            for row in rows.into_iter().flatten() {
                let names = row.iter().zip(&columns).filter(|(_, column)| NAMES.contains(column));
                earlier.entry(names.map(|(name, _)| name.clone()).collect()).or_default().push(row);
            }
        }
        Self { file, columns, earlier, rows: Vec::new() }
    }

    /// Adds a row for each of `values`, which fill the columns that are not names. Without any, and
    /// if the run is `unchanged`, the earlier rows of these names stay.
    pub fn add(&mut self, names: Names, values: Vec<Vec<String>>, unchanged: bool) {
        let name = |column: &&str| NAMES.iter().position(|known| known == column).map(|index| names[index].to_owned());
        if values.is_empty() && unchanged {
            let names: Vec<String> = self.columns.iter().filter_map(name).collect();
            self.rows.extend(self.earlier.remove(&names).unwrap_or_default());
        }
        for values in values {
            let mut values = values.into_iter();
            self.rows.push(self.columns.iter().filter_map(|column| name(column).or_else(|| values.next())).collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn to_csv(&self) -> Vec<u8> {
        csv_text::table(&self.columns, self.rows.iter().cloned()).into_bytes()
    }
}
