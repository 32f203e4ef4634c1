//! Graph-regularised NMF, against the paper's updates written out with dense matrices.

use itertools::Itertools;
use ndarray::{Array2, ArrayView1, Axis, s};
use serde_json::json;

use super::{basis_of, encode, fit, model, planted, uniform};
use crate::model::kind::take_matrix;
use crate::random::Stream;

/// The rows of `points`, from the nearest to `query` on.
fn by_distance(points: &Array2<f64>, query: ArrayView1<f64>) -> Vec<usize> {
    let distances = (points - &query).pow2().sum_axis(Axis(1));
    (0..points.nrows()).sorted_by(|&a, &b| distances[a].total_cmp(&distances[b])).collect()
}

fn unit_rows(samples: Array2<f64>) -> Array2<f64> {
    &samples / &samples.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1))
}

#[test]
fn with_one_update_a_pass_it_follows_the_papers_updates_and_more_reach_the_same_objective() {
    let x = unit_rows(planted(50, 20, 4, 1));
    let mut graph = Array2::<f64>::zeros((50, 50));
    for (i, row) in x.outer_iter().enumerate() {
        by_distance(&x, row)[1..=5].iter().for_each(|&j| (graph[[i, j]], graph[[j, i]]) = (100.0, 100.0));
    }
    let degrees = Array2::from_diag(&graph.sum_axis(Axis(1)));
    let mut stream = Stream::new(1, &["gnmf"]);
    let [mut h, mut w] = [50, 20].map(|rows| Array2::from_shape_simple_fn((rows, 3), || stream.uniform()));
    let normalise = |h: &mut Array2<f64>, w: &mut Array2<f64>| {
        let lengths = w.pow2().sum_axis(Axis(0)).sqrt();
        (*h, *w) = (&*h * &lengths, &*w / &lengths);
    };
    normalise(&mut h, &mut w);
    for _ in 0..100 {
        h = &h * (x.dot(&w) + graph.dot(&h)) / (h.dot(&w.t().dot(&w)) + degrees.dot(&h));
        w = &w * x.t().dot(&h) / w.dot(&h.t().dot(&h));
    }
    let objective = (&x - h.dot(&w.t())).pow2().sum() + (&h * (degrees - graph).dot(&h)).sum();
    normalise(&mut h, &mut w);

    let fit = |updates: usize| {
        let settings =
            json!({ "rank": 3, "starts": 1, "weight": 100, "max_iterations": 100, "updates_per_pass": updates });
        model("gnmf", settings).fit(x.view().into_dyn(), 1).unwrap()
    };
    let exact = fit(1);
    assert!((&exact.codes - &h).iter().chain(&(basis_of(&exact) - &w)).all(|gap| gap.abs() < 1e-4));
    assert!((exact.summary.objective[99] / objective - 1.0).abs() < 0.01);
    let shared = fit(10).summary.objective;
    assert!(shared[99] < 1.02 * objective && shared.windows(2).all(|pair| pair[1] <= 1.001 * pair[0]), "{shared:?}");
}

#[test]
fn a_new_samples_code_meets_the_optimality_conditions_of_the_graphs_loss() {
    let (train, test) = (planted(50, 20, 4, 1), uniform((9, 20), 3));
    let fit = model("gnmf", json!({ "rank": 3, "weight": 0.001 })).fit(train.view().into_dyn(), 1).unwrap();
    let (basis, penalty) = (basis_of(&fit), take_matrix(&mut fit.model.arrays(), "penalty").unwrap());
    for (sample, code) in test.outer_iter().zip(encode(&*fit.model, &test).outer_iter()) {
        let neighbours = fit.codes.select(Axis(0), &by_distance(&train, sample)[..5]);
        let gradient =
            (basis.dot(&code) - sample).dot(&basis) + (&code - &neighbours).sum_axis(Axis(0)) * penalty.row(0);
        assert!(gradient.iter().zip(code).all(|(&slope, &entry)| slope > -1e-8 && (slope * entry).abs() < 1e-8));
    }
}

#[test]
fn results_depend_on_neither_units_nor_the_other_samples_and_stay_finite() {
    let samples = planted(30, 12, 3, 2);
    let plain = fit("gnmf", 3, &samples);
    assert_eq!(fit("gnmf", 3, &(&samples * 256.0)).codes, &plain.codes * 256.0);
    let last = samples.slice(s![29.., ..]).to_owned();
    assert_eq!(encode(&*plain.model, &last).row(0), encode(&*plain.model, &samples).row(29));
    for (count, value) in [(1, 1.0), (4, 0.0), (4, 1e-310), (9, 1e100)] {
        let fit = fit("gnmf", 1, &Array2::from_elem((count, 12), value));
        let unseen = encode(&*fit.model, &samples);
        assert!(fit.codes.iter().chain(&unseen).chain(&fit.summary.objective).all(|value| value.is_finite()));
    }
}

#[test]
fn a_file_whose_arrays_disagree_is_refused() {
    let mut arrays = fit("gnmf", 3, &planted(30, 12, 3, 2)).model.arrays();
    arrays.insert("embedding".into(), uniform((29, 3), 1).into_dyn());
    let refusal = model("gnmf", json!({})).restore(arrays, &[12]).err().unwrap();
    assert!(refusal.to_string().starts_with("`embedding` is 29x3"));
}
