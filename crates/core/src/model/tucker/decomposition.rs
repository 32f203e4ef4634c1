//! A fitted Tucker model.

use ndarray::{Array2, ArrayView2, ArrayViewD};

use super::factors::Factors;
use crate::error::Result;
use crate::model::features::{Features, feature_basis, gram_root};
use crate::model::kind::{Arrays, Encoded, Encoding, Fitted};
use crate::tensor::batch::Batch;

/// Finds the cores of unseen samples, under a model's own loss.
pub trait Encoder: Send + Sync {
    fn encode(&self, factors: &Factors, samples: ArrayViewD<f64>, seed: u64, encoding: Encoding) -> Encoded;

    /// What it needs to have stored beside the factors.
    fn arrays(&self) -> Arrays {
        Arrays::new()
    }
}

struct Decomposition<E> {
    factors: Factors,
    /// (AᵀA)^½ for each mode, if features are isometric.
    roots: Option<Vec<Array2<f64>>>,
    encoder: E,
}

pub fn fitted(factors: Factors, features: Features, encoder: impl Encoder + 'static) -> Box<dyn Fitted> {
    let roots = match features {
        Features::Core => None,
        Features::Isometric => Some(factors.plain.iter().map(gram_root).collect()),
    };
    Box::new(Decomposition { factors, roots, encoder })
}

impl<E> Decomposition<E> {
    fn multiplied(&self, codes: ArrayView2<f64>, matrices: &[Array2<f64>]) -> Array2<f64> {
        <Batch>::pack(codes, &self.factors.ranks(), 1.0).multiplied(matrices, |_| true).unpack(1.0)
    }
}

impl<E: Encoder> Fitted for Decomposition<E> {
    fn encode(&self, samples: ArrayViewD<f64>, seed: u64, encoding: Encoding) -> Result<Encoded> {
        Ok(self.encoder.encode(&self.factors, samples, seed, encoding))
    }

    fn features(&self, codes: Array2<f64>) -> Array2<f64> {
        match &self.roots {
            Some(roots) => self.multiplied(codes.view(), roots),
            None => codes,
        }
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(self.multiplied(codes, &self.factors.plain))
    }

    fn reconstruct_features(&self, features: ArrayView2<f64>) -> Option<Array2<f64>> {
        let bases = self.factors.plain.iter().map(|factor| feature_basis(factor, self.roots.is_some()));
        Some(self.multiplied(features, &Vec::from_iter(bases)))
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.factors.ranks())
    }

    fn arrays(&self) -> Arrays {
        self.factors.arrays().into_iter().chain(self.encoder.arrays()).collect()
    }
}
