//! PaCMAP (Wang, Huang, Rudin and Shaposhnik): neighbours and mid-near pairs attract, further pairs repel.

use ndarray::{Array2, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::{Layout, Links, add_difference};
use super::place::place;
use super::reduced::{self, draw_others, project, scaled_neighbours};
use crate::error::Result;
use crate::model::flat::{Flat, Matrices, Run, Shape, require_positive};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::neighbours::search::distance;
use crate::random::Stream;
use crate::settings::require;
use crate::solve::optimiser::Adam;
use crate::tensor::distance::squared_distance;
use crate::tensor::lane::vectorised;

/// A mid-near partner is the second nearest of so many random points.
const CANDIDATES: usize = 6;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PaCMap {
    /// The number of near pairs for each sample.
    neighbours: usize,
    /// The number of mid-near pairs for each near one.
    mid_near_ratio: f64,
    /// The number of further pairs for each near one.
    further_ratio: f64,
    /// The size of Adam's steps.
    learning_rate: f64,
    /// The number of steps, shared among the three phases as 100 : 100 : 250.
    max_iterations: usize,
}

impl Default for PaCMap {
    fn default() -> Self {
        Self { neighbours: 10, mid_near_ratio: 0.5, further_ratio: 2.0, learning_rate: 1.0, max_iterations: 450 }
    }
}

#[derive(Clone, Copy)]
enum PairKind {
    Near,
    MidNear,
    Further,
}

impl PairKind {
    /// A pair's loss, and twice its derivative by the squared distance. With t = 1 + that distance, the loss is
    /// t / (10 + t), t / (10⁴ + t) or 1 / (1 + t).
    #[inline(always)]
    fn loss_and_force(self, squared: f32) -> (f32, f32) {
        let spread = 1.0 + squared;
        let attraction = |reach: f32| (spread / (reach + spread), 2.0 * reach / (reach + spread).powi(2));
        match self {
            Self::Near => attraction(10.0),
            Self::MidNear => attraction(1e4),
            Self::Further => (1.0 / (1.0 + spread), -2.0 / (1.0 + spread).powi(2)),
        }
    }
}

/// The weight of each [`PairKind`].
type Weights = [f32; 3];

impl Flat for PaCMap {
    const VERSION: u32 = 3;
    const SHAPES: &[Shape] = reduced::SHAPES;

    fn cost(&self, count: usize, length: usize) -> Cost {
        let pairs = self.neighbours as f64 * (1.0 + self.mid_near_ratio + self.further_ratio);
        reduced::cost(count, length, 8.0 * pairs)
    }

    fn validate(&self) -> Result<()> {
        require((1..=200).contains(&self.neighbours), "neighbours", "from 1 to 200")?;
        require((0.0..=10.0).contains(&self.mid_near_ratio), "mid_near_ratio", "from 0 to 10")?;
        require(self.further_ratio > 0.0 && self.further_ratio <= 10.0, "further_ratio", "above 0 and at most 10")?;
        require_positive("learning_rate", self.learning_rate)?;
        require_count("max_iterations", self.max_iterations, 1)
    }

    /// The objective is the pairs' loss under each iteration's weights.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mut model = reduced::reduce(samples, rank)?;
        let (pairs, kinds) = self.draw(model["points"].view(), &mut run.stream);
        let mut layout = reduced::start(&model, samples);
        let mut gradient = layout.zeroed();
        let (mut distances, mut forces) = (vec![0.0; pairs.count()], vec![0.0; pairs.count()]);
        let mut optimiser = Adam::new(layout.values.len(), self.learning_rate);
        for weights in self.schedule() {
            layout.pair_distances(&pairs, &mut distances);
            run.objective.push(loss_and_forces(&kinds, weights, &distances, &mut forces));
            layout.pair_gradient(&pairs, &forces, &mut gradient);
            optimiser.step(&mut layout.values, &gradient.values);
        }
        model.insert("embedding", layout.to_array());
        Ok((model, layout.to_array()))
    }

    /// From its principal components, a sample is drawn to its nearest training samples, which stay where they are.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, encoding: Encoding) -> Result<Array2<f64>> {
        let (points, embedding) = (model["points"].view(), model["embedding"].view());
        let (fixed, starts) = (Layout::new(embedding), project(model, "start_axes", samples, encoding));
        let count = self.neighbours_among(points.nrows());
        place(points, embedding, project(model, "axes", samples, encoding).view(), count, encoding, |row, list| {
            let mut point = Layout::new(starts.row(row).insert_axis(Axis(0)));
            let mut gradient = point.values.clone();
            let mut optimiser = Adam::new(gradient.len(), self.learning_rate);
            for weights in self.schedule() {
                gradient.fill(0.0);
                vectorised!(|_simd| for other in list.iter().map(|near| fixed.row(near.index)) {
                    let (_, pull) = PairKind::Near.loss_and_force(squared_distance(&point.values, other));
                    add_difference(&mut gradient, weights[PairKind::Near as usize] * pull, &point.values, other);
                });
                optimiser.step(&mut point.values, &gradient);
            }
            Ok(point.to_array().remove_axis(Axis(0)))
        })
    }
}

impl PaCMap {
    /// Mid-near pairs first lay out the whole, and then give way to the neighbours.
    fn schedule(&self) -> impl Iterator<Item = Weights> {
        let phase = self.max_iterations * 100 / 450;
        (0..self.max_iterations).map(move |iteration| match iteration {
            _ if iteration < phase => [2.0, 1000.0 - 997.0 * iteration as f32 / phase as f32, 1.0],
            _ if iteration < 2 * phase => [3.0, 3.0, 1.0],
            _ => [1.0, 0.0, 1.0],
        })
    }

    /// Few points get fewer pairs, in the same ratios.
    fn neighbours_among(&self, count: usize) -> usize {
        self.neighbours.min((count as f64 / (1.0 + self.mid_near_ratio + self.further_ratio)) as usize).max(1)
    }

    fn draw(&self, points: ArrayView2<f64>, stream: &mut Stream) -> (Links, Vec<PairKind>) {
        let count = points.nrows();
        let near = self.neighbours_among(count);
        let [mid_near, further] =
            [self.mid_near_ratio, self.further_ratio].map(|ratio| (ratio * near as f64).round() as usize);
        let mut pairs = Vec::new();
        for (own, list) in scaled_neighbours(points, near, 3, stream).0.iter().enumerate() {
            let mut barred: Vec<usize> = list.iter().map(|near| near.index).collect();
            pairs.extend(barred.iter().map(|&other| ([own, other], PairKind::Near)));
            barred.push(own);
            let others = draw_others(stream, count, &barred, further.max(1));
            pairs.extend(others.into_iter().map(|other| ([own, other], PairKind::Further)));
            let mut taken = vec![own];
            for _ in 0..mid_near {
                let mut drawn = draw_others(stream, count, &taken, CANDIDATES);
                drawn.sort_by_cached_key(|&other| distance(points.row(own), points.row(other)).to_bits());
                taken.extend(drawn.get(1));
            }
            pairs.extend(taken[1..].iter().map(|&other| ([own, other], PairKind::MidNear)));
        }
        let (ends, kinds) = pairs.into_iter().unzip();
        (Links::new(count, ends), kinds)
    }
}

/// The weighted loss of all pairs. `forces` gets twice its derivative by each pair's squared distance.
fn loss_and_forces(kinds: &[PairKind], weights: Weights, distances: &[f32], forces: &mut [f32]) -> f64 {
    let mut total = 0.0;
    for ((&kind, &squared), weighted) in kinds.iter().zip(distances).zip(forces) {
        let (loss, pull) = kind.loss_and_force(squared);
        *weighted = weights[kind as usize] * pull;
        total += f64::from(weights[kind as usize] * loss);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::flat::tests::common::assert_forces_are_derivatives;

    #[test]
    fn forces_are_the_losss_derivatives() {
        let kinds = [PairKind::Near, PairKind::MidNear, PairKind::Further];
        assert_forces_are_derivatives(|distances, forces| {
            loss_and_forces(&kinds, [2.0, 500.0, 1.0], distances, forces)
        });
    }

    #[test]
    fn the_phases_last_100_100_and_250_iterations() {
        let schedule: Vec<_> = PaCMap::default().schedule().collect();
        let expected = [[2.0, 1000.0, 1.0], [2.0, 501.5, 1.0], [3.0, 3.0, 1.0], [3.0, 3.0, 1.0], [1.0, 0.0, 1.0]];
        assert_eq!([0, 50, 100, 199, 200].map(|iteration| schedule[iteration]), expected);
        assert_eq!(schedule.len(), 450);
    }
}
