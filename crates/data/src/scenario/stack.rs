//! Copies of, and passes over, a stack of images: samples along the first axis, with NaN for a missing entry.

use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis};

/// The images at `indices`, in standard layout.
pub fn gather(images: ArrayViewD<f64>, indices: &[usize]) -> ArrayD<f64> {
    let mut gathered = ArrayD::zeros([&[indices.len()], &images.shape()[1..]].concat());
    for (mut image, index) in gathered.outer_iter_mut().zip(indices) {
        image.assign(&images.index_axis(Axis(0), *index));
    }
    gathered
}

/// The images of `first`, and then those of `second`, which have the same shape.
pub fn joined(mut first: ArrayD<f64>, second: ArrayViewD<f64>) -> ArrayD<f64> {
    first.append(Axis(0), second).expect("images have one shape");
    first
}

/// Makes a hole of each entry that is `hit`.
pub fn hide(mut images: ArrayViewMutD<f64>, hit: &ArrayD<bool>) {
    images.iter_mut().zip(hit).filter(|(_, hit)| **hit).for_each(|(value, _)| *value = f64::NAN);
}

/// Brings every value between black and `most`. A hole turns black.
pub fn clamp(mut images: ArrayViewMutD<f64>, most: f64) {
    images.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value.clamp(0.0, most) });
}

/// The positions of all `images`, those that differ from the `clean` ones first.
pub fn changed_first(images: ArrayViewD<f64>, clean: ArrayViewD<f64>) -> Vec<usize> {
    let differs = |image: &usize| images.index_axis(Axis(0), *image) != clean.index_axis(Axis(0), *image);
    let (changed, same): (Vec<_>, Vec<_>) = (0..images.len_of(Axis(0))).partition(differs);
    [changed, same].concat()
}
