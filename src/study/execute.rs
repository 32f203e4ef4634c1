//! Doing the work that the cache lacks, for any number of plans: one fit to a thread, the dearest first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use super::cache::Cache;
use super::datasets::Datasets;
use super::job::Job;
use super::key::Key;
use super::plan::{Plan, Product};
use crate::error::{Error, Result};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The cause of each product that failed, by its key.
pub type Failures = HashMap<Key, String>;

/// Progress, reported from the worker threads.
pub enum Event {
    /// Something that came up in reading a dataset.
    Note(String),
    /// The datasets are in memory, and the fits begin.
    Started,
    /// A fit and its products are over; `cost` is its part of [`Work::cost`].
    Finished {
        unit: String,
        cost: u64,
    },
    Failed {
        run: String,
        cause: String,
    },
}

/// All that remains to do. A fit that several plans share is done once.
pub struct Work<'a> {
    jobs: Vec<Job<'a>>,
    /// Bytes that the jobs' datasets take.
    images: u64,
}

impl<'a> Work<'a> {
    /// With `force`, all that is picked, whatever the cache holds.
    pub fn new(plans: &'a [Plan], cache: &Cache, force: bool) -> Self {
        let mut jobs = BTreeMap::new();
        let mut images = HashMap::new();
        let mut seen = HashSet::new();
        let mut is_due = |key: Key| seen.insert(key) && (force || cache.read(key).is_none());
        for plan in plans {
            for unit in plan.units.iter().filter(|unit| unit.picked && unit.ready) {
                let Some(key) = unit.key else { continue };
                let mut products = [plan.runs(), plan.extras(unit)].concat();
                products.retain(|product| plan.is_picked(unit, *product) && is_due(product.key(key)));
                let refit = is_due(key);
                if refit || !products.is_empty() {
                    let name = unit.data.name.as_str();
                    let checksum = plan.checksums[name].as_str();
                    images.insert(checksum, plan.sizes[name].bytes());
                    let job = jobs.entry(key).or_insert(Job { unit, key, checksum, products: Vec::new(), refit });
                    job.products.extend(products);
                }
            }
        }
        let mut jobs: Vec<Job> = jobs.into_values().collect();
        jobs.sort_by_key(|job| std::cmp::Reverse(job.unit.cost.time));
        Self { jobs, images: images.values().sum() }
    }

    /// The units with something to compute.
    pub fn units(&self) -> usize {
        self.jobs.len()
    }

    /// Those of them that have not been fitted before.
    pub fn fits(&self) -> usize {
        self.jobs.iter().filter(|job| job.refit).count()
    }

    /// The time that it will all take, in no particular unit.
    pub fn cost(&self) -> u64 {
        self.jobs.iter().map(|job| job.unit.cost.time).sum()
    }

    /// Bytes at the peak, if the largest jobs happen to run side by side.
    pub fn memory(&self, threads: usize) -> u64 {
        let mut needs: Vec<u64> = self.jobs.iter().map(|job| job.unit.cost.memory).collect();
        needs.sort_unstable();
        needs.into_iter().rev().take(threads).fold(self.images, u64::saturating_add)
    }

    /// How many of `wanted` threads fit into `memory` bytes; an error if not even one does.
    pub fn threads(&self, wanted: usize, memory: u64) -> Result<usize> {
        let Some(largest) = self.jobs.iter().map(|job| job.unit).max_by_key(|unit| unit.cost.memory) else {
            return Ok(wanted);
        };
        let useful = wanted.min(self.jobs.len());
        match (1..=useful).take_while(|threads| self.memory(*threads) <= memory).last() {
            Some(threads) => Ok(if threads == useful { wanted } else { threads }),
            None => Err(Error::Input(format!(
                "{largest} needs about {:.2} GB of memory, and {:.2} GB are free; \
                 train on fewer images (`[split]`) or smaller ones (`[load] size`), or allow more with `--memory GB`",
                self.memory(1) as f64 / 1e9,
                memory as f64 / 1e9,
            ))),
        }
    }

    /// Puts every result into the cache. A run that fails does not stop the others; a cache that
    /// cannot be written stops them all.
    pub fn execute(
        &self,
        datasets: &mut Datasets,
        cache: &Cache,
        threads: usize,
        report: &(dyn Fn(Event) + Sync),
    ) -> Result<Failures> {
        for job in &self.jobs {
            for note in datasets.load(job.unit.data, job.checksum, cache)? {
                report(Event::Note(format!("{}: {note}", job.unit.data.name)));
            }
        }
        report(Event::Started);
        let (queue, failures, halt) = (Mutex::new(self.jobs.iter()), Mutex::new(Failures::new()), OnceLock::new());
        let next = || queue.lock().expect("the queue cannot panic").next().filter(|_| halt.get().is_none());
        let worker = || {
            while let Some(job) = next() {
                let fail = |products: &[Product], error: Error| {
                    let causes = products.iter().map(|product| (product.key(job.key), error.to_string()));
                    failures.lock().expect("the map cannot panic").extend(causes.chain([(job.key, error.to_string())]));
                    let names: Vec<&str> = products.iter().map(|product| product.name()).collect();
                    report(Event::Failed {
                        run: format!("{} ({})", job.unit, names.join(", ")),
                        cause: error.to_string(),
                    });
                };
                match job.perform(datasets.get(job.checksum), cache, &fail) {
                    Ok(()) => report(Event::Finished { unit: job.unit.to_string(), cost: job.unit.cost.time }),
                    Err(error) => drop(halt.set(error)),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads.min(self.jobs.len()) {
                // If the system has no more threads to give, those that run share the work.
                let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
            }
            worker();
        });
        halt.into_inner().map_or_else(|| Ok(failures.into_inner().expect("the map cannot panic")), Err)
    }
}
