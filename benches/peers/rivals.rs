//! `gnmf` and the weighted NMF family against their papers' updates in NumPy, from the same starts.

use ndarray::{Array2, Array3, ArrayView2, Axis, arr0, concatenate};
use robust_ntd::internals::model::kind::{Arrays, Fit};
use robust_ntd::internals::random::Stream;
use robust_ntd::internals::settings::Settings;
use robust_ntd::internals::tensor::dense::{product, rows};

use crate::python::call;
use crate::scenario::{SEED, Scenario};
use crate::{Case, Result, Row};

/// In the order of the peer's list.
const WEIGHTED: [&str; 4] = ["l21-nmf", "huber-nmf", "cim-nmf", "cauchy-nmf"];
const PEER: &str = "the paper's updates in NumPy, in 32-bit floats";

pub const CASES: &[Case] =
    &[("rivals-weighted", |_| (0..WEIGHTED.len()).map(weighted).collect()), ("rivals-gnmf", |_| gnmf())];

fn settings<const N: usize>(values: [(&str, usize); N]) -> Settings {
    values.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

/// The first of `ladder`'s numbers of iterations, or else the last, at which `fit` `reaches` its target.
fn least_iterations(
    ladder: &[usize],
    fit: impl Fn(usize) -> robust_ntd::Result<Fit>,
    reaches: impl Fn(&Fit) -> bool,
) -> usize {
    let found = ladder.iter().find(|&&iterations| fit(iterations).is_ok_and(|fit| reaches(&fit)));
    *found.unwrap_or(&ladder[ladder.len() - 1])
}

/// The loss of `model` on `residuals`, at the width c.
fn loss(model: &str, residuals: ArrayView2<f64>, c: f64) -> f64 {
    let sum = |entry: &dyn Fn(f64) -> f64| residuals.iter().map(|e| entry(e.abs() / c)).sum::<f64>();
    match model {
        "l21-nmf" => residuals.pow2().sum_axis(Axis(1)).sqrt().sum(),
        "huber-nmf" => sum(&|z| if z < 1.0 { z * z } else { 2.0 * z - 1.0 }),
        "cim-nmf" => sum(&|z| 1.0 - (-z * z).exp()),
        _ => sum(&|z| (z * z).ln_1p()),
    }
}

/// The peer runs 500 iterations, and ours until its loss, at the peer's final width, is as low.
fn weighted(index: usize) -> Result<Row> {
    const RANK: usize = 40;
    let (model, scenario) = (WEIGHTED[index], Scenario::load("pie", "sp-16")?);
    let samples = rows(scenario.train.view());
    let (mut stream, scale) = (Stream::new(SEED, &[]), 2.0 * (samples.mean().unwrap_or(0.0) / RANK as f64).sqrt());
    let [codes, basis] = [samples.nrows(), samples.ncols()]
        .map(|side| Array2::from_shape_simple_fn((side, RANK), || scale * stream.uniform()).into_dyn());
    let start = Arrays::from([("core".into(), codes), ("factor_0".into(), basis)]);

    let index = arr0(index as f64).into_dyn();
    let mut inputs: Vec<_> = start.iter().map(|(name, array)| (name.as_str(), array.view())).collect();
    inputs.extend([("samples", samples.view().into_dyn()), ("model", index.view())]);
    let mut answer = call("rivals", "weighted", &inputs)?;
    let width = answer.number("width")?;
    let score = |rebuilt: ArrayView2<f64>| loss(model, (&samples - &rebuilt).view(), width);
    let target = score(rows(answer.array("rebuilt")?.view()).view());

    let fit = |iterations| {
        let settings = settings([("min_iterations", iterations), ("max_iterations", iterations)]);
        crate::protocol::build(model, &settings)?.fit_from(scenario.train.view(), SEED, start.clone())
    };
    let objective =
        |fit: &Fit| score(product(fit.codes.view(), rows(fit.model.arrays()["factor_0"].view()).t()).view());
    let ladder = [10, 15, 20, 30, 45, 70, 100, 150, 220, 330, 500];
    let iterations = least_iterations(&ladder, fit, |fit| objective(fit) <= target);
    let ([ours, theirs], fit) = answer.race(|| fit(iterations))?;
    let reached = objective(&fit?);
    Ok(Row {
        work: format!("{model} on pie, sp-16, rank {RANK}, down to the peer's final objective"),
        peer: PEER.to_owned(),
        ours,
        theirs,
        at_least: Some(3.0),
        check: format!("objective {reached:.1} after {iterations} iterations, and the peer's {target:.1} after 500"),
        agrees: reached <= target,
    })
}

/// Both sides build the graph, and try ten starts.
fn gnmf() -> Result<Vec<Row>> {
    const RANK: usize = 20;
    let scenario = Scenario::load("coil", "original")?;
    let images = concatenate(Axis(0), &[rows(scenario.train.view()).view(), rows(scenario.test.view()).view()])?;
    let samples = &images / &images.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    let samples = samples.as_standard_layout().into_dyn();
    // The draws of the model itself.
    let mut stream = Stream::new(SEED, &["gnmf"]);
    let starts = Array3::from_shape_simple_fn((10, images.nrows() + images.ncols(), RANK), || stream.uniform());
    let mut answer = call("rivals", "gnmf", &[("samples", samples.view()), ("starts", starts.view().into_dyn())])?;
    let target = answer.number("objective")?;

    let fit = |iterations| {
        crate::protocol::build("gnmf", &settings([("rank", RANK), ("max_iterations", iterations)]))?
            .fit(samples.view(), SEED)
    };
    let objective = |fit: &Fit| fit.summary.objective.last().copied().unwrap_or(f64::NAN);
    let iterations = least_iterations(&[100, 110, 130, 160, 200], fit, |fit| objective(fit) <= target);
    let ([ours, theirs], fit) = answer.race(|| fit(iterations))?;
    let reached = objective(&fit?);
    Ok(vec![Row {
        work: format!("gnmf on all of coil, rank {RANK}, down to the peer's final objective"),
        peer: PEER.to_owned(),
        ours,
        theirs,
        at_least: Some(3.0),
        check: format!("objective {reached:.1} after {iterations} iterations, and the peer's {target:.1} after 100"),
        agrees: reached <= target,
    }])
}
