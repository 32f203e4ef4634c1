//! What `ntd fit`, `ntd transform` and `ntd repair` share: reading DATA and `--set`, guarding `--out`, and threads.

use std::num::NonZeroUsize;
use std::path::Path;

use ndarray::ArrayD;

use crate::arrays::npy;
use crate::arrays::on_disk::OnDisk;
use crate::atomic;
use crate::cli::terminal::{Outcome, print, tell};
use crate::cli::{data, download};
use crate::data::prepare::Preparation;
use crate::data::{Load, Store};
use crate::error::{Error, Result, bad_input};
use crate::model::check_samples;
use crate::ownership::refuse_taken;
use crate::settings::Settings;
use crate::spec::setting_value;
use crate::tensor::parallel;

#[derive(clap::Args)]
pub struct Input {
    /// A .npy array, or another without labels, used as it is with samples along its first axis; or images: a
    /// dataset's name, a folder, or a file
    #[arg(value_name = "DATA")]
    pub data: String,
    /// Threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Download nothing, as NTD_OFFLINE does
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    load: Load,
}

impl Input {
    /// Whether DATA is an array to use as it is. A flag on how to read images makes images of it.
    pub fn is_array(&self) -> bool {
        let path = Path::new(&self.data);
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) && self.load == Load::default()
    }

    /// DATA, if it is an array that need not be read all at once.
    pub fn on_disk(&self) -> Option<OnDisk> {
        self.is_array().then(|| OnDisk::open(Path::new(&self.data)))?
    }

    /// The samples, and how they were prepared if they are images. These are prepared `like` earlier ones.
    pub fn read(&self, like: Option<&Preparation>) -> Result<(ArrayD<f64>, Option<Preparation>)> {
        if self.is_array() {
            let samples = npy::read(Path::new(&self.data))?;
            check_samples(&samples.view()).map_err(|error| self.blame(error))?;
            return Ok((samples, None));
        }
        let (source, store) = (data::resolve(&self.data, &self.load)?, Store::from_env(self.offline));
        download::fetch(&source, &store)?;
        let (images, preparation, notes) = source.images(&store, like)?;
        notes.iter().for_each(|note| tell(format_args!("{}: {note}", self.data)));
        Ok((images, preparation))
    }

    /// Refuses, before any long work, an `out` that cannot be written, that is DATA or one of the `other` inputs, or
    /// that holds something which is not `ours`, an earlier output of this command.
    pub fn check_out(&self, out: &Path, other: Option<&Path>, ours: fn(&Path) -> bool) -> Result<()> {
        let store = Store::from_env(self.offline);
        let is_data = data::resolve(&self.data, &self.load).is_ok_and(|source| source.holds(&store, out));
        let is_other =
            other.is_some_and(|other| matches!((other.canonicalize(), out.canonicalize()), (Ok(a), Ok(b)) if a == b));
        check_place(out, is_data || is_other)?;
        refuse_taken((!ours(out)).then(|| out.to_owned()), "name another file with --out")
    }

    /// Names DATA in an error about its content.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::Input(cause) => bad_input!("{}: {cause}", self.data),
            other => other,
        }
    }

    /// Runs `work` with as many threads as `--jobs` allows.
    pub fn with_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        with_threads(self.jobs, work)
    }
}

/// `settings` with those of the `--set` flags, of which `example` is one.
pub fn edited(mut settings: Settings, edits: &[String], example: &str) -> Result<Settings> {
    for edit in edits {
        let (key, value) =
            edit.split_once('=').ok_or_else(|| bad_input!("--set {edit}: write KEY=VALUE, as in `--set {example}`"))?;
        let key = key.trim().to_lowercase();
        if settings.insert(key.clone(), setting_value(value.trim())).is_some() {
            return Err(Error::setting(&key, "is given twice; leave one out"));
        }
    }
    Ok(settings)
}

/// Runs `work` with so many `jobs`, or else with one thread for each core.
pub fn with_threads<T: Send>(jobs: Option<NonZeroUsize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = jobs.map_or(cores, |jobs| jobs.get().min(cores));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    let pool = pool.map_err(|error| Error::Failed(format!("{jobs} threads did not start: {error}; lower --jobs")))?;
    pool.install(|| if jobs == 1 { work() } else { parallel::allow(work) })
}

/// Refuses an `out` that cannot be written or that `is_input`.
pub fn check_place(out: &Path, is_input: bool) -> Result<()> {
    let refusal = |cause: &str| Err(bad_input!("--out {}: {cause}", out.display()));
    if out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator) {
        return refusal("this is a folder; name a file");
    }
    if is_input {
        return refusal("this would overwrite an input; name another file");
    }
    if atomic::is_stream(out) {
        return Ok(());
    }
    let destination = atomic::destination(out)?;
    let nearest = destination.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map(drop).or_else(|error| refusal(&format!("cannot write there: {error}")))
}

/// Says what was written to `out`. A pipe may be standard output itself, so then this goes to standard error.
pub fn announce(out: &Path, content: impl std::fmt::Display) -> Result<Outcome> {
    match atomic::is_stream(out) {
        true => tell(format_args!("{}: {content}", out.display())),
        false => print(format_args!("{}: {content}\n", out.display()))?,
    }
    Ok(Outcome::Done)
}
