//! Panels as SVG.

use base64::Engine;
use html_escape::encode_text;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use itertools::Itertools;

use super::panel::{Anchor, INK, Panel, Position, Shape, Text, VEIL, short};
use super::sheet::Sheet;

/// The panels in a grid, as one file.
pub fn file(title: &str, panels: &[Panel]) -> String {
    let Sheet { width, height, corners } = Sheet::new(panels);
    let group = |(panel, (x, y)): (&Panel, Position)| {
        format!("<g transform=\"translate({x} {y})\">\n{}\n</g>\n", panel.shapes.iter().map(element).join("\n"))
    };
    let body = String::from_iter(panels.iter().zip(corners).map(group));
    let title = encode_text(&title.replace(char::is_control, " ")).into_owned();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"Helvetica, Arial, sans-serif\" fill=\"#{INK:06x}\" stroke-linejoin=\"round\" role=\"img\">\n\
         <title>{title}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

fn path(points: &[Position]) -> String {
    points.iter().map(|(x, y)| format!("{},{}", short(*x), short(*y))).join(" ")
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Line { points, colour, width, dashes } => {
            let dashes = if dashes.is_empty() {
                String::new()
            } else {
                format!(r#" stroke-dasharray="{}""#, dashes.iter().join(" "))
            };
            format!(
                r##"<path d="M{}" fill="none" stroke="#{colour:06x}" stroke-width="{width}"{dashes}/>"##,
                path(points)
            )
        }
        Shape::Area { points, colour, is_veil } => {
            let opacity = if *is_veil { format!(r#" opacity="{VEIL}""#) } else { String::new() };
            format!(r##"<path d="M{}z" fill="#{colour:06x}"{opacity}/>"##, path(points))
        }
        Shape::Disc { centre: (x, y), radius, colour } => {
            format!(r##"<circle cx="{}" cy="{}" r="{radius}" fill="#{colour:06x}"/>"##, short(*x), short(*y))
        }
        Shape::Text(text) => text_element(text),
        Shape::Image { corner: (x, y), size: (width, height), columns, rows, levels } => {
            let is_grey = levels.len() as u64 == u64::from(*columns) * u64::from(*rows);
            let (mut png, kind) = (Vec::new(), if is_grey { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 });
            PngEncoder::new(&mut png).write_image(levels, *columns, *rows, kind).expect("its size was checked");
            // Only enlarged pixels are kept square: in a shrunken image, that would drop some.
            let is_enlarged = f64::from(*columns) <= *width && f64::from(*rows) <= *height;
            let style = if is_enlarged { r#" style="image-rendering:pixelated""# } else { "" };
            format!(
                r#"<image x="{x}" y="{y}" width="{width}" height="{height}"{style} href="data:image/png;base64,{}"/>"#,
                base64::prelude::BASE64_STANDARD.encode(png)
            )
        }
    }
}

fn text_element(text: &Text) -> String {
    let (x, y) = text.base();
    let (x, y) = (short(x), short(y));
    let mut attributes = format!(r#"x="{x}" y="{y}" font-size="{}""#, short(text.size));
    attributes += match text.anchor {
        Anchor::Start => "",
        Anchor::Middle => r#" text-anchor="middle""#,
        Anchor::End => r#" text-anchor="end""#,
    };
    attributes.extend(text.turned.then(|| format!(r#" transform="rotate(-90 {x} {y})""#)));
    attributes.extend((text.colour != INK).then(|| format!(r##" fill="#{:06x}""##, text.colour)));
    format!("<text {attributes}>{}</text>", encode_text(&text.text))
}
