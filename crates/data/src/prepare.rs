//! From stored pixels to the images that models see: grey or colour, one size, one scale.

use image::imageops::{FilterType, resize, rotate90, rotate270};
use image::{ImageBuffer, Luma};
use serde::{Deserialize, Serialize};

use super::load::{Load, PixelOrder, Resize, White};

/// Rec. 601 weights of red, green and blue, in thousandths, so that a grey pixel keeps its value.
const GREY_WEIGHTS: [f64; 3] = [299.0, 587.0, 114.0];

/// How a dataset's images were prepared, so that new ones can be prepared alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    /// Height and width; of vectors, their length and 1.
    pub size: [usize; 2],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crop: Vec<usize>,
    pub color: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resize: Option<Resize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grey_weights: Vec<f64>,
    /// The value by which all were divided. Image files count white as 255 at any depth.
    pub divisor: f64,
    /// The rule for white, which also bounds a resized image's values.
    #[serde(default = "white_of_formats_1_and_2")]
    pub white: Option<White>,
    /// The stored values of black and white, if they were given. They became 0 and 1 before that division.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub range: Vec<f64>,
    /// The `shape` of images stored as rows, if one was given, or the length of vectors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shape: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_order: Option<PixelOrder>,
}

fn white_of_formats_1_and_2() -> Option<White> {
    Some(White::Largest)
}

impl Preparation {
    /// `load`, with this preparation wherever it says nothing else.
    pub fn over(&self, load: &Load) -> Load {
        Load {
            size: if load.size.is_empty() && self.shape.len() != 1 { self.size.to_vec() } else { load.size.clone() },
            crop: if load.crop.is_empty() { &self.crop } else { &load.crop }.clone(),
            color: load.color || self.color,
            resize: load.resize.or(self.resize),
            grey_weights: if load.grey_weights.is_empty() { &self.grey_weights } else { &load.grey_weights }.clone(),
            divisor: load.divisor.or(Some(self.divisor).filter(|_| load.range.is_empty() || !self.range.is_empty())),
            white: load.white.or(self.white),
            range: if load.range.is_empty() { &self.range } else { &load.range }.clone(),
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
    /// Fills `pixels`, one image of `shape` in row-major order. A resized pixel is made of the observed ones, and is
    /// missing if they have under half of its weight.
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
                (true, 1) => {
                    let part = |channel: usize| weights[channel] * (self.value)(row, column, channel);
                    (part(0) + part(1) + part(2)) / total
                }
                (true, _) => (self.value)(row, column, channel),
            };
            let plane = pixels.iter_mut().skip(channel).step_by(channels);
            if self.size == shape[..2] {
                plane.enumerate().for_each(|(index, pixel)| {
                    *pixel = at(index / shape[1], index % shape[1]).clamp(f64::MIN, self.white)
                });
            } else {
                let unit = ImageBuffer::from_fn(self.size[1] as u32, self.size[0] as u32, |x, y| {
                    Luma([(at(y as usize, x as usize) / self.white) as f32])
                });
                let values = resize_observed(unit, [shape[0], shape[1]], filter);
                plane.zip(values).for_each(|(pixel, value)| *pixel = f64::from(value) * self.white);
            }
        }
    }
}

type Plane = ImageBuffer<Luma<f32>, Vec<f32>>;

/// Resizing sets the height first, and so passes through an image of the new height and the old width. Where that
/// would dwarf both the old and the new image, as for a long strip, the image is turned, which sets the width first.
fn resize_within_memory(plane: &Plane, [height, width]: [usize; 2], filter: FilterType) -> Plane {
    const HARMLESS_PIXELS: usize = 1 << 22;
    if plane.width() as usize * height > 4 * plane.len().max(height * width).max(HARMLESS_PIXELS) {
        rotate270(&resize(&rotate90(plane), height as u32, width as u32, filter))
    } else {
        resize(plane, width as u32, height as u32, filter)
    }
}

fn resize_observed(mut plane: Plane, size: [usize; 2], filter: FilterType) -> Vec<f32> {
    let resized = |plane: &Plane| resize_within_memory(plane, size, filter).into_raw();
    if !plane.iter().any(|value| value.is_nan()) {
        return resized(&plane);
    }
    let mut observed = plane.clone();
    for (value, weight) in plane.iter_mut().zip(observed.iter_mut()) {
        (*value, *weight) = if value.is_nan() { (0.0, 0.0) } else { (*value, 1.0) };
    }
    let mean = |(sum, weight): (f32, f32)| if weight < 0.5 { f32::NAN } else { (sum / weight).min(1.0) };
    resized(&plane).into_iter().zip(resized(&observed)).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The height first would take 100,000² values.
    #[test]
    fn a_wide_strip_becomes_a_tall_one_and_keeps_its_left_and_right() {
        const SIDE: usize = 100_000;
        let value = |_, column, _| if column < SIDE / 2 { 0.25 } else { 0.75 };
        let mut pixels = vec![0.0; SIDE * 2];
        let load = Load { resize: Some(Resize::Nearest), ..Load::default() };
        Stored { size: [1, SIDE], color: false, white: 1.0, value }.prepare(&load, &[SIDE, 2], &mut pixels);
        assert!(pixels.chunks(2).all(|row| row == [0.25, 0.75]));
    }
}
