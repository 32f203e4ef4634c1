//! Properties of whole fits, and of single updates against Clarabel.

mod precision;

use ndarray::linalg::kron;
use ndarray::{Array2, ArrayD, Axis, Dimension, IxDyn, s};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::factors::Factors;
use super::frobenius::update::{Solver, Updater};
use super::frobenius::{Norm, cores};
use super::state::{self, State};
use crate::model::kind::{Arrays, Encoding, Fit, Kind};
use crate::model::kinds::build;
use crate::random::Stream;
use crate::solve::cone::{self, Cone, Goal};
use crate::solve::minimax::{Exact, Minimax};
use crate::solve::quadratic::{Quadratic, Route};
use crate::solve::stop::Ending;
use crate::tensor::batch::Batch;
use crate::tensor::dense::{largest, rows};
use crate::tensor::distance::squared_distances;
use crate::{Model, Params};

const KINDS: [&str; 4] = ["l2", "l1", "linf", "manhattan"];

fn model(kind: &str, settings: Value) -> Box<dyn Kind> {
    build(kind, settings.as_object().unwrap()).unwrap()
}

/// `own` settings, over those of the paper's Algorithm 1 where that has the model.
fn papers(kind: &str, own: Value) -> Value {
    if kind == "manhattan" {
        return own;
    }
    let solver = if kind == "l2" { "multiplicative" } else { "structured" };
    let mut all = json!({
        "start": "random", "retry": false, "solver": solver, "core_solver": "multiplicative", "rank_rule": "total",
        "min_iterations": 50, "max_iterations": 200, "tolerance": 1e-3, "features": "core",
    });
    all.as_object_mut().unwrap().extend(own.as_object().cloned().unwrap());
    all
}

fn fit(kind: &str, settings: Value, samples: &ArrayD<f64>) -> Fit {
    model(kind, settings).fit(samples.view(), 1).unwrap()
}

/// Samples that a Tucker model of `rank` fits exactly, with a largest value of 1.
fn planted(count: usize, shape: &[usize], rank: usize, seed: u64) -> ArrayD<f64> {
    let (mut stream, ranks) = (Stream::new(seed, &["planted"]), vec![rank; shape.len()]);
    let factors = Factors::random(shape, &ranks, &mut stream).plain;
    let factors: Vec<_> = factors.iter().map(|factor| factor.mapv(|entry| entry.powi(3))).collect();
    let samples = <Batch>::from_fn(count, &ranks, |_, _| stream.uniform()).multiplied(&factors, |_| true).unpack(1.0);
    (&samples / largest(&samples)).into_shape_with_order(IxDyn(&[&[count], shape].concat())).unwrap()
}

/// Salt and pepper on `share` of the entries of every third sample.
fn corrupted(mut samples: ArrayD<f64>, share: f64, seed: u64) -> ArrayD<f64> {
    let mut stream = Stream::new(seed, &["noise"]);
    for mut sample in samples.outer_iter_mut().step_by(3) {
        sample.mapv_inplace(|value| if stream.uniform() < share { stream.uniform().round() } else { value });
    }
    samples
}

/// The problem for `mode` after `iterations` of the ℓ2 model's.
fn subproblem(samples: &ArrayD<f64>, rank: usize, iterations: usize, mode: usize) -> State {
    let modes = samples.ndim() - 1;
    let mut state = State::random(state::pack(samples.view(), 1.0), &vec![rank; modes], 1);
    for mode in (0..modes).cycle().take(iterations * modes) {
        state.form_subproblem(mode, (mode == 0).then_some(&cores::step));
        let update = Updater::new(Norm::L2, Solver::Multiplicative).solve(&state, mode).unwrap();
        state.factors.set(mode, update.factor);
    }
    state.form_subproblem(mode, Some(&cores::step));
    state
}

/// The squared errors with `factor` in place, from the reconstructions themselves.
fn true_errors(state: &State, mode: usize, factor: Array2<f64>) -> Vec<f64> {
    let mut factors = state.factors.clone();
    factors.set(mode, factor);
    let residuals = state.cores.multiplied(&factors.plain, |_| true).unpack(1.0) - state.samples.unpack(1.0);
    residuals.outer_iter().map(|row| row.dot(&row)).collect()
}

fn updated(state: &State, mode: usize, norm: Norm, solver: Solver) -> Vec<f64> {
    let update = Updater::new(norm, solver).solve(state, mode).unwrap();
    assert_eq!(update.route, Route::Direct);
    assert!(update.factor.iter().all(|entry| *entry >= 0.0));
    let errors = true_errors(state, mode, update.factor);
    assert!(errors.iter().zip(&update.errors).all(|(a, b)| (a - b).abs() < 1e-10));
    errors
}

fn relative_gap(ours: &Array2<f64>, truth: &Array2<f64>) -> f64 {
    ((ours - truth).pow2().sum() / truth.pow2().sum()).sqrt()
}

proptest! {
    #![proptest_config(crate::random::seeded_cases(24))]

    #[test]
    fn exact_updates_reach_clarabels_optimum_for_samples_of_order_2_and_3(
        shape in prop_oneof![prop::collection::vec(4usize..11, 2), prop::collection::vec(3usize..6, 3)],
        count in 2usize..60,
        rank in 1usize..4,
        iterations in 0usize..6,
        seed in 0u64..1000,
    ) {
        let samples = corrupted(planted(count, &shape, 3, seed), 0.3, seed).mapv(|value| value + 0.01);
        let mode = seed as usize % shape.len();
        let state = subproblem(&samples, rank, iterations, mode);
        for norm in [Norm::Linf, Norm::L1, Norm::L2] {
            let [ours, oracle] =
                [Solver::Structured, Solver::Clarabel].map(|solver| norm.objective(&updated(&state, mode, norm, solver), 1.0));
            prop_assert!((ours - oracle).abs() <= 1e-6 * oracle, "{norm:?}: {ours} against {oracle}");
        }
    }

    #[test]
    fn no_objective_rises_beyond_rounding(
        shape in prop::collection::vec(3usize..9, 2..4),
        count in 1usize..40,
        rank in 1usize..4,
        seed in 0u64..1000,
    ) {
        let samples = corrupted(planted(count, &shape, 3, seed), 0.3, seed);
        for (kind, (precision, share)) in itertools::iproduct!(KINDS, [("double", 1e-9), ("single", 1e-5)]) {
            let summary = fit(kind, json!({"rank": rank, "max_iterations": 30, "precision": precision}), &samples).summary;
            let rounding = share * summary.objective[0];
            prop_assert!(summary.objective.windows(2).all(|pair| pair[1] <= pair[0] + rounding), "{kind}: {summary:?}");
            // Nor does any that a solver proposed, beyond the accuracy of its solves.
            prop_assert_eq!(summary.proposed.len(), if kind == "manhattan" { 0 } else { summary.objective.len() });
            let mut steps = summary.objective.iter().zip(summary.proposed.iter().skip(1));
            prop_assert!(steps.all(|(last, next)| *next <= last + 1e-5 * summary.objective[0]), "{kind}: {summary:?}");
        }
    }
}

#[test]
fn after_one_update_from_a_shared_state_each_norm_wins_by_its_own_measure() {
    let state = subproblem(&corrupted(planted(50, &[10, 9], 4, 1), 0.4, 1), 4, 5, 0);
    let norms = [Norm::L2, Norm::L1, Norm::Linf];
    let errors = norms.map(|norm| updated(&state, 0, norm, Solver::Structured));
    let multiplicative = updated(&state, 0, Norm::L2, Solver::Multiplicative);
    for (own, norm) in errors.iter().zip(norms) {
        for other in errors.iter().chain([&multiplicative]).filter(|other| *other != own) {
            assert!(norm.objective(own, 1.0) < norm.objective(other, 1.0), "{norm:?}");
        }
    }
}

#[test]
fn the_last_objective_is_that_of_the_reconstructions_on_any_number_of_threads() {
    let samples = corrupted(planted(171, &[6, 5], 3, 2), 0.3, 2) * 3.0;
    for (kind, norm) in [("l2", Norm::L2), ("l1", Norm::L1), ("linf", Norm::Linf)] {
        let fitted = || fit(kind, json!({"rank": 2, "max_iterations": 4, "precision": "double"}), &samples);
        let fit = fitted();
        let residuals = fit.model.reconstruct(fit.codes.view()).unwrap() - rows(samples.view());
        let errors: Vec<f64> = residuals.outer_iter().map(|row| row.dot(&row)).collect();
        assert!((fit.summary.objective[3] / norm.objective(&errors, 1.0) - 1.0).abs() < 1e-10, "{kind}");
        assert_eq!(crate::tensor::parallel::allow(fitted).codes, fit.codes, "{kind}");
    }
}

#[test]
fn a_solve_that_stalls_goes_to_clarabel_and_reaches_the_same_optimum() {
    let state = subproblem(&corrupted(planted(50, &[10, 9], 4, 2), 0.4, 2), 4, 5, 1);
    let start = state.factors.plain[1].view();
    let form = |samples: &[usize]| state.exact(1, samples);
    let stalled = Minimax::default().minimise_within(Exact::new(&state.errors, &form), start, 2).unwrap();
    let direct = Minimax::default().minimise(Exact::new(&state.errors, &form), start).unwrap();
    assert_eq!((stalled.route, direct.route), (Route::Fallback, Route::Direct));
    assert!((largest(&stalled.errors) / largest(&direct.errors) - 1.0).abs() < 1e-6);
}

#[test]
fn a_column_that_the_first_update_zeroes_comes_back_to_life() {
    // Rows that are nearly alike all choose the same few columns at first.
    let samples = planted(8, &[16, 16], 6, 3) + 1.0;
    // The share of the reconstructions that the faintest column of the first factor carries.
    let faintest = |kind, iterations: usize| {
        let fit = fit(kind, papers(kind, json!({"rank": 12, "max_iterations": iterations})), &samples);
        let part = |column: usize| {
            let mut codes = Array2::zeros(fit.codes.dim());
            let slice = s![.., 12 * column..12 * (column + 1)];
            codes.slice_mut(slice).assign(&fit.codes.slice(slice));
            fit.model.reconstruct(codes.view()).unwrap().sum() / samples.sum()
        };
        (0..12).map(part).fold(f64::INFINITY, f64::min)
    };
    for kind in ["l1", "linf"] {
        assert!(faintest(kind, 1) < 1e-7, "{kind}: {}", faintest(kind, 1));
        assert!(faintest(kind, 30) > 1e-3, "{kind}: {}", faintest(kind, 30));
    }
}

#[test]
fn black_images_duplicates_and_exact_fits_give_finite_results() {
    let mut some_black = planted(20, &[6, 5], 2, 4);
    some_black.slice_mut(s![..7, .., ..]).fill(0.0);
    let duplicates = planted(1, &[6, 5], 2, 4).select(Axis(0), &[0; 40]);
    let one_pixel = ArrayD::from_shape_fn(IxDyn(&[9, 6, 5]), |index| f64::from(index.slice() == [3, 2, 1]));
    let (black, white) = (ArrayD::zeros(IxDyn(&[9, 6, 5])), ArrayD::ones(IxDyn(&[9, 6, 5])));
    for (case, samples) in
        [some_black, duplicates, one_pixel, black, white, planted(20, &[6, 5], 1, 4)].iter().enumerate()
    {
        for (kind, rank) in
            KINDS.into_iter().flat_map(|kind| [json!(null), json!(1), json!(5)].map(|rank| (kind, rank)))
        {
            let fit = fit(kind, json!({"rank": rank}), samples);
            let features = fit.model.features(fit.model.encode(samples.view(), 1, Encoding::Together).unwrap().codes);
            let mut numbers = fit.summary.objective.iter().chain(&fit.codes).chain(&features);
            assert!(numbers.all(|value| value.is_finite()), "case {case}, {kind}, rank {rank}");
            if case >= 2 && rank == 1 {
                let residuals = fit.model.reconstruct(fit.codes.view()).unwrap() - rows(samples.view());
                assert!(residuals.iter().all(|gap| gap.abs() < 1e-3), "case {case}, {kind}");
            }
        }
    }
}

#[test]
fn the_unit_of_the_data_only_scales_the_codes() {
    let samples = corrupted(planted(20, &[7, 6], 2, 5), 0.3, 5);
    for kind in KINDS {
        let plain = fit(kind, json!({}), &samples);
        for unit in [2f64.powi(-300), 256.0, 2f64.powi(300)] {
            assert_eq!(fit(kind, json!({}), &(&samples * unit)).codes, &plain.codes * unit, "{kind}");
        }
        assert!(Model::fit(&Params::new(kind), &(&samples * 1e200)).is_err());
    }
}

#[test]
fn unseen_samples_of_the_planted_kind_are_encoded_well() {
    let samples = planted(60, &[9, 8], 2, 6);
    let (seen, unseen) = samples.view().split_at(Axis(0), 41);
    for kind in KINDS {
        let fit = fit(kind, json!({"rank": 3}), &seen.to_owned());
        let rebuilt = fit
            .model
            .reconstruct(fit.model.encode(unseen.view(), 1, Encoding::Together).unwrap().codes.view())
            .unwrap();
        assert!(relative_gap(&rebuilt, &rows(unseen.view()).to_owned()) < 0.05, "{kind}");
    }
}

#[test]
fn manhattan_sees_through_outliers_that_the_frobenius_models_fit() {
    let clean = planted(60, &[20, 20], 3, 7);
    let gap = |kind| {
        let fit = fit(kind, json!({"rank": 3}), &corrupted(clean.clone(), 0.3, 7));
        relative_gap(&fit.model.reconstruct(fit.codes.view()).unwrap(), &rows(clean.view()).to_owned())
    };
    assert!(gap("manhattan") < 0.03, "{}", gap("manhattan"));
    assert!(gap("l2") > 0.2 && gap("linf") > 0.2);
}

#[test]
fn isometric_distances_are_those_of_the_reconstructions_whatever_the_columns_scales() {
    let samples = corrupted(planted(15, &[7, 6, 3], 2, 8), 0.2, 8);
    let distances = |points: &Array2<f64>| squared_distances(points.view(), points.view());
    for kind in KINDS {
        let settings = json!({"rank": [4, 3, 2], "features": "isometric"});
        let fit = fit(kind, settings.clone(), &samples);
        let expected = distances(&fit.model.reconstruct(fit.codes.view()).unwrap());
        assert!(relative_gap(&distances(&fit.model.features(fit.codes.clone())), &expected) < 1e-10, "{kind}");
        assert!(relative_gap(&distances(&fit.codes), &expected) > 1e-3, "{kind}");

        let (mut arrays, mut codes, scales) = (fit.model.arrays(), fit.codes, [1e-7, 3.0, 1e6, 0.5]);
        for (column, scale) in scales.into_iter().enumerate() {
            arrays.get_mut("factor_0").unwrap().index_axis_mut(Axis(1), column).mapv_inplace(|entry| entry * scale);
            codes.slice_mut(s![.., 6 * column..6 * (column + 1)]).mapv_inplace(|entry| entry / scale);
        }
        let rescaled = model(kind, settings).restore(arrays, &[7, 6, 3]).unwrap();
        assert!(relative_gap(&distances(&rescaled.features(codes)), &expected) < 1e-8, "{kind}");
    }
}

#[test]
fn a_fit_goes_on_from_a_given_start() {
    let samples = corrupted(planted(20, &[7, 6], 3, 9), 0.3, 9) * 255.0;
    let steps = |iterations: usize| model("l2", papers("l2", json!({"rank": 3, "max_iterations": iterations})));
    let first = steps(3).fit(samples.view(), 1).unwrap();
    let mut start: Arrays = first.model.arrays();
    start.insert("core".to_owned(), first.codes.into_shape_with_order(IxDyn(&[20, 3, 3])).unwrap());
    assert_eq!(
        steps(2).fit_from(samples.view(), 5, start.clone()).unwrap().codes,
        steps(5).fit(samples.view(), 1).unwrap().codes
    );

    let refusal = |start| steps(2).fit_from(samples.view(), 1, start).err().unwrap().to_string();
    start.get_mut("core").unwrap().fill(-1.0);
    assert!(refusal(start.clone()).contains("`core` holds -1"));
    start.remove("core");
    assert!(refusal(start).contains("[20, 3, 3]"));
}

#[test]
fn ranks_and_shapes_that_cannot_work_are_refused_before_fitting() {
    for kind in KINDS {
        let refusal =
            |rank: Value, shape: &[usize]| model(kind, json!({"rank": rank})).check(shape).unwrap_err().to_string();
        assert!(refusal(json!([9, 4]), &[5, 8, 8]).contains("from 1 to its dimension"));
        assert!(refusal(json!(0), &[5, 8, 8]).contains("from 1 to its dimension"));
        assert!(refusal(json!([2, 2, 2]), &[5, 8, 8]).contains("give 2 ranks"));
        assert!(refusal(json!(null), &[5, 8]).contains("`nmf`"));
    }
}

/// Clarabel's least ‖`targets` − F·`design`‖² over F ≥ 0.
fn least_squares(targets: &Array2<f64>, design: &Array2<f64>) -> f64 {
    let (linear, gram) = (targets.dot(&design.t()), design.dot(&design.t()));
    let problem = Quadratic { constant: targets.pow2().sum(), linear, gram };
    let solution = cone::minimise(&[Cone::compressed(&problem)], Goal::Largest).unwrap();
    (solution.dot(design) - targets).pow2().sum()
}

fn factors_of(fit: &Fit, sample_shape: &[usize]) -> Vec<Array2<f64>> {
    Factors::take(&mut fit.model.arrays(), sample_shape).unwrap().plain
}

#[test]
fn hals_ends_where_clarabel_can_improve_neither_the_cores_nor_a_factor() {
    let samples = corrupted(planted(24, &[9, 8], 3, 3), 0.2, 3);
    let hals = fit("l2", json!({"rank": 3, "solver": "hals", "tolerance": 1e-9}), &samples);
    let reached = *hals.summary.objective.last().unwrap();
    assert_eq!(hals.summary.ending, Ending::Converged);
    assert!(hals.summary.objective.windows(2).all(|pair| pair[1] <= pair[0] * (1.0 + 1e-9)));
    assert!(reached < *fit("l2", papers("l2", json!({"rank": 3})), &samples).summary.objective.last().unwrap());

    let factors = factors_of(&hals, &[9, 8]);
    let best = least_squares(&rows(samples.view()).to_owned(), &kron(&factors[0], &factors[1]).reversed_axes());
    assert!((reached / best - 1.0).abs() < 1e-6, "{reached} against {best}");
    let cores = <Batch>::pack(hals.codes.view(), &[3, 3], 1.0);
    let mut state = State::new(state::pack(samples.view(), 1.0), cores, Factors::new(factors));
    for mode in 0..2 {
        state.form_subproblem(mode, None);
        let best: f64 = updated(&state, mode, Norm::L2, Solver::Clarabel).iter().sum();
        assert!((reached / best - 1.0).abs() < 1e-6, "{reached} against {best}");
    }
}

#[test]
fn hals_recovers_planted_tensors_of_order_3_and_4() {
    for shape in [&[9, 8][..], &[6, 5, 4]] {
        let samples = planted(30, shape, 2, 4);
        let fit = fit("l2", json!({"rank": 2, "solver": "hals"}), &samples);
        assert!(fit.summary.objective.last().unwrap() < &(1e-10 * samples.pow2().sum()), "{shape:?}");
        assert_eq!(fit.summary.ending, Ending::Converged);
    }
}

#[test]
fn a_sample_encoded_alone_reaches_clarabels_optimum_on_its_observed_entries() {
    let samples = corrupted(planted(24, &[9, 8], 3, 5), 0.3, 5);
    for (kind, spacing) in [("l2", usize::MAX), ("linf", usize::MAX), ("l1", 4)] {
        let fit = fit(kind, json!({"rank": 4}), &samples);
        let factors = factors_of(&fit, &[9, 8]);
        let observed = Vec::from_iter((0..72).filter(|entry| (entry + 1) % spacing != 0));
        let mut sample = rows(samples.view()).slice(s![..1, ..]).to_owned();
        sample.indexed_iter_mut().filter(|((_, entry), _)| !observed.contains(entry)).for_each(|(_, x)| *x = f64::NAN);
        let encoded = fit.model.encode(sample.to_shape(IxDyn(&[1, 9, 8])).unwrap().view(), 1, Encoding::Alone).unwrap();
        let (target, design) =
            (sample.select(Axis(1), &observed), kron(&factors[0], &factors[1]).select(Axis(0), &observed));
        let reached = (encoded.codes.dot(&design.t()) - &target).pow2().sum();
        let best = least_squares(&target, &design.reversed_axes());
        assert!((reached / best - 1.0).abs() < 1e-6, "{kind}: {reached} against {best}");
    }
}

#[test]
fn splitting_reaches_clarabels_optimum_where_columns_are_equal_faint_or_zero() {
    let (mut stream, samples) = (Stream::new(1, &[]), corrupted(planted(3, &[9, 8], 3, 5), 0.3, 5));
    let mut factors = [9, 8].map(|side| Array2::from_shape_simple_fn((side, 5), || stream.uniform().powi(3)));
    let twin = &factors[0].column(0) * 1e-8;
    factors[0].column_mut(1).assign(&twin);
    factors[1].column_mut(2).fill(0.0);
    let splitting = super::splitting::Splitting::new(&super::factors::Factors::new(factors.clone())).unwrap();
    let (values, design) = (rows(samples.view()), kron(&factors[0], &factors[1]));
    let (cores, ending) =
        splitting.cores::<crate::tensor::lane::Single>(values.view(), &[9, 8], super::splitting::SETTLED);
    assert!(ending == Ending::Converged && cores.iter().all(|entry| *entry >= 0.0));
    // The faint column adds nothing to what the others reach.
    let design_of_others = kron(&factors[0].select(Axis(1), &[0, 2, 3, 4]), &factors[1].select(Axis(1), &[0, 1, 3, 4]));
    let best = least_squares(&values.to_owned(), &design_of_others.reversed_axes());
    let reached = (cores.dot(&design.t()) - &values).pow2().sum();
    assert!((reached / best - 1.0).abs() < 1e-5, "{reached} against {best}");
}

/// Almost equal frames: one scene of rank 3, with a little noise.
fn frames() -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["frames"]);
    let bump = |place: usize, k: usize| (-((place as f64 - 2.0 - 4.0 * k as f64) / 2.5).powi(2)).exp();
    let scene = |row, column| (0..3).map(|k| bump(row, k) * bump(column, k) / (1 + k) as f64).sum::<f64>();
    ArrayD::from_shape_fn(IxDyn(&[20, 12, 12]), |index| scene(index[1], index[2]) + 0.01 * stream.uniform())
}

#[test]
fn a_stall_is_warned_of_under_the_papers_protocol_and_mended_outside_it() {
    let samples = frames();
    let error = |rebuilt: Array2<f64>| relative_gap(&rebuilt, &rows(samples.view()).to_owned());
    let mut stalls = 0;
    for kind in ["l2", "l1", "linf"] {
        let fit = fit(kind, papers(kind, json!({"rank": 3})), &samples);
        let has_stalled = error(fit.model.reconstruct(fit.codes.view()).unwrap()) > 0.1;
        assert_eq!(fit.summary.warnings.iter().any(|warning| warning.contains("stalled")), has_stalled, "{kind}");
        stalls += usize::from(has_stalled);
        let retried = self::fit(kind, papers(kind, json!({"rank": 3, "retry": true})), &samples);
        assert!(error(retried.model.reconstruct(retried.codes.view()).unwrap()) < 0.05, "{kind}");
        let mended = Model::fit(&Params::new(kind).set("rank", 3), &samples).unwrap();
        assert!(
            error(mended.decode(mended.training_codes().view()).unwrap()) < 0.05 && mended.warnings().is_empty(),
            "{kind}"
        );
    }
    assert!(stalls > 0);
}

#[test]
fn a_start_gets_away_from_cores_of_zeros_and_is_refused_for_a_factor_of_zeros() {
    let samples = planted(20, &[7, 6], 2, 9);
    for kind in KINDS {
        let mut start = Factors::random(&[7, 6], &[2, 2], &mut Stream::new(1, &[])).arrays();
        start.insert("core".to_owned(), ArrayD::zeros(IxDyn(&[20, 2, 2])));
        let fit = model(kind, json!({})).fit_from(samples.view(), 1, start.clone()).unwrap();
        let gap = relative_gap(&fit.model.reconstruct(fit.codes.view()).unwrap(), &rows(samples.view()).to_owned());
        assert!(gap < 0.2, "{kind}: {gap}");
        assert!(kind == "manhattan" || fit.summary.warnings[0].contains("20 cores of zeros"));
        start.get_mut("factor_1").unwrap().fill(0.0);
        let refusal = model(kind, json!({})).fit_from(samples.view(), 1, start).err().unwrap();
        assert!(refusal.to_string().contains("`factor_1` is all zeros"));
    }
}

#[test]
fn iterations_without_end_are_refused() {
    for (kind, key) in [("manhattan", "max_iterations"), ("linf", "encoding_iterations")] {
        let refusal = build(kind, json!({key: 1u64 << 40}).as_object().unwrap()).err().unwrap();
        assert!(refusal.to_string().contains("from 1 to 1000000"));
    }
}
