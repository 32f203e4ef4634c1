//! One chart, drawn as a panel, or as several if it has many series.

use std::ops::Range;

use super::axis::Axis;
use super::look::{DISTINCT, Look};
use super::panel::{Anchor, FAINT, FONT, GREY, LINE, Panel, Position, Shape, Text, WIDTH, text_width, wrapped};
use crate::report::recorded::Results;

/// The height of the plot, and its edges.
const HEIGHT: f64 = 217.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 16.0;
/// Each part of a chart that is too full has at most so many series.
const MOST_IN_PART: usize = 5;
/// A legend of more would hide the chart.
const MOST_IN_LEGEND: usize = 40;
/// The most lines of a category's name. A longer one is turned.
const MOST_LINES: usize = 3;
/// A line of more points has no markers.
const MOST_MARKED: usize = 20;
/// The room that a legend's symbol takes.
const KEY: f64 = 28.0;

pub struct Chart {
    /// In the figure's data.
    pub name: String,
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Whether both axes have one extent, with the line y = x.
    pub diagonal: bool,
    /// Whether the series are classes of points. Those share one panel, however many they are.
    pub has_classes: bool,
}

pub struct Series {
    /// In the figure's data.
    pub name: String,
    /// In the legend.
    pub title: String,
    pub style: Style,
    /// Unless every series of its chart has one, each has that of its place there.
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

    /// With the look that `model` has throughout the spec.
    pub fn of_model(spec: &Results, model: &str, style: Style, points: Vec<Point>) -> Self {
        let look = Look::of(spec, model);
        Self { name: spec.label(model).to_owned(), title: spec.proper_name(model), style, look, points }
    }

    fn is_marked(&self) -> bool {
        self.style == Style::Dots || self.points.len() <= MOST_MARKED
    }
}

impl Chart {
    pub fn new(title: String, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { name: title.clone(), title, x, y, series, diagonal: false, has_classes: false }
    }

    /// One, unless it has too many series to tell apart. These are then shared among panels with the same axes.
    pub fn panels(&self) -> Vec<Panel> {
        let count = self.series.len();
        if count <= DISTINCT || self.has_classes {
            return vec![self.draw()];
        }
        let size = count.div_ceil(count.div_ceil(MOST_IN_PART));
        (0..count).step_by(size).map(|first| self.draw_part(first..count.min(first + size))).collect()
    }

    pub fn draw(&self) -> Panel {
        self.draw_part(0..self.series.len())
    }

    fn draw_part(&self, part: Range<usize>) -> Panel {
        let ends = || self.series.iter().flat_map(|series| self.shown(series)).flat_map(Point::ends);
        let mirrored = || ends().chain(ends().filter(|_| self.diagonal).map(|(x, y)| (y, x)));
        let (x, y) = (self.x.around(mirrored().map(|(x, _)| x)), self.y.around(mirrored().map(|(_, y)| y)));
        let mut panel = Panel::new(&self.title);
        let top = panel.height;
        let place = |(across, up): Position| (x.place(across, LEFT, RIGHT), y.place(up, top + HEIGHT, top));

        draw_axes(&mut panel, &x, &y);
        if self.diagonal {
            panel.rule([x.range().start, x.range().end].map(|end| place((end, end))), GREY);
        }
        for index in part.clone() {
            // Dots of one category stand side by side.
            let side_by_side = self.series[index].style == Style::Dots && !self.x.categories().is_empty();
            let shift =
                if side_by_side { 0.7 * (((index - part.start) as f64 + 0.5) / part.len() as f64 - 0.5) } else { 0.0 };
            self.draw_series(&mut panel, index, &|(x, y)| place((x + shift, y)));
        }
        if part.len() <= MOST_IN_LEGEND {
            self.draw_legend(&mut panel, part);
        }
        panel.height += 8.0;
        panel
    }

    fn shown<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = &'a Point> + Clone {
        series.points.iter().filter(|point| self.x.shows(point.x) && point.ends().iter().all(|(_, y)| self.y.shows(*y)))
    }

    fn look(&self, index: usize) -> Look {
        let all_have_one = self.series.iter().all(|series| series.look.is_some());
        self.series[index].look.filter(|_| all_have_one).unwrap_or(Look(index))
    }

    fn draw_series(&self, panel: &mut Panel, index: usize, place: &dyn Fn(Position) -> Position) {
        let (series, look) = (&self.series[index], self.look(index));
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
            let many = self.series.iter().map(|series| series.points.len()).sum::<usize>() > 200;
            panel.shapes.extend(places.iter().map(|place| look.marker(*place, if many { 1.9 } else { 2.6 })));
        }
    }

    fn draw_legend(&self, panel: &mut Panel, part: Range<usize>) {
        let (start, mut x) = (16.0, f64::INFINITY);
        for (index, series) in part.clone().zip(&self.series[part]) {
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
    let (top, bottom) = (panel.height, panel.height + HEIGHT);
    for (value, name) in y.ticks() {
        let up = y.place(value, bottom, top);
        panel.rule([(LEFT, up), (RIGHT, up)], FAINT);
        panel.write(Text::new(&name, (LEFT - 5.0, up), FONT - 1.0, Anchor::End, LEFT - 20.0));
    }
    let ticks = x.ticks();
    let longest = ticks.iter().map(|(_, name)| text_width(name, FONT - 1.0)).fold(0.0, f64::max).min(140.0);
    let pitch = (RIGHT - LEFT) / ticks.len().max(1) as f64;
    let names = Vec::from_iter(ticks.iter().map(|(_, name)| wrapped(name, FONT - 1.0, pitch)));
    let lines = names.iter().map(Vec::len).max().unwrap_or(1);
    let turned = lines > MOST_LINES || names.iter().flatten().any(|line| text_width(line, FONT - 1.0) > pitch);
    for ((value, name), lines) in ticks.iter().zip(&names) {
        let across = x.place(*value, LEFT, RIGHT);
        panel.rule([(across, top), (across, bottom + 3.0)], FAINT);
        if turned {
            panel.write(Text { turned, ..Text::new(name, (across, bottom + 6.0), FONT - 1.0, Anchor::End, longest) });
        }
        for (line, index) in lines.iter().zip(0..).filter(|_| !turned) {
            let at = (across, bottom + 11.0 + f64::from(index) * FONT);
            panel.write(Text::new(line, at, FONT - 1.0, Anchor::Middle, pitch));
        }
    }
    panel.rule([(LEFT, top), (LEFT, bottom), (RIGHT, bottom)], GREY);
    panel.write(Text {
        turned: true,
        ..Text::new(&y.name, (10.0, (top + bottom) / 2.0), FONT, Anchor::Middle, HEIGHT + 20.0)
    });
    panel.height = bottom + if turned { longest + 8.0 } else { 10.0 + lines as f64 * FONT };
    if !x.name.is_empty() {
        panel.write(Text::new(&x.name, ((LEFT + RIGHT) / 2.0, panel.height + 6.0), FONT, Anchor::Middle, RIGHT - LEFT));
        panel.height += LINE + 2.0;
    }
}
