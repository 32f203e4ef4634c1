//! What holds for every classifier.

mod peer;

use ndarray::{Array2, Axis, array, s};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::folds::{Folds, Scoring, Validation};
use super::*;
use crate::random::Stream;

/// Points around a random centre for each class, with `sizes` points in the classes, in a random order.
pub fn clusters(stream: &mut Stream, sizes: &[usize], width: usize, spread: f64) -> (Array2<f64>, Vec<usize>) {
    let centres = Array2::from_shape_simple_fn((sizes.len(), width), || stream.normal());
    let mut labels: Vec<usize> = sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).collect();
    stream.shuffle(&mut labels);
    (centres.select(Axis(0), &labels).mapv(|value| value + spread * stream.normal()), labels)
}

pub fn configured<T: Default + Serialize + DeserializeOwned>(settings: Value) -> T {
    crate::settings::parse(settings.as_object().unwrap()).unwrap()
}

/// What was tuned, and the predictions for `test`.
fn outcome(
    kind: &str,
    settings: Value,
    train: &Array2<f64>,
    labels: &[usize],
    test: &Array2<f64>,
) -> Result<(String, Vec<usize>)> {
    let training = Training::new(train.view(), labels, 1);
    let trained = build(kind, settings.as_object().unwrap())?.train(&training)?;
    Ok((trained.tuned, trained.predictor.predict(&Queries::new(&training, test.view()))?))
}

fn predictions(kind: &str, train: &Array2<f64>, labels: &[usize], test: &Array2<f64>) -> Result<Vec<usize>> {
    Ok(outcome(kind, json!({}), train, labels, test)?.1)
}

fn separate_classes() -> (Array2<f64>, Vec<usize>) {
    clusters(&mut Stream::new(1, &[]), &[6, 6, 6], 20, 0.05)
}

#[test]
fn separate_classes_are_learned_despite_duplicates_constant_features_and_a_class_of_black_images() {
    for (classes, width) in [(2, 5), (3, 5), (3, 40)] {
        let (mut features, labels) = clusters(&mut Stream::new(2, &[]), &vec![6; classes], width, 0.0);
        features.slice_mut(s![.., ..2]).fill(0.0);
        features.outer_iter_mut().zip(&labels).filter(|(_, label)| **label == 1).for_each(|(mut row, _)| row.fill(0.0));
        features.column_mut(0).fill(0.3);
        for kind in kinds() {
            assert_eq!(predictions(kind, &features, &labels, &features).unwrap(), labels, "{kind}");
        }
    }
}

#[test]
fn images_that_are_all_alike_go_to_the_largest_class() {
    let labels = [1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 2, 2, 2];
    for (kind, value) in kinds().flat_map(|kind| [(kind, 0.0), (kind, 0.7)]) {
        for width in [1, 30] {
            let features = Array2::from_elem((labels.len(), width), value);
            assert_eq!(predictions(kind, &features, &labels, &features).unwrap(), [1; 15], "{kind}, {value}, {width}");
        }
    }
}

#[test]
fn extreme_scales_give_a_class_for_every_image() {
    let (features, labels) = separate_classes();
    for (kind, scale) in kinds().flat_map(|kind| [1e-310, 1e-30, 1e6, 1e30, 1e300].map(|scale| (kind, scale))) {
        let scaled = &features * scale;
        for (train, test) in [(&scaled, &scaled), (&scaled, &features), (&features, &scaled)] {
            let predicted = predictions(kind, train, &labels, test).unwrap();
            assert!(predicted.len() == labels.len() && predicted.iter().all(|&class| class < 3), "{kind}, {scale}");
        }
    }
}

#[test]
fn knn_ignores_the_scale_and_a_large_common_offset() {
    let (features, labels) = separate_classes();
    for moved in [&features * 1e-200, &features * 1e200, &features + 1e12] {
        assert_eq!(predictions("knn", &moved, &labels, &moved).unwrap(), labels);
    }
}

#[test]
fn predictions_depend_on_neither_memory_order_nor_blocks() {
    let (features, labels) = clusters(&mut Stream::new(3, &[]), &[9, 7, 8], 12, 2.0);
    let test = clusters(&mut Stream::new(4, &[]), &[30], 12, 2.0).0;
    let by_columns = |matrix: &Array2<f64>| matrix.t().as_standard_layout().into_owned().reversed_axes();
    for kind in kinds() {
        let whole = predictions(kind, &features, &labels, &test).unwrap();
        assert_eq!(predictions(kind, &by_columns(&features), &labels, &by_columns(&test)).unwrap(), whole, "{kind}");
        assert_eq!(predictions(kind, &features, &labels, &test.slice(s![29.., ..]).to_owned()).unwrap(), whole[29..]);
    }
}

#[test]
fn a_class_too_small_for_the_folds_is_refused_with_remedies_that_work() {
    let (features, labels) = clusters(&mut Stream::new(1, &[]), &[4, 2, 4], 8, 0.05);
    for kind in ["knn", "svm"] {
        let message = predictions(kind, &features, &labels, &features).unwrap_err().to_string();
        assert!(message.contains("class 2 of 3 is too small for 3 folds") && message.contains("`folds`"), "{message}");
        assert_eq!(outcome(kind, json!({"folds": 2}), &features, &labels, &features).unwrap().1, labels);
    }
    assert_eq!(predictions("mlp", &features, &labels, &features).unwrap(), labels);
}

#[test]
fn unusable_features_are_refused_with_their_cause() {
    let (features, labels) = separate_classes();
    let mut damaged = features.clone();
    damaged[(4, 2)] = f64::NAN;
    let (narrow, empty) = (features.slice(s![.., 1..]).to_owned(), Array2::zeros((18, 0)));
    for kind in kinds() {
        for (train, labels, test, cause) in [
            (&damaged, &labels[..], &features, "training image 5"),
            (&features, &labels, &damaged, "test image 5"),
            (&features, &labels, &narrow, "19 features for a test image and 20"),
            (&features, &labels[1..], &features, "for 17 images"),
            (&empty, &labels, &empty, "at least one column"),
            (&features, &[0; 18], &features, "at least 2 classes"),
        ] {
            let message = predictions(kind, train, labels, test).unwrap_err().to_string();
            assert!(message.contains(cause), "{kind}: {message}");
        }
    }
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    for (kind, key, value) in [
        ("knn", "max_k", json!(0)),
        ("knn", "min_k", json!(11)),
        ("knn", "folds", json!(1)),
        ("svm", "log2_c", json!([7, -7])),
        ("svm", "refine_points", json!(1)),
        ("svm", "gama", json!(1)),
        ("mlp", "hidden", json!(0)),
        ("mlp", "precision", json!("half")),
        ("logistic", "penalty", json!(0)),
        ("forest", "trees", json!(0)),
    ] {
        let refusal = build(kind, json!({key: value}).as_object().unwrap()).err();
        assert!(matches!(refusal, Some(Error::Setting { key: named, .. }) if named == key), "{kind}, {key}");
    }
    assert!(build("smv", &Settings::new()).err().unwrap().to_string().contains("did you mean `svm`?"));
}

#[test]
fn a_tied_vote_goes_where_the_setting_says() {
    let (train, labels) = (array![[0.0], [-5.0], [-6.0], [1.0], [5.0], [6.0]], [0, 0, 0, 1, 1, 1]);
    for (rule, winner) in [("lowest", 0), ("nearest", 1)] {
        let settings = json!({"min_k": 2, "max_k": 2, "tied_vote": rule});
        assert_eq!(outcome("knn", settings, &train, &labels, &array![[0.9]]).unwrap().1, [winner]);
    }
}

#[test]
fn folds_share_out_every_class_evenly_and_weigh_alike_under_mean_scoring() {
    let mut stream = Stream::new(5, &[]);
    for seed in 0..50 {
        let count = 2 + stream.below(4);
        let sizes: Vec<usize> = (0..4).map(|_| count + stream.below(7)).collect();
        let (_, labels) = clusters(&mut stream, &sizes, 1, 1.0);
        let validation = Validation { folds: count, scoring: Scoring::Mean, ..Validation::default() };
        let folds = Folds::draw(&labels, &Vec::from_iter(0..labels.len()), seed, &validation);
        let (mut shares, mut weights) = (Array2::<usize>::zeros((4, count)), vec![0; count]);
        for (sample, &fold) in folds.of_sample.iter().enumerate() {
            shares[(labels[sample], fold)] += 1;
            weights[fold] += folds.costs[sample];
        }
        assert!(shares.indexed_iter().all(|((class, _), share)| (share * count).abs_diff(sizes[class]) < count));
        assert!(weights.iter().all(|&weight| weight == weights[0]), "{weights:?}");
    }
}

#[test]
fn copies_share_a_fold_and_every_classifier_learns_from_fewer_images_than_folds() {
    let (labels, groups) =
        (Vec::from_iter((0..36).map(|sample| sample % 2)), Vec::from_iter((0..36).map(|sample| sample % 12)));
    let folds = Folds::draw(&labels, &groups, 1, &Validation::default());
    assert!((0..36).all(|sample| folds.of_sample[sample] == folds.of_sample[sample % 12]));
    assert!((0..3).all(|fold| folds.outside(fold).len() == 24));

    let features = Array2::from_shape_fn((36, 2), |(sample, _)| labels[sample] as f64);
    for kind in kinds() {
        let classifier = build(kind, &Settings::new()).unwrap();
        let training = Training::new(features.view(), &labels, 1).grouped(&labels);
        let predicted =
            classifier.train(&training).unwrap().predictor.predict(&Queries::new(&training, features.view()));
        assert_eq!(predicted.unwrap(), labels, "{kind}");
        assert!(classifier.train(&Training::new(features.view(), &labels, 1).grouped(&[0; 36])).is_err());
    }
}
