mod gnmf;
mod weighted;

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus};
use ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::model::kind::Encoding;
use crate::random::Stream;
use crate::tensor::parallel;

const KINDS: [&str; 3] = ["nmf", "kl-nmf", "manhattan-nmf"];
const WEIGHTED: [&str; 4] = ["l21-nmf", "huber-nmf", "cim-nmf", "cauchy-nmf"];

fn model(kind: &str, settings: Value) -> Box<dyn Kind> {
    crate::model::kinds::build(kind, settings.as_object().unwrap()).unwrap()
}

fn fit(kind: &str, rank: usize, samples: &Array2<f64>) -> Fit {
    model(kind, json!({ "rank": rank })).fit(samples.view().into_dyn(), 1).unwrap()
}

fn encode(fitted: &dyn Fitted, samples: &Array2<f64>) -> Array2<f64> {
    fitted.encode(samples.view().into_dyn(), 1, Encoding::Together).unwrap().codes
}

fn basis_of(fit: &Fit) -> Array2<f64> {
    take_matrix(&mut fit.model.arrays(), BASIS).unwrap()
}

fn uniform(shape: (usize, usize), seed: u64) -> Array2<f64> {
    let mut stream = Stream::new(seed, &["test"]);
    Array2::from_shape_simple_fn(shape, || stream.uniform())
}

fn planted(count: usize, values: usize, rank: usize, seed: u64) -> Array2<f64> {
    uniform((count, rank), seed).pow2().dot(&uniform((rank, values), seed + 1).pow2())
}

/// A tenth of the entries replaced by `size` times the largest one.
fn with_outliers(clean: &Array2<f64>, size: f64) -> Array2<f64> {
    let outlier = size * clean.fold(0.0, |largest: f64, &value| largest.max(value));
    ndarray::Zip::from(clean).and(&uniform(clean.dim(), 99)).map_collect(|&x, &u| if u < 0.1 { outlier } else { x })
}

fn on_basis(kind: &str, settings: Value, basis: &Array2<f64>) -> Box<dyn Fitted> {
    model(kind, settings).restore(Arrays::from([(BASIS.into(), basis.clone().into_dyn())]), &[basis.nrows()]).unwrap()
}

fn random_basis(values: usize, rank: usize, seed: u64) -> Array2<f64> {
    let basis = uniform((values, rank), seed).pow2();
    &basis / &basis.sum_axis(Axis(0))
}

/// The loss by its definition, in double precision.
fn loss(kind: &str, samples: &Array2<f64>, rebuilt: &Array2<f64>) -> f64 {
    let entry = |(&x, &l): (&f64, &f64)| match kind {
        "nmf" => (x - l).powi(2),
        "manhattan-nmf" => (x - l).abs(),
        _ if x == 0.0 => l,
        _ => x * (x.ln() - l.ln()) - x + l,
    };
    samples.iter().zip(rebuilt).map(entry).sum()
}

/// min Σt over (h, t) with −t ≤ x − W h ≤ t and h ≥ 0.
fn linear_program(basis: &Array2<f64>, sample: ArrayView1<f64>) -> f64 {
    let (m, r) = basis.dim();
    let (mut constraints, mut limits) = (Array2::zeros((2 * m + r, r + m)), Array1::zeros(2 * m + r));
    for (start, sign) in [(0, 1.0), (m, -1.0)] {
        constraints.slice_mut(s![start..start + m, ..r]).assign(&(basis * sign));
        constraints.slice_mut(s![start..start + m, r..]).diag_mut().fill(-1.0);
        limits.slice_mut(s![start..start + m]).assign(&(&sample * sign));
    }
    constraints.slice_mut(s![2 * m.., ..r]).diag_mut().fill(-1.0);
    let constraints = CscMatrix::from(&constraints.outer_iter().map(|row| row.to_vec()).collect::<Vec<_>>());
    let (cost, cones) = ([vec![0.0; r], vec![1.0; m]].concat(), [NonnegativeConeT(2 * m + r)]);
    let quiet = DefaultSettings { verbose: false, ..DefaultSettings::default() };
    let zero = CscMatrix::zeros((r + m, r + m));
    let mut solver = DefaultSolver::new(&zero, &cost, &constraints, &limits.to_vec(), &cones, quiet).unwrap();
    solver.solve();
    assert_eq!(solver.solution.status, SolverStatus::Solved);
    solver.solution.obj_val
}

#[test]
fn manhattan_encoding_is_within_half_a_percent_of_the_linear_programs_optimum() {
    let basis = random_basis(120, 12, 3);
    let clean = uniform((12, 12), 4).pow2().dot(&basis.t());
    let noisy = &clean * &(uniform(clean.dim(), 5) * 0.4 + 0.8);
    let fitted = on_basis("manhattan-nmf", json!({ "delta_end": 1e-4 }), &basis);
    for samples in [with_outliers(&noisy, 2.0), noisy, uniform((12, 120), 6)] {
        let residuals = &samples - &encode(&*fitted, &samples).dot(&basis.t());
        for (sample, residual) in samples.outer_iter().zip(residuals.outer_iter()) {
            let excess = residual.abs().sum() / linear_program(&basis, sample) - 1.0;
            assert!((-1e-6..0.005).contains(&excess), "{excess}");
        }
    }
}

/// At a minimum over h ≥ 0 the gradient is nowhere negative, and it is zero where h is positive.
#[test]
fn squared_and_kl_encoding_meet_their_own_optimality_conditions() {
    let (basis, samples) = (random_basis(60, 8, 7), uniform((10, 60), 8).pow2());
    for kind in ["nmf", "kl-nmf"] {
        let codes = encode(&*on_basis(kind, json!({ "tolerance": 0 }), &basis), &samples);
        let rebuilt = codes.dot(&basis.t());
        let gradient = if kind == "nmf" { &rebuilt - &samples } else { 1.0 - &samples / &rebuilt }.dot(&basis);
        assert!(gradient.iter().all(|&slope| slope > -2e-3), "{kind}: {gradient}");
        assert!((&gradient * &codes).iter().all(|product| product.abs() < 5e-3), "{kind}: {gradient}");
    }
}

/// With one flat basis the minimisers are known: the mean for squares and KL, and the median for ℓ1.
#[test]
fn each_model_encodes_under_its_own_loss() {
    let (flat, sample) = (Array2::from_elem((5, 1), 0.2), array![[1.0, 2.0, 3.0, 4.0, 20.0]]);
    for (kind, level) in KINDS.into_iter().zip([6.0, 6.0, 3.0]) {
        let code = encode(&*on_basis(kind, json!({}), &flat), &sample)[[0, 0]];
        assert!((0.2 * code - level).abs() < 1e-3, "{kind}: {code}");
    }
}

#[test]
fn manhattan_nmf_recovers_a_planted_matrix_under_gross_outliers_and_nmf_does_not() {
    let dense = |count, values, rank, seed| uniform((count, rank), seed).dot(&uniform((rank, values), seed + 1));
    let planted = [(planted(100, 80, 4, 1), 4), (dense(60, 64, 5, 5), 5), (dense(40, 30, 3, 7), 3)];
    for ((clean, rank), size) in planted.iter().flat_map(|case| [1.0, 3.0, 10.0, 1000.0].map(|size| (case, size))) {
        let error = |kind| {
            let fit = fit(kind, *rank, &with_outliers(clean, size));
            loss("nmf", clean, &fit.model.reconstruct(fit.codes.view()).unwrap()) / clean.pow2().sum()
        };
        let (robust, plain) = (error("manhattan-nmf"), error("nmf"));
        assert!(robust < 2e-4 && plain > 0.04, "rank {rank}, outliers of {size}: {robust} against {plain}");
    }
}

#[test]
fn rare_large_values_with_a_pattern_are_fitted_and_not_taken_for_outliers() {
    // Four bright patterns on a faint background. One sample alone has the last.
    let pattern = |sample: usize| if sample == 0 { 3 } else { sample % 3 };
    let bright = Array2::from_shape_fn((40, 60), |(i, j)| f64::from(j / 6 == pattern(i)));
    let samples = &bright + 1e-4 * uniform(bright.dim(), 1);
    let fit = fit("manhattan-nmf", 6, &samples);
    assert!(loss("nmf", &bright, &fit.model.reconstruct(fit.codes.view()).unwrap()) < 0.05 * bright.sum());
}

/// Rank 1 has closed forms: the leading singular pair, and the product of the margins.
#[test]
fn rank_one_fits_reach_their_closed_forms() {
    let samples = uniform((70, 30), 2);
    let (values, _) = crate::tensor::dense::symmetric_eigen(samples.t().dot(&samples).view()).unwrap();
    let margins = samples.sum_axis(Axis(1)).insert_axis(Axis(1)) * samples.sum_axis(Axis(0)) / samples.sum();
    for (kind, least) in [("nmf", values.sum() - values[29]), ("kl-nmf", loss("kl-nmf", &samples, &margins))] {
        let reached = *fit(kind, 1, &samples).summary.objective.last().unwrap();
        assert!((reached / least - 1.0).abs() < 1e-4, "{kind}: {reached} against {least}");
    }
}

#[test]
fn the_recorded_objective_is_the_loss_of_the_result_and_never_rises_unless_it_is_smoothed() {
    // More samples and values than one tile and one block hold.
    let samples = 50.0 * (planted(70, 300, 8, 3) + uniform((70, 300), 5));
    for kind in KINDS {
        let fit = fit(kind, 5, &samples);
        let (objective, rebuilt) = (&fit.summary.objective, fit.model.reconstruct(fit.codes.view()).unwrap());
        assert!((objective.last().unwrap() / loss(kind, &samples, &rebuilt) - 1.0).abs() < 1e-4, "{kind}");
        assert!(kind == "manhattan-nmf" || objective.windows(2).all(|pair| pair[1] <= pair[0] * (1.0 + 1e-4)));
    }
}

#[test]
fn zeros_denormals_and_exact_fits_give_finite_results() {
    let mut holed = planted(9, 7, 2, 1);
    holed.row_mut(2).fill(0.0);
    holed.column_mut(3).fill(0.0);
    holed.row_mut(4).fill(5e-324);
    (holed[[0, 0]], holed[[1, 1]]) = (1e-310, 1e-40);
    let constant = |value| Array2::from_elem((9, 7), value);
    for samples in [holed, constant(0.0), constant(1e-310), constant(1.0), constant(1e100)] {
        for kind in KINDS.into_iter().chain(WEIGHTED) {
            let fit = model(kind, json!({})).fit(samples.view().into_dyn(), 1).unwrap();
            let wide = self::fit(kind, 7, &samples);
            for fit in [fit, wide] {
                // These have mass where the basis has seen none.
                let (unseen, own) = (encode(&*fit.model, &constant(1.0)), encode(&*fit.model, &samples));
                let mut all = fit.summary.objective.iter().chain(&fit.codes).chain(&unseen).chain(&own);
                assert!(all.all(|value| value.is_finite() && *value >= 0.0), "{kind} on {samples}");
                assert!(basis_of(&fit).sum_axis(Axis(0)).iter().all(|sum| (sum - 1.0).abs() < 1e-9));
            }
        }
    }
}

#[test]
fn results_depend_on_neither_threads_nor_units_nor_the_other_samples() {
    let samples = planted(130, 70, 3, 2) + 0.1 * uniform((130, 70), 9);
    for kind in KINDS.into_iter().chain(WEIGHTED) {
        let alone = fit(kind, 3, &samples);
        assert_eq!(parallel::allow(|| fit(kind, 3, &samples)).codes, alone.codes);
        assert_eq!(fit(kind, 3, &(&samples * 256.0)).codes, &alone.codes * 256.0);
        let last = samples.slice(s![129.., ..]).to_owned();
        assert_eq!(encode(&*alone.model, &last).row(0), encode(&*alone.model, &samples).row(129));
    }
}

#[test]
fn a_fit_goes_on_from_a_start_and_refuses_one_of_another_shape() {
    let samples = uniform((20, 12), 1);
    let earlier = fit("nmf", 3, &samples);
    let mut start = earlier.model.arrays();
    start.insert(CORE.into(), earlier.codes.into_dyn());
    let once = model("nmf", json!({ "max_iterations": 1 }));
    let next = once.fit_from(samples.view().into_dyn(), 5, start.clone()).unwrap();
    assert!((next.summary.objective[0] / earlier.summary.objective.last().unwrap() - 1.0).abs() < 1e-3);
    let refusal = once.fit_from(samples.slice(s![..9, ..]).into_dyn(), 5, start).err().unwrap();
    assert_eq!(refusal.to_string(), "`core` is 20x3, but the data and rank need 9x3");
}

#[test]
fn isometric_distances_are_those_of_the_reconstructions() {
    let distances = |points: Array2<f64>| crate::tensor::distance::squared_distances(points.view(), points.view());
    let (basis, codes) = (random_basis(30, 4, 1), uniform((9, 4), 2));
    for kind in KINDS {
        let features = on_basis(kind, json!({ "features": "isometric" }), &basis).features(codes.clone());
        assert!((distances(features) - distances(codes.dot(&basis.t()))).iter().all(|gap| gap.abs() < 1e-12));
    }
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    for (kind, key, value) in [
        ("nmf", "rank", json!(0)),
        ("nmf", "rank", json!([2, 2])),
        ("nmf", "delta_end", json!(0.1)),
        ("kl-nmf", "max_iterations", json!(0)),
        ("manhattan-nmf", "delta_end", json!(0)),
        ("manhattan-nmf", "delta_start", json!(0.001)),
    ] {
        let refusal = crate::model::kinds::build(kind, &Settings::from_iter([(key.to_owned(), value)])).err().unwrap();
        assert!(matches!(refusal, Error::Setting { key: blamed, .. } if blamed == key));
    }
    assert!(model("nmf", json!({ "rank": 7 })).check(&[10, 2, 3]).unwrap_err().to_string().contains("at most 6"));
}

proptest! {
    #![proptest_config(crate::random::seeded_cases(40))]

    /// Lemma 1.
    #[test]
    fn a_manhattan_code_has_at_most_twice_the_l1_norm_of_its_sample(
        seed in 0..1000u64, values in 4..40usize, rank in 1..5usize, zeros in 0.0..0.95f64, power in 1..8i32,
    ) {
        let draw = |seed| uniform((12, values), seed).mapv(|u| if u < zeros { 0.0 } else { (u / (1.0 - u)).powi(power) });
        let (train, test) = (draw(seed), draw(seed + 1));
        let fit = fit("manhattan-nmf", rank, &train);
        prop_assert!(basis_of(&fit).sum_axis(Axis(0)).iter().all(|sum| (sum - 1.0).abs() < 1e-9));
        for (samples, codes) in [(&test, &encode(&*fit.model, &test)), (&train, &fit.codes)] {
            for (sample, code) in samples.outer_iter().zip(codes.outer_iter()) {
                prop_assert!(code.iter().all(|&h| h >= 0.0) && code.sum() <= 2.0 * sample.sum(), "{code} for {sample}");
            }
        }
    }

    #[test]
    fn the_vectorised_logarithm_is_accurate_to_single_precision(exponent in -80.0..80.0f32) {
        let value = exponent.exp();
        prop_assert!((f64::from(crate::tensor::elementary::ln(value)) - f64::from(value).ln()).abs() < 3e-7 * f64::from(exponent.abs().max(1.0)));
    }
}
