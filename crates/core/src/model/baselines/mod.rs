//! The methods that the nonnegative models are compared with: the nine of Table VII, PCA, HOOI and robust PCA.

pub mod autoencoder;
mod eigen;
mod forest;
pub mod graph;
pub mod hooi;
pub mod isomap;
mod lanczos;
pub mod laplacian;
pub mod latent;
mod layout;
pub mod lle;
pub mod method;
mod network;
mod optimiser;
pub mod pacmap;
pub mod pca;
mod place;
mod reduced;
pub mod rpca;
#[cfg(test)]
mod tests;
pub mod trimap;
pub mod tsne;
pub mod umap;
