use itertools::iproduct;
use ndarray::{Array1, Array2, Axis};

use super::super::condition::Patch;
use super::super::grid::{Grid, LARGEST, patch_for, volume};
use super::super::law::{densities, tails};
use super::super::prior::{Component, Prior};
use crate::random::Stream;
use crate::solve::cholesky::Cholesky;

fn component(size: usize, stream: &mut Stream) -> Component {
    let root = Array2::from_shape_simple_fn((size, size), || 0.1 * stream.normal() / (size as f64).sqrt());
    let mean = Array1::from_shape_simple_fn(size, || 0.02 * stream.normal());
    Component {
        weight: 0.1 + stream.uniform(),
        mean,
        covariance: root.dot(&root.t()) + Array2::<f64>::eye(size) * 1e-3,
        noise: 0.0,
    }
}

/// The factor of C + diag n on the entries `set`, and those entries less their means.
fn marginal(one: &Component, patch: &Patch, set: &[usize]) -> (Cholesky, Array1<f64>) {
    let error = |i: usize, j: usize| if i == j { 1.0 / f64::from(patch.trust[set[i]]) } else { 0.0 };
    let factor = Cholesky::new(set.len(), |i, j| one.covariance[[set[i], set[j]]] + error(i, j));
    (factor, set.iter().map(|&entry| f64::from(patch.seen[entry]) - one.mean[entry]).collect())
}

#[test]
fn the_likeliest_component_predicts_each_entry_as_a_regression_on_the_others_does() {
    let (mut stream, mut patch) = (Stream::new(1, &[]), Patch::default());
    let mut chosen = std::collections::BTreeSet::new();
    // Few holes go through the precision, and many through the covariance.
    for (size, holes) in iproduct!([9, 20, 37, 75, 96], [0.0, 0.2, 0.7]) {
        let prior = Prior::new((0..5).map(|_| component(size, &mut stream)).collect()).unwrap();
        patch.resize(size);
        for entry in 0..size {
            let (draw, value) = (stream.uniform(), 0.1 * stream.normal() as f32);
            let trust = if draw < holes && entry > 1 {
                0.0
            } else if draw > 0.85 {
                200.0
            } else {
                f32::INFINITY
            };
            // The repair so far is only where the arithmetic starts from.
            let repaired = if trust.is_finite() { 0.1 * stream.normal() as f32 } else { value };
            (patch.seen[entry], patch.trust[entry], patch.repaired[entry]) = (value, trust, repaired);
        }
        let best = patch.predict(&prior);
        chosen.insert(best);

        let seen = Vec::from_iter((0..size).filter(|&entry| patch.trust[entry] > 0.0));
        let cost = |one: &Component| {
            let (factor, gaps) = marginal(one, &patch, &seen);
            let distance = gaps.dot(&factor.inverse().dot(&gaps));
            factor.log_determinant() + (6.0 + seen.len() as f64) * (1.0 + distance / 6.0).ln() - 2.0 * one.weight.ln()
        };
        let one = &prior.components[best];
        assert!(prior.components.iter().all(|other| cost(one) <= cost(other) + 1e-2), "{size}, {holes}");
        for entry in (0..size).step_by(1 + size / 30) {
            let others = Vec::from_iter(seen.iter().copied().filter(|&other| other != entry));
            let (factor, gaps) = marginal(one, &patch, &others);
            let link = one.covariance.row(entry).select(Axis(0), &others);
            let slopes = factor.inverse().dot(&link);
            let (mean, variance) =
                (one.mean[entry] + slopes.dot(&gaps), one.covariance[[entry, entry]] - slopes.dot(&link));
            assert!((f64::from(patch.means[entry]) - mean).abs() < 1e-4, "{size}, {holes}, {entry}");
            assert!((f64::from(patch.variances[entry]) / variance - 1.0).abs() < 1e-3, "{size}, {holes}, {entry}");
        }
    }
    assert!(chosen.len() > 2);
}

#[test]
fn the_laws_have_the_tails_of_the_tables_and_densities_that_add_up_to_them() {
    // Quantiles of Student's law with 4 degrees of freedom, and of the normal law.
    for (chance, quantiles) in
        [(0.5, [0.0, 0.0]), (0.025, [2.7764, 1.96]), (0.005, [4.6041, 2.5758]), (0.9, [-1.5332, -1.2816])]
    {
        for (law, tolerance) in [(0, 1e-3), (1, 0.1)] {
            let gap = 0.1 * quantiles[law];
            let area: f64 = (0..100_000)
                .map(|step| 1e-4 * f64::from(densities(gap + 1e-4 * (step as f32 + 0.5), [0.01; 2])[law]))
                .sum();
            assert!((area / chance - 1.0).abs() < 1e-3, "{law}, {chance}: {area}");
            assert!((f64::from(tails(gap, [0.01; 2])[law]) / chance - 1.0).abs() < tolerance, "{law}, {chance}");
        }
    }
}

#[test]
fn patches_fit_any_picture_and_cover_it_in_every_round() {
    let (sides, channels) = ([1, 2, 5, 8, 23], [1, 3, 4, 7, 40]);
    for (height, width, channels, count, observed) in iproduct!(sides, sides, channels, [1, 500], [0.1, 1.0]) {
        let shape = [height, width, channels];
        let grid = Grid::new(shape, patch_for(count, shape, observed), false);
        assert!(volume(grid.patch) <= LARGEST);
        for (stride, turn) in [(0.34, 7), (0.8, 2)] {
            let mut is_covered = vec![false; volume(shape)];
            iproduct!(grid.corners(stride, turn), &grid.offsets)
                .for_each(|(corner, offset)| is_covered[grid.index(corner) + offset] = true);
            assert!(!is_covered.contains(&false), "{shape:?}");
        }
    }
}
