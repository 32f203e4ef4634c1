//! `ntd completions`: a script with which a shell completes commands and flags.

use clap_complete::Shell;

use super::terminal::{Outcome, print};
use crate::error::Result;

/// Print a script with which a shell completes the commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(ntd completions bash)      for this shell; put the line in ~/.bashrc to keep it
  ntd completions fish > ~/.config/fish/completions/ntd.fish")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(args: Args, mut program: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "ntd", &mut script);
    print(String::from_utf8_lossy(&script)).map(|()| Outcome::Done)
}
