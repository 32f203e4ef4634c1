//! Bringing what specs and papers now say of their results into a folder that has those results.

use std::path::Path;

use super::{Folder, manifest};
use crate::error::{Result, refusal};
use crate::results::{self, Manifest, spec_folders};
use crate::spec::{Layout, Spec, qualifiers};
use crate::text::listed;
use crate::{atomic, report};

/// Records the titles, headlines, assumptions and claims of `specs`, and how their tables are shown, with their results
/// in `out`. The runs, and the settings that they were made with, stay as they are.
pub fn reread(out: &Path, specs: &[Spec]) -> Result<()> {
    let (mut found, mut recorded) = (Vec::new(), Vec::new());
    for path in spec_folders(out)? {
        let manifest = results::read_manifest(&path)?;
        recorded.push(manifest.spec.clone());
        let Some(spec) = specs.iter().find(|spec| spec.name == manifest.spec.name) else { continue };
        if manifest.format < 2 || manifest.spec.task != spec.task {
            let cause =
                if manifest.format < 2 { "have format 1, which keeps no claims" } else { "are of another task" };
            return Err(refusal(&path, format!("these results {cause}; run the spec again")));
        }
        let folder = Folder { path, earlier: Some(manifest) };
        folder.check(spec)?;
        found.push((spec, folder));
    }
    if found.is_empty() {
        let names = listed(specs.iter().map(|spec| &spec.name));
        return Err(refusal(out, format!("no results of {names} are here; name a spec that was run into this folder")));
    }
    qualifiers::check(specs, || recorded)?;
    for (spec, folder) in found {
        let _lock = folder.lock()?;
        let mut stored = Manifest::read(&folder.path)?;
        stored.spec.papers = manifest::papers(spec, &folder.path, Some(&stored));
        (stored.spec.published_runs, stored.spec.diagnosis) = (spec.published_runs, spec.diagnosis);
        // These two name the rows and columns of `table.csv`.
        let Layout { rows, labels, .. } = stored.spec.table;
        stored.spec.table = Layout { rows, labels, ..spec.layout.clone() };
        atomic::write(&folder.path.join(results::manifest::FILE), stored.text()?.as_bytes())?;
        report::write_tables(&folder.path)?;
    }
    Ok(())
}
