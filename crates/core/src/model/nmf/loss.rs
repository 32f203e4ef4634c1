//! What sets the models apart.

use ndarray::ArrayView2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tile::Step;
use super::weights::Weight;
use crate::solve::stop::StopRule;
use crate::tensor::dense::{largest, median_above};

/// A loss under this share of the sum of the scaled values is an exact fit, as far as single precision can tell.
pub const EXACT: f64 = 1e-6;

/// The steps in which a new sample's width shrinks to that of a weighted model, whose loss need not be convex.
const NARROWING: usize = 40;

#[derive(Clone, Copy)]
pub enum Loss {
    /// ‖X − H W‖²_F
    Squares,
    /// The generalised Kullback–Leibler divergence of X from H W.
    Divergence,
    /// Σ|X − H W|, entry by entry.
    Manhattan(Smoothing),
    /// Σ‖x − h W‖ over the samples: the ℓ2,1 norm. One sample's code is that of least squares.
    SampleNorms,
    /// A robust loss on each entry, and its width once a fit has found it.
    Weighted(Weight, Option<f64>),
}

/// How the width δ of the Huber loss shrinks.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Smoothing {
    /// The first width δ of the smoothing, as a share of the largest value. A wide one makes the first steps nearly
    /// least squares, which moves fast.
    pub delta_start: f64,
    /// The last width, as a share of the largest value or of four times the median positive one, whichever is less. A
    /// narrow one makes the last steps nearly ℓ1.
    pub delta_end: f64,
    /// The iterations from the first width to the last.
    pub delta_iterations: usize,
    /// Whether a fit that may have spent a component on outliers is tried again with a narrow δ throughout.
    pub retry: bool,
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { delta_start: 0.3, delta_end: 0.01, delta_iterations: 200, retry: true }
    }
}

/// A loss, and when to stop lowering it.
#[derive(Clone, Copy)]
pub struct Solver {
    pub loss: Loss,
    pub stop: StopRule,
    /// Whether a fit looks ahead along its last step. Encoding always does.
    pub momentum: bool,
}

impl Solver {
    /// The smoothing always runs to its end: it is hurried if need be, and nothing stops before. Nor does a
    /// fit stop before its truncation has begun, unless it meets its cap.
    pub fn new(mut loss: Loss, mut stop: StopRule) -> Self {
        if let Loss::Manhattan(smoothing) = &mut loss {
            smoothing.delta_iterations = smoothing.delta_iterations.min(stop.max_iterations);
            stop.min_iterations = stop.min_iterations.max(smoothing.delta_iterations);
        }
        if let Loss::Weighted(Weight::Truncated(_), None) = loss {
            stop.min_iterations = stop.min_iterations.max(NARROWING + 1);
        }
        Self { loss, stop, momentum: false }
    }
}

impl Loss {
    /// The step to take after `done` iterations.
    pub fn step(&self, done: usize) -> Step {
        match *self {
            Self::Squares | Self::SampleNorms => Step::Squares,
            Self::Weighted(weight, _) => {
                Step::Weighted { weight, end: 1.0, progress: (done as f32 / NARROWING as f32).min(1.0) }
            }
            Self::Divergence => Step::Divergence,
            Self::Manhattan(Smoothing { delta_start, delta_end, delta_iterations, .. }) => {
                let progress =
                    if done + 1 < delta_iterations { done as f64 / (delta_iterations - 1) as f64 } else { 1.0 };
                Step::Huber { start: delta_start as f32, end: delta_end as f32, progress: progress as f32 }
            }
        }
    }

    /// What `values` are divided by, so that results do not depend on their unit: the largest, or 0
    /// if all are. Lest gross outliers widen the last δ, Manhattan's is at most 4 times the median
    /// positive value, though at least a thousandth of the largest. So is a weighted loss's, until its width is
    /// known: then it is that width, as far as single precision allows.
    pub fn unit(&self, values: ArrayView2<f64>) -> f64 {
        let largest = largest(values);
        if let Self::Weighted(_, Some(width)) = self {
            return width.clamp(1e-5 * largest, 10.0 * largest);
        }
        let median =
            if matches!(self, Self::Manhattan(_) | Self::Weighted(..)) { median_above(values, 0.0) } else { None };
        median.map_or(largest, |median| (4.0 * median).clamp(largest / 1000.0, largest))
    }

    /// The iterations in which its width narrows, if it has one.
    pub fn narrowing(&self) -> usize {
        match self {
            Self::Squares | Self::Divergence | Self::SampleNorms => 0,
            Self::Manhattan(smoothing) => smoothing.delta_iterations,
            Self::Weighted(..) => NARROWING,
        }
    }

    /// Whether it is the square of a small residual.
    pub fn is_squared(&self) -> bool {
        matches!(self, Self::Squares | Self::Weighted(..))
    }

    /// The loss on the original values, from that on values divided by `unit`.
    pub fn in_units(&self, loss: f64, unit: f64) -> f64 {
        if self.is_squared() { loss * unit * unit } else { loss * unit }
    }

    /// A code on the original scale. One at the floor is zero, except under the divergence, for
    /// which a reconstruction of zero may be infinitely bad.
    pub fn code(&self, code: f32, unit: f64) -> f64 {
        if code < 1e-10 && !matches!(self, Self::Divergence) { 0.0 } else { f64::from(code) * unit }
    }
}

/// `value` in units of `unit`, which is 0 only for data that are all 0 or missing.
pub fn scaled(value: f64, unit: f64) -> f64 {
    if unit > 0.0 { value / unit } else { 0.0 }
}
