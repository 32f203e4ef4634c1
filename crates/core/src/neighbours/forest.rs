//! Approximate nearest neighbours in time n log n: a forest of random projection trees (Dasgupta and Freund, 2008),
//! refined among the neighbours' neighbours (Dong, Charikar and Li, 2011).

use ndarray::{ArrayView2, Axis};

use super::search::{Graph, Neighbour, distance, neighbours};
use crate::random::Stream;

const TREES: usize = 6;
/// A leaf holds at most so many points for each neighbour that is wanted, and at least half as many.
const LEAF: usize = 4;
const REFINEMENTS: usize = 2;
/// A refinement looks at the lists of so many of a point's nearest.
const CONSULTED: usize = 10;

/// For each row of `points`, `count` other rows that are near it, nearest first.
pub fn approximate_neighbours(points: ArrayView2<f64>, count: usize, stream: &mut Stream) -> Graph {
    let points = points.as_standard_layout();
    let mut graph = vec![Vec::new(); points.nrows()];
    let mut order: Vec<usize> = (0..points.nrows()).collect();
    for _ in 0..TREES {
        let mut pending = vec![&mut order[..]];
        while let Some(part) = pending.pop() {
            if part.len() > LEAF * count {
                pending.extend(halve(points.view(), part, stream));
                continue;
            }
            for (&own, list) in part.iter().zip(neighbours(points.select(Axis(0), part).view(), count)) {
                let found = list.iter().map(|near| Neighbour { index: part[near.index], ..*near });
                graph[own] = merged(&graph[own], found, count);
            }
        }
    }
    for own in (0..REFINEMENTS).flat_map(|_| 0..points.nrows()) {
        let lists = graph[own].iter().take(CONSULTED).flat_map(|near| &graph[near.index]);
        let mut candidates: Vec<usize> = lists.map(|near| near.index).filter(|&index| index != own).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let measure = |index| Neighbour { index, distance: distance(points.row(own), points.row(index)) };
        graph[own] = merged(&graph[own], candidates.into_iter().map(measure), count);
    }
    graph
}

/// Cuts the listed points at their median along the line through two of them, drawn at random.
fn halve<'a>(points: ArrayView2<f64>, part: &'a mut [usize], stream: &mut Stream) -> [&'a mut [usize]; 2] {
    let [from, to] = [(); 2].map(|()| points.row(part[stream.below(part.len())]));
    let direction = &to - &from;
    let mut placed: Vec<(f64, usize)> = part.iter().map(|&index| (points.row(index).dot(&direction), index)).collect();
    placed.sort_by(|left, right| left.0.total_cmp(&right.0));
    part.iter_mut().zip(placed).for_each(|(slot, (_, index))| *slot = index);
    part.split_at_mut(part.len() / 2).into()
}

/// The `count` nearest of `known` and `found`, each once.
fn merged(known: &[Neighbour], found: impl Iterator<Item = Neighbour>, count: usize) -> Vec<Neighbour> {
    let bound = known.get(count - 1).map_or(f64::INFINITY, |last| last.distance);
    let mut all: Vec<Neighbour> = known.iter().copied().chain(found.filter(|near| near.distance < bound)).collect();
    all.sort_unstable_by_key(|near| (near.distance.to_bits(), near.index));
    all.dedup_by_key(|near| near.index);
    all[..count.min(all.len())].to_vec()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn nearly_all_true_neighbours_are_found_and_none_twice() {
        let mut stream = Stream::new(1, &[]);
        let points = Array2::from_shape_simple_fn((600, 8), || stream.normal());
        let (found, exact) = (approximate_neighbours(points.view(), 12, &mut stream), neighbours(points.view(), 12));
        let hits = found.iter().zip(&exact).flat_map(|(list, exact)| exact.iter().filter(|near| list.contains(near)));
        assert!(hits.count() > 600 * 12 * 95 / 100);
        for (own, list) in approximate_neighbours(Array2::ones((99, 2)).view(), 5, &mut stream).iter().enumerate() {
            let others = std::collections::BTreeSet::from_iter(list.iter().map(|near| near.index));
            assert!(others.len() == 5 && !others.contains(&own));
        }
    }
}
