//! The features of unseen samples: under `encoding = "alone"`, and by the toolbox's formulas.

use ndarray::{Array2, ArrayView2, Axis, array, concatenate, s};
use serde_json::json;

use super::common::{FLAT_KINDS, close, digits, encode, fit, model, random};
use crate::model::kind::{Encoding, Fit};

fn alone(fit: &Fit, samples: ArrayView2<f64>, seed: u64) -> Array2<f64> {
    fit.model.encode(samples.into_dyn(), seed, Encoding::Alone).unwrap().codes
}

/// 60 digits, and the first four of them again.
fn with_twins() -> Array2<f64> {
    let train = digits().train;
    concatenate![Axis(0), train.slice(s![..60, ..]), train.slice(s![..4, ..])]
}

#[test]
fn alone_a_sample_has_the_same_features_in_any_batch_and_under_any_seed() {
    let train = with_twins();
    let batch = concatenate![Axis(0), train.slice(s![..4, ..]), digits().train.slice(s![60..90, ..])];
    for kind in FLAT_KINDS {
        let fitted = fit(kind, json!({"rank": 3}), train.view(), 1).unwrap();
        let singles: Vec<_> = batch.axis_chunks_iter(Axis(0), 1).map(|row| alone(&fitted, row, 2)).collect();
        for (single, row) in singles.iter().zip(alone(&fitted, batch.view(), 1).outer_iter()) {
            assert!((single - &row).iter().all(|gap| gap.abs() < 1e-9), "{kind}");
        }
    }
}

#[test]
fn alone_a_near_copy_lands_beside_its_original() {
    let train = with_twins();
    let copies = &train + random(64, 64, 1) * 0.001;
    for kind in FLAT_KINDS {
        let fitted = fit(kind, json!({"rank": 5}), train.view(), 1).unwrap();
        let originals = alone(&fitted, train.view(), 1);
        assert!(close(&originals.slice(s![4..60, ..]).to_owned(), &fitted.codes.slice(s![4..60, ..]).to_owned()));
        let spread = originals.var_axis(Axis(0), 0.0).sum().sqrt();
        let gaps = (alone(&fitted, copies.view(), 1) - originals).pow2().sum_axis(Axis(1)).sqrt();
        assert!(gaps.iter().all(|&gap| gap < 0.03 * spread), "{kind}: {}", gaps / spread);
    }
}

#[test]
fn alone_a_sample_that_is_no_near_copy_keeps_the_methods_own_map() {
    let (train, test) = (random(40, 64, 1), random(5, 64, 2));
    for kind in ["lle", "laplacian", "trimap"] {
        let fitted = fit(kind, json!({"rank": 3}), train.view(), 1).unwrap();
        assert!(close(&encode(&fitted, test.view()), &alone(&fitted, test.view(), 1)), "{kind}");
    }
}

#[test]
fn the_toolbox_projects_on_the_loadings() {
    let (train, test) = (random(30, 8, 1), random(5, 8, 2));
    let centred = &test - train.mean_axis(Axis(0)).unwrap();
    let [ppca, fa] = ["ppca", "fa"].map(|kind| {
        let fitted = fit(kind, json!({"rank": 3, "mapping": "toolbox"}), train.view(), 1).unwrap();
        assert!(fitted.model.reconstruct(fitted.codes.view()).is_none());
        let loadings: Array2<f64> = fitted.model.arrays()["loadings"].clone().into_dimensionality().unwrap();
        (encode(&fitted, test.view()), loadings)
    });
    assert!(close(&fa.0, &centred.dot(&fa.1)));
    // The normal equations of least squares.
    assert!(close(&ppca.0.dot(&ppca.1.t()).dot(&ppca.1), &centred.dot(&ppca.1)));
}

#[test]
fn the_toolbox_skips_the_nearest_neighbour_in_lle() {
    let train = array![[0.0], [1.0], [3.0], [6.0]];
    let fitted = fit("lle", json!({"rank": 1, "neighbours": 1, "mapping": "toolbox"}), train.view(), 1).unwrap();
    assert!(close(&encode(&fitted, array![[1.2], [5.0]].view()), &fitted.codes.select(Axis(0), &[0, 2])));
}

#[test]
fn the_toolbox_extends_laplacian_eigenmaps_in_units_of_the_longest_edge_or_in_the_samples_own() {
    // All three are joined, and the longest edge is 3.
    let train = array![[0.0], [1.0], [3.0]];
    let weights = array![[0.0, 1.0, 9.0], [1.0, 0.0, 4.0], [9.0, 4.0, 0.0]].mapv(|square: f64| (-square / 18.0).exp());
    let plain = json!({"rank": 1, "mapping": "toolbox"});
    // A model file from before the setting keeps its features.
    let known = model("laplacian", plain.clone()).unwrap().settings();
    let stored = json!(crate::model::migrate::completed(plain.as_object().unwrap(), &known));
    for (settings, width) in [(plain, 18.0), (stored, 2.0)] {
        let fitted = fit("laplacian", settings.clone(), train.view(), 1).unwrap();
        let kernel = array![[25.0, 16.0, 4.0]].mapv(|square: f64| (-square / width).exp());
        let expected = (&kernel / ((weights.sum_axis(Axis(0)) - 1.0) * kernel.sum()).sqrt()).dot(&fitted.codes);
        let restored = model("laplacian", settings).unwrap().restore(fitted.model.arrays(), &[1]).unwrap();
        let codes = restored.encode(array![[5.0]].view().into_dyn(), 1, Encoding::Together).unwrap().codes;
        assert!(close(&expected, &codes), "{codes} against {expected}");
    }
}

#[test]
fn em_from_random_loadings_reaches_the_closed_form_optimum_on_axes_of_its_own() {
    let train = random(60, 6, 1) * array![9.0, 5.0, 1.0, 1.0, 1.0, 1.0];
    let run = |start: &str, seed| {
        let settings = json!({"rank": 2, "start": start, "max_iterations": 5000, "tolerance": 1e-12});
        fit("ppca", settings, train.view(), seed).unwrap()
    };
    let (exact, drawn) = (run("svd", 1), run("random", 1));
    assert!((exact.summary.objective.last().unwrap() - drawn.summary.objective.last().unwrap()).abs() < 1e-8);
    assert!(!close(&drawn.codes.abs(), &exact.codes.abs()) && !close(&drawn.codes, &run("random", 2).codes));
}
