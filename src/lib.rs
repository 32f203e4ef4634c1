//! Robust nonnegative Tucker decomposition and Manhattan NMF.

mod atomic;
mod error;
mod extract;
mod random;
mod settings;
mod solve;
mod tensor;

#[doc(hidden)]
pub mod cli;

pub use error::{Error, Result};
