//! `ntd cache`: how large a cache is, and making it smaller.

use std::path::PathBuf;

use indicatif::DecimalBytes;

use super::terminal::{Outcome, print};
use crate::error::{Result, bad_input};
use crate::study::Inventory;
use crate::text::counted;

/// Show the size of the cache of fits and scores, or prune it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd cache show
  ntd cache prune --keep 200MB
  ntd cache prune --keep 0 --cache /shared/c      empty that cache")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The folder of the cache
    #[arg(long, global = true, value_name = "DIR", default_value = "results/latest/.cache")]
    cache: PathBuf,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Count the entries and their bytes
    Show,
    /// Remove the oldest models, and only then the oldest scores. Folders of results stay as they are.
    Prune {
        /// The most to leave, such as 200MB or 1.5GB
        #[arg(long, value_name = "SIZE", default_value = "500MB", value_parser = size)]
        keep: u64,
    },
}

fn size(text: &str) -> Result<u64> {
    let text = text.trim().to_lowercase();
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let base: f64 = if unit.ends_with("ib") { 1024.0 } else { 1000.0 };
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix);
    match (amount.trim().parse::<f64>(), power) {
        // A bare number may as well mean gigabytes, as it does for --memory.
        (Ok(amount), Some(power)) if amount == 0.0 || (amount > 0.0 && !unit.is_empty()) => {
            Ok((amount * base.powi(power as i32)) as u64)
        }
        _ => Err(bad_input!("write a size with its unit, as in `--keep 200MB` or `--keep 1.5GB`, or 0")),
    }
}

pub(super) fn run(Args { action, cache }: Args) -> Result<Outcome> {
    let describe = |entries: &Inventory| {
        format!("{}, {}", counted(entries.count(), "entry", "entries"), DecimalBytes(entries.bytes()))
    };
    let mut entries = Inventory::read(&cache)?;
    if let Action::Prune { keep } = action {
        print(format_args!("Removed {}.\n", describe(&entries.prune(keep)?)))?;
    }
    print(format_args!("{} holds {}.\n", cache.display(), describe(&entries)))?;
    Ok(Outcome::Done)
}
