//! The weighted family, against its definitions in double precision.

use ndarray::{Array2, array};
use serde_json::json;

use super::{basis_of, encode, fit, loss, model, planted, uniform, with_outliers};
use crate::model::kind::{Arrays, Fit};
use crate::solve::stop::Ending;
use crate::tensor::elementary::exp;

const ENTRYWISE: [&str; 3] = ["huber-nmf", "cim-nmf", "cauchy-nmf"];

/// The papers' loss and weight for the residual e at the width c.
fn definition(kind: &str, e: f64, c: f64) -> (f64, f64) {
    let ratio = (e / c).powi(2);
    match kind {
        "huber-nmf" if ratio <= 1.0 => (e * e, 1.0),
        "huber-nmf" => (2.0 * c * e.abs() - c * c, c / e.abs()),
        "cim-nmf" => (c * c * (1.0 - (-ratio).exp()), (-ratio).exp()),
        _ => (c * c * ratio.ln_1p(), 1.0 / (1.0 + ratio)),
    }
}

fn rebuilt(fit: &Fit) -> Array2<f64> {
    fit.model.reconstruct(fit.codes.view()).unwrap()
}

/// Asserts that no entry of either factor can lower Σ q·e² by a move that keeps it nonnegative.
fn assert_stationary(kind: &str, fit: &Fit, samples: &Array2<f64>, weights: &Array2<f64>) {
    let (basis, observed) = (basis_of(fit), samples.mapv(|x| if x.is_nan() { 0.0 } else { x }));
    let (target, fitted) = (weights * &observed, weights * &rebuilt(fit));
    let sides = [
        (&fit.codes, target.dot(&basis) / fitted.dot(&basis)),
        (&basis, target.t().dot(&fit.codes) / fitted.t().dot(&fit.codes)),
    ];
    // These are the factors by which the papers' multiplicative updates would change each entry.
    for (factor, ratios) in sides {
        let rests = |(&entry, &ratio): (&f64, &f64)| ratio < 1.002 && (ratio > 0.998 || entry < 1e-6);
        assert!(factor.iter().zip(&ratios).all(rests), "{kind}: {ratios}");
    }
}

#[test]
fn a_fit_rests_at_a_fixed_point_of_the_papers_updates_and_of_their_rules_for_the_width() {
    let mut samples = with_outliers(&(planted(40, 30, 2, 1) + 0.2 * uniform((40, 30), 5)), 1.0);
    samples.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
    for kind in ENTRYWISE {
        let settings = json!({ "rank": 2, "min_iterations": 400, "tolerance": 1e-3 });
        let fit = model(kind, settings).fit(samples.view().into_dyn(), 1).unwrap();
        assert_eq!(fit.summary.ending, Ending::Converged);
        let (width, residuals) = (fit.model.arrays()["width"].sum(), &samples - &rebuilt(&fit));
        let observed: Vec<f64> = residuals.iter().copied().filter(|e| !e.is_nan()).collect();
        let mean = |of: &dyn Fn(f64) -> f64| observed.iter().map(|&e| of(e)).sum::<f64>() / observed.len() as f64;
        let half = match kind {
            "huber-nmf" => mean(&|e| f64::from(e.abs() < width)),
            "cim-nmf" => mean(&|e| 0.5 * (e / width).powi(2)),
            _ => mean(&|e| definition(kind, e, width).1),
        };
        assert!((half - 0.5).abs() < 0.01, "{kind}: {half}");
        let objective = mean(&|e| definition(kind, e, width).0) * observed.len() as f64;
        assert!((fit.summary.objective.last().unwrap() / objective - 1.0).abs() < 1e-4, "{kind}");
        let weights = residuals.mapv(|e| if e.is_nan() { 0.0 } else { definition(kind, e, width).1 });
        assert_stationary(kind, &fit, &samples, &weights);
    }
}

#[test]
fn a_truncated_fit_rests_at_the_three_sigma_rule_and_keeps_it_for_new_samples() {
    let mut samples = with_outliers(&(planted(40, 30, 2, 1) + 0.2 * uniform((40, 30), 5)), 1.0);
    samples.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
    let kind = model("cauchy-nmf", json!({ "rank": 2, "truncate": true, "min_iterations": 1500 }));
    let fit = kind.fit(samples.view().into_dyn(), 1).unwrap();
    let ([width, cutoff], residuals) =
        (["width", "cutoff"].map(|name| fit.model.arrays()[name].sum()), &samples - &rebuilt(&fit));
    let mut sizes: Vec<f64> = residuals.iter().filter(|e| !e.is_nan()).map(|e| e.abs()).collect();
    sizes.sort_by(f64::total_cmp);
    let lower = ndarray::aview1(&sizes[..sizes.len().div_ceil(2)]);
    assert!((cutoff / (lower.mean().unwrap() + 3.0 * lower.std(1.0)) - 1.0).abs() < 1e-3, "{cutoff}");
    let objective: f64 = sizes.iter().map(|size| definition("cauchy-nmf", size.min(cutoff), width).0).sum();
    assert!((fit.summary.objective.last().unwrap() / objective - 1.0).abs() < 1e-3);
    let weights = residuals.mapv(|e| if e.abs() < cutoff { definition("cauchy-nmf", e, width).1 } else { 0.0 });
    assert_stationary("truncated", &fit, &samples, &weights);

    // Under one flat basis, the two entries beyond the cutoff have no pull at all, so the level is the others' middle.
    let arrays = [("factor_0", Array2::from_elem((5, 1), 0.2)), ("width", array![[1.2]]), ("cutoff", array![[1.5]])];
    let arrays = Arrays::from(arrays.map(|(name, array)| (name.to_owned(), array.into_dyn())));
    let fitted = model("cauchy-nmf", json!({ "truncate": true })).restore(arrays.clone(), &[5]).unwrap();
    assert!((0.2 * encode(&*fitted, &array![[1.5, 2.0, 2.5, 7.0, 20.0]])[[0, 0]] - 2.0).abs() < 2e-3);
    assert_eq!(fitted.arrays(), arrays);
}

#[test]
fn the_l21_norm_falls_to_a_fixed_point_of_the_papers_updates_and_ignores_stray_samples() {
    let clean = planted(40, 30, 2, 1);
    let mut samples = &clean + 0.02 * uniform(clean.dim(), 5);
    samples.slice_mut(ndarray::s![..3, ..]).assign(&(2.0 * uniform((3, 30), 6).powi(4)));
    let fit = model("l21-nmf", json!({ "rank": 2, "min_iterations": 300 })).fit(samples.view().into_dyn(), 1).unwrap();
    let (objective, errors) = (&fit.summary.objective, (&samples - &rebuilt(&fit)).pow2());
    let norms = errors.sum_axis(ndarray::Axis(1)).sqrt();
    assert!((objective.last().unwrap() / norms.sum() - 1.0).abs() < 1e-4);
    assert!(objective.windows(2).all(|pair| pair[1] <= pair[0] * (1.0 + 1e-5)));
    assert_stationary("l21-nmf", &fit, &samples, &Array2::from_shape_fn(samples.dim(), |(i, _)| norms[i].recip()));
    let error = |fit: &Fit| (&clean - &rebuilt(fit)).slice(ndarray::s![3.., ..]).pow2().sum();
    assert!(error(&fit) < 0.1 * error(&self::fit("nmf", 2, &samples)));
}

/// With one flat basis, a code is a level, and a search along a line finds the best.
#[test]
fn a_new_sample_gets_the_least_loss_at_the_stored_width() {
    let sample = array![[1.0, 2.0, 2.5, 4.0, 20.0]];
    for kind in ENTRYWISE {
        let arrays = [("factor_0", Array2::from_elem((5, 1), 0.2)), ("width", array![[1.2]])];
        let arrays = Arrays::from(arrays.map(|(name, array)| (name.to_owned(), array.into_dyn())));
        let fitted = model(kind, json!({})).restore(arrays, &[5]).unwrap();
        let loss = |level: &f64| sample.iter().map(|x| definition(kind, x - level, 1.2).0).sum::<f64>();
        let best = (0..20_000).map(|step| 1e-3 * f64::from(step)).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap();
        let level = 0.2 * encode(&*fitted, &sample)[[0, 0]];
        assert!((level - best).abs() < 0.01, "{kind}: {level} against {best}");
    }
}

#[test]
fn a_planted_matrix_is_recovered_under_outliers_in_training_and_in_new_samples() {
    let all = planted(80, 60, 3, 1);
    let (train, test) = (all.slice(ndarray::s![..60, ..]).to_owned(), all.slice(ndarray::s![60.., ..]).to_owned());
    for kind in ENTRYWISE {
        let fit = fit(kind, 3, &with_outliers(&train, 1.0));
        let repaired = fit.model.reconstruct(encode(&*fit.model, &with_outliers(&test, 1.0)).view()).unwrap();
        for (clean, rebuilt) in [(&train, rebuilt(&fit)), (&test, repaired)] {
            let error = loss("nmf", clean, &rebuilt) / clean.pow2().sum();
            assert!(error < 1e-3, "{kind}: {error}");
        }
    }
}

#[test]
fn the_vectorised_exponential_is_accurate_to_single_precision() {
    for value in (0..2800).map(|step| -0.01 * step as f32) {
        assert!((f64::from(exp(value)) / f64::from(value).exp() - 1.0).abs() < 3e-6, "{value}");
    }
    assert!(exp(f32::NEG_INFINITY) < 1e-12);
}
