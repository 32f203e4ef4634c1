//! Doing the work that the cache lacks, for any number of plans: one fit to a thread.
//!
//! The cheapest plan comes first, so that its table shows early. Within a plan the dearest fit does, so that no thread
//! is left with it at the end.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use itertools::Itertools;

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
    /// How many plans of [`Work::order`] were handed over while the work went on.
    pub early: usize,
}

/// Takes the index of a plan whose work is over, and the failures so far.
pub type Early<'a> = &'a (dyn Fn(usize, &Failures) -> Result<()> + Sync);

/// All that remains to do. A fit that several plans share is done once.
pub struct Work<'a> {
    jobs: Vec<Job<'a>>,
    /// The plans' indices, in the order in which they are finished.
    pub order: Vec<usize>,
    /// For each of those, how many of the first jobs must be over.
    ends: Vec<usize>,
    /// Bytes that the jobs' datasets take.
    images: u64,
}

impl<'a> Work<'a> {
    /// With `force`, all that is picked, whatever the cache holds.
    pub fn new(plans: &'a [Plan], cache: &Cache, force: bool) -> Self {
        let mut jobs = HashMap::new();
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
        let keys = |plan: usize| plans[plan].units.iter().filter(|unit| unit.picked).filter_map(|unit| unit.key);
        let mut order = Vec::from_iter(0..plans.len());
        order
            .sort_by_cached_key(|&plan| keys(plan).filter_map(|key| Some(jobs.get(&key)?.unit.cost.time)).sum::<u64>());
        let (mut queue, mut ends) = (Vec::new(), Vec::new());
        for &plan in &order {
            let own = keys(plan).filter_map(|key| jobs.remove(&key));
            queue.extend(own.sorted_by_key(|job| Reverse(job.unit.cost.time)));
            ends.push(queue.len());
        }
        Self { jobs: queue, order, ends, images: images.values().sum() }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether a job is on the dataset with this `checksum`.
    pub fn needs(&self, checksum: &str) -> bool {
        self.jobs.iter().any(|job| job.checksum == checksum)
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
    pub fn execute(
        &self,
        datasets: &mut Datasets,
        cache: &Cache,
        threads: usize,
        report: Progress,
        early: Early,
    ) -> Result<Done> {
        for job in &self.jobs {
            for note in datasets.load(job.unit.data, job.checksum, cache)? {
                report(Event::Note(format!("{}: {note}", job.unit.data.name)));
            }
        }
        report(Event::Started);
        let (queue, done, halt) =
            (Mutex::new(self.jobs.iter().enumerate()), Mutex::new(Done::default()), OnceLock::new());
        let (open, handed) = (Mutex::new(BTreeSet::from_iter(0..self.jobs.len())), Mutex::new(0));
        let close = |job: usize| {
            let mut open = open.lock().expect("the set cannot panic");
            open.remove(&job);
            let first = open.first().copied();
            drop(open);
            // While another thread writes a table, this one goes on fitting.
            let (Some(first), Ok(mut handed)) = (first, handed.try_lock()) else { return Ok(()) };
            while self.ends[*handed] <= first {
                let failures = done.lock().expect("the map cannot panic").failures.clone();
                early(self.order[*handed], &failures)?;
                *handed += 1;
            }
            Ok(())
        };
        let next = || queue.lock().expect("the queue cannot panic").next().filter(|_| halt.get().is_none());
        let worker = || {
            while let Some((number, job)) = next() {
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
                let closed = performed.and_then(|key| {
                    done.lock().expect("the map cannot panic").fits.insert(job.key, key);
                    report(Event::Finished { unit: job.unit.to_string(), cost: job.unit.cost.time });
                    close(number)
                });
                if let Err(error) = closed {
                    drop(halt.set(error));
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
        let early = handed.into_inner().expect("a panic has ended the work");
        halt.into_inner().map_or_else(|| Ok(Done { early, ..done.into_inner().expect("the map cannot panic") }), Err)
    }
}
