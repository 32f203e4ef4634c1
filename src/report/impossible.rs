//! Published accuracies that no count of test images can give.
//!
//! The mean accuracy of r runs on n test images is a multiple of 1/(r·n). A printed value is impossible if no such
//! multiple rounds to it. This is Brown and Heathers's GRIM test.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::grid::{Grid, plain};
use super::group::grouped;
use super::stats::mean;
use crate::builtin::TABLES;
use crate::results::{Manifest, Run};
use crate::score::Task;
use crate::spec::{Data, Spec};
use crate::text::{counted, listed};

/// A sentence names so many cells at most.
const NAMED: usize = 12;

/// A cell that has both our value and a published one.
pub struct Compared<'a> {
    pub name: String,
    pub gap: f64,
    /// What the published one would have to be a mean over, if it is impossible.
    pub trials: Option<&'a Trials>,
}

/// How a paper scored one dataset.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trials {
    dataset: String,
    runs: u32,
    images: usize,
}

impl Trials {
    /// Each accuracy is a whole number over this.
    pub fn divisor(&self) -> u64 {
        u64::from(self.runs) * self.images as u64
    }

    /// Those behind a built-in table, by its spec and the datasets' cards. What a user has run has no say in them.
    pub fn of_built_in(table: &str) -> Vec<Self> {
        let Ok(spec) = Spec::shipped(table, &[]) else { return Vec::new() };
        let trials = |data: &Data| {
            let card = data.source.card()?;
            let (_, images) = data.split.counts(&card.census(&card.load)?).ok()?;
            Some(Self { dataset: data.name.clone(), runs: spec.published_runs?, images })
        };
        spec.data.iter().map(trials).collect::<Option<_>>().filter(|_| spec.task == Task::Classify).unwrap_or_default()
    }

    /// Those behind the published table of a recorded spec. For a table of the user's own, the spec's test sets are
    /// the paper's, unless `--set` has changed them.
    pub fn of_recorded(manifest: &Manifest, runs: &[Run]) -> Vec<Self> {
        let spec = &manifest.spec;
        if let Some((table, _)) = spec.published.as_deref().and_then(|name| TABLES.find(name)) {
            return Self::of_built_in(table);
        }
        let mut edits = manifest.repeat.iter().flat_map(|repeat| &repeat.edits).map(|edit| edit.trim().to_lowercase());
        let is_edited =
            edits.any(|edit| ["split", "load", "data.", "protocol"].iter().any(|key| edit.starts_with(key)));
        let stated = spec.published_runs.filter(|_| spec.task == Task::Classify && !is_edited);
        let Some(stated) = stated else { return Vec::new() };
        let trials = |dataset: &String| {
            let sizes = runs.iter().filter(|run| run.dataset == *dataset).filter_map(|run| run.test_samples);
            // No images stand for a number that is not known.
            let images = sizes.dedup().exactly_one().unwrap_or(0);
            Self { dataset: dataset.clone(), runs: stated, images }
        };
        spec.data.keys().map(trials).collect()
    }

    /// Whether some count of right answers gives an accuracy that rounds to `value` at so many `decimals`.
    fn can_give(&self, value: f64, decimals: i32) -> bool {
        let divisor = self.divisor() as f64;
        self.images == 0 || ((value * divisor).round() / divisor - value).abs() <= 0.5 * 0.1f64.powi(decimals) + 1e-12
    }
}

/// The cells of a published table that are impossible, by the plain names of their row and column.
#[derive(Default)]
pub struct Impossible(BTreeMap<[String; 2], Trials>);

impl Impossible {
    /// Those of `published`, whose datasets were scored in these `trials`.
    pub fn among(published: &Grid, trials: &[Trials]) -> Self {
        // A spec that is cut down to one dataset says nothing of the columns of the others.
        let is_split = published.columns.written.iter().any(|column| of_cell(trials, true, "", column).is_some());
        let cells = published.filled().filter_map(|(row, column, value)| {
            let trials = of_cell(trials, is_split, row, column)?;
            let is_possible = trials.can_give(value, published.decimals(row, column)?);
            (!is_possible).then(|| ([row, column].map(plain), trials.clone()))
        });
        Self(cells.collect())
    }

    /// What the cell would have to be a mean over, if it is impossible.
    pub fn trials(&self, row: &str, column: &str) -> Option<&Trials> {
        self.0.get(&[row, column].map(plain))
    }
}

impl Compared<'_> {
    /// Names the impossible ones among the `compared` cells, and gives the mean absolute gap with and without them.
    pub fn sentences(compared: &[Self]) -> Vec<String> {
        let flagged = compared.iter().filter_map(|cell| Some((&cell.name, cell.trials?)));
        let sentence = |(trials, cells): (&Trials, Vec<(&String, &Trials)>)| {
            let named = cells.iter().take(NAMED).map(|(name, _)| name.to_string());
            let more = (cells.len() > NAMED).then(|| format!("{} more", cells.len() - NAMED));
            format!(
                "Impossible as a mean of {} on the {} test images of {}, since no multiple of 1/{} rounds to the \
                 published value: {}.",
                counted(trials.runs as usize, "run", "runs"),
                trials.images,
                trials.dataset,
                trials.divisor(),
                listed(named.chain(more))
            )
        };
        let mut sentences = grouped(flagged.clone(), |(_, trials)| *trials).into_iter().map(sentence).collect_vec();
        let with = mean(compared.iter().map(|cell| cell.gap.abs()));
        let without = mean(compared.iter().filter(|cell| cell.trials.is_none()).map(|cell| cell.gap.abs()));
        if let (Some(with), Some(without), count @ 1..) = (with, without, flagged.count()) {
            let cells = counted(count, "impossible cell", "impossible cells");
            sentences.push(format!("The mean absolute gap is {with:.4} with the {cells}, and {without:.4} without."));
        }
        sentences
    }
}

/// The trials of the only dataset, or else of the one that the cell names, as in `coil/sp-10` and `knn_coil`.
/// A table `is_split` if its columns name datasets.
fn of_cell<'a>(trials: &'a [Trials], is_split: bool, row: &str, column: &str) -> Option<&'a Trials> {
    let (row, column) = (plain(row), plain(column) + "_");
    let is_named = |trials: &&Trials| match row.rsplit_once('/') {
        Some((dataset, _)) => dataset == plain(&trials.dataset),
        None => column.contains(&format!("_{}_", plain(&trials.dataset))),
    };
    match trials {
        [only] if !row.contains('/') && !is_split => Some(only),
        _ => trials.iter().filter(is_named).max_by_key(|trials| trials.dataset.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table, the cell, its value in ten-thousandths, the divisor, and the count that falls just short of it.
    const BY_HAND: [(&str, &str, &str, u64, u64, u64); 14] = [
        ("table2-coil", "ms-5-10-15-20", "knn_l2", 8285, 3 * 1280, 3181),
        ("table2-coil", "ms-5-10-15-20", "knn_l1", 7830, 3 * 1280, 3006),
        ("table2-coil", "ms-5-10-15-20", "svm_l2", 9041, 3 * 1280, 3471),
        ("table2-coil", "ms-5-10-15-20", "svm_l1", 8934, 3 * 1280, 3430),
        ("table2-coil", "ms-5-10-15-20", "mlp_l2", 8363, 3 * 1280, 3211),
        ("table2-coil", "ms-5-10-15-20", "mlp_l1", 8816, 3 * 1280, 3385),
        ("table2-coil", "ms-5-10-15-20", "mlp_linf", 9131, 3 * 1280, 3506),
        ("table7-baselines", "ppca", "knn_yaleb", 2135, 3 * 1654, 1059),
        ("table7-baselines", "fa", "knn_yaleb", 2292, 3 * 1654, 1137),
        ("table7-baselines", "isomap", "svm_yaleb", 1889, 3 * 1654, 937),
        ("table7-baselines", "lle", "knn_yaleb", 2163, 3 * 1654, 1073),
        ("table7-baselines", "lle", "svm_yaleb", 2139, 3 * 1654, 1061),
        ("table7-baselines", "laplacian", "svm_yaleb", 442, 3 * 1654, 219),
        ("table7-baselines", "autoencoder", "svm_yaleb", 2174, 3 * 1654, 1078),
    ];

    #[test]
    fn the_built_in_tables_have_just_the_flags_that_whole_numbers_bear_out() {
        let mut found = Vec::new();
        for table in TABLES.names() {
            let grid = Grid::built_in(table).unwrap();
            for ([row, column], trials) in Impossible::among(&grid, &Trials::of_built_in(table)).0 {
                let printed = (1e4 * grid.value(&row, &column).unwrap()).round() as u64;
                found.push((table, row, column, printed, trials.divisor()));
            }
        }
        let expected = BY_HAND.map(|(table, row, column, printed, divisor, short)| {
            // In halves of the last digit: this count rounds to less, and the next to more.
            assert!(20_000 * short < (2 * printed - 1) * divisor, "{row} {column}");
            assert!(20_000 * (short + 1) > (2 * printed + 1) * divisor, "{row} {column}");
            (table, row.to_owned(), column.to_owned(), printed, divisor)
        });
        assert_eq!(found, expected.into_iter().sorted().collect_vec());
    }

    #[test]
    fn every_table_of_accuracies_is_checked_against_its_papers_test_sets() {
        let divisors = |table| Trials::of_built_in(table).iter().map(Trials::divisor).collect_vec();
        let expected = [1280, 45, 415, 6700, 1654].map(|images| 3 * images);
        assert_eq!(TABLES.names().take(5).flat_map(divisors).collect_vec(), expected);
        assert_eq!(divisors("table7-baselines"), expected);
    }

    #[test]
    fn the_doubted_row_of_table_two_is_possible_as_a_mean_of_four_runs() {
        let four = Trials { dataset: "coil".into(), runs: 4, images: 1280 };
        let found = Impossible::among(&Grid::built_in("table2-coil").unwrap(), &[four]);
        assert!(!found.0.is_empty() && found.0.keys().all(|[row, _]| row != "ms-5-10-15-20"));
    }

    #[test]
    fn a_value_is_judged_at_the_digits_that_it_is_written_with_and_by_its_own_dataset() {
        let trials = [("a", 8), ("a_b", 10)].map(|(name, images)| Trials { dataset: name.into(), runs: 1, images });
        let flagged = |text: &str| {
            let found = Impossible::among(&Grid::parse("test", text).unwrap(), &trials);
            found.0.keys().map(|cell| cell.join(" ")).collect_vec()
        };
        // An eighth is 0.125, which may be rounded either way.
        let rows = "model,knn_a,knn_a_b,knn_c\nw,0.1,0.1,0.11\nx,0.10,0.10,\ny,12%,12%,\nz,1.3e-1,1.3e-1,\n";
        assert_eq!(flagged(rows), ["x knn_a", "y knn_a_b", "z knn_a_b"]);
        assert_eq!(flagged("noise,knn_a\nA/sp-1,0.125\na_b/sp-1,0.125\nc/sp-1,0.11\n"), ["a_b/sp-1 knn_a"]);
    }
}
