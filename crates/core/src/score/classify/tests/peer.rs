//! Agreement with scikit-learn on noisy digits. `scripts/bench/classifier_figures.py` computes its side.

use ndarray::{Array2, s};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{configured, outcome};
use crate::score::classify::mlp::{Layer, Mlp, Network};
use crate::score::classify::svm::Svm;
use crate::score::classify::{Predictor, Queries, Training, accuracy};

fn figure<T: DeserializeOwned>(name: &str) -> T {
    let mut all: Value = serde_json::from_str(include_str!("scikit-learn.json")).unwrap();
    serde_json::from_value(all[name].take()).unwrap()
}

fn scatter(shape: (usize, usize)) -> Array2<f64> {
    let value = |index: u64| (index * index * 7919 % 100_003) as f64 / 100_003.0 - 0.5;
    Array2::from_shape_fn(shape, |(row, column)| value((row * shape.1 + column) as u64))
}

fn text(classes: &[usize]) -> String {
    classes.iter().map(usize::to_string).collect()
}

struct Digits {
    train: Array2<f64>,
    labels: Vec<usize>,
    test: Array2<f64>,
    truth: Vec<usize>,
}

impl Digits {
    /// The noise leaves no two distances equal, and makes the classifiers err often enough to tell them apart.
    fn new(scale: f64) -> Self {
        let digits = smartcore::dataset::digits::load_dataset();
        let pixels = Array2::from_shape_vec((digits.num_samples, 64), digits.data).unwrap().mapv(f64::from);
        let images = (&pixels / 16.0 + scatter(pixels.dim())) * scale;
        let [(train, labels), (test, truth)] = [100..200, 1000..1200].map(|rows| {
            let labels = digits.target[rows.clone()].iter().map(|&label| label as usize).collect();
            (images.slice(s![rows, ..]).to_owned(), labels)
        });
        Self { train, labels, test, truth }
    }

    fn outcome(&self, kind: &str, settings: Value) -> (String, Vec<usize>) {
        outcome(kind, settings, &self.train, &self.labels, &self.test).unwrap()
    }
}

#[test]
fn the_folds_are_those_that_scikit_learn_was_given() {
    let digits = Digits::new(1.0);
    let folds = Svm::default().folds(&Training::new(digits.train.view(), &digits.labels, 1));
    assert_eq!(text(&folds.of_sample), figure::<String>("folds"));
}

#[test]
fn knn_predicts_and_chooses_k_as_scikit_learn_does() {
    let (digits, expected) = (Digits::new(1.0), figure::<[String; 10]>("knn"));
    for k in 1..=10 {
        assert_eq!(text(&digits.outcome("knn", json!({"min_k": k, "max_k": k})).1), expected[k - 1], "k = {k}");
    }
    assert_eq!(digits.outcome("knn", json!({})).0, format!("k={}", figure::<usize>("knn best")));
}

#[test]
fn the_svm_scores_chooses_and_predicts_as_scikit_learn_does() {
    for (name, scale) in [("svm large", 1.0), ("svm small", 1.0 / 32.0)] {
        let (digits, svm) = (Digits::new(scale), Svm::default());
        let training = Training::new(digits.train.view(), &digits.labels, 1);
        let grids = [("first", svm.first_grid()), ("second", svm.second_grid(svm.tune(&training)[0]))];
        for (stage, [log2_c, log2_gamma]) in grids {
            let points = log2_c.iter().flat_map(|&c| log2_gamma.iter().map(move |&gamma| (c, gamma)));
            for ((c, gamma), mistakes) in points.zip(figure::<Vec<usize>>(&format!("{name} {stage} mistakes"))) {
                // Beyond this the kernel is below 1e-7 between most images, and rounding decides the votes.
                if gamma.exp2() * scale * scale <= 1.0 {
                    assert_eq!(svm.search(&training, &[c], &[gamma]).cost, mistakes, "{name}: 2^{c}, 2^{gamma}");
                }
            }
        }
        let (tuned, predicted) = digits.outcome("svm", json!({}));
        assert_eq!(tuned, figure::<String>(&format!("{name} tuned")));
        assert_eq!(text(&predicted), figure::<String>(name));
    }
}

#[test]
fn the_mlp_takes_the_steps_of_scikit_learn_with_fewer_and_with_more_samples_than_features() {
    let digits = Digits::new(1.0);
    let layer =
        |shape: (usize, usize)| Layer { weights: scatter(shape) / 4.0, biases: &scatter((1, shape.1)).row(0) / 4.0 };
    let start = Network([(64, 100), (100, 10)].map(layer));
    for (count, precision, tolerance) in
        [(40, "double", 1e-9), (100, "double", 1e-9), (40, "single", 1e-4), (100, "single", 1e-4)]
    {
        let training = Training::new(digits.train.slice(s![..count, ..]), &digits.labels[..count], 1);
        let fit = |steps: usize| {
            configured::<Mlp>(json!({"max_iterations": steps, "precision": precision})).fit(&training, &start)
        };
        let gap = fit(8).1.value / figure::<f64>(&format!("mlp {count} early loss")) - 1.0;
        assert!(gap.abs() < tolerance, "{count} samples in {precision}: {gap}");
        let (network, outcome) = fit(200);
        assert_eq!(outcome.iterations, figure::<usize>(&format!("mlp {count} iterations")));
        let predicted = network.predict(&Queries::new(&training, digits.test.view())).unwrap();
        assert_eq!(text(&predicted), figure::<String>(&format!("mlp {count}")));
    }
}

#[test]
fn logistic_regression_predicts_as_scikit_learn_does_at_any_scale() {
    for scale in [1.0, 1e-4] {
        assert_eq!(text(&Digits::new(scale).outcome("logistic", json!({})).1), figure::<String>("logistic"));
    }
}

/// Four copies of each feature share its weight, which is the same as a quarter of the penalty.
#[test]
fn logistic_regression_on_more_features_than_samples_predicts_as_scikit_learn_does() {
    let narrow = Digits::new(1.0);
    let [train, test] = [&narrow.train, &narrow.test]
        .map(|features| ndarray::concatenate(ndarray::Axis(1), &[features.view(); 4]).unwrap());
    let predicted = Digits { train, test, ..narrow }.outcome("logistic", json!({"penalty": 4})).1;
    assert_eq!(text(&predicted), figure::<String>("logistic"));
}

#[test]
fn a_forest_does_far_better_than_one_of_its_trees() {
    let digits = Digits::new(1.0);
    let score = |trees: usize| accuracy(&digits.outcome("forest", json!({"trees": trees})).1, &digits.truth);
    assert!(score(100) > score(1) + 0.2, "{} against {}", score(100), score(1));
}
