//! Which value is white, where the user does not say.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use ndarray::{ArrayD, ArrayViewMut, Dimension};

use super::load::{Load, White};
use super::sides::Side;
use crate::text::counted;

/// At most one value in so many is a stray.
const RARE_VALUES: usize = 500;
/// At most one value in so many is that of a stuck pixel.
const STUCK_VALUES: usize = 10;
/// Strays lie in at most one image in so many, or at as few places. No more images than that are unusually bright.
const RARE_IMAGES: usize = 10;
/// An image in which more than one value in so many stands apart is bright, and has no strays.
const RARE_PIXELS: usize = 20;

/// Where the largest few of the positive `values` are all more than twice the rest: the largest of the rest.
/// They are few if they are no more than `few` of the number of positive values.
fn below_gap(values: impl Iterator<Item = f64>, few: impl Fn(usize) -> usize) -> Option<f64> {
    // Such a gap never lies among values of one binary exponent.
    let mut octaves = BTreeMap::<u64, (usize, f64, f64)>::new();
    for value in values.filter(|value| *value > 0.0) {
        let (count, least, most) = octaves.entry(value.to_bits() >> 52).or_insert((0, value, value));
        (*count, *least, *most) = (*count + 1, least.min(value), most.max(value));
    }
    let octaves = Vec::from_iter(octaves.into_values());
    let count = |octaves: &[(usize, f64, f64)]| octaves.iter().map(|(count, ..)| count).sum();
    let allowed = few(count(&octaves));
    let is_gap = |&upper: &usize| octaves[upper].1 > 2.0 * octaves[upper - 1].2 && count(&octaves[upper..]) <= allowed;
    (1..octaves.len()).find(is_gap).map(|upper| octaves[upper - 1].2)
}

/// Gives each stray value, such as a hot pixel, the largest of its image's other values, and says so.
pub(super) fn cut_strays<D: Dimension>(mut images: Vec<ArrayViewMut<f64, D>>, load: &Load) -> Option<String> {
    if !load.finds_white() || load.white == Some(White::Largest) {
        return None;
    }
    // Under a hundred values tell no stray from the rest.
    let few = |count: usize| if count < 100 { 0 } else { count.div_ceil(RARE_VALUES) };
    let values = || images.iter().flatten().copied();
    // In small images, one pixel that is stuck at one value is already more than that.
    let is_stuck = |limit: &f64| {
        let mut strays = images.iter().flat_map(|image| image.iter().enumerate().filter(|(_, value)| **value > *limit));
        strays.all_equal() && images[0].len() >= RARE_PIXELS
    };
    let stuck = || below_gap(values(), |count| images.len().min(count / STUCK_VALUES)).filter(is_stuck);
    let limit = below_gap(values(), few).or_else(stuck)?;
    let rare = images.len().div_ceil(RARE_IMAGES);
    images.retain(|image| {
        (1..=image.len().div_ceil(RARE_PIXELS)).contains(&image.iter().filter(|value| **value > limit).count())
    });
    let strays = images.iter().flat_map(|image| image.iter().copied().enumerate().filter(|(_, value)| *value > limit));
    let (places, values): (HashSet<usize>, Vec<f64>) = strays.unzip();
    // A bright spot that wanders through many images is what they show.
    if images.is_empty() || images.len().min(places.len()) > rare {
        return None;
    }
    for image in &mut images {
        let top = image.fold(0.0, |top: f64, &value| if value > limit { top } else { top.max(value) });
        image.mapv_inplace(|value| if value > limit { top } else { value });
    }
    let (count, largest) =
        (counted(values.len(), "stray value", "stray values"), values.iter().copied().fold(0.0, f64::max));
    Some(format!("cut {count} of up to {}, where the others reach {}", largest as f32, limit as f32))
}

/// The largest value of the training side, but for a few images that are over twice as bright as all others.
pub(super) fn find(images: &ArrayD<f64>, sides: Option<&[Side]>, load: &Load) -> f64 {
    let is_typical = load.white != Some(White::Largest);
    let counts = |image: &usize| !is_typical || sides.is_none_or(|sides| sides[*image] == Side::Train);
    let images = images.outer_iter().enumerate().filter(|(index, _)| counts(index));
    let peaks = Vec::from_iter(images.map(|(_, image)| image.fold(0.0, |peak: f64, &value| peak.max(value))));
    let typical = below_gap(peaks.iter().copied(), |count| count / RARE_IMAGES).filter(|_| is_typical);
    typical.or_else(|| peaks.into_iter().filter(|peak| *peak > 0.0).reduce(f64::max)).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, s};

    use super::*;

    #[test]
    fn a_pixel_that_is_stuck_in_every_small_image_is_cut_but_one_that_varies_is_data() {
        let mut images = Array3::from_shape_fn((50, 8, 8), |(i, row, column)| ((i + row * column) % 17) as f64);
        images.slice_mut(s![.., 2, 3]).fill(1000.0);
        let mut varying = images.clone();
        varying[[7, 2, 3]] = 900.0;
        assert!(cut_strays(varying.outer_iter_mut().collect(), &Load::default()).is_none());
        assert!(cut_strays(images.outer_iter_mut().collect(), &Load::default()).unwrap().contains("50 stray values"));
        assert_eq!(find(&images.into_dyn(), None, &Load::default()), 16.0);
    }
}
