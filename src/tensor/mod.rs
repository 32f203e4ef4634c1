//! Dense arrays and the products on them. Nothing here knows about images.

pub mod dense;
pub mod rank;
