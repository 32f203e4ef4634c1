//! The `rank` setting, and the shapes that a Tucker model accepts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The sides of a core.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "must be a whole number, or a list with one for each mode, such as [10, 10]")]
pub enum Ranks {
    Alike(usize),
    ByMode(Vec<usize>),
}

impl Ranks {
    pub fn largest(&self) -> usize {
        match self {
            Self::Alike(rank) => *rank,
            Self::ByMode(ranks) => ranks.iter().copied().max().unwrap_or(0),
        }
    }

    /// One rank for each side of `sample_shape`.
    pub fn of(&self, sample_shape: &[usize]) -> Result<Vec<usize>> {
        let ranks = match self {
            Self::Alike(rank) => vec![*rank; sample_shape.len()],
            Self::ByMode(ranks) if ranks.len() == 1 => vec![ranks[0]; sample_shape.len()],
            Self::ByMode(ranks) => ranks.clone(),
        };
        let remedy = if ranks.len() != sample_shape.len() {
            format!("give {} ranks, one for each mode", sample_shape.len())
        } else if ranks.iter().zip(sample_shape).any(|(rank, side)| !(1..=*side).contains(rank)) {
            "each rank must be from 1 to its dimension".to_owned()
        } else {
            return Ok(ranks);
        };
        Err(Error::setting("rank", format!("{ranks:?} does not suit samples of shape {sample_shape:?}; {remedy}")))
    }
}

/// Refuses samples that are not tensors, and `given` ranks that do not suit them.
pub fn check(given: Option<&Ranks>, sample_shape: &[usize]) -> Result<()> {
    if sample_shape.len() < 2 || sample_shape.contains(&0) {
        return Err(Error::Input(format!(
            "a Tucker model needs samples with two or more modes, and these have shape {sample_shape:?}; \
             reshape them or give their `shape`, or use `nmf` for vectors"
        )));
    }
    given.map_or(Ok(()), |ranks| ranks.of(sample_shape).map(drop))
}
