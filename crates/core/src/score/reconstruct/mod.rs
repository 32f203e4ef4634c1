//! Reconstruction: how close rebuilt images are to the clean ones.

mod quality;
mod residuals;
mod ssim;

pub use residuals::{Averaging, Residuals};

/// Rises whenever a score of reconstruction changes.
pub const VERSION: u32 = 1;
