//! The scores of a sweep: a curve for one setting, and a heat map for two.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use super::heat::{HeatMap, Side};
use super::panel::{Panel, number};
use crate::csv_text;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::table::{Cell, OPTIMISTIC, grouped};
use crate::report::terms;

/// Values that span this ratio get a logarithmic axis.
pub const WIDE: f64 = 10.0;

/// A complete cell, with the swept values of its model.
type Swept<'a> = (&'a toml::Table, &'a Cell);

fn text(values: &toml::Table, key: &str) -> String {
    let plain = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let sides =
        |value: &toml::Value| value.as_array().map_or_else(|| plain(value), |items| items.iter().map(plain).join("×"));
    values.get(key).map(sides).unwrap_or_default()
}

fn numeric(values: &toml::Table, key: &str) -> Option<f64> {
    text(values, key).parse().ok().filter(|value: &f64| value.is_finite())
}

fn words(key: &str) -> String {
    key.replace('_', " ")
}

/// The values that `key` has, with numbers in order, and the position of each.
fn values_of(key: &str, swept: &[Swept]) -> (Vec<String>, HashMap<String, usize>) {
    let values = swept.iter().map(|(values, _)| (numeric(values, key).unwrap_or(0.0), text(values, key)));
    let names = values.sorted_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, name)| name).unique().collect_vec();
    (names.clone(), names.into_iter().zip(0..).collect())
}

pub fn draw(spec: &Results) -> Result<Option<Figure>> {
    let (outline, mut panels, mut rows) = (&spec.manifest.spec, Vec::new(), Vec::new());
    let (mut lines, mut has_map) = (Vec::new(), false);
    for (name, points) in &outline.sweeps {
        let count = |key: &&String| points.iter().map(|point| text(&point.values, key)).unique().count();
        let keys = points.iter().flat_map(|point| point.values.keys()).unique().filter(|key| count(key) > 1);
        let keys = keys.sorted_by_key(|key| Reverse(count(key))).collect_vec();
        let values: HashMap<_, _> = points.iter().map(|point| (&point.model, &point.values)).collect();
        let complete = spec.table.planned().filter(|cell| cell.mean.is_some());
        let swept: Vec<Swept> = complete.filter_map(|cell| Some((*values.get(&cell.model)?, cell))).collect();
        let title = |cell: &Cell, data: String| {
            format!("{}: {data}, {}", spec.proper_name(name), outline.measure_title(&cell.classifier, cell.metric))
        };
        match keys[..] {
            [] => continue,
            [key] => lines.extend(swept.iter().map(|point| (key, name.as_str(), *point))),
            // Each combination of any further settings gets a map of its own.
            [across, down, ref further @ ..] => {
                let by_panel = grouped(swept.iter().copied(), |(values, cell)| {
                    let fixed = further.iter().map(|key| format!(", {} {}", words(key), text(values, key))).join("");
                    title(cell, outline.scenario_title(&cell.dataset, &cell.noise)) + &fixed
                });
                panels.extend(by_panel.into_iter().map(|(title, swept)| heat_map(title, [across, down], &swept)));
                has_map |= !swept.is_empty();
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
    let has_band = lines.iter().any(|(.., (_, cell))| cell.spread().is_some());
    let charts = grouped(lines, |(key, ..)| *key).into_iter().flat_map(|(key, points)| {
        charts(spec, key, &Vec::from_iter(points.into_iter().map(|(_, sweep, point)| (sweep, point))))
    });
    panels.splice(..0, charts.flat_map(|chart| chart.panels()));
    let mut caption = format!("The {} for each swept value.", spec.table.quantity());
    caption.extend(has_band.then_some(" A band is ± one standard deviation over seeds."));
    caption.extend(has_map.then(|| format!(" In a heat map darker is better, and † is {OPTIMISTIC}.")));
    let csv = csv_text::table("sweep,model,dataset,noise,measure,mean,spread".split(','), rows);
    Ok((!panels.is_empty()).then_some(Figure { caption, panels, csv }))
}

/// Those of the sweeps over `key` alone, from their `points`. One sweep has a curve for each noise pattern. Several
/// share their charts, and have a curve each.
fn charts(spec: &Results, key: &str, points: &[(&str, Swept)]) -> Vec<Chart> {
    let (outline, is_alone) = (&spec.manifest.spec, points.iter().map(|(sweep, _)| sweep).all_equal());
    let title = |&&(sweep, (_, cell)): &&(&str, Swept)| {
        let measure = outline.measure_title(&cell.classifier, cell.metric);
        match is_alone {
            true => format!("{}: {}, {measure}", spec.proper_name(sweep), spec.proper_name(&cell.dataset)),
            false => format!("{}, {measure}", outline.scenario_title(&cell.dataset, &cell.noise)),
        }
    };
    let chart = |(title, points): (String, Vec<&(&str, Swept)>)| {
        let groups = grouped(points, |&&(sweep, (_, cell))| (sweep, &cell.noise));
        let named = groups.into_iter().map(|((sweep, noise), points)| {
            let series = match is_alone {
                true => Series::new(&outline.noise_or(noise, terms::noise_words), Style::Line, []),
                false => Series::of_model(spec, sweep, Style::Line, Vec::new()),
            };
            (series, points.into_iter().map(|(_, point)| *point).collect())
        });
        curves(title, key, named.collect())
    };
    grouped(points, title).into_iter().map(chart).collect()
}

/// Each of the `series` gets the points that stand beside it.
fn curves(title: String, key: &str, series: Vec<(Series, Vec<Swept>)>) -> Chart {
    let swept = &series.iter().flat_map(|(_, swept)| swept).copied().collect_vec();
    let (names, positions) = values_of(key, swept);
    let numbers: Option<Vec<f64>> = swept.iter().map(|(values, _)| numeric(values, key)).collect();
    let extremes = numbers.iter().flatten().copied().minmax().into_option();
    let mut x = match extremes {
        Some((least, most)) if least > 0.0 && most >= WIDE * least => Axis::logarithmic(key),
        Some(_) => Axis::linear(key),
        None => Axis::of_categories(names),
    };
    x.name = words(key);
    let point = |(values, cell): &Swept| {
        let x = extremes.and(numeric(values, key)).unwrap_or_else(|| positions[&text(values, key)] as f64);
        Point { x, y: cell.exact_mean(), spread: cell.spread(), ..Point::default() }
    };
    let series = series.into_iter().map(|(series, swept)| {
        let points = swept.iter().map(point).sorted_by(|left, right| left.x.total_cmp(&right.x)).collect();
        Series { points, ..series }
    });
    Chart::new(title, x, Axis::linear(terms::quantity(swept[0].1.metric)), series.collect())
}

fn heat_map(title: String, keys: [&String; 2], swept: &[Swept]) -> Panel {
    let [(columns, across), (rows, down)] = keys.map(|key| values_of(key, swept));
    let tile = |&(values, cell)| (across[&text(values, keys[0])], down[&text(values, keys[1])], cell);
    let (columns, rows) = (Side(words(keys[0]), columns), Side(words(keys[1]), rows));
    let quantity = terms::quantity(swept[0].1.metric);
    HeatMap { title, quantity, columns, rows, tiles: swept.iter().map(tile).collect(), marks_best: true }.draw()
}
