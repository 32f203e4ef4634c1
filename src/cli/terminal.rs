//! What a command gives back: text on its two streams, and how it ended.

use std::io::Write;

use crate::error::{Error, Result};

/// How a command that could do its work ended.
pub enum Outcome {
    Done,
    /// A run failed, or a diff is over its tolerance.
    Failed,
}

/// Writes a result to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    match write!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::io("standard output".as_ref())(error))
        }
        _ => Ok(()),
    }
}

/// Writes a line of progress or a warning to standard error. Work goes on if nobody listens.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn warn(text: impl std::fmt::Display) {
    tell(format_args!("{} {text}", console::style("warning:").for_stderr().yellow().bold()));
}
