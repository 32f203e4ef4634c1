//! What holds for every kind of model, or for all that take a mask.

mod defaults;

use ndarray::{Array2, Array3, ArrayD, Axis, IxDyn, s};
use serde_json::{Value, json};

use super::file::Keeping;
use super::kind::{Ability, Encoding};
use super::{Estimator, Model, Params, kinds};
use crate::arrays::npz;
use crate::random::Stream;
use crate::settings::{self, Settings};
use crate::solve::stop::Ending;

const TUCKER: [&str; 4] = ["l2", "l1", "linf", "manhattan"];
const NMF: [&str; 3] = ["nmf", "kl-nmf", "manhattan-nmf"];

/// Sums of three outer products, which every Tucker and NMF model of rank 3 can fit exactly.
fn planted(shape: &[usize]) -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["planted"]);
    let mut draw = |&side: &usize| Array2::from_shape_simple_fn((side, 3), || stream.uniform().powi(2));
    let factors: Vec<_> = shape.iter().map(&mut draw).collect();
    let term =
        |index: &IxDyn, k| factors.iter().enumerate().map(|(axis, factor)| factor[[index[axis], k]]).product::<f64>();
    ArrayD::from_shape_fn(shape, |index| (0..3).map(|k| term(&index, k)).sum())
}

fn noisy(shape: &[usize]) -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["noise"]);
    planted(shape).mapv(|value| value + 0.1 * stream.uniform())
}

fn with_holes(samples: &ArrayD<f64>, share: f64) -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["holes"]);
    samples.mapv(|value| if stream.uniform() < share { f64::NAN } else { value })
}

fn fit(kind: &str, samples: &ArrayD<f64>) -> Model {
    Model::fit(&Params::new(kind).set("rank", 3), samples).unwrap()
}

/// The kind at rank 3, with its loops cut short.
fn quick(kind: &str) -> Params {
    let known = kinds::build(kind, &Settings::new()).unwrap().settings();
    let cuts =
        [("rank", 3), ("max_iterations", 10), ("penalty", 10)].into_iter().filter(|(key, _)| known.contains_key(*key));
    let is_number = |key: &str| !known[key].is_array();
    cuts.filter(|(key, _)| is_number(key)).fold(Params::new(kind), |params, (key, value)| params.set(key, value))
}

/// The largest gap between a sample's features in a batch, and alone or in another order, relative to the largest feature.
fn batch_dependence(model: &Model, samples: &ArrayD<f64>) -> f64 {
    let all = model.features(samples.view()).unwrap();
    let last = all.nrows() - 1;
    let gap = |indices: &[usize]| {
        let part = model.features(samples.select(Axis(0), indices).view()).unwrap();
        (part - all.select(Axis(0), indices)).fold(0.0, |most: f64, gap| most.max(gap.abs()))
    };
    let gaps = [gap(&[0]), gap(&[1]), gap(&[last]), gap(&[last, 4, 9, 4, 0])];
    gaps.into_iter().fold(0.0, f64::max) / all.fold(0.0, |most: f64, value| most.max(value.abs()))
}

#[test]
fn only_the_nonnegative_kinds_refuse_negative_values() {
    let samples = noisy(&[24, 6, 5]);
    let negative = -&samples - 0.5;
    for kind in kinds::names() {
        let outcome = Model::fit(&quick(kind), &negative);
        if TUCKER.contains(&kind) || kind.ends_with("nmf") {
            let new = Model::fit(&quick(kind), &samples).unwrap().features(negative.view());
            assert!(
                [outcome.err(), new.err()].iter().all(|error| error
                    .as_ref()
                    .unwrap()
                    .to_string()
                    .contains("no negative"))
            );
            continue;
        }
        let model = outcome.unwrap_or_else(|error| panic!("{kind}: {error}"));
        assert!(model.features(negative.view()).unwrap().iter().all(|value| value.is_finite()), "{kind}");
        if let Ok(rebuilt) = model.reconstruct(&negative) {
            assert!((rebuilt - &negative).pow2().sum() < 0.1 * negative.pow2().sum(), "{kind}");
        }
    }
}

#[test]
fn every_kind_gives_a_sample_the_same_features_alone_and_in_any_batch() {
    let samples = noisy(&[51, 6, 5]);
    let (train, mut test) = (samples.slice(s![..40, .., ..]), samples.slice(s![40.., .., ..]).to_owned().into_dyn());
    test.index_axis_mut(Axis(0), 2).mapv_inplace(|value| 5.0 * value);
    for kind in kinds::names() {
        let gap = batch_dependence(&Model::fit(&quick(kind), &train).unwrap(), &test);
        let is_exact = TUCKER.contains(&kind) || NMF.contains(&kind);
        assert!(gap <= if is_exact { 0.0 } else { 1e-6 }, "{kind}: {gap}");
    }
}

#[test]
fn features_of_either_form_lead_back_to_the_reconstruction() {
    let samples = noisy(&[30, 6, 5]);
    for kind in kinds::names() {
        let built = kinds::build(kind, &Settings::new()).unwrap();
        let mut forms = vec![quick(kind)];
        if built.settings().contains_key("features") {
            forms.extend(["core", "isometric"].map(|form| quick(kind).set("features", form)));
        }
        for params in forms.iter().filter(|_| built.abilities().contains(&Ability::Reconstruct)) {
            let model = Model::fit(params, &samples).unwrap();
            let rebuilt = model.decode_features(model.features(samples.view()).unwrap().view()).unwrap();
            let direct = model.reconstruct(&samples).unwrap();
            assert!(rebuilt.iter().zip(&direct).all(|(one, other)| (one - other).abs() < 1e-8), "{params:?}");
        }
    }
}

#[test]
fn encoding_alone_ignores_the_seed_and_says_whether_it_converged() {
    let samples = noisy(&[12, 6, 5]);
    for kind in TUCKER.into_iter().chain(NMF) {
        let encode = |settings: Value, seed| {
            let fit = kinds::build(kind, &settings::resolved(&settings)).unwrap().fit(samples.view(), 1).unwrap();
            fit.model.encode(samples.view(), seed, Encoding::Alone).unwrap()
        };
        let [first, second] = [1, 2].map(|seed| encode(json!({"rank": 3, "max_iterations": 20}), seed));
        assert_eq!((first.codes, first.ending), (second.codes, Ending::Converged), "{kind}");
        let short = json!({"rank": 3, "max_iterations": 20, "encoding_iterations": 2, "encoding_tolerance": 0});
        assert_eq!(encode(short, 1).ending, Ending::Capped, "{kind}");
    }
}

#[test]
fn a_fit_says_how_it_ended_and_its_file_remembers() {
    let samples = noisy(&[12, 6, 5]);
    for kind in ["l2", "l1", "linf"].into_iter().chain(NMF) {
        let converged = |params: Params, samples| {
            let bytes = Model::fit(&params, samples).unwrap().to_bytes(Keeping::Exact);
            Model::restore(npz::from_bytes(&bytes).unwrap()).unwrap().converged()
        };
        assert_eq!(
            converged(Params::new(kind).set("rank", 3).set("max_iterations", 3), &samples),
            Some(false),
            "{kind}"
        );
        assert_eq!(converged(Params::new(kind).set("rank", 1), &samples), Some(true), "{kind}");
    }
    assert_eq!(fit("manhattan", &samples).converged(), Some(true));
    assert_eq!(fit("pca", &samples).converged(), None);
}

#[test]
fn a_file_whose_core_has_another_shape_is_refused() {
    let samples = noisy(&[30, 6, 5]);
    for kind in ["raw", "linf", "manhattan", "nmf", "ppca", "lle"] {
        let mut arrays =
            npz::from_bytes(&Model::fit(&quick(kind), &samples).unwrap().to_bytes(Keeping::Exact)).unwrap();
        arrays.insert("core".into(), Array3::ones((30, 9, 1)).into_dyn());
        let refusal = Model::restore(arrays).unwrap_err().to_string();
        assert!(refusal.contains("`core` holds codes of shape 9x1"), "{kind}: {refusal}");
    }
}

#[test]
fn the_holes_in_seen_and_unseen_samples_are_filled_at_any_order() {
    for shape in [&[40, 9, 8][..], &[40, 5, 6, 4]] {
        let clean = planted(shape);
        let holed = with_holes(&clean, 0.25);
        let error = |rebuilt: Array2<f64>, truth: ndarray::ArrayViewD<f64>| {
            let squares: f64 = rebuilt.iter().zip(&truth).map(|(ours, truth)| (ours - truth).powi(2)).sum();
            (squares / truth.pow2().sum()).sqrt()
        };
        let ((seen, unseen), truths) = (holed.view().split_at(Axis(0), 30), clean.view().split_at(Axis(0), 30));
        for kind in TUCKER.into_iter().chain(NMF) {
            let model = Model::fit(&Params::new(kind).set("rank", 3).set("max_iterations", 500), &seen).unwrap();
            let rebuilt = model.decode(model.encode(unseen.view()).unwrap().codes.view()).unwrap();
            let errors = [
                error(model.decode(model.training_codes().view()).unwrap(), truths.0.view()),
                error(rebuilt, truths.1.view()),
            ];
            assert!(errors.iter().all(|error| *error < 0.06), "{kind}, {shape:?}: {errors:?}");
        }
    }
}

#[test]
fn with_holes_the_objective_is_the_loss_on_what_is_observed() {
    let holed = with_holes(&noisy(&[20, 7, 6]), 0.3);
    for kind in ["l2", "l1", "linf", "nmf", "manhattan-nmf"] {
        let (model, summary) =
            Estimator::new(kind, &settings::resolved(&json!({"rank": 2, "min_iterations": 30, "max_iterations": 30})))
                .and_then(|estimator| estimator.fit(holed.view(), 1, None))
                .unwrap();
        let residuals = model.decode(model.training_codes().view()).unwrap() - holed.to_shape((20, 42)).unwrap();
        let residuals = residuals.mapv(|gap| if gap.is_nan() { 0.0 } else { gap.abs() });
        let norms = residuals.pow2().sum_axis(Axis(1)).sqrt();
        let loss = match kind {
            "l1" => norms.sum(),
            "linf" => norms.fold(0.0, |most: f64, norm| most.max(*norm)),
            "manhattan-nmf" => residuals.sum(),
            _ => norms.pow2().sum(),
        };
        assert!((summary.objective[29] / loss - 1.0).abs() < 1e-4, "{kind}");
        let falls = summary.objective.windows(2).all(|pair| pair[1] <= pair[0] * (1.0 + 1e-5));
        assert!(falls || kind == "manhattan-nmf", "{kind}");
    }
}

#[test]
fn a_neighbours_holes_do_not_change_a_samples_features() {
    let mut samples = noisy(&[12, 6, 5]);
    for kind in TUCKER.into_iter().chain(NMF) {
        let model = Model::fit(&quick(kind), &noisy(&[12, 6, 5])).unwrap();
        (samples[[1, 2, 3]], samples[[9, 0, 0]]) = (f64::NAN, f64::NAN);
        assert_eq!(batch_dependence(&model, &samples), 0.0, "{kind}");
    }
}

#[test]
fn holes_that_cannot_be_filled_are_named() {
    let samples = noisy(&[30, 6, 5]);
    let without = |slice: ndarray::SliceInfo<[_; 3], _, _>, value| {
        let mut changed = samples.clone();
        changed.slice_mut::<ndarray::SliceInfo<_, ndarray::Ix3, ndarray::Ix3>>(slice).fill(value);
        changed
    };
    let refusal = |kind, samples: &ArrayD<f64>| Model::fit(&quick(kind), samples).unwrap_err().to_string();
    let rebuilt = |kind, samples| Model::fit(&quick(kind), samples).unwrap().reconstruct(samples).unwrap();
    let (sample, slice) = (without(s![4..6, .., ..], f64::NAN), without(s![.., .., 2..3], f64::NAN));
    let entry = without(s![.., 1..2, 2..3], f64::NAN);
    for kind in kinds::names() {
        assert!(refusal(kind, &without(s![3..4, 1..2, 2..3], f64::INFINITY)).contains("[3, 1, 2] is inf"));
        let model = Model::fit(&quick(kind), &samples).unwrap();
        if kinds::build(kind, &Settings::new()).unwrap().abilities().contains(&Ability::Mask) {
            assert!(refusal(kind, &sample).contains("sample 4 (counting from 0) has nothing observed, like 1 other"));
            match kind {
                "patch-mixture" => assert!(rebuilt(kind, &slice).iter().all(|value| (0.0..3.0).contains(value))),
                _ if kind.ends_with("nmf") => {
                    assert!(fit(kind, &slice).warnings().iter().any(|warning| warning.contains("cannot fill")))
                }
                _ => assert!(refusal(kind, &slice).contains("slice 2 along axis 2")),
            }
            assert!(model.features(sample.view()).is_err() && model.features(slice.view()).is_ok(), "{kind}");
        } else {
            for message in [refusal(kind, &entry), model.features(entry.view()).unwrap_err().to_string()] {
                assert!(
                    message.contains("[0, 1, 2] is missing") && message.contains("`linf`, `manhattan`"),
                    "{message}"
                );
            }
        }
    }
    assert!(fit("nmf", &entry).warnings()[0].contains("the first at 7"));
    assert!((fit("l2", &entry).reconstruct(&entry).unwrap() - &samples).iter().all(|gap| gap.abs() < 0.2));
}
