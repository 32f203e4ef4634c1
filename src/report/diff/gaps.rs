//! Two tables compared cell by cell, by name.

use itertools::Itertools;

use crate::error::{Result, bad_input};
use crate::report::grid::{Grid, Names, plain};
use crate::report::impossible::Impossible;
use crate::report::stats::{TIE, mean};
use crate::report::table::{Cell, Column, NO_NOISE, Table, grouped};
use crate::score::Metric;

pub const DEFAULT_TOLERANCE: f64 = 0.05;

pub struct Diff {
    pub name: String,
    /// Where the two tables came from.
    pub sources: [String; 2],
    /// Whether the second is a published table.
    pub is_published: bool,
    /// Whether the settings behind the first were chosen against the published values.
    pub is_diagnosis: bool,
    pub cells: Vec<Gap>,
    /// The published accuracies that no count of test images can give.
    pub impossible: Impossible,
    /// In how many contests the same model wins, and how many there are.
    pub same_winner: (usize, usize),
    /// What a reader must know of the numbers, and what was left out of the comparison or converted for it.
    pub notes: Vec<String>,
    /// Where the run differed from the paper's spec, if that is known.
    pub departures: Option<Vec<String>>,
}

pub struct Gap {
    pub row: String,
    pub column: String,
    pub published: f64,
    pub ours: f64,
    pub spread: Option<f64>,
    pub metric: &'static Metric,
    /// What the cell's rivals in its row share: the metric's heading, or a classifier.
    pub measure: String,
    pub noisy: bool,
}

impl Gap {
    pub fn gap(&self) -> f64 {
        self.ours - self.published
    }

    /// The gap in units of our standard deviation over seeds.
    pub fn gap_in_spreads(&self) -> Option<f64> {
        self.spread.filter(|spread| *spread > TIE).map(|spread| self.gap() / spread + 0.0)
    }
}

/// Whether a gap is at most `tolerance`, as their decimals read.
pub fn is_within(gap: f64, tolerance: f64) -> bool {
    gap.abs() <= tolerance + 1e-12
}

/// The first part of a column's name.
fn measure(column: &str) -> String {
    let column = plain(column);
    Metric::of_column(&column).heading.or(column.split('_').next()).unwrap_or_default().to_owned()
}

impl Diff {
    /// `recorded` is the table of the runs behind `ours`, for their spread.
    pub fn new(name: String, ours: &Grid, other: &Grid, recorded: Option<&Table>) -> Result<Self> {
        let recorded = recorded.map(|table| {
            let columns = table.columns.iter().map(Column::name);
            (table, Names::from_iter(table.rows.iter().cloned()), Names::from_iter(columns))
        });
        for (grid, other) in [(ours, other), (other, ours)] {
            if let Some(column) = grid.remarks.iter().find(|column| other.has_column(column)) {
                let source = &grid.source;
                return Err(bad_input!(
                    "{source}: column `{column}` holds text and no number; write plain numbers, or remove it"
                ));
            }
        }
        let matched = ours.filled().filter_map(|(row, column, value)| {
            let runs = recorded
                .as_ref()
                .and_then(|(table, rows, columns)| Some(&table.cells[rows.position(row)?][columns.position(column)?]));
            // Without the runs, only the names can tell.
            let (measure, noise) =
                runs.map_or_else(|| (measure(column), plain(row)), |cell| (cell.measure.clone(), cell.noise.clone()));
            Some(Gap {
                row: row.to_owned(),
                column: column.to_owned(),
                published: other.value(row, column)?,
                ours: value,
                // An edited value is no longer the mean of these runs.
                spread: runs.filter(|cell| cell.mean == Some(value)).and_then(Cell::spread),
                metric: runs.map_or_else(|| Metric::of_column(&plain(column)), |cell| cell.metric),
                measure,
                noisy: noise.rsplit('/').next() != Some(NO_NOISE),
            })
        });
        let cells: Vec<Gap> = matched.collect();
        if cells.is_empty() {
            return Err(bad_input!(
                "no cell has a value under the same row and column name in both tables\n{}\n{}\n\
                 rename the rows or columns, or compare with another table",
                ours.outline(),
                other.outline()
            ));
        }
        check_scale(&ours.source, cells.iter().map(|cell| (cell, cell.ours, cell.published)))?;
        check_scale(&other.source, cells.iter().map(|cell| (cell, cell.published, cell.ours)))?;
        let notes = [notes(ours, other, &cells), notes(other, ours, &cells)].concat();
        let models_are_rows = [ours, other].iter().any(|grid| grid.corner == "model");
        let same_winner = same_winner(&cells, models_are_rows);
        Ok(Self {
            name,
            sources: [ours, other].map(|grid| grid.source.clone()),
            is_published: false,
            is_diagnosis: false,
            cells,
            impossible: Impossible::default(),
            same_winner,
            notes,
            departures: None,
        })
    }

    pub fn is_within(&self, tolerance: f64) -> bool {
        self.within(tolerance) == self.cells.len()
    }

    pub fn within(&self, tolerance: f64) -> usize {
        self.cells.iter().filter(|cell| is_within(cell.gap(), tolerance)).count()
    }

    pub fn mean_gap(&self, keep: impl Fn(&Gap) -> bool) -> Option<f64> {
        mean(self.cells.iter().filter(|cell| keep(cell)).map(|cell| cell.gap().abs()))
    }
}

/// Refuses percentages that have no percent sign. `cells` has each value beside its counterpart.
fn check_scale<'a>(source: &str, cells: impl Iterator<Item = (&'a Gap, f64, f64)>) -> Result<()> {
    for (column, cells) in grouped(cells, |(cell, ..)| &cell.column) {
        let above_one = || cells.iter().filter(|(_, value, _)| *value > 1.0);
        // An accuracy cannot pass 1. A relative error can, but hardly at 30 times its counterpart down a column.
        let far_above = above_one().filter(|(_, value, counterpart)| *value > 30.0 * counterpart).count();
        if let Some((cell, value, _)) = above_one().next()
            && (cell.metric.range.1 <= 1.0 || 2 * far_above > cells.len())
        {
            return Err(bad_input!(
                "{source}: {value} in row `{}`, column `{column}` looks like a percentage, and the tables hold \
                 fractions of 1; divide such values by 100, or write them with a percent sign",
                cell.row
            ));
        }
    }
    Ok(())
}

fn notes(grid: &Grid, other: &Grid, matched: &[Gap]) -> Vec<String> {
    let mut notes = Vec::new();
    if grid.percentages > 0 {
        notes.push(format!("{}: {} values with a percent sign were divided by 100.", grid.source, grid.percentages));
    }
    if !grid.remarks.is_empty() {
        notes.push(format!("{}: columns without numbers were left out: {}.", grid.source, grid.remarks.join(", ")));
    }
    let place = |row: &str, column: &str| (grid.rows.original(row), grid.columns.original(column));
    let all = grid.filled().map(|(row, column, _)| place(row, column)).unique().count();
    let alone = all - matched.iter().map(|cell| place(&cell.row, &cell.column)).unique().count();
    if alone > 0 {
        let axes = [("rows", &grid.rows, &other.rows), ("columns", &grid.columns, &other.columns)];
        let only_here = axes.into_iter().filter_map(|(axis, these, those)| {
            let names = these.not_in(those);
            (!names.written.is_empty()).then(|| format!("; {axis} {}", names.sample()))
        });
        notes.push(format!("Only in {}: {alone} of its cells{}.", grid.source, String::from_iter(only_here)));
    }
    notes
}

/// A contest is a column, or else a row's columns of one measure. Tied winners agree if they share a model.
fn same_winner(cells: &[Gap], models_are_rows: bool) -> (usize, usize) {
    let contests =
        grouped(cells, |cell| if models_are_rows { ("", &cell.column) } else { (cell.row.as_str(), &cell.measure) });
    let agrees = |rivals: &Vec<&Gap>| {
        let merit = |value: f64| rivals[0].metric.merit(value);
        let beats = |cell: &Gap, rival: &Gap| {
            merit(cell.ours) >= merit(rival.ours) && merit(cell.published) >= merit(rival.published)
        };
        rivals.iter().any(|cell| rivals.iter().all(|rival| beats(cell, rival)))
    };
    let contested = || contests.iter().map(|(_, rivals)| rivals).filter(|rivals| rivals.len() > 1);
    (contested().filter(|rivals| agrees(rivals)).count(), contested().count())
}
