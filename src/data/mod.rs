//! Datasets: where they come from, and what the data library makes of them.

mod catalog;
#[cfg(test)]
mod tests;

pub use catalog::download::Download;
pub use catalog::source::Source;
pub use catalog::store::Store;
use robust_ntd_data::{dataset, limits, load, read, scenario};
pub use robust_ntd_data::{picture, prepare, sheet};

pub use self::dataset::{Census, Dataset, class_sizes};
pub use self::load::{LOAD_VERSION, Load, Pick};
pub use self::read::{file_digest, whole};
pub use self::scenario::filter::{Filter, Normalize};
pub use self::scenario::noise::{Corruption, NoiseKind};
pub use self::scenario::pattern::{NO_NOISE, Pattern};
pub use self::scenario::schedule::Schedule;
pub use self::scenario::split::{Copies, Order, Partition, Split};
pub use self::scenario::{NOISE_VERSION, SPLIT_VERSION, held_out, stack};
