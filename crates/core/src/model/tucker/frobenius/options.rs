//! The settings of the three models.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::update::Solver;
use crate::model::cone::Origin;
use crate::model::features::Features;
use crate::model::rank::Estimate;
use crate::model::tucker::ranks::Ranks;
use crate::solve::stop::StopRule;
use crate::tensor::precision::Precision;

/// How the cores are updated beside factors that are solved for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CoreSolver {
    /// By accelerated projected gradient steps.
    Gradient,
    /// By one step of Eq. 8.
    Multiplicative,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Options {
    /// The rank of each mode, or one for all. Unset, it is estimated.
    pub rank: Option<Ranks>,
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Where the fit starts: from the leading singular vectors, or at random.
    pub start: Origin,
    /// The fit runs for more than this many iterations.
    pub min_iterations: usize,
    /// The fit stops after this many iterations, converged or not.
    pub max_iterations: usize,
    /// The fit has converged once an iteration changes the objective by less than this share.
    pub tolerance: f64,
    /// The most iterations in encoding. Unset, it is 10,000, or follows `max_iterations` under `encoding = "together"`.
    pub encoding_iterations: Option<usize>,
    /// The tolerance at which encoding stops. Unset, it is 1e-6, or 1e-5 with `splitting`, or `tolerance` under
    /// `encoding = "together"`.
    pub encoding_tolerance: Option<f64>,
    /// Whether encoding `alone` goes by ADMM where a factor's columns are nearly parallel, which is far quicker there.
    pub splitting: bool,
    /// Whether a fit from a random start that may have stalled is made again, from where HALS ends.
    pub retry: bool,
    /// How a factor is updated. Only `l2` takes `hals` and `multiplicative`.
    pub solver: Option<Solver>,
    /// How the cores are updated beside the solvers `structured` and `clarabel`.
    pub core_solver: CoreSolver,
    /// What a classifier sees: the code itself, or its isometric form, whose distances are those between
    /// reconstructions.
    pub features: Features,
    /// The precision of the samples and the cores.
    pub precision: Precision,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rank: None,
            estimate: Estimate::default(),
            start: Origin::Svd,
            min_iterations: 20,
            max_iterations: 5000,
            tolerance: 1e-5,
            encoding_iterations: None,
            encoding_tolerance: None,
            splitting: true,
            retry: true,
            solver: None,
            core_solver: CoreSolver::Gradient,
            features: Features::Isometric,
            precision: Precision::Single,
        }
    }
}

impl Options {
    pub fn stop_rule(&self) -> StopRule {
        let Self { min_iterations, max_iterations, tolerance, .. } = *self;
        StopRule { min_iterations, max_iterations, tolerance }
    }
}
