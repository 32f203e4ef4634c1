//! What sets the three models apart.

use crate::tensor::dense::largest;
use crate::tensor::lane::{Lane, flat};

/// How the samples' errors add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Norm {
    L2,
    L1,
    Linf,
}

impl Norm {
    /// Σe (Eq. 3), Σ√e (Eq. 4) or max √e (Eq. 5), for squared `errors` e of samples divided by `unit`.
    pub fn objective(self, errors: &[f64], unit: f64) -> f64 {
        match self {
            Self::L2 => errors.iter().sum::<f64>() * unit * unit,
            Self::L1 => errors.iter().map(|error| error.sqrt()).sum::<f64>() * unit,
            Self::Linf => largest(errors).sqrt() * unit,
        }
    }

    /// The objective of a fit that is exact up to the cancellation in its errors, for samples with these
    /// `squared_norms`.
    pub fn negligible(self, squared_norms: &[Lane]) -> f64 {
        self.objective(flat(squared_norms), 1e-6)
    }
}
