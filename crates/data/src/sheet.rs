//! A contact sheet: a dataset at a glance, as the models will see it.

use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, Rgb, RgbImage};

use super::dataset::{Dataset, members};

/// Ends a sheet's default name, by which a sheet is not taken for an image of the dataset that it lies in.
pub const SUFFIX: &str = ".sheet.png";
/// The most classes on a sheet.
pub const ROWS: usize = 100;
/// The most images of one class.
pub const COLUMNS: usize = 16;
/// The longer side of a tile, in pixels.
const TILE: usize = 64;
const GAP: usize = 2;
const BACKGROUND: Rgb<u8> = Rgb([60, 90, 130]);

/// Whether the file at `path` is a sheet: an image whose top row is the background.
pub fn is_at(path: &Path) -> bool {
    let is_sheet = |image: RgbImage| image.pixels().take(image.width() as usize).all(|pixel| *pixel == BACKGROUND);
    path.is_file() && image::open(path).is_ok_and(|image| is_sheet(image.into_rgb8()))
}

/// A PNG file with a row for each of the first classes, and in it images from all through the class.
pub fn png(dataset: &Dataset) -> Vec<u8> {
    let mut classes = members(&dataset.labels);
    classes.truncate(ROWS);
    let columns = classes.iter().map(Vec::len).max().unwrap_or(0).min(COLUMNS);
    // A vector is drawn as a strip.
    let is_strip = dataset.images.ndim() == 2;
    let [height, width] = if is_strip { [1, dataset.preparation.size[0]] } else { dataset.preparation.size };
    let channels = if dataset.preparation.color { 3 } else { 1 };
    let pixels = dataset.images.as_slice().expect("a dataset has standard layout");
    let tile = |side: usize| (side * TILE / height.max(width)).max(1);
    let [tile_height, tile_width] = if is_strip { [TILE / 4, TILE] } else { [height, width].map(tile) };
    let black = pixels.iter().copied().fold(0.0, f64::min);
    let extent = |tiles: usize, side: usize| GAP + tiles * (side + GAP);
    let mut sheet =
        RgbImage::from_pixel(extent(columns, tile_width) as u32, extent(classes.len(), tile_height) as u32, BACKGROUND);
    for (row, class) in classes.iter().enumerate() {
        let shown = class.len().min(COLUMNS);
        for column in 0..shown {
            let image = class[column * class.len() / shown];
            for (y, x) in ndarray::indices((tile_height, tile_width)) {
                let pixel = (image * height + y * height / tile_height) * width + x * width / tile_width;
                let values = [0, 1, 2].map(|channel| pixels[pixel * channels + channel % channels]);
                let is_missing = values.iter().any(|value| value.is_nan());
                let color = if is_missing {
                    BACKGROUND
                } else {
                    Rgb(values.map(|value| (255.0 * (value - black) / (1.0 - black)).round() as u8))
                };
                let (left, top) = (extent(column, tile_width), extent(row, tile_height));
                sheet.put_pixel((left + x) as u32, (top + y) as u32, color);
            }
        }
    }
    let mut bytes = Cursor::new(Vec::new());
    sheet.write_to(&mut bytes, ImageFormat::Png).expect("writing to memory cannot fail");
    bytes.into_inner()
}
