//! One spec's folder, read, with its table.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::grid::Grid;
use super::table::{Cell, Table};
use crate::error::Result;
use crate::paths::{follow, from_anywhere};
use crate::results::details::{self, Detail, Details};
use crate::results::{self, Manifest, Repeat, Run, answers, runs};
use crate::score::{Metric, Task};

pub const SEEDS_ONLY: &str = "The intervals cover seeds only, and not the sample of images, so they may be too narrow: \
    these results do not record which test images were right. Run the spec again to cover both.";

pub struct Results {
    pub name: String,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub runs: Vec<Run>,
    pub published: Option<Grid>,
    pub table: Table,
    /// Those of every metric of the task, shown or not.
    pub cells: Vec<Cell>,
    /// The models of the whole report. Their places decide how they look in its figures.
    pub all_models: Vec<String>,
}

impl Results {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = results::read_manifest(folder)?;
        let mut runs = runs::read(folder)?
            .into_iter()
            .map_ok(|run| results::migrate::complete_run(&manifest, run))
            .collect::<Result<Vec<_>>>()?;
        runs::attach(&mut runs, &answers::read(folder).into_iter().collect::<Result<_>>()?);
        Self::new(folder, manifest, runs)
    }

    pub fn new(folder: &Path, manifest: Manifest, runs: Vec<Run>) -> Result<Self> {
        let published = Grid::published(&manifest.spec, folder)?;
        let table = Table::new(&manifest.spec, manifest.spec.shown(), &runs, published.as_ref());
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
            all_models: manifest.spec.models.clone(),
            manifest,
            runs,
            published,
            table,
            cells,
        })
    }

    /// Whether `run` is one of `classify` that does not say which test images it got right.
    pub fn lacks_answers(&self, run: &Run) -> bool {
        self.manifest.spec.task == Task::Classify && run.is_done() && run.answers.is_none()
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
        self.table.metrics.iter().copied().sorted_by_key(|metric| metric.is_of_training()).collect()
    }

    pub fn model_position(&self, name: &str) -> Option<usize> {
        self.all_models.iter().position(|model| model == name)
    }

    /// Its own title, or else its name.
    pub fn title(&self) -> &str {
        self.manifest.spec.papers.iter().find(|paper| paper.citation.is_none()).map_or(&self.name, |own| &own.title)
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
