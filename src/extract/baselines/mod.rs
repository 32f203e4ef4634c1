//! The nine methods of Table VII, on flattened samples.

pub mod eigen;
pub mod graph;
pub mod kernels;
pub mod optimiser;

pub const MODELS: &[(&str, super::Build)] = &[];
