//! The baselines family.

pub const MODELS: &[(&str, super::Build)] = &[];
