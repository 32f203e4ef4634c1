//! Limited-memory BFGS without bounds. Its first step, line search and stopping rules are those of L-BFGS-B as SciPy
//! runs it, so that the two take the same steps up to rounding.

mod line_search;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use itertools::izip;
use line_search::Trial;

use crate::tensor::lane::vectorised;
use crate::tensor::precision::Real;

/// Pairs of steps and gradient changes that are remembered.
const HISTORY: usize = 10;
/// Partial sums of a dot product. They are fixed, so that the result depends on neither alignment nor vector width.
const LANES: usize = 32;

/// A differentiable function to minimise.
pub trait Objective {
    /// The value at `point`; its gradient goes to `gradient`.
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64;

    /// Whether `gradient` is small enough to stop.
    fn is_flat(&self, gradient: &[f64], tolerance: f64) -> bool {
        within(gradient, tolerance)
    }
}

/// When to stop.
pub struct Limits {
    /// The most steps to take.
    pub iterations: usize,
    /// The largest entry of a gradient that counts as zero.
    pub gradient: f64,
    /// The decrease in one step that counts as none, relative to the larger of the value and 1.
    pub decrease: f64,
}

impl Default for Limits {
    /// SciPy's defaults.
    fn default() -> Self {
        Self { iterations: 15_000, gradient: 1e-5, decrease: 1e7 * f64::EPSILON }
    }
}

/// Why the minimisation ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// The gradient is within its limit.
    Flat,
    /// The last step's decrease is within its limit.
    Stalled,
    /// The iterations are used up.
    Iterations,
    /// Not even the steepest descent gave an acceptable step.
    NoStep,
}

/// How a minimisation went.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(test), allow(dead_code, reason = "tests and benchmarks compare it with SciPy's"))]
pub struct Outcome {
    /// Why it ended.
    pub end: End,
    /// The value at the final point.
    pub value: f64,
    /// The steps taken.
    pub iterations: usize,
}

/// s = the step, y = the change in the gradient, and sᵀy.
#[derive(Default)]
struct Correction<T> {
    step: Vec<T>,
    change: Vec<T>,
    curvature: f64,
}

/// Moves `point` towards a local minimum of `objective`. It only ever moves to points of finite value.
/// The history is kept, and the direction found, in `T`: that is most of the work of a step.
pub fn minimise<T: Real>(objective: &mut dyn Objective, point: &mut Vec<f64>, limits: &Limits) -> Outcome {
    let [mut gradient, mut trial, mut trial_gradient] = std::array::from_fn(|_| vec![0.0; point.len()]);
    let mut value = objective.evaluate(point, &mut gradient);
    let mut history: VecDeque<Correction<T>> = VecDeque::new();
    let (mut iterations, mut stalled, mut direction) = (0, false, vec![T::zero(); point.len()]);
    let end = loop {
        if iterations == limits.iterations {
            break End::Iterations;
        } else if objective.is_flat(&gradient, limits.gradient) {
            break End::Flat;
        } else if stalled {
            break End::Stalled;
        }
        vectorised!(|_simd| direction.iter_mut().zip(&gradient).for_each(|(entry, slope)| *entry = T::narrow(-slope)));
        precondition(&history, &mut direction);
        let origin = Trial { step: 0.0, value, slope: dot(&gradient, &direction) };
        let first = if iterations == 0 { (-origin.slope).sqrt().recip() } else { 1.0 };
        let found = line_search::search(origin, first, |step| {
            combine(&mut trial, point, step, &direction);
            let value = objective.evaluate(&trial, &mut trial_gradient);
            Trial { step, value, slope: dot(&trial_gradient, &direction) }
        });
        let Some(found) = found else {
            if history.is_empty() {
                break End::NoStep;
            }
            history.clear();
            continue;
        };
        // A pair without positive curvature would make the next direction point uphill.
        if found.slope - origin.slope > f64::EPSILON * -origin.slope {
            let oldest = if history.len() == HISTORY { history.pop_front() } else { None };
            let mut newest = oldest.unwrap_or_default();
            combine(&mut newest.step, &trial, -1.0, point);
            combine(&mut newest.change, &trial_gradient, -1.0, &gradient);
            newest.curvature = (found.slope - origin.slope) * found.step;
            history.push_back(newest);
        }
        std::mem::swap(point, &mut trial);
        std::mem::swap(&mut gradient, &mut trial_gradient);
        stalled = value - found.value <= limits.decrease * value.abs().max(found.value.abs()).max(1.0);
        (value, iterations) = (found.value, iterations + 1);
    };
    Outcome { end, value, iterations }
}

/// direction ← H · direction, by Nocedal's two loops, with H₀ = sᵀy / yᵀy of the newest pair.
fn precondition<T: Real>(history: &VecDeque<Correction<T>>, direction: &mut [T]) {
    let Some(newest) = history.back() else { return };
    let (mut weights, last) = ([0.0; HISTORY], history.len() - 1);
    let scale = newest.curvature / dot(&newest.change, &newest.change);
    // Each update of the direction also finds the inner product that the next one needs.
    let mut inner = dot(&newest.step, direction);
    for (index, pair) in history.iter().enumerate().rev() {
        weights[index] = inner / pair.curvature;
        let (scale, next) = if index > 0 { (1.0, &history[index - 1].step) } else { (scale, &pair.change) };
        inner = update(direction, scale, -scale * weights[index], &pair.change, next);
    }
    for (index, pair) in history.iter().enumerate() {
        let next = &history[last.min(index + 1)].change;
        inner = update(direction, 1.0, weights[index] - inner / pair.curvature, &pair.step, next);
    }
}

/// Whether no entry exceeds `tolerance` in size.
pub fn within<'a>(entries: impl IntoIterator<Item = &'a f64>, tolerance: f64) -> bool {
    entries.into_iter().all(|entry| entry.abs() <= tolerance)
}

/// Σ left_i · right_i, in the precision of `left`.
pub fn dot<T: Real>(left: &[T], right: &[impl Real]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let sums = vectorised!(|_simd| {
        let mut sums = [T::zero(); LANES];
        for (left, right) in left.iter().zip(right) {
            for lane in 0..LANES {
                sums[lane] += left[lane] * T::narrow(right[lane].widen());
            }
        }
        sums
    });
    let rest = left_rest.iter().zip(right_rest).map(|(&left, right)| left * T::narrow(right.widen()));
    sums.into_iter().chain(rest).map(T::widen).sum()
}

/// target ← keep · target + scale · other. Returns its inner product with `next`, taken in the same pass.
fn update<T: Real>(target: &mut [T], keep: f64, scale: f64, other: &[T], next: &[T]) -> f64 {
    let ((target, target_rest), (other, other_rest)) = (target.as_chunks_mut::<LANES>(), other.as_chunks::<LANES>());
    let (next, next_rest) = next.as_chunks::<LANES>();
    let sums = vectorised!(|_simd| {
        let (keep, scale, mut sums) = (T::narrow(keep), T::narrow(scale), [T::zero(); LANES]);
        for (target, other, next) in izip!(target, other, next) {
            let (mut entries, other, next) = (*target, *other, *next);
            for lane in 0..LANES {
                entries[lane] = keep * entries[lane] + scale * other[lane];
                sums[lane] += entries[lane] * next[lane];
            }
            *target = entries;
        }
        sums
    });
    let rest = izip!(target_rest, other_rest, next_rest).map(|(entry, &other, &next)| {
        *entry = T::narrow(keep) * *entry + T::narrow(scale) * other;
        *entry * next
    });
    sums.into_iter().chain(rest).map(T::widen).sum()
}

/// target ← base + scale · other.
fn combine<T: Real>(target: &mut Vec<T>, base: &[f64], scale: f64, other: &[impl Real]) {
    target.resize(base.len(), T::zero());
    vectorised!(|_simd| {
        let scale = { scale };
        for ((entry, base), other) in target.iter_mut().zip(base).zip(other) {
            *entry = T::narrow(base + scale * other.widen());
        }
    });
}
