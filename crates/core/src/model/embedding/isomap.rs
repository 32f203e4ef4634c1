//! Isomap (Tenenbaum, de Silva and Langford): classical scaling of distances along the neighbour graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::model::flat::{Flat, Matrices, Run, Shape};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::neighbours::graph::{bridge, undirected};
use crate::neighbours::search::Graph;
use crate::neighbours::search::nearest;
use crate::neighbours::search::neighbours;
use crate::solve::eigen::{eigen_numbers, leading, mean_row, unspanned};
use crate::tensor::dense::product;

/// Unseen samples are encoded in blocks, whose geodesics are so many numbers.
const BLOCK_NUMBERS: usize = 1 << 22;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Isomap {
    /// The number of nearest samples to which each is linked.
    neighbours: usize,
}

impl Default for Isomap {
    fn default() -> Self {
        Self { neighbours: 20 }
    }
}

impl Flat for Isomap {
    const VERSION: u32 = 1;
    const SHAPES: &[Shape] = &[("points", ['n', 'd']), ("geodesics", ['n', 'n']), ("embedding", ['n', 'f'])];
    const SPECTRAL: bool = true;

    fn cost(&self, count: usize, _: usize) -> Cost {
        Cost { numbers: eigen_numbers(count) + (count as f64).powi(2), ..Cost::default() }
    }

    fn validate(&self) -> Result<()> {
        require_count("neighbours", self.neighbours, 1)
    }

    /// Y = V Λ^½ from the leading eigenpairs of −½ H G² H, where G holds the geodesics and H centres.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mut graph = neighbours(samples, self.neighbours);
        run.warnings.extend(bridge(&mut graph, samples));
        let graph = undirected(&graph);
        let mut geodesics = Array2::from_elem((graph.len(), graph.len()), f64::INFINITY);
        for (source, row) in geodesics.outer_iter_mut().enumerate() {
            crate::interrupt::check();
            shortest_paths(&graph, source, row);
        }
        let mut kernel = geodesics.pow2() * -0.5;
        kernel -= &mean_row(kernel.view());
        kernel -= &mean_row(kernel.t()).t();
        let (values, vectors) = leading(kernel.view(), rank)?;
        let lengths = values.mapv(|value| if value > 1e-10 * values[0] { value.sqrt() } else { 0.0 });
        let embedding = vectors * lengths;
        run.warnings.extend(unspanned("the geodesics", embedding.view()));
        let model = [("points", samples.to_owned()), ("geodesics", geodesics), ("embedding", embedding.clone())];
        Ok((model.into(), embedding))
    }

    /// Nyström's formula: y = ½ Λ⁻¹ Yᵀ (the mean row of G² − g²), where g holds the sample's geodesics by way of
    /// its neighbours.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, _: Encoding) -> Result<Array2<f64>> {
        let (geodesics, embedding) = (&model["geodesics"], &model["embedding"]);
        let halved_inverses: Array1<f64> =
            embedding.columns().into_iter().map(|axis| 0.5 / axis.dot(&axis).max(f64::MIN_POSITIVE)).collect();
        let count = geodesics.nrows();
        let mean_squares = mean_row(geodesics.pow2().view()).remove_axis(Axis(0));
        let mut codes = Array2::zeros((samples.nrows(), embedding.ncols()));
        let rows = BLOCK_NUMBERS.div_ceil(count);
        for (block, mut out) in samples.axis_chunks_iter(Axis(0), rows).zip(codes.axis_chunks_iter_mut(Axis(0), rows)) {
            let mut kernel = Array2::from_elem((block.nrows(), count), f64::INFINITY);
            for (mut row, list) in kernel.outer_iter_mut().zip(nearest(model["points"].view(), block, self.neighbours))
            {
                for near in list {
                    row.zip_mut_with(&geodesics.row(near.index), |path, rest| *path = path.min(near.distance + rest));
                }
                row.zip_mut_with(&mean_squares, |path, mean| *path = mean - *path * *path);
            }
            out.assign(&(product(kernel.view(), embedding.view()) * &halved_inverses));
        }
        Ok(codes)
    }
}

/// Dijkstra's algorithm; `lengths` starts infinite. Nonnegative floats sort as their bits do.
fn shortest_paths(graph: &Graph, source: usize, mut lengths: ArrayViewMut1<f64>) {
    lengths[source] = 0.0;
    let mut frontier = BinaryHeap::from([Reverse((0, source))]);
    while let Some(Reverse((bits, point))) = frontier.pop() {
        if bits > lengths[point].to_bits() {
            continue;
        }
        for next in &graph[point] {
            let length = lengths[point] + next.distance;
            if length < lengths[next.index] {
                lengths[next.index] = length;
                frontier.push(Reverse((length.to_bits(), next.index)));
            }
        }
    }
}
