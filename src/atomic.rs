//! Writing a file so that it is either whole or untouched.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};

/// Starts the name of a file that is still being written.
pub const PARTIAL_PREFIX: &str = ".partial-";

/// Replaces `path` by `bytes` in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_all(&[(path, bytes)])
}

/// As [`write`], for files that belong together: none is replaced until there was room for all.
pub fn write_all(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<()> {
    let staged = files.iter().map(|(path, bytes)| stage(path.as_ref(), bytes.as_ref())).collect::<Result<Vec<_>>>()?;
    for (partial, (path, _)) in staged.into_iter().zip(files) {
        partial.persist(path).map_err(|error| Error::io(path.as_ref())(error.error))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    // Opened as any file is, so that it gets the user's usual permissions.
    let mut partial = tempfile::Builder::new()
        .prefix(PARTIAL_PREFIX)
        .make_in(folder, |name| File::create_new(name))
        .map_err(Error::io(path))?;
    partial.as_file_mut().write_all(bytes).map_err(Error::io(path))?;
    partial.as_file().sync_data().map_err(Error::io(path))?;
    Ok(partial)
}

/// The file that writers into `folder` lock. Both are created if need be.
pub fn lock_file(folder: &Path) -> Result<File> {
    let open = || File::options().read(true).append(true).create(true).open(folder.join(".lock"));
    std::fs::create_dir_all(folder).and_then(|()| open()).map_err(Error::io(folder))
}

/// Removes what killed writers left in `folder`. Nobody else may be writing there.
pub fn remove_partial_files(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
