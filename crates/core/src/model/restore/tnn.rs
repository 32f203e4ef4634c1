//! The tensor nuclear norm ‖L‖_* of Lu, Feng, Chen, Liu, Lin and Yan (2020): the least ‖L‖_* + λ‖S‖₁ with X = L + S, or
//! the least ‖L‖_* that keeps the observed entries.

use ndarray::ArrayView3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::admm::{Admm, Fidelity, Iteration, Observed, Sparse, check_size};
use super::each::Each;
use super::tubal::{Transform, TubalNorm};
use crate::error::Result;
use crate::model::kind::{Kind, Progress, Repaired, Restorer};
use crate::settings::{self, Settings};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tnn {
    /// The transform along the channels.
    transform: Transform,
    #[serde(flatten)]
    sparse: Sparse,
    #[serde(flatten)]
    admm: Admm,
}

impl Default for Tnn {
    fn default() -> Self {
        let admm = Admm { penalty: 1e-4, growth: Some(1.2), tolerance: 1e-7, max_iterations: 500 };
        Self { transform: Transform::Fourier, sparse: Sparse::USUAL, admm }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let tnn: Tnn = settings::parse(given)?;
    tnn.sparse.check().and(tnn.admm.check())?;
    Ok(Each::kind(tnn, 1, 1.0))
}

impl Restorer for Tnn {
    fn check_picture(&self, shape: [usize; 3]) -> Result<()> {
        check_size(shape)
    }

    fn repair(&self, picture: ArrayView3<f64>, _: u64, progress: Progress) -> Result<Repaired> {
        let observed = Observed::new(picture);
        let sparsity = observed.sparsity(self.sparse);
        let mut fidelity =
            Fidelity::new(&observed, sparsity, observed.values.mapv(|value| if value.is_nan() { 0.0 } else { value }));
        let mut tubal = TubalNorm::new(self.transform, observed.values.dim());
        let summary = self.admm.run(&observed, progress, &mut |penalty, ratio| {
            let norm = tubal.shrink(&mut fidelity.target, penalty.recip())?;
            let Iteration { objective, change } = fidelity.update(penalty, ratio);
            Ok(Iteration { objective: norm + objective, change })
        })?;
        Ok(observed.repaired(picture, fidelity.estimate, sparsity.is_some(), summary))
    }
}
