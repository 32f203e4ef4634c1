//! One spec's folder, read, with its table.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::grid::Grid;
use super::ranking::Ranking;
use super::scores::{Scores, Whose};
use super::table::{Cell, Table, grouped};
use crate::error::Result;
use crate::paths::{follow, from_anywhere};
use crate::results::details::{self, Detail, Details, Fit, Stage, Timed, Timing};
use crate::results::pictures::Scored;
use crate::results::{self, Manifest, Repeat, Run, answers, runs};
use crate::score::task::SECONDS;
use crate::score::{Metric, Task};
use crate::spec::claim::{Filter, Paper};

/// Where a spec of this name is shown. The built-in ones come first, in their own order.
pub fn place_in_order(name: &str) -> usize {
    crate::builtin::SPECS.names().position(|built_in| built_in == name).unwrap_or(usize::MAX)
}

pub const SEEDS_ONLY: &str = "The intervals cover seeds only, and not the sample of images, so they may be too narrow: \
    these results do not record which test images were right. Run the spec again to cover both.";

pub struct Results {
    pub name: String,
    /// What the files of its figures and its page are called: its name, unless another spec of the report has that.
    pub stem: String,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub runs: Vec<Run>,
    pub published: Option<Grid>,
    pub table: Table,
    /// Those of every metric of the task, shown or not.
    pub cells: Vec<Cell>,
    entries: OnceCell<Vec<String>>,
    rankings: OnceCell<Vec<Ranking>>,
    /// How each of its entries looks in figures, as a number.
    pub looks: Vec<usize>,
}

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
        cells.map(of_side).filter(|cell| cell.mean.is_some()).collect()
    }
}

/// Gives each of `runs` the seconds of its fit and its encoding; in `restore`, those of one picture.
fn add_seconds(runs: &mut [Run], timings: Details<Timing>) {
    let timings: HashMap<_, _> = timings.into_iter().collect();
    for run in runs {
        let Fit { dataset, noise, model, seed } = run.fit();
        let stages = timings.get(&Timed { dataset, noise, model, classifier: String::new(), seed: Some(seed) });
        let stages = stages.into_iter().flatten().filter(|timing| matches!(timing.stage, Stage::Fit | Stage::Encode));
        let seconds = stages.map(|timing| timing.seconds).sum1::<f64>();
        run.scores.extend(seconds.map(|seconds| (SECONDS.name, seconds / run.pictures.len().max(1) as f64)));
    }
}

impl Results {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = results::read_manifest(folder)?;
        let mut runs = runs::read(folder)?
            .into_iter()
            .map_ok(|run| results::migrate::complete_run(&manifest, run))
            .collect::<Result<Vec<_>>>()?;
        runs::attach(&mut runs, &answers::read(folder).into_iter().collect::<Result<_>>()?);
        let mut pictures: HashMap<_, _> = details::read::<Scored>(folder)?.into_iter().collect();
        for run in runs.iter_mut().filter(|run| run.is_done()) {
            run.pictures = pictures.remove(&run.fit()).unwrap_or_default();
        }
        if manifest.spec.table.time {
            add_seconds(&mut runs, details::read(folder)?);
        }
        Self::new(folder, manifest, runs)
    }

    pub fn new(folder: &Path, manifest: Manifest, runs: Vec<Run>) -> Result<Self> {
        let published = Grid::published(&manifest.spec, folder)?;
        let shown = manifest.spec.shown().into_iter().chain(manifest.spec.table.time.then_some(&SECONDS));
        let table = Table::new(&manifest.spec, shown.collect(), &runs, published.as_ref());
        let whole =
            Table::new(&manifest.spec, manifest.spec.task.metrics().iter().collect(), &runs, published.as_ref());
        let mut cells = whole.planned().cloned().collect_vec();
        for cell in &mut cells {
            cell.source = manifest.source(&cell.dataset).to_owned();
            cell.checksum = manifest.checksums.get(&cell.dataset).map_or("", String::as_str).into();
        }
        Ok(Self {
            name: manifest.spec.name.clone(),
            folder: folder.to_owned(),
            stem: manifest.spec.name.clone(),
            entries: OnceCell::new(),
            rankings: OnceCell::new(),
            looks: Vec::new(),
            manifest,
            runs,
            published,
            table,
            cells,
        })
    }

    /// Whether `run` is one of `classify` or `restore` that does not say how it did on each image.
    pub fn lacks_answers(&self, run: &Run) -> bool {
        let is_unknown = match self.manifest.spec.task {
            Task::Classify => run.answers.is_none(),
            Task::Restore => run.pictures.is_empty(),
            Task::Reconstruct | Task::Cluster => false,
        };
        run.is_done() && is_unknown
    }

    /// [`SEEDS_ONLY`], if that is so of some of its runs.
    pub fn seeds_only(&self) -> Option<&'static str> {
        self.runs.iter().any(|run| self.lacks_answers(run)).then_some(SEEDS_ONLY)
    }

    pub fn details<T: Detail>(&self) -> Result<Details<T>> {
        details::read(&self.folder)
    }

    /// The metrics of the table. Those of the training images come last, as they decide least.
    pub fn ranked_metrics(&self) -> Vec<&'static Metric> {
        self.manifest.spec.shown().into_iter().sorted_by_key(|metric| metric.is_of_training()).collect()
    }

    fn scores(&self, metric: &Metric) -> Scores {
        Scores::new(&[self], &Filter::default(), Some(metric.name), Whose::Ours)
    }

    /// The models that a reader meets. The best model of a sweep stands for it, by the metric that decides most.
    pub fn entries(&self) -> &[String] {
        self.entries.get_or_init(|| {
            let spec = &self.manifest.spec;
            let mut scores = self.ranked_metrics().into_iter().map(|metric| self.scores(metric));
            let scores = scores.find(|scores| !scores.0.is_empty());
            let models = self.runs.iter().map(|run| run.model.as_str()).unique();
            let best = |(_, models): (&str, Vec<&str>)| {
                scores.as_ref().and_then(|scores| scores.best(models.iter().copied())).unwrap_or(models[0]).to_owned()
            };
            grouped(models, |model| spec.sweep_of(model).unwrap_or(model)).into_iter().map(best).collect()
        })
    }

    pub fn is_entry(&self, model: &str) -> bool {
        self.entries().iter().any(|entry| entry == model)
    }

    pub fn entry_scores(&self, metric: &Metric) -> Scores {
        self.scores(metric).0.into_iter().filter(|cell| self.is_entry(&cell.model)).collect()
    }

    /// The table of the entries.
    pub fn reader_table(&self) -> Table {
        let (spec, is_shown) = (&self.manifest.spec, |run: &Run| self.is_entry(&run.model));
        let mut table =
            Table::of_some(spec, self.table.metrics.clone(), &self.runs, self.published.as_ref(), &is_shown);
        for cell in table.cells.iter_mut().flatten().filter(|cell| cell.mean.is_some()) {
            cell.optimistic = spec.sweep_of(&cell.model).is_some();
        }
        table
    }

    /// Of the entries: one for each metric of the table that has a complete cell.
    pub fn rankings(&self) -> &[Ranking] {
        let ranking = |metric| Ranking::new(&self.manifest.spec, &self.entry_scores(metric));
        self.rankings.get_or_init(|| self.ranked_metrics().into_iter().filter_map(ranking).collect())
    }

    /// Whether it makes sense to ask which of its models is best. It does unless the spec says otherwise.
    pub fn is_contest(&self) -> bool {
        self.manifest.spec.table.recommend != Some(false)
    }

    /// Its own title, headline and claims.
    pub fn own_paper(&self) -> Option<&Paper> {
        self.manifest.spec.papers.iter().find(|paper| paper.citation.is_none())
    }

    /// Its own title, or else its name.
    pub fn title(&self) -> &str {
        self.own_paper().map_or(&self.name, |own| &own.title)
    }

    /// What runs it again from any folder. The user's own spec writes into this one.
    pub fn command(&self) -> String {
        let (spec, folder) = (&self.manifest.spec, &self.folder);
        let Some(repeat) = &self.manifest.repeat else { return results::migrate::command(spec) };
        let located = |way: &str| from_anywhere(&follow(folder, way));
        let mut repeat = Repeat { directory: repeat.directory.as_deref().map(located), ..repeat.clone() };
        repeat.edits.extend(results::migrate::protocol_edit(self.manifest.format).filter(|_| !repeat.built_in));
        let own_file = (!repeat.built_in).then_some(&repeat.file);
        match spec.papers.iter().find_map(|paper| paper.file.as_ref()).or(own_file) {
            Some(file) => repeat.command(&[&located(file), "--out", &located("..")]),
            None => repeat.command(&[&self.name]),
        }
    }

    pub fn proper_name(&self, name: &str) -> String {
        self.manifest.spec.proper_name(name)
    }

    pub fn label<'a>(&'a self, name: &'a str) -> &'a str {
        self.manifest.spec.label(name)
    }
}
