//! The largest input that is accepted. Each limit is checked on a header, before the data is read.

pub use crate::arrays::limits::{AXES, values};
use crate::error::{Result, bad_input};

/// Pixels of one image file.
pub const IMAGE_PIXELS: u64 = 64_000_000;
/// Pixels along one of its sides.
pub const IMAGE_SIDE: u32 = 1_000_000;
/// Bytes of one image file that are read: enough for that many pixels of four 16-bit channels.
pub const IMAGE_BYTES: u64 = 9 * IMAGE_PIXELS;
/// Images in a dataset.
pub const SAMPLES: usize = 1_000_000;
/// Files and folders in a dataset's folder, or in an archive.
pub const FILES: usize = 2 * SAMPLES;
/// Variables in a file, with the fields of its structs and groups.
pub const VARIABLES: usize = 10_000;
/// Elements of a cell array in an HDF5 file, all of whose headers are held at once.
pub const CELLS: usize = 50_000;
/// Levels of structs or groups.
pub const NESTING: usize = 8;
/// Bytes of a CSV file, which can then hold no more numbers than an array.
pub const TABLE_BYTES: u64 = 512 << 20;
/// Bytes of one of its rows.
pub const ROW_BYTES: u64 = 2 << 20;
/// Bytes of an array of text in a MAT or HDF5 file.
pub const TEXT_BYTES: usize = 8 << 20;
/// Bytes of a download, and of all that an archive unpacks to.
pub const DOWNLOAD_BYTES: u64 = 2 << 30;

/// Refuses a dataset with no images or too many.
pub fn samples(count: usize) -> Result<()> {
    match count {
        0 => Err(bad_input!("holds no images")),
        1..=SAMPLES => Ok(()),
        _ => Err(bad_input!("{count} images are past the limit of {SAMPLES}; use a subset")),
    }
}
