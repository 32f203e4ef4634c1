//! RRE, PSNR and SSIM. White is 1, and nothing is clipped.

use ndarray::{ArrayView2, ArrayViewD, Zip};

use super::ssim;

/// The least mean squared error that PSNR counts, so that a perfect image scores 100 dB and not infinity.
const LEAST_ERROR: f64 = 1e-10;

/// −10 log₁₀ of a mean squared error, in dB.
pub fn decibels(error: f64) -> f64 {
    -10.0 * error.max(LEAST_ERROR).log10()
}

/// Sums over a set of images, which may be added in chunks. Every score of an empty set is 0.
#[derive(Clone, Debug, Default)]
pub struct Quality {
    images: usize,
    energy: f64,
    squared_error: f64,
    psnr: f64,
    ssim: f64,
}

impl Quality {
    /// `clean` is n × height × width (× channels), and `rebuilt` has a row for each image. An entry that is missing
    /// from a clean image has no error: the errors leave it out, and SSIM takes its rebuilt value.
    pub fn add(&mut self, clean: ArrayViewD<f64>, rebuilt: ArrayView2<f64>) {
        // A vector is one column.
        let (height, width) = (clean.shape()[1], clean.shape().get(2).copied().unwrap_or(1));
        let shape = (height, width, clean.shape().iter().skip(3).product::<usize>());
        for (clean, rebuilt) in clean.outer_iter().zip(rebuilt.outer_iter()) {
            let clean = clean.to_shape(shape).expect("the size is unchanged");
            let rebuilt = rebuilt.to_shape(shape).expect("a row has an image's size");
            let (mut observed, mut squared_error) = (0.0, 0.0);
            Zip::from(&clean).and(&rebuilt).for_each(|x, y| {
                if !x.is_nan() {
                    observed += 1.0;
                    squared_error += (x - y) * (x - y);
                    self.energy += x * x;
                }
            });
            self.images += 1;
            self.squared_error += squared_error;
            self.psnr += decibels(squared_error / observed);
            self.ssim += ssim::mean(clean.view(), rebuilt.view());
        }
    }

    /// ‖X − X′‖ / ‖X‖ over all images together. Against what is all black, the error is absolute.
    pub fn rre(&self) -> f64 {
        (self.squared_error / if self.energy > 0.0 { self.energy } else { 1.0 }).sqrt()
    }

    /// The mean over the images of −10 log₁₀ of the mean squared error, in dB.
    pub fn psnr(&self) -> f64 {
        self.psnr / self.images.max(1) as f64
    }

    /// The mean over the images of their structural similarity.
    pub fn ssim(&self) -> f64 {
        self.ssim / self.images.max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array, ArrayD, Axis, array};

    use super::*;
    use crate::tensor::dense::rows;

    fn scores(clean: &ArrayD<f64>, rebuilt: &ArrayD<f64>, chunk: usize) -> [f64; 3] {
        let mut quality = Quality::default();
        for (clean, rebuilt) in clean.axis_chunks_iter(Axis(0), chunk).zip(rebuilt.axis_chunks_iter(Axis(0), chunk)) {
            quality.add(clean, rows(rebuilt).view());
        }
        [quality.rre(), quality.psnr(), quality.ssim()]
    }

    fn scatter(shape: &[usize], factor: usize) -> ArrayD<f64> {
        let values = (0..shape.iter().product()).map(|index: usize| (index * index * factor % 1009) as f64 / 1009.0);
        Array::from_iter(values).into_shape_with_order(shape).unwrap()
    }

    /// `scripts/bench/score_figures.py` computes the figures.
    #[test]
    fn the_scores_are_those_of_scikit_image_in_chunks_of_any_size() {
        let cases: Vec<(Vec<usize>, [f64; 3])> = serde_json::from_str(include_str!("scikit-image.json")).unwrap();
        for (shape, expected) in cases {
            let clean = scatter(&shape, 7919);
            let rebuilt = &clean * 0.8 + scatter(&shape, 31) * 0.4 - 0.1;
            for chunk in [1, 2, 9] {
                let found = scores(&clean, &rebuilt, chunk);
                assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{shape:?}: {found:?}");
            }
        }
    }

    #[test]
    fn perfect_black_tiny_and_absurd_images_have_finite_scores() {
        for shape in [[2, 1, 1], [2, 1, 9], [2, 2, 2], [2, 8, 8]] {
            for clean in [scatter(&shape, 7919), ArrayD::zeros(&shape[..])] {
                let [rre, psnr, ssim] = scores(&clean, &clean, 2);
                assert!(rre == 0.0 && psnr == 100.0 && (ssim - 1.0).abs() < 1e-12, "{shape:?}");
                assert!(scores(&clean, &(&clean + 1e100), 2).iter().all(|score| score.is_finite()));
            }
        }
        assert_eq!(scores(&scatter(&[0, 8, 8], 1), &scatter(&[0, 8, 8], 1), 1), [0.0; 3]);
    }

    #[test]
    fn a_missing_entry_has_no_error() {
        let [rre, psnr, ssim] = scores(&array![[[0.5, f64::NAN]]].into_dyn(), &array![[[0.4, 0.9]]].into_dyn(), 1);
        assert!((rre - 0.2).abs() < 1e-12 && (psnr - 20.0).abs() < 1e-12 && (0.9..1.0).contains(&ssim));
    }
}
