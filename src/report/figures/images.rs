//! A sheet of clean, corrupted and reconstructed images.

use base64::Engine;
use html_escape::encode_text;
use image::{GrayImage, ImageFormat};
use serde::Deserialize;

use super::{Figure, Panel, text_width};
use crate::csv_text;
use crate::error::{Error, Result};
use crate::report::results::{RUN_AGAIN, Results};
use crate::report::table::grouped;

const FILE: &str = "images.csv";
const WIDTH: u32 = 360;
const MARGIN: u32 = 8;
const GAP: u32 = 3;
const LARGEST_SIDE: u32 = 72;
/// The height of a line of text.
const LINE: u32 = 20;

/// A row of `images.csv`.
#[derive(Deserialize)]
struct Picture {
    dataset: String,
    noise: String,
    view: String,
    model: String,
    image: usize,
    height: u32,
    width: u32,
    /// Grey levels, row by row.
    pixels: String,
}

impl Picture {
    fn png(&self) -> Option<Vec<u8>> {
        let levels: Vec<u8> = self.pixels.split(' ').map(|level| level.parse().ok()).collect::<Option<_>>()?;
        let mut png = std::io::Cursor::new(Vec::new());
        GrayImage::from_raw(self.width, self.height, levels)?.write_to(&mut png, ImageFormat::Png).ok()?;
        Some(png.into_inner())
    }
}

pub fn sheet(spec: &Results) -> Result<Option<Figure>> {
    let pictures: Vec<Picture> = spec.details(FILE)?;
    let scenarios = grouped(&pictures, |picture| (&picture.dataset, &picture.noise));
    let panels = scenarios
        .iter()
        .map(|((dataset, noise), pictures)| panel(spec, format!("{dataset}, {}", spec.label(noise)), pictures));
    let panels: Vec<Panel> = panels.collect::<Option<_>>().ok_or_else(|| {
        Error::Input(format!(
            "{}: an image's pixels do not fit its size; {RUN_AGAIN}",
            spec.folder.join(FILE).display()
        ))
    })?;
    let rows = pictures.iter().map(|Picture { dataset, noise, view, model, image, height, width, pixels }| {
        let fields: [&dyn ToString; 8] = [dataset, noise, view, model, image, height, width, pixels];
        fields.map(ToString::to_string).to_vec()
    });
    let csv = csv_text::table("dataset,noise,view,model,image,height,width,pixels".split(','), rows);
    let caption = "Training images: clean, as the models saw them, and as each model reconstructs them.".to_owned();
    Ok((!panels.is_empty()).then_some(Figure { caption, panels, csv }))
}

fn panel(spec: &Results, title: String, pictures: &[&Picture]) -> Option<Panel> {
    let text = |text: &str, size: f64, top: u32| {
        let size = size.min(size * f64::from(WIDTH - 2 * MARGIN) / text_width(text, size));
        format!(
            "<text x=\"{MARGIN}\" y=\"{}\" font-size=\"{size:.1}\" fill=\"#222\">{}</text>\n",
            top + LINE - 4,
            encode_text(text)
        )
    };
    let (mut body, mut top) = (text(&title, 13.0, 0), LINE);
    for ((view, model), row) in grouped(pictures, |picture| (&picture.view, &picture.model)) {
        body +=
            &text(&if model.is_empty() { view.clone() } else { format!("{view} by {}", spec.label(model)) }, 12.0, top);
        top += LINE;
        let side = ((WIDTH - 2 * MARGIN) / row.len() as u32).saturating_sub(GAP).clamp(1, LARGEST_SIDE);
        for (picture, index) in row.iter().zip(0..) {
            body += &format!(
                "<image x=\"{}\" y=\"{top}\" width=\"{side}\" height=\"{side}\" style=\"image-rendering:pixelated\" \
                 href=\"data:image/png;base64,{}\"/>\n",
                MARGIN + index * (side + GAP),
                base64::prelude::BASE64_STANDARD.encode(picture.png()?)
            );
        }
        top += side;
    }
    Some(Panel { title, width: WIDTH, height: top + MARGIN, body })
}
