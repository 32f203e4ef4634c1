//! Filling `manifest.toml`.

use std::path::Path;

use crate::error::Result;
use crate::paths::{follow, hide_home, way};
use crate::results::{Manifest, manifest};
use crate::spec::Spec;
use crate::spec::claim::Paper;
use crate::study::plan::Plan;

/// The papers of `spec`, as `folder` records them.
pub fn papers(spec: &Spec, folder: &Path, earlier: Option<&Manifest>) -> Vec<Paper> {
    let mut papers = spec.papers.clone();
    for file in papers.iter_mut().filter_map(|paper| paper.file.as_mut()) {
        *file = way(folder, Path::new(file));
    }
    // A spec that is run on its own stays a part of the user's paper that it was last run with.
    if papers.iter().all(|paper| paper.file.is_none()) {
        let known = earlier.iter().flat_map(|manifest| &manifest.spec.papers);
        let still_there = known.filter(|paper| paper.file.as_ref().is_some_and(|file| follow(folder, file).is_file()));
        papers.splice(..0, still_there.cloned());
    }
    papers
}

pub fn text(plan: &Plan, folder: &Path, instruction_set: String, earlier: Option<&Manifest>) -> Result<String> {
    let mut spec = plan.spec.outline()?;
    spec.papers = papers(plan.spec, folder, earlier);
    let tables = spec.data.values_mut().chain(spec.model.values_mut());
    tables.flatten().for_each(|(_, value)| hide_homes(value));
    let manifest = Manifest {
        format: manifest::FORMAT,
        program: manifest::PROGRAM.to_owned(),
        instruction_set,
        departures: plan.spec.departures()?.iter().map(|sentence| hide_home(sentence)).collect(),
        checksums_cover: manifest::CHECKSUMS_COVER.to_owned(),
        checksums: plan.checksums.iter().map(|(name, checksum)| (name.to_string(), checksum.clone())).collect(),
        repeat: Some(super::kept::repeat(plan.spec, folder)),
        spec,
    };
    manifest.text()
}

fn hide_homes(value: &mut toml::Value) {
    if let toml::Value::String(text) = value {
        *text = hide_home(text);
    }
    value.as_array_mut().into_iter().flatten().for_each(hide_homes);
    value.as_table_mut().into_iter().flatten().for_each(|(_, value)| hide_homes(value));
}
