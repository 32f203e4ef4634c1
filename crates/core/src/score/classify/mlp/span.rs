//! An exact change of basis that shrinks the first layer when there are fewer samples than features.
//!
//! The gradient in the first layer's weights W (d×h) is Xᵀδ + λW, so L-BFGS never leaves the space spanned by the
//! rows of X (n×d) and the start W₀. With Xᵀ = QR, every iterate is W = QV + τE, where E is the part of W₀ outside Q,
//! scaled to unit norm. The map from (V, τ) to W keeps inner products, so L-BFGS takes the same steps in (V, τ).
//! And XW = RᵀV, where Rᵀ is n×n and triangular.

use faer::Accum;
use ndarray::{Array2, ArrayView2};

use crate::tensor::dense::{product, product_into, to_array, view};

/// The coordinates in which the first layer is trained.
pub enum Span {
    /// V = W and τ = 0.
    Whole,
    /// Q (d×n) and E (d×h).
    Rows { basis: Array2<f64>, outside: Array2<f64> },
}

impl Span {
    /// The smaller coordinates for `features` and the weights `start`, and the features in them.
    pub fn new(features: Array2<f64>, start: ArrayView2<f64>) -> (Self, Array2<f64>) {
        if features.nrows() >= features.ncols() {
            return (Self::Whole, features);
        }
        let factors = view(features.t()).qr();
        let basis = to_array(factors.compute_thin_Q().as_ref());
        let mut outside = start.to_owned();
        product_into(outside.view_mut(), Accum::Add, basis.view(), product(basis.t(), start).view(), -1.0);
        outside /= outside.fold(f64::MIN_POSITIVE, |sum, value| sum + value * value).sqrt();
        (Self::Rows { basis, outside }, to_array(factors.thin_R().transpose()))
    }

    /// (V, τ) for `weights` within the span.
    pub fn reduce(&self, weights: ArrayView2<f64>) -> (Array2<f64>, f64) {
        match self {
            Self::Whole => (weights.to_owned(), 0.0),
            Self::Rows { basis, outside } => (product(basis.t(), weights), (outside * &weights).sum()),
        }
    }

    /// W for V = `inside` and τ = `along`.
    pub fn expand(&self, inside: ArrayView2<f64>, along: f64) -> Array2<f64> {
        match self {
            Self::Whole => inside.to_owned(),
            Self::Rows { basis, outside } => product(basis.view(), inside) + outside * along,
        }
    }
}
