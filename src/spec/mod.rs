//! A spec: which runs a study has. All that can be checked without the data is checked here.

pub mod claim;
mod claim_check;
mod classifier;
mod data;
mod departures;
mod document;
mod grid;
pub mod headline;
mod hints;
mod idle;
pub mod kinds;
#[cfg(test)]
mod manual_tests;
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
pub mod schema;
#[cfg(test)]
mod tests;
mod variant;
mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use classifier::Scorer;
pub use data::{Data, Noise};
pub use document::{Document, Place, place, setting_value};
pub use model::{Candidate, ModelSpec};
use node::{Context, Node};
pub use outline::{Layout, Outline, Rows};
pub use output::{Extras, Published};
pub use recipe::{FitOn, Mask, Method, RankFrom, Recipe, Treatment};
use written::Name;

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
    /// See [`Self::models_on`].
    pub models: Vec<ModelSpec>,
    /// The same models, for each dataset that has a rank of its own.
    ranked_models: BTreeMap<String, Vec<ModelSpec>>,
    /// Empty but for [`Task::Classify`].
    pub classifiers: Vec<Scorer>,
    pub seeds: Vec<u64>,
    pub published: Option<Published>,
    /// How many runs each published value is the mean of.
    pub published_runs: Option<u32>,
    /// Whether its settings were chosen against the published values.
    pub diagnosis: bool,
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
    protocol_name: Option<String>,
    /// Its title, headline, assumptions and claims, of which only the form has been checked.
    own: written::Paper,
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
        let spec: written::Spec = root.parsed()?;
        let folder = &spec.base.as_ref().map_or(folder.to_owned(), |path| root.get("base").base(folder).join(path));
        if document.protocol.is_none() || document.is_edited(&place(&[protocol::KEY])) {
            document.protocol = protocol::find(&spec.protocol, &root.get(protocol::KEY), folder)?.map(Box::new);
        }
        let protocol = protocol::read(&Node::protocol(&document))?;
        let context = Context { root: Node::root(&document), spec: &spec, protocol: &protocol, folder };
        let (root, task) = (&context.root, spec.task);
        let data = data::read(&context)?;
        let metrics = read_metrics(&context, data.iter().any(Data::has_test))?;
        let models = model::read_models(&context, &spec.rank)?;
        let mut ranked_models = BTreeMap::new();
        for data in data.iter().filter(|data| !data.rank.is_null()) {
            let table = root.get("data").get(&data.name);
            rank::check(&data.rank).map_err(|error| table.blame(error))?;
            ranked_models.insert(data.name.clone(), model::read_models(&context, &data.rank)?);
        }
        let mut classifiers = classifier::read_classifiers(&context)?;
        if task != Task::Classify {
            classifiers.clear();
        }
        let seeds = root.get("seeds").list(&spec.seeds, |seed, _| Ok(seed.0), u64::to_string)?;

        let scenarios: usize = data.iter().map(|data| data.noise.len()).sum();
        let runs =
            [models.len(), classifiers.len().max(1), seeds.len()].into_iter().fold(scenarios, usize::saturating_mul);
        if runs > MAX_RUNS {
            return Err(
                root.error(format!("{runs} runs are over the limit of {MAX_RUNS}; split the spec into several"))
            );
        }

        let published = spec.published.0.as_ref().map(|name| Published::read(name, &root.get("published"), folder));
        let published = published.transpose()?;
        if spec.published_runs == Some(0) {
            return Err(root.get("published_runs").error("a published value is the mean of at least 1 run"));
        }
        let layout = Layout::read(&spec.table, &root.get("table"), &data, &models)?;
        layout.check_columns(root, task, &data, &models, &classifiers)?;
        let extras = Extras::read(&spec.record, &root.get("record"), task)?;
        let warnings = idle::warnings(&context, &data, &models, &ranked_models, &classifiers, &extras)?;
        let written::Spec { error, title, headline, assumptions, claim, published_runs, diagnosis, .. } = spec;
        Ok(Self {
            name: name.to_owned(),
            task,
            metrics,
            error,
            data,
            models,
            ranked_models,
            classifiers,
            seeds,
            published,
            published_runs,
            diagnosis,
            layout,
            extras,
            papers: Vec::new(),
            folder: folder.clone(),
            warnings,
            document,
            protocol_name: protocol::name(&protocol, &spec.protocol),
            own: written::Paper { title, headline, assumptions, claim, ..written::Paper::default() },
        })
    }

    /// Has `check` look at the user's own `published` table, if there is one.
    pub fn check_published(&self, check: fn(&Path) -> Result<()>) -> Result<()> {
        let Some(Published::File(path, _)) = &self.published else { return Ok(()) };
        check(path).map_err(|error| self.document.blame(&place(&["published"]), error))
    }

    /// What its protocol holds, with its name; empty where it has none.
    pub fn protocol(&self) -> crate::settings::Settings {
        let mut content = Node::protocol(&self.document).value.as_object().cloned().unwrap_or_default();
        content.extend(self.protocol_name.clone().map(|name| ("name".to_owned(), name.into())));
        content
    }

    /// Its models, with the rank that they have on `data`.
    pub fn models_on(&self, data: &Data) -> &[ModelSpec] {
        self.ranked_models.get(&data.name).unwrap_or(&self.models)
    }

    /// The noise patterns of all datasets, each once.
    pub fn noise_names(&self) -> Vec<&str> {
        self.data.iter().flat_map(|data| &data.noise).map(|noise| noise.name.as_str()).unique().collect()
    }
}

fn read_metrics(Context { root, spec, .. }: &Context, has_test: bool) -> Result<Vec<&'static str>> {
    let task = spec.task;
    let measured = task.metrics().iter().filter(|metric| has_test || !metric.needs_test());
    let Some(given) = &spec.metrics else {
        let usual = measured.filter(|metric| metric.shown && !has_test && task == Task::Reconstruct);
        return Ok(usual.map(|metric| metric.name).collect());
    };
    let names = Vec::from_iter(measured.map(|metric| metric.name));
    let metric = |Name(typed): &Name, item: &Node| {
        let lacks = || item.error(format!("this study has no metric `{typed}`; {}", suggest(typed, &names)));
        names.iter().copied().find(|name| name.eq_ignore_ascii_case(typed)).ok_or_else(lacks)
    };
    root.get("metrics").list(given, metric, |name| name.to_string())
}
