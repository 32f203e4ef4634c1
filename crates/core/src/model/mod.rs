//! The models: one trait, one list of kinds, one way to fit and one stored form, with a folder for each family.

mod blocks;
mod cone;
mod custom;
pub mod embedding;
mod estimator;
mod features;
mod file;
mod fitted;
mod flat;
pub mod holes;
mod iterations;
pub mod kind;
pub mod kinds;
mod migrate;
mod mixture;
pub mod nmf;
mod params;
pub mod rank;
mod raw;
pub mod restore;
mod samples;
pub mod source;
mod subspace;
#[cfg(test)]
mod tests;
mod traits;
pub mod tucker;

pub use custom::{Extractor, register};
pub use estimator::Estimator;
pub use file::{Keeping, read_start};
pub use fitted::{Model, Wanted};
pub use params::Params;
pub use samples::{check_samples, first_wild, require_finite};
