//! What is done to a dataset before a model sees it: the split, the noise and the filters.

pub mod filter;
pub mod held_out;
pub mod noise;
pub mod pattern;
pub mod schedule;
pub mod split;
pub mod stack;

/// Raised when the same seed draws another split.
pub const SPLIT_VERSION: u32 = 2;
/// Raised when the same seed draws other noise, or a filter changes.
pub const NOISE_VERSION: u32 = 1;
