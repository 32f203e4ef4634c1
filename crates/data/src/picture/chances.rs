//! The map of each entry's chance of being an outlier.

use ndarray::Array3;

use super::scale::Scale;
use super::stored::{BYTES, DOUBLES, StoredPicture};
use super::write::Format;
use crate::error::Result;

/// How many entries are more likely outliers than not.
pub fn count(chances: &Array3<f64>) -> usize {
    chances.iter().filter(|chance| **chance > 0.5).count()
}

/// The file of the `chances` of outliers in `picture`: as they are in an array, and out of 255 in an image.
pub fn file(chances: Array3<f64>, picture: &StoredPicture, format: Format) -> Result<Vec<u8>> {
    let (values, depth, scale) =
        if format == Format::Npy { (chances, DOUBLES, Scale::SHARES) } else { (chances * 255.0, BYTES, Scale::BYTES) };
    format.encode(
        &StoredPicture {
            values,
            depth,
            axes: picture.axes,
            alpha: None,
            profile: None,
            is_image: format != Format::Npy,
        },
        scale,
    )
}
