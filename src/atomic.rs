//! Writing a file so that it is either whole or untouched.

use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};

/// Starts the name of a file that is still being written.
pub const PARTIAL_PREFIX: &str = ".partial-";

/// Replaces `path` by `bytes` in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    // Opened as any file is, so that it gets the user's usual permissions.
    let mut partial = tempfile::Builder::new()
        .prefix(PARTIAL_PREFIX)
        .make_in(folder, |name| std::fs::File::create_new(name))
        .map_err(Error::io(path))?;
    partial.as_file_mut().write_all(bytes).map_err(Error::io(path))?;
    partial.as_file().sync_data().map_err(Error::io(path))?;
    partial.persist(path).map_err(|error| Error::io(path)(error.error))?;
    Ok(())
}
