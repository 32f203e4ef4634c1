//! `pca` against scikit-learn, `hooi` against TensorLy and `rpca` against pyrpca.

use ndarray::{ArrayViewD, arr0};
use robust_ntd::internals::model::kind::Fit;
use robust_ntd::internals::model::kinds;
use robust_ntd::internals::settings::Settings;
use robust_ntd::internals::tensor::dense::rows;

use crate::python::{Answer, call, doubles};
use crate::scenario::{NOISE, SEED, Scenario};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[("pca", |_| on_both(pca)), ("hooi", |_| on_both(hooi)), ("rpca", |_| on_both(rpca))];

const PCA_RANK: usize = 40;
const HOOI_RANK: usize = 12;
/// The largest gap between two reconstructions of a pixel, whose values lie in [0, 1].
const AGREEMENT: f64 = 1e-4;

/// On a small and a larger training set.
fn on_both(race: fn(ArrayViewD<f64>) -> Result<Row>) -> Result<Vec<Row>> {
    let on = |dataset: &str| {
        let row = race(Scenario::load(dataset, NOISE)?.train.view())?;
        Ok(Row { work: format!("{} on {dataset}, {NOISE}", row.work), ..row })
    };
    ["coil", "yaleb"].into_iter().map(on).collect()
}

fn fitting(model: &str, rank: Option<usize>, samples: ArrayViewD<f64>) -> Result<impl Fn() -> robust_ntd::Result<Fit>> {
    let kind = kinds::build(model, &Settings::from_iter([("rank".to_owned(), rank.into())]))?;
    Ok(move || kind.fit(samples.view(), SEED))
}

fn compared(
    work: String,
    fit: impl Fn() -> robust_ntd::Result<Fit>,
    peer: &str,
    mut answer: Answer,
    at_least: f64,
) -> Result<Row> {
    let ([ours, theirs], fit) = answer.race(fit)?;
    let fit = fit?;
    let rebuilt = fit.model.reconstruct(fit.codes.view()).ok_or("the model cannot reconstruct")?;
    let gap = (rebuilt - rows(answer.array("rebuilt")?.view())).fold(0.0, |most: f64, gap| most.max(gap.abs()));
    Ok(Row {
        work,
        peer: peer.to_owned(),
        ours,
        theirs,
        at_least: Some(at_least),
        check: format!("no pixel of the reconstructions differs by more than {gap:.1e}"),
        agrees: gap <= AGREEMENT,
    })
}

fn pca(samples: ArrayViewD<f64>) -> Result<Row> {
    let answer = call("subspace", "pca", &[("samples", samples.view()), ("rank", doubles(&[PCA_RANK]).view())])?;
    let ours = fitting("pca", Some(PCA_RANK), samples)?;
    compared(format!("pca at rank {PCA_RANK}"), ours, "scikit-learn's fastest exact solver", answer, 2.0)
}

/// Ours runs until it converges, and the peer for as many sweeps.
fn hooi(samples: ArrayViewD<f64>) -> Result<Row> {
    let ours = fitting("hooi", Some(HOOI_RANK), samples.view())?;
    let sweeps = ours()?.summary.objective.len();
    let [rank, count] = [HOOI_RANK, sweeps].map(|number| arr0(number as f64).into_dyn());
    let answer =
        call("subspace", "hooi", &[("samples", samples.view()), ("rank", rank.view()), ("sweeps", count.view())])?;
    compared(format!("{sweeps} sweeps of hooi at rank {HOOI_RANK}"), ours, "TensorLy", answer, 2.0)
}

fn rpca(samples: ArrayViewD<f64>) -> Result<Row> {
    let answer = call("subspace", "rpca", &[("samples", samples.view())])?;
    compared("rpca".to_owned(), fitting("rpca", None, samples)?, "pyrpca", answer, 2.0)
}
