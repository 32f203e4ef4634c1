//! UMAP (McInnes, Healy and Melville): stochastic descent on the cross-entropy between a fuzzy neighbour graph and
//! the similarities q = 1 / (1 + a ‖y_i − y_j‖^2b) of a layout.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::place::{blend, place};
use crate::error::Result;
use crate::model::flat::{Flat, Matrices, Run, Shape, require_positive};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::neighbours::graph::{bridge, calibrate};
use crate::neighbours::search::Neighbour;
use crate::neighbours::search::neighbours;
use crate::random::Stream;
use crate::settings::require;
use crate::solve::eigen::{eigen_numbers, smoothest};
use crate::tensor::distance::squared_distance;
use crate::tensor::lane::vectorised;

/// The most that one force moves a coordinate, before the learning rate.
const CLIP: f32 = 4.0;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Umap {
    /// The number of nearest samples to which each is linked. As in umap-learn, a training sample counts as one of its
    /// own.
    neighbours: usize,
    /// Points nearer than this in the layout are as good as alike.
    min_distance: f64,
    /// The number of random points that repel, for each neighbour that attracts.
    negative_samples: usize,
    /// The size of the first steps of the descent.
    learning_rate: f64,
    /// The epochs of training. An unseen sample gets a fifth as many, at a quarter of the rate.
    max_iterations: usize,
}

impl Default for Umap {
    fn default() -> Self {
        Self { neighbours: 15, min_distance: 0.1, negative_samples: 5, learning_rate: 1.0, max_iterations: 500 }
    }
}

impl Flat for Umap {
    const VERSION: u32 = 1;
    const SHAPES: &[Shape] = &[("points", ['n', 'd']), ("embedding", ['n', 'f'])];
    const SPECTRAL: bool = true;

    fn cost(&self, count: usize, _: usize) -> Cost {
        Cost { numbers: eigen_numbers(count) + (count as f64).powi(2), ..Cost::time(20.0, 2.0) }
    }

    fn validate(&self) -> Result<()> {
        require_count("neighbours", self.neighbours, 2)?;
        require((0.0..=1.0).contains(&self.min_distance), "min_distance", "from 0 to 1")?;
        require((1..=1000).contains(&self.negative_samples), "negative_samples", "from 1 to 1000")?;
        require_positive("learning_rate", self.learning_rate)?;
        require_count("max_iterations", self.max_iterations, 1)
    }

    /// The objective is each epoch's sampled loss a point: −Σ log q over edges, −Σ log (1 − q) over random pairs.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let weights = self.fuzzy_graph(samples, &mut run.warnings);
        let mut layout = Layout::new(spectral_start(weights.view(), rank, &mut run.stream)?.view());
        let edges: Vec<_> = weights.indexed_iter().filter(|(_, weight)| **weight > 0.0).collect();
        let (curve, count) = (Curve::fit(self.min_distance), layout.count());
        for epoch in 0..self.max_iterations {
            crate::interrupt::check();
            let (rate, mut loss) = (decayed(self.learning_rate, epoch, self.max_iterations), 0.0);
            vectorised!(|_simd| for &((from, to), _) in edges.iter().filter(|(_, weight)| is_due(**weight, epoch)) {
                let [point, other] = layout.rows_mut([from, to]);
                let (similarity, pull) = curve.attraction(squared_distance(point, other));
                for (point, other) in point.iter_mut().zip(other) {
                    let step = clipped(rate, pull, *other - *point);
                    (*point, *other) = (*point + step, *other - step);
                }
                let mut likelihood = f64::from(similarity);
                for _ in 0..self.negative_samples {
                    let negative = run.stream.below(count);
                    if negative != from {
                        let [point, other] = layout.rows_mut([from, negative]);
                        likelihood *= f64::from(sgd_step(point, other, rate, |gap| curve.repulsion(gap)));
                    }
                }
                loss -= likelihood.max(1e-30).ln();
            });
            run.objective.push(loss / count as f64);
        }
        Ok(([("points", samples.to_owned()), ("embedding", layout.to_array())].into(), layout.to_array()))
    }

    /// A sample starts at its neighbours' weighted mean and descends alone, among training points that stay fixed.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, seed: u64, encoding: Encoding) -> Result<Array2<f64>> {
        let embedding = model["embedding"].view();
        let (fixed, curve) = (Layout::new(embedding), Curve::fit(self.min_distance));
        let epochs = self.max_iterations.div_ceil(5);
        place(model["points"].view(), embedding, samples, self.neighbours, encoding, |_, list| {
            let weights = memberships(list, 0.0, &list[1..]);
            let mut point = Layout::new(blend(embedding, list, &weights).insert_axis(Axis(0)).view());
            // Keyed by the sample's neighbours, so that its draws do not depend on its place in the batch.
            let key: Vec<usize> = list.iter().map(|near| near.index).collect();
            let mut stream = Stream::new(seed, &["umap", &format!("{key:?}")]);
            vectorised!(|_simd| for epoch in 0..epochs {
                let rate = decayed(self.learning_rate / 4.0, epoch, epochs);
                for (near, _) in list.iter().zip(&weights).filter(|(_, weight)| is_due(**weight, epoch)) {
                    sgd_step(&mut point.values, fixed.row(near.index), rate, |gap| curve.attraction(gap));
                    for _ in 0..self.negative_samples {
                        let negative = fixed.row(stream.below(fixed.count()));
                        sgd_step(&mut point.values, negative, rate, |gap| curve.repulsion(gap));
                    }
                }
            });
            Ok(point.to_array().remove_axis(Axis(0)))
        })
    }
}

impl Umap {
    /// The fuzzy union A + Aᵀ − A ∘ Aᵀ of each sample's [`memberships`], where ρ is its least positive distance.
    fn fuzzy_graph(&self, samples: ArrayView2<f64>, warnings: &mut Vec<String>) -> Array2<f64> {
        let mut graph = neighbours(samples, self.neighbours - 1);
        let own_count = graph[0].len();
        warnings.extend(bridge(&mut graph, samples));
        let mut directed = Array2::zeros((graph.len(), graph.len()));
        for (own, list) in graph.iter().enumerate() {
            let offset = list.iter().map(|near| near.distance).find(|&distance| distance > 0.0).unwrap_or(0.0);
            let weights = memberships(&list[..own_count], offset, &list[..own_count]);
            for (at, near) in list.iter().enumerate() {
                // A bridge is as strong as the weakest edge at its end.
                directed[[own, near.index]] = weights[at.min(own_count - 1)];
            }
        }
        &directed + &directed.t() - &directed * &directed.t()
    }
}

/// exp(−max(d − ρ, 0) / σ) for each of `list`, where ρ is `offset`, and σ makes those of the k − 1 `others`
/// sum to log₂ k. None is quite zero, so that no edge is lost.
fn memberships(list: &[Neighbour], offset: f64, others: &[Neighbour]) -> Array1<f64> {
    let mean = (list.iter().map(|near| near.distance).sum::<f64>() / list.len() as f64).max(1e-100);
    let membership = |near: &Neighbour, width: f64| (-(near.distance - offset).max(0.0) / width).exp();
    let total = |width| others.iter().map(|near| membership(near, width)).sum();
    let width = calibrate(total, ((others.len() + 1) as f64).log2(), mean).max(1e-3 * mean);
    list.iter().map(|near| membership(near, width).max(1e-12)).collect()
}

/// The normalised Laplacian's smoothest eigenvectors, each stretched to [0, 10], with a little noise to part ties.
fn spectral_start(weights: ArrayView2<f64>, rank: usize, stream: &mut Stream) -> Result<Array2<f64>> {
    let mut start = smoothest(weights, rank)?.1 * weights.sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    for mut axis in start.columns_mut() {
        let (low, high) = axis.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        axis.mapv_inplace(|value| 10.0 * (value - low) / (high - low) + 1e-4 * stream.normal());
    }
    Ok(start)
}

/// An edge acts once in every 1 / `weight` epochs.
#[inline(always)]
fn is_due(weight: f64, epoch: usize) -> bool {
    (weight * (epoch + 1) as f64) as u32 > (weight * epoch as f64) as u32
}

fn decayed(rate: f64, epoch: usize, epochs: usize) -> f32 {
    (rate * (1.0 - epoch as f64 / epochs as f64)) as f32
}

#[inline(always)]
fn clipped(rate: f32, pull: f32, offset: f32) -> f32 {
    rate * (pull * offset).clamp(-CLIP, CLIP)
}

/// Moves `point` by the pull that `force` gives for its squared distance to `other`; returns the pair's likelihood.
#[inline(always)]
fn sgd_step(point: &mut [f32], other: &[f32], rate: f32, force: impl Fn(f32) -> (f32, f32)) -> f32 {
    let (likelihood, pull) = force(squared_distance(point, other));
    for (point, other) in point.iter_mut().zip(other) {
        *point += clipped(rate, pull, other - *point);
    }
    likelihood
}

/// q = 1 / (1 + scale · s^power) for a squared distance s: the paper's a and b.
struct Curve {
    scale: f32,
    power: f32,
}

impl Curve {
    /// Least squares, by Gauss–Newton, against min(1, exp(min_distance − d)) at 300 distances d from 0 to 3.
    fn fit(min_distance: f64) -> Self {
        let (mut log_scale, mut power) = (0.0, 1.0);
        for _ in 0..50 {
            let [mut aa, mut ab, mut bb, mut ar, mut br] = [0.0; 5];
            for distance in (1..300).map(|step| 3.0 * f64::from(step) / 299.0) {
                let log_squared = 2.0 * distance.ln();
                let similarity = 1.0 / (1.0 + f64::exp(log_scale + power * log_squared));
                let residual = (min_distance - distance).exp().min(1.0) - similarity;
                let by_scale = similarity * (similarity - 1.0);
                let by_power = by_scale * log_squared;
                (aa, ab, bb) = (aa + by_scale * by_scale, ab + by_scale * by_power, bb + by_power * by_power);
                (ar, br) = (ar + by_scale * residual, br + by_power * residual);
            }
            log_scale += (bb * ar - ab * br) / (aa * bb - ab * ab);
            power += (aa * br - ab * ar) / (aa * bb - ab * ab);
        }
        Self { scale: log_scale.exp() as f32, power: power as f32 }
    }

    #[inline(always)]
    fn similarity(&self, squared: f32) -> (f32, f32) {
        let odds = self.scale * squared.powf(self.power);
        (1.0 / (1.0 + odds), odds / (1.0 + odds))
    }

    /// q, and twice the derivative of −log q by s.
    #[inline(always)]
    fn attraction(&self, squared: f32) -> (f32, f32) {
        let (alike, unlike) = self.similarity(squared);
        (alike, 2.0 * self.power * unlike / squared.max(1e-30))
    }

    /// 1 − q, and twice the derivative of −log (1 − q) by s, softened near 0.
    #[inline(always)]
    fn repulsion(&self, squared: f32) -> (f32, f32) {
        let (alike, unlike) = self.similarity(squared);
        (unlike, -2.0 * self.power * alike / (squared + 1e-3))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::flat::tests::common::{assert_forces_are_derivatives, digits, fit};
    use crate::tensor::distance::squared_distances;

    #[test]
    fn the_curve_matches_umap_learns() {
        for (min_distance, scale, power) in [(0.0, 1.9328, 0.7905), (0.1, 1.5769, 0.8951), (1.0, 0.1150, 1.9292)] {
            let curve = Curve::fit(min_distance);
            assert!((curve.scale - scale).abs() < 1e-3 && (curve.power - power).abs() < 1e-3, "{min_distance}");
        }
    }

    #[test]
    fn the_expected_loss_matches_umap_learns() {
        let (train, curve) = (digits().train, Curve::fit(0.1));
        let weights = Umap::default().fuzzy_graph(train.view(), &mut Vec::new());
        let negatives = weights.sum_axis(Axis(1)) * 5.0 / 200.0;
        for (rank, peer) in [(2, 7.249), (10, 6.809)] {
            let layout = fit("umap", serde_json::json!({"rank": rank}), train.view(), 1).unwrap().codes;
            let mut loss = 0.0;
            for ((from, to), &squared) in squared_distances(layout.view(), layout.view()).indexed_iter() {
                if from != to {
                    let (alike, unlike) = curve.similarity(squared as f32);
                    loss -= weights[[from, to]] * f64::from(alike.ln()) + negatives[from] * f64::from(unlike.ln());
                }
            }
            assert!((loss / 200.0 / peer - 1.0).abs() < 0.1, "{loss}");
        }
    }

    #[test]
    fn forces_are_the_losss_derivatives() {
        let curve = Curve::fit(0.1);
        assert_forces_are_derivatives(|distances, forces| {
            let terms = [curve.attraction(distances[0]), curve.repulsion(distances[1]), curve.attraction(distances[2])];
            forces.copy_from_slice(&terms.map(|(_, pull)| pull));
            terms.iter().map(|(likelihood, _)| -f64::from(*likelihood).ln()).sum()
        });
    }
}
