//! What the pages say of one spec: its ranking, its table beside the published values, and what went wrong.

use itertools::Itertools;

use crate::error::Result;
use crate::report::advice::Advice;
use crate::report::diff::{DEFAULT_TOLERANCE, is_within};
use crate::report::export::latex;
use crate::report::figures::Figure;
use crate::report::ranking::{Ranking, Standing, p_text};
use crate::report::recorded::Results;
use crate::report::stats::mean;
use crate::report::table::{Cell, NO_NOISE, OPTIMISTIC, Table, grouped};
use crate::report::terms::{self, Definition};
use crate::results::details::{Details, Stage, Timing};
use crate::results::runs::Converged;
use crate::results::{Run, Status};
use crate::text::{counted, listed};

/// So many letters of a table's columns fit the screen of a telephone.
const MOST_LETTERS: usize = 40;
/// The least room of a column, without and with published values, in letters.
const NARROWEST: [usize; 2] = [6, 13];
/// How near ours must be to a published error, as a share of it, and to a published value in decibels.
const ERROR_TOLERANCE: f64 = 0.1;
const DECIBEL_TOLERANCE: f64 = 1.0;

pub struct Section<'a> {
    pub spec: &'a Results,
    pub figures: &'a [(String, Figure)],
    /// The one for a reader.
    pub table: Table,
    timings: Details<Timing>,
}

/// The largest gap that counts as agreement, and that in words.
fn tolerance(cell: &Cell) -> (f64, String) {
    match cell.metric.range {
        (f64::NEG_INFINITY, _) => (DECIBEL_TOLERANCE, format!("{DECIBEL_TOLERANCE} dB")),
        (_, f64::INFINITY) => (
            ERROR_TOLERANCE * cell.published.unwrap_or(0.0),
            format!("{}% of the published value", 100.0 * ERROR_TOLERANCE),
        ),
        _ => (DEFAULT_TOLERANCE, DEFAULT_TOLERANCE.to_string()),
    }
}

impl<'a> Section<'a> {
    pub fn new(spec: &'a Results, figures: &'a [(String, Figure)]) -> Result<Self> {
        Ok(Self { spec, figures, table: spec.reader_table(), timings: spec.details()? })
    }

    /// What was run, in two sentences.
    pub fn design(&self) -> String {
        let (spec, contests) = (&self.spec.manifest.spec, self.spec.manifest.spec.contests());
        let datasets =
            listed(self.spec.runs.iter().map(|run| &run.dataset).unique().map(|name| spec.proper_name(name)));
        let patterns = contests.iter().map(|[_, noise, _]| *noise).unique().collect_vec();
        let corrupted = match patterns[..] {
            [NO_NOISE] => "No image is corrupted.",
            _ if spec.task == crate::score::Task::Restore => "Each picture is restored from itself alone.",
            _ if !spec.has_test_images() => "Every image is fitted, and there is no test set.",
            _ if spec.corrupts_test() => "Both the training and the test images are corrupted.",
            _ => "Only training images are corrupted.",
        };
        format!(
            "{} on {datasets}, under {}, with {}. {corrupted}",
            counted(self.spec.entries().len(), "model", "models"),
            counted(patterns.len(), "noise pattern", "noise patterns"),
            counted(spec.seeds.len(), "seed", "seeds")
        )
    }

    /// Its names, and then the words of the trade that the top of its page uses. That has these `assumptions`.
    pub fn terms(&self, assumptions: &[String]) -> Vec<Definition> {
        let names = self.spec.manifest.spec.terms();
        let meanings = names.iter().map(|term| format!("{} {}", term.proper, term.meaning));
        let top = [self.spec.title().to_owned(), self.design(), self.table.marks(), self.table.caption()];
        let jargon = terms::jargon(&meanings.chain(top).chain(self.notices()).chain(assumptions.to_vec()).join(" "));
        names.into_iter().chain(jargon).collect()
    }

    /// Which model is best, in a sentence, where there are several and the spec is not meant for something else.
    pub fn best_model(&self) -> Option<String> {
        let ranking =
            self.spec.rankings().first().filter(|ranking| self.spec.is_contest() && ranking.standings.len() > 1)?;
        let (best, leaders) = (&ranking.standings[0], ranking.leaders());
        let close = listed(leaders[1..].iter().map(|other| self.spec.proper_name(&other.model)));
        let lead = if ranking.is_untested() {
            "but one seed allows no test of this order; add seeds".into()
        } else if !close.is_empty() {
            format!("but is not clearly ahead of {close}")
        } else {
            "and is clearly ahead of the rest".into()
        };
        let optimistic = if best.optimistic { " As the best of a sweep, its score is optimistic." } else { "" };
        let (model, metric) = (self.spec.proper_name(&best.model), terms::metric_title(ranking.metric));
        Some(format!("{model} has the best mean {metric}, {}, {lead}.{optimistic}", ranking.mean_text(best)))
    }

    pub fn standing_name(&self, standing: &Standing) -> String {
        format!("{}{}", self.spec.proper_name(&standing.model), if standing.optimistic { "†" } else { "" })
    }

    /// What a reader of its table by kind of noise must be told.
    pub fn advice_notes(&self, advice: &[Advice]) -> Vec<String> {
        let mut leaders = advice.iter().flat_map(|advice| advice.ranking.leaders());
        let notes = [
            advice
                .iter()
                .all(|advice| advice.ranking.is_untested())
                .then(|| "One seed allows no test, so the means decide.".to_owned()),
            leaders.any(|standing| standing.optimistic).then(|| format!("† is {OPTIMISTIC}.")),
            self.spec.seeds_only().map(|_| "The tests cover seeds only, so more models may be tied.".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// All words in and around that table.
    pub fn advice_text(&self, advice: &[Advice]) -> String {
        let names = advice.iter().flat_map(|advice| advice.ranking.leaders()).map(|leader| self.standing_name(leader));
        names.chain([self.design(), self.table.quantity()]).chain(self.advice_notes(advice)).join(" ")
    }

    /// The best model's advantage over that of `standing`, and its corrected p.
    pub fn behind(&self, ranking: &Ranking, standing: &Standing) -> [String; 2] {
        let pair = ranking.behind(&standing.model);
        [pair.map(|pair| pair.advantage.to_string().replace('-', "−")), pair.and_then(|pair| pair.holm).map(p_text)]
            .map(Option::unwrap_or_default)
    }

    /// The mean seconds of one fit and its encoding.
    pub fn seconds(&self, model: &str) -> String {
        let fits = self.timings.iter().filter(|(timed, _)| timed.model == model && timed.classifier.is_empty());
        let seconds = fits.map(|(_, stages)| {
            stages
                .iter()
                .filter(|timing| matches!(timing.stage, Stage::Fit | Stage::Encode))
                .map(|timing| timing.seconds)
                .sum()
        });
        mean(seconds)
            .map(|seconds| if seconds < 0.01 { "<0.01".to_owned() } else { format!("{seconds:.2}") })
            .unwrap_or_default()
    }

    pub fn blocks(&self) -> Vec<Vec<usize>> {
        let least = NARROWEST[usize::from(self.table.has_published())];
        let words = |column: &usize| self.table.columns[*column].leaf_title().split(' ');
        let letters = |column: &usize| words(column).map(|word| word.chars().count()).fold(least, usize::max);
        self.table.blocks(|columns| columns.iter().map(letters).sum::<usize>() <= MOST_LETTERS)
    }

    pub fn table_name(&self) -> String {
        let title = self.spec.title();
        if title.starts_with("Table") { title.to_owned() } else { format!("The table of “{title}”") }
    }

    /// What stands before the links to its full table.
    pub fn full_table_words(&self) -> String {
        let parts = [(self.table.has_spreads(), "the spread"), (self.table.has_published(), "the published values")];
        match listed(parts.iter().filter(|(has, _)| *has).map(|(_, part)| part)) {
            parts if parts.is_empty() => "In full".to_owned(),
            parts => format!("With {parts}"),
        }
    }

    pub fn needs_unicode(&self) -> bool {
        latex::needs_unicode(&self.table, self.spec.title())
    }

    pub fn model_settings(&self) -> Vec<(&String, &toml::Table)> {
        self.spec.manifest.spec.model.iter().filter(|(model, _)| self.spec.is_entry(model)).collect()
    }

    pub fn agreement(&self) -> Option<String> {
        let compared = self.table.planned().filter_map(|cell| Some((cell, cell.gap()?.abs()))).collect_vec();
        let all = mean(compared.iter().map(|(_, gap)| *gap))?;
        let noisy = mean(compared.iter().filter(|(cell, _)| cell.noise != NO_NOISE).map(|(_, gap)| *gap));
        let noisy = noisy.filter(|noisy| *noisy != all).map(|noisy| format!(" ({noisy:.4} over the noisy rows)"));
        Some(format!(
            "The mean absolute gap is {all:.4}{}; {} of {} values are within {}.",
            noisy.unwrap_or_default(),
            compared.iter().filter(|(cell, gap)| is_within(*gap, tolerance(cell).0)).count(),
            compared.len(),
            compared.iter().map(|(cell, _)| tolerance(cell).1).unique().join(" or ")
        ))
    }

    /// What a reader must know before the numbers.
    pub fn notices(&self) -> Vec<String> {
        let (runs, mut notices) = (&self.spec.runs, self.spec.table.cautions.clone());
        let count = |status: Status| runs.iter().filter(|run| run.status == status).count();
        let (all, failed, pending) = (runs.len(), count(Status::Failed), count(Status::Pending));
        if failed + pending > 0 {
            notices.push(format!("Partial: of {all} runs, {failed} failed and {pending} have not run. A value counts once it has all its seeds."));
        }
        let capped = runs.iter().filter(|run| run.converged == Some(Converged::No)).map(|run| &run.model).unique();
        let capped = capped.map(|model| self.spec.manifest.spec.sweep_of(model).unwrap_or(model)).unique();
        let capped = listed(capped.map(|model| self.spec.proper_name(model)));
        if !capped.is_empty() {
            notices.push(format!("The cap on iterations stopped fits of {capped} before they converged."));
        }
        notices.extend(self.spec.seeds_only().map(str::to_owned));
        notices.extend(self.spec.impossible_cells());
        let departures = &self.spec.manifest.departures;
        notices.extend(
            (!departures.is_empty())
                .then(|| format!("This run departed from the paper's spec. {}", departures.join(" "))),
        );
        notices
    }

    pub fn on_edge(&self) -> usize {
        self.spec.runs.iter().filter(|run| run.on_edge == Some(true)).count()
    }

    /// The mean of the seeds that an incomplete cell has.
    pub fn so_far(&self, cell: &Cell) -> Option<String> {
        (!cell.by_seed.is_empty())
            .then(|| format!("{}, {} of {} seeds", cell.text_of(cell.exact_mean()), cell.by_seed.len(), cell.runs))
    }

    /// The published value and the gap, each with its name.
    pub fn beneath(&self, cell: &Cell) -> Vec<String> {
        let gap = cell.gap().map(|gap| format!("gap {}{}", if gap < 0.0 { '−' } else { '+' }, cell.text_of(gap.abs())));
        cell.published.map(|value| format!("published {}", cell.text_of(value))).into_iter().chain(gap).collect()
    }

    /// The class that colours a cell by its gap.
    pub fn shade(&self, cell: &Cell) -> Option<String> {
        let gap = cell.gap()?;
        let shade = [0.4, 1.0, 2.0].iter().filter(|share| !is_within(gap, *share * tolerance(cell).0)).count();
        Some(format!("{}{shade}", if gap > 0.0 { "up" } else { "down" }))
    }

    /// Under a title, each message of the failed runs and of the others once, with the first run that gave it.
    pub fn messages(&self) -> [(&str, Vec<String>); 2] {
        let line = |(message, runs): (&String, Vec<&Run>)| {
            let Run { dataset, noise, model, seed, .. } = runs[0];
            let others = if runs.len() > 1 { format!(", and {} more runs", runs.len() - 1) } else { String::new() };
            format!("{model} on {dataset}, {noise}, seed {seed}{others}: {message}")
        };
        [("Why runs failed", Status::Failed), ("Warnings", Status::Ok)].map(|(title, status)| {
            let runs = self.spec.runs.iter().filter(|run| run.status == status && !run.message.is_empty());
            (title, grouped(runs, |run| &run.message).into_iter().map(line).collect())
        })
    }
}
