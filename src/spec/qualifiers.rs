//! Checking the ids in `qualified_by` and in headlines, which may be those of other specs' claims.

use std::collections::BTreeSet;
use std::path::Path;

use super::document::{Document, read_text};
use super::node::Node;
use super::{Outline, Spec};
use crate::builtin::{PAPERS, SPECS};
use crate::error::{Error, Result, suggest};

/// Starts the id of the claim that a spec without any gets. Its name follows.
pub const BEST_IN: &str = "best-in-";

/// Refuses an id that no claim has: in `specs`, in the `recorded` results, in a built-in file, or in one beside a spec.
pub fn check(specs: &[Spec], recorded: impl FnOnce() -> Vec<Outline>) -> Result<()> {
    let papers = || specs.iter().flat_map(|spec| &spec.papers);
    let mut known = BTreeSet::from_iter(papers().flat_map(|paper| &paper.claims).map(|claim| claim.id.clone()));
    let wanted = || papers().flat_map(|paper| &paper.qualifiers);
    if wanted().all(|qualifier| known.contains(&qualifier.id)) {
        return Ok(());
    }
    known.extend(specs.iter().map(|spec| format!("{BEST_IN}{}", spec.name)));
    for spec in recorded() {
        known.insert(format!("{BEST_IN}{}", spec.name));
        known.extend(spec.papers.into_iter().flat_map(|paper| paper.claims).map(|claim| claim.id));
    }
    for folder in BTreeSet::from_iter(specs.iter().flat_map(|spec| [spec.folder.clone(), spec.folder.join("papers")])) {
        known.extend(ids_in_folder(&folder));
    }
    // The built-in ids would bury the user's own in a list of choices.
    let built_in = [SPECS, PAPERS].into_iter().flat_map(|files| files.names().filter_map(move |name| files.find(name)));
    let built_in = BTreeSet::from_iter(built_in.flat_map(|(name, text)| ids(name, text)));
    match wanted().find(|qualifier| !known.contains(&qualifier.id) && !built_in.contains(&qualifier.id)) {
        Some(unknown) => Err(Error::Input(format!(
            "{}\n{}\nfor a claim of a spec in another folder, run both specs together",
            unknown.refusal,
            suggest(&unknown.id, known)
        ))),
        None => Ok(()),
    }
}

fn ids_in_folder(folder: &Path) -> Vec<String> {
    let ids_at = |path: &Path| {
        path.extension().filter(|ending| ending.eq_ignore_ascii_case("toml") && path.is_file())?;
        Some(ids(&path.file_stem()?.to_string_lossy(), &read_text(path, "a spec").ok()?))
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| ids_at(&entry.path())).flatten().collect()
}

/// Those of the claims in the file called `name`.
fn ids(name: &str, text: &str) -> Vec<String> {
    let Ok(document) = Document::parse(name, text) else { return Vec::new() };
    let claims = Node::root(&document).get("claim").items();
    claims
        .iter()
        .filter_map(|claim| Some(claim.value["id"].as_str()?.trim().to_owned()))
        .chain([format!("{BEST_IN}{name}")])
        .collect()
}
