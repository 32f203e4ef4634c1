//! What a command gives back: text on its two streams, and how it ended.

use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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

/// A bar of `length` steps on standard error. It is hidden without a terminal, and clears itself at its end.
pub fn progress_bar(length: u64, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30.cyan/dim} {percent:>3}% {elapsed:>3}  {wide_msg}");
    let bar = ProgressBar::new(length).with_style(style.expect("the template is valid"));
    let bar = bar.with_message(message.to_owned()).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    bar
}

pub fn warn(text: impl std::fmt::Display) {
    tell(format_args!("{} {text}", console::style("warning:").for_stderr().yellow().bold()));
}
