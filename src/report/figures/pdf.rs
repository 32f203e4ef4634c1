//! Panels as PDF 1.4, one a page. Text is set in the fonts that every reader has, so none is embedded.

use std::io::Write;

use flate2::write::ZlibEncoder;
use itertools::Itertools;

use super::panel::{Anchor, Colour, Panel, Position, Shape, Text, VEIL, WIDTH, letter_width, short};

/// A column of a two-column journal, in points.
const COLUMN: f64 = 245.0;
/// The letters that the font Symbol has, and their codes there.
const SYMBOLS: (&str, &[u8]) = (
    "αβγδεζηθικλμνξοπρστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ∞≤≥−√′≈→≠",
    b"abgdezhqiklmnxoprstufcywABGDEZHQIKLMNXOPRSTUFCYW\xa5\xa3\xb3-\xd6\xa2\xbb\xae\xb9",
);
/// The letters that Windows' code page adds to Latin-1, and their codes there.
const MARKS: (&str, &[u8]) = ("†–—‘’“”…‖", b"\x86\x96\x97\x91\x92\x93\x94\x85|");

#[derive(Clone, Copy, Debug, PartialEq)]
enum Font {
    Sans,
    Subscript,
    Symbol,
    Italic,
}

/// The font and the code that set `letter`, if any does.
fn glyph(letter: char) -> Option<(Font, u8)> {
    let listed =
        |(letters, codes): (&str, &[u8])| letters.chars().position(|other| other == letter).map(|index| codes[index]);
    match letter {
        ' '..='~' | '\u{a0}'..='ÿ' => Some((Font::Sans, letter as u8)),
        '₀'..='₉' => Some((Font::Subscript, b'0' + (letter as u32 - '₀' as u32) as u8)),
        'ℓ' => Some((Font::Italic, b'l')),
        _ => listed(SYMBOLS).map(|code| (Font::Symbol, code)).or(listed(MARKS).map(|code| (Font::Sans, code))),
    }
}

/// Whether every letter of `panels` can be set. Any other becomes a question mark.
pub fn can_set(panels: &[Panel]) -> bool {
    let mut shapes = panels.iter().flat_map(|panel| &panel.shapes);
    shapes.all(|shape| !matches!(shape, Shape::Text(text) if text.text.chars().any(|letter| glyph(letter).is_none())))
}

/// Each page is as wide as a journal's column.
pub fn file(panels: &[Panel]) -> Vec<u8> {
    let font = |name: &str, more: &str| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}{more}>>");
    let sans = font("Helvetica", "/Encoding/WinAnsiEncoding");
    let resources = format!(
        "<</Font<</Sans {sans}/Subscript {sans}/Symbol {}/Italic {}>>/ExtGState<</Veil<</ca {VEIL}>>>>>>",
        font("Symbol", ""),
        font("Times-Italic", "")
    );
    // Objects count from 1: the catalogue, the list of pages, the resources, and then each page and its content.
    let pages = (0..panels.len()).map(|index| format!("{} 0 R", 4 + 2 * index)).join(" ");
    let list = format!("<</Type/Pages/Kids[{pages}]/Count {}>>", panels.len());
    let mut objects = Vec::from(["<</Type/Catalog/Pages 2 0 R>>".to_owned(), list, resources].map(String::into_bytes));
    for panel in panels {
        let (scale, content) = (COLUMN / WIDTH, objects.len() + 2);
        let height = short(panel.height * scale);
        let page = format!(
            "<</Type/Page/Parent 2 0 R/Resources 3 0 R/MediaBox[0 0 {COLUMN} {height}]/Contents {content} 0 R>>"
        );
        // PDF counts upwards from the bottom.
        let drawing = format!(
            "{scale:.5} 0 0 -{scale:.5} 0 {height} cm 1 j\n{}\n",
            panel.shapes.iter().map(operators).join("\n")
        );
        objects.extend([page.into_bytes(), stream(&drawing)]);
    }

    let (mut file, mut offsets) = (b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n".to_vec(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    let end = format!(
        "xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n"
    );
    [file, end.into_bytes()].concat()
}

fn stream(text: &str) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    let packed = encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).expect("memory takes it");
    [format!("<</Length {}/Filter/FlateDecode>>\nstream\n", packed.len()).as_bytes(), &packed, b"\nendstream"].concat()
}

fn shares(colour: Colour) -> String {
    colour.to_be_bytes()[1..].iter().map(|level| format!("{:.3}", f64::from(*level) / 255.0)).join(" ")
}

fn path(points: &[Position]) -> String {
    let step = |(index, (x, y)): (usize, &Position)| {
        format!("{} {} {}", short(*x), short(*y), if index == 0 { 'm' } else { 'l' })
    };
    points.iter().enumerate().map(step).join(" ")
}

/// As hexadecimal digits, no letter can end the string that it is in.
fn hexadecimal(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02x}")).join("")
}

fn operators(shape: &Shape) -> String {
    let drawn = match shape {
        Shape::Line { points, colour, width, dashes } => {
            format!("{} RG {width} w [{}] 0 d {} S", shares(*colour), dashes.iter().join(" "), path(points))
        }
        Shape::Area { points, colour, is_veil } => {
            format!("{}{} rg {} f", if *is_veil { "/Veil gs " } else { "" }, shares(*colour), path(points))
        }
        // A line of no length with round ends.
        Shape::Disc { centre, radius, colour } => {
            format!("{} RG {} w 1 J {} S", shares(*colour), 2.0 * radius, path(&[*centre; 2]))
        }
        Shape::Text(text) => text_operators(text),
        Shape::Image { corner: (x, y), side, columns, rows, levels } => {
            let [width, height] = [columns, rows].map(|count| side * f64::from(*count) / f64::from(*columns.max(rows)));
            let (left, bottom) = (x + (side - width) / 2.0, y + (side + height) / 2.0);
            let pixels = hexadecimal(levels.iter().copied());
            format!(
                "{width:.2} 0 0 -{height:.2} {left:.2} {bottom:.2} cm BI /W {columns} /H {rows} /CS /G /BPC 8 /F /AHx ID {pixels}> EI"
            )
        }
    };
    format!("q {drawn} Q")
}

fn text_operators(text: &Text) -> String {
    let width = text.size * text.text.chars().map(letter_width).sum::<f64>();
    let back = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => width / 2.0,
        Anchor::End => width,
    };
    let (x, y) = text.base();
    let matrix = match text.turned {
        true => format!("0 -1 -1 0 {} {}", short(x), short(y + back)),
        false => format!("1 0 0 -1 {} {}", short(x - back), short(y)),
    };
    let glyphs = text.text.chars().map(|letter| glyph(letter).unwrap_or((Font::Sans, b'?'))).collect_vec();
    let mut runs = glyphs.chunk_by(|left, right| left.0 == right.0).map(|run| {
        let font = run[0].0;
        let (size, rise) = if font == Font::Subscript { (0.7 * text.size, -0.2 * text.size) } else { (text.size, 0.0) };
        format!(
            "/{font:?} {} Tf {} Ts <{}> Tj",
            short(size),
            short(rise),
            hexadecimal(run.iter().map(|(_, code)| *code))
        )
    });
    format!("{} rg BT {matrix} Tm {} ET", shares(text.colour), runs.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_and_the_index_points_at_each_object() {
        assert_eq!([SYMBOLS, MARKS].map(|(letters, codes)| letters.chars().count() - codes.len()), [0, 0]);
        let panels = [Panel::new(r") Tj \ Θ₂"), Panel::new("Жук")];
        let drawn = operators(&panels[0].shapes[0]);
        assert!(drawn.contains("<2920546a205c20> Tj /Symbol 13 Tf 0 Ts <51> Tj /Subscript"), "{drawn}");
        assert!(can_set(&panels[..1]) && !can_set(&panels));

        let bytes = file(&panels);
        let text = String::from_utf8_lossy(&bytes);
        let offsets =
            text.lines().filter_map(|line| line.strip_suffix(" 00000 n ")?.parse::<usize>().ok()).collect_vec();
        assert_eq!(offsets.len(), 7);
        for (offset, number) in offsets.into_iter().zip(1..) {
            assert!(bytes[offset..].starts_with(format!("{number} 0 obj").as_bytes()));
        }
    }
}
