//! Nonnegative matrix factorisations under three losses.

pub mod bounds;

pub const MODELS: &[(&str, super::Build)] = &[];
