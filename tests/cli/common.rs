//! Helpers shared by the tests of every command.

use std::path::Path;

use assert_cmd::Command;

/// `ntd` with the space-separated `arguments`, to be run in `folder`, offline and without colour.
pub fn ntd(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ntd"));
    command.current_dir(folder).args(arguments.split_whitespace()).env("NTD_OFFLINE", "1").env("NO_COLOR", "1");
    command
}

/// Runs `ntd`, which must succeed, and returns its standard output.
#[track_caller]
pub fn succeeds(folder: &Path, arguments: &str) -> String {
    String::from_utf8_lossy(&ntd(folder, arguments).assert().success().get_output().stdout).into_owned()
}

/// Runs `ntd`, which must refuse its input (status 2) with a message that holds all of `phrases`.
#[track_caller]
pub fn refuses(folder: &Path, arguments: &str, phrases: &[&str]) {
    let outcome = ntd(folder, arguments).assert().code(2);
    let message = String::from_utf8_lossy(&outcome.get_output().stderr);
    for phrase in phrases {
        assert!(message.contains(phrase), "`ntd {arguments}` did not say `{phrase}`:\n{message}");
    }
}
