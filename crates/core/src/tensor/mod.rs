//! Dense arrays and the products on them. Nothing here knows about images.

#![allow(unsafe_code, reason = "the kernels")]

pub mod batch;
pub mod complex;
pub mod dense;
pub mod distance;
pub mod elementary;
pub mod kernel;
pub mod lane;
pub mod multiplier;
pub mod parallel;
pub mod precision;
pub mod rank;
