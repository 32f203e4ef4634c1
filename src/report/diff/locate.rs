//! Finding the tables that the arguments of `ntd diff` mean.

use std::path::Path;

use itertools::Itertools;

use super::gaps::Diff;
use crate::builtin::TABLES;
use crate::error::{Error, Result, bad_input, suggest};
use crate::report::cautions::cautions;
use crate::report::grid::Grid;
use crate::report::impossible::{Impossible, Trials};
use crate::report::recorded::{Results, place_in_order};
use crate::results::TABLE;
use crate::results::{self, Manifest, folder_name, holds_results, spec_folders};

/// Compares `ours` with `other`, or else with its published table. `ours` is a table, a spec's folder, or a
/// folder of such folders; then the second part of the result says which of them could not be compared.
pub fn compare(ours: &Path, other: Option<&Path>) -> Result<(Vec<Diff>, Vec<Error>)> {
    if !ours.is_dir() {
        return Ok((vec![compare_file(ours, other)?], Vec::new()));
    }
    if ours.join(TABLE).exists() {
        return compare(&ours.join(TABLE), other);
    }
    if let Some(file) = other.filter(|other| !other.is_dir()) {
        let [ours, file] = [ours, file].map(Path::display);
        return Err(bad_input!("{ours} holds several tables; name one of them to compare with {file}"));
    }
    let (mut diffs, mut skipped) = (Vec::new(), Vec::new());
    for folder in spec_folders(ours)?.into_iter().sorted_by_key(|folder| place_in_order(&folder_name(folder))) {
        let counterpart = other.map(|other| other.join(folder_name(&folder)));
        let has_counterpart = match &counterpart {
            Some(counterpart) => counterpart.is_dir(),
            None => results::read_manifest(&folder)?.spec.published.is_some(),
        };
        if has_counterpart {
            match compare_file(&folder.join(TABLE), counterpart.as_deref()) {
                Ok(diff) => diffs.push(diff),
                Err(error) => skipped.push(error),
            }
        }
    }
    if diffs.is_empty() {
        let none = format!(
            "{}: no spec here has a table to compare with; run one of `{}`",
            ours.display(),
            Vec::from_iter(TABLES.names()).join("`, `")
        );
        return Err(skipped.into_iter().next().unwrap_or(Error::Input(none)));
    }
    Ok((diffs, skipped))
}

fn compare_file(path: &Path, other: Option<&Path>) -> Result<Diff> {
    let ours = Grid::read(path)?;
    let folder = crate::atomic::folder_of(path);
    let manifest = holds_results(folder).then(|| results::read_manifest(folder)).transpose()?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = if manifest.is_some() || path.ends_with(TABLE) { folder_name(folder) } else { stem };
    let is_named = other.is_some();
    let other = match (other, &manifest) {
        (Some(other), _) => Some(read_other(other)?),
        (None, Some(manifest)) => Grid::published(&manifest.spec, folder)?,
        (None, None) => Grid::built_in(&name).or_else(|| Grid::built_in(&folder_name(folder))),
    };
    let other = other.ok_or_else(|| {
        bad_input!(
            "{}: no published table goes with it; name a second CSV file, or one of `{}`",
            path.display(),
            Vec::from_iter(TABLES.names()).join("`, `")
        )
    })?;
    // The table can be compared without its runs; only the spread is then missing.
    let recorded = manifest.as_ref().and_then(|_| Results::read(folder).ok());
    let mut diff = Diff::new(name, &ours, &other, recorded.as_ref().map(|results| &results.table))?;
    if let Some(Manifest { spec, .. }) = &manifest {
        let cautions = cautions(spec, spec.models.iter().map(String::as_str));
        diff.notes.splice(..0, cautions.into_iter().map(|caution| caution.sentence));
        diff.is_diagnosis = spec.diagnosis;
    }
    let is_other = |published: &Grid| published.filled().eq(other.filled());
    let built_in = TABLES.names().find(|name| Grid::built_in(name).is_some_and(|table| is_other(&table)));
    let own = recorded.filter(|results| results.published.as_ref().is_some_and(is_other));
    diff.is_published = !is_named || built_in.is_some() || own.is_some();
    let trials =
        built_in.map(Trials::of_built_in).or_else(|| own.map(|own| Trials::of_recorded(&own.manifest, &own.runs)));
    diff.impossible = Impossible::among(&other, &trials.unwrap_or_default());
    let of_a_paper =
        manifest.filter(|manifest| manifest.spec.published.as_deref().and_then(|name| TABLES.find(name)).is_some());
    Ok(Diff { departures: of_a_paper.map(|manifest| manifest.departures), ..diff })
}

fn read_other(path: &Path) -> Result<Grid> {
    if path.exists() {
        return Grid::read(&if path.is_dir() { path.join(TABLE) } else { path.to_owned() });
    }
    let name = path.to_string_lossy();
    Grid::built_in(&name).ok_or_else(|| {
        bad_input!("`{name}` is neither a file nor a published table; {}", suggest(&name, TABLES.names()))
    })
}
