//! The command line: one file per command. Only this module prints.

mod bounds;
mod cache;
mod completions;
mod data;
mod diff;
mod download;
mod export;
mod fit;
mod init;
mod models;
pub(crate) mod repair;
mod report;
mod run;
mod schema;
mod terminal;
mod transform;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use terminal::{Outcome, tell};

use crate::error::{Error, Result};

/// Reproducible experiments with robust nonnegative Tucker decomposition and Manhattan NMF.
#[derive(Parser)]
#[command(name = "ntd", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Diff(diff::Args),
    Report(report::Args),
    Data(data::Args),
    Init(init::Args),
    Models(models::Args),
    Schema(schema::Args),
    Fit(fit::Args),
    Transform(transform::Args),
    Repair(repair::Args),
    Export(export::Args),
    Bounds(bounds::Args),
    Cache(cache::Args),
    Completions(completions::Args),
}

/// Runs the program. The exit status is 0 when done, 1 when a run failed or a diff is over its
/// tolerance, and 2 for bad usage or input.
pub fn main() -> ExitCode {
    ExitCode::from(status(std::env::args_os()))
}

/// As [`main`], for these `arguments`, of which the first is the program's name.
pub(crate) fn status(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome: Result<Outcome> = match Cli::parse_from(arguments).command {
        Command::Run(args) => run::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Report(args) => report::run(args),
        Command::Data(args) => data::run(args),
        Command::Init(args) => init::run(args),
        Command::Models(args) => models::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Fit(args) => fit::run(args),
        Command::Transform(args) => transform::run(args),
        Command::Repair(args) => repair::run(args),
        Command::Export(args) => export::run(args),
        Command::Bounds(args) => bounds::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Completions(args) => completions::run(args, Cli::command()),
    };
    match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Failed) => 1,
        Err(error) => {
            tell(format_args!("{} {error}", console::style("error:").for_stderr().red().bold()));
            if matches!(error, Error::Failed(_)) { 1 } else { 2 }
        }
    }
}
