//! `ntd bounds`: Manhattan NMF's error bounds, or the samples that they need.

use super::terminal::{Outcome, print};
use crate::error::{Result, bad_input};
use crate::model::nmf::bounds::{Problem, Theorem};

const ROWS: [(&str, Theorem); 3] =
    [("theorem1", Theorem::Rademacher), ("theorem2", Theorem::Covering), ("theorem3", Theorem::Estimation)];

/// Print Manhattan NMF's error bounds (Theorems 1 to 3 of Liu and Tao) as CSV
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    group = clap::ArgGroup::new("given").required(true),
    after_help = "Examples:
  ntd bounds --m 1000 --r 40 --n 1e6       the bounds for a million samples
  ntd bounds --m 1000 --r 40 --error 0.1   the samples that bring each bound down to 0.1"
)]
pub struct Args {
    /// Values in one sample, such as its pixels
    #[arg(long = "m", value_name = "M", value_parser = clap::value_parser!(u64).range(1..))]
    dimension: u64,
    /// Number of bases
    #[arg(long = "r", value_name = "R", value_parser = clap::value_parser!(u64).range(1..))]
    rank: u64,
    /// Number of training samples
    #[arg(long = "n", value_name = "N", group = "given", value_parser = count)]
    samples: Option<f64>,
    /// Print instead the number of samples with which each bound is at most E
    #[arg(long, value_name = "E", group = "given", value_parser = positive)]
    error: Option<f64>,
    /// The bounds hold with probability at least 1 - D
    #[arg(long, value_name = "D", default_value_t = 0.01, value_parser = probability)]
    delta: f64,
    /// The largest l1 norm of a sample
    #[arg(long, value_name = "R", default_value_t = 1.0, value_parser = positive)]
    radius: f64,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { delta, radius, .. } = args;
    let problem = Problem { dimension: args.dimension as f64, rank: args.rank as f64, delta, radius };
    let mut table = String::from("quantity,value\n");
    for (name, theorem) in ROWS {
        let (value, remedy) = match args.error {
            Some(error) => (problem.samples_needed(theorem, error), "raise --error or lower --radius"),
            None => (args.samples.map(|samples| problem.bound(theorem, samples)), "lower --radius"),
        };
        let value = value
            .filter(|value| value.is_finite())
            .ok_or_else(|| bad_input!("the value for {name} is above 1e308, too large to compute; {remedy}"))?;
        // Plain digits where all of them mean something.
        table +=
            &if (1e-5..9e15).contains(&value) { format!("{name},{value}\n") } else { format!("{name},{value:e}\n") };
    }
    print(table).map(|()| Outcome::Done)
}

fn number(text: &str, fits: fn(f64) -> bool, wanted: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|&value: &f64| value.is_finite() && fits(value))
        .ok_or_else(|| bad_input!("must be {wanted}"))
}

fn count(text: &str) -> Result<f64> {
    number(text, |value| value >= 1.0 && value.fract() == 0.0, "a whole number from 1 up, such as 5000 or 1e6")
}

fn positive(text: &str) -> Result<f64> {
    number(text, |value| value > 0.0, "a number above 0, such as 0.5")
}

fn probability(text: &str) -> Result<f64> {
    number(text, |value| value > 0.0 && value < 1.0, "above 0 and below 1, such as 0.05")
}
