//! A drawn part of a figure, as shapes that any format can write. Lengths are in pixels, from the top left.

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
    /// Grey levels, row by row, in a square.
    Image {
        corner: Position,
        side: f64,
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
        let heading = Text::new(title, (WIDTH / 2.0, 14.0), FONT + 1.0, Anchor::Middle, WIDTH - 16.0);
        Self { title: heading.text.clone(), height: 28.0, shapes: vec![Shape::Text(heading)] }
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

/// The widths of Helvetica's letters from the space to the tilde, in thousandths of its size. Arial has the same.
const LETTER_WIDTHS: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556,
    556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833,
    722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556,
    556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334,
    260, 334, 584,
];

/// The width of `letter` in Helvetica at size 1: exact for ASCII, and a guess for the rest.
pub fn letter_width(letter: char) -> f64 {
    match letter {
        ' '..='~' => f64::from(LETTER_WIDTHS[letter as usize - 32]) / 1000.0,
        '\u{2e80}'.. => 1.0,
        _ => 0.6,
    }
}

/// The room that `text` needs at `size`, with some to spare for a wider font. It is never zero.
pub fn text_width(text: &str, size: f64) -> f64 {
    1.14 * size * text.chars().map(letter_width).sum::<f64>().max(0.1)
}
