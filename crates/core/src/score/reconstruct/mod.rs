//! Reconstruction: how close rebuilt images are to the clean ones.

mod likeness;
mod quality;
mod residuals;
mod ssim;

pub use likeness::Likeness;
pub use residuals::{Averaging, Residuals};

/// Rises whenever a score of reconstruction changes.
pub const VERSION: u32 = 1;
