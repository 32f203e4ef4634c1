//! How close one restored picture is to the clean one. Both are height × width × channels, and white is 1.

use ndarray::{ArrayView2, ArrayView3, Axis};
use serde::{Deserialize, Serialize};

use super::quality::decibels;
use super::ssim;
use crate::model::holes::observed_mean;
use crate::score::task::{self, Metric};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Likeness {
    /// The means over the channels.
    pub psnr: f64,
    pub ssim: f64,
    /// ‖X − X′‖ / ‖X‖. Against what is all black, the error is absolute.
    pub rre: f64,
    /// The mean angle between a pixel's two spectra, in degrees. A pixel that is black in either has none.
    pub sam: f64,
}

impl Likeness {
    /// An entry that is missing from `clean` has no error.
    pub fn new(clean: ArrayView3<f64>, restored: ArrayView3<f64>) -> Self {
        let (mut energy, mut error, mut angles, mut lit) = (0.0, 0.0, 0.0, 0.0);
        for (clean, restored) in clean.lanes(Axis(2)).into_iter().zip(restored.lanes(Axis(2))) {
            let (mut own, mut other, mut shared) = (0.0, 0.0, 0.0);
            for (x, y) in clean.iter().zip(restored).filter(|(x, _)| !x.is_nan()) {
                error += (x - y) * (x - y);
                (own, other, shared) = (own + x * x, other + y * y, shared + x * y);
            }
            energy += own;
            if own > 0.0 && other > 0.0 {
                angles += (shared / (own.sqrt() * other.sqrt())).clamp(-1.0, 1.0).acos();
                lit += 1.0;
            }
        }
        Self {
            psnr: Self::psnr(clean, restored),
            ssim: ssim::mean(clean, restored),
            rre: (error / if energy > 0.0 { energy } else { 1.0 }).sqrt(),
            sam: (angles / f64::max(lit, 1.0)).to_degrees(),
        }
    }

    /// The PSNR alone.
    pub fn psnr(clean: ArrayView3<f64>, restored: ArrayView3<f64>) -> f64 {
        let of_channel = |(clean, restored): (ArrayView2<f64>, ArrayView2<f64>)| {
            observed_mean(clean.iter().zip(restored).map(|(x, y)| (x - y) * (x - y))).map(decibels)
        };
        let channels = clean.axis_iter(Axis(2)).zip(restored.axis_iter(Axis(2)));
        observed_mean(channels.filter_map(of_channel)).unwrap_or(decibels(0.0))
    }

    pub fn scores(self) -> [(Metric, f64); 4] {
        [(task::PSNR, self.psnr), (task::SSIM, self.ssim), (task::RRE, self.rre), (task::SAM, self.sam)]
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_scores_are_those_worked_out_by_hand() {
        let clean = array![[[1.0, 0.0], [0.0, 0.0], [0.5, f64::NAN]]];
        let Likeness { psnr, rre, sam, .. } =
            Likeness::new(clean.view(), array![[[0.5, 0.5], [0.0, 0.1], [0.5, 0.9]]].view());
        let expected = [-5.0 * (0.25f64 / 3.0 * 0.13).log10(), (0.51f64 / 1.25).sqrt(), 22.5];
        assert!([psnr, rre, sam].iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{psnr} {rre} {sam}");
    }
}
