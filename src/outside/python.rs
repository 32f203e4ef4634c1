//! `kind = "python"`: an estimator in the style of scikit-learn, run by the script `driver.py`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::process::{Launch, Scratch, Shared};
use crate::error::{Error, Result, bad_input, suggest};
use crate::settings::Settings;

const DRIVER: &str = include_str!("driver.py");
/// A file or a module, and a name in it.
const ESTIMATOR: &str = r"^(?:(.+\.py):|([^\s/:.][^\s/:]*)[.:])([^\s/:.]+)$";
/// A study already runs one method on each of its threads.
const ENVIRONMENT: [(&str, &str); 1] = [("OMP_NUM_THREADS", "1")];

/// Your own estimator, in the style of scikit-learn.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(default)]
pub struct Options {
    /// The class, or a function that returns an instance, as in "sklearn.decomposition.NMF" or "lib/mine.py:MyNMF".
    estimator: String,
    /// The interpreter that runs it. It needs NumPy.
    pub python: String,
    #[serde(flatten)]
    pub shared: Shared,
}

impl Default for Options {
    fn default() -> Self {
        let python = if cfg!(windows) { "python" } else { "python3" };
        Self { estimator: String::new(), python: python.to_owned(), shared: Shared::default() }
    }
}

pub struct Python {
    pub estimator: String,
    /// Exactly one of these two holds `name`.
    file: Option<String>,
    module: Option<String>,
    name: String,
    parameters: Settings,
    allows_nan: OnceLock<bool>,
}

impl Python {
    pub fn new(options: &Options) -> Result<Self> {
        let estimator = options.estimator.trim();
        let found = Regex::new(ESTIMATOR).expect("a valid expression").captures(estimator);
        let Some(found) = found.filter(|found| &found[3] != "py") else {
            let forms = r#""sklearn.decomposition.NMF", or "mine.MyNMF" or "lib/mine.py:MyNMF" for a file of your own"#;
            return Err(Error::setting("estimator", format!("must name a class in a module: {forms}")));
        };
        let [file, module] = [1, 2].map(|group| found.get(group).map(|part| part.as_str().to_owned()));
        let parameters = options.shared.parameters.clone();
        Ok(Self {
            estimator: estimator.to_owned(),
            file,
            module,
            name: found[3].to_owned(),
            parameters,
            allows_nan: OnceLock::new(),
        })
    }

    /// The estimator's own file, if it is named by one.
    pub fn files(&self) -> Vec<PathBuf> {
        self.file.iter().map(PathBuf::from).collect()
    }

    /// Refuses a parameter that the estimator does not take. Whatever else is wrong with it fails its own runs alone.
    /// It is asked only once, however many values a sweep has, and again before a refusal, as it may have been edited.
    pub fn check(&self, launch: &Launch) -> Result<()> {
        static ANSWERS: Mutex<BTreeMap<String, Option<Vec<String>>>> = Mutex::new(BTreeMap::new());
        if self.parameters.is_empty() {
            return Ok(());
        }
        let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let question = format!("{:?}", (launch.program(), &launch.folder, &self.estimator));
        let unknown = |known: &[String]| {
            self.parameters.keys().find(|key| !known.iter().any(|name| name.eq_ignore_ascii_case(key)))
        };
        answers.retain(|asked, known| *asked != question || known.as_deref().and_then(unknown).is_none());
        let Some(known) = answers.entry(question).or_insert_with(|| self.known_parameters(launch)) else {
            return Ok(());
        };
        match unknown(known) {
            Some(key) => {
                let message = format!("`{}` has no such parameter; {}", self.estimator, suggest(key, known));
                Err(Error::setting(key, message))
            }
            None => Ok(()),
        }
    }

    /// The names that the estimator takes, unless it takes any, or cannot be imported.
    fn known_parameters(&self, launch: &Launch) -> Option<Vec<String>> {
        let scratch = Scratch::new().ok()?;
        self.drive(launch, &scratch, json!({"task": "list"})).ok()?;
        serde_json::from_slice(&std::fs::read(scratch.exchange.join("parameters.json")).ok()?).ok()
    }

    /// Whether the estimator has scikit-learn's tag for that. One that cannot be built fails in its runs.
    pub fn allows_nan(&self, launch: &Launch) -> bool {
        let ask = |scratch: Scratch| {
            self.drive(launch, &scratch, json!({"task": "tags"})).is_ok() && scratch.exchange.join("allow_nan").exists()
        };
        *self.allows_nan.get_or_init(|| Scratch::new().is_ok_and(ask))
    }

    /// Fits the estimator on the files in `scratch`, and leaves its output there.
    pub fn run(&self, launch: &Launch, scratch: &Scratch, seed: u64, test: bool, reconstruct: bool) -> Result<()> {
        let task = if reconstruct { "reconstruction" } else { "features" };
        self.drive(launch, scratch, json!({"task": task, "seed": seed, "has_test": test}))
    }

    fn drive(&self, launch: &Launch, scratch: &Scratch, mut request: Value) -> Result<()> {
        request["estimator"] = json!({"file": self.file, "module": self.module, "name": self.name});
        request["parameters"] = self.parameters.clone().into();
        let driver = scratch.exchange.join("driver.py");
        std::fs::write(&driver, DRIVER)
            .and_then(|()| std::fs::write(scratch.exchange.join("request.json"), request.to_string()))
            .map_err(|error| bad_input!("did not start: {error}; set TMPDIR to a folder with room"))?;
        launch.run([driver], &ENVIRONMENT, scratch)
    }
}
