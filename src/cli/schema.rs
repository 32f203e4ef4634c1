//! `ntd schema`: the JSON Schema of a spec.

use super::terminal::{Outcome, print};
use crate::error::Result;
use crate::spec::schema;

/// Print the JSON Schema of a spec, with which editors complete and check its keys
#[derive(clap::Args)]
#[command(after_help = "Example:
  ntd schema > ntd.schema.json      then start a spec with the line `#:schema ./ntd.schema.json`")]
pub struct Args {}

pub(super) fn run(_: Args) -> Result<Outcome> {
    print(schema::text()?).map(|()| Outcome::Done)
}
