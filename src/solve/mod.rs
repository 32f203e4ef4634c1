//! Optimisers. Nothing here knows about images.

pub mod lbfgs;
pub mod stop;
