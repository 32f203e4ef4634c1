//! Writing a file so that it is either whole or untouched.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use crate::error::{Error, Result, refusal};

/// Starts the name of a file that is still being written.
pub const PARTIAL_PREFIX: &str = ".partial-ntd-";

/// Replaces `path` by `bytes` in one step, creating its folder if need be. A symbolic link stays, and the file
/// that it names is replaced. A pipe or a device is simply written to.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_all(&[(path, bytes)])
}

/// As [`write`], for files that belong together: none is replaced until there was room for all.
pub fn write_all(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<()> {
    let files = files.iter().map(|(path, bytes)| (path.as_ref(), bytes.as_ref()));
    let (streams, files): (Vec<_>, Vec<_>) = files.partition(|(path, _)| is_stream(path));
    let staged = files.into_iter().map(|(path, bytes)| {
        let path = destination(path)?;
        stage(&path, bytes).map(|partial| (partial, path))
    });
    for (partial, path) in staged.collect::<Result<Vec<_>>>()? {
        partial.persist(&path).map_err(|error| Error::io(&path)(error.error))?;
    }
    streams.into_iter().try_for_each(|(path, bytes)| std::fs::write(path, bytes).map_err(Error::io(path)))
}

/// Whether `path` is a pipe or a device, which cannot be replaced.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Where the symbolic links at `path` lead. No file need be there yet.
pub fn destination(path: &Path) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut place = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(next) = place.read_link() else { return Ok(place) };
        place = folder_of(&place).join(next);
    }
    Err(refusal(path, "its symbolic links lead in a circle; remove it, or name another file"))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    /// The folders that this process has cleared. Once is enough, and a cache takes thousands of files.
    static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

    let folder = folder_of(path);
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    if CLEARED.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        remove_partial_files(folder);
    }
    let mut partial = create_partial(folder).map_err(Error::io(path))?;
    partial.as_file_mut().write_all(bytes).map_err(Error::io(path))?;
    partial.as_file().sync_data().map_err(Error::io(path))?;
    Ok(partial)
}

/// A new partial file, locked to show that its writer lives.
fn create_partial(folder: &Path) -> std::io::Result<NamedTempFile> {
    loop {
        // Opened as any file is, so that it gets the user's usual permissions.
        let partial = tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |name| File::create_new(name))?;
        // Another process may remove it before it is locked. Where there are no locks, nobody does.
        if partial.as_file().lock().is_err() || partial.path().exists() {
            return Ok(partial);
        }
    }
}

/// The file that writers into `folder` lock. Both are created if need be.
pub fn lock_file(folder: &Path) -> Result<File> {
    let open = || File::options().read(true).append(true).create(true).open(folder.join(".lock"));
    std::fs::create_dir_all(folder).and_then(|()| open()).map_err(Error::io(folder))
}

/// Removes what killed writers left in `folder`: the partial files that nobody has locked.
pub fn remove_partial_files(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_file = || entry.file_type().is_ok_and(|kind| kind.is_file());
        if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX)
            && is_file()
            && let Ok(file) = File::options().write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_pipes_are_written_through_and_stay() {
        let folder = tempfile::tempdir().unwrap();
        let [link, circle, pipe] = ["link", "circle", "pipe"].map(|name| folder.path().join(name));
        symlink("real/file", &link).unwrap();
        for text in ["created", "replaced"] {
            write(&link, text.as_bytes()).unwrap();
            assert!(link.is_symlink() && fs::read_to_string(folder.path().join("real/file")).unwrap() == text);
        }
        symlink("circle", &circle).unwrap();
        assert!(write(&circle, b"").unwrap_err().to_string().contains("in a circle"));

        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| fs::read(&pipe).unwrap());
            write(&pipe, b"piped").unwrap();
            assert_eq!(reader.join().unwrap(), b"piped");
        });
        assert!(is_stream(&pipe));
    }

    #[test]
    fn a_write_removes_a_killed_writers_partial_file_but_not_a_living_ones() {
        let folder = tempfile::tempdir().unwrap();
        let abandoned = folder.path().join(format!("{PARTIAL_PREFIX}abandoned"));
        fs::write(&abandoned, "half").unwrap();
        let living = create_partial(folder.path()).unwrap();
        write(&folder.path().join("file"), b"whole").unwrap();
        assert!(!abandoned.exists() && living.path().exists());
    }
}
