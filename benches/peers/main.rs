//! Times this crate and its peers on the same input, one thread each, and checks that their answers agree.
//! `scripts/bench/run.sh` installs the Python peers and starts it.

mod clock;
mod converged;
mod kmeans;
mod mlp;
mod nmf;
mod protocol;
mod python;
mod restore;
mod rivals;
mod scenario;
mod subspace;
mod svm;
mod tucker;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A case's name, and the function that runs it. The argument is `--full`.
type Case = (&'static str, fn(bool) -> Result<Vec<Row>>);

/// One comparison.
struct Row {
    /// What both sides did.
    work: String,
    peer: String,
    /// Processor seconds.
    ours: f64,
    theirs: f64,
    /// The ratio that must be reached, if there is one.
    at_least: Option<f64>,
    /// How the answers were compared, with the figures.
    check: String,
    agrees: bool,
}

impl Row {
    /// Prints the row, and returns whether it passes.
    fn show(&self) -> bool {
        let ratio = self.theirs / self.ours;
        let fast_enough = self.at_least.is_none_or(|least| ratio >= least);
        let verdict = if fast_enough { "met" } else { "MISSED" };
        let target = self.at_least.map_or(String::new(), |least| format!(" (at least {least}×: {verdict})"));
        println!("  {}", self.work);
        println!("    {ratio:.2}×{target}: ours {:.3} ms, {} {:.3} ms", 1e3 * self.ours, self.peer, 1e3 * self.theirs);
        println!("    {}: {}", if self.agrees { "answers agree" } else { "ANSWERS DIFFER" }, self.check);
        fast_enough && self.agrees
    }
}

/// Exits with 1 if a ratio is missed, answers differ or a case cannot run.
#[derive(Parser)]
#[command(bin_name = "scripts/bench/run.sh")]
struct Args {
    /// Cases to run, by name or by the part before a hyphen (`svm`, `svm-coil`); all by default
    cases: Vec<String>,
    /// Let the peers do all of their slowest work, where the default times an even sample of it
    #[arg(long)]
    full: bool,
    /// Print the names of the cases
    #[arg(long)]
    list: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let all = [
        tucker::CASES,
        converged::CASES,
        nmf::CASES,
        rivals::CASES,
        subspace::CASES,
        restore::CASES,
        svm::CASES,
        mlp::CASES,
        kmeans::CASES,
    ]
    .concat();
    let picks = |wanted: &String, name: &str| format!("{name}-").starts_with(&format!("{wanted}-"));
    if let Some(unknown) = args.cases.iter().find(|wanted| !all.iter().any(|(name, _)| picks(wanted, name))) {
        eprintln!("there is no case `{unknown}`; --list prints their names");
        return ExitCode::from(2);
    }
    // `cargo test --all-targets` starts this program too, without `--bench`.
    if args.list || !args.bench {
        all.iter().for_each(|(name, _)| println!("{name}"));
        return ExitCode::SUCCESS;
    }
    clock::pin();
    println!("The sides share one core. A ratio is the peer's processor time over ours, in their best round.");
    let mut failed = Vec::new();
    for (name, run) in all {
        if !args.cases.is_empty() && !args.cases.iter().any(|wanted| picks(wanted, name)) {
            continue;
        }
        println!("\n{name}");
        match run(args.full) {
            Ok(rows) if rows.iter().filter(|row| !row.show()).count() == 0 => continue,
            Ok(_) => {}
            Err(error) => eprintln!("  COULD NOT RUN: {error}"),
        }
        failed.push(name);
    }
    if failed.is_empty() {
        println!("\nAll answers agree, and every required ratio is met.");
        ExitCode::SUCCESS
    } else {
        println!("\nFell short: {}.", failed.join(", "));
        ExitCode::FAILURE
    }
}
