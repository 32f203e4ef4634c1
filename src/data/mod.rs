//! Datasets: where they come from, how they are read, and how they are split and corrupted.

mod arrays;
mod card;
mod classes;
mod dataset;
mod download;
mod folder;
mod limits;
mod load;
mod mat;
mod median;
mod noise;
pub mod npy;
pub mod npz;
mod numbers;
mod pattern;
mod picture;
pub mod prepare;
mod schedule;
pub mod sheet;
mod source;
mod split;
mod store;
#[cfg(test)]
mod tests;
mod unpack;

pub use dataset::{Dataset, Outline, class_sizes};
pub use load::Load;
pub use median::median_filter;
pub use noise::Corruption;
pub use pattern::Pattern;
pub use schedule::Schedule;
pub use source::Source;
pub use split::{Order, Partition, Split};
pub use store::{Missing, Store, file_digest};

use std::fmt::Display;
use std::path::Path;

use crate::error::Error;

/// Raised when the same files are read into other values.
pub const LOAD_VERSION: u32 = 1;
/// Raised when the same seed draws another split.
pub const SPLIT_VERSION: u32 = 1;
/// Raised when the same seed draws other noise, or the median filter changes.
pub const NOISE_VERSION: u32 = 1;

/// A fault in the file or folder at `path`.
fn refusal(path: &Path, cause: impl Display) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
}

/// A number with its noun: `1 class`, `2 classes`.
fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A shape as people write it: `28x23`.
pub fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
