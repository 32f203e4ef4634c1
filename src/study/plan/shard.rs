//! Sharing a study between processes.

use std::collections::HashMap;

use super::Plan;
use crate::error::{Error, Result, bad_input};

/// The `index`-th of `count` shares of a study, counted from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse::<usize>().ok();
        let numbers = text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(bad_input!("write I/N with I from 1 to N, as in `--shard 1/4`")),
        }
    }
}

impl Shard {
    /// Unpicks the fits of other shards. Fits are dealt in turn, dearest first, whatever the cache
    /// holds, so that shards agree without talking to each other. A fit in two plans is dealt once.
    pub fn apply(self, plans: &mut [Plan]) {
        let picked = plans.iter().flat_map(|plan| &plan.units).filter(|unit| unit.picked && unit.ready);
        let mut fits: Vec<_> = picked.map(|unit| (std::cmp::Reverse(unit.cost.time), unit.key)).collect();
        fits.sort();
        let mut turns = HashMap::new();
        for (_, key) in fits {
            let turn = turns.len();
            turns.entry(key).or_insert(turn % self.count + 1);
        }
        for unit in plans.iter_mut().flat_map(|plan| &mut plan.units) {
            unit.picked &= turns.get(&unit.key) == Some(&self.index);
        }
    }
}
