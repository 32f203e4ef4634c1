//! Exact nearest neighbours.

use itertools::Itertools;
use linfa_nn::distance::{Distance, L2Dist};
use linfa_nn::{LinearSearch, NearestNeighbour};
use ndarray::{ArrayView, ArrayView1, ArrayView2, Axis, Dimension};

use crate::tensor::dense::product;
use crate::tensor::distance::squared_distance;
use crate::tensor::lane::vectorised;

/// The queries that share one product with the points.
const QUERIES: usize = 256;

/// A training point, and how far it is from the point whose list holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub index: usize,
    pub distance: f64,
}

/// For each point, its neighbours.
pub type Graph = Vec<Vec<Neighbour>>;

/// ‖left − right‖.
pub fn distance<D: Dimension>(left: ArrayView<f64, D>, right: ArrayView<f64, D>) -> f64 {
    match left.as_slice().zip(right.as_slice()) {
        Some((left, right)) => vectorised!(|_simd| squared_distance(left, right).sqrt()),
        None => L2Dist.distance(left, right),
    }
}

/// [`distance`], for linfa-nn.
#[derive(Clone)]
struct Euclidean;

impl Distance<f64> for Euclidean {
    fn distance<D: Dimension>(&self, left: ArrayView<f64, D>, right: ArrayView<f64, D>) -> f64 {
        distance(left, right)
    }
}

/// The `count` rows of row-major `points` nearest to `query`, by linfa-nn's scan. Trees prune nothing among images.
fn scan(points: ArrayView2<f64>, query: ArrayView1<f64>, count: usize) -> Vec<Neighbour> {
    let search = LinearSearch.from_batch(&points, Euclidean).expect("points have coordinates");
    let found = search.k_nearest(query, count).expect("queries are as long as points");
    found.into_iter().map(|(point, index)| Neighbour { index, distance: distance(query, point) }).collect()
}

/// For each row of `queries`, its `count` nearest rows of `points` (or all, if fewer), nearest first.
///
/// A matrix product in single precision rules out the points that are too far whatever its rounding, and only the rest
/// are scanned. The order of a tie depends on what is scanned, so a query with one scans them all.
pub fn nearest(points: ArrayView2<f64>, queries: ArrayView2<f64>, count: usize) -> Graph {
    let (points, queries) = (points.as_standard_layout(), queries.as_standard_layout());
    let (points, count) = (points.view(), count.min(points.nrows()));
    let unit = points.fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let single = |rows: ArrayView2<f64>| rows.mapv(|value| (value / unit) as f32);
    let rough = single(points);
    let norms = rough.map_axis(Axis(1), |point| point.dot(&point));
    let longest = norms.fold(0f32, |most, &norm| most.max(norm));
    let rounding = 2.0 * f32::EPSILON * (points.ncols() + 2) as f32;
    let mut graph = Graph::new();
    for queries in queries.axis_chunks_iter(Axis(0), QUERIES) {
        let block = single(queries);
        for (row, inner) in product(block.view(), rough.t()).outer_iter().enumerate() {
            // The squared distances, less the query's squared length.
            let scores: Vec<f32> = norms.iter().zip(inner).map(|(norm, inner)| norm - 2.0 * inner).collect();
            crate::interrupt::check();
            let last = scores.iter().copied().k_smallest_by(count, f32::total_cmp).next_back().unwrap_or(0.0);
            let limit = last + rounding * (longest + block.row(row).dot(&block.row(row)));
            let close: Vec<_> = scores.iter().positions(|&score| score <= limit || !limit.is_finite()).collect();
            let found = scan(points.select(Axis(0), &close).view(), queries.row(row), close.len());
            let has_tie = found.windows(2).take(count).any(|pair| pair[0].distance == pair[1].distance);
            let found = found.into_iter().take(count).map(|near| Neighbour { index: close[near.index], ..near });
            graph.push(if has_tie { scan(points, queries.row(row), count) } else { found.collect() });
        }
    }
    graph
}

/// For each row of `points`, its `count` nearest other rows, nearest first.
pub fn neighbours(points: ArrayView2<f64>, count: usize) -> Graph {
    let mut graph = nearest(points, points, count.saturating_add(1));
    for (own, list) in graph.iter_mut().enumerate() {
        // Among duplicates, a point need not come first in its own list, or be in it at all.
        list.retain(|neighbour| neighbour.index != own);
        list.truncate(count);
    }
    graph
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;

    fn indices(graph: &Graph) -> Vec<Vec<usize>> {
        graph.iter().map(|list| list.iter().map(|neighbour| neighbour.index).collect()).collect()
    }

    #[test]
    fn neighbours_come_nearest_first_in_either_memory_order() {
        let columns = array![[0.0, 3.0, 0.0, 9.0], [0.0, 4.0, 1.0, 9.0]];
        let graph = neighbours(columns.t(), 2);
        assert_eq!(indices(&graph), [[2, 1], [2, 0], [0, 1], [1, 2]]);
        assert_eq!(graph[0][1].distance, 5.0);
    }

    #[test]
    fn a_shortlist_finds_the_neighbours_that_single_precision_cannot_tell_apart() {
        let mut stream = crate::random::Stream::new(1, &[]);
        for spread in [1.0, 1e-4, 1e-9] {
            let points = Array2::from_shape_simple_fn((300, 9), || 1.0 + spread * stream.uniform());
            let doubled = ndarray::concatenate![Axis(0), points, -&points, points.slice(ndarray::s![..50, ..])];
            for points in [points.view(), doubled.view()] {
                let scanned = Vec::from_iter(points.outer_iter().map(|query| scan(points, query, 4)));
                assert_eq!(nearest(points, points, 4), scanned);
            }
        }
        assert_eq!(nearest(array![[1.0], [1.0], [1.0]].view(), array![[1e100]].view(), 2)[0].len(), 2);
    }

    #[test]
    fn no_duplicate_is_its_own_neighbour() {
        for (own, list) in indices(&neighbours(Array2::ones((9, 2)).view(), 3)).iter().enumerate() {
            assert!(list.len() == 3 && !list.contains(&own));
        }
    }
}
