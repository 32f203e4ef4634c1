//! The connected graph that nearest neighbours form.

use ndarray::ArrayView2;

use super::search::{Graph, Neighbour, distance};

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
    use crate::neighbours::search::neighbours;
    use ndarray::array;

    #[test]
    fn parts_are_bridged_by_their_shortest_links() {
        let points = array![[0.0], [1.0], [30.0], [31.0], [10.0], [11.0]];
        let mut graph = neighbours(points.view(), 1);
        assert!(bridge(&mut graph, points.view()).unwrap().contains("3 parts"));
        let indices = Vec::from_iter(graph.iter().map(|list| Vec::from_iter(list.iter().map(|near| near.index))));
        assert_eq!(indices, [vec![1], vec![0, 4], vec![3, 5], vec![2], vec![5, 1], vec![4, 2]]);
        assert_eq!(bridge(&mut graph, points.view()), None);
    }
}
