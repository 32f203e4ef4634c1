//! The largest array that is accepted. Each limit is checked on a header, before the data is read.

use crate::error::{Result, bad_input};
use crate::text::shape_text;

/// Numbers in one array or one prepared dataset: 2 GiB at eight bytes each.
pub const VALUES: usize = 1 << 28;
/// Strings in one array. Each takes room, even where it is empty and so takes none in the file.
pub const STRINGS: usize = 1_000_000;
/// Axes of an array.
pub const AXES: usize = 32;

/// The number of values in an array of this shape, unless it is past the limit.
pub fn values(shape: &[usize]) -> Result<usize> {
    // An empty axis must not hide absurd lengths of the others.
    let bound = shape.iter().fold(1usize, |count, &length| count.saturating_mul(length.max(1)));
    if bound > VALUES {
        return Err(bad_input!(
            "an array of {} is past the limit of {VALUES} values (2 GiB unpacked); use fewer or smaller images",
            shape_text(shape)
        ));
    }
    Ok(shape.iter().product())
}
