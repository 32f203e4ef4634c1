//! Panels as one page of PDF 1.4, with its font embedded.

use std::io::Write;
use std::sync::LazyLock;

use flate2::write::ZlibEncoder;
use itertools::Itertools;

use super::font::{self, Glyph};
use super::panel::{Anchor, Colour, Panel, Position, Shape, Text, VEIL, WIDTH, short};
use super::sheet::Sheet;

/// A column of a two-column journal, in points.
const COLUMN: f64 = 245.0;
/// What stands for a letter that the font lacks.
const UNKNOWN: char = '?';

/// The font's file as an object.
static FONT_FILE: LazyLock<Vec<u8>> = LazyLock::new(|| stream(font::FILE, &format!("/Length1 {}", font::FILE.len())));

fn letters(panels: &[Panel]) -> impl Iterator<Item = char> {
    let shapes = panels.iter().flat_map(|panel| &panel.shapes);
    shapes.flat_map(|shape| if let Shape::Text(text) = shape { text.text.as_str() } else { "" }.chars())
}

/// The letter that is set for `letter`, and its glyph.
fn set(letter: char) -> (char, Glyph) {
    [letter, UNKNOWN].into_iter().find_map(|letter| Some((letter, font::glyph(letter)?))).expect("the font has ASCII")
}

/// Whether every letter of `panels` can be set. Any other becomes a question mark.
pub fn can_set(panels: &[Panel]) -> bool {
    letters(panels).all(|letter| font::glyph(letter).is_some())
}

/// The objects from number 6 on: the font, whose codes are the positions of its glyphs; the widths of those that `panels`
/// use; its description; its file; and the letter of each glyph, so that text can be searched and copied.
fn font_objects(panels: &[Panel]) -> [Vec<u8>; 5] {
    let (name, used) = (font::NAME, letters(panels).map(set).unique_by(|(letter, _)| *letter).collect_vec());
    let widths = used.iter().map(|(_, Glyph { id, width })| format!("{id}[{width}]")).join(" ");
    let pair = |(letter, glyph): &(char, Glyph)| format!("<{:04x}> <{:04x}>\n", glyph.id, u32::from(*letter));
    // A list may have a hundred entries.
    let lists = used
        .chunks(100)
        .map(|part| format!("{} beginbfchar\n{}endbfchar\n", part.len(), part.iter().map(pair).join("")));
    let map = format!(
        "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n\
         /CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n/CMapName /Adobe-Identity-UCS def\n\
         /CMapType 2 def\n1 begincodespacerange\n<0000> <ffff>\nendcodespacerange\n{}\
         endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n",
        String::from_iter(lists)
    );
    let [font, glyphs, description] = [
        format!(
            "<</Type/Font/Subtype/Type0/BaseFont/{name}/Encoding/Identity-H/DescendantFonts[7 0 R]/ToUnicode 10 0 R>>"
        ),
        format!(
            "<</Type/Font/Subtype/CIDFontType2/BaseFont/{name}/CIDToGIDMap/Identity/FontDescriptor 8 0 R/W[{widths}]\
             /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>"
        ),
        format!(
            "<</Type/FontDescriptor/FontName/{name}/Flags 4/FontBBox[-400 -270 1100 1000]/ItalicAngle 0/Ascent 928\
             /Descent -236/CapHeight 729/StemV 80/FontFile2 9 0 R>>"
        ),
    ]
    .map(String::into_bytes);
    [font, glyphs, description, FONT_FILE.clone(), stream(map.as_bytes(), "")]
}

/// One panel is as wide as a journal's column, and several are as wide as two.
pub fn file(panels: &[Panel]) -> Vec<u8> {
    let sheet = Sheet::new(panels);
    let width = COLUMN * (sheet.width / WIDTH).min(2.0);
    let scale = width / sheet.width;
    let height = short(sheet.height * scale);
    let drawn = |(panel, (x, y)): (&Panel, Position)| {
        format!("q 1 0 0 1 {x} {y} cm\n{}\nQ\n", panel.shapes.iter().map(operators).join("\n"))
    };
    // PDF counts upwards from the bottom.
    let drawing = format!(
        "{scale:.5} 0 0 -{scale:.5} 0 {height} cm 1 j\n{}",
        String::from_iter(panels.iter().zip(sheet.corners).map(drawn))
    );
    // Objects count from 1.
    let frame = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[4 0 R]/Count 1>>".to_owned(),
        format!("<</Font<</Sans 6 0 R>>/ExtGState<</Veil<</ca {VEIL}>>>>>>"),
        format!("<</Type/Page/Parent 2 0 R/Resources 3 0 R/MediaBox[0 0 {width} {height}]/Contents 5 0 R>>"),
    ];
    let objects =
        [&frame.map(String::into_bytes)[..], &[stream(drawing.as_bytes(), "")], &font_objects(panels)].concat();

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

/// `keys` are further entries of its dictionary.
fn stream(bytes: &[u8], keys: &str) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes it");
    [format!("<</Length {}/Filter/FlateDecode{keys}>>\nstream\n", packed.len()).as_bytes(), &packed, b"\nendstream"]
        .concat()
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
    let digits = bytes.into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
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
        Shape::Image { corner: (x, y), size, columns, rows, levels } => {
            let scale = (size.0 / f64::from(*columns)).min(size.1 / f64::from(*rows));
            let [width, height] = [columns, rows].map(|count| scale * f64::from(*count));
            let (left, bottom) = (x + (size.0 - width) / 2.0, y + (size.1 + height) / 2.0);
            let space = if levels.len() as u64 == u64::from(*columns) * u64::from(*rows) { "G" } else { "RGB" };
            let pixels = hexadecimal(levels.iter().copied());
            format!(
                "{width:.2} 0 0 -{height:.2} {left:.2} {bottom:.2} cm BI /W {columns} /H {rows} /CS /{space} /BPC 8 /F /AHx ID {pixels}> EI"
            )
        }
    };
    format!("q {drawn} Q")
}

fn text_operators(text: &Text) -> String {
    let glyphs = text.text.chars().map(|letter| set(letter).1);
    let width = text.size * glyphs.clone().map(|glyph| f64::from(glyph.width)).sum::<f64>() / 1000.0;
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
    let codes = hexadecimal(glyphs.flat_map(|glyph| glyph.id.to_be_bytes()));
    format!("{} rg BT {matrix} Tm /Sans {} Tf <{codes}> Tj ET", shares(text.colour), short(text.size))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn all_panels_are_on_one_page_with_the_font_and_the_index_points_at_each_object() {
        let panels = [Panel::new(r") Tj \ Θ₂ ℓ∞ − ‖x‖₁ Жук"), Panel::new("字")];
        assert!(can_set(&panels[..1]) && !can_set(&panels));
        // The font has ASCII in order, after the glyph that every font starts with.
        let drawn = operators(&panels[0].shapes[0]);
        assert!(drawn.contains("<000a00010035004b0001003d0001") && drawn.matches("Tj").count() == 1, "{drawn}");

        let bytes = file(&panels);
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!((text.matches("/Type/Page/").count(), text.contains("/MediaBox[0 0 490 ")), (1, true));
        let offsets =
            text.lines().filter_map(|line| line.strip_suffix(" 00000 n ")?.parse::<usize>().ok()).collect_vec();
        assert_eq!(offsets.len(), 10);
        for (offset, number) in offsets.iter().zip(1..) {
            assert!(bytes[*offset..].starts_with(format!("{number} 0 obj").as_bytes()));
        }
        let (object, mut embedded) = (&bytes[offsets[8]..], Vec::new());
        let start = object.windows(7).position(|word| word == b"stream\n").unwrap() + 7;
        flate2::read::ZlibDecoder::new(&object[start..]).read_to_end(&mut embedded).unwrap();
        assert!(text.contains("/FontFile2 9 0 R") && embedded == font::FILE);
    }
}
