//! How near a table is to the published one.

use itertools::Itertools;

use crate::report::diff::{DEFAULT_TOLERANCE, is_within};
use crate::report::stats::mean;
use crate::report::table::{Cell, NO_NOISE, Table};

/// How near ours must be to a published error, as a share of it, and to a published value in decibels.
const ERROR_TOLERANCE: f64 = 0.1;
const DECIBEL_TOLERANCE: f64 = 1.0;

/// Each part is in words.
pub struct Agreement {
    /// The mean absolute gap, and that of the noisy rows if it is another.
    pub gap: String,
    noisy: Option<String>,
    /// Such as "3 of 4", and the gap that they are within.
    pub near: String,
    pub tolerance: String,
}

/// The largest gap that counts as agreement, and that in words.
fn tolerance(cell: &Cell) -> (f64, String) {
    match cell.metric.range {
        (f64::NEG_INFINITY, _) => (DECIBEL_TOLERANCE, format!("{DECIBEL_TOLERANCE} dB")),
        (_, f64::INFINITY) => (
            ERROR_TOLERANCE * cell.published.unwrap_or(0.0),
            format!("{}% of the published value", 100.0 * ERROR_TOLERANCE),
        ),
        _ => (DEFAULT_TOLERANCE, DEFAULT_TOLERANCE.to_string()),
    }
}

/// The class that colours a cell by its gap.
pub fn shade(cell: &Cell) -> Option<String> {
    let gap = cell.gap()?;
    let shade = [0.4, 1.0, 2.0].iter().filter(|share| !is_within(gap, *share * tolerance(cell).0)).count();
    Some(format!("{}{shade}", if gap > 0.0 { "up" } else { "down" }))
}

impl Agreement {
    /// `None` if no complete cell has a published value.
    pub fn of(table: &Table) -> Option<Self> {
        let compared = table.planned().filter_map(|cell| Some((cell, cell.gap()?.abs()))).collect_vec();
        let in_decibels = compared.iter().all(|(cell, _)| cell.metric.is_in_decibels());
        let text = |gap: f64| if in_decibels { format!("{gap:.2} dB") } else { format!("{gap:.4}") };
        let gap = text(mean(compared.iter().map(|(_, gap)| *gap))?);
        let noisy = mean(compared.iter().filter(|(cell, _)| cell.noise != NO_NOISE).map(|(_, gap)| *gap));
        let near = compared.iter().filter(|(cell, gap)| is_within(*gap, tolerance(cell).0)).count();
        Some(Self {
            noisy: noisy.map(text).filter(|noisy| *noisy != gap),
            gap,
            near: format!("{near} of {}", compared.len()),
            tolerance: compared.iter().map(|(cell, _)| tolerance(cell).1).unique().join(" or "),
        })
    }
}

impl std::fmt::Display for Agreement {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { gap, noisy, near, tolerance } = self;
        let noisy = noisy.as_ref().map(|noisy| format!(" ({noisy} over the noisy rows)")).unwrap_or_default();
        write!(out, "The mean absolute gap is {gap}{noisy}; {near} values are within {tolerance}.")
    }
}
