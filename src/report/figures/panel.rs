//! A drawn part of a figure, as shapes that any format can write. Lengths are in pixels, from the top left.

use super::font;

pub type Colour = u32;
pub type Position = (f64, f64);

pub const WIDTH: f64 = 360.0;
pub const FONT: f64 = 12.0;
/// The height of a line of text.
pub const LINE: f64 = 16.0;
pub const INK: Colour = 0x222222;
pub const GREY: Colour = 0x787878;
pub const FAINT: Colour = 0xe6e6e6;
/// The opacity of a band.
pub const VEIL: f64 = 0.15;

/// A part of a figure that can stand alone, so that a narrow page can stack the parts. It is [`WIDTH`] wide.
pub struct Panel {
    pub title: String,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    /// `dashes` are the lengths of the strokes and the gaps in turn.
    Line {
        points: Vec<Position>,
        colour: Colour,
        width: f64,
        dashes: &'static [f64],
    },
    Area {
        points: Vec<Position>,
        colour: Colour,
        is_veil: bool,
    },
    Disc {
        centre: Position,
        radius: f64,
        colour: Colour,
    },
    Text(Text),
    /// As large as fits into the middle of a box of this width and height. Its `levels` go row by row: one a pixel for
    /// grey, or three for red, green and blue.
    Image {
        corner: Position,
        size: (f64, f64),
        columns: u32,
        rows: u32,
        levels: Vec<u8>,
    },
}

pub struct Text {
    pub text: String,
    /// Half way up its letters.
    pub at: Position,
    pub size: f64,
    pub anchor: Anchor,
    /// Whether it reads from the bottom up.
    pub turned: bool,
    pub colour: Colour,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Text {
    /// At `size`, or as much smaller as it takes to fit into `room`.
    pub fn new(text: &str, at: Position, size: f64, anchor: Anchor, room: f64) -> Self {
        let text: String = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        let size = (size * room / text_width(&text, size)).min(size);
        Self { text, at, size, anchor, turned: false, colour: INK }
    }

    /// Where its baseline is anchored.
    pub fn base(&self) -> Position {
        let ((x, y), drop) = (self.at, 0.35 * self.size);
        if self.turned { (x + drop, y) } else { (x, y + drop) }
    }
}

impl Panel {
    /// With its title at the top, and nothing else.
    pub fn new(title: &str) -> Self {
        let mut panel = Self { title: title.replace(char::is_control, " "), height: 6.0, shapes: Vec::new() };
        panel.write_centred(title, FONT + 1.0);
        panel.height += 6.0;
        panel
    }

    /// Adds `text` at the bottom, in as many lines as it takes.
    pub fn write_centred(&mut self, text: &str, size: f64) {
        for line in wrapped(text, size, WIDTH - 8.0) {
            self.write(Text::new(&line, (WIDTH / 2.0, self.height + LINE / 2.0), size, Anchor::Middle, WIDTH - 8.0));
            self.height += LINE;
        }
    }

    pub fn write(&mut self, text: Text) {
        self.shapes.push(Shape::Text(text));
    }

    /// A solid line, a pixel wide.
    pub fn rule(&mut self, points: impl Into<Vec<Position>>, colour: Colour) {
        self.shapes.push(Shape::Line { points: points.into(), colour, width: 1.0, dashes: &[] });
    }
}

/// Six significant digits, without trailing zeros.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().expect("a printed number reads back");
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}

/// A length to a tenth of a pixel, in as few digits as that takes.
pub fn short(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

/// The room that `text` needs at `size`, with some to spare for a browser's wider font. It is never zero.
pub fn text_width(text: &str, size: f64) -> f64 {
    let width = |letter: char| font::glyph(letter).map_or(1.0, |glyph| f64::from(glyph.width) / 1000.0);
    1.1 * size * text.chars().map(width).sum::<f64>().max(0.1)
}

/// `text` in lines that fit into `room`, unless a single word does not.
pub fn wrapped(text: &str, size: f64, room: f64) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}"), size) < room => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
