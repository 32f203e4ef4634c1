//! The largest input that is accepted. Each limit is checked on a header, before the data is read.

use super::shape_text;

/// Pixels of one image file.
pub const IMAGE_PIXELS: u64 = 64_000_000;
/// Images in a dataset.
pub const SAMPLES: usize = 1_000_000;
/// Files and folders in a dataset's folder, or in an archive.
pub const FILES: usize = 2 * SAMPLES;
/// Numbers in one array or one prepared dataset: 2 GiB at eight bytes each.
pub const VALUES: usize = 1 << 28;
/// Axes of an array.
pub const AXES: usize = 32;
/// Bytes of a download, and of all that an archive unpacks to.
pub const DOWNLOAD_BYTES: u64 = 2 << 30;

/// The number of values in an array of this shape, unless it is past the limit.
pub fn values(shape: &[usize]) -> Result<usize, String> {
    // An empty axis must not hide absurd lengths of the others.
    let bound = shape.iter().fold(1usize, |count, &length| count.saturating_mul(length.max(1)));
    if bound > VALUES {
        return Err(format!(
            "an array of {} is past the limit of {VALUES} values (2 GiB unpacked); use fewer or smaller images",
            shape_text(shape)
        ));
    }
    Ok(shape.iter().product())
}

/// Refuses a dataset with no images or too many.
pub fn samples(count: usize) -> Result<(), String> {
    match count {
        0 => Err("holds no images".to_owned()),
        1..=SAMPLES => Ok(()),
        _ => Err(format!("{count} images are past the limit of {SAMPLES}; use a subset")),
    }
}
