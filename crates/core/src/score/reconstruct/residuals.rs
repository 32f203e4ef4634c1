//! The errors that a study records for a set of reconstructed images.

use ndarray::{Array2, ArrayD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::quality::Quality;
use crate::error::Result;
use crate::model::require_finite;
use crate::score::task::Metric;
use crate::tensor::dense::rows;

/// How the relative errors of a set of images become one number.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Averaging {
    /// Σ‖x − x′‖² / Σ‖x‖².
    Pooled,
    /// The mean of ‖x − x′‖² / ‖x‖².
    Mean,
}

/// Sums over a set of images, and over their differences from their reconstructions.
#[derive(Default)]
pub struct Residuals {
    images: usize,
    energy: f64,
    squared: f64,
    relative: f64,
    absolute: f64,
    /// The largest ‖x‖₁.
    pub radius: f64,
    quality: Quality,
}

impl Residuals {
    /// An entry that the data itself lacks does not count.
    pub fn add(&mut self, clean: &ArrayD<f64>, rebuilt: Array2<f64>) -> Result<()> {
        let known = |value: f64| if value.is_nan() { 0.0 } else { value };
        self.quality.add(clean.view(), rebuilt.view());
        for (clean, rebuilt) in rows(clean.view()).outer_iter().zip(rebuilt.outer_iter()) {
            let (difference, clean) = ((&clean - &rebuilt).mapv_into(known), clean.mapv(known));
            let (energy, squared) = (clean.dot(&clean), difference.dot(&difference));
            self.images += 1;
            self.energy += energy;
            self.squared += squared;
            self.relative += relative(squared, energy);
            self.absolute += difference.abs().sum();
            self.radius = self.radius.max(clean.abs().sum());
        }
        require_finite(&ndarray::arr0(self.squared))
    }

    /// ‖x − x′‖² / ‖x‖².
    fn squared_error(&self, averaging: Averaging) -> f64 {
        match averaging {
            Averaging::Pooled => relative(self.squared, self.energy),
            Averaging::Mean => self.relative / self.images as f64,
        }
    }

    /// The mean of ‖x − x′‖₁, if there are any images.
    pub fn l1_error(&self) -> Option<f64> {
        (self.images > 0).then(|| self.absolute / self.images as f64)
    }

    pub fn scores(&self, metrics: [Metric; 4], averaging: Averaging) -> Vec<(Metric, f64)> {
        let scores = [self.squared_error(averaging), self.quality.rre(), self.quality.psnr(), self.quality.ssim()];
        metrics.into_iter().zip(scores).filter(|_| self.images > 0).collect()
    }
}

/// Against what is all black, the error is absolute.
fn relative(squared_error: f64, energy: f64) -> f64 {
    if energy > 0.0 { squared_error / energy } else { squared_error }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn errors_are_averaged_over_blocks_as_worked_out_by_hand() {
        for (averaging, relative) in [(Averaging::Pooled, 0.75 / 1.75), (Averaging::Mean, (0.2 + 1.0) / 2.0)] {
            let mut residuals = Residuals::default();
            residuals.add(&array![[[1.0, 0.5, f64::NAN]]].into_dyn(), array![[0.5, 0.5, 0.9]]).unwrap();
            residuals.add(&array![[[0.5, 0.5, 0.0]]].into_dyn(), array![[0.0, 1.0, 0.0]]).unwrap();
            assert_eq!(residuals.squared_error(averaging), relative);
            assert_eq!((residuals.l1_error(), residuals.radius), (Some(0.75), 1.5));
        }
    }

    #[test]
    fn black_images_have_a_finite_error() {
        for averaging in [Averaging::Pooled, Averaging::Mean] {
            let mut residuals = Residuals::default();
            residuals.add(&ArrayD::zeros(vec![2, 1, 2]), Array2::zeros((2, 2))).unwrap();
            assert_eq!(residuals.squared_error(averaging), 0.0);
        }
    }
}
