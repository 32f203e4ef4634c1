//! Some cells of the tables, ours or published, and the comparisons among them.

use std::collections::HashMap;

use itertools::Itertools;

use crate::report::differences::Differences;
use crate::report::table::{Cell, grouped};

#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    Ours,
    Published,
}

/// Complete cells of one metric, and where each model's are among them.
pub struct Scores(pub Vec<Cell>, HashMap<String, Vec<usize>>);

impl FromIterator<Cell> for Scores {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let cells = Vec::from_iter(cells);
        let places = cells.iter().enumerate().map(|(place, cell)| (cell.model.clone(), place)).into_group_map();
        Self(cells, places)
    }
}

impl Scores {
    pub fn has(&self, model: &str) -> bool {
        self.1.contains_key(model)
    }

    /// The cells of `models`, in that order, in each contest that has them all.
    pub fn contests(&self, models: &[&str]) -> Vec<Vec<&Cell>> {
        let places = models.iter().filter_map(|model| self.1.get(*model)).flatten().sorted();
        let contests = grouped(places.map(|place| &self.0[*place]), |cell| cell.contest());
        let ordered = contests.into_iter().map(|(_, cells)| {
            let by_model: HashMap<&str, &Cell> = cells.into_iter().map(|cell| (cell.model.as_str(), cell)).collect();
            models.iter().map(|model| by_model.get(model).copied()).collect::<Option<_>>()
        });
        ordered.flatten().collect()
    }

    /// By how much `model` is better than `rival`.
    pub fn lead(&self, model: &str, rival: &str) -> Differences {
        paired(self.contests(&[model, rival]).iter().map(|pair| (pair[0], pair[1])))
    }

    /// The one of `models` that no other leads.
    pub fn best<'a>(&self, models: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let scored = models.into_iter().filter(|model| self.has(model));
        let is_behind = |best, other| self.lead(best, other).value().is_some_and(|lead| lead < 0.0);
        scored.reduce(|best, other| if is_behind(best, other) { other } else { best })
    }

    /// What that lead is called. An error is better when it is lower, so there the rival comes first.
    pub fn lead_name(&self, model: &str, rival: &str) -> String {
        let higher_is_better = self.0.first().is_none_or(|cell| cell.metric.higher_is_better);
        if higher_is_better { format!("{model} − {rival}") } else { format!("{rival} − {model}") }
    }
}

/// By how much the first of each pair is better than the second, seed by seed where there are seeds.
pub fn paired<'a>(pairs: impl IntoIterator<Item = (&'a Cell, &'a Cell)>) -> Differences {
    let mut differences = Differences::default();
    for (left, right) in pairs {
        if let (Some(first), Some(second), true) = (left.mean, right.mean, left.by_seed.is_empty()) {
            differences.add(left.origin(), None, left.metric.merit(first - second), Vec::new());
        }
        for (seed, value) in &left.by_seed {
            if let Ok(index) = right.by_seed.binary_search_by_key(seed, |(seed, _)| *seed) {
                let terms = left.term(*seed, 1.0).zip(right.term(*seed, -1.0)).map(|(ours, theirs)| vec![ours, theirs]);
                let difference = left.metric.merit(value - right.by_seed[index].1);
                differences.add(left.origin(), Some(*seed), difference, terms.unwrap_or_default());
            }
        }
    }
    differences
}
