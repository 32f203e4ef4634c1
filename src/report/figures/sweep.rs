//! The scores of a sweep: a curve for one setting, and a heat map for two.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use super::panel::{Anchor, Colour, FONT, INK, Panel, Shape, Text, WIDTH, number};
use crate::csv_text;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::table::{Cell, OPTIMISTIC, grouped};
use crate::report::terms;

/// The colours of the worst and of the best score. Between them the lightness falls steadily.
const PALE: Colour = 0xf3f8fc;
const DEEP: Colour = 0x08306b;
/// Values that span this ratio get a logarithmic axis.
const WIDE: f64 = 30.0;

/// A complete cell, with the swept values of its model.
type Swept<'a> = (&'a toml::Table, &'a Cell);

fn text(values: &toml::Table, key: &str) -> String {
    values.get(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).unwrap_or_default()
}

fn numeric(values: &toml::Table, key: &str) -> Option<f64> {
    text(values, key).parse().ok().filter(|value: &f64| value.is_finite())
}

pub fn draw(spec: &Results) -> Result<Option<Figure>> {
    let (mut panels, mut rows) = (Vec::new(), Vec::new());
    for (name, points) in &spec.manifest.spec.sweeps {
        let keys = points.iter().flat_map(|point| point.values.keys()).unique();
        let keys = keys.filter(|key| !points.iter().map(|point| text(&point.values, key)).all_equal()).collect_vec();
        let swept = spec.table.planned().filter(|cell| cell.mean.is_some());
        let swept =
            swept.filter_map(|cell| Some((&points.iter().find(|point| point.model == cell.model)?.values, cell)));
        let swept: Vec<Swept> = swept.collect();
        let title = |cell: &Cell| format!("{}: {}, {}", spec.proper_name(name), cell.dataset, cell.measure);
        match keys[..] {
            [] => continue,
            [key] => {
                let by_panel = grouped(swept.iter().copied(), |(_, cell)| title(cell));
                panels.extend(by_panel.into_iter().map(|(title, swept)| curves(spec, title, key, &swept).draw()));
            }
            // Each combination of any further settings gets a map of its own.
            [across, down, ref further @ ..] => {
                let by_panel = grouped(swept.iter().copied(), |(values, cell)| {
                    let fixed = further.iter().map(|key| format!(", {key}={}", text(values, key))).join("");
                    format!("{}, {}{fixed}", title(cell), spec.label(&cell.noise))
                });
                panels.extend(by_panel.iter().map(|(title, swept)| heat_map(title, [across, down], swept)));
            }
        }
        rows.extend(swept.iter().map(|(_, cell)| {
            let names = [name, &cell.model, &cell.dataset, &cell.noise, &cell.measure].map(String::clone);
            names
                .into_iter()
                .chain([number(cell.exact_mean()), cell.spread().map(number).unwrap_or_default()])
                .collect()
        }));
    }
    let caption = format!(
        "The {} for each swept value. A band is ± one standard deviation over seeds. In a heat map darker is better, \
         and † is {OPTIMISTIC}.",
        spec.table.quantity()
    );
    let csv = csv_text::table("sweep,model,dataset,noise,measure,mean,spread".split(','), rows);
    Ok((!panels.is_empty()).then_some(Figure { caption, panels, csv }))
}

/// One for each noise pattern.
fn curves(spec: &Results, title: String, key: &str, swept: &[Swept]) -> Chart {
    let names = swept.iter().map(|(values, _)| text(values, key)).unique().collect_vec();
    let numbers: Option<Vec<f64>> = swept.iter().map(|(values, _)| numeric(values, key)).collect();
    let extremes = numbers.iter().flatten().copied().minmax().into_option();
    let mut x = match extremes {
        Some((least, most)) if least > 0.0 && most >= WIDE * least => Axis::logarithmic(key),
        Some(_) => Axis::linear(key),
        None => Axis::of_categories(names.clone()),
    };
    x.name = key.to_owned();
    let point = |(values, cell): &&Swept| {
        let position = names.iter().position(|name| *name == text(values, key)).unwrap_or(0) as f64;
        let x = extremes.and(numeric(values, key)).unwrap_or(position);
        Point { x, y: cell.exact_mean(), spread: cell.spread(), ..Point::default() }
    };
    let series = grouped(swept, |(_, cell)| &cell.noise).into_iter().map(|(noise, swept)| {
        let points = swept.iter().map(point).sorted_by(|left, right| left.x.total_cmp(&right.x)).collect();
        Series { points, ..Series::new(spec.label(noise), Style::Line, []) }
    });
    Chart::new(title, x, Axis::linear(terms::quantity(swept[0].1.metric)), series.collect())
}

fn blend(share: f64) -> Colour {
    let [pale, deep] = [PALE, DEEP].map(|colour| colour.to_be_bytes().map(f64::from));
    Colour::from_be_bytes(std::array::from_fn(|index| {
        (pale[index] + share * (deep[index] - pale[index])).round() as u8
    }))
}

fn heat_map(title: &str, keys: [&String; 2], swept: &[Swept]) -> Panel {
    let [columns, rows] = keys.map(|key| {
        let order = |values: &toml::Table| numeric(values, key).unwrap_or(0.0);
        let sorted = swept.iter().sorted_by(|left, right| order(left.0).total_cmp(&order(right.0)));
        sorted.map(|(values, _)| text(values, key)).unique().collect_vec()
    });
    let (mut panel, left, top) = (Panel::new(title), 76.0, 28.0);
    let (width, height) = ((WIDTH - 16.0 - left) / columns.len() as f64, (210.0 / rows.len() as f64).clamp(16.0, 44.0));
    let centre = |column: usize, row: usize| (left + (column as f64 + 0.5) * width, top + (row as f64 + 0.5) * height);
    let merit = |cell: &Cell| cell.metric.merit(cell.exact_mean());
    let (worst, best) = swept.iter().map(|(_, cell)| merit(cell)).minmax().into_option().unwrap_or_default();
    for (values, cell) in swept {
        let position =
            |names: &[String], key: &str| names.iter().position(|name| *name == text(values, key)).unwrap_or(0);
        let (x, y) = centre(position(&columns, keys[0]), position(&rows, keys[1]));
        let share = if best > worst { (merit(cell) - worst) / (best - worst) } else { 0.0 };
        let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
            .map(|(u, v)| (x + u * (width - 1.0), y + v * (height - 1.0)));
        panel.shapes.push(Shape::Area { points: corners.into(), colour: blend(share), is_veil: false });
        let score = format!("{}{}", cell.mean_text(), if merit(cell) == best { "†" } else { "" });
        let colour = if share > 0.55 { 0xffffff } else { INK };
        panel.write(Text { colour, ..Text::new(&score, (x, y), FONT - 1.0, Anchor::Middle, width - 2.0) });
    }
    let bottom = top + rows.len() as f64 * height;
    for (index, name) in columns.iter().enumerate() {
        panel.write(Text::new(name, (centre(index, 0).0, bottom + 10.0), FONT - 1.0, Anchor::Middle, width));
    }
    for (index, name) in rows.iter().enumerate() {
        panel.write(Text::new(name, (left - 5.0, centre(0, index).1), FONT - 1.0, Anchor::End, left - 24.0));
    }
    panel.write(Text::new(keys[0], ((left + WIDTH - 16.0) / 2.0, bottom + 28.0), FONT, Anchor::Middle, WIDTH - left));
    panel
        .write(Text { turned: true, ..Text::new(keys[1], (10.0, (top + bottom) / 2.0), FONT, Anchor::Middle, bottom) });
    panel.height = bottom + 42.0;
    panel
}
