//! Masks, which say where a picture has holes.

use std::path::Path;

use image::{ImageFormat, ImageReader};
use itertools::Itertools;
use ndarray::{Array3, ArrayView3, Axis, Zip};

use super::stored::StoredPicture;
use crate::error::{Result, bad_input, refusal};
use crate::load::Load;
use crate::read::whole;
use crate::text::shape_text;

/// The ripples that JPEG leaves around a stroke stay under this share of the brightest value.
const RIPPLES: f64 = 0.25;

/// The mask at `path`. An array is taken as it is, and an image as it looks on a black ground.
pub fn read(path: &Path) -> Result<Array3<f64>> {
    let StoredPicture { mut values, alpha, is_image, .. } = whole::read(path, &Load::default())?;
    if !is_image {
        return Ok(values);
    }
    let format = ImageReader::open(path).and_then(ImageReader::with_guessed_format).ok().and_then(|file| file.format());
    if format == Some(ImageFormat::Jpeg) {
        let least = RIPPLES * values.iter().copied().fold(0.0, f64::max);
        values.assign(&by_pixel(values.view(), least));
    }
    if let Some(alpha) = alpha.filter(|alpha| alpha.iter().any(|opacity| *opacity == 0.0)) {
        values *= &alpha.insert_axis(Axis(2));
        let pixels = by_pixel(values.view(), 0.0);
        if pixels.sum() == 0.0 || 2.0 * pixels.sum() > pixels.len() as f64 {
            let cause = "either its clear or its opaque part could be the holes; paint them white on black";
            return Err(refusal(path, cause));
        }
    }
    if is_painted(values.view()) {
        values.assign(&by_pixel(values.view(), 0.0));
    }
    Ok(values)
}

/// One channel, which is 1 where any of `values` is over `least`.
fn by_pixel(values: ArrayView3<f64>, least: f64) -> Array3<f64> {
    values.map_axis(Axis(2), |pixel| f64::from(pixel.iter().any(|value| *value > least))).insert_axis(Axis(2))
}

/// Whether it is strokes of paint, such as red. A mask of single entries marks each colour somewhere without the others.
fn is_painted(values: ArrayView3<f64>) -> bool {
    let is_marked_alone = |(one, other): (usize, usize)| {
        values.lanes(Axis(2)).into_iter().any(|pixel| pixel[one] != 0.0 && pixel[other] == 0.0)
    };
    values.dim().2 == 3 && ![(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)].into_iter().all(is_marked_alone)
}

impl StoredPicture {
    /// Makes a hole of each entry where `mask` is not zero. A mask with other channels than the picture covers whole pixels.
    pub fn mask(&mut self, mask: ArrayView3<f64>) -> Result<()> {
        let (own, given) = (self.values.shape(), mask.shape());
        if own[..2] != given[..2] || ![1, 3, own[2]].contains(&given[2]) {
            let (own, given) = (shape_text(own), shape_text(given));
            return Err(bad_input!(
                "the mask is {given}, but the picture is {own}; give a mask of its height and width"
            ));
        }
        let marks = mask.mapv(|mark| f64::from(mark != 0.0));
        let marks = if own == given { marks } else { by_pixel(marks.view(), 0.0) };
        let marks = marks.broadcast(self.values.dim()).expect("the sides are equal");
        let is_flat = |mark: f64| {
            let part = self.values.iter().zip(marks).filter(|(value, own)| **own == mark && !value.is_nan());
            part.map(|(value, _)| value).all_equal()
        };
        if is_flat(0.0) && !is_flat(1.0) {
            return Err(bad_input!(
                "the mask hides all that the picture shows, so it seems to mark what is observed; invert it, so that \
                 it is not zero in the holes"
            ));
        }
        Zip::from(&mut self.values).and(marks).for_each(|value, mark| {
            if *mark != 0.0 {
                *value = f64::NAN;
            }
        });
        Ok(())
    }
}
