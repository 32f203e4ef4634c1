//! Factor updates against Clarabel, and the ℓ2 model against NumPy and TensorLy.

use ndarray::{Array2, ArrayD, IxDyn, arr0};
use robust_ntd::internals::model::kind::{Encoding, Kind};
use robust_ntd::internals::model::tucker::frobenius::update::{Solver, Updater};
use robust_ntd::internals::model::tucker::frobenius::{Norm, cores};
use robust_ntd::internals::model::tucker::state::{State, pack};
use robust_ntd::internals::settings::Settings;
use robust_ntd::internals::solve::minimax::{Exact, Minimax};
use robust_ntd::internals::solve::quadratic::{Route, Update};
use robust_ntd::internals::tensor::lane::{Lane, Single};

use crate::python::{Answer, call};
use crate::scenario::{NOISE, SEED, Scenario};
use crate::{Case, Result, Row, clock};

pub const CASES: &[Case] = &[
    ("update-linf", |_| linf_update()),
    ("update-l1", |_| l1_update()),
    ("l2-fit", |_| fit()),
    ("l2-encode", |_| encode()),
];

/// The timed update is the first of the iteration after this many.
const WARM_UP: usize = 10;
/// TensorLy is slow enough to be timed on this many iterations.
const TENSORLY_ITERATIONS: usize = 100;

fn start(scenario: &Scenario) -> Result<State<Single>> {
    Ok(State::random(
        pack(scenario.train.view(), 1.0),
        &crate::protocol::build("l2", &Default::default())?.estimate_rank(scenario.train.view())?,
        SEED,
    ))
}

/// A fit on `coil`, stopped just before an update of its first factor.
fn under_way(norm: Norm) -> Result<State<Single>> {
    let mut state = start(&Scenario::load("coil", NOISE)?)?;
    for mode in [0, 1].repeat(WARM_UP) {
        state.form_subproblem(mode, (mode == 0).then_some(&cores::step));
        let update = Updater::new(norm, Solver::Structured).solve(&state, mode)?;
        state.factors.set(mode, update.factor);
    }
    state.form_subproblem(0, Some(&cores::step));
    Ok(state)
}

type Solve = fn(&State<Single>) -> robust_ntd::Result<Update>;

/// Races two ways to solve an update, each after forming P and Q. Gives their seconds and their answers.
fn race(state: &State<Single>, ours: Solve, theirs: Solve) -> Result<[(f64, Update); 2]> {
    let [mut ours, mut theirs] = [ours, theirs].map(|solve| {
        let mut state = state.clone();
        move || {
            state.form_subproblem(0, None);
            solve(&state)
        }
    });
    let (seconds, own, other) = clock::race(&mut ours, || clock::round(&mut theirs));
    Ok([(seconds[0], own?), (seconds[1], other?)])
}

fn compared(
    norm: Norm,
    state: &State<Single>,
    peer: &str,
    [ours, theirs]: [(f64, Update); 2],
    at_least: Option<f64>,
) -> Row {
    let exact = state.exact(0, &Vec::from_iter(0..state.samples.count()));
    let [before, our_value, their_value] = [&state.factors.plain[0], &ours.1.factor, &theirs.1.factor].map(|factor| {
        let gram = factor.t().dot(factor);
        norm.objective(&Vec::from_iter(exact.iter().map(|error| error.at(factor.view(), &gram))), 1.0)
    });
    let gap = (our_value / their_value - 1.0).abs();
    Row {
        work: format!(
            "one {norm:?} factor update on coil, ranks {:?}, forming P and Q included",
            state.factors.ranks()
        ),
        peer: peer.into(),
        ours: ours.0,
        theirs: theirs.0,
        at_least,
        check: format!("from {before:.7} to {our_value:.7} and {their_value:.7}, which differ by {gap:.1e}, relative"),
        agrees: gap <= 1e-6 && our_value < before && ours.1.route == Route::Direct,
    }
}

/// Ours starts cold here, knowing nothing of the last update's active samples.
fn linf_update() -> Result<Vec<Row>> {
    let state = under_way(Norm::Linf)?;
    let ours: Solve = |state| Updater::new(Norm::Linf, Solver::Structured).solve(state, 0);
    let printed = race(&state, ours, |state| Updater::new(Norm::Linf, Solver::Clarabel).solve(state, 0))?;
    // With no steps of its own allowed, the solver hands each working set to Clarabel.
    let working_set = race(&state, ours, |state| {
        let form = |samples: &[usize]| state.exact(0, samples);
        Minimax::default().minimise_within(Exact::new(&state.errors, &form), state.factors.plain[0].view(), 0)
    })?;
    Ok(vec![
        compared(Norm::Linf, &state, "Clarabel on Eq. 10", printed, Some(8000.0)),
        compared(Norm::Linf, &state, "Clarabel on the compressed working set", working_set, None),
    ])
}

fn l1_update() -> Result<Vec<Row>> {
    let state = under_way(Norm::L1)?;
    let ours: Solve = |state| Updater::new(Norm::L1, Solver::Structured).solve(state, 0);
    let printed = race(&state, ours, |state| Updater::new(Norm::L1, Solver::Clarabel).solve(state, 0))?;
    Ok(vec![compared(Norm::L1, &state, "Clarabel", printed, Some(3000.0))])
}

fn l2(settings: &[(&str, usize)]) -> Result<Box<dyn Kind>> {
    let settings: Settings = settings.iter().map(|(key, value)| (key.to_string(), (*value).into())).collect();
    Ok(crate::protocol::build("l2", &settings)?)
}

fn shaped(codes: Array2<f64>, ranks: &[usize]) -> Result<ArrayD<f64>> {
    let shape = [&[codes.nrows()], ranks].concat();
    Ok(codes.into_shape_with_order(IxDyn(&shape))?)
}

/// Compares our `cores` with NumPy's, which came from the same start.
fn against_numpy(work: String, [ours, theirs]: [f64; 2], cores: &ArrayD<f64>, answer: &Answer) -> Result<Row> {
    let other = answer.array("core")?;
    let gap = ((cores - other).pow2().sum() / other.pow2().sum()).sqrt();
    Ok(Row {
        work,
        peer: "NumPy, in its default precision".into(),
        ours,
        theirs,
        at_least: Some(4.0),
        check: format!("from one start, the cores differ by {gap:.1e}, relative"),
        agrees: gap <= 1e-3,
    })
}

fn fit() -> Result<Vec<Row>> {
    let scenario = Scenario::load("coil", NOISE)?;
    let state = start(&scenario)?;
    let (ranks, mut arrays) = (state.factors.ranks(), state.factors.arrays());
    arrays.insert("core".into(), shaped(state.cores.unpack(1.0), &ranks)?);
    let mut inputs: Vec<_> = arrays.iter().map(|(name, array)| (name.as_str(), array.view())).collect();
    inputs.push(("samples", scenario.train.view()));
    let run = |model: Box<dyn Kind>, answer: &mut Answer| {
        answer.race(|| model.fit_from(scenario.train.view(), SEED, arrays.clone()))
    };

    let mut answer = call("tucker", "fit", &inputs)?;
    let (seconds, fit) = run(l2(&[])?, &mut answer)?;
    let fit = fit?;
    let work = format!("an L2 fit on coil, ranks {ranks:?}, {} iterations", fit.summary.objective.len());
    let whole = against_numpy(work, seconds, &shaped(fit.codes, &ranks)?, &answer)?;

    let iterations = arr0(TENSORLY_ITERATIONS as f64);
    inputs.push(("iterations", iterations.view().into_dyn()));
    let mut answer = call("tucker", "tensorly_fit", &inputs)?;
    let model = l2(&[("min_iterations", TENSORLY_ITERATIONS), ("max_iterations", TENSORLY_ITERATIONS)])?;
    let ([ours, theirs], fit) = run(model, &mut answer)?;
    let (our_value, their_value) = (fit?.summary.objective[TENSORLY_ITERATIONS - 1], answer.number("objective")?);
    let iteration = Row {
        work: "one iteration of that fit".into(),
        peer: "TensorLy".into(),
        ours: ours / TENSORLY_ITERATIONS as f64,
        theirs: theirs / TENSORLY_ITERATIONS as f64,
        at_least: Some(2.0),
        check: format!(
            "squared errors {our_value:.0} and {their_value:.0} after {TENSORLY_ITERATIONS} iterations; \
             TensorLy orders the updates otherwise, and has a factor for the samples too"
        ),
        agrees: (our_value / their_value - 1.0).abs() <= 0.05,
    };
    Ok(vec![whole, iteration])
}

fn encode() -> Result<Vec<Row>> {
    let scenario = Scenario::load("coil100", NOISE)?;
    let fit = l2(&[])?.fit(scenario.train.view(), SEED)?;
    let (ranks, mut arrays) = (&fit.summary.rank, fit.model.arrays());
    arrays.insert(
        "core".into(),
        shaped(cores::start::<Lane>(scenario.test_labels.len(), ranks, SEED).unpack(1.0), ranks)?,
    );
    let mut inputs: Vec<_> = arrays.iter().map(|(name, array)| (name.as_str(), array.view())).collect();
    inputs.push(("samples", scenario.test.view()));
    let mut answer = call("tucker", "encode", &inputs)?;
    let (seconds, encoded) = answer.race(|| fit.model.encode(scenario.test.view(), SEED, Encoding::Together))?;
    let work = format!("encoding the coil100 test set, ranks {ranks:?}, {} iterations", answer.number("iterations")?);
    Ok(vec![against_numpy(work, seconds, &shaped(encoded?.codes, ranks)?, &answer)?])
}
