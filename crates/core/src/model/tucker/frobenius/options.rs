//! The settings of the three models.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::update::Solver;
use crate::error::Result;
use crate::model::features::Features;
use crate::model::tucker::ranks::Ranks;
use crate::settings::{self, Settings, require};
use crate::solve::stop::StopRule;
use crate::tensor::precision::Precision;
use crate::tensor::rank::ENERGY;

#[derive(Serialize, Deserialize)]
pub struct Options {
    /// Left out, Algorithm 2 picks it.
    pub rank: Option<Ranks>,
    pub energy: f64,
    /// The authors' code stops by these three, in fitting and in encoding.
    pub min_iterations: usize,
    pub max_iterations: usize,
    pub tolerance: f64,
    /// For encoding, in place of the last two.
    pub encoding_iterations: Option<usize>,
    pub encoding_tolerance: Option<f64>,
    /// Whether a fit that may have stalled is tried again, from where HALS ends.
    pub retry: bool,
    /// Left out, it is the norm's own: see [`Solver::default_for`].
    pub solver: Option<Solver>,
    pub features: Features,
    pub precision: Precision,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rank: None,
            energy: ENERGY,
            min_iterations: 50,
            max_iterations: 200,
            tolerance: 1e-3,
            encoding_iterations: None,
            encoding_tolerance: None,
            retry: false,
            solver: None,
            features: Features::Core,
            precision: Precision::Single,
        }
    }
}

impl Options {
    pub fn parse(given: &Settings) -> Result<Self> {
        let mut options: Self = settings::parse(given)?;
        if options.solver == Some(Solver::Hals) {
            // It is there to converge, and the paper's stop rule would not let it.
            let mut tighter = settings::resolved(&json!({ "tolerance": 1e-6, "max_iterations": 2000 }));
            tighter.extend(given.clone());
            options = settings::parse(&tighter)?;
        }
        require(options.energy > 0.0 && options.energy <= 1.0, "energy", "above 0 and at most 1")?;
        require(options.max_iterations >= 1, "max_iterations", "at least 1")?;
        require(options.tolerance >= 0.0, "tolerance", "0 or more")?;
        Ok(options)
    }

    pub fn stop_rule(&self) -> StopRule {
        let Self { min_iterations, max_iterations, tolerance, .. } = *self;
        StopRule { min_iterations, max_iterations, tolerance }
    }
}
