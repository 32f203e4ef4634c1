//! The time to a good answer: `l2` by HALS, down to the final objective of TensorLy's `non_negative_tucker_hals`.

use ndarray::ArrayViewD;
use robust_ntd::internals::settings::resolved;
use serde_json::json;

use crate::python::{call, doubles};
use crate::scenario::{SEED, Scenario, dataset};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[("hals-coil", |_| images()), ("hals-views", |_| views())];

/// We give up after this many iterations.
const MOST_ITERATIONS: usize = 2000;

fn images() -> Result<Vec<Row>> {
    let samples = Scenario::load("coil", "original")?.train;
    race(
        "clean coil",
        samples.view(),
        &crate::protocol::build("l2", &Default::default())?.estimate_rank(samples.view())?,
    )
}

/// A sample is all 72 views of one object.
fn views() -> Result<Vec<Row>> {
    let images = dataset("coil")?.1.images;
    race("coil as 20×72×32×32", images.to_shape(vec![20, 72, 32, 32])?.view(), &[8, 10, 10])
}

fn race(name: &str, samples: ArrayViewD<f64>, ranks: &[usize]) -> Result<Vec<Row>> {
    let mut answer = call("tucker", "tensorly_hals", &[("samples", samples.view()), ("ranks", doubles(ranks).view())])?;
    let goal = answer.number("objective")?;
    let fit = |iterations: usize| {
        let settings = json!({ "solver": "hals", "tolerance": 1e-6, "rank": ranks, "min_iterations": iterations, "max_iterations": iterations });
        crate::protocol::build("l2", &resolved(&settings))?.fit(samples.view(), SEED)
    };
    let reached = fit(MOST_ITERATIONS)?.summary.objective.iter().position(|&objective| objective <= goal);
    let iterations = reached.map_or(MOST_ITERATIONS, |index| index + 1);
    let ([ours, theirs], fit) = answer.race(|| fit(iterations))?;
    let fit = fit?;
    let rebuilt = fit.model.reconstruct(fit.codes.view()).ok_or("a Tucker model reconstructs")?;
    let objective = (rebuilt.to_shape(samples.shape())?.into_owned() - &samples).pow2().sum();
    Ok(vec![Row {
        work: format!("a converged L2 fit on {name}, ranks {ranks:?}"),
        peer: "TensorLy's HALS".into(),
        ours,
        theirs,
        at_least: Some(10.0),
        check: format!("squared errors {objective:.2}, after {iterations} iterations, and {goal:.2}"),
        agrees: objective <= goal * (1.0 + 1e-5),
    }])
}
