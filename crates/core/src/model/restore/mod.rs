//! Models that restore one picture or cube from itself alone.

mod admm;
mod each;
pub mod patches;
pub mod snn;
pub mod tctv;
#[cfg(test)]
mod tests;
pub mod tnn;
mod tubal;

pub use super::kind::{Progress, Repaired, Restorer};

/// The model of `ntd repair`, and of `repair` in Python.
pub const DEFAULT: &str = "patch-mixture";
