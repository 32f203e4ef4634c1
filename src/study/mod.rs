//! A study: from specs to a plan of runs, through the cache and the work that it lacks, to the recorded files.

mod cache;
mod call;
mod event;
#[cfg(test)]
mod fingerprints;
mod plan;
mod record;
mod repair;
mod run;
mod supply;
mod warnings;

pub use cache::Inventory;
pub use call::{Options, Studied, run};
pub use event::{Event, Workload};
pub use plan::pick::Picks;
pub use plan::shard::Shard;
pub use record::Row;
pub use record::reread::reread;
pub use repair::Repairer;
pub use run::restore::corrupted;
pub use run::scenario::Scenario;
