//! What may be done to corrupted images before a model sees them: a filter, and scaling to unit length.
//!
//! Images are samples × height × width (× channels). NaN is a missing entry.

use ndarray::{Array1, Array2, Array4, ArrayD, ArrayView2, ArrayViewD, Axis, CowArray, IxDyn, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::solve::biharmonic::fill_holes;

/// The adaptive median's largest window reaches this far from its centre: it is 9×9.
const LARGEST_RADIUS: usize = 4;

/// A remedy for salt-and-pepper noise or for holes, on each image and channel. A median is that of the observed values, so a filter
/// also fills the holes that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    #[default]
    None,
    /// Every pixel takes the median of its 3×3 window.
    Median,
    /// After Hwang and Haddad (1995): only a pixel at 0 or 1 changes. It takes the median of the smallest window whose
    /// median is neither, or else that of the largest.
    AdaptiveMedian,
    /// Only holes change. They get the smoothest values, as by scikit-image's `inpaint_biharmonic`.
    Biharmonic,
}

impl Filter {
    pub fn apply(self, images: CowArray<'_, f64, IxDyn>) -> CowArray<'_, f64, IxDyn> {
        match self {
            Self::None => images,
            Self::Median => median_filter(images.view()).into(),
            Self::AdaptiveMedian => each_pixel(images.view(), adaptive_median).into(),
            Self::Biharmonic => inpainted(images),
        }
    }
}

/// [`Filter::Biharmonic`].
fn inpainted(mut images: CowArray<'_, f64, IxDyn>) -> CowArray<'_, f64, IxDyn> {
    for mut image in images.outer_iter_mut() {
        while image.ndim() < 3 {
            image.insert_axis_inplace(Axis(image.ndim()));
        }
        for plane in image.axis_iter_mut(Axis(2)) {
            fill_holes(plane.into_dimensionality().expect("an image has at most three axes"));
        }
    }
    images
}

/// [`Filter::Median`].
fn median_filter(images: ArrayViewD<f64>) -> ArrayD<f64> {
    each_pixel(images, |plane, centre| median(plane, centre, 1))
}

fn each_pixel(images: ArrayViewD<f64>, filter: impl Fn(ArrayView2<f64>, [usize; 2]) -> f64) -> ArrayD<f64> {
    let shape = images.shape();
    // A vector is one column.
    let (width, channels) = (shape.get(2).copied().unwrap_or(1), shape.iter().skip(3).product());
    let stack = images.to_shape((shape[0], shape[1], width, channels)).expect("the size is kept");
    let mut filtered = Array4::zeros(stack.dim());
    for (image, channel) in ndarray::indices((stack.dim().0, stack.dim().3)) {
        let place = s![image, .., .., channel];
        let plane = stack.slice(place);
        for ((row, column), pixel) in filtered.slice_mut(place).indexed_iter_mut() {
            *pixel = filter(plane, [row, column]);
        }
    }
    filtered.into_shape_with_order(shape).expect("the size is kept")
}

fn adaptive_median(plane: ArrayView2<f64>, centre: [usize; 2]) -> f64 {
    let mut value = plane[centre];
    for radius in 1..=LARGEST_RADIUS {
        if value == 0.0 || value == 1.0 || value.is_nan() {
            value = median(plane, centre, radius);
        }
    }
    value
}

/// The median of the observed values within `radius` of `centre`; of two, the larger. The border pixels are repeated
/// outwards, so that corners do not darken.
#[inline(always)]
fn median(plane: ArrayView2<f64>, centre: [usize; 2], radius: usize) -> f64 {
    let around = |axis: usize| {
        let last = plane.shape()[axis] - 1;
        (centre[axis]..centre[axis] + 2 * radius + 1).map(move |index| index.saturating_sub(radius).min(last))
    };
    let (mut window, mut count) = ([0.0; (2 * LARGEST_RADIUS + 1).pow(2)], 0);
    for row in around(0) {
        for column in around(1) {
            window[count] = plane[(row, column)];
            count += usize::from(!window[count].is_nan());
        }
    }
    if count == 0 { f64::NAN } else { *window[..count].select_nth_unstable_by(count / 2, f64::total_cmp).1 }
}

/// How each image is scaled, after the noise and the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Normalize {
    #[default]
    None,
    /// To Euclidean length 1.
    Unit,
}

impl Normalize {
    pub fn apply(self, mut images: CowArray<'_, f64, IxDyn>) -> CowArray<'_, f64, IxDyn> {
        if self == Self::Unit {
            let lengths = lengths(images.view());
            images.outer_iter_mut().zip(lengths).for_each(|(mut image, length)| image /= length);
        }
        images
    }

    /// Brings the reconstructions of `images`, a row for each, back to the scale of these.
    pub fn undo(self, images: ArrayViewD<f64>, rebuilt: &mut Array2<f64>) {
        if self == Self::Unit {
            rebuilt.outer_iter_mut().zip(lengths(images)).for_each(|(mut image, length)| image *= length);
        }
    }
}

/// What [`Normalize::Unit`] divides each image by: its length, with a missing entry taken for as large as the
/// observed ones, or 1 if it is black.
fn lengths(images: ArrayViewD<f64>) -> Array1<f64> {
    let length = |image: ArrayViewD<f64>| {
        let observed = image.iter().filter(|value| !value.is_nan());
        let (count, energy) = observed.fold((0.0, 0.0), |(count, energy), value| (count + 1.0, energy + value * value));
        if energy > 0.0 { (energy * (image.len() as f64 / count)).sqrt() } else { 1.0 }
    };
    images.outer_iter().map(length).collect()
}
