//! Models that lay the samples out by their neighbours, and have no way back.

pub mod isomap;
pub mod laplacian;
mod layout;
pub mod lle;
pub mod pacmap;
mod place;
mod reduced;
pub mod trimap;
pub mod tsne;
pub mod umap;
