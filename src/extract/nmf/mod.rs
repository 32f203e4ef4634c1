//! Nonnegative matrix factorisations under three losses.

pub mod bounds;
