//! Pixels that are hidden from a model, so that it can be judged without labels and without the clean images.

use std::collections::HashMap;

use ndarray::{ArrayD, ArrayViewD};

use crate::random::Stream;

/// One pixel in so many is held out.
const ONE_IN: usize = 10;

/// Makes holes of a tenth of each image's pixels, in every channel. The images of one of the `groups` are copies and miss
/// the same pixels, or one would give away another's.
pub fn hide(images: &mut ArrayD<f64>, groups: &[usize], seed: u64) {
    let pixels: usize = images.shape()[1..].iter().take(2).product();
    let (mut stream, mut order) = (Stream::new(seed, &["held-out pixels"]), Vec::from_iter(0..pixels));
    let mut of_group = HashMap::new();
    for (mut image, group) in images.outer_iter_mut().zip(groups) {
        let hidden = of_group.entry(group).or_insert_with(|| {
            stream.shuffle(&mut order);
            order[..pixels.div_ceil(ONE_IN)].to_vec()
        });
        let channels = image.len() / pixels;
        let values = image.as_slice_mut().expect("the layout is standard");
        for pixel in hidden.iter() {
            values[pixel * channels..][..channels].fill(f64::NAN);
        }
    }
}

/// Σ|x − x′| over the entries of `whole` that `holed` lacks, with x′ from `rebuilt`. Some of them are corrupted too, and
/// squares would reward a model for guessing those.
pub fn error(whole: ArrayViewD<f64>, holed: ArrayViewD<f64>, rebuilt: ArrayViewD<f64>) -> f64 {
    let entries = itertools::izip!(&whole, &holed, &rebuilt);
    let hidden = entries.filter(|(value, seen, _)| seen.is_nan() && !value.is_nan());
    hidden.map(|(value, _, guess)| (value - guess).abs()).sum()
}
