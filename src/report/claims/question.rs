//! A claim, with the results that it is put to.

use std::collections::HashMap;

use itertools::Itertools;

use crate::report::recorded::Results;
use crate::report::scores::{Scores, Whose};
use crate::report::table::Cell;
use crate::report::terms;
use crate::results::{Repeat, Run};
use crate::spec::claim::{Claim, Filter, Test};
use crate::text::listed;

pub struct Question<'a> {
    pub claim: &'a Claim,
    /// The specs of its paper that it is about.
    pub specs: Vec<&'a Results>,
    /// Every spec of the folder.
    pub folder: &'a [Results],
    /// The claim's models, and their rivals. The best model of a sweep stands for the sweep.
    pub models: Vec<&'a str>,
    pub rivals: Vec<&'a str>,
    /// Those of them that are the best of a sweep.
    pub optimistic: Vec<&'a str>,
}

impl<'a> Question<'a> {
    pub fn new(claim: &'a Claim, specs: Vec<&'a Results>, folder: &'a [Results]) -> Self {
        let outlines = specs.iter().map(|&spec| &spec.manifest.spec).collect_vec();
        let scores = Scores::new(&specs, &claim.cells, claim.metric.first().map(String::as_str), Whose::Ours);
        let best_of = |sweep: &str| {
            let points = outlines.iter().filter_map(|&outline| outline.sweeps.get(sweep)).flatten();
            scores.best(points.map(|point| point.model.as_str()))
        };
        let sweep_of = |model: &str| outlines.iter().find_map(|&outline| outline.sweep_of(model));
        let sweeps = claim.model.iter().chain(&claim.against).map(|name| sweep_of(name).unwrap_or(name)).unique();
        let best: HashMap<&str, &str> = sweeps.filter_map(|sweep| Some((sweep, best_of(sweep)?))).collect();
        let resolve = |name: &'a String| best.get(name.as_str()).copied().unwrap_or(name);
        let models = claim.model.iter().map(resolve).collect_vec();
        let rivals = claim.against.iter().map(resolve).collect_vec();
        let is_best = |model: &&str| sweep_of(model).and_then(|sweep| best.get(sweep)) == Some(model);
        let optimistic = models.iter().chain(&rivals).copied().filter(is_best).collect();
        Self { claim, specs, folder, models, rivals, optimistic }
    }

    pub fn model(&self) -> &str {
        self.models.first().copied().unwrap_or_default()
    }

    pub fn entrants(&self) -> Vec<&str> {
        [&self.models[..], &self.rivals].concat()
    }

    /// From how many models one of these two was picked by its score: those of a sweep that the claim names, or one.
    pub fn choices(&self, models: [&str; 2]) -> usize {
        let named = self.claim.model.iter().chain(&self.claim.against);
        let sweeps = named.flat_map(|name| self.specs.iter().filter_map(|spec| spec.manifest.spec.sweeps.get(name)));
        let theirs = sweeps.filter(|points| points.iter().any(|point| models.contains(&point.model.as_str())));
        theirs.map(Vec::len).max().unwrap_or(1)
    }

    /// `None` stands for the task's first.
    pub fn metrics(&self) -> Vec<Option<&str>> {
        let named = self.claim.metric.iter().map(|metric| Some(metric.as_str()));
        named.chain(self.claim.metric.is_empty().then_some(None)).collect()
    }

    pub fn scores(&self, filter: &Filter, metric: Option<&str>, side: Whose) -> Scores {
        Scores::new(&self.specs, filter, metric, side)
    }

    /// The specs and the cells that `than` compares with. It may name any spec of the folder.
    fn others(&self, cells: &Filter) -> Option<(Vec<&'a Results>, Filter)> {
        let than = self.claim.than.as_ref()?;
        let specs = if than.spec.0.is_empty() { self.specs.clone() } else { self.folder.iter().collect() };
        Some((specs, than.over(cells)))
    }

    pub fn other_scores(&self, cells: &Filter, metric: Option<&str>, side: Whose) -> Option<Scores> {
        self.others(cells).map(|(specs, filter)| Scores::new(&specs, &filter, metric, side))
    }

    /// The places in the folder of its specs, and of those that it compares with.
    pub fn places(&self) -> Vec<usize> {
        let than = self.claim.than.as_ref().map(|than| &than.spec).filter(|named| !named.0.is_empty());
        let is_about = |spec: &Results| {
            self.specs.iter().any(|own| own.folder == spec.folder)
                || than.is_some_and(|named| named.take(&[&spec.name]))
        };
        self.folder.iter().positions(is_about).collect()
    }

    /// What computes its results. `absent` are the specs of its paper that it is about, and that the folder lacks.
    pub fn command(&self, absent: &[&String]) -> String {
        let commands = self.places().into_iter().map(|place| (&self.folder[place].name, self.folder[place].command()));
        let (plain, others): (Vec<_>, Vec<_>) =
            commands.partition(|(name, command)| *command == format!("ntd run {name}"));
        let names = plain.iter().map(|(name, _)| *name).chain(absent.iter().copied()).map(String::as_str).collect_vec();
        let together = (!names.is_empty()).then(|| Repeat::default().command(&names));
        together.into_iter().chain(others.into_iter().map(|(_, command)| command).unique()).join(" && ")
    }

    /// One finished run of each fit that the claim rests on, with its spec.
    pub fn fits(&self) -> Vec<(&'a str, &'a Run)> {
        let (entrants, mut fits) = (self.entrants(), Vec::new());
        let own = (self.specs.clone(), self.claim.cells.clone());
        for (specs, filter) in [own].into_iter().chain(self.others(&self.claim.cells)) {
            for results in specs {
                let runs = results.runs.iter().filter(|run| run.is_done() && entrants.contains(&run.model.as_str()));
                let runs = runs
                    .filter(|run| results.manifest.spec.passes(&filter, [&run.dataset, &run.noise, &run.classifier]));
                fits.extend(runs.map(|run| (results.name.as_str(), run)));
            }
        }
        fits.into_iter().unique_by(|&(spec, run)| (spec, &run.dataset, &run.noise, &run.model, run.seed)).collect()
    }

    /// Whether `better` compares `cell` with `other`, which is one of the cells of `than`.
    pub fn is_pair(&self, cell: &Cell, other: &Cell) -> bool {
        self.claim.than.as_ref().is_some_and(|than| {
            (&cell.dataset, &cell.model) == (&other.dataset, &other.model)
                && self.models.contains(&cell.model.as_str())
                && (cell.noise == other.noise || !than.noise.0.is_empty())
                && (cell.classifier == other.classifier || !than.classifier.0.is_empty())
        })
    }

    /// In how many of its contests every entrant has a result.
    pub fn decided(&self, side: Whose) -> usize {
        let count = |metric| {
            let others = self.other_scores(&self.claim.cells, metric, side).filter(|_| self.claim.test == Test::Better);
            let has_pair =
                |cell: &&Cell| others.as_ref().is_none_or(|all| all.0.iter().any(|other| self.is_pair(cell, other)));
            let scores = self.scores(&self.claim.cells, metric, side);
            scores.contests(&self.entrants()).iter().filter(|cells| cells.iter().all(has_pair)).count()
        };
        self.metrics().into_iter().map(count).min().unwrap_or(0)
    }

    /// What its deciding number is: between its models, between their kinds, and between any.
    pub fn quantities(&self) -> [String; 3] {
        let spec = &self.specs[0].manifest.spec;
        let named = self
            .metrics()
            .into_iter()
            .map(|name| name.map_or(spec.task.metrics().first(), |name| spec.task.metric(name)));
        let measure = named.flatten().map(terms::quantity).unique().join(" or ");
        let quantity = |model: &str, rival: &str| {
            let rival = if self.rivals.len() > 1 { "the closest rival" } else { rival };
            match self.claim.test {
                Test::Wins if self.claim.top.is_some_and(|top| top > 1) => {
                    format!("share of the cells where {model} is among the best")
                }
                Test::Wins => format!("share of the cells where {model} is best"),
                Test::Better => format!("gain in {measure}"),
                Test::Separates => format!("lead of {model} over {rival} in silhouette"),
                Test::Ahead | Test::Within if self.claim.than.is_some() => {
                    format!("rise of the lead of {model} over {rival} in {measure}")
                }
                Test::Ahead | Test::Within => format!("lead of {model} over {rival} in {measure}"),
                Test::Monotone | Test::Settles | Test::SameTime | Test::SameObjective => String::new(),
            }
        };
        let models = [self.model(), self.rivals.first().copied().unwrap_or_default()];
        let [names, kinds] =
            [models, models.map(|model| spec.kind(model))].map(|pair| pair.map(|name| spec.proper_name(name)));
        let general = quantity("the model", "its rival").replace("the closest", "its");
        let of_kinds = if kinds[0] == kinds[1] { general.clone() } else { quantity(&kinds[0], &kinds[1]) };
        [quantity(&names[0], &names[1]), of_kinds, general]
    }

    /// What must be so for the claim to hold, in a sentence.
    pub fn rule(&self) -> String {
        let Claim { test, margin, share, top, ties, factor, iterations, .. } = *self.claim;
        let (margin, factor, iterations) = (margin.unwrap_or(0.0), factor.unwrap_or(1.0), iterations.unwrap_or(0));
        let (model, rivals) = (listed(&self.models), listed(&self.rivals));
        let each_rival = if self.rivals.len() > 1 { format!("each of {rivals}") } else { rivals.clone() };
        let than = self.claim.than.as_ref().map(cells_text);
        let less = than.as_ref().map(|than| format!(", less that in the cells{than},")).unwrap_or_default();
        let each = if self.claim.per_dataset { " on each dataset" } else { "" };
        let condition = match test {
            Test::Ahead | Test::Within => {
                let threshold = if margin > 0.0 { format!("−{margin}") } else { "zero".to_owned() };
                format!("the advantage of {model} over {each_rival}{less} has an interval above {threshold}{each}")
            }
            Test::Better => {
                format!(
                    "the advantage of {model} over the cells{} has an interval above zero{each}",
                    than.unwrap_or_default()
                )
            }
            Test::Wins => format!(
                "{model} is {} against {rivals} in {}; a tie counts {} it",
                top.filter(|top| *top > 1).map_or("best".to_owned(), |top| format!("among the best {top}")),
                if share == Some(1.0) {
                    "each of them, by an advantage whose interval is above zero".to_owned()
                } else {
                    format!("a share of them whose interval is above {}", share.unwrap_or(HALF))
                },
                if ties { "for" } else { "against" },
            ),
            Test::Monotone => format!(
                "no step that the solver of {model} proposes raises the objective by over {:e} of itself",
                self.claim.margin.unwrap_or(ROUNDING)
            ),
            Test::SameObjective => {
                format!(
                    "in every fit, the last objectives of {model} and {each_rival} differ by at most {margin} of the larger"
                )
            }
            Test::Separates => format!(
                "the advantage of {model} over {each_rival}, in the mean silhouette of the classes in the t-SNE of the \
                 test features, has an interval above zero"
            ),
            Test::Settles => format!(
                "the objective of every fit of {model} changes by at most {margin} of itself, from an iteration before \
                 number {iterations} to the last"
            ),
            Test::SameTime => format!(
                "the ratio of the seconds that {model} and {each_rival} take for their first {iterations} \
                 iterations has an interval within 1/{factor} and {factor}"
            ),
        };
        let metrics = if self.claim.metric.is_empty() {
            String::new()
        } else {
            format!(", by {}", self.claim.metric.join(" and "))
        };
        format!("Over all cells{}{metrics}, {condition}.", cells_text(&self.claim.cells))
    }
}

/// The share of `wins` where a claim gives none.
pub const HALF: f64 = 0.5;
/// A relative rise under this is rounding.
pub const ROUNDING: f64 = 1e-9;

/// Such as " with dataset coil or yale and noise not original".
fn cells_text(filter: &Filter) -> String {
    let given = filter.axes().into_iter().filter(|(_, wildcards)| !wildcards.0.is_empty());
    let axes = given.map(|(axis, wildcards)| format!("{axis} {}", wildcards.0.join(" or ").replace('!', "not ")));
    Some(axes.collect_vec())
        .filter(|axes| !axes.is_empty())
        .map_or(String::new(), |axes| format!(" with {}", axes.join(" and ")))
}
