//! Which value is white, where the user does not say.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use ndarray::{ArrayD, ArrayViewMut3};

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

/// The positive values of each binary exponent: their number, the least and the largest.
#[derive(Default)]
pub(super) struct Octaves(BTreeMap<u64, (usize, f64, f64)>);

impl Octaves {
    /// Of values that each occur so many times.
    pub fn of(values: impl Iterator<Item = (f64, usize)>) -> Self {
        let mut octaves = Self::default();
        values
            .filter(|(value, count)| *value > 0.0 && *count > 0)
            .for_each(|(value, count)| octaves.add((count, value, value)));
        octaves
    }

    fn add(&mut self, (more, low, high): (usize, f64, f64)) {
        let (count, least, most) = self.0.entry(low.to_bits() >> 52).or_insert((0, low, high));
        (*count, *least, *most) = (*count + more, least.min(low), most.max(high));
    }

    /// Where the largest few values are all more than twice the rest: the largest of the rest. They are few if they
    /// are no more than `few` of the number of values. Such a gap never lies within an octave.
    fn below_gap(&self, few: impl Fn(usize) -> usize) -> Option<f64> {
        let octaves = Vec::from_iter(self.0.values().copied());
        let count = |octaves: &[(usize, f64, f64)]| octaves.iter().map(|(count, ..)| count).sum();
        let allowed = few(count(&octaves));
        let is_gap =
            |&upper: &usize| octaves[upper].1 > 2.0 * octaves[upper - 1].2 && count(&octaves[upper..]) <= allowed;
        (1..octaves.len()).find(is_gap).map(|upper| octaves[upper - 1].2)
    }
}

/// The values of one image that pass a limit.
pub(super) struct Above {
    /// Each with its place.
    values: Vec<(usize, f64)>,
    /// The number of all the image's values, and the largest of the others.
    length: usize,
    top: f64,
}

impl Above {
    pub fn of(values: impl Iterator<Item = f64>, limit: f64) -> Self {
        let mut above = Self { values: Vec::new(), length: 0, top: 0.0 };
        for value in values {
            if value > limit {
                above.values.push((above.length, value));
            } else {
                above.top = above.top.max(value);
            }
            above.length += 1;
        }
        above
    }
}

/// Values that stand far above all others, such as hot pixels.
pub(super) struct Strays {
    /// Each image that has any, with the largest of its other values, to which they are cut.
    pub tops: Vec<(usize, f64)>,
    pub note: String,
}

/// Whether strays are looked for.
pub(super) fn cuts_strays(load: &Load) -> bool {
    load.finds_white() && load.white != Some(White::Largest)
}

/// The strays among images with these `octaves`. `above` looks at one of them again.
pub(super) fn find_strays(octaves: &[Octaves], above: &dyn Fn(usize, f64) -> Option<Above>) -> Option<Strays> {
    let mut all = Octaves::default();
    octaves.iter().flat_map(|image| image.0.values()).for_each(|octave| all.add(*octave));
    let passing = |limit: f64| {
        let images = octaves.iter().positions(move |image| image.0.values().any(|(_, _, most)| *most > limit));
        images.filter_map(move |image| Some((image, above(image, limit)?)))
    };
    // Under a hundred values tell no stray from the rest.
    let few = |count: usize| if count < 100 { 0 } else { count.div_ceil(RARE_VALUES) };
    // In small images, one pixel that is stuck at one value is already more than that.
    let is_stuck = |limit: &f64| {
        let found = passing(*limit).map(|(_, image)| (image.values, image.length)).all_equal_value();
        found.is_ok_and(|(values, length)| values.len() == 1 && length >= RARE_PIXELS)
    };
    let stuck = || all.below_gap(|count| octaves.len().min(count / STUCK_VALUES)).filter(is_stuck);
    let limit = all.below_gap(few).or_else(stuck)?;
    let images =
        passing(limit).filter(|(_, image)| image.values.len() <= image.length.div_ceil(RARE_PIXELS)).collect_vec();
    let (places, values): (HashSet<usize>, Vec<f64>) =
        images.iter().flat_map(|(_, image)| image.values.clone()).unzip();
    // A bright spot that wanders through many images is what they show.
    if images.is_empty() || images.len().min(places.len()) > octaves.len().div_ceil(RARE_IMAGES) {
        return None;
    }
    let (count, largest) =
        (counted(values.len(), "stray value", "stray values"), values.iter().copied().fold(0.0, f64::max));
    let note = format!("cut {count} of up to {}, where the others reach {}", largest as f32, limit as f32);
    Some(Strays { tops: images.iter().map(|(index, image)| (*index, image.top)).collect(), note })
}

/// Gives each stray value the largest of its image's other values, and says so.
pub(super) fn cut_strays(mut images: Vec<ArrayViewMut3<f64>>, load: &Load) -> Option<String> {
    // With values on both sides of zero, the few positive ones may be no strays.
    if !cuts_strays(load) || images.iter().flatten().any(|value| *value < 0.0) {
        return None;
    }
    let octaves = Vec::from_iter(images.iter().map(|image| Octaves::of(image.iter().map(|&value| (value, 1)))));
    let strays = find_strays(&octaves, &|image, limit| Some(Above::of(images[image].iter().copied(), limit)))?;
    for (image, top) in strays.tops {
        images[image].mapv_inplace(|value| if value > top { top } else { value });
    }
    Some(strays.note)
}

/// A `range` of round numbers that holds all finite `values`, and 0.
pub(super) fn enclosing_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let values = values.filter(|value| value.is_finite());
    let (low, high) = values.fold((0.0, 0.0), |(low, high): (f64, f64), value| (value.min(low), value.max(high)));
    let parts = 10f64.powi((-(high - low).log10()).ceil().clamp(0.0, 20.0) as i32);
    [(low * parts).floor() / parts, (high * parts).ceil() / parts + 0.0]
}

/// The largest magnitude on the training side, but for a few images that are over twice as bright as all others.
pub(super) fn find(images: &ArrayD<f64>, sides: Option<&[Side]>, load: &Load) -> f64 {
    let is_typical = load.white != Some(White::Largest);
    let counts = |image: &usize| !is_typical || sides.is_none_or(|sides| sides[*image] == Side::Train);
    let images = images.outer_iter().enumerate().filter(|(index, _)| counts(index));
    let peaks = Vec::from_iter(images.map(|(_, image)| image.fold(0.0, |peak: f64, &value| peak.max(value.abs()))));
    let typical =
        Octaves::of(peaks.iter().map(|&peak| (peak, 1))).below_gap(|count| count / RARE_IMAGES).filter(|_| is_typical);
    typical.or_else(|| peaks.into_iter().filter(|peak| *peak > 0.0).reduce(f64::max)).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array4, s};

    use super::*;

    #[test]
    fn a_pixel_that_is_stuck_in_every_small_image_is_cut_but_one_that_varies_is_data() {
        let mut images = Array4::from_shape_fn((50, 8, 8, 1), |(i, row, column, _)| ((i + row * column) % 17) as f64);
        images.slice_mut(s![.., 2, 3, 0]).fill(1000.0);
        let mut varying = images.clone();
        varying[[7, 2, 3, 0]] = 900.0;
        assert!(cut_strays(varying.outer_iter_mut().collect(), &Load::default()).is_none());
        assert!(cut_strays(images.outer_iter_mut().collect(), &Load::default()).unwrap().contains("50 stray values"));
        assert_eq!(find(&images.into_dyn(), None, &Load::default()), 16.0);
    }
}
