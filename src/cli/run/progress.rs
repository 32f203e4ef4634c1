//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::cli::tell;
use crate::study::{Event, Work};

pub struct Progress {
    /// Hidden without a terminal.
    bar: ProgressBar,
    units: usize,
    cost: u64,
    state: Mutex<State>,
}

struct State {
    units: usize,
    cost: u64,
    started: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new(work: &Work) -> Self {
        let bar = if work.units() == 0 { ProgressBar::hidden() } else { ProgressBar::new(work.cost()) };
        let template = ProgressStyle::with_template("{bar:30.cyan/dim} {percent:>3}% {elapsed:>3}  {wide_msg}");
        bar.set_style(template.expect("the template is valid"));
        bar.set_message("reading images");
        bar.enable_steady_tick(Duration::from_millis(500));
        let state = State { units: 0, cost: 0, started: Instant::now(), last_line: Instant::now() };
        Self { bar, units: work.units(), cost: work.cost(), state: Mutex::new(state) }
    }

    pub fn show(&self, event: Event) {
        let mut state = self.state.lock().expect("showing progress cannot panic");
        match event {
            Event::Note(note) => self.bar.suspend(|| tell(note)),
            Event::Failed { run, cause } => {
                self.bar
                    .suspend(|| tell(format_args!("{} {run}: {cause}", style("failed:").for_stderr().red().bold())));
            }
            Event::Started => {
                state.started = Instant::now();
                self.bar.set_message(format!("0/{} models", self.units));
            }
            Event::Finished { unit, cost } => {
                state.units += 1;
                state.cost += cost;
                let left = state.started.elapsed().mul_f64((self.cost - state.cost) as f64 / state.cost as f64);
                // The first fits say little about the rest.
                let left = if state.cost < self.cost / 200 {
                    String::new()
                } else {
                    format!(", about {} left", HumanDuration(left))
                };
                let text = format!("{}/{} models{left} ({unit})", state.units, self.units);
                let is_due = state.units == 1 || state.last_line.elapsed() > pause(state.started.elapsed());
                if self.bar.is_hidden() && is_due && state.units < self.units {
                    tell(&text);
                    state.last_line = Instant::now();
                }
                self.bar.set_position(state.cost);
                self.bar.set_message(text);
            }
        }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
        let done = self.state.into_inner().expect("showing progress cannot panic").units;
        if done > 0 {
            tell(format_args!("{done}/{} models in {:.1} s", self.units, self.bar.elapsed().as_secs_f64()));
        }
    }
}

/// The time between two lines of a log grows with the run, so that a long one leaves few.
fn pause(elapsed: Duration) -> Duration {
    (elapsed / 10).clamp(Duration::from_secs(2), Duration::from_secs(60))
}
