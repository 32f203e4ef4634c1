//! A spec: which runs a study has. All that can be checked without the data is checked here.

pub mod claim;
mod claim_check;
mod classifier;
mod data;
mod departures;
mod document;
mod grid;
mod hints;
mod idle;
mod model;
mod node;
mod outline;
mod output;
pub mod paper;
pub mod protocol;
pub mod qualifiers;
mod rank;
mod recipe;
mod resolved;
#[cfg(test)]
mod tests;
mod variant;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use classifier::Scorer;
pub use data::{Data, Noise};
pub use document::{Document, Place, place, setting_value};
pub use model::{Candidate, ModelSpec};
use node::{KEYS, Node};
pub use outline::{Layout, Outline, Rows};
pub use output::{Extras, Published};
pub use recipe::{Mask, Method, RankFrom, Recipe, Treatment};

use crate::builtin::SPECS;
use crate::error::{Error, Result, suggest};
pub use crate::score::Task;
pub use crate::score::reconstruct::Averaging;

/// The most runs that one spec may have.
const MAX_RUNS: usize = 1_000_000;

/// Stands for the folder of a built-in spec. It does not exist, so only built-in cards are found from it.
const NO_FOLDER: &str = "<built-in>";

pub struct Spec {
    /// The file's name without its ending, and the name of the results' folder.
    pub name: String,
    pub task: Task,
    /// Those that the table shows; empty where that is the task's usual choice.
    pub metrics: Vec<&'static str>,
    pub error: Averaging,
    pub data: Vec<Data>,
    pub models: Vec<ModelSpec>,
    /// Empty but for [`Task::Classify`].
    pub classifiers: Vec<Scorer>,
    pub seeds: Vec<u64>,
    pub published: Option<Published>,
    pub layout: Layout,
    pub extras: Extras,
    /// Those that it belongs to, and last its own claims. [`paper::read_all`] adds them.
    pub papers: Vec<claim::Paper>,
    /// Keys that have no effect, each on its line.
    pub warnings: Vec<String>,
    /// Where its paths start.
    pub folder: PathBuf,
    /// Kept so that later checks can point into it.
    pub document: Document,
}

impl Spec {
    /// Reads a file, or else the spec of that name in `configs/`, or else the built-in one, and applies each `KEY=VALUE` of `edits`.
    pub fn load(name_or_path: &str, edits: &[String]) -> Result<Self> {
        let path = Path::new(name_or_path);
        if !path.exists() || path.is_dir() {
            return match SPECS.in_working_folder(name_or_path) {
                Some(path) => Self::load(&path.to_string_lossy(), edits),
                None => Self::builtin(name_or_path, edits),
            };
        }
        let text = document::read_text(path, "a spec")?;
        let name = crate::text::printable(&path.file_stem().unwrap_or_default().to_string_lossy());
        if name.starts_with('.') {
            return Err(Error::Input(format!("{name_or_path}: a spec's name cannot start with a dot; rename it")));
        }
        let folder = crate::atomic::folder_of(path);
        Self::read(&name, Document::parse(name_or_path, &text)?, folder, edits)
    }

    pub fn builtin(name: &str, edits: &[String]) -> Result<Self> {
        let (name, document) = Self::built_in_document(name)?;
        Self::read(name, document, Path::new(NO_FOLDER), edits)
    }

    fn built_in_document(name: &str) -> Result<(&'static str, Document)> {
        let Some((name, text)) = SPECS.find(name.strip_suffix(".toml").unwrap_or(name)) else {
            let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
            let prefixed = SPECS.names().filter(|known| known.starts_with(&format!("{stem}-")));
            let remedy = match prefixed.collect::<Vec<_>>()[..] {
                [only] => suggest(only, [only]),
                ref several @ [_, ..] => suggest(&stem, several),
                _ => suggest(&stem, SPECS.names()),
            };
            return Err(Error::Input(format!(
                "`{name}` is neither a spec file nor a built-in spec; {remedy}\n`ntd init PATH` writes a spec for your own images"
            )));
        };
        Ok((name, Document::parse(&format!("{name} (built in)"), text)?))
    }

    /// A built-in spec as it was built in, whatever protocols lie in the working folder.
    pub fn shipped(name: &str, edits: &[String]) -> Result<Self> {
        let (name, mut document) = Self::built_in_document(name)?;
        let protocol = document.root[protocol::KEY].as_str().map(protocol::built_in).transpose()?;
        document.protocol = protocol.flatten().map(Box::new);
        Self::read(name, document, Path::new(NO_FOLDER), edits)
    }

    fn read(name: &str, mut document: Document, folder: &Path, edits: &[String]) -> Result<Self> {
        for edit in edits {
            document.set(edit)?;
        }
        let root = Node::root(&document);
        root.allow(KEYS)?;
        let base = root.get("base");
        let folder = &base.parsed::<String>()?.map_or(folder.to_owned(), |path| base.base(folder).join(path));
        if document.protocol.is_none() || document.is_edited(&place(&[protocol::KEY])) {
            document.protocol = protocol::find(&root.get(protocol::KEY), folder)?.map(Box::new);
        }
        let root = Node::root(&document);
        protocol::check(&Node::protocol(&document))?;
        let task = root.get("task").parsed()?.unwrap_or(Task::Classify);
        let error = root.get("error").parsed()?.unwrap_or(Averaging::Pooled);
        let data = data::read(&root, folder, task)?;
        let metrics = read_metrics(&root.get("metrics"), task, data.iter().any(Data::has_test))?;
        let models = model::read_models(&root, folder, task)?;
        let mut classifiers = classifier::read_classifiers(&root)?;
        if task != Task::Classify {
            classifiers.clear();
        }
        let seeds = read_seeds(&root.get("seeds"))?;

        let scenarios: usize = data.iter().map(|data| data.noise.len()).sum();
        let runs =
            [models.len(), classifiers.len().max(1), seeds.len()].into_iter().fold(scenarios, usize::saturating_mul);
        if runs > MAX_RUNS {
            return Err(
                root.error(format!("{runs} runs are over the limit of {MAX_RUNS}; split the spec into several"))
            );
        }

        let published = Published::read(&root.get("published"), folder)?;
        let layout = Layout::read(&root.get("table"), &data, &models)?;
        layout.check_columns(&root, task, &data, &models, &classifiers)?;
        let extras = Extras::read(&root.get("record"))?;
        let warnings = idle::warnings(&root, task, &data, &models, &classifiers)?;
        Ok(Self {
            name: name.to_owned(),
            task,
            metrics,
            error,
            data,
            models,
            classifiers,
            seeds,
            published,
            layout,
            extras,
            papers: Vec::new(),
            folder: folder.clone(),
            warnings,
            document,
        })
    }

    /// Has `check` look at the user's own `published` table, if there is one.
    pub fn check_published(&self, check: fn(&Path) -> Result<()>) -> Result<()> {
        let Some(Published::File(path, _)) = &self.published else { return Ok(()) };
        check(path).map_err(|error| self.document.blame(&place(&["published"]), error))
    }

    /// See [`protocol::content`].
    pub fn protocol(&self) -> crate::settings::Settings {
        protocol::content(&self.document)
    }

    /// The noise patterns of all datasets, each once.
    pub fn noise_names(&self) -> Vec<&str> {
        self.data.iter().flat_map(|data| &data.noise).map(|noise| noise.name.as_str()).unique().collect()
    }
}

fn read_metrics(node: &Node, task: Task, has_test: bool) -> Result<Vec<&'static str>> {
    let measured = task.metrics().iter().filter(|metric| has_test || !metric.needs_test());
    if !node.is_given() {
        let usual = measured.filter(|metric| metric.shown && !has_test && task == Task::Reconstruct);
        return Ok(usual.map(|metric| metric.name).collect());
    }
    let names = Vec::from_iter(measured.map(|metric| metric.name));
    let metric = |item: &Node| {
        let typed = item.text()?;
        let lacks = || item.error(format!("this study has no metric `{typed}`; {}", suggest(&typed, &names)));
        names.iter().copied().find(|name| name.eq_ignore_ascii_case(&typed)).ok_or_else(lacks)
    };
    node.list(metric, |name| name.to_string())
}

fn read_seeds(node: &Node) -> Result<Vec<u64>> {
    if !node.is_given() {
        return Ok(vec![1]);
    }
    node.list(Node::seed, u64::to_string)
}
