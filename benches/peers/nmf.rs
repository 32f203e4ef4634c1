//! `nmf` and `kl-nmf` against scikit-learn's `NMF`, from the same start.

use ndarray::{Array2, arr0};
use robust_ntd::internals::model::kind::Arrays;
use robust_ntd::internals::random::Stream;
use robust_ntd::internals::settings::Settings;
use robust_ntd::internals::tensor::dense::{product, rows};

use crate::python::call;
use crate::scenario::{SEED, Scenario};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[("nmf-squares", |_| race("nmf")), ("nmf-kl", |_| race("kl-nmf"))];

const RANK: usize = 80;
/// Iterations in which ours must reach the peer's objective.
const PATIENCE: usize = 2000;

/// The peer runs until its own rule stops it, and ours until its objective is as low.
fn race(model: &str) -> Result<Vec<Row>> {
    let scenario = Scenario::load("pie", "sp-16")?;
    let samples = rows(scenario.train.view());
    let (mut stream, scale) = (Stream::new(SEED, &[]), 2.0 * (samples.mean().unwrap_or(0.0) / RANK as f64).sqrt());
    let [codes, basis] = [samples.nrows(), samples.ncols()]
        .map(|side| Array2::from_shape_simple_fn((side, RANK), || scale * stream.uniform()));
    let start = Arrays::from([("core".into(), codes.into_dyn()), ("factor_0".into(), basis.into_dyn())]);

    let divergence = arr0(f64::from(model == "kl-nmf")).into_dyn();
    let mut inputs: Vec<_> = start.iter().map(|(name, array)| (name.as_str(), array.view())).collect();
    inputs.extend([("samples", samples.view().into_dyn()), ("divergence", divergence.view())]);
    let mut answer = call("nmf", "fit", &inputs)?;
    let target = answer.number("objective")?;

    let fit = |iterations: usize| {
        let settings = ["min_iterations", "max_iterations"].map(|key| (key.to_owned(), iterations.into()));
        crate::protocol::build(model, &Settings::from_iter(settings))?.fit_from(
            scenario.train.view(),
            SEED,
            start.clone(),
        )
    };
    let reached = fit(PATIENCE)?.summary.objective.iter().position(|objective| *objective <= target);
    let iterations = reached.map_or(PATIENCE, |index| index + 1);
    let ([ours, theirs], fit) = answer.race(|| fit(iterations))?;
    let fit = fit?;

    // Worked out anew in double precision, and not taken from the model's own record.
    let rebuilt = product(fit.codes.view(), rows(fit.model.arrays()["factor_0"].view()).t());
    let loss = |(&x, &l): (&f64, &f64)| match model {
        "nmf" => (x - l).powi(2),
        _ if x > 0.0 => x * (x / l).ln() - x + l,
        _ => l,
    };
    let objective: f64 = samples.iter().zip(&rebuilt).map(loss).sum();
    Ok(vec![Row {
        work: format!("{model} on pie, sp-16, rank {RANK}, down to the peer's final objective"),
        peer: format!("scikit-learn in {}-bit floats, its faster", answer.number("bits")?),
        ours,
        theirs,
        at_least: Some(2.0),
        check: format!(
            "objective {objective:.2} after {iterations} iterations, and the peer's {target:.2} after {}",
            answer.number("iterations")?
        ),
        agrees: objective <= target * (1.0 + 1e-5),
    }])
}
