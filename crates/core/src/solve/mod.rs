//! Optimisers. Nothing here knows about images.

pub mod biharmonic;
pub mod cholesky;
pub mod cone;
pub mod eigen;
mod hermitian;
pub mod lanczos;
pub mod lbfgs;
pub mod minimax;
pub mod nnls;
pub mod optimiser;
pub mod quadratic;
pub mod reweight;
pub mod shrink;
pub mod stop;
mod tridiagonal;
