//! Quick forms of `scripts/compare_baselines.py`. The expected figures are those of scikit-learn 1.9.1, umap-learn
//! 0.6.1, trimap 1.2.0 and pacmap 0.9.1 on [`digits`]; the stochastic ones are means over three seeds.

use ndarray::{Array2, s};
use serde_json::json;

use super::common::{digits, encode, fit, trustworthiness};
use crate::neighbours::search::nearest;
use crate::tensor::distance::squared_distances;

/// Two distances and the mean of all: figures that no rotation or change of sign alters.
fn distances(codes: &Array2<f64>) -> [f64; 3] {
    let all = squared_distances(codes.view(), codes.view()).sqrt();
    [all[[0, 1]], all[[2, 199]], all.sum() / (200.0 * 199.0)]
}

#[test]
fn training_and_test_distances_match_scikit_learns() {
    let data = digits();
    let cases = [
        ("ppca", 1e-6, [4.41269488, 4.30022098, 2.95862294], [4.26950648, 3.37159628, 2.73263845]),
        ("fa", 1e-2, [4.04977248, 4.31748712, 2.92769717], [3.96898632, 3.06200553, 2.6670512]),
        ("isomap", 1e-6, [7.10337315, 5.98376233, 5.23386304], [7.74209546, 6.0292593, 5.23481378]),
        ("lle", 1e-6, [0.296340513, 0.24390463, 0.210773701], [0.295191259, 0.248799188, 0.182892426]),
        ("laplacian", 1e-6, [0.06324769, 0.0476819639, 0.049083528], [0.0761673679, 0.0667299142, 0.0464614155]),
    ];
    for (kind, tolerance, train, test) in cases {
        let fitted = fit(kind, json!({"rank": 5}), data.train.view(), 1).unwrap();
        let ours = [distances(&fitted.codes), distances(&encode(&fitted, data.test.view()))].concat();
        for (ours, theirs) in ours.into_iter().zip([train, test].concat()) {
            assert!((ours / theirs - 1.0).abs() < tolerance, "{kind}: {ours} against {theirs}");
        }
    }
}

#[test]
fn factor_analysis_climbs_to_scikit_learns_likelihood() {
    let losses = fit("fa", json!({"rank": 5}), digits().train.view(), 1).unwrap().summary.objective;
    assert!(losses.windows(2).all(|pair| pair[1] <= pair[0]));
    assert!((losses.last().unwrap() + 77.9378).abs() < 0.01, "{losses:?}");
}

/// UMAP's loss, which needs its graph, is compared in its own file.
#[test]
fn layouts_match_their_packages_in_trustworthiness_loss_and_accuracy() {
    let data = digits();
    let cases = [
        ("umap", 2, 0.9889, None, Some(0.85)),
        ("umap", 10, 0.9918, None, Some(0.875)),
        ("trimap", 2, 0.9876, Some(0.0422), None),
        ("trimap", 10, 0.9884, Some(0.0423), None),
        ("pacmap", 2, 0.9834, Some(394.3), Some(0.8333)),
        ("pacmap", 10, 0.9831, Some(392.8), Some(0.8433)),
    ];
    for (kind, rank, peer_trust, peer_loss, peer_accuracy) in cases {
        let [mut trust, mut loss, mut accuracy] = [0.0; 3];
        for seed in 1..=3 {
            let fitted = fit(kind, json!({"rank": rank}), data.train.view(), seed).unwrap();
            trust += trustworthiness(data.train.view(), fitted.codes.view()) / 3.0;
            loss += fitted.summary.objective.last().unwrap() / 3.0;
            let votes = nearest(fitted.codes.view(), encode(&fitted, data.test.view()).view(), 1);
            let right =
                votes.iter().zip(&data.labels[200..]).filter(|(vote, label)| data.labels[vote[0].index] == **label);
            accuracy += right.count() as f64 / 600.0;
        }
        let figures = format!("{kind} in {rank} dimensions: {trust}, {loss}, {accuracy}");
        assert!((trust - peer_trust).abs() < 0.02, "{figures}");
        assert!(peer_loss.is_none_or(|peer: f64| (loss / peer - 1.0).abs() < 0.1), "{figures}");
        // trimap cannot transform, so ours must reach what the other two packages do.
        assert!(peer_accuracy.map_or(accuracy > 0.85, |peer: f64| (accuracy - peer).abs() < 0.05), "{figures}");
    }
}

#[test]
fn the_autoencoder_rebuilds_about_as_well_as_pca() {
    // Squared error an image with five components; the mean image alone leaves 4.615.
    const PCA: f64 = 1.700;
    let data = digits();
    let fitted = fit("autoencoder", json!({"rank": 5, "batch_size": 10}), data.train.view(), 1).unwrap();
    let error = (fitted.model.reconstruct(fitted.codes.view()).unwrap() - &data.train).pow2().sum() / 200.0;
    assert!(error < 1.25 * PCA, "{error}");
    assert!((fitted.summary.objective.last().unwrap() / error - 1.0).abs() < 0.05);
}

#[test]
fn isomap_unrolls_a_half_circle_to_its_length() {
    let angle = |point: usize| std::f64::consts::PI * point as f64 / 100.0;
    let arc = Array2::from_shape_fn((101, 2), |(point, axis)| 1.0 + [angle(point).cos(), angle(point).sin()][axis]);
    let fitted = fit("isomap", json!({"rank": 1, "neighbours": 2}), arc.slice(s![..;2, ..]), 1).unwrap();
    let line = encode(&fitted, arc.view());
    for point in 0..101 {
        assert!(((line[[point, 0]] - line[[0, 0]]).abs() - angle(point)).abs() < 2e-3);
    }
}
