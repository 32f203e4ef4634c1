//! The tucker family.

pub const MODELS: &[(&str, super::Build)] = &[];
