//! The user's own method as a model: any program, or a Python estimator in the style of scikit-learn. Either runs as a
//! process of its own, and exchanges `.npy` files with the study.

mod command;
mod exchange;
mod loaded;
mod process;
mod python;
#[cfg(all(test, unix))]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use ndarray::ArrayViewD;
use serde::Serialize;

use crate::data::file_digest;
use crate::error::{Error, Result};
use crate::settings::{self, Settings};
use command::Command;
use exchange::Exchange;
pub use exchange::Output;
pub use loaded::{Loaded, watching};
use process::Launch;
use python::Python;

/// The values of a model's `kind` that name an outside method.
pub const KINDS: [&str; 2] = crate::model::kinds::OUTSIDE;
/// Rises whenever a method is given other files, or its output is read differently.
const VERSION: u32 = 4;

/// The settings of `kind`, which is one of [`KINDS`].
pub fn schema(kind: &str) -> schemars::Schema {
    if kind == "python" { settings::schema::<python::Options>() } else { settings::schema::<command::Options>() }
}

/// An outside method with checked settings.
pub struct Outside {
    method: Runner,
    settings: Settings,
    launch: Box<Launch>,
}

enum Runner {
    Command(Command),
    Python(Python),
}

impl Outside {
    /// `kind` is one of [`KINDS`]. The method runs in `folder`, where its relative paths start.
    pub fn new(kind: &str, given: &Settings, folder: &Path) -> Result<Self> {
        let (method, settings, launch) = if kind == "python" {
            let options: python::Options = settings::parse(given)?;
            let launch = Launch::new(&options.python, &options.shared, folder)?;
            (Runner::Python(Python::new(&options)?), settings::resolved(&options), launch)
        } else {
            let options: command::Options = settings::parse(given)?;
            let command = Command::new(&options)?;
            let launch = Launch::new(&command.program, &options.shared, folder)?;
            (Runner::Command(command), settings::resolved(&options), launch)
        };
        Ok(Self { method, settings, launch: launch.into() })
    }

    /// Every setting, defaults included.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// Whether it may be asked for reconstructions. Of an estimator, only a run tells.
    pub fn reconstructs(&self) -> bool {
        match &self.method {
            Runner::Command(command) => command.reconstructs(),
            Runner::Python(_) => true,
        }
    }

    /// Whether it is to get NaN for a missing entry. An estimator may have to be asked.
    pub fn takes_missing(&self) -> bool {
        self.settings["takes_missing"].as_bool().unwrap_or_else(|| match &self.method {
            Runner::Command(_) => false,
            Runner::Python(python) => python.allows_nan(&self.launch),
        })
    }

    /// Refuses, before any run, a command that lacks a placeholder for this task, or a parameter that an estimator does
    /// not take. For the latter it starts the interpreter.
    pub fn check(&self, has_test: bool, reconstruct: bool) -> Result<()> {
        match &self.method {
            Runner::Command(command) => command.check(has_test, reconstruct),
            Runner::Python(python) => python.check(&self.launch),
        }
    }

    /// Where it runs.
    pub fn folder(&self) -> &Path {
        &self.launch.folder
    }

    /// Whether the spec says which files it depends on.
    pub fn lists_files(&self) -> bool {
        self.launch.lists_files()
    }

    /// The words of its settings, any of which may be a path.
    fn mentioned(&self) -> Vec<PathBuf> {
        let own = match &self.method {
            Runner::Command(command) => command.files(),
            Runner::Python(python) => python.files(),
        };
        [own, self.launch.mentioned.clone()].concat()
    }

    /// What is known before a run of all that the results depend on: the program, the files that the settings name, and
    /// where Python looks for modules. Paths start at its folder, so a project that moves keeps its cache.
    pub fn fingerprint(&self) -> Result<impl Serialize + PartialEq + Debug + use<>> {
        let (folder, program) = (self.folder(), self.launch.program());
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
        let named = [self.mentioned(), self.launch.files()?].concat().into_iter().map(|name| folder.join(name));
        let files = named.filter(|path| path.is_file()).map(|path| (relative(&path), path));
        let files = files.chain(program.clone().map(|program| (String::new(), program)));
        let digests: BTreeMap<_, _> =
            files.map(|(name, path)| Ok((name, file_digest(&path)?))).collect::<Result<_>>()?;
        // Virtual environments share one interpreter, so only its path tells them apart.
        let interpreter = program.filter(|_| self.launch.is_python());
        let searched = std::env::var_os("PYTHONPATH").unwrap_or_default();
        let places =
            Vec::from_iter(interpreter.into_iter().chain(std::env::split_paths(&searched)).map(|path| relative(&path)));
        Ok((VERSION, digests, places))
    }

    /// The features of both sets of images, or if `reconstruct` their flattened reconstructions. `test` may hold no
    /// image. `labels` are those of `train`, or none where the task gives none to a method.
    pub fn run(
        &self,
        train: ArrayViewD<f64>,
        labels: &[usize],
        test: ArrayViewD<f64>,
        seed: u64,
        reconstruct: bool,
    ) -> Result<Output> {
        let has_test = test.shape()[0] > 0;
        let exchange = Exchange::write(train, labels, test, seed)?;
        let (name, ended) = match &self.method {
            Runner::Command(command) => {
                command.check(has_test, reconstruct)?;
                (&command.program, self.launch.run(command.arguments(&exchange, seed), &[], &exchange.scratch))
            }
            Runner::Python(python) => {
                (&python.estimator, python.run(&self.launch, &exchange.scratch, seed, has_test, reconstruct))
            }
        };
        // A bare `.` or `/` is more likely a separator.
        let is_folder = |name: &PathBuf| name.file_name().is_some() && self.folder().join(name).is_dir();
        self.launch.note_loaded(&exchange.scratch, self.mentioned().into_iter().filter(is_folder).collect());
        ended.and_then(|()| exchange.read(reconstruct)).map_err(|cause| {
            let message = format!("`{name}` {cause}{}", process::last_words(exchange.folder()));
            // The folder is gone by the time this is read, and its name would make equal failures differ.
            let within = |folder: &Path| folder.join("").to_string_lossy().into_owned();
            let message = message.replace(&within(exchange.folder()), "");
            Error::Failed(message.replace(&format!("\"{}", within(self.folder())), "\""))
        })
    }
}
