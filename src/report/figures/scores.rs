//! Figures of a table's cells.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::table::{Cell, NO_NOISE, grouped};
use crate::report::terms;

/// One series a model, each in the colour that it has throughout the spec.
fn by_model(spec: &Results, cells: &[&Cell], style: Style, point: impl Fn(&Cell) -> Option<Point>) -> Vec<Series> {
    let series = grouped(cells, |cell| &cell.model).into_iter().map(|(model, cells)| {
        let mut points: Vec<Point> = cells.into_iter().filter_map(|cell| point(cell)).collect();
        points.sort_by(|left, right| left.x.total_cmp(&right.x));
        Series::of_model(spec, model, style, points)
    });
    series.filter(|series| !series.points.is_empty()).collect()
}

pub fn against_published(spec: &Results) -> Result<Option<Figure>> {
    let point = |cell: &Cell| {
        let label = format!("{} {} {}", cell.dataset, spec.label(&cell.noise), cell.measure);
        Some(Point { x: cell.published?, y: cell.mean?, spread: None, label })
    };
    let charts =
        grouped(spec.table.planned(), |cell| terms::quantity(cell.metric)).into_iter().map(|(quantity, cells)| {
            let [x, y] = ["published", "our"].map(|whose| Axis::linear(&format!("{whose} {quantity}")));
            Chart { diagonal: true, ..Chart::new(spec.name.clone(), x, y, by_model(spec, &cells, Style::Dots, point)) }
        });
    let caption = "Ours against published, one point a cell. On the line they agree.";
    Ok(Figure::of_charts(caption, "spec,model,published,ours,cell", charts.collect()))
}

fn kind(noise: &str) -> &str {
    noise.split('-').next().unwrap_or(noise)
}

/// The sum of a pattern's levels, then the largest. Poisson noise is heavier at a lower count.
fn severity(noise: &str) -> [f64; 2] {
    let levels = noise.split(['-', '+']).skip(1).filter_map(|level| level.parse::<f64>().ok());
    let levels = levels.map(|level| if kind(noise) == "poisson" { level.recip() } else { level });
    levels.fold([0.0; 2], |[sum, largest], level| [sum + level, largest.max(level)])
}

pub fn against_noise(spec: &Results) -> Result<Option<Figure>> {
    let complete = || spec.table.planned().filter(|cell| cell.mean.is_some());
    let mut charts = Vec::new();
    for (dataset, cells) in grouped(complete(), |cell| &cell.dataset) {
        let patterns = cells.iter().map(|cell| cell.noise.as_str()).unique().collect_vec();
        let kinds = grouped(patterns.iter().copied().filter(|noise| *noise != NO_NOISE), |noise| kind(noise));
        // Lines join the levels of one kind. Where no kind has two, the patterns stand side by side.
        let (style, sets) = if kinds.iter().any(|(_, patterns)| patterns.len() > 1) {
            let sets = kinds.into_iter().map(|(kind, mut set)| {
                set.extend(patterns.iter().filter(|noise| **noise == NO_NOISE));
                set.sort_by(|left, right| {
                    severity(left).partial_cmp(&severity(right)).unwrap_or(std::cmp::Ordering::Equal)
                });
                (format!("{dataset}, {kind}"), set)
            });
            (Style::Line, sets.collect())
        } else {
            (Style::Dots, Vec::from_iter((patterns.len() > 1).then(|| (dataset.clone(), patterns))))
        };
        for (title, set) in sets {
            for (measure, cells) in grouped(cells.iter().copied(), |cell| &cell.measure) {
                let point = |cell: &Cell| {
                    let x = set.iter().position(|noise| *noise == cell.noise)? as f64;
                    Some(Point { x, y: cell.mean?, spread: cell.spread(), ..Point::default() })
                };
                let x = Axis::of_categories(set.iter().map(|noise| spec.label(noise).to_owned()).collect());
                let y = Axis::linear(terms::quantity(cells[0].metric));
                charts.push(Chart::new(format!("{title}, {measure}"), x, y, by_model(spec, &cells, style, point)));
            }
        }
    }
    let caption = format!(
        "The {} by noise pattern, ± one standard deviation over seeds. Patterns of one kind are in order of the sum of their levels.",
        spec.table.quantity()
    );
    Ok(Figure::of_charts(caption, "panel,model,noise,mean,spread", charts))
}
