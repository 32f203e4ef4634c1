//! Cores and factors, as a fit starts from them or ends at them.

use ndarray::Array2;

use super::factors::{Factors, check_values};
use super::ranks::Ranks;
use crate::error::{Error, Result};
use crate::model::kind::Arrays;
use crate::tensor::dense::{largest, rows};

pub enum Start {
    Random {
        ranks: Vec<usize>,
        seed: u64,
    },
    /// A point that fits the samples, and so may fill their holes.
    Given(Point),
    /// A point that may not.
    Rough(Point),
}

impl Start {
    pub fn ranks(&self) -> Vec<usize> {
        match self {
            Self::Random { ranks, .. } => ranks.clone(),
            Self::Given(point) | Self::Rough(point) => point.factors.ranks(),
        }
    }

    /// Whether a fit from here stays inside the range of single precision.
    pub fn suits_single(&self) -> bool {
        let (Self::Given(point) | Self::Rough(point)) = self else { return true };
        let in_range = |most: f64| most == 0.0 || (1e-12..1e8).contains(&most);
        point.factors.suit_single() && point.cores.outer_iter().map(largest).all(in_range)
    }
}

pub struct Point {
    /// A row for each sample, in the solvers' unit.
    pub cores: Array2<f64>,
    pub factors: Factors,
}

impl Point {
    /// From the arrays `factor_*` and `core`, for samples of `shape`, which are divided by `unit`. A `rank` must agree.
    pub fn given(shape: &[usize], unit: f64, mut start: Arrays, rank: Option<&Ranks>) -> Result<Self> {
        let factors = Factors::take(&mut start, &shape[1..])?;
        let ranks = factors.ranks();
        if let Some(set) = rank.map(|rank| rank.of(&shape[1..])).transpose()?.filter(|set| *set != ranks) {
            return Err(Error::setting("rank", format!("is {set:?}, but the start has {ranks:?}; leave it out")));
        }
        if let Some(mode) = factors.plain.iter().position(|factor| largest(factor) == 0.0) {
            let remedy = "give it positive values, or leave the start out";
            return Err(Error::Input(format!("`factor_{mode}` is all zeros, which no update can leave; {remedy}")));
        }
        let wanted = [vec![shape[0]], ranks].concat();
        match start.get("core").filter(|core| core.shape() == wanted) {
            Some(core) => {
                check_values("core", core).map(|()| Self { cores: &rows(core.view()) * unit.recip(), factors })
            }
            None => Err(Error::Input(format!(
                "the start needs an array `core` of shape {wanted:?}: the samples along the first axis, then the ranks"
            ))),
        }
    }

    /// Raises every entry of a core to `share` of its largest, and a core of zeros to ones: Eq. 8 cannot move a zero.
    pub fn lift(&mut self, share: f64) {
        for mut core in self.cores.outer_iter_mut() {
            let most = largest(&core);
            core.mapv_inplace(|value| if most > 0.0 { value.max(share * most) } else { 1.0 });
        }
    }
}
