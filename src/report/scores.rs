//! Some cells of the tables, ours or published, and the comparisons among them.

use crate::report::differences::Differences;
use crate::report::recorded::Results;
use crate::report::table::{Cell, grouped};
use crate::spec::claim::Filter;

#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    Ours,
    Published,
}

/// Complete cells of one metric.
pub struct Scores(pub Vec<Cell>);

impl Scores {
    /// Without a `metric`, it is the first of each spec's task.
    pub fn new(specs: &[&Results], filter: &Filter, metric: Option<&str>, side: Whose) -> Self {
        let cells = specs.iter().flat_map(|results| {
            let spec = &results.manifest.spec;
            let metric = metric.unwrap_or(spec.task.metrics()[0].name);
            let cells = results.cells.iter().filter(move |cell| cell.metric.name == metric);
            cells.filter(|cell| spec.passes(filter, [&cell.dataset, &cell.noise, &cell.classifier]))
        });
        let of_side = |cell: &Cell| match side {
            Whose::Ours => cell.clone(),
            Whose::Published => Cell { mean: cell.published, by_seed: Vec::new(), ..cell.clone() },
        };
        Self(cells.map(of_side).filter(|cell| cell.mean.is_some()).collect())
    }

    /// The cells of `models`, in that order, in each contest that has them all.
    pub fn contests(&self, models: &[&str]) -> Vec<Vec<&Cell>> {
        let entrants = self.0.iter().filter(|cell| models.contains(&cell.model.as_str()));
        let ordered = grouped(entrants, |cell| cell.contest()).into_iter().map(|(_, cells)| {
            models.iter().map(|model| cells.iter().find(|cell| cell.model == *model).copied()).collect::<Option<_>>()
        });
        ordered.flatten().collect()
    }

    /// By how much `model` is better than `rival`.
    pub fn lead(&self, model: &str, rival: &str) -> Differences {
        paired(self.contests(&[model, rival]).iter().map(|pair| (pair[0], pair[1])))
    }

    /// The one of `models` that no other leads.
    pub fn best<'a>(&self, models: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let scored = models.into_iter().filter(|model| self.0.iter().any(|cell| cell.model == *model));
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
