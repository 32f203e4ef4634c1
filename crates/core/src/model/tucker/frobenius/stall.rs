//! Telling a fit that is stuck on a saddle from one that is done. The objective is flat in both.

use ndarray::s;

use crate::error::Result;
use crate::model::kind::Fit;
use crate::model::source::{Source, spaced};
use crate::model::tucker::state;
use crate::tensor::dense::rows;
use crate::tensor::rank::{spectrum, unfold};

/// The check reads at most this many evenly spaced samples, so that it costs little beside the fit.
const SAMPLES: usize = 16;
/// A fit has stalled if its relative error is over this many times what its ranks allow, and over `GOOD_ENOUGH`.
const EXCESS: f64 = 2.0;
const GOOD_ENOUGH: f64 = 0.05;

/// A warning with this `remedy`, if `fit` is far worse on the complete `samples` than their truncated higher-order SVD. The squared
/// error of that is at most the sum of the eigenvalues that it drops in all modes (De Lathauwer, De Moor and
/// Vandewalle, 2000).
pub fn warning(samples: &dyn Source, fit: &Fit, remedy: &str) -> Result<Option<String>> {
    let spacing = fit.codes.nrows().div_ceil(SAMPLES);
    let Some(rebuilt) = fit.model.reconstruct(fit.codes.slice(s![..;spacing, ..])) else { return Ok(None) };
    let few = spaced(samples, SAMPLES)?;
    let unit = state::unit(few.view());
    let few = &few / unit;
    let total = few.pow2().sum();
    let reached = ((rebuilt / unit - rows(few.view())).pow2().sum() / total).sqrt();
    if total == 0.0 || reached <= GOOD_ENOUGH {
        return Ok(None);
    }
    let mut dropped = 0.0;
    for (mode, &rank) in fit.summary.rank.iter().enumerate() {
        dropped += spectrum(unfold(few.view(), mode + 1).view())?.iter().rev().skip(rank).sum::<f64>();
    }
    let possible = (dropped.max(0.0) / total).sqrt();
    Ok((reached > EXCESS * possible).then(|| {
        format!(
            "the fit may have stalled: its relative error is about {reached:.2}, where factors of any sign reach \
             {possible:.3} at this rank; {remedy}"
        )
    }))
}
