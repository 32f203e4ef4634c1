//! The font that a PDF carries. `scripts/make_font.py` writes its files, and `LICENSE` here has its terms.

use std::collections::HashMap;
use std::sync::LazyLock;

pub const NAME: &str = "NtdSans";
/// In TrueType's format.
pub const FILE: &[u8] = include_bytes!("sans.ttf");

#[derive(Clone, Copy)]
pub struct Glyph {
    /// Its position in the font.
    pub id: u16,
    /// In thousandths of the size.
    pub width: u16,
}

static GLYPHS: LazyLock<HashMap<char, Glyph>> = LazyLock::new(|| {
    let glyph = |(line, id): (&str, u16)| {
        let (code, width) = line.split_once(' ')?;
        Some((char::from_u32(code.parse().ok()?)?, Glyph { id, width: width.parse().ok()? }))
    };
    include_str!("widths.txt").lines().zip(1..).map(glyph).collect::<Option<_>>().expect("every figure reads it")
});

/// `None` if the font lacks `letter`.
pub fn glyph(letter: char) -> Option<Glyph> {
    GLYPHS.get(&letter).copied()
}
