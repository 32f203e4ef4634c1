//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::cli::tell;
use crate::study::{Event, Work};

/// A log gets a line for each twentieth of the fits, and whenever it has been silent this long.
const SILENCE: Duration = Duration::from_secs(30);
const LINES: usize = 20;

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
                let text =
                    format!("{}/{} models, about {} left ({unit})", state.units, self.units, HumanDuration(left));
                let is_due =
                    state.units.is_multiple_of(self.units.div_ceil(LINES)) || state.last_line.elapsed() > SILENCE;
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
