//! The numerical library under `robust-ntd`: tensors, solvers, models and scores.
//!
//! Depend on `robust-ntd`, which re-exports the names at this crate's root. The modules are no stable interface.

pub mod arrays;
pub mod atomic;
pub mod error;
pub mod interrupt;
pub mod model;
pub mod neighbours;
pub mod random;
#[cfg(feature = "study")]
pub mod score;
pub mod settings;
pub mod solve;
pub mod tensor;
pub mod text;

pub use error::{Error, Result};
#[doc(no_inline)]
pub use linfa::traits::{Fit, Transformer};
pub use model::kind::Arrays;
pub use model::{Extractor, Model, Params, register};
pub use ndarray;
