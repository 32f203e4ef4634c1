//! How a Tucker iteration's time and memory grow with ten times the samples. Exits with 1 past the limit.

#![allow(unsafe_code, reason = "an allocator that counts")]

#[path = "peers/protocol.rs"]
mod protocol;

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cpu_time::ThreadTime;
use ndarray::{ArrayViewD, Axis, Slice};
use robust_ntd::Result;
use robust_ntd::internals::data::{Pattern, Schedule, Source, Store};

/// The rank of `coil` under the paper's noise.
const RANK: usize = 28;
const ITERATIONS: usize = 30;
/// The processor time for which the larger set is fitted again and again.
const SECONDS: f64 = 10.0;
/// Each kind, with the most that its time and memory may grow by.
const LIMITS: [(&str, f64); 5] = [("l2", 12.0), ("l1", 12.0), ("linf", 12.0), ("manhattan", 12.0), ("mixture", 11.0)];

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// For the `few` and the `many` samples: milliseconds an iteration, and megabytes at the peak.
fn measure(kind: &str, few: ArrayViewD<f64>, many: ArrayViewD<f64>) -> Result<[[f64; 2]; 2]> {
    // A kind without `min_iterations` has no tolerance under the protocol, and so runs to its cap too.
    let known = protocol::build(kind, &Default::default())?.settings();
    let settings = [("rank", RANK), ("min_iterations", ITERATIONS), ("max_iterations", ITERATIONS)];
    let settings = settings.into_iter().filter(|(key, _)| known.contains_key(*key));
    let model = protocol::build(kind, &settings.map(|(key, value)| (key.to_owned(), value.into())).collect())?;
    let megabytes = |samples: &ArrayViewD<f64>| {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        model.fit(samples.view(), 1).map(|_| (PEAK.load(Relaxed) - before) as f64 / 1e6)
    };
    // The two take turns of equal length, and so meet the same load. At once, the larger would empty the other's cache.
    let (mut seconds, mut turns) = ([0.0; 2], 0.0);
    while seconds[1] < SECONDS {
        for (total, (samples, fits)) in seconds.iter_mut().zip([(few.view(), 10), (many.view(), 1)]) {
            let start = ThreadTime::now();
            (0..fits).try_for_each(|_| model.fit(samples.view(), 1).map(drop))?;
            *total += start.elapsed().as_secs_f64() / f64::from(fits);
        }
        turns += 1.0;
    }
    let [short, long] = seconds.map(|seconds| 1e3 * seconds / turns / ITERATIONS as f64);
    Ok([[short, megabytes(&few)?], [long, megabytes(&many)?]])
}

fn main() -> Result<ExitCode> {
    // `cargo test --all-targets` starts this program too, without `--bench`.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let (source, store) = (Source::named("coil", Path::new("datasets"))?, Store::from_env(false));
    source.fetch(&store, &|_| {})?;
    let mut data = source.load(&store)?;
    // Three images in eight, as in Table II.
    let schedule = Schedule::Counts(vec![data.labels.len() / 8; 3]);
    "sp-10-30-50".parse::<Pattern>()?.corrupt(&schedule, &mut data.images, &data.labels, 1, "coil")?;
    let tenth = data.images.slice_axis(Axis(0), Slice::new(0, None, 10)).to_owned();

    println!("\nscaling: {} and {} images of coil, rank {RANK}", tenth.shape()[0], data.labels.len());
    let mut within = true;
    for (kind, limit) in LIMITS {
        let [few, many] = measure(kind, tenth.view(), data.images.view())?;
        let [time, memory] = [0, 1].map(|index| many[index] / few[index]);
        println!(
            "  {kind:9} time {time:4.1}× ({:.2} to {:.2} ms an iteration), memory {memory:4.1}× ({:.1} to {:.1} MB)",
            few[0], many[0], few[1], many[1]
        );
        let is_met = time <= limit && memory <= limit;
        println!("            at most {limit}×: {}", if is_met { "met" } else { "MISSED" });
        within &= is_met;
    }
    Ok(if within { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
