//! What the pages say of one spec: its ranking, its table beside the published values, and what went wrong.

use std::collections::HashMap;

use itertools::Itertools;

use super::agreement::Agreement;
use crate::error::Result;
use crate::report::advice::Advice;
use crate::report::cautions::{self, MOST_DEPARTURES};
use crate::report::export::latex;
use crate::report::figures::Figure;
use crate::report::impossible::{Compared, Impossible, Trials};
use crate::report::ranking::{Ranking, Standing, p_text};
use crate::report::recorded::Results;
use crate::report::stats::mean;
use crate::report::table::{Cell, NO_NOISE, OPTIMISTIC, Table, grouped};
use crate::report::terms::{self, Definition};
use crate::results::details::{Details, Stage, Timing};
use crate::results::runs::Converged;
use crate::results::{Run, Status};
use crate::score::Task;
use crate::text::{counted, listed};

/// So many letters of a table's columns fit the screen of a telephone.
const MOST_LETTERS: usize = 40;
/// The least room of a column, without and with published values, in letters.
const NARROWEST: [usize; 2] = [6, 13];

pub struct Section<'a> {
    pub spec: &'a Results,
    pub figures: &'a [(String, Figure)],
    /// The one for a reader.
    pub table: Table,
    timings: Details<Timing>,
    impossible: Impossible,
}

impl<'a> Section<'a> {
    pub fn new(spec: &'a Results, figures: &'a [(String, Figure)]) -> Result<Self> {
        let among = |published| Impossible::among(published, &Trials::of_recorded(&spec.manifest, &spec.runs));
        let impossible = spec.published.as_ref().map(among).unwrap_or_default();
        Ok(Self { spec, figures, table: spec.reader_table(), timings: spec.details()?, impossible })
    }

    /// What its models are good for, as a heading.
    pub fn purpose(&self) -> &'static str {
        match self.spec.manifest.spec.task {
            Task::Classify => "To classify images",
            Task::Reconstruct => "To reconstruct images",
            Task::Cluster => "To cluster images",
            Task::Restore => "To restore one picture",
        }
    }

    /// What was run, in two sentences.
    pub fn design(&self) -> String {
        let (spec, contests) = (&self.spec.manifest.spec, self.spec.manifest.spec.contests());
        let datasets =
            listed(self.spec.runs.iter().map(|run| &run.dataset).unique().map(|name| spec.proper_name(name)));
        let patterns = contests.iter().map(|[_, noise, _]| *noise).unique().collect_vec();
        let corrupted = match patterns[..] {
            [NO_NOISE] => "No image is corrupted.",
            _ if spec.task == Task::Restore => "Each picture is restored from itself alone.",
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
        let metrics = advice.iter().map(|advice| terms::metric_title(advice.ranking.metric).to_owned());
        names.chain([self.design()]).chain(metrics).chain(self.advice_notes(advice)).join(" ")
    }

    /// The best model's advantage over that of `standing`, and its corrected p.
    pub fn behind(&self, ranking: &Ranking, standing: &Standing) -> [String; 2] {
        let pair = ranking.behind(&standing.model);
        [pair.map(|pair| pair.advantage.to_string().replace('-', "−")), pair.and_then(|pair| pair.holm).map(p_text)]
            .map(Option::unwrap_or_default)
    }

    /// What [`Self::seconds`] are of.
    pub fn timed(&self) -> &'static str {
        if self.spec.manifest.spec.task == Task::Restore { "picture" } else { "fit" }
    }

    /// The mean seconds of one fit and its encoding; in `restore`, those of one picture.
    pub fn seconds(&self, model: &str) -> String {
        let restored = self.spec.runs.iter().filter(|run| run.model == model && !run.pictures.is_empty());
        let pictures: HashMap<_, _> = restored.map(|run| (&run.dataset, run.pictures.len())).collect();
        let fits = self.timings.iter().filter(|(timed, _)| timed.model == model && timed.classifier.is_empty());
        let seconds = fits.map(|(timed, stages)| {
            stages
                .iter()
                .filter(|timing| matches!(timing.stage, Stage::Fit | Stage::Encode))
                .map(|timing| timing.seconds)
                .sum::<f64>()
                / pictures.get(&timed.dataset).map_or(1.0, |count| *count as f64)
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

    pub fn agreement(&self) -> Option<Agreement> {
        Agreement::of(&self.table)
    }

    /// Why its gap does not measure a reproduction, if it does not.
    pub fn reservation(&self) -> Option<&'static str> {
        cautions::reservation(self.spec.manifest.spec.diagnosis, &self.spec.manifest.departures)
    }

    /// Sentences on the published accuracies that no count of test images can give, with the gap without them.
    fn impossible_cells(&self) -> Vec<String> {
        let Table { rows, row_titles, columns, cells, .. } = &self.table;
        let places = rows.iter().zip(row_titles).cartesian_product(columns);
        let compared = places.zip(cells.iter().flatten()).filter_map(|(((row, title), column), cell)| {
            let (gap, trials) = (cell.gap()?, self.impossible.trials(row, &column.name()));
            Some(Compared { name: format!("{title} ({})", column.title()), gap, trials })
        });
        Compared::sentences(&compared.collect_vec())
    }

    /// Its departures from the paper's spec, if they are too many for a notice.
    fn many_departures(&self) -> &[String] {
        let departures = &self.spec.manifest.departures;
        if departures.len() > MOST_DEPARTURES { departures } else { &[] }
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
        notices.extend(self.impossible_cells());
        notices.extend(cautions::departures(&self.spec.manifest.departures, "This run"));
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

    /// The published value and the gap, each with its name. The gap is that between the two numbers as they are shown.
    pub fn beneath(&self, row: &usize, column: &usize) -> Vec<String> {
        let cell = &self.table.cells[*row][*column];
        let Some(published) = cell.published.map(|value| cell.text_of(value)) else { return Vec::new() };
        let gap = cell.mean_text().parse::<f64>().ok().zip(published.parse::<f64>().ok()).map(|(ours, theirs)| {
            format!("gap {}{}", if ours < theirs { '−' } else { '+' }, cell.text_of((ours - theirs).abs()))
        });
        let mark = if self.is_impossible(*row, *column) { "‡" } else { "" };
        [format!("published {published}{mark}")].into_iter().chain(gap).collect()
    }

    fn is_impossible(&self, row: usize, column: usize) -> bool {
        self.impossible.trials(&self.table.rows[row], &self.table.columns[column].name()).is_some()
    }

    pub fn shows_impossible(&self) -> bool {
        let mut places = (0..self.table.rows.len()).cartesian_product(0..self.table.columns.len());
        places.any(|(row, column)| self.table.cells[row][column].published.is_some() && self.is_impossible(row, column))
    }

    /// Under a title, each message of the failed runs and of the others once, with the first run that gave it; and
    /// then a long list of departures.
    pub fn messages(&self) -> [(&str, Vec<String>); 3] {
        let line = |(message, runs): (&String, Vec<&Run>)| {
            let Run { dataset, noise, model, seed, .. } = runs[0];
            let others = if runs.len() > 1 { format!(", and {} more runs", runs.len() - 1) } else { String::new() };
            format!("{model} on {dataset}, {noise}, seed {seed}{others}: {message}")
        };
        let [failures, warnings] =
            [("Why runs failed", Status::Failed), ("Warnings", Status::Ok)].map(|(title, status)| {
                let runs = self.spec.runs.iter().filter(|run| run.status == status && !run.message.is_empty());
                (title, grouped(runs, |run| &run.message).into_iter().map(line).collect())
            });
        [failures, warnings, ("Where it departs from the paper's spec", self.many_departures().to_vec())]
    }
}
