//! The ℓ1 factor update: minimise Σ √e_i(A) over A ≥ 0, by reweighted least squares.

use ndarray::ArrayView2;

use super::nnls;
use super::quadratic::{Route, SampleErrors, Update, floored};
use crate::error::Result;

/// A pass that gains less than this share of the objective is the last.
const TOLERANCE: f64 = 1e-8;
/// Images need two or three passes. Only a sample that can be fitted exactly slows the method.
const MAX_PASSES: usize = 500;
/// Errors under this share of the mean c_i are lost to cancellation, and weigh alike.
const EXACT: f64 = 1e-15;

/// √e ≤ (e/√ē + √ē)/2 with equality at the current ē, so each pass, which minimises Σ e_i(A)/√ē_i,
/// lowers the objective. The result is never worse than `start`.
pub fn minimise(samples: &SampleErrors, start: ArrayView2<f64>) -> Result<Update> {
    let least = (EXACT * samples.mean_constant()).max(f64::MIN_POSITIVE);
    let weight = |error: f64| (least / error.max(least)).sqrt();
    let objective = |errors: &[f64]| errors.iter().map(|error| error.sqrt()).sum::<f64>();

    let (errors, mut bound) = samples.reweighted(start, weight);
    let mut best = Update { factor: start.to_owned(), errors, route: Route::Direct, dropped: None };
    for _ in 0..MAX_PASSES {
        let (factor, route) = nnls::minimise(&bound, best.factor.view(), samples.precision)?;
        let factor = floored(factor);
        let (errors, next) = samples.reweighted(factor.view(), weight);
        let (before, after) = (objective(&best.errors), objective(&errors));
        if route == Route::Fallback {
            best.route = route;
        }
        if after < before {
            (best.factor, best.errors, bound) = (factor, errors, next);
        } else {
            best.dropped = Some(errors);
        }
        if before - after <= TOLERANCE * before {
            break;
        }
    }
    Ok(best)
}
