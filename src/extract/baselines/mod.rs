//! The nine methods of Table VII, on flattened samples.

mod autoencoder;
pub(super) mod eigen;
pub(super) mod graph;
mod isomap;
pub(super) mod kernels;
mod laplacian;
mod latent;
mod lle;
mod method;
mod network;
pub(super) mod optimiser;
mod pacmap;
mod reduced;
#[cfg(test)]
pub(super) mod tests;
mod trimap;
mod umap;

use method::build;

pub const MODELS: &[(&str, super::Build)] = &[
    ("ppca", build::<latent::ProbabilisticPca>),
    ("fa", build::<latent::FactorAnalysis>),
    ("isomap", build::<isomap::Isomap>),
    ("lle", build::<lle::Lle>),
    ("laplacian", build::<laplacian::Laplacian>),
    ("autoencoder", build::<autoencoder::Autoencoder>),
    ("umap", build::<umap::Umap>),
    ("trimap", build::<trimap::TriMap>),
    ("pacmap", build::<pacmap::PaCMap>),
];
