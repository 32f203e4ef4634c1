//! A study, run from Python.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use serde_json::{Value, json};

use super::call::interruptibly;
use crate::data::Store;
use crate::results::runs::{self, Run};
use crate::score::Metric;
use crate::settings;
use crate::spec::paper;
use crate::study::{self, Event, Options, Picks};

/// Runs a spec or a paper. Returns the rows of every `runs.csv` as JSON, and the warnings.
#[pyfunction]
pub fn run(
    py: Python,
    spec: String,
    out: PathBuf,
    edits: Vec<String>,
    jobs: Option<NonZeroUsize>,
) -> PyResult<(String, Vec<String>)> {
    interruptibly(py, move |interrupt| {
        let specs = paper::read_all(&[spec], &edits)?;
        let options = Options {
            cache: out.join(".cache"),
            out,
            store: Store::from_env(false),
            picks: Picks::default(),
            shard: None,
            jobs: jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
            memory: None,
            dry_run: false,
            force: false,
            keep_going: false,
        };
        let warnings = Mutex::new(Vec::new());
        let warn = |text| warnings.lock().expect("a list cannot panic").push(text);
        let progress = |event| {
            interrupt.check();
            match event {
                Event::Warning(text) => warn(text),
                Event::Failed { run, cause } => warn(format!("{run} failed: {cause}")),
                Event::Note(_)
                | Event::Download(..)
                | Event::Planned(_)
                | Event::Started
                | Event::Finished { .. }
                | Event::Ended => {}
            }
        };
        let rows = Mutex::new(Vec::new());
        study::run(&specs, &options, &progress, &|studied| {
            studied.warnings.into_iter().for_each(warn);
            for run in studied.folder.as_deref().map(runs::read).transpose()?.into_iter().flatten() {
                rows.lock().expect("a list cannot panic").push(row(&studied.spec.name, &run?));
            }
            Ok(())
        })?;
        let mut rows = rows.into_inner().expect("a list cannot panic");
        // They came in the order in which the specs were finished.
        rows.sort_by_key(|row| specs.iter().position(|spec| row["spec"] == spec.name));
        Ok((json!(rows).to_string(), warnings.into_inner().expect("a list cannot panic")))
    })
}

/// The columns of `runs.csv`, and the name of the spec.
fn row(spec: &str, run: &Run) -> Value {
    let mut row = settings::resolved(run);
    row.extend(Metric::all().map(|metric| (metric.name.to_owned(), json!(run.scores.get(metric.name)))));
    row.insert("spec".to_owned(), spec.into());
    row.into()
}
