//! Keeping the results that a changed spec is about to replace.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use crate::atomic;
use crate::error::{Error, Result};
use crate::results::Run;

/// The folder, in a spec's, whose numbered folders are its earlier results.
const EARLIER: &str = "earlier";
/// A message names so many values of a column at most.
const NAMED: usize = 4;

/// If `now` lacks or changes a result of `earlier`, copies the files of `folder` aside, and says so.
pub fn keep(folder: &Path, earlier: &[Run], now: &[&Run]) -> Result<Option<String>> {
    let now: HashMap<_, _> = now.iter().map(|run| ((run.names(), run.seed), *run)).collect();
    let done = Vec::from_iter(earlier.iter().filter(|run| run.is_done()));
    let stays = |run: &Run| {
        let successor = now.get(&(run.names(), run.seed));
        successor.is_some_and(|next| run.scores.iter().all(|(metric, score)| next.scores.get(metric) == Some(score)))
    };
    let lost = Vec::from_iter(done.iter().copied().filter(|run| !stays(run)));
    if lost.is_empty() {
        return Ok(None);
    }

    let numbered = (1..).map(|number: u64| folder.join(EARLIER).join(number.to_string()));
    let copy = numbered.into_iter().find(|copy| !copy.exists()).expect("the numbers do not end");
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(Error::io(folder))?.flatten() {
        let path = entry.path();
        if path.is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
            let bytes = std::fs::read(&path).map_err(Error::io(&path))?;
            files.push((copy.join(entry.file_name()), super::kept::moved(bytes, "../..")));
        }
    }
    atomic::write_all(&files)?;

    // A column is named where that narrows it down.
    let column = |name: &str, value: fn(&Run) -> String| {
        let values = |runs: &[&Run]| Vec::from_iter(runs.iter().map(|run| value(run)).unique());
        let (some, all) = (values(&lost), values(&done));
        let more = if some.len() > NAMED { format!(" and {} more", some.len() - NAMED) } else { String::new() };
        (some.len() < all.len()).then(|| format!("{name} {}{more}", some.iter().take(NAMED).join(", ")))
    };
    let columns = [
        column("dataset", |run| run.dataset.clone()),
        column("noise", |run| run.noise.clone()),
        column("model", |run| run.model.clone()),
        column("classifier", |run| run.classifier.clone()),
        column("seed", |run| run.seed.to_string()),
    ];
    let which = columns.iter().flatten().join("; ");
    let which = if which.is_empty() { which } else { format!(" ({which})") };
    Ok(Some(format!(
        "this replaces or drops {} of the {} earlier results in {}{which}; the earlier table and runs are kept in {}",
        lost.len(),
        done.len(),
        folder.display(),
        copy.display(),
    )))
}
