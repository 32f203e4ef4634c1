//! TriMap (Amid and Warmuth): a layout in which i is nearer to j than to k, for weighted triplets (i, j, k).

use ndarray::{Array1, Array2, ArrayView2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::Links;
use super::lle::{RIDGE, barycentric};
use super::place::{blend, place};
use super::reduced::{self, draw_others, project, scaled_neighbours};
use crate::error::Result;
use crate::model::flat::{Flat, Matrices, Run, Shape, require_positive};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::neighbours::search::Neighbour;
use crate::neighbours::search::distance;
use crate::random::Stream;
use crate::settings::require;
use crate::solve::optimiser::DeltaBarDelta;

/// A random triplet's margin counts for this much of a neighbour's.
const RANDOM_WEIGHT: f64 = 0.1;
const MEDIAN_STEPS: usize = 30;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct TriMap {
    /// The number of near samples with which each sample forms triplets.
    neighbours: usize,
    /// The number of far samples for each sample and each of its neighbours.
    outliers: usize,
    /// The number of further triplets for each sample, drawn at random.
    random_triplets: usize,
    /// The size of the steps of the descent.
    learning_rate: f64,
    /// The number of steps of the descent.
    max_iterations: usize,
}

impl Default for TriMap {
    fn default() -> Self {
        Self { neighbours: 12, outliers: 4, random_triplets: 3, learning_rate: 0.1, max_iterations: 400 }
    }
}

/// The pairs (i, j) and (i, k), by their places in a list of pairs.
struct Triplet {
    near: usize,
    far: usize,
    weight: f64,
}

impl Flat for TriMap {
    const VERSION: u32 = 4;
    const SHAPES: &[Shape] = reduced::SHAPES;

    fn cost(&self, count: usize, length: usize) -> Cost {
        let triplets = self.neighbours * self.outliers + self.random_triplets;
        reduced::cost(count, length, 10.0 * triplets as f64)
    }

    fn validate(&self) -> Result<()> {
        require((1..=200).contains(&self.neighbours), "neighbours", "from 1 to 200")?;
        require((1..=100).contains(&self.outliers), "outliers", "from 1 to 100")?;
        require(self.random_triplets <= 1000, "random_triplets", "at most 1000")?;
        require_positive("learning_rate", self.learning_rate)?;
        require_count("max_iterations", self.max_iterations, 1)
    }

    /// The objective is [`loss_and_forces`]'s loss a triplet.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mut model = reduced::reduce(samples, rank)?;
        let (pairs, triplets) = self.draw(model["points"].view(), &mut run.stream);
        let mut layout = reduced::start(&model, samples);
        let (mut ahead, mut gradient) = (layout.clone(), layout.zeroed());
        let (mut distances, mut forces) = (vec![0.0; pairs.count()], vec![0.0; pairs.count()]);
        // The authors' rate applies to half the gradient.
        let mut optimiser = DeltaBarDelta::new(layout.values.len(), self.learning_rate / 2.0);
        for _ in 0..self.max_iterations {
            optimiser.look_ahead(&layout.values, &mut ahead.values);
            ahead.pair_distances(&pairs, &mut distances);
            run.objective.push(loss_and_forces(&triplets, &distances, &mut forces) / triplets.len() as f64);
            ahead.pair_gradient(&pairs, &forces, &mut gradient);
            optimiser.step(&mut layout.values, &gradient.values);
        }
        model.insert("embedding", layout.to_array());
        Ok((model, layout.to_array()))
    }

    /// TriMap has no map of its own for unseen samples. Ours is the median of the neighbours' codes, weighted as
    /// in LLE but never negatively. TriMap sets clusters far apart, and a mean would fall in the void between them.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, encoding: Encoding) -> Result<Array2<f64>> {
        let (points, embedding) = (model["points"].view(), model["embedding"].view());
        let queries = project(model, "axes", samples, encoding);
        place(points, embedding, queries.view(), self.neighbours, encoding, |row, list| {
            let weights = barycentric(points, queries.row(row), list, RIDGE)?.mapv(|weight| weight.max(0.0));
            Ok(geometric_median(embedding, list, &weights))
        })
    }
}

/// The y that minimises Σ w_j ‖y − y_j‖ over the listed rows of `embedding`, by Weiszfeld's reweighting.
fn geometric_median(embedding: ArrayView2<f64>, list: &[Neighbour], weights: &Array1<f64>) -> Array1<f64> {
    (0..MEDIAN_STEPS).fold(blend(embedding, list, weights), |median, _| {
        let reach = |near: &Neighbour| distance(median.view(), embedding.row(near.index)).max(1e-12);
        blend(embedding, list, &(weights / list.iter().map(reach).collect::<Array1<f64>>()))
    })
}

impl TriMap {
    /// A triplet's margin is d_ik² / σ_i σ_k − d_ij² / σ_i σ_j. Its weight is the logarithm at temperature ½,
    /// 2 (√x − 1), of x = 1 + margin − the least margin.
    fn draw(&self, points: ArrayView2<f64>, stream: &mut Stream) -> (Links, Vec<Triplet>) {
        let count = points.nrows();
        let (graph, scales) = scaled_neighbours(points, self.neighbours.min(count - 2), 2, stream);
        let (mut pairs, mut triplets) = (Vec::new(), Vec::new());
        for (own, list) in graph.iter().enumerate() {
            let mut link = |other: usize| {
                pairs.push([own, other]);
                (pairs.len() - 1, distance(points.row(own), points.row(other)).powi(2) / (scales[own] * scales[other]))
            };
            let mut nearer = vec![own];
            for inlier in list {
                nearer.push(inlier.index);
                let (near, inner) = link(inlier.index);
                for outlier in draw_others(stream, count, &nearer, self.outliers) {
                    let (far, outer) = link(outlier);
                    triplets.push(Triplet { near, far, weight: outer - inner });
                }
            }
            for _ in 0..self.random_triplets {
                let drawn = draw_others(stream, count, &[own], 2);
                let mut links = [link(drawn[0]), link(drawn[1])];
                links.sort_by(|left, right| left.1.total_cmp(&right.1));
                let [(near, inner), (far, outer)] = links;
                triplets.push(Triplet { near, far, weight: RANDOM_WEIGHT * (outer - inner) });
            }
        }
        let least = triplets.iter().fold(f64::INFINITY, |least, triplet| least.min(triplet.weight));
        for triplet in &mut triplets {
            triplet.weight = 2.0 * ((1.0 + (triplet.weight - least)).sqrt() - 1.0);
        }
        (Links::new(count, pairs), triplets)
    }
}

/// The loss Σ weight · a / (a + b), where a = 1 + ‖y_i − y_j‖² and b = 1 + ‖y_i − y_k‖².
/// `forces` gets twice its derivative by each pair's squared distance.
fn loss_and_forces(triplets: &[Triplet], distances: &[f32], forces: &mut [f32]) -> f64 {
    forces.fill(0.0);
    let mut loss = 0.0;
    for &Triplet { near, far, weight } in triplets {
        let (inner, outer) = (1.0 + f64::from(distances[near]), 1.0 + f64::from(distances[far]));
        let inverse = 1.0 / (inner + outer);
        loss += weight * inner * inverse;
        forces[near] += (2.0 * weight * outer * inverse * inverse) as f32;
        forces[far] -= (2.0 * weight * inner * inverse * inverse) as f32;
    }
    loss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::flat::tests::common::assert_forces_are_derivatives;

    #[test]
    fn the_median_of_a_right_triangle_is_its_fermat_point_or_its_heaviest_corner() {
        let corners = ndarray::array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
        let list = [0, 1, 2].map(|index| Neighbour { index, distance: 0.0 });
        let fermat = (3.0 - 3f64.sqrt()) / 6.0;
        for (weights, expected) in [([1.0, 1.0, 1.0], [fermat, fermat]), ([1.0, 3.0, 1.0], [1.0, 0.0])] {
            let median = geometric_median(corners.view(), &list, &ndarray::arr1(&weights));
            assert!(distance(median.view(), ndarray::aview1(&expected)) < 1e-3, "{median}");
        }
    }

    #[test]
    fn forces_are_the_losss_derivatives() {
        let triplets = [Triplet { near: 0, far: 1, weight: 2.0 }, Triplet { near: 0, far: 2, weight: 0.5 }];
        assert_forces_are_derivatives(|distances, forces| loss_and_forces(&triplets, distances, forces));
    }
}
