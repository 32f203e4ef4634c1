//! The ℓ∞ factor update (Eq. 9): minimise max e_i(A) over A ≥ 0.
//!
//! Few samples are active at the optimum, so the problem is solved on a working set, which grows
//! until no other sample is worse.

mod exact;
mod interior;
mod newton;

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView2};

pub use self::exact::Exact;
use self::interior::{EXACT, TOLERANCE};
use super::cone::{self, Cone, Goal};
use super::quadratic::{Quadratic, Route, Update, floored};
use crate::error::Result;
use crate::tensor::dense::largest;

/// The size of the first working set, when nothing is known.
const FIRST_SET: usize = 32;
/// Room in a working set beyond the samples that were active last time.
const MARGIN: usize = 8;

/// Solves the updates of one factor, carrying what it learned in one to the next.
#[derive(Clone, Default)]
pub struct Minimax {
    /// The samples with weight at the last optimum.
    active: Vec<usize>,
}

impl Minimax {
    /// The optimal factor; never worse than `start`.
    pub fn minimise(&mut self, exact: Exact, start: ArrayView2<f64>) -> Result<Update> {
        self.minimise_within(exact, start, interior::MAX_STEPS)
    }

    /// As [`Self::minimise`], with Clarabel taking over a working set after `max_steps`.
    pub fn minimise_within(&mut self, mut exact: Exact, start: ArrayView2<f64>, max_steps: usize) -> Result<Update> {
        let samples = exact.all;
        let (mut kept, mut set) = (Update::new(samples, start.to_owned(), Route::Direct), self.active.clone());
        let room = if set.is_empty() { FIRST_SET } else { (set.len() + MARGIN).next_multiple_of(4) - set.len() };
        add_worst(&mut set, &kept.errors, room, f64::NEG_INFINITY);
        // Samples are cheaper to form together.
        exact.of(&set);
        exact.refine(&mut kept.errors, start);
        let (scale, worst_before) = (samples.mean_constant(), largest(&kept.errors));
        if worst_before == 0.0 {
            return Ok(kept);
        }
        self.active.clear();
        loop {
            let problem = Scaled::new(&exact.of(&set), start, scale.max(worst_before));
            let factor = match interior::minimise(&problem.errors, problem.start.view(), max_steps) {
                Some(optimum) => {
                    let weighted = set.iter().zip(&optimum.weights).filter(|(_, weight)| **weight > 1e-5);
                    self.active = weighted.map(|(sample, _)| *sample).collect();
                    optimum.factor
                }
                None => {
                    kept.route = Route::Fallback;
                    cone::minimise(&problem.errors.iter().map(Cone::compressed).collect::<Vec<_>>(), Goal::Largest)?
                }
            };
            let factor = floored(problem.unscaled(factor, start));
            let mut errors = samples.at(factor.view());
            exact.refine(&mut errors, factor.view());
            let level = largest(set.iter().map(|&sample| &errors[sample]));
            let (size, allowed) = (set.len(), level + TOLERANCE * level.max(EXACT * scale));
            if largest(&errors) <= allowed {
                let improved = largest(&errors) < worst_before;
                return Ok(if improved {
                    Update { factor, errors, ..kept }
                } else {
                    Update { dropped: Some(errors), ..kept }
                });
            }
            // Near misses come too: they are the likeliest violators of the next round.
            let violators = errors.iter().filter(|error| **error > allowed).count();
            add_worst(&mut set, &errors, (violators + 4).min(size), 0.0);
        }
    }
}

/// Adds to `set` up to `room` samples from outside it, those with the largest errors above `level`.
fn add_worst(set: &mut Vec<usize>, errors: &[f64], room: usize, level: f64) {
    let mut is_outside = Vec::from_iter(errors.iter().map(|error| *error > level));
    set.iter().for_each(|&sample| is_outside[sample] = false);
    let outside = (0..errors.len()).filter(|&sample| is_outside[sample]);
    set.extend(outside.k_smallest_by(room, |a, b| errors[*b].total_cmp(&errors[*a]).then(a.cmp(b))));
}

/// A working set in units where errors are at most about 1 and the mean Q_i has a unit diagonal.
struct Scaled {
    errors: Vec<Quadratic>,
    start: Array2<f64>,
    /// Zero for a column that no sample of the set depends on.
    scales: Array1<f64>,
}

impl Scaled {
    fn new(set: &[&Quadratic], start: ArrayView2<f64>, unit: f64) -> Self {
        let diagonal = set.iter().fold(Array1::zeros(start.ncols()), |sum, error| sum + error.gram.diag());
        let scales = diagonal.mapv(|sum: f64| if sum > 1e-200 { (unit * set.len() as f64 / sum).sqrt() } else { 0.0 });
        let mut errors: Vec<Quadratic> = set.iter().map(|error| error.rescaled(&scales, unit)).collect();
        for error in &mut errors {
            // Without curvature the barrier would push an unused column to infinity.
            error.gram.diag_mut().zip_mut_with(&scales, |entry, &scale| *entry += f64::from(scale == 0.0));
        }
        let start = &start * &scales.mapv(|scale| if scale > 0.0 { scale.recip() } else { 0.0 });
        Self { errors, start, scales }
    }

    /// Back in the caller's units; an unused column keeps its `start`.
    fn unscaled(&self, factor: Array2<f64>, start: ArrayView2<f64>) -> Array2<f64> {
        factor * &self.scales + &start * &self.scales.mapv(|scale| f64::from(scale == 0.0))
    }
}
