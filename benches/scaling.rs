//! How a Tucker iteration's time and memory grow with ten times the samples. Exits with 1 past twelve times.

#![allow(unsafe_code, reason = "an allocator that counts")]

#[path = "peers/clock.rs"]
mod clock;
#[path = "peers/protocol.rs"]
mod protocol;

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{ArrayViewD, Axis, Slice};
use robust_ntd::Result;
use robust_ntd::internals::data::{Pattern, Schedule, Source, Store};
use robust_ntd::internals::settings::Settings;

/// The rank of `coil` under the paper's noise.
const RANK: usize = 28;
const ITERATIONS: usize = 30;
const LIMIT: f64 = 12.0;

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

/// Milliseconds an iteration, and megabytes at the peak.
fn measure(kind: &str, samples: ArrayViewD<f64>) -> Result<[f64; 2]> {
    let settings = [("rank", RANK), ("max_iterations", ITERATIONS)].map(|(key, value)| (key.to_owned(), value.into()));
    let model = protocol::build(kind, &Settings::from_iter(settings))?;
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let (seconds, outcome) = clock::time(|| model.fit(samples.view(), 1).map(drop));
    outcome.map(|()| [1e3 * seconds / ITERATIONS as f64, (PEAK.load(Relaxed) - before) as f64 / 1e6])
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
    for kind in ["l2", "l1", "linf", "manhattan"] {
        let (few, many) = (measure(kind, tenth.view())?, measure(kind, data.images.view())?);
        let [time, memory] = [0, 1].map(|index| many[index] / few[index]);
        println!(
            "  {kind:9} time {time:4.1}× ({:.2} to {:.2} ms an iteration), memory {memory:4.1}× ({:.1} to {:.1} MB)",
            few[0], many[0], few[1], many[1]
        );
        within &= time <= LIMIT && memory <= LIMIT;
    }
    println!("  at most {LIMIT}×: {}", if within { "met" } else { "MISSED" });
    Ok(if within { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
