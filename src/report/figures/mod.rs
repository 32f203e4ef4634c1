//! Figures as SVG and PDF, each with its data as CSV.

mod axis;
mod chart;
mod figure;
mod fitting;
mod font;
mod gap;
mod heat;
mod images;
mod look;
mod overview;
mod panel;
mod pdf;
mod restored;
mod scores;
mod sheet;
mod svg;
mod sweep;
mod theorems;
mod theory;

pub use figure::{ENDINGS, Figure};
pub use look::assign as assign_looks;

use super::advice::opening_study;
use super::chapter::Chapter;
use super::recorded::Results;
use crate::error::Result;

/// Draws a figure of one spec, if its records allow one.
type Draw = fn(&Results) -> Result<Option<Figure>>;

const OVERVIEW: &str = "overview";

/// Each is written as `SPEC-NAME.svg`, `.pdf` and `.csv`.
const OF_A_SPEC: [(&str, Draw); 12] = [
    ("restored", restored::draw),
    ("gap", gap::against_setting),
    ("sweep", sweep::draw),
    ("published", scores::against_published),
    ("noise", scores::against_noise),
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
    pub overview: Option<(String, Figure)>,
    /// In the order of the chapters. That of the first headline is the overview.
    pub headlines: Vec<Option<(String, Figure)>>,
    /// In the order of the specs.
    pub by_spec: Vec<Vec<(String, Figure)>>,
    /// Those that come from formulas alone.
    pub theory: Vec<(String, Figure)>,
    /// The names of the figures that these results do not have.
    pub undrawn: Vec<String>,
}

impl Gallery {
    pub fn all(&self) -> impl Iterator<Item = &(String, Figure)> {
        let headlines = self.overview.iter().chain(self.headlines.iter().flatten());
        headlines.chain(self.by_spec.iter().flatten()).chain(&self.theory)
    }

    /// `figure` with its `name`. Without a figure, that name is noted as undrawn.
    fn named(&mut self, name: String, figure: Option<Figure>) -> Option<(String, Figure)> {
        self.undrawn.extend(figure.is_none().then(|| name.clone()));
        figure.map(|figure| (name, figure))
    }
}

pub fn draw(specs: &[Results], chapters: &[Chapter]) -> Result<Gallery> {
    let mut gallery = Gallery::default();
    let mut headlines =
        Vec::from_iter(chapters.iter().map(|chapter| overview::of_headline(chapter.headline.as_ref()?, specs)));
    let overview = match chapters.iter().position(|chapter| chapter.headline.is_some()) {
        Some(first) => headlines[first].take(),
        None => opening_study(specs).and_then(|place| overview::of_ranking(&specs[place])),
    };
    gallery.overview = gallery.named(OVERVIEW.to_owned(), overview);
    for (chapter, figure) in chapters.iter().zip(headlines) {
        let figure = gallery.named(format!("{}-headline", chapter.stem), figure);
        gallery.headlines.push(figure);
    }
    for spec in specs {
        let mut figures = Vec::new();
        for (name, draw) in OF_A_SPEC {
            figures.extend(gallery.named(format!("{}-{name}", spec.stem), draw(spec)?));
        }
        gallery.by_spec.push(figures);
    }
    gallery.theory = theory::formulas(specs);
    Ok(gallery)
}
