//! Figures of a table's cells.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use super::heat::{HeatMap, Side};
use super::look::DISTINCT;
use super::panel::Panel;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::stats::mean;
use crate::report::table::{Cell, NO_NOISE, grouped};
use crate::report::terms::{self, noise_kind};

/// With more panels than this, the classifiers share them.
const MOST_PANELS: usize = 12;
/// What the mean over the classifiers is called.
const POOLED: &str = "all classifiers";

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
    let chart = |(quantity, cells): (&str, Vec<&Cell>)| {
        let [x, y] = ["published", "our"].map(|whose| Axis::linear(&format!("{whose} {quantity}")));
        let chart = Chart::new(spec.title().to_owned(), x, y, by_model(spec, &cells, Style::Dots, point));
        Chart { name: spec.name.clone(), diagonal: true, ..chart }
    };
    let cells = spec.table.planned().filter(|cell| spec.is_entry(&cell.model));
    let charts = grouped(cells, |cell| terms::quantity(cell.metric)).into_iter().map(chart);
    let caption = "Ours against published, one point for each value of the table. On the line they agree.";
    Ok(Figure::of_charts(caption, "spec,model,published,ours,cell", charts.collect()))
}

/// The sum of a pattern's levels, then the largest. Poisson noise is heavier at a lower count.
fn severity(noise: &str) -> [f64; 2] {
    let levels = noise.split(['-', '+']).skip(1).filter_map(|level| level.parse::<f64>().ok());
    let levels = levels.map(|level| if noise_kind(noise) == "poisson" { level.recip() } else { level });
    levels.fold([0.0; 2], |[sum, largest], level| [sum + level, largest.max(level)])
}

/// The cells of one dataset and measure, under some of its noise patterns.
struct Facet<'a> {
    /// That of all its patterns but the clean one, if they have one kind.
    kind: Option<String>,
    patterns: Vec<&'a str>,
    cells: Vec<&'a Cell>,
}

/// One for each kind of noise if `by_kind` and a kind has two patterns. Otherwise all patterns stand side by side.
fn facets(cells: &[Cell], by_kind: bool) -> Vec<Facet<'_>> {
    let mut facets = Vec::new();
    for (_, cells) in grouped(cells, |cell| &cell.dataset) {
        let patterns = cells.iter().map(|cell| cell.noise.as_str()).unique().collect_vec();
        let kinds = grouped(patterns.iter().copied().filter(|noise| *noise != NO_NOISE), |noise| noise_kind(noise));
        let sets = if by_kind && kinds.iter().any(|(_, patterns)| patterns.len() > 1) {
            // A pattern that no line can join to another stands beside the others that are so.
            let (joined, lone): (Vec<_>, Vec<_>) =
                kinds.into_iter().partition(|(_, set)| set.len() > 1 || patterns.contains(&NO_NOISE));
            let lone = Some(lone.into_iter().flat_map(|(_, set)| set).collect_vec()).filter(|set| !set.is_empty());
            let joined = joined.into_iter().map(|(kind, mut set)| {
                set.extend(patterns.iter().filter(|noise| **noise == NO_NOISE));
                set.sort_by(|left, right| {
                    severity(left).partial_cmp(&severity(right)).unwrap_or(std::cmp::Ordering::Equal)
                });
                (Some(kind), set)
            });
            joined.chain(lone.map(|set| (None, set))).collect()
        } else {
            Vec::from_iter((patterns.len() > 1).then_some((None, patterns)))
        };
        for (kind, patterns) in sets {
            let within = cells.iter().copied().filter(|cell| patterns.contains(&cell.noise.as_str()));
            let measures = grouped(within, |cell| &cell.measure).into_iter();
            facets.extend(measures.map(|(_, cells)| Facet { kind: kind.clone(), patterns: patterns.clone(), cells }));
        }
    }
    facets
}

/// The means, seed by seed, over all of so many `classifiers`.
fn pooled(cells: &[Cell], classifiers: usize) -> Vec<Cell> {
    let groups = grouped(cells, |cell| (&cell.dataset, &cell.noise, &cell.model)).into_iter();
    let pool = |(_, cells): (_, Vec<&Cell>)| {
        let seeds = grouped(cells.iter().flat_map(|cell| &cell.by_seed), |(seed, _)| *seed).into_iter();
        let by_seed = seeds.filter_map(|(seed, scores)| Some((seed, mean(scores.iter().map(|(_, score)| *score))?)));
        let (by_seed, mean) = (by_seed.collect(), mean(cells.iter().filter_map(|cell| cell.mean)));
        let [classifier, measure] = [POOLED; 2].map(str::to_owned);
        (cells.len() == classifiers).then(|| Cell { by_seed, mean, classifier, measure, ..cells[0].clone() })
    };
    groups.filter_map(pool).collect()
}

impl Facet<'_> {
    fn position(&self, cell: &Cell) -> Option<usize> {
        self.patterns.iter().position(|noise| *noise == cell.noise)
    }

    /// Lines join the levels of one kind.
    fn chart(&self, spec: &Results) -> Chart {
        let (outline, first) = (&spec.manifest.spec, self.cells[0]);
        let point = |cell: &Cell| {
            Some(Point { x: self.position(cell)? as f64, y: cell.mean?, spread: cell.spread(), ..Point::default() })
        };
        let (style, words): (_, fn(&str) -> String) =
            if self.kind.is_some() { (Style::Line, terms::noise_levels) } else { (Style::Dots, terms::noise_words) };
        let names = self.patterns.iter().map(|noise| (spec.label(noise).to_owned(), outline.noise_or(noise, words)));
        let mut x = Axis::of_titled_categories(names.collect());
        x.name = self.kind.as_deref().map(terms::noise_words).unwrap_or_default();
        let title =
            format!("{}, {}", spec.proper_name(&first.dataset), outline.measure_title(&first.classifier, first.metric));
        let y = Axis::linear(terms::quantity(first.metric));
        let name = [&first.dataset].into_iter().chain(&self.kind).chain([&first.measure]).join(", ");
        Chart { name, ..Chart::new(title, x, y, by_model(spec, &self.cells, style, point)) }
    }

    fn heat_map(&self, spec: &Results) -> Panel {
        let (chart, models) = (self.chart(spec), spec.entries());
        let row = |cell: &Cell| models.iter().position(|model| *model == cell.model);
        HeatMap {
            title: chart.title,
            quantity: terms::quantity(self.cells[0].metric),
            columns: Side(String::new(), chart.x.categories().iter().map(|(_, title)| title.clone()).collect()),
            rows: Side(String::new(), models.iter().map(|model| spec.proper_name(model)).collect()),
            tiles: self.cells.iter().filter_map(|cell| Some((self.position(cell)?, row(cell)?, *cell))).collect(),
            marks_best: false,
        }
        .draw()
    }
}

/// Charts, or heat maps where there are too many models for one.
pub fn against_noise(spec: &Results) -> Result<Option<Figure>> {
    let complete = spec.table.planned().filter(|cell| cell.mean.is_some() && spec.is_entry(&cell.model));
    let (mut cells, is_charted) = (complete.cloned().collect_vec(), spec.entries().len() <= DISTINCT);
    let mut caption = format!("The {} by noise pattern", spec.table.quantity());
    let classifiers = cells.iter().map(|cell| &cell.classifier).unique().count();
    if classifiers > 1 && facets(&cells, is_charted).len() > MOST_PANELS {
        cells = pooled(&cells, classifiers);
        caption += ", as a mean over the classifiers";
    }
    let facets = facets(&cells, is_charted);
    caption += match is_charted {
        true if cells.iter().any(|cell| cell.spread().is_some()) => ", ± one standard deviation over seeds.",
        true => ".",
        false => ". Darker is better.",
    };
    let is_summed = |facet: &Facet| facet.patterns.iter().any(|noise| noise.matches('-').count() > 1);
    if facets.iter().any(|facet| facet.kind.is_some() && facet.patterns.len() > 2 && is_summed(facet)) {
        caption += " Patterns are in order of the sum of their levels.";
    }
    let charts = facets.iter().map(|facet| facet.chart(spec)).collect();
    let figure = Figure::of_charts(caption, "panel,model,noise,mean,spread", charts);
    Ok(figure.map(|figure| match is_charted {
        true => figure,
        false => Figure { panels: facets.iter().map(|facet| facet.heat_map(spec)).collect(), ..figure },
    }))
}
