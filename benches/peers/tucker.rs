//! The Tucker cases.

pub const CASES: &[crate::Case] = &[];
