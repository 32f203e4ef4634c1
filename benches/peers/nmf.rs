//! The NMF cases.

pub const CASES: &[crate::Case] = &[];
