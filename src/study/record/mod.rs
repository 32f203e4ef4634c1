//! Writing what the cache holds of a plan into the results' folder.

mod details;
mod kept;
mod manifest;
mod pictures;
mod replaced;
pub mod reread;
mod runs;

use std::fs::File;
use std::path::{Path, PathBuf};

use itertools::Itertools;
pub use runs::Row;

use crate::atomic;
use crate::error::Result;
use crate::ownership::refuse_taken;
use crate::results::{self, Manifest, Run};
use crate::spec::{Data, Published, Spec};
use crate::study::cache::Cache;
use crate::study::plan::Plan;
use crate::study::run::work::Failures;

/// The folder of one spec's results.
pub struct Folder {
    pub path: PathBuf,
    /// The manifest that it already has. One that cannot be read is as good as none.
    earlier: Option<Manifest>,
}

/// Holds off other runs' writing until it is dropped.
pub struct Lock {
    _file: File,
    /// What to tell the user where the file system has no locks.
    pub warning: Option<String>,
}

impl Folder {
    /// Writes nothing. Results in a newer format are refused, and so is a folder where another's file is in the way.
    pub fn new(out: &Path, spec: &Spec) -> Result<Self> {
        let path = out.join(&spec.name);
        Manifest::refuse_newer(&path)?;
        let folder = Self { earlier: results::read_manifest(&path).ok(), path };
        folder.check(spec).map(|()| folder)
    }

    fn check(&self, spec: &Spec) -> Result<()> {
        refuse_taken(results::own::foreign(&self.path, published(spec)), "name another folder with --out")
    }

    /// The checksum that `data` had when results were last recorded here, if it was read in the same way.
    pub fn recorded_checksum(&self, data: &Data) -> Option<String> {
        let manifest = self.earlier.as_ref()?;
        let (earlier, now) = (serde_json::json!(manifest.spec.data.get(&data.name)?), data.resolved());
        let checksum = manifest.checksums.get(&data.name)?;
        ["source", "load"].iter().all(|key| earlier[key] == now[key]).then(|| checksum.clone())
    }

    /// Creates the folder, and waits until no other run is writing there.
    pub fn lock(&self) -> Result<Lock> {
        let file = atomic::lock_file(&self.path)?;
        let locked = file.lock().map(|()| atomic::remove_partial_files(&self.path));
        // Each file is still replaced whole.
        let warning = locked.err().map(|error| {
            format!(
                "{} cannot be locked ({error}), as happens on NFS; let only one run write there at a time, \
                 or give `--out` a folder on a local disk",
                self.path.display()
            )
        });
        Ok(Lock { _file: file, warning })
    }

    /// Every run of the plan, in the spec's order, as it stands now.
    pub fn rows(&self, plan: &Plan, cache: &Cache, failures: &Failures) -> Vec<Row> {
        let (mut runs, manifest) = (self.runs(), results::read_manifest(&self.path).ok());
        if let Some(manifest) = &manifest {
            runs = runs.into_iter().map(|run| results::migrate::complete_run(manifest, run)).collect();
        }
        runs::collect(plan, cache, failures, &runs, manifest.as_ref())
    }

    /// Those that are recorded here and can be read.
    fn runs(&self) -> Vec<Run> {
        let mut runs = results::runs::read(&self.path).into_iter().flatten().flatten().collect_vec();
        results::runs::attach(&mut runs, &results::answers::read(&self.path).into_iter().flatten().collect());
        runs
    }

    /// Copies the recorded files aside if `rows` would replace any of their results, and says so.
    pub fn keep_replaced(&self, _: &Lock, rows: &[Row]) -> Result<Option<String>> {
        replaced::keep(&self.path, &self.runs(), &Vec::from_iter(rows.iter().map(|row| &row.run)))
    }

    /// This processor's, and that of the earlier results if some of them stay.
    fn instruction_sets(&self, cache: &Cache, rows: &[Row]) -> String {
        let inherits = rows.iter().any(|row| row.is_done() && !row.cached);
        let earlier =
            self.earlier.iter().filter(|_| inherits).flat_map(|manifest| manifest.instruction_set.split(", "));
        earlier.chain([cache.instruction_set]).unique().join(", ")
    }

    /// Replaces the recorded files. `rows` must have been collected under the same lock.
    pub fn write(&self, _: &Lock, plan: &Plan, cache: &Cache, rows: &[Row]) -> Result<()> {
        // A file may have come while the fits ran.
        self.check(plan.spec)?;
        let manifest = manifest::text(plan, &self.path, self.instruction_sets(cache, rows), self.earlier.as_ref())?;
        let mut files = details::files(plan, cache, rows, &self.path);
        let runs = Vec::from_iter(rows.iter().map(|row| &row.run));
        let answers = runs.iter().filter_map(|run| Some((run.inputs.as_str(), run.answers.as_deref()?)));
        files.extend([
            (results::answers::FILE, results::answers::to_csv(answers).map(String::into_bytes)),
            (Published::COPY, published(plan.spec).map(<[u8]>::to_vec)),
            (results::manifest::FILE, Some(manifest.into_bytes())),
            (results::runs::FILE, Some(results::runs::to_csv(&runs).into_bytes())),
        ]);
        let present = files.iter().filter_map(|(name, bytes)| Some((self.path.join(name), bytes.as_ref()?)));
        let kept = kept::file(plan.spec, &self.path);
        let kept = kept.iter().map(|(name, bytes)| (self.path.join(name), bytes));
        atomic::write_all(&present.chain(kept).collect::<Vec<_>>())?;
        // The spec no longer asks for these, and the report would take them for current.
        for (name, _) in files.iter().filter(|(name, bytes)| bytes.is_none() && *name != Published::COPY) {
            let _ = std::fs::remove_file(self.path.join(name));
        }
        pictures::write(plan, cache, rows, &self.path)
    }
}

/// The content of the user's own published table.
fn published(spec: &Spec) -> Option<&[u8]> {
    match spec.published.as_ref()? {
        Published::File(_, bytes) => Some(bytes),
        Published::BuiltIn(_) => None,
    }
}
