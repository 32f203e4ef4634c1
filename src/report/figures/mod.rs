//! Figures as SVG and PDF, each with its data as CSV.

mod axis;
mod chart;
mod figure;
mod fitting;
mod images;
mod look;
mod overview;
mod panel;
mod pdf;
mod scores;
mod svg;
mod sweep;
mod theorems;
mod theory;

pub use figure::{ENDINGS, Figure};

use super::claims::Verdicts;
use super::recorded::Results;
use crate::error::Result;

/// Draws a figure of one spec, if its records allow one.
type Draw = fn(&Results) -> Result<Option<Figure>>;

const OVERVIEW: &str = "overview";

/// Each is written as `SPEC-NAME.svg`, `.pdf` and `.csv`.
const OF_A_SPEC: [(&str, Draw); 10] = [
    ("published", scores::against_published),
    ("noise", scores::against_noise),
    ("sweep", sweep::draw),
    ("embedding", fitting::embedding),
    ("time", fitting::time),
    ("objective", fitting::objective),
    ("images", images::sheet),
    ("outliers", images::outliers),
    ("generalisation", theory::generalisation),
    ("approximation", theory::approximation),
];

/// Figures with the names of their files.
#[derive(Default)]
pub struct Gallery {
    /// The main result, if there is one.
    pub overview: Vec<(String, Figure)>,
    /// In the order of the specs.
    pub by_spec: Vec<Vec<(String, Figure)>>,
    /// Those that come from formulas alone.
    pub theory: Vec<(String, Figure)>,
    /// The names of the figures that these results do not have.
    pub undrawn: Vec<String>,
}

impl Gallery {
    pub fn all(&self) -> impl Iterator<Item = &(String, Figure)> {
        self.overview.iter().chain(self.by_spec.iter().flatten()).chain(&self.theory)
    }
}

pub fn draw(specs: &[Results], verdicts: &Verdicts) -> Result<Gallery> {
    let mut gallery = Gallery::default();
    match overview::draw(specs, verdicts) {
        Some(figure) => gallery.overview.push((OVERVIEW.to_owned(), figure)),
        None => gallery.undrawn.push(OVERVIEW.to_owned()),
    }
    for spec in specs {
        let mut figures = Vec::new();
        for (name, draw) in OF_A_SPEC {
            let name = format!("{}-{name}", spec.name);
            match draw(spec)? {
                Some(figure) => figures.push((name, figure)),
                None => gallery.undrawn.push(name),
            }
        }
        gallery.by_spec.push(figures);
    }
    gallery.theory = theory::formulas(specs);
    Ok(gallery)
}
