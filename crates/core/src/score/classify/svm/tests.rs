use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem};
use ndarray::{Array2, ArrayView1};
use serde_json::json;

use super::*;
use crate::random::Stream;
use crate::score::classify::tests::{clusters, configured};
use crate::score::classify::{Predictor, Queries};

/// A decision within the solver's tolerance of zero may fall either way, so the comparisons solve tightly.
const TIGHT: f64 = 1e-9;

/// The predictions of libsvm-rs's own multi-class machine, trained on `members`: no shortcut, and nothing shared.
fn plain(training: &Training, members: &[usize], c: f64, gamma: f64, queries: &Array2<f64>) -> Vec<usize> {
    let nodes =
        |row: ArrayView1<f64>| (1..).zip(row).map(|(index, &value)| SvmNode { index, value }).collect::<Vec<_>>();
    // libsvm-rs gives a tied vote to the class that it meets last; LIBSVM and scikit-learn give it to the lowest.
    let mut members = members.to_vec();
    members.sort_by_key(|&sample| std::cmp::Reverse(training.labels[sample]));
    let problem = SvmProblem {
        labels: members.iter().map(|&sample| training.labels[sample] as f64).collect(),
        instances: members.iter().map(|&sample| nodes(training.features.row(sample))).collect(),
    };
    libsvm_rs::set_quiet(true);
    let parameters =
        SvmParameter { kernel_type: KernelType::Rbf, c, gamma, eps: TIGHT, shrinking: false, ..Default::default() };
    let model = libsvm_rs::train::svm_train(&problem, &parameters);
    queries.outer_iter().map(|row| libsvm_rs::predict::predict(&model, &nodes(row)) as usize).collect()
}

/// Classes that overlap, of one size in every other round, at scales from Tucker cores' to raw pixels'.
fn problem(round: u64) -> (Array2<f64>, Vec<usize>) {
    let mut stream = Stream::new(round, &[]);
    let (classes, width) = (2 + stream.below(5), [3, 30][stream.below(2)]);
    let sizes: Vec<usize> =
        (0..classes).map(|_| if round.is_multiple_of(2) { 6 } else { 3 + stream.below(8) }).collect();
    let (features, labels) = clusters(&mut stream, &sizes, width, 0.6 * (width as f64).sqrt());
    (features * ([0.1, 0.5, 2.0][round as usize % 3] / width as f64), labels)
}

#[test]
fn the_pruned_grid_chooses_what_the_plain_grid_does() {
    for round in 0..24 {
        let (features, labels) = problem(round);
        let training = Training::new(features.view(), &labels, round);
        let (prefer, scoring) = if round % 4 == 3 { ("last", "mean") } else { ("first", "pooled") };
        let svm: Svm = configured(json!({"prefer": prefer, "scoring": scoring, "tolerance": TIGHT}));
        let (folds, [coarse, fine]) = (svm.folds(&training), svm.tune(&training));
        for ([log2_c, log2_gamma], chosen) in [(svm.first_grid(), coarse), (svm.second_grid(coarse), fine)] {
            let mut all = Vec::new();
            for (&log2_c, &log2_gamma) in log2_c.iter().flat_map(|c| log2_gamma.iter().map(move |gamma| (c, gamma))) {
                let cost_of = |fold: usize| -> usize {
                    let predicted = plain(&training, &folds.outside(fold), log2_c.exp2(), log2_gamma.exp2(), &features);
                    let wrong =
                        |&sample: &usize| folds.of_sample[sample] == fold && predicted[sample] != labels[sample];
                    (0..labels.len()).filter(wrong).map(|sample| folds.costs[sample]).sum()
                };
                all.push(Choice { log2_c, log2_gamma, cost: (0..folds.count).map(cost_of).sum() });
            }
            if prefer == "last" {
                all.reverse();
            }
            assert_eq!(Some(chosen), all.into_iter().min_by_key(|choice| choice.cost), "round {round}");
        }
    }
}

#[test]
fn the_reported_machine_predicts_as_libsvm_does() {
    for round in 0..24 {
        let (features, labels) = problem(round);
        let queries = &features + &features.slice(ndarray::s![..;-1, ..]) * 0.7;
        let (training, members) = (Training::new(features.view(), &labels, 1), Vec::from_iter(0..labels.len()));
        for (c, gamma) in [(0.1, 1.0), (2.0, 0.5), (100.0, 4.0)] {
            let machine = OneVsOne::fit(&training, members.clone(), c, gamma, TIGHT).unwrap();
            let predicted = machine.predict(&Queries::new(&training, queries.view())).unwrap();
            assert_eq!(predicted, plain(&training, &members, c, gamma, &queries), "round {round}, C = {c}");
        }
    }
}

#[test]
fn features_too_small_for_the_grid_put_the_choice_on_its_edge() {
    let (features, labels) = clusters(&mut Stream::new(1, &[]), &[12, 6, 9], 10, 0.3);
    let on_edge =
        |scale: f64| Svm::default().train(&Training::new((&features * scale).view(), &labels, 1)).unwrap().on_edge;
    assert!(on_edge(0.003) && !on_edge(0.2));
}

#[test]
fn a_widened_grid_reaches_features_that_are_too_small_or_too_large_and_leaves_others_alone() {
    let (features, labels) = clusters(&mut Stream::new(1, &[]), &[12, 6, 9], 10, 0.3);
    let choices = |scale: f64| {
        let training = Training::new((&features * scale).view(), &labels, 1);
        [false, true].map(|widen| configured::<Svm>(json!({"widen": widen})).tune(&training)[1])
    };
    for [fixed, widened] in [0.001, 30.0].map(choices) {
        assert!(fixed.cost > 0 && widened.cost == 0, "{fixed:?}, {widened:?}");
    }
    let [fixed, widened] = choices(0.2);
    assert_eq!(fixed, widened);
}
