//! Optimisers. Nothing here knows about images.

pub mod cholesky;
pub mod cone;
pub mod lbfgs;
pub mod minimax;
pub mod nnls;
pub mod quadratic;
pub mod reweight;
pub mod stop;
