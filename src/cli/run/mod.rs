//! `ntd run`.

mod listing;
mod progress;
mod selection;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;

use console::style;
pub(super) use selection::Selection;
use selection::names;

use super::terminal::{Outcome, print, tell, warn};
use crate::error::{Result, bad_input};
use crate::spec;
use crate::study::{self, Options, Picks, Shard, Studied};

const EXAMPLES: &str = "\
Examples:
  ntd run demo                                    a small study that needs no download
  ntd run table2-coil                             Table II of the paper
  ntd run table2-coil --noise sp-10-30-50         one row of it
  ntd run table2-coil --set model.linf.rank=10,10 the same table with one setting changed
  ntd run demo --set dataset=my/images            the demo on your own images
  ntd run my.toml --shard 2/8 --cache /shared/c   one eighth of a study, on a cluster";

/// Run the experiments of one or more specs, and write their tables
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Args {
    /// A TOML file, or the name of a spec in configs/ or built in, such as demo or table2-coil
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<String>,
    /// The folder of results; each spec gets a folder of its name in it
    #[arg(long, value_name = "DIR", default_value = "results/latest")]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Pick these of the spec's models; the name of a swept one picks the whole sweep
    #[arg(long, alias = "models", value_name = "NAME")]
    model: Vec<String>,
    /// Pick these of the spec's classifiers
    #[arg(long, alias = "classifiers", value_name = "NAME")]
    classifier: Vec<String>,
    /// Fits to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Gigabytes of memory to plan with [default: what is free]
    #[arg(long, value_name = "GB", value_parser = gigabytes)]
    memory: Option<u64>,
    /// The folder of cached fits and scores [default: .cache in the folder of results]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Check the specs and list the runs; compute, download and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Compute the picked runs again, even if they are cached
    #[arg(long)]
    force: bool,
    /// Fill the cache with the I-th of N shares of the fits; a last run without this writes the tables
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// If a dataset cannot be had, do the other runs before failing
    #[arg(long)]
    keep_going: bool,
}

fn gigabytes(text: &str) -> Result<u64> {
    let amount = text.parse::<f64>().ok().filter(|amount| *amount > 0.0);
    amount
        .map(|amount| (amount * 1e9) as u64)
        .ok_or_else(|| bad_input!("write a positive number of gigabytes, as in `--memory 7.5`"))
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let specs = spec::paper::read_all(&args.specs, &args.selection.edits)?;
    let options = Options {
        cache: args.cache.unwrap_or_else(|| args.out.join(".cache")),
        out: args.out,
        store: args.selection.store(),
        picks: Picks { model: names(&args.model), classifier: names(&args.classifier), ..args.selection.picks() },
        shard: args.shard,
        jobs: args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        memory: args.memory,
        dry_run: args.dry_run,
        force: args.force,
        keep_going: args.keep_going,
    };
    // Only reading images uses this pool. Without it, that takes every core.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.min(64)).build_global();

    let progress = Mutex::new(progress::Meter::new(options.dry_run));
    let meter = || progress.lock().expect("showing cannot panic");
    let outcome = study::run(&specs, &options, &|event| meter().show(event), &|studied| match options.dry_run {
        true => print(listing::planned(&studied, options.force)),
        false => meter().suspend(|| show(&studied, &options.picks)),
    })?;
    if options.dry_run {
        return Ok(Outcome::Done);
    }
    if options.shard.is_some() {
        tell("When all shards are done, run the same command without --shard to write the tables.");
    }
    if !outcome.lacking.0.is_empty() {
        return Err(bad_input!("the other runs are done, but {}", outcome.lacking));
    }
    Ok(if outcome.failed { Outcome::Failed } else { Outcome::Done })
}

fn show(studied: &Studied, picks: &Picks) -> Result<()> {
    let text = match &studied.tables {
        Some(tables) if picks.is_everything() => tables.text(),
        Some(tables) => {
            let picked: HashSet<_> =
                studied.rows.iter().filter(|row| row.picked).map(|row| (row.names(), row.seed)).collect();
            tables.picked_text(&|run| picked.contains(&(run.names(), run.seed)))
        }
        None => listing::results(studied),
    };
    print(format_args!("{}\n{text}\n", style(&studied.spec.name).bold()))?;
    studied.warnings.iter().for_each(warn);
    if let Some(folder) = &studied.folder {
        tell(format_args!("Wrote {}", folder.join(crate::results::TABLE).display()));
    }
    Ok(())
}
