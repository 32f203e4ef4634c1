//! A one-vs-one support vector machine with the kernel exp(−γ‖x − y‖²), as in LIBSVM, tuned on two grids.

mod dual;
mod machine;
mod pairs;
mod reported;
mod search;
#[cfg(test)]
mod tests;
mod vote;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Trained};
use super::features::Training;
use super::folds::{Folds, Validation};
use crate::error::Result;
use crate::settings::{self, Settings, require};
use reported::OneVsOne;
pub use search::Choice;

/// No first grid reaches further from zero in log2 C and in log2 γ.
const LIMITS: [i32; 2] = [30, 60];
/// The powers of two by which `widen` moves an edge at a time.
const WIDENING: i32 = 4;

/// Support vector machines with a Gaussian kernel, with C and γ chosen by cross-validation.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Svm {
    /// The first grid takes C = 2^i for every whole i from the first of these to the second.
    log2_c: [i32; 2],
    /// The first grid takes γ = 2^i for every whole i from the first of these to the second.
    log2_gamma: [i32; 2],
    /// Whether the first grid grows past an edge on which its best lies, for as long as that finds a better one.
    widen: bool,
    /// The number of points on each side of the second grid. With 0, the first grid decides.
    refine_points: usize,
    /// How far the second grid reaches on either side of the first one's best, in log2.
    refine_span: f64,
    /// The largest violation of the optimality conditions that a solution may keep.
    tolerance: f64,
    #[serde(flatten)]
    validation: Validation,
}

impl Default for Svm {
    fn default() -> Self {
        Self {
            log2_c: [-7, 7],
            log2_gamma: [-7, 7],
            widen: false,
            refine_points: 6,
            refine_span: 1.0,
            tolerance: 1e-3,
            validation: Validation::default(),
        }
    }
}

pub(super) fn build(given: &Settings) -> Result<Box<dyn Classifier>> {
    let svm: Svm = settings::parse(given)?;
    for (key, [low, high], limit) in [("log2_c", svm.log2_c, LIMITS[0]), ("log2_gamma", svm.log2_gamma, LIMITS[1])] {
        let wanted = format!("[lowest, highest], in that order and within ±{limit}, such as [-7, 7]");
        require(-limit <= low && low <= high && high <= limit, key, &wanted)?;
    }
    require(svm.refine_points != 1 && svm.refine_points <= 50, "refine_points", "from 2 to 50, or 0 for one grid")?;
    require(svm.refine_span > 0.0 && svm.refine_span <= 10.0, "refine_span", "above 0 and at most 10")?;
    require((1e-9..=0.1).contains(&svm.tolerance), "tolerance", "from 1e-9 to 0.1")?;
    svm.validation.check()?;
    Ok(Box::new(svm))
}

impl Svm {
    /// The folds on which every candidate is scored.
    pub fn folds(&self, training: &Training) -> Folds {
        training.folds(&self.validation)
    }

    /// The best of all pairs of `log2_c` and `log2_gamma`, which both ascend.
    pub fn search(&self, training: &Training, log2_c: &[f64], log2_gamma: &[f64]) -> Choice {
        search::best(training, &self.validation, self.tolerance, log2_c, log2_gamma, usize::MAX)
    }

    /// The first grid's values of log2 C and of log2 γ.
    pub fn first_grid(&self) -> [Vec<f64>; 2] {
        [self.log2_c, self.log2_gamma].map(exponents)
    }

    /// Likewise for the second grid, which lies around the first one's `best`.
    pub fn second_grid(&self, best: Choice) -> [Vec<f64>; 2] {
        [best.log2_c, best.log2_gamma].map(|centre| {
            ndarray::Array1::linspace(centre - self.refine_span, centre + self.refine_span, self.refine_points).to_vec()
        })
    }

    /// The best of the first grid, and the best of the second.
    pub fn tune(&self, training: &Training) -> [Choice; 2] {
        let search = |[log2_c, log2_gamma]: [Vec<f64>; 2]| self.search(training, &log2_c, &log2_gamma);
        let coarse = search(self.first_grid());
        let coarse = if self.widen { self.widened(training, coarse) } else { coarse };
        [coarse, if self.refine_points == 0 { coarse } else { search(self.second_grid(coarse)) }]
    }

    /// Searches the strip beyond each edge on which `best` lies, until no strip holds a lower cost.
    fn widened(&self, training: &Training, mut best: Choice) -> Choice {
        let mut ranges = [self.log2_c, self.log2_gamma];
        while let Some((axis, end, direction)) = edge(best, ranges).filter(|_| best.cost > 0) {
            let (old, mut strip) = (ranges[axis][end], ranges);
            ranges[axis][end] = (old + direction * WIDENING).clamp(-LIMITS[axis], LIMITS[axis]);
            strip[axis][end] = ranges[axis][end];
            strip[axis][1 - end] = old + direction;
            if (axis, end) == (1, 0) && strip[0][0] < strip[0][1] {
                // As γ falls, the same machine needs a larger C.
                strip[0][1] = (strip[0][1] + WIDENING).min(LIMITS[0]);
            }
            let [log2_c, log2_gamma] = strip.map(exponents);
            let found = search::best(training, &self.validation, self.tolerance, &log2_c, &log2_gamma, best.cost);
            best = if found.cost < best.cost { found } else { best };
        }
        best
    }
}

fn exponents([low, high]: [i32; 2]) -> Vec<f64> {
    (low..=high).map(f64::from).collect()
}

/// An edge of `ranges` that `choice` lies on or past, and that can still move: its axis, its end, and the way outward.
/// A range of one value is fixed.
fn edge(choice: Choice, ranges: [[i32; 2]; 2]) -> Option<(usize, usize, i32)> {
    let point = [choice.log2_c as i32, choice.log2_gamma as i32];
    [(1, 0, -1), (1, 1, 1), (0, 1, 1), (0, 0, -1)].into_iter().find(|&(axis, end, direction)| {
        let (range, reach) = (ranges[axis], direction * ranges[axis][end]);
        range[0] < range[1] && reach <= direction * point[axis] && reach < LIMITS[axis]
    })
}

impl Classifier for Svm {
    fn version(&self) -> u32 {
        3
    }

    fn check(&self, class_sizes: &[usize], class_names: &[String]) -> Result<()> {
        self.validation.check_classes(class_sizes, class_names)
    }

    fn learn<'a>(&self, training: &'a Training) -> Result<Trained<'a>> {
        let [coarse, fine] = self.tune(training);
        let (c, gamma) = (fine.log2_c.exp2(), fine.log2_gamma.exp2());
        let members = self.folds(training).reported(self.validation.refit);
        let on_edge = !self.widen && edge(coarse, [self.log2_c, self.log2_gamma]).is_some();
        Ok(Trained {
            predictor: Box::new(OneVsOne::fit(training, members, c, gamma, self.tolerance)?),
            tuned: format!("C={} gamma={}", four_digits(c), four_digits(gamma)),
            on_edge,
        })
    }
}

fn four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
