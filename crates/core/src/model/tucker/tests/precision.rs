//! Single precision, against double.

use super::*;
use crate::arrays::npz;
use crate::model::file::Keeping;
use crate::model::tucker::factors::Factors;
use crate::tensor::lane::{Lane, Single};
use crate::tensor::multiplier::MaybeSparse;

fn noisy() -> ArrayD<f64> {
    corrupted(planted(171, &[12, 10], 3, 2), 0.3, 2)
}

#[test]
fn a_few_iterations_agree_to_four_digits_on_any_number_of_threads() {
    let samples = noisy();
    for kind in KINDS {
        let fitted = |precision| {
            fit(kind, papers(kind, json!({"rank": 3, "max_iterations": 5, "precision": precision})), &samples)
        };
        let [single, double] = ["single", "double"].map(fitted);
        assert_ne!(single.codes, double.codes, "{kind}");
        assert!((single.summary.objective[4] / double.summary.objective[4] - 1.0).abs() < 1e-4, "{kind}");
        assert_eq!(crate::tensor::parallel::allow(|| fitted("single")).codes, single.codes, "{kind}");

        let codes = ["single", "double"].map(|precision| {
            let kind = model(kind, papers(kind, json!({"rank": 3, "precision": precision})));
            let fitted = kind.restore(double.model.arrays(), &[12, 10]).unwrap();
            fitted.encode(samples.view(), 1, Encoding::Together).unwrap().codes
        });
        assert!((1e-12..1e-4).contains(&relative_gap(&codes[0], &codes[1])), "{kind}");
    }
}

#[test]
fn an_exact_update_from_single_precision_is_optimal_in_double() {
    let double = subproblem(&noisy(), 3, 5, 0);
    let narrow = |batch: &Batch| Batch::<Single>::pack(batch.unpack(1.0).view(), batch.shape(), 1.0);
    let widen = |batch: &Batch<Single>| Batch::<Lane>::pack(batch.unpack(1.0).view(), batch.shape(), 1.0);
    for norm in [Norm::L1, Norm::Linf] {
        let mut single = State::new(narrow(&double.samples), narrow(&double.cores), double.factors.clone());
        single.form_subproblem(0, None);
        let update = Updater::new(norm, Solver::Structured).solve(&single, 0).unwrap();
        let same = State::new(widen(&single.samples), widen(&single.cores), double.factors.clone());
        let ours = norm.objective(&true_errors(&same, 0, update.factor), 1.0);
        let digits = if norm == Norm::Linf { 1e-12 } else { 1e-6 };
        assert!((norm.objective(&update.errors, 1.0) / ours - 1.0).abs() < digits, "{norm:?}");
        let oracle = Updater::new(norm, Solver::Clarabel).solve(&single, 0).unwrap().factor;
        let oracle = norm.objective(&true_errors(&same, 0, oracle), 1.0);
        assert!((ours / oracle - 1.0).abs() < 1e-7, "{norm:?}: {ours} against {oracle}");
    }
}

#[test]
fn sparse_factors_give_the_errors_of_their_whole_products() {
    let samples = corrupted(planted(40, &[20, 18], 3, 2), 0.3, 2);
    let fit = fit("l1", json!({"rank": 16, "max_iterations": 30}), &samples);
    let factors = Factors::take(&mut fit.model.arrays(), &[20, 18]).unwrap();
    assert!(factors.narrowed::<f32>().transposed.iter().all(|factor| matches!(factor, MaybeSparse::Sparse(_))));
    let rebuilt = fit.model.reconstruct(fit.codes.view()).unwrap();
    let objective: f64 = (rebuilt - rows(samples.view())).outer_iter().map(|row| row.dot(&row).sqrt()).sum();
    assert!((fit.summary.objective[29] / objective - 1.0).abs() < 1e-5, "{objective}");

    let codes = ["single", "double"].map(|precision| {
        let fitted = model("l1", json!({"precision": precision})).restore(fit.model.arrays(), &[20, 18]).unwrap();
        fitted.encode(samples.view(), 1, Encoding::Together).unwrap().codes
    });
    assert!(relative_gap(&codes[0], &codes[1]) < 1e-4);
}

#[test]
fn a_fit_goes_on_in_double_precision_where_single_ends() {
    let samples = planted(30, &[9, 8], 1, 4);
    for kind in ["l2", "l1", "linf"] {
        let fit = fit(kind, json!({"rank": 1}), &samples);
        let rebuilt = fit.model.reconstruct(fit.codes.view()).unwrap();
        assert!(relative_gap(&rebuilt, &rows(samples.view()).to_owned()) < 1e-6, "{kind}");
        assert_eq!(fit.summary.ending, Ending::Converged, "{kind}");
    }
}

#[test]
fn samples_in_single_precision_give_the_fit_of_their_widened_copy() {
    let single = noisy().mapv(|value| value as f32);
    let (double, estimator) = (single.mapv(f64::from), Params::new("l2").estimator().unwrap());
    let [narrow, wide] = [estimator.fit(single.view(), 1, None), estimator.fit(double.view(), 1, None)];
    assert_eq!(narrow.unwrap().0.core(), wide.unwrap().0.core());
}

#[test]
fn a_file_that_names_no_precision_encodes_in_double() {
    let samples = noisy();
    for kind in KINDS {
        let params = Params::new(kind).set("rank", 3).set("encoding", "together").set("precision", "double");
        let model = Model::fit(&params, &samples).unwrap();
        let mut arrays = npz::from_bytes(&model.to_bytes(Keeping::Exact)).unwrap();
        let text: String = arrays["metadata"].iter().map(|&byte| char::from(byte as u8)).collect();
        let older = text.replace(r#""precision":"double","#, "");
        assert_ne!(older, text);
        arrays.insert("metadata".into(), ndarray::Array::from_iter(older.bytes().map(f64::from)).into_dyn());
        let older = Model::restore(arrays).unwrap();
        assert_eq!(older.features(samples.view()).unwrap(), model.features(samples.view()).unwrap(), "{kind}");
    }
}

#[test]
fn encoding_ends_where_a_check_after_every_step_would_end_it() {
    let samples = noisy();
    let arrays = fit("l2", json!({"rank": 6}), &samples).model.arrays();
    for (kind, norm) in [("l2", Norm::L2), ("linf", Norm::Linf)] {
        let encoded = |tolerance: f64, iterations: usize| {
            let settings = json!({"min_iterations": 2, "encoding_tolerance": tolerance, "encoding_iterations": iterations, "precision": "double"});
            let fitted = model(kind, settings).restore(arrays.clone(), &[12, 10]).unwrap();
            let codes = fitted.encode(samples.view(), 1, Encoding::Together).unwrap().codes;
            let residuals = fitted.reconstruct(codes.view()).unwrap() - rows(samples.view());
            (norm.objective(&Vec::from_iter(residuals.outer_iter().map(|row| row.dot(&row))), 1.0), codes)
        };
        let steps = Vec::from_iter((1..=60).map(|iterations| encoded(0.0, iterations)));
        for tolerance in [1e-2, 3e-3, 1e-3] {
            // A step reports the objective from before it.
            let settled = steps.windows(2).position(|pair| pair[0].0 - pair[1].0 <= tolerance * pair[0].0).unwrap();
            assert_eq!(encoded(tolerance, 200).1, steps[settled + 2].1, "{kind} {tolerance}");
        }
    }
}

#[test]
fn one_huge_value_leaves_the_other_samples_their_cores() {
    let (mut samples, fit) = (noisy(), fit("l2", json!({"rank": 3}), &noisy()));
    samples[[0, 0, 0]] = 1e36;
    let encoded = fit.model.encode(samples.view(), 1, Encoding::Together).unwrap().codes;
    let fitted = super::fit("l2", json!({"rank": 3, "max_iterations": 2}), &samples).codes;
    assert!(encoded.outer_iter().chain(fitted.outer_iter()).all(|core| core.sum() > 0.0));
}

#[test]
fn the_objective_of_an_almost_exact_fit_is_that_of_its_reconstructions() {
    let samples = planted(30, &[9, 8], 1, 4) + 1e-4;
    for iterations in 1..6 {
        let fit = fit("l2", json!({"rank": 1, "max_iterations": iterations}), &samples);
        let error = (fit.model.reconstruct(fit.codes.view()).unwrap() - rows(samples.view())).pow2().sum();
        assert!((fit.summary.objective[iterations - 1] / error - 1.0).abs() < 0.05, "{iterations}: {error}");
    }
}
