//! Datasets: where they come from, and what the data library makes of them.

mod catalog;
#[cfg(test)]
mod tests;

pub use catalog::download::Download;
pub use catalog::source::Source;
pub use catalog::store::Store;
pub use robust_ntd_data::dataset::{Census, Dataset, class_sizes};
pub use robust_ntd_data::load::{LOAD_VERSION, Load, Pick};
pub use robust_ntd_data::read::{file_digest, whole};
pub use robust_ntd_data::scenario::filter::{Filter, Normalize};
pub use robust_ntd_data::scenario::noise::{Corruption, NoiseKind};
pub use robust_ntd_data::scenario::pattern::{NO_NOISE, Pattern};
pub use robust_ntd_data::scenario::schedule::Schedule;
pub use robust_ntd_data::scenario::split::{Copies, Order, Partition, Split};
pub use robust_ntd_data::scenario::{NOISE_VERSION, SPLIT_VERSION, held_out, stack};
pub use robust_ntd_data::{picture, prepare, sheet};
