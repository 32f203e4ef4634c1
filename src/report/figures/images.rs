//! Sheets of images: clean, corrupted and reconstructed, and what a model has learned of their noise.

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use super::panel::{Anchor, FONT, Panel, Shape, Text, WIDTH};
use crate::error::{Error, Result, damaged};
use crate::report::recorded::Results;
use crate::report::table::grouped;
use crate::results::details::{self, Bin, Detail, Picture, View};

const MARGIN: f64 = 8.0;
const GAP: f64 = 3.0;
const LARGEST_SIDE: f64 = 72.0;
/// The room for the name of a row.
const NAME: f64 = 20.0;

fn levels(picture: &Picture) -> Option<Vec<u8>> {
    let levels: Vec<u8> = picture.pixels.split(' ').map(|level| level.parse().ok()).collect::<Option<_>>()?;
    (levels.len() as u64 == u64::from(picture.width) * u64::from(picture.height)).then_some(levels)
}

pub fn sheet(spec: &Results) -> Result<Option<Figure>> {
    let mut views = spec.details::<Picture>()?;
    views.retain(|(view, _)| view.model.is_empty() || spec.is_entry(&view.model));
    let scenarios = grouped(&views, |(view, _)| (&view.dataset, &view.noise));
    let panels = scenarios.iter().map(|((dataset, noise), views)| panel(spec, &title(spec, dataset, noise), views));
    let panels: Vec<Panel> = panels.collect::<Option<_>>().ok_or_else(|| misfit(spec))?;
    let mut caption = "Training images: clean, and corrupted as the models saw them.".to_owned();
    if views.iter().any(|(view, _)| !view.model.is_empty()) {
        caption += " Below them is what each model makes of them.";
    }
    Ok((!panels.is_empty()).then_some(Figure { caption, panels, csv: details::to_csv(&views) }))
}

/// For each model that learns its noise: the corrupted images, its map of outliers and its repair, and then its law.
pub fn outliers(spec: &Results) -> Result<Option<Figure>> {
    let (laws, views, mut panels) = (spec.details::<Bin>()?, spec.details::<Picture>()?, Vec::new());
    let mut has_maps = false;
    for (fit, bins) in laws.iter().filter(|(fit, _)| spec.is_entry(&fit.model)) {
        let title = title(spec, &fit.dataset, &fit.noise);
        let scenario = views.iter().filter(|(view, _)| view.dataset == fit.dataset && view.noise == fit.noise);
        let own = Vec::from_iter(scenario.filter(|(view, _)| view.model.is_empty() || view.model == fit.model));
        if !own.is_empty() {
            has_maps = true;
            panels.push(panel(spec, &title, &own).ok_or_else(|| misfit(spec))?);
        }
        let points = bins.iter().map(|bin| Point { x: bin.value, y: bin.chance, ..Point::default() });
        let law = Series::of_model(spec, &fit.model, Style::Dots, points.collect());
        panels.push(Chart::new(title, Axis::linear("an outlier's value"), Axis::linear("chance"), vec![law]).draw());
    }
    let caption = format!(
        "What a model has learned of the noise from the corrupted images alone.{} The chart gives an outlier's chance of \
         each value; black and white have bins of their own.",
        if has_maps { " In its map of outliers, white is a sure one." } else { "" }
    );
    Ok((!panels.is_empty()).then(|| Figure { caption, panels, csv: details::to_csv(&laws) }))
}

fn title(spec: &Results, dataset: &str, noise: &str) -> String {
    spec.manifest.spec.scenario_title(dataset, noise)
}

fn misfit(spec: &Results) -> Error {
    damaged(&spec.folder.join(Picture::FILE), "an image's pixels do not fit its size")
}

fn panel(spec: &Results, title: &str, views: &[&(View, Vec<Picture>)]) -> Option<Panel> {
    let (mut panel, room) = (Panel::new(title), WIDTH - 2.0 * MARGIN);
    for (View { view, model, .. }, row) in views {
        let name = if model.is_empty() { view.clone() } else { format!("{view} by {}", spec.proper_name(model)) };
        panel.write(Text::new(&name, (MARGIN, panel.height + NAME / 2.0), FONT, Anchor::Start, room));
        let side = (room / row.len() as f64 - GAP).floor().clamp(1.0, LARGEST_SIDE);
        for (index, picture) in row.iter().enumerate() {
            let corner = (MARGIN + index as f64 * (side + GAP), panel.height + NAME);
            panel.shapes.push(Shape::Image {
                corner,
                size: (side, side),
                columns: picture.width,
                rows: picture.height,
                levels: levels(picture)?,
            });
        }
        panel.height += NAME + side;
    }
    panel.height += MARGIN;
    Some(panel)
}
