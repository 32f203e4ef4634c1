//! Refusing a sound file of a kind that is not read, with a line that converts it.

use std::path::Path;

use crate::error::{Error, bad_input};
use crate::paths::shell_word;

/// The refusal of a `feature` of the file at `path`. The Python `script` reads the file `old` and writes `new`, whose
/// name has this `ending`.
pub fn unsupported(feature: &str, script: &str, path: &Path, ending: &str) -> Error {
    let new = path.with_extension(format!("plain.{ending}"));
    let [old, new] = [path, &new].map(|path| shell_word(&path.to_string_lossy()));
    bad_input!(
        "{feature} is not supported; convert the file with\n  python3 -c \"import sys; old, new = sys.argv[1:]; {script}\" \
         {old} {new}"
    )
}
