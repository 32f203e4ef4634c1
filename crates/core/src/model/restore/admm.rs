//! What `snn`, `tnn` and `tctv` share: the alternating direction method of multipliers, with a penalty μ that grows.
//!
//! Their arrays are channels × height × width. A multiplier is held divided by μ.

use ndarray::{Array3, ArrayView3, Zip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Result, bad_input};
use crate::model::flat::require_positive;
use crate::model::iterations::require_count;
use crate::model::kind::{Progress, Repaired, Summary};
use crate::settings::require;
use crate::solve::stop::Ending;
use crate::tensor::dense::median_above;
use crate::text::shape_text;

/// The most values of a picture, and its longest side. At these limits a model takes under 4 GB, and up to an hour.
pub const MOST_VALUES: usize = 20_000_000;
pub const LONGEST_SIDE: usize = 4096;
/// μ grows no further.
const LARGEST_PENALTY: f64 = 1e10;
/// An entry that is moved by more than this is marked as an outlier.
const OUTLYING: f64 = 0.05;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Admm {
    /// The first penalty μ.
    pub penalty: f64,
    /// The factor by which μ grows in an iteration. A higher one is quicker, and ends further from the optimum. Where
    /// it has no default, it is 1.25, or 1.1 where the holes are wide.
    pub growth: Option<f64>,
    /// It has converged once no entry moves, or misses its constraint, by this share of white.
    pub tolerance: f64,
    /// It stops after this many iterations, converged or not.
    pub max_iterations: usize,
}

/// What one iteration came to.
pub struct Iteration {
    pub objective: f64,
    /// What the tolerance bounds.
    pub change: f64,
}

impl Admm {
    pub fn check(&self) -> Result<()> {
        require((1e-12..=LARGEST_PENALTY).contains(&self.penalty), "penalty", "from 1e-12 to 1e10")?;
        require(
            self.growth.is_none_or(|growth| (1.0..=10.0).contains(&growth)),
            "growth",
            "from 1 to 10, such as 1.1",
        )?;
        require(self.tolerance >= 0.0, "tolerance", "at least 0")?;
        require_count("max_iterations", self.max_iterations, 1)
    }

    /// Calls `iterate` with μ, and with its ratio to the next μ, until it converges.
    pub fn run(
        &self,
        observed: &Observed,
        progress: Progress,
        iterate: &mut dyn FnMut(f64, f64) -> Result<Iteration>,
    ) -> Result<Summary> {
        let (mut summary, mut penalty) = (Summary { ending: Ending::Capped, ..Summary::default() }, self.penalty);
        let growth = self.growth.unwrap_or_else(|| if observed.has_wide_holes() { 1.1 } else { 1.25 });
        // A step moves an entry by about 1/μ.
        let likely = (-(self.penalty * self.tolerance).ln() / growth.ln()).max(1.0).min(self.max_iterations as f64);
        let start = std::time::Instant::now();
        while summary.objective.len() < self.max_iterations && summary.ending == Ending::Capped {
            crate::interrupt::check();
            let next = (penalty * growth).min(LARGEST_PENALTY);
            let Iteration { objective, change } = iterate(penalty, penalty / next)?;
            summary.objective.push(objective);
            summary.elapsed.push(start.elapsed().as_secs_f64());
            if change < self.tolerance {
                summary.ending = Ending::Converged;
            }
            progress((summary.objective.len() as f64 / likely).min(0.99));
            penalty = next;
        }
        Ok(summary)
    }
}

/// Refuses a picture that is past the limits.
pub fn check_size(shape: [usize; 3]) -> Result<()> {
    if shape.iter().any(|side| *side > LONGEST_SIDE) || shape.iter().product::<usize>() > MOST_VALUES {
        return Err(bad_input!(
            "{} is past this model's limit of {MOST_VALUES} values and {LONGEST_SIDE} a side; crop or shrink the picture",
            shape_text(&shape)
        ));
    }
    Ok(())
}

/// The picture as the solvers take it.
pub struct Observed {
    /// With NaN in the holes.
    pub values: Array3<f64>,
    pub has_holes: bool,
    /// What they were divided by.
    unit: f64,
}

impl Observed {
    /// The penalties and tolerances suit values of the order of 1. So a picture whose median lies far from that is scaled.
    pub fn new(picture: ArrayView3<f64>) -> Self {
        let unit =
            median_above(&picture.abs(), 0.0).filter(|median| !(0.02..=2.0).contains(median)).map_or(1.0, |m| 2.0 * m);
        let values = picture.permuted_axes([2, 0, 1]).as_standard_layout().mapv(|value| value / unit);
        Self { has_holes: values.iter().any(|value| value.is_nan()), values, unit }
    }

    /// Whether a tenth of the missing entries lie in squares of 4×4 with nothing observed, as from 88% missing at random.
    fn has_wide_holes(&self) -> bool {
        let is_empty = |square: &ArrayView3<f64>| square.iter().all(|value| value.is_nan());
        let empty = self.values.exact_chunks((1, 4, 4)).into_iter().filter(is_empty).count();
        10 * 16 * empty > self.values.iter().filter(|value| value.is_nan()).count()
    }

    /// The weight of ‖S‖₁, if there is to be a sparse part S.
    pub fn sparsity(&self, sparse: Sparse) -> Option<f64> {
        let (channels, height, width) = self.values.dim();
        let weight = sparse.sparsity / ((channels * height.max(width)) as f64).sqrt();
        sparse.robust.unwrap_or(!self.has_holes).then_some(weight)
    }

    /// The result, from the solver's `estimate`. Unless it `is_robust`, the observed entries are kept.
    pub fn repaired(
        &self,
        picture: ArrayView3<f64>,
        estimate: Array3<f64>,
        is_robust: bool,
        summary: Summary,
    ) -> Repaired {
        let mut repaired = picture.as_standard_layout().into_owned();
        Zip::from(&mut repaired).and(estimate.view().permuted_axes([1, 2, 0])).for_each(|value, estimate| {
            if is_robust || value.is_nan() {
                *value = estimate * self.unit;
            }
        });
        let is_moved = |given: &f64, repaired: &f64| f64::from((given - repaired).abs() > OUTLYING * self.unit);
        let outliers = is_robust.then(|| Zip::from(picture).and(&repaired).map_collect(is_moved));
        Repaired { picture: repaired, outliers, summary }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Sparse {
    /// Whether observed entries may be outliers. Unset, they may in a picture without holes, and are kept in one with holes.
    pub robust: Option<bool>,
    /// The weight λ of the outliers, in units of 1/√(channels × the longer side). A higher one takes fewer entries for
    /// outliers.
    pub sparsity: f64,
}

impl Sparse {
    pub const USUAL: Self = Self { robust: None, sparsity: 1.0 };

    pub fn check(&self) -> Result<()> {
        require_positive("sparsity", self.sparsity)
    }
}

/// The constraint X = L + S, where S is free in the holes, and elsewhere costs λ‖S‖₁ or is zero.
pub struct Fidelity<'a> {
    observed: &'a Array3<f64>,
    sparsity: Option<f64>,
    multiplier: Array3<f64>,
    /// X − S + the multiplier: what the next L is drawn to.
    pub target: Array3<f64>,
    /// The latest L.
    pub estimate: Array3<f64>,
}

impl<'a> Fidelity<'a> {
    /// It starts with L at zero. The first `target` is the picture, with a guess in each hole.
    pub fn new(observed: &'a Observed, sparsity: Option<f64>, target: Array3<f64>) -> Self {
        let (observed, zeros) = (&observed.values, || Array3::zeros(observed.values.dim()));
        Self { observed, sparsity, multiplier: zeros(), target, estimate: zeros() }
    }

    /// Takes `target` for the new L, and updates S, the multiplier and the target. Its objective is λ‖S‖₁.
    pub fn update(&mut self, penalty: f64, ratio: f64) -> Iteration {
        let threshold = self.sparsity.map_or(f64::INFINITY, |weight| weight / penalty);
        let (mut sum, mut change) = (0.0, 0.0);
        let all = Zip::from(self.observed).and(&mut self.multiplier).and(&mut self.target).and(&mut self.estimate);
        all.for_each(|&observed, multiplier, target, estimate| {
            let (new, is_hole) = (*target, observed.is_nan());
            let gap = if is_hole { 0.0 } else { observed - new + *multiplier };
            // What the soft threshold leaves out of S.
            let left = if gap > threshold { threshold } else { larger(gap, -threshold) };
            sum += (gap - left).abs();
            change = larger(change, larger((new - *estimate).abs(), (left - *multiplier).abs()));
            (*target, *multiplier, *estimate) = (new + left - *multiplier + ratio * left, ratio * left, new);
        });
        Iteration { objective: self.sparsity.unwrap_or(0.0) * sum, change }
    }
}

/// As [`f64::max`] for numbers that are not NaN, in one instruction.
pub fn larger(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}
