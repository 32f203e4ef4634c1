//! What every baseline promises, whatever its input.

use ndarray::{Array2, Axis, s};
use serde_json::{Value, json};

use super::common::{FLAT_KINDS, close, digits, encode, fit, model, random};
use crate::model::kind::Encoding;
use crate::solve::stop::Ending;

#[test]
fn a_fit_repeats_and_only_the_stochastic_ones_heed_the_seed() {
    for kind in FLAT_KINDS {
        let codes = |seed| fit(kind, json!({"rank": [3]}), random(30, 12, 1).view(), seed).unwrap().codes;
        assert_eq!(codes(1).dim(), (30, 3), "{kind}");
        assert_eq!(codes(1), codes(1), "{kind}");
        assert_eq!(codes(1) != codes(2), kind.ends_with("map") && kind != "isomap" || kind == "autoencoder", "{kind}");
    }
}

#[test]
fn a_samples_code_is_the_same_in_training_in_any_batch_and_after_storage() {
    let (train, test) = (random(30, 12, 1), random(6, 12, 2));
    for kind in FLAT_KINDS {
        let fitted = fit(kind, json!({"rank": 3}), train.view(), 1).unwrap();
        assert!(close(&fitted.codes, &encode(&fitted, train.view())), "{kind}");
        let codes = encode(&fitted, test.view());
        assert!(close(&codes.select(Axis(0), &[5, 3]), &encode(&fitted, test.slice(s![3..;-2, ..]))), "{kind}");
        let restored = model(kind, json!({})).unwrap().restore(fitted.model.arrays(), &[3, 4]).unwrap();
        assert_eq!(restored.encode(test.view().into_dyn(), 1, Encoding::Together).unwrap().codes, codes, "{kind}");
    }
}

#[test]
fn the_papers_rank_is_algorithm_2s_on_the_uncentred_samples() {
    // The eigenvalues are 81, 16, 2.25 and 0.25: 97.5% in two, 99.7% in three.
    let mut samples = Array2::zeros((8, 6));
    samples.diag_mut().assign(&ndarray::array![9.0, 4.0, 1.5, 0.5, 0.0, 0.0]);
    for kind in FLAT_KINDS {
        assert_eq!(fit(kind, json!({"rank_rule": "total"}), samples.view(), 1).unwrap().summary.rank, [3], "{kind}");
        assert_eq!(
            fit(kind, json!({"rank_rule": "total", "energy": 0.97}), samples.view(), 1).unwrap().codes.ncols(),
            2,
            "{kind}"
        );
    }
}

#[test]
fn a_graph_in_two_parts_is_bridged_with_a_warning_and_both_stay_apart() {
    let mut samples = random(50, 6, 1);
    samples.slice_mut(s![25.., ..]).mapv_inplace(|value| value + 50.0);
    for kind in ["isomap", "lle", "laplacian", "umap"] {
        let fitted = fit(kind, json!({"rank": 1}), samples.view(), 1).unwrap();
        assert!(fitted.summary.warnings.iter().any(|warning| warning.contains("2 parts")), "{kind}");
        let mut order: Vec<usize> = (0..50).collect();
        order.sort_by(|&left, &right| fitted.codes[[left, 0]].total_cmp(&fitted.codes[[right, 0]]));
        assert!(order[..25].iter().all(|&point| point / 25 == order[0] / 25), "{kind}");
        assert!(fit(kind, json!({"rank": 1}), random(50, 6, 1).view(), 1).unwrap().summary.warnings.is_empty());
    }
}

#[test]
fn tiny_duplicated_and_mostly_black_samples_give_finite_codes() {
    let copies = |kinds: usize, count: usize| {
        random(kinds, 9, 1).select(Axis(0), &(0..count).map(|row| row % kinds).collect::<Vec<_>>())
    };
    let mut one_lit = Array2::zeros((30, 9));
    one_lit[[4, 4]] = 1.0;
    let (large, small) = (random(9, 4, 1) * 1e29, random(9, 4, 1) * 1e-29);
    let cases = [
        random(3, 1, 1),
        random(3, 120, 1),
        random(4, 2, 1),
        copies(2, 3),
        copies(2, 60),
        copies(9, 27),
        one_lit,
        large,
        small,
    ];
    for (case, samples) in cases.iter().enumerate() {
        let (count, length) = samples.dim();
        let mut unseen = random(3, length, 2) * samples.sum() / samples.len() as f64;
        unseen.row_mut(0).fill(0.0);
        for kind in FLAT_KINDS {
            for rank in [Value::Null, json!(length.min(count - 1))] {
                let context = format!("{kind}, case {case}, rank {rank}");
                let fitted = fit(kind, json!({"rank": rank}), samples.view(), 1).expect(&context);
                let restored =
                    model(kind, json!({})).unwrap().restore(fitted.model.arrays(), &[length]).expect(&context);
                let codes = restored.encode(unseen.view().into_dyn(), 1, Encoding::Together).expect(&context).codes;
                assert!(fitted.codes.iter().chain(&codes).all(|value| value.is_finite()), "{context}");
                assert!(fitted.codes.iter().any(|&value| value != 0.0), "{context}");
            }
        }
    }
}

#[test]
fn unusable_samples_and_settings_are_refused_with_the_cause() {
    let cases = [
        (json!({}), Array2::zeros((9, 4)), "alike"),
        (json!({}), Array2::ones((9, 4)), "alike"),
        (json!({}), random(2, 4, 1), "at least 3"),
        (json!({}), random(9, 4, 1) * 1e200, "rescale"),
        (json!({}), random(9, 4, 1) * 1e-200, "rescale"),
        (json!({"rank": 5}), random(9, 4, 1), "at most 4"),
        (json!({"rank": 4}), random(4, 9, 1), "at most 3"),
        (json!({"rank": 0}), random(9, 4, 1), "one whole number"),
        (json!({"rank": [2, 2]}), random(9, 4, 1), "one whole number"),
        (json!({"energy": 98}), random(9, 4, 1), "at most 1"),
        (json!({"rnak": 2}), random(9, 4, 1), "did you mean `rank`"),
    ];
    for kind in FLAT_KINDS {
        for (settings, samples, cause) in &cases {
            let message = fit(kind, settings.clone(), samples.view(), 1).err().expect(kind).to_string();
            assert!(message.contains(cause), "{kind}: {message}");
        }
        for key in model(kind, json!({})).unwrap().settings().keys() {
            assert!(model(kind, json!({key: -1})).err().expect(key).to_string().contains(key), "{kind}");
        }
    }
    assert!(model("isomap", json!({})).unwrap().check(&[8001, 8, 8]).is_err());
    assert!(model("autoencoder", json!({})).unwrap().check(&[50, 65, 64]).is_err());
}

#[test]
fn a_damaged_model_is_refused() {
    for kind in FLAT_KINDS {
        let extractor = model(kind, json!({"rank": 2})).unwrap();
        let arrays = extractor.fit(random(9, 6, 1).view().into_dyn(), 1).unwrap().model.arrays();
        assert!(extractor.restore(arrays.clone(), &[7]).is_err(), "{kind}");
        for (name, array) in &arrays {
            let taller = ndarray::concatenate![Axis(0), array.view(), array.view()];
            for damaged in [None, Some(array * f64::NAN), Some(taller)] {
                let mut arrays = arrays.clone();
                arrays.remove(name);
                arrays.extend(damaged.map(|array| (name.clone(), array)));
                assert!(extractor.restore(arrays, &[6]).is_err(), "{kind}, {name}");
            }
        }
    }
}

#[test]
fn laplacian_eigenmaps_keep_unseen_samples_among_the_training_ones_at_a_high_rank() {
    let data = digits();
    let reach = |least: f64| {
        let fitted = fit("laplacian", json!({"rank": 60, "min_eigenvalue": least}), data.train.view(), 1).unwrap();
        encode(&fitted, data.test.view()).pow2().sum() / fitted.codes.pow2().sum()
    };
    assert!(reach(0.1) < 2.0 && reach(0.0) > 20.0, "{} {}", reach(0.1), reach(0.0));
}

#[test]
fn features_beyond_the_rank_of_the_samples_are_zero_with_a_warning() {
    let samples = random(30, 2, 1).dot(&random(2, 16, 2));
    for kind in ["pca", "rpca", "ppca", "fa"] {
        let fitted = fit(kind, json!({"rank": 5}), samples.view(), 1).unwrap();
        let used = fitted.codes.columns().into_iter().filter(|feature| feature.std(0.0) > 0.0).count();
        assert!((2..5).contains(&used) && (used == 2 || kind == "rpca"), "{kind}: {used}");
        assert!(fitted.summary.warnings[0].contains(&format!("span only {used} dimensions")), "{kind}");
        assert!(fit(kind, json!({"rank": 2}), samples.view(), 1).unwrap().summary.warnings.is_empty(), "{kind}");
    }
}

#[test]
fn only_em_has_a_stop_rule_and_says_whether_it_was_met() {
    let train = digits().train;
    let ending = |kind, settings| fit(kind, settings, train.slice(s![..40, ..]), 1).unwrap().summary.ending;
    assert_eq!(ending("fa", json!({"rank": 2, "max_iterations": 2})), Ending::Capped);
    for kind in FLAT_KINDS {
        let expected = if ["ppca", "fa"].contains(&kind) { Ending::Converged } else { Ending::Fixed };
        assert_eq!(ending(kind, json!({"rank": 1})), expected, "{kind}");
    }
}
