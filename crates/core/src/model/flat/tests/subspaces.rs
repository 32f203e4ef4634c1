//! `pca`, `hooi` and `rpca`.

use ndarray::{Array2, ArrayView2, Axis, s};
use serde_json::{Value, json};

use super::common::{close, digits, encode, fit, model, random};
use crate::model::kind::{Encoding, Fit};
use crate::solve::stop::Ending;
use crate::{Model, Params, Transformer};

fn fit_shaped(kind: &str, settings: Value, samples: ArrayView2<f64>, shape: &[usize]) -> Fit {
    let samples = samples.to_shape([&[samples.nrows()], shape].concat()).unwrap();
    model(kind, settings).unwrap().fit(samples.view(), 1).unwrap()
}

fn rebuilt(fit: &Fit, codes: &Array2<f64>) -> Array2<f64> {
    fit.model.reconstruct(codes.view()).unwrap()
}

/// The figures are three entries of the reconstruction and its distance from the samples, by scikit-learn 1.9.1's
/// `PCA`, TensorLy 0.10's `partial_tucker` and pyrpca 1.0.1.
#[test]
fn reconstructions_match_the_peers() {
    let train = digits().train;
    let cases: [(_, _, _, &[usize], _); 5] = [
        ("pca", json!(5), 200, &[64], [0.98617206, 0.3871011, 0.09153403, 18.43983786]),
        ("hooi", json!([4, 3]), 200, &[8, 8], [0.7826425, 0.52338805, 0.04092082, 16.58451951]),
        ("hooi", json!([3, 1, 4]), 200, &[4, 2, 8], [0.63121048, 0.23593542, 0.0782124, 18.9935876]),
        ("rpca", Value::Null, 200, &[64], [0.80806895, 0.37948861, 0.00033243, 14.04154509]),
        ("rpca", Value::Null, 40, &[64], [0.76703218, 0.61473432, 0.00033245, 7.48234909]),
    ];
    for (kind, rank, count, shape, theirs) in cases {
        let samples = train.slice(s![..count, ..]);
        let fitted = fit_shaped(kind, json!({"rank": rank}), samples, shape);
        let rebuilt = rebuilt(&fitted, &fitted.codes);
        let error = (&rebuilt - &samples).pow2().sum();
        let ours = [rebuilt[[0, 10]], rebuilt[[17, 27]], rebuilt[[39, 44]], error.sqrt()];
        assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5), "{kind}: {ours:?}");
        assert!(kind != "hooi" || (fitted.summary.objective.last().unwrap() / error - 1.0).abs() < 1e-9);
    }
}

#[test]
fn rpca_removes_gross_errors_from_training_and_unseen_samples() {
    let clean = random(130, 3, 1).dot(&random(3, 80, 2));
    let hit = &clean + random(130, 80, 3).mapv(|chance| if chance < 0.05 { 5.0 } else { 0.0 });
    let fitted = fit("rpca", json!({}), hit.slice(s![..100, ..]), 1).unwrap();
    assert_eq!(fitted.summary.rank, [3]);
    assert!((rebuilt(&fitted, &fitted.codes) - clean.slice(s![..100, ..])).iter().all(|gap| gap.abs() < 1e-4));
    assert!((rebuilt(&fitted, &encode(&fitted, hit.view())) - clean).iter().all(|gap| gap.abs() < 1e-4));
}

#[test]
fn rpca_encodes_its_training_samples_as_it_fitted_them() {
    let train = digits().train;
    for rank in [Value::Null, json!(5)] {
        let fitted = fit("rpca", json!({"rank": rank}), train.view(), 1).unwrap();
        let gap = (encode(&fitted, train.view()) - &fitted.codes).pow2().sum() / fitted.codes.pow2().sum();
        assert!(gap.sqrt() < 0.02, "{gap}");
    }
}

#[test]
fn a_cap_on_iterations_is_reported() {
    let (train, shape) = (random(30, 12, 1), [3, 4]);
    for (kind, ending) in [("hooi", Ending::Converged), ("rpca", Ending::Converged), ("pca", Ending::Fixed)] {
        assert_eq!(fit_shaped(kind, json!({"rank": 2}), train.view(), &shape).summary.ending, ending, "{kind}");
    }
    let capped = |kind| fit_shaped(kind, json!({"rank": 2, "max_iterations": 2}), train.view(), &shape);
    assert_eq!(["hooi", "rpca"].map(|kind| capped(kind).summary.ending), [Ending::Capped; 2]);
    let ending = |fitted: Fit| fitted.model.encode(train.view().into_dyn(), 1, Encoding::Alone).unwrap().ending;
    assert_eq!(ending(capped("rpca")), Ending::Capped);
    assert_eq!(ending(fit_shaped("rpca", json!({}), train.view(), &shape)), Ending::Converged);
}

#[test]
fn features_are_the_same_in_any_batch_and_after_storage() {
    let images = |count, seed| random(count, 12, seed).into_shape_with_order((count, 3, 4)).unwrap();
    let (train, test, folder) = (images(30, 1), images(150, 2), tempfile::tempdir().unwrap());
    for kind in ["pca", "hooi", "rpca"] {
        let model = Model::fit(&Params::new(kind).set("rank", 2), &train).unwrap();
        model.save(folder.path().join("model.npz")).unwrap();
        let loaded = Model::load(folder.path().join("model.npz")).unwrap();
        let (features, few) = (model.transform(&test).unwrap(), test.select(Axis(0), &[140, 3]));
        assert!(close(&features.select(Axis(0), &[140, 3]), &loaded.transform(&few).unwrap()), "{kind}");
        assert_eq!(model.reconstruct(&test).unwrap(), loaded.reconstruct(&test).unwrap(), "{kind}");
    }
}

#[test]
fn the_unit_of_the_values_is_of_no_account() {
    let samples = random(20, 12, 1);
    for (kind, unit) in [("hooi", 1e-200), ("hooi", 1e99), ("rpca", 1e-200), ("rpca", 1e99)] {
        let [plain, scaled] = [1.0, unit].map(|unit| {
            let samples = &samples * unit;
            let fitted = fit_shaped(kind, json!({"rank": 2}), samples.view(), &[3, 4]);
            rebuilt(&fitted, &encode(&fitted, samples.view())) / unit
        });
        assert!(close(&plain, &scaled), "{kind}, {unit}");
    }
}

#[test]
fn hooi_takes_a_side_that_is_far_longer_than_the_rest() {
    let samples = random(4, 1, 1).dot(&random(1, 60_000, 2));
    let fitted = fit_shaped("hooi", json!({"rank": 2}), samples.view(), &[2, 30_000]);
    assert!(close(&samples, &rebuilt(&fitted, &fitted.codes)));
}

#[test]
fn unusable_samples_settings_and_files_are_refused() {
    let refusal =
        |kind, settings, samples: Array2<f64>| fit(kind, settings, samples.view(), 1).err().unwrap().to_string();
    assert!(refusal("hooi", json!({}), random(5, 4, 1)).contains("two or more modes"));
    assert!(refusal("rpca", json!({}), Array2::zeros((5, 4))).contains("zero"));
    assert!(refusal("rpca", json!({"rank": 5}), random(5, 4, 1)).contains("at most 4"));
    assert!(refusal("rpca", json!({"sparsity": 0.01}), random(5, 4, 1)).contains("raise `sparsity`"));
    for kind in ["hooi", "rpca"] {
        let unfitted = model(kind, json!({})).unwrap();
        for key in unfitted.settings().keys() {
            assert!(model(kind, json!({key: -1})).err().expect(key).to_string().contains(key), "{kind}");
        }
        let arrays = fit_shaped(kind, json!({}), random(9, 6, 1).view(), &[2, 3]).model.arrays();
        assert!(unfitted.restore(arrays.clone(), &[2, 4]).is_err(), "{kind}");
        for (name, array) in &arrays {
            for damaged in [None, Some(array * -1e9), Some(ndarray::concatenate![Axis(0), array.view(), array.view()])]
            {
                let mut arrays = arrays.clone();
                arrays.remove(name);
                arrays.extend(damaged.map(|array| (name.clone(), array)));
                assert!(unfitted.restore(arrays, &[2, 3]).is_err(), "{kind}, {name}");
            }
        }
    }
}
