//! Exact nearest neighbours, and the connected graph that they form.

use itertools::Itertools;
use linfa_nn::distance::{Distance, L2Dist};
use linfa_nn::{LinearSearch, NearestNeighbour};
use ndarray::{ArrayView, ArrayView2, Axis, Dimension, s};

use super::layout::squared_distance;
use crate::tensor::dense::{largest, product};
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

/// For each row of `queries`, its `count` nearest rows of `points` (or all, if fewer), nearest first.
/// A scan, since trees prune nothing among images.
pub fn nearest(points: ArrayView2<f64>, queries: ArrayView2<f64>, count: usize) -> Graph {
    let (points, queries) = (points.as_standard_layout(), queries.as_standard_layout());
    let search = LinearSearch.from_batch(&points, Euclidean).expect("points have coordinates");
    let around = |query| {
        crate::interrupt::check();
        let found = search.k_nearest(query, count).expect("queries are as long as points");
        found.into_iter().map(|(point, index)| Neighbour { index, distance: distance(query, point) }).collect()
    };
    queries.outer_iter().map(around).collect()
}

/// As [`nearest`], with ties broken by index, and many times faster on long rows. A matrix product in single precision
/// rules out the points that are too far whatever its rounding, and only the rest are measured.
pub fn shortlisted(points: ArrayView2<f64>, queries: ArrayView2<f64>, count: usize) -> Graph {
    let (count, unit) = (count.min(points.nrows()), largest(points).max(f64::MIN_POSITIVE));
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
            let last = scores.iter().copied().k_smallest_by(count, f32::total_cmp).next_back().unwrap_or(0.0);
            let limit = last + rounding * (longest + block.row(row).dot(&block.row(row)));
            let close: Vec<_> = scores.iter().positions(|&score| score <= limit || !limit.is_finite()).collect();
            let query = queries.slice(s![row..=row, ..]);
            let found = nearest(points.select(Axis(0), &close).view(), query, close.len()).into_iter().flatten();
            let found = found.map(|near| Neighbour { index: close[near.index], ..near });
            let in_order = |a: &Neighbour, b: &Neighbour| a.distance.total_cmp(&b.distance).then(a.index.cmp(&b.index));
            graph.push(found.k_smallest_by(count, in_order).collect());
        }
    }
    graph
}

/// For each row of `points`, its `count` nearest other rows, nearest first.
pub fn neighbours(points: ArrayView2<f64>, count: usize) -> Graph {
    without_own(nearest(points, points, count.saturating_add(1)), count)
}

/// The first `count` of each point's neighbours in `graph` that are not the point itself.
pub fn without_own(mut graph: Graph, count: usize) -> Graph {
    for (own, list) in graph.iter_mut().enumerate() {
        // Among duplicates, a point need not come first in its own list, or be in it at all.
        list.retain(|neighbour| neighbour.index != own);
        list.truncate(count);
    }
    graph
}

/// Connects `graph` by adding, both ways, the shortest edge out of the first point's part until that part is
/// everything (Prim's rule). Returns a warning if any edge was needed.
pub fn bridge(graph: &mut Graph, points: ArrayView2<f64>) -> Option<String> {
    let (links, points) = (undirected(graph), points.as_standard_layout());
    // Each point not yet reached, with its nearest among those that are.
    let mut outside: Vec<_> =
        (0..graph.len()).map(|to| (to, Neighbour { index: 0, distance: f64::INFINITY })).collect();
    let (mut reached, mut entry, mut parts) = (vec![false; graph.len()], 0, 1);
    loop {
        let (mut pending, mut part) = (vec![entry], Vec::new());
        while let Some(point) = pending.pop() {
            if !std::mem::replace(&mut reached[point], true) {
                part.push(point);
                pending.extend(links[point].iter().map(|neighbour| neighbour.index));
            }
        }
        outside.retain(|&(to, _)| !reached[to]);
        for (to, closest) in &mut outside {
            for &index in &part {
                let distance = distance(points.row(index), points.row(*to));
                if distance < closest.distance {
                    *closest = Neighbour { index, distance };
                }
            }
        }
        let shortest = outside.iter().min_by(|left, right| left.1.distance.total_cmp(&right.1.distance));
        let Some(&(to, from)) = shortest else { break };
        graph[from.index].push(Neighbour { index: to, ..from });
        graph[to].push(from);
        (entry, parts) = (to, parts + 1);
    }
    (parts > 1).then(|| {
        format!("the neighbour graph has {parts} parts, now bridged by their shortest links; raise `neighbours` to avoid this")
    })
}

/// `graph` with each edge in both directions, once.
pub fn undirected(graph: &Graph) -> Graph {
    let mut both = graph.clone();
    for (from, list) in graph.iter().enumerate() {
        for neighbour in list {
            both[neighbour.index].push(Neighbour { index: from, ..*neighbour });
        }
    }
    for list in &mut both {
        list.sort_by_key(|neighbour| neighbour.index);
        list.dedup_by_key(|neighbour| neighbour.index);
    }
    both
}

/// The x > 0 at which the increasing `function` reaches `target`, by doubling from `guess` and then bisection.
/// Where it never does, a very small or very large x.
pub fn calibrate(function: impl Fn(f64) -> f64, target: f64, guess: f64) -> f64 {
    let (mut low, mut high, mut middle) = (0.0, f64::INFINITY, guess);
    for _ in 0..64 {
        let excess = function(middle) - target;
        if excess.abs() < 1e-6 {
            break;
        }
        *(if excess > 0.0 { &mut high } else { &mut low }) = middle;
        middle = if high.is_finite() { (low + high) / 2.0 } else { 2.0 * middle };
    }
    middle
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{Array2, array};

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
            assert_eq!(shortlisted(points.view(), points.view(), 4), nearest(points.view(), points.view(), 4));
        }
        assert_eq!(indices(&shortlisted(array![[1.0], [1.0], [1.0]].view(), array![[1e100]].view(), 2)), [[0, 1]]);
    }

    #[test]
    fn no_duplicate_is_its_own_neighbour() {
        for (own, list) in indices(&neighbours(Array2::ones((9, 2)).view(), 3)).iter().enumerate() {
            assert!(list.len() == 3 && !list.contains(&own));
        }
    }

    #[test]
    fn parts_are_bridged_by_their_shortest_links() {
        let points = array![[0.0], [1.0], [30.0], [31.0], [10.0], [11.0]];
        let mut graph = neighbours(points.view(), 1);
        assert!(bridge(&mut graph, points.view()).unwrap().contains("3 parts"));
        assert_eq!(indices(&graph), [vec![1], vec![0, 4], vec![3, 5], vec![2], vec![5, 1], vec![4, 2]]);
        assert_eq!(bridge(&mut graph, points.view()), None);
    }
}
