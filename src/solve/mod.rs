//! Optimisers. Nothing here knows about images.

pub mod stop;
