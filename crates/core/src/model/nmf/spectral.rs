//! A start from the samples' singular vectors, for the data on which a random one stalls.

use ndarray::{Array2, ArrayView2, Ix2};

use super::fit::{Factors, Start, factorise};
use super::loss::{Loss, Solver, scaled};
use crate::error::Result;
use crate::model::cone::{Cones, pseudo_inverse};
use crate::model::holes::mean_filled;
use crate::random::Stream;
use crate::solve::stop::StopRule;
use crate::tensor::dense::{largest, product};

/// Each start is tried by least squares for so long.
const TRIAL: StopRule = StopRule { min_iterations: 30, max_iterations: 30, tolerance: 0.0 };
/// A loss on single entries takes the cone only if that leaves under this share of the random start's squared error. Least squares follows
/// outliers, which a random start under the model's own loss never does.
const CLEAR_LEAD: f64 = 0.25;
/// No entry of a start for the divergence is under this share of the mean: its update is slow to leave zero.
const LIFT: f64 = 1e-2;

/// Where a short least-squares fit ends, from the narrow one of the [`Cones`] or from random factors.
pub fn start(samples: ArrayView2<f64>, rank: usize, loss: Loss, seed: u64) -> Result<Start> {
    let unit = largest(samples);
    let filled = mean_filled(samples.into_dyn()).into_dimensionality::<Ix2>().expect("it is a matrix");
    let filled = filled.mapv(|value| scaled(value, unit));
    let basis = Cones::new(filled.view(), rank, &mut Stream::new(seed, &["nmf", "cones"]))?.narrow;
    let codes = product(filled.view(), pseudo_inverse(&basis).t()).mapv_into(|code| code.max(0.0) * unit);
    drop(filled);
    let attempt = |start| factorise(samples, rank, Solver::new(Loss::Squares, TRIAL), start, seed);
    let (cone, random) = (attempt(Start { basis: Some(basis), codes: Some(codes) }), attempt(Start::default()));
    // The objective itself may overflow.
    let error = |fit: &Factors| {
        let residuals = product(fit.codes.view(), fit.basis.t()) - samples;
        residuals.fold(0.0, |sum, &residual| if residual.is_nan() { sum } else { sum + scaled(residual, unit).powi(2) })
    };
    let (by_cone, by_chance) = (error(&cone), error(&random));
    if matches!(loss, Loss::Manhattan(_) | Loss::Weighted(..)) && by_cone >= CLEAR_LEAD * by_chance {
        return Ok(Start::default());
    }
    let best = if by_cone < by_chance { cone } else { random };
    let lifted = |factor: Array2<f64>| {
        let least = if matches!(loss, Loss::Divergence) { LIFT * factor.mean().unwrap_or(0.0) } else { 0.0 };
        Some(factor.mapv_into(|entry| entry.max(least)))
    };
    Ok(Start { basis: lifted(best.basis), codes: lifted(best.codes) })
}
