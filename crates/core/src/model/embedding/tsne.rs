//! Exact t-SNE (van der Maaten and Hinton), for pictures of features. The schedule is scikit-learn's.

use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::model::subspace::pca::principal_axes;
use crate::neighbours::graph::calibrate;
use crate::random::Stream;
use crate::solve::eigen::mean_row;
use crate::solve::optimiser::DeltaBarDelta;
use crate::tensor::dense::product;
use crate::tensor::distance::squared_distances;
use crate::tensor::distance::sum_over;
use crate::tensor::lane::vectorised;

const PERPLEXITY: f64 = 30.0;
const EXAGGERATION: f32 = 12.0;
const ITERATIONS: usize = 1000;

/// A point in the plane for each row of `features`. Time and memory grow with the square of their number.
pub fn embed(features: ArrayView2<f64>, seed: u64) -> Result<Array2<f64>> {
    if !features.iter().all(|value| value.is_finite()) {
        return Err(Error::Input("t-SNE needs finite features; check the model that made them".into()));
    }
    let largest = features.fold(0.0, |largest: f64, value| largest.max(value.abs()));
    if features.nrows() < 2 || largest == 0.0 {
        return Ok(Array2::zeros((features.nrows(), 2)));
    }
    optimise((&features / largest).view(), &mut Stream::new(seed, &["tsne"]))
}

/// Minimises KL(P ‖ Q) from the first two principal components, scaled to a deviation of 1e-4.
fn optimise(features: ArrayView2<f64>, stream: &mut Stream) -> Result<Array2<f64>> {
    let count = features.nrows();
    let centred = &features - &mean_row(features);
    let joint = affinities(centred.view());
    let (variances, axes) = principal_axes(centred.view(), 2)?;
    let start = product(centred.view(), axes.view()) * (1e-4 / variances[0].sqrt().max(1e-100));
    // All x, then all y. The jitter gives collinear features a second dimension.
    let mut points: Vec<f32> = start.t().iter().map(|value| (value + 1e-6 * stream.normal()) as f32).collect();
    let mut slopes = vec![0.0; 2 * count];
    let rate = (count as f64 / f64::from(4.0 * EXAGGERATION)).max(50.0);
    let mut optimiser = DeltaBarDelta::new(2 * count, rate);
    for iteration in 0..ITERATIONS {
        let exaggeration = if iteration < DeltaBarDelta::EARLY_STEPS { EXAGGERATION } else { 1.0 };
        vectorised!(|_simd| gradient(&joint, exaggeration, &points, &mut slopes));
        optimiser.step(&mut points, &slopes);
    }
    Ok(Array2::from_shape_fn((count, 2), |(point, axis)| f64::from(points[axis * count + point])))
}

/// p_ij = (p_j|i + p_i|j) / 2n, row by row, where p_·|i is a Gaussian of the wanted perplexity around point i.
fn affinities(features: ArrayView2<f64>) -> Vec<f32> {
    let count = features.nrows();
    let perplexity = ((count - 1) as f64 / 3.0).clamp(1.0, PERPLEXITY);
    let mut conditional = squared_distances(features, features);
    for (own, mut row) in conditional.outer_iter_mut().enumerate() {
        let mean = row.sum() / count as f64;
        row[own] = f64::INFINITY;
        let least = row.fold(f64::INFINITY, |least, &squared| least.min(squared));
        let gaussian = |width: f64| {
            let weights = row.mapv(|squared| ((least - squared) / width).exp());
            &weights / weights.sum()
        };
        let entropy = |width| gaussian(width).iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
        let fitted = gaussian(calibrate(entropy, perplexity.ln(), mean.max(1e-100)));
        row.assign(&fitted);
    }
    // Shares too small to matter would make the products below subnormal, which is slow.
    (&conditional + &conditional.t()).iter().map(|sum| (sum / (2 * count) as f64).max(1e-16) as f32).collect()
}

/// ∂KL/∂y_i = 4 Σ_j (exaggeration · p_ij − k_ij / Σk) k_ij (y_i − y_j), with k_ij = 1 / (1 + ‖y_i − y_j‖²).
#[inline(always)]
fn gradient(joint: &[f32], exaggeration: f32, points: &[f32], slopes: &mut [f32]) {
    let count = points.len() / 2;
    let (xs, ys) = points.split_at(count);
    let (mut attraction, mut kernel) = (vec![0.0; count], vec![0.0; count]);
    let (mut repulsion, mut total) = (vec![0.0; 2 * count], 0.0);
    for (own, shares) in joint.chunks_exact(count).enumerate() {
        let (own_x, own_y) = (xs[own], ys[own]);
        for (kernel, (x, y)) in kernel.iter_mut().zip(xs.iter().zip(ys)) {
            *kernel = 1.0 / (1.0 + (own_x - x).powi(2) + (own_y - y).powi(2));
        }
        kernel[own] = 0.0;
        for (attraction, (share, kernel)) in attraction.iter_mut().zip(shares.iter().zip(&kernel)) {
            *attraction = share * kernel;
        }
        total += sum_over(&kernel, &kernel, |kernel, _| kernel);
        for (at, others) in [(own, xs), (count + own, ys)] {
            let here = points[at];
            slopes[at] = sum_over(&attraction, others, |pull, other| pull * (here - other));
            repulsion[at] = sum_over(&kernel, others, |kernel, other| kernel * kernel * (here - other));
        }
    }
    for (slope, repulsion) in slopes.iter_mut().zip(repulsion) {
        *slope = 4.0 * (exaggeration * *slope - repulsion / total);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::flat::tests::common::{digits, trustworthiness};
    use crate::neighbours::search::neighbours;
    use ndarray::Axis;

    /// Row i belongs to cluster i mod 3.
    fn clusters(count: usize) -> Array2<f64> {
        let mut stream = Stream::new(1, &[]);
        Array2::from_shape_fn((count, 6), |(row, column)| stream.normal() + 12.0 * f64::from(row % 3 == column))
    }

    fn divergence(joint: &[f32], points: ArrayView2<f64>) -> f64 {
        let mut kernel = squared_distances(points, points).mapv(|squared| 1.0 / (1.0 + squared));
        kernel.diag_mut().fill(0.0);
        let terms = joint.iter().map(|&p| f64::from(p)).zip(&kernel).filter(|(_, k)| **k > 0.0);
        let total = kernel.sum();
        terms.map(|(p, k)| p * (p * total / k).ln()).sum()
    }

    #[test]
    fn clusters_stay_apart() {
        let points = embed(clusters(90).view(), 1).unwrap();
        for (own, list) in neighbours(points.view(), 5).iter().enumerate() {
            assert!(list.iter().all(|near| near.index % 3 == own % 3));
        }
    }

    #[test]
    fn divergence_and_trustworthiness_match_scikit_learns_exact_method() {
        let features = digits().train;
        let points = embed(features.view(), 1).unwrap();
        let divergence = divergence(&affinities(features.view()), points.view());
        assert!((divergence / 0.2155 - 1.0).abs() < 0.1, "{divergence}");
        assert!((trustworthiness(features.view(), points.view()) - 0.9940).abs() < 0.005);
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let features = clusters(20);
        let joint = affinities(features.view());
        let points = features.select(Axis(1), &[3, 4]);
        let flat: Vec<f32> = points.t().iter().map(|&value| value as f32).collect();
        let mut slopes = vec![0.0; 40];
        gradient(&joint, 1.0, &flat, &mut slopes);
        for (at, slope) in slopes.into_iter().enumerate() {
            let moved = |step: f64| {
                let mut points = points.clone();
                points[[at % 20, at / 20]] += step;
                divergence(&joint, points.view())
            };
            assert!(((moved(1e-5) - moved(-1e-5)) / 2e-5 - f64::from(slope)).abs() < 1e-6);
        }
    }

    #[test]
    fn it_repeats_and_survives_degenerate_features() {
        assert_eq!(embed(clusters(20).view(), 4).unwrap(), embed(clusters(20).view(), 4).unwrap());
        let degenerate = [clusters(0), clusters(1), clusters(2), Array2::ones((7, 1)), clusters(9) * 1e300];
        for features in degenerate {
            let points = embed(features.view(), 1).unwrap();
            assert!(points.dim() == (features.nrows(), 2) && points.iter().all(|value| value.is_finite()));
        }
        assert!(embed(Array2::from_elem((3, 2), f64::NAN).view(), 1).is_err());
    }
}
