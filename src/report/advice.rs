//! Which model to use under each kind of noise.

use itertools::Itertools;

use super::ranking::Ranking;
use super::recorded::Results;
use super::table::{Cell, NO_NOISE, grouped};
use super::terms::{noise_kind, noise_levels};

/// A spec's models, ranked under the patterns of one kind of noise.
pub struct Advice {
    /// Such as `sp`, or `gaussian+impulse`.
    pub kind: String,
    patterns: Vec<String>,
    pub ranking: Ranking,
}

impl Advice {
    /// Those that were tried, in a few words.
    pub fn levels(&self) -> Option<String> {
        match &self.patterns[..] {
            _ if self.kind == NO_NOISE => None,
            few @ ([_] | [_, _] | [_, _, _]) => Some(few.iter().map(|pattern| noise_levels(pattern)).join(", ")),
            many => Some(format!("{} patterns", many.len())),
        }
    }
}

/// The place of the spec whose best model opens a report that has no headline.
pub fn opening_study(specs: &[Results]) -> Option<usize> {
    let others = specs.iter().positions(Results::is_contest);
    let has_rivals = |place: &usize| specs[*place].rankings().first().is_some_and(|first| first.standings.len() > 1);
    advisers(specs).into_iter().chain(others).find(has_rivals)
}

/// The places of the specs that are meant for choosing a model: those that say so, or else the only one.
pub fn advisers(specs: &[Results]) -> Vec<usize> {
    specs.iter().positions(|spec| spec.manifest.spec.table.recommend.unwrap_or(specs.len() == 1)).collect()
}

/// By the metric that decides most. There is none where a spec has a single model.
pub fn by_noise(spec: &Results) -> Vec<Advice> {
    let Some(overall) = spec.rankings().first().filter(|ranking| ranking.standings.len() > 1) else {
        return Vec::new();
    };
    let kinds = grouped(spec.entry_scores(overall.metric).0, |cell| noise_kind(&cell.noise));
    let advice = |(kind, cells): (String, Vec<Cell>)| {
        let patterns = cells.iter().map(|cell| &cell.noise).unique().cloned().collect();
        Some(Advice { kind, patterns, ranking: Ranking::new(&spec.manifest.spec, &cells.into_iter().collect())? })
    };
    kinds.into_iter().filter_map(advice).collect()
}
