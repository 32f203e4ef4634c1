//! Robust nonnegative Tucker decomposition and Manhattan NMF.

mod atomic;
mod classify;
mod data;
mod error;
mod extract;
mod published;
mod random;
mod report;
mod settings;
mod solve;
mod study;
mod tensor;

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use error::{Error, Result};
