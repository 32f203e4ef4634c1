//! A heat map: scores on a grid, darker where they are better.

use itertools::Itertools;

use super::panel::{Anchor, Colour, FONT, INK, LINE, Panel, Shape, Text, WIDTH, text_width};
use crate::report::table::Cell;

/// The colours of the worst and of the best score. Between them the lightness falls steadily.
const PALE: Colour = 0xf3f8fc;
const DEEP: Colour = 0x08306b;
const RIGHT: f64 = WIDTH - 8.0;
/// The size of names, the least size of a score, and the most room for a name.
const SMALL: f64 = FONT - 2.0;
const TINY: f64 = 7.5;
const LONGEST: f64 = 140.0;
/// The steps of the key to the colours.
const STEPS: usize = 16;

pub struct HeatMap<'a> {
    pub title: String,
    /// What the scores are.
    pub quantity: &'a str,
    pub columns: Side,
    pub rows: Side,
    /// Complete cells, each with its column and its row.
    pub tiles: Vec<(usize, usize, &'a Cell)>,
    /// Whether the best one has a †.
    pub marks_best: bool,
}

/// The columns or the rows: what they stand for, which may be left empty, and their names.
pub struct Side(pub String, pub Vec<String>);

impl Side {
    fn longest(&self) -> f64 {
        self.1.iter().map(|name| text_width(name, SMALL)).fold(0.0, f64::max).min(LONGEST)
    }

    /// As many of the names as have room where each has `pitch`, with the middle of each.
    fn spaced(&self, start: f64, pitch: f64) -> impl Iterator<Item = (&String, f64)> {
        let middles = self.1.iter().zip(0..).map(move |(name, index)| (name, start + (f64::from(index) + 0.5) * pitch));
        middles.step_by(((SMALL + 2.0) / pitch).ceil().max(1.0) as usize)
    }
}

fn blend(share: f64) -> Colour {
    let [pale, deep] = [PALE, DEEP].map(|colour| colour.to_be_bytes().map(f64::from));
    Colour::from_be_bytes(std::array::from_fn(|index| {
        (pale[index] + share * (deep[index] - pale[index])).round() as u8
    }))
}

fn tile((x, y): (f64, f64), (width, height): (f64, f64), share: f64) -> Shape {
    let points = vec![(x, y), (x + width, y), (x + width, y + height), (x, y + height)];
    Shape::Area { points, colour: blend(share), is_veil: false }
}

fn merit(cell: &Cell) -> f64 {
    cell.metric.merit(cell.exact_mean())
}

impl HeatMap<'_> {
    /// There must be a tile.
    pub fn draw(&self) -> Panel {
        let (columns, rows, mut panel) = (&self.columns, &self.rows, Panel::new(&self.title));
        let (top, left) = (panel.height, rows.longest() + if rows.0.is_empty() { 8.0 } else { 28.0 });
        let count = rows.1.len() as f64;
        let (width, height) =
            ((RIGHT - left) / columns.1.len() as f64, (210.0 / count).clamp(15.0, 44.0).min(600.0 / count));
        let cells = self.tiles.iter().map(|(.., cell)| *cell);
        let ends = cells.minmax_by(|left, right| merit(left).total_cmp(&merit(right)));
        let (worst, best) = ends.into_option().expect("there is a tile");
        let span = merit(best) - merit(worst);

        // With all their digits, or with two of their differences, or not at all.
        let decimals = (1.0 - span.log10()).ceil().clamp(0.0, 8.0) as usize;
        let forms: [&dyn Fn(&Cell) -> String; 2] =
            [&Cell::mean_text, &|cell| format!("{:.decimals$}", cell.exact_mean())];
        let fits = |text: String| text_width(&text, TINY + 1.0) < width && SMALL < height;
        let form = forms.into_iter().find(|form| fits(form(worst)) && fits(form(best)));
        for &(column, row, cell) in &self.tiles {
            let (x, y) = (left + column as f64 * width, top + row as f64 * height);
            let share = if span > 0.0 { (merit(cell) - merit(worst)) / span } else { 0.0 };
            let gap = if width.min(height) > 6.0 { 1.0 } else { 0.0 };
            panel.shapes.push(tile((x, y), (width - gap, height - gap), share));
            let mark = if self.marks_best && merit(cell) == merit(best) { "†" } else { "" };
            let text = form.map(|form| form(cell)).unwrap_or_default() + mark;
            if !text.is_empty() {
                let at = (x + (width - gap) / 2.0, y + (height - gap) / 2.0);
                let colour = if share > 0.55 { 0xffffff } else { INK };
                panel.write(Text { colour, ..Text::new(&text, at, FONT - 1.0, Anchor::Middle, width - gap) });
            }
        }

        let bottom = top + count * height;
        for (name, y) in rows.spaced(top, height) {
            panel.write(Text::new(name, (left - 4.0, y), SMALL, Anchor::End, LONGEST));
        }
        let turned = columns.longest() + 2.0 > width;
        for (name, x) in columns.spaced(left, width) {
            let (anchor, below) = if turned { (Anchor::End, 4.0) } else { (Anchor::Middle, 9.0) };
            panel.write(Text { turned, ..Text::new(name, (x, bottom + below), SMALL, anchor, LONGEST) });
        }
        panel.height = bottom + if turned { columns.longest() + 6.0 } else { 18.0 };
        if !rows.0.is_empty() {
            let name = Text::new(&rows.0, (10.0, (top + bottom) / 2.0), FONT, Anchor::Middle, bottom);
            panel.write(Text { turned: true, ..name });
        }
        if !columns.0.is_empty() {
            panel.write(Text::new(
                &columns.0,
                ((left + RIGHT) / 2.0, panel.height + 8.0),
                FONT,
                Anchor::Middle,
                RIGHT - left,
            ));
            panel.height += LINE + 2.0;
        }
        self.draw_key(&mut panel, [worst, best]);
        panel
    }

    fn draw_key(&self, panel: &mut Panel, [worst, best]: [&Cell; 2]) {
        let (start, step, y) = (200.0, 6.0, panel.height + 10.0);
        let tiles = (0..STEPS).map(|index| index as f64);
        panel
            .shapes
            .extend(tiles.map(|at| tile((start + at * step, y - 5.0), (step + 0.3, 10.0), at / (STEPS - 1) as f64)));
        let name = format!("{}: {}", self.quantity, worst.mean_text());
        panel.write(Text::new(&name, (start - 4.0, y), SMALL, Anchor::End, start - 8.0));
        let end = start + STEPS as f64 * step + 4.0;
        panel.write(Text::new(&best.mean_text(), (end, y), SMALL, Anchor::Start, WIDTH - end));
        panel.height += 26.0;
    }
}
