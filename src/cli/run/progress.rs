//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanDuration, ProgressBar};

use crate::cli::download::Downloading;
use crate::cli::terminal::{progress_bar, tell, warn};
use crate::study::{Event, Workload};

pub struct Meter {
    dry_run: bool,
    /// Hidden without a terminal, and until there is work.
    bar: ProgressBar,
    downloading: Downloading,
    planned: Workload,
    done: Workload,
    started: Instant,
    last_line: Instant,
}

impl Meter {
    pub fn new(dry_run: bool) -> Self {
        let (downloading, planned, done) = Default::default();
        let now = Instant::now();
        Self { dry_run, bar: ProgressBar::hidden(), downloading, planned, done, started: now, last_line: now }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Note(note) => self.bar.suspend(|| tell(note)),
            Event::Warning(warning) => self.bar.suspend(|| warn(warning)),
            Event::Download(name, step) => self.downloading.show(&name, step),
            Event::Planned(planned) => self.begin(planned),
            Event::Failed { run, cause } => {
                let failed = style("failed:").for_stderr().red().bold();
                self.bar.suspend(|| tell(format_args!("{failed} {run}: {cause}")));
            }
            Event::Started => {
                self.started = Instant::now();
                self.bar.set_message(format!("0/{} models", self.planned.units));
            }
            Event::Finished { unit, cost } => self.advance(&unit, cost),
            Event::Ended => {
                self.bar.finish_and_clear();
                let seconds = self.bar.elapsed().as_secs_f64();
                tell(format_args!("{}/{} models in {seconds:.1} s", self.done.units, self.planned.units));
            }
        }
    }

    /// Takes the bar off the screen while `write` runs.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    fn begin(&mut self, planned: Workload) {
        let Workload { runs, units, fits, threads, cost, memory } = planned;
        if units == 0 {
            return tell(format_args!("Runs: {runs}. Nothing to compute."));
        }
        tell(format_args!(
            "Runs: {runs}. Models to fit: {fits}; to score from the cache: {}. Jobs: {threads}, in about {:.2} GB of memory.",
            units - fits,
            memory as f64 / 1e9,
        ));
        if !self.dry_run {
            self.bar = progress_bar(cost, "reading images");
            (self.planned, self.last_line) = (planned, Instant::now());
        }
    }

    fn advance(&mut self, unit: &str, cost: u64) {
        let Self { done, planned, .. } = self;
        done.units += 1;
        done.cost += cost;
        let left = self.started.elapsed().mul_f64((planned.cost - done.cost) as f64 / done.cost as f64);
        // The first fits say little about the rest.
        let left = if done.cost < planned.cost / 200 {
            String::new()
        } else {
            format!(", about {} left", HumanDuration(left))
        };
        let text = format!("{}/{} models{left} ({unit})", done.units, planned.units);
        let is_due = done.units == 1 || self.last_line.elapsed() > pause(self.started.elapsed());
        if self.bar.is_hidden() && is_due && done.units < planned.units {
            tell(&text);
            self.last_line = Instant::now();
        }
        self.bar.set_position(done.cost);
        self.bar.set_message(text);
    }
}

/// The time between two lines of a log grows with the run, so that a long one leaves few.
fn pause(elapsed: Duration) -> Duration {
    (elapsed / 10).clamp(Duration::from_secs(2), Duration::from_secs(60))
}
