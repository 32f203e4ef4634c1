//! What TriMap and PaCMAP do first: project on principal axes, and rank neighbours by locally scaled distance.

use ndarray::{Array2, ArrayView2, s};

use super::layout::Layout;
use crate::error::Result;
use crate::model::flat::{Matrices, Shape};
use crate::model::kind::{Cost, Encoding};
use crate::model::subspace::pca::principal_axes;
use crate::neighbours::forest::approximate_neighbours;
use crate::neighbours::search::Graph;
use crate::neighbours::search::Neighbour;
use crate::neighbours::search::neighbours;
use crate::random::Stream;
use crate::solve::eigen::{eigen_numbers, mean_row};
use crate::tensor::dense::{largest_magnitude, product};

/// Distances are measured on so many principal components.
const COMPONENTS: usize = 100;
/// Candidates beyond the wanted neighbours, among which scaled distance chooses.
const SPARE: usize = 50;
/// Among more points than this, an exact search would take longer than the rest of a fit.
const MAX_EXACT: usize = 5000;
/// A layout starts as the principal components times this.
const START_SCALE: f64 = 0.01;

pub const SHAPES: &[Shape] = &[
    ("mean", ['1', 'd']),
    ("axes", ['d', 'c']),
    ("start_axes", ['d', 'f']),
    ("points", ['n', 'c']),
    ("embedding", ['n', 'f']),
];

/// All of [`SHAPES`] but the embedding. The axes also divide by the samples' largest value.
pub fn reduce(samples: ArrayView2<f64>, rank: usize) -> Result<Matrices> {
    let (mean, components) = (mean_row(samples), COMPONENTS.min(samples.ncols()));
    let axes = principal_axes((&samples - &mean).view(), components.max(rank))?.1 / largest_magnitude(samples);
    let mut model = Matrices::from([
        ("mean", mean),
        ("axes", axes.slice(s![.., ..components]).to_owned()),
        ("start_axes", &axes.slice(s![.., ..rank]) * START_SCALE),
    ]);
    model.insert("points", project(&model, "axes", samples, Encoding::Together));
    Ok(model)
}

/// The centred samples' coordinates along the matrix `axes` of `model`.
pub fn project(model: &Matrices, axes: &str, samples: ArrayView2<f64>, encoding: Encoding) -> Array2<f64> {
    let (centred, axes) = (&samples - &model["mean"], &model[axes]);
    if encoding == Encoding::Together {
        return product(centred.view(), axes.view());
    }
    // A matrix product rounds a row differently in batches of different sizes, and a descent would magnify that.
    let mut projected = Array2::zeros((samples.nrows(), axes.ncols()));
    for (mut point, sample) in projected.outer_iter_mut().zip(centred.outer_iter()) {
        sample.iter().zip(axes.outer_iter()).for_each(|(&value, axis)| point.scaled_add(value, &axis));
    }
    projected
}

/// The cost of a method that holds `links` numbers for each sample, in pairs, triplets and their forces.
pub fn cost(count: usize, length: usize, links: f64) -> Cost {
    // A neighbour is two numbers.
    let candidates = 2.0 * SPARE as f64;
    let numbers = eigen_numbers(count.min(length)) + count as f64 * (links + candidates);
    Cost { numbers, ..Cost::time(20.0, 2.0) }
}

/// Where the optimiser starts for `samples`.
pub fn start(model: &Matrices, samples: ArrayView2<f64>) -> Layout {
    Layout::new(project(model, "start_axes", samples, Encoding::Together).view())
}

/// Each point's `count` nearest by d_ij² / σ_i σ_j, and the σ: a point's mean distance to three of its neighbours,
/// after the `skipped` nearest.
pub fn scaled_neighbours(
    points: ArrayView2<f64>,
    count: usize,
    skipped: usize,
    stream: &mut Stream,
) -> (Graph, Vec<f64>) {
    let mut graph = match points.nrows() {
        ..=MAX_EXACT => neighbours(points, count + SPARE),
        _ => approximate_neighbours(points, count + SPARE, stream),
    };
    let reach = |list: &[Neighbour]| {
        let ring = &list[skipped.min(list.len() - 1)..list.len().min(skipped + 3)];
        ring.iter().map(|near| near.distance).sum::<f64>() / ring.len() as f64
    };
    // A point with many duplicates would have no scale, and triplets of boundless weight.
    let floor = 1e-2 * (points.pow2().sum() / points.nrows() as f64).sqrt();
    let scales: Vec<f64> =
        graph.iter().map(|list| reach(list)).map(|scale| if scale > 1e-6 * floor { scale } else { floor }).collect();
    for list in &mut graph {
        let scaled = |near: &Neighbour| near.distance.powi(2) / scales[near.index];
        list.sort_by(|left, right| scaled(left).total_cmp(&scaled(right)));
        list.truncate(count);
    }
    (graph, scales)
}

/// `count` different indices below `bound` that are not among the distinct `barred`, or as many as there are.
pub fn draw_others(stream: &mut Stream, bound: usize, barred: &[usize], count: usize) -> Vec<usize> {
    let mut drawn = Vec::new();
    while drawn.len() < count.min(bound - barred.len()) {
        let index = stream.below(bound);
        if !barred.contains(&index) && !drawn.contains(&index) {
            drawn.push(index);
        }
    }
    drawn
}
