//! What the page says of one spec: which model to use, its table beside the published values, and what went wrong.

use itertools::Itertools;

use super::download::Attachment;
use crate::error::Result;
use crate::report::diff::{DEFAULT_TOLERANCE, is_within};
use crate::report::export::{csv, latex};
use crate::report::figures::Figure;
use crate::report::ranking::{Pair, Ranking, Standing, p_text};
use crate::report::recorded::Results;
use crate::report::stats::{decimals_for, mean};
use crate::report::table::{Cell, NO_NOISE, grouped};
use crate::report::terms;
use crate::results::details::{Details, Stage, Timing};
use crate::results::runs::Converged;
use crate::results::{Run, Status};
use crate::text::{counted, listed};

/// So many columns fit the screen of a telephone.
const MOST_COLUMNS: usize = 5;
/// How near ours must be to a published error, as a share of it, and to a published value in decibels.
const ERROR_TOLERANCE: f64 = 0.1;
const DECIBEL_TOLERANCE: f64 = 1.0;

pub struct Section<'a> {
    pub spec: &'a Results,
    pub figures: &'a [(String, Figure)],
    pub rankings: Vec<Ranking>,
    timings: Details<Timing>,
}

fn gap(cell: &Cell) -> Option<f64> {
    Some(cell.mean? - cell.published?)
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
        Ok(Self { spec, figures, rankings: spec.rankings(), timings: spec.details()? })
    }

    /// What was run, in two sentences.
    pub fn design(&self) -> String {
        let (spec, contests) = (&self.spec.manifest.spec, self.spec.manifest.spec.contests());
        let datasets =
            listed(self.spec.runs.iter().map(|run| &run.dataset).unique().map(|name| spec.proper_name(name)));
        let patterns = contests.iter().map(|[_, noise, _]| *noise).unique().collect_vec();
        let corrupted = match patterns[..] {
            [NO_NOISE] => "No image is corrupted.",
            _ if !spec.has_test_images() => "Every image is fitted, and there is no test set.",
            _ if spec.corrupts_test() => "Both the training and the test images are corrupted.",
            _ => "Only training images are corrupted.",
        };
        format!(
            "{} on {datasets}, under {}, with {}. {corrupted}",
            counted(spec.models.len(), "model", "models"),
            counted(patterns.len(), "noise pattern", "noise patterns"),
            counted(spec.seeds.len(), "seed", "seeds")
        )
    }

    /// Which model is best, in a sentence, where there are several.
    pub fn headline(&self) -> Option<String> {
        let ranking = self.rankings.first().filter(|ranking| ranking.standings.len() > 1)?;
        let (best, others) = ranking.standings.split_first()?;
        let close = others.iter().filter(|other| !ranking.behind(&other.model).is_some_and(Pair::is_clear));
        let close = listed(close.map(|other| self.spec.proper_name(&other.model)));
        let lead = if ranking.pairs.iter().all(Pair::is_untested) {
            "but one seed allows no test of this order; add seeds".into()
        } else if !close.is_empty() {
            format!("but is not clearly ahead of {close}")
        } else {
            "and is clearly ahead of the rest".into()
        };
        let optimistic = if best.optimistic { " As the best of a sweep, its score is optimistic." } else { "" };
        let (model, metric) = (self.spec.proper_name(&best.model), terms::metric_title(ranking.metric));
        Some(format!("{model} has the best mean {metric}, {}, {lead}.{optimistic}", self.score(best)))
    }

    pub fn score(&self, standing: &Standing) -> String {
        format!(
            "{:.1$}",
            standing.mean,
            if standing.mean.abs() >= 10.0 { 2 } else { decimals_for(standing.mean.abs() / 10.0).min(8) }
        )
    }

    /// The best model's advantage over that of `standing`, and its corrected p.
    pub fn behind(&self, ranking: &Ranking, standing: &Standing) -> [String; 2] {
        let pair = ranking.behind(&standing.model);
        [pair.map(|pair| pair.advantage.to_string()), pair.and_then(|pair| pair.holm).map(p_text)]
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
        self.spec.table.blocks(|columns| columns.len() <= MOST_COLUMNS)
    }

    pub fn downloads(&self) -> [Attachment; 2] {
        let Results { name, table, .. } = self.spec;
        let latex = latex::table(table, name, self.spec.title());
        [Attachment::new(name, "csv", csv::table(table).as_bytes()), Attachment::new(name, "tex", latex.as_bytes())]
    }

    pub fn ranking_download(&self) -> [Attachment; 1] {
        [Attachment::new(&format!("{}-ranking", self.spec.name), "csv", csv::ranking(&self.rankings).as_bytes())]
    }

    pub fn needs_unicode(&self) -> bool {
        latex::needs_unicode(&self.spec.table, self.spec.title())
    }

    pub fn agreement(&self) -> Option<String> {
        let compared = self.spec.table.planned().filter_map(|cell| Some((cell, gap(cell)?.abs()))).collect_vec();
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
        let (runs, mut notices) = (&self.spec.runs, Vec::new());
        let count = |status: Status| runs.iter().filter(|run| run.status == status).count();
        let (all, failed, pending) = (runs.len(), count(Status::Failed), count(Status::Pending));
        if failed + pending > 0 {
            notices.push(format!("Partial: of {all} runs, {failed} failed and {pending} have not run. A value counts once it has all its seeds."));
        }
        let capped = runs.iter().filter(|run| run.converged == Some(Converged::No)).map(|run| &run.model).unique();
        let capped = listed(capped.map(|model| self.spec.proper_name(model)));
        if !capped.is_empty() {
            notices.push(format!("The cap on iterations stopped fits of {capped} before they converged."));
        }
        notices.extend(self.spec.seeds_only().map(str::to_owned));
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

    /// The published value, and the gap.
    pub fn beneath(&self, cell: &Cell) -> Option<String> {
        let gap = gap(cell).map(|gap| format!(" {}{}", if gap < 0.0 { '−' } else { '+' }, cell.text_of(gap.abs())));
        Some(format!("{}{}", cell.text_of(cell.published?), gap.unwrap_or_default()))
    }

    /// The class that colours a cell by its gap.
    pub fn shade(&self, cell: &Cell) -> String {
        let gap = gap(cell).unwrap_or(0.0);
        let shade = [0.4, 1.0, 2.0].iter().filter(|share| !is_within(gap, *share * tolerance(cell).0)).count();
        format!("{}{shade}", if gap > 0.0 { "up" } else { "down" })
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
