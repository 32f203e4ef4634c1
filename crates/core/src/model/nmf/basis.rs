//! A fitted NMF: a basis W, and a way to find the codes of new samples on it.

use ndarray::{Array2, ArrayView2, ArrayViewD};

use crate::error::Result;
use crate::model::features::{Features, feature_basis, gram_root};
use crate::model::kind::{Arrays, Encoded, Encoding, Fitted};
use crate::tensor::batch::Batch;
use crate::tensor::dense::{product, rows};

/// The name of W in a model's file.
pub const BASIS: &str = "factor_0";

pub trait Encoder: Send + Sync {
    /// The codes of the rows of `samples`.
    fn encode(&self, basis: ArrayView2<f64>, samples: ArrayView2<f64>, encoding: Encoding) -> Result<Encoded>;

    /// What it needs to have stored beside the basis.
    fn arrays(&self) -> Arrays;
}

struct Basis<E> {
    basis: Array2<f64>,
    /// (WᵀW)^½, if features are isometric.
    root: Option<Array2<f64>>,
    encoder: E,
}

pub fn fitted(basis: Array2<f64>, features: Features, encoder: impl Encoder + 'static) -> Box<dyn Fitted> {
    let root = (features == Features::Isometric).then(|| gram_root(&basis));
    Box::new(Basis { basis, root, encoder })
}

impl<E: Encoder> Fitted for Basis<E> {
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, encoding: Encoding) -> Result<Encoded> {
        self.encoder.encode(self.basis.view(), rows(samples).view(), encoding)
    }

    fn features(&self, codes: Array2<f64>) -> Array2<f64> {
        match &self.root {
            // Unlike a matrix product, this rounds a sample alike in any batch.
            Some(root) => <Batch>::pack(codes.view(), &[root.ncols()], 1.0)
                .multiplied(std::slice::from_ref(root), |_| true)
                .unpack(1.0),
            None => codes,
        }
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(product(codes, self.basis.t()))
    }

    fn reconstruct_features(&self, features: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(product(features, feature_basis(&self.basis, self.root.is_some()).t()))
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(vec![self.basis.ncols()])
    }

    fn arrays(&self) -> Arrays {
        self.encoder.arrays().into_iter().chain([(BASIS.to_owned(), self.basis.clone().into_dyn())]).collect()
    }
}
