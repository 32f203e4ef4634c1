//! What the benchmarks reach. None of it is part of the stable interface.

pub use robust_ntd_core::{model, random, score, settings, solve, tensor};

pub mod data {
    pub use crate::data::*;
}
