//! `ntd transform`.

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn run(_: Args) -> crate::Result<super::Outcome> {
    Err(crate::Error::Failed("not built yet".to_owned()))
}
