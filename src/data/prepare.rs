//! From stored pixels to the images that models see: grey or colour, one size, one scale.

use image::imageops::{FilterType, resize};
use image::{ImageBuffer, Luma};
use serde::{Deserialize, Serialize};

use super::load::{Load, PixelOrder, Resize};

/// Rec. 601 weights of red, green and blue, in thousandths, so that a grey pixel keeps its value.
const GREY_WEIGHTS: [f64; 3] = [299.0, 587.0, 114.0];

/// How a dataset's images were prepared, so that new ones can be prepared alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    /// Height and width.
    pub size: [usize; 2],
    pub color: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resize: Option<Resize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grey_weights: Vec<f64>,
    /// The value by which all were divided. Image files count white as 255 at any depth.
    pub divisor: f64,
    /// The `shape` of images stored as vectors, if one was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shape: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_order: Option<PixelOrder>,
}

impl Preparation {
    /// `load`, with this preparation wherever it says nothing else.
    pub(super) fn over(&self, load: &Load) -> Load {
        Load {
            size: if load.size.is_empty() { self.size.to_vec() } else { load.size.clone() },
            color: load.color || self.color,
            resize: load.resize.or(self.resize),
            grey_weights: if load.grey_weights.is_empty() { &self.grey_weights } else { &load.grey_weights }.clone(),
            divisor: load.divisor.or(Some(self.divisor)),
            shape: if load.shape.is_empty() { &self.shape } else { &load.shape }.clone(),
            pixel_order: load.pixel_order.or(self.pixel_order),
            ..load.clone()
        }
    }
}

/// An image as stored.
pub(super) struct Stored<F> {
    /// Height and width.
    pub size: [usize; 2],
    /// Whether channels 0, 1 and 2 are red, green and blue. Otherwise channel 0 is grey.
    pub color: bool,
    /// No value is larger.
    pub white: f64,
    /// The value at a row, a column and a channel.
    pub value: F,
}

impl<F: Fn(usize, usize, usize) -> f64> Stored<F> {
    /// Fills `pixels`, one image of `shape` in row-major order.
    pub fn prepare(&self, load: &Load, shape: &[usize], pixels: &mut [f64]) {
        let weights = load.grey_weights.first_chunk().unwrap_or(&GREY_WEIGHTS);
        let total: f64 = weights.iter().sum();
        // All but the first widen as an image shrinks, so they antialias.
        let filter = match load.resize {
            Some(Resize::Nearest) => FilterType::Nearest,
            Some(Resize::Bilinear) => FilterType::Triangle,
            Some(Resize::Bicubic) | None => FilterType::CatmullRom,
            Some(Resize::Lanczos) => FilterType::Lanczos3,
        };
        let channels = shape.get(2).copied().unwrap_or(1);
        for channel in 0..channels {
            let at = |row, column| match (self.color, channels) {
                (false, _) => (self.value)(row, column, 0),
                (true, 1) => (0..3).map(|c| weights[c] * (self.value)(row, column, c)).sum::<f64>() / total,
                (true, _) => (self.value)(row, column, channel),
            };
            let plane = pixels.iter_mut().skip(channel).step_by(channels);
            if self.size == shape[..2] {
                plane
                    .enumerate()
                    .for_each(|(index, pixel)| *pixel = at(index / shape[1], index % shape[1]).min(self.white));
            } else {
                let unit = ImageBuffer::from_fn(self.size[1] as u32, self.size[0] as u32, |x, y| {
                    Luma([(at(y as usize, x as usize) / self.white) as f32])
                });
                let resized = resize(&unit, shape[1] as u32, shape[0] as u32, filter);
                plane.zip(resized.as_raw()).for_each(|(pixel, &value)| *pixel = f64::from(value) * self.white);
            }
        }
    }
}
