//! Datasets: where they come from, how they are read, and how they are split and corrupted.

mod catalog;
mod classes;
mod dataset;
mod limits;
mod load;
pub mod picture;
pub mod prepare;
mod read;
mod scenario;
pub mod sheet;
mod sides;
#[cfg(test)]
mod tests;
mod white;

pub use catalog::download::Download;
pub use catalog::source::Source;
pub use catalog::store::Store;
pub use dataset::{Census, Dataset, class_sizes};
pub use load::{LOAD_VERSION, Load, Pick};
pub use read::file_digest;
pub use read::whole;
pub use scenario::filter::{Filter, Normalize, lengths};
pub use scenario::noise::Corruption;
pub use scenario::noise::NoiseKind;
pub use scenario::pattern::{NO_NOISE, Pattern};
pub use scenario::schedule::Schedule;
pub use scenario::split::{Copies, Order, Partition, Split};

/// Raised when the same seed draws another split.
pub const SPLIT_VERSION: u32 = 2;
/// Raised when the same seed draws other noise, or a filter changes.
pub const NOISE_VERSION: u32 = 1;
