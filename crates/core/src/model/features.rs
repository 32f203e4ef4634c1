//! What a classifier sees of the codes of a factorisation.

use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tensor::dense::{polar_basis, product};

/// The setting `features`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Features {
    /// The code itself, as in the papers.
    Core,
    /// The code times (AᵀA)^½ for each factor A, so that distances equal those between reconstructions.
    Isometric,
}

/// (AᵀA)^½ = V S Vᵀ for A = U S Vᵀ. Taken as (U Vᵀ)ᵀ A, which keeps each column's own accuracy
/// where their scales lie far apart.
pub fn gram_root(factor: &Array2<f64>) -> Array2<f64> {
    product(polar_basis(factor.view()).t(), factor.view())
}

/// What takes features back to samples: A itself, or for isometric ones U Vᵀ, since A = U Vᵀ (AᵀA)^½.
pub fn feature_basis(factor: &Array2<f64>, is_isometric: bool) -> Array2<f64> {
    if is_isometric { polar_basis(factor.view()) } else { factor.clone() }
}
