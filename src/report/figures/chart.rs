//! One chart, drawn as a panel.

use super::axis::Axis;
use super::look::Look;
use super::panel::{Anchor, FAINT, FONT, GREY, LINE, Panel, Position, Shape, Text, WIDTH, text_width};
use crate::report::recorded::Results;

/// The edges of the plot.
const TOP: f64 = 28.0;
const BOTTOM: f64 = 245.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 16.0;
/// A legend of more would hide the chart.
const MOST_IN_LEGEND: usize = 24;
/// A line of more points has no markers.
const MOST_MARKED: usize = 20;
/// The room that a legend's symbol takes.
const KEY: f64 = 28.0;

pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Whether both axes have one extent, with the line y = x.
    pub diagonal: bool,
}

pub struct Series {
    /// In the figure's data.
    pub name: String,
    /// In the legend.
    pub title: String,
    pub style: Style,
    /// By default that of the series' place in its chart.
    pub look: Option<Look>,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// With the spread as a band.
    Line,
    /// With the spread as bars.
    Dots,
}

#[derive(Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub spread: Option<f64>,
    pub label: String,
}

impl Point {
    fn ends(&self) -> [(f64, f64); 2] {
        [-1.0, 1.0].map(|side| (self.x, self.y + side * self.spread.unwrap_or(0.0)))
    }
}

impl Series {
    pub fn new(name: &str, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point { x, y, ..Point::default() }).collect();
        Self { name: name.to_owned(), title: name.to_owned(), style, look: None, points }
    }

    /// With the look that `model` has throughout the report.
    pub fn of_model(spec: &Results, model: &str, style: Style, points: Vec<Point>) -> Self {
        let look = spec.model_position(model).map(Look);
        Self { name: spec.label(model).to_owned(), title: spec.proper_name(model), style, look, points }
    }

    fn is_marked(&self) -> bool {
        self.style == Style::Dots || self.points.len() <= MOST_MARKED
    }
}

impl Chart {
    pub fn new(title: String, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { title, x, y, series, diagonal: false }
    }

    pub fn draw(&self) -> Panel {
        let ends = || self.series.iter().flat_map(|series| self.shown(series)).flat_map(Point::ends);
        let mirrored = || ends().chain(ends().filter(|_| self.diagonal).map(|(x, y)| (y, x)));
        let (x, y) = (self.x.around(mirrored().map(|(x, _)| x)), self.y.around(mirrored().map(|(_, y)| y)));
        let place = |(across, up): Position| (x.place(across, LEFT, RIGHT), y.place(up, BOTTOM, TOP));

        let mut panel = Panel::new(&self.title);
        draw_axes(&mut panel, &x, &y);
        if self.diagonal {
            panel.rule([x.range().start, x.range().end].map(|end| place((end, end))), GREY);
        }
        for index in 0..self.series.len() {
            self.draw_series(&mut panel, index, &place);
        }
        if self.series.len() <= MOST_IN_LEGEND {
            self.draw_legend(&mut panel);
        }
        panel.height += 8.0;
        panel
    }

    fn shown<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = &'a Point> + Clone {
        series.points.iter().filter(|point| self.x.shows(point.x) && point.ends().iter().all(|(_, y)| self.y.shows(*y)))
    }

    fn look(&self, index: usize) -> Look {
        self.series[index].look.unwrap_or(Look(index))
    }

    fn draw_series(&self, panel: &mut Panel, index: usize, place: &dyn Fn(Position) -> Position) {
        let (series, look) = (&self.series[index], self.look(index));
        // Dots of one category stand side by side.
        let side_by_side = series.style == Style::Dots && !self.x.categories().is_empty();
        let shift = if side_by_side { 0.7 * ((index as f64 + 0.5) / self.series.len() as f64 - 0.5) } else { 0.0 };
        let place = |(x, y): Position| place((x + shift, y));
        let places: Vec<Position> = self.shown(series).map(|point| place((point.x, point.y))).collect();
        let spreads = self.shown(series).filter(|point| point.spread.is_some());
        let spreads: Vec<[Position; 2]> = spreads.map(|point| point.ends().map(place)).collect();
        if series.style == Style::Dots {
            spreads.iter().for_each(|ends| panel.rule(*ends, look.colour()));
        } else {
            let band = spreads.iter().map(|ends| ends[0]).chain(spreads.iter().rev().map(|ends| ends[1]));
            let band = Shape::Area { points: band.collect(), colour: look.colour(), is_veil: true };
            panel.shapes.extend((!spreads.is_empty()).then_some(band));
            panel.shapes.extend((!places.is_empty()).then(|| look.line(places.clone())));
        }
        if series.is_marked() {
            let many = self.series.iter().map(|series| series.points.len()).sum::<usize>() > 100;
            panel.shapes.extend(places.iter().map(|place| look.marker(*place, if many { 1.9 } else { 2.6 })));
        }
    }

    fn draw_legend(&self, panel: &mut Panel) {
        let (start, mut x) = (16.0, f64::INFINITY);
        for (index, series) in self.series.iter().enumerate() {
            let key = if series.style == Style::Dots { KEY / 2.0 } else { KEY };
            let width = key + text_width(&series.title, FONT) + 6.0;
            if x + width > WIDTH {
                (x, panel.height) = (start, panel.height + LINE);
            }
            let (y, look) = (panel.height - LINE / 2.0, self.look(index));
            panel.shapes.extend((series.style == Style::Line).then(|| look.line(vec![(x, y), (x + key - 4.0, y)])));
            panel.shapes.extend(series.is_marked().then(|| look.marker((x + key / 2.0 - 2.0, y), 3.0)));
            panel.write(Text::new(&series.title, (x + key, y), FONT, Anchor::Start, WIDTH - start - key));
            x += width;
        }
    }
}

/// Leaves the panel as high as the axes and their names are.
fn draw_axes(panel: &mut Panel, x: &Axis, y: &Axis) {
    for (value, name) in y.ticks() {
        let up = y.place(value, BOTTOM, TOP);
        panel.rule([(LEFT, up), (RIGHT, up)], FAINT);
        panel.write(Text::new(&name, (LEFT - 5.0, up), FONT - 1.0, Anchor::End, LEFT - 20.0));
    }
    let ticks = x.ticks();
    let longest = ticks.iter().map(|(_, name)| text_width(name, FONT - 1.0)).fold(0.0, f64::max).min(140.0);
    let turned = longest * ticks.len() as f64 > RIGHT - LEFT;
    for (value, name) in ticks {
        let across = x.place(value, LEFT, RIGHT);
        panel.rule([(across, TOP), (across, BOTTOM + 3.0)], FAINT);
        let (anchor, below) = if turned { (Anchor::End, 6.0) } else { (Anchor::Middle, 11.0) };
        panel.write(Text { turned, ..Text::new(&name, (across, BOTTOM + below), FONT - 1.0, anchor, longest) });
    }
    panel.rule([(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)], GREY);
    panel
        .write(Text { turned: true, ..Text::new(&y.name, (10.0, (TOP + BOTTOM) / 2.0), FONT, Anchor::Middle, BOTTOM) });
    panel.height = BOTTOM + if turned { longest + 8.0 } else { 22.0 };
    if !x.name.is_empty() {
        panel.write(Text::new(&x.name, ((LEFT + RIGHT) / 2.0, panel.height + 6.0), FONT, Anchor::Middle, RIGHT - LEFT));
        panel.height += LINE + 2.0;
    }
}
