//! The settings that count a model's iterations, or other units of its work.

use crate::error::Result;
use crate::settings::require;
use crate::solve::stop::StopRule;

/// More would in effect never end, and a model's file could ask for them.
const MOST: usize = 1_000_000;

pub fn require_count(key: &str, count: usize, least: usize) -> Result<()> {
    require((least..=MOST).contains(&count), key, &format!("a whole number from {least} to {MOST}"))
}

/// The settings `encoding_tolerance` and `encoding_iterations`, where they are given.
#[derive(Clone, Copy)]
pub struct EncodingStop {
    tolerance: Option<f64>,
    iterations: Option<usize>,
}

impl EncodingStop {
    pub fn new(tolerance: Option<f64>, iterations: Option<usize>) -> Result<Self> {
        require(tolerance.is_none_or(|share| share >= 0.0), "encoding_tolerance", "0 or more, such as 1e-6")?;
        iterations.map_or(Ok(()), |count| require_count("encoding_iterations", count, 1))?;
        Ok(Self { tolerance, iterations })
    }

    /// `usual`, but for what is given.
    pub fn or(self, usual: StopRule) -> StopRule {
        let max_iterations = self.iterations.unwrap_or(usual.max_iterations);
        StopRule { max_iterations, tolerance: self.tolerance.unwrap_or(usual.tolerance), ..usual }
    }
}
