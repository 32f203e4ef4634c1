//! The one call that runs a study.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cache::Cache;
use super::event::{Event, Progress};
use super::plan::datasets::Datasets;
use super::plan::memory;
use super::plan::pick::Picks;
use super::plan::shard::Shard;
use super::plan::{Plan, outside};
use super::record::{Folder, Row};
use super::run::work::{Done, Failures, Work};
use super::supply::{self, Lacking};
use super::warnings::warnings;
use crate::data::Store;
use crate::error::Result;
use crate::report;
use crate::results::{self, spec_folders};
use crate::spec::{Outline, Spec, qualifiers};

/// The flags of `ntd run`.
pub struct Options {
    pub out: PathBuf,
    pub cache: PathBuf,
    pub store: Store,
    pub picks: Picks,
    pub shard: Option<Shard>,
    pub jobs: usize,
    /// Bytes to plan with, in place of those that are free.
    pub memory: Option<u64>,
    pub dry_run: bool,
    pub force: bool,
    pub keep_going: bool,
}

pub struct Finished {
    pub lacking: Lacking,
    /// Whether anything that was to be computed failed.
    pub failed: bool,
}

/// How one spec stands after the study.
pub struct Studied<'a> {
    pub spec: &'a Spec,
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
    /// Where its results were written, if they were.
    pub folder: Option<PathBuf>,
    pub tables: Option<report::Tables>,
}

/// Computes the picked runs of `specs` that the cache lacks, and fills a folder of results for each spec. Each goes
/// to `show` as soon as it is finished.
pub fn run<'a>(
    specs: &'a [Spec],
    options: &'a Options,
    progress: Progress,
    show: &(dyn Fn(Studied) -> Result<()> + Sync),
) -> Result<Finished> {
    let Options { picks, store, jobs, .. } = options;
    specs.iter().try_for_each(|spec| spec.check_published(report::check_published))?;
    qualifiers::check(specs, || recorded(&options.out))?;
    picks.check(specs)?;
    let specs = Vec::from_iter(specs.iter().filter(|spec| picks.touches(spec)));
    progress(Event::Note(origins(&specs)));
    specs.iter().flat_map(|spec| &spec.warnings).for_each(|warning| progress(Event::Warning(warning.clone())));
    let folders = specs.iter().map(|spec| Folder::new(&options.out, spec)).collect::<Result<Vec<_>>>()?;
    let earlier = Cache::read_only(&options.cache);

    let mut datasets = Datasets::new(store);
    let mut plan_all = || -> Result<Vec<Plan>> {
        let plan = |(spec, folder): (&&'a Spec, &Folder)| {
            Plan::new(spec, picks, &mut datasets, &earlier, |data| folder.recorded_checksum(data))
        };
        specs.iter().zip(&folders).map(plan).collect()
    };
    let mut plans = plan_all()?;
    if specs.iter().flat_map(|spec| &spec.data).any(|data| data.source.card().is_some_and(|card| card.file.is_some())) {
        progress(Event::Note(format!("Datasets are in {}", store.folder.display())));
    }
    let lacking = supply::fetch(&plans, store, options.dry_run, options.keep_going, progress)?;
    if plans.iter().flat_map(|plan| &plan.unavailable).any(|(data, _)| !lacking.0.contains_key(data.source.name())) {
        plans = plan_all()?;
    }
    if let Some(shard) = options.shard {
        shard.apply(&mut plans);
    }

    // After the shards are dealt, which goes by keys that no run changes.
    outside::follow_files(&mut plans, &earlier).into_iter().for_each(|warning| progress(Event::Warning(warning)));

    let work = Work::new(&plans, &earlier, options.force);
    let held = datasets.keep_if(|checksum| work.needs(checksum));
    let threads = work.threads(*jobs, options.memory.unwrap_or_else(|| memory::available().saturating_add(held)))?;
    if threads < *jobs {
        let text = format!("memory has room for {threads} of {jobs} jobs at once; `--memory GB` allows more");
        progress(Event::Warning(text));
    }
    progress(Event::Planned(work.load(&plans, threads)));
    let is_studied = |(plan, _): &(&Plan, &Folder)| options.dry_run || !plan.sizes.is_empty();
    let records = !options.dry_run && options.shard.is_none();
    if records {
        // A folder that cannot be written is found now, and not after the work.
        for (_, folder) in plans.iter().zip(&folders).filter(is_studied) {
            folder.lock()?.warning.into_iter().for_each(|warning| progress(Event::Warning(warning)));
        }
    }
    let computes = !options.dry_run && !work.is_empty();
    let cache = if computes { Cache::open(&options.cache)? } else { earlier };
    let finish = |plan: &Plan, folder: &Folder, failures: &Failures| {
        if !is_studied(&(plan, folder)) {
            return Ok(());
        }
        let lock = records.then(|| folder.lock()).transpose()?;
        let rows = folder.rows(plan, &cache, failures);
        let mut warnings = warnings(plan.spec, &rows);
        let mut tables = None;
        if let Some(lock) = lock {
            warnings.extend(folder.keep_replaced(&lock, &rows)?);
            folder.write(&lock, plan, &cache, &rows)?;
            tables = Some(report::write_tables(&folder.path)?);
        }
        show(Studied { spec: plan.spec, rows, warnings, folder: records.then(|| folder.path.clone()), tables })
    };
    // The keys of an outside method's results are settled only once all work is over.
    let waits = |plan: &Plan| plan.units.iter().any(|unit| unit.model.outside().is_some());
    let hand_over = |index: usize, failures: &Failures| match waits(&plans[index]) {
        true => Ok(()),
        false => finish(&plans[index], &folders[index], failures),
    };
    let Done { fits, failures, early } =
        if computes { work.execute(&mut datasets, &cache, threads, progress, &hand_over)? } else { Done::default() };
    let order = work.order.clone();
    drop(work);
    outside::settle(&mut plans, &fits);
    for (_, index) in order.into_iter().enumerate().filter(|&(place, index)| place >= early || waits(&plans[index])) {
        finish(&plans[index], &folders[index], &failures)?;
    }
    Ok(Finished { lacking, failed: !failures.is_empty() })
}

/// The specs whose results are in `out`.
fn recorded(out: &Path) -> Vec<Outline> {
    spec_folders(out)
        .into_iter()
        .flatten()
        .filter_map(|folder| Some(results::read_manifest(&folder).ok()?.spec))
        .collect()
}

/// Which files the specs, their papers and their protocols came from, since a name may mean a file or a built-in one.
fn origins(specs: &[&Spec]) -> String {
    let papers = specs.iter().flat_map(|spec| &spec.papers).map(|paper| &paper.origin);
    let protocols = specs.iter().filter_map(|spec| Some(&spec.document.protocol.as_ref()?.origin));
    format!(
        "Read {}",
        specs.iter().map(|spec| &spec.document.origin).chain(papers).chain(protocols).unique().join(", ")
    )
}
