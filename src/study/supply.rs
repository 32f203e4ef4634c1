//! Getting the datasets that a study misses.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::event::{Event, Progress};
use super::plan::Plan;
use crate::data::Store;
use crate::error::{Error, Result, bad_input};

/// Why each dataset that cannot be had cannot, by its name.
#[derive(Default)]
pub struct Lacking(pub BTreeMap<String, String>);

impl std::fmt::Display for Lacking {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "these datasets cannot be had:\n  {}", self.0.values().format("\n  "))
    }
}

/// Downloads the datasets that the plans miss. Any that remain are an error, unless the study is to go on.
pub fn fetch(plans: &[Plan], store: &Store, dry_run: bool, keep_going: bool, progress: Progress) -> Result<Lacking> {
    let unavailable = plans.iter().flat_map(|plan| &plan.unavailable).map(|(data, error)| (&data.source, error));
    let (missing, faulty): (Vec<_>, Vec<_>) =
        unavailable.unique_by(|(source, _)| source.name()).partition(|(source, _)| source.missing(store).is_some());

    let mut lacking = Lacking(faulty.iter().map(|(source, error)| (source.name().into(), error.to_string())).collect());
    if !lacking.0.is_empty() && !keep_going {
        return Err(Error::Input(lacking.0.values().join("\n")));
    }
    for (source, absence) in missing {
        let name = || source.name().to_owned();
        let cause = match dry_run {
            true => Some(absence.to_string()),
            false => source.fetch(store, &|step| progress(Event::Download(name(), step))).err().map(|e| e.to_string()),
        };
        lacking.0.extend(cause.map(|cause| (name(), cause)));
    }
    if !lacking.0.is_empty() && !keep_going && !dry_run {
        let others = plans.iter().any(|plan| !plan.sizes.is_empty());
        let remedy = if others { "\n`--keep-going` does the runs on the other datasets" } else { "" };
        return Err(bad_input!("{lacking}{remedy}"));
    }
    lacking.0.values().for_each(|cause| progress(Event::Warning(cause.clone())));
    Ok(lacking)
}
