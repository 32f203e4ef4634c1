//! Models of any sign that map a sample to a code and back: the rivals that can reconstruct.

pub mod autoencoder;
pub mod hooi;
pub mod latent;
mod network;
pub mod pca;
pub mod rpca;
