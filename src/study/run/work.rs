//! Doing the work that the cache lacks, for any number of plans: one fit to a thread, the dearest first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use super::job::Job;
use super::restore;
use crate::error::{Error, Result, bad_input};
use crate::study::cache::{Cache, Key};
use crate::study::event::{Event, Progress, Workload};
use crate::study::plan::datasets::{Datasets, Loaded};
use crate::study::plan::{Plan, Product, Trust};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The cause of each product that failed, by its key.
pub type Failures = HashMap<Key, String>;

/// What came of the work.
#[derive(Default)]
pub struct Done {
    /// The key of each job, and that under which its results lie. They differ for an outside method.
    pub fits: HashMap<Key, Key>,
    pub failures: Failures,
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
        for plan in plans {
            for unit in plan.units.iter().filter(|unit| unit.picked && unit.ready) {
                let Some(key) = unit.key else { continue };
                let force = force || unit.trust == Trust::Doubted;
                let mut is_due = |key: Key| seen.insert(key) && (force || cache.read(key).is_none());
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

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn load(&self, plans: &[Plan], threads: usize) -> Workload {
        Workload {
            runs: plans.iter().map(Plan::picked_runs).sum(),
            units: self.jobs.len(),
            fits: self.jobs.iter().filter(|job| job.refit).count(),
            cost: self.jobs.iter().map(|job| job.unit.cost.time).sum(),
            threads: threads.min(self.jobs.len()),
            memory: self.memory(threads),
        }
    }

    /// Bytes at the peak, if the largest jobs happen to run side by side.
    fn memory(&self, threads: usize) -> u64 {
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
            None => Err(bad_input!(
                "{largest} needs about {:.2} GB of memory, and {:.2} GB are free; \
                 train on fewer images (`[split]`) or smaller ones (`[load] size` or `crop`), or allow more with `--memory GB`",
                self.memory(1) as f64 / 1e9,
                memory as f64 / 1e9,
            )),
        }
    }

    /// Puts every result into the cache. A run that fails does not stop the others; a cache that
    /// cannot be written stops them all.
    pub fn execute(&self, datasets: &mut Datasets, cache: &Cache, threads: usize, report: Progress) -> Result<Done> {
        for job in &self.jobs {
            for note in datasets.load(job.unit.data, job.checksum, cache)? {
                report(Event::Note(format!("{}: {note}", job.unit.data.name)));
            }
        }
        report(Event::Started);
        let (queue, done, halt) = (Mutex::new(self.jobs.iter()), Mutex::new(Done::default()), OnceLock::new());
        let next = || queue.lock().expect("the queue cannot panic").next().filter(|_| halt.get().is_none());
        let worker = || {
            while let Some(job) = next() {
                let fail = |key: Key, products: &[Product], error: Error| {
                    let causes = products.iter().map(|product| (product.key(key), error.to_string()));
                    done.lock()
                        .expect("the map cannot panic")
                        .failures
                        .extend(causes.chain([(key, error.to_string())]));
                    let names: Vec<&str> = products.iter().map(|product| product.name()).collect();
                    report(Event::Failed {
                        run: format!("{} ({})", job.unit, names.join(", ")),
                        cause: error.to_string(),
                    });
                };
                let performed = match datasets.get(job.checksum) {
                    Loaded::Samples(dataset) => job.perform(dataset, cache, &fail),
                    Loaded::Pictures(album) => restore::perform(job, album, cache, &fail),
                };
                match performed {
                    Ok(key) => {
                        done.lock().expect("the map cannot panic").fits.insert(job.key, key);
                        report(Event::Finished { unit: job.unit.to_string(), cost: job.unit.cost.time });
                    }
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
        report(Event::Ended);
        halt.into_inner().map_or_else(|| Ok(done.into_inner().expect("the map cannot panic")), Err)
    }
}
