//! Unpacking a downloaded archive, which is not trusted until its content has been checked.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path};

use robust_ntd_data::limits;

use crate::error::{Error, Result, bad_input};

fn refused(cause: impl std::fmt::Display) -> Error {
    bad_input!("the downloaded archive was discarded ({cause})")
}

/// Writes plain files, and only below `folder`. The whole index is checked before the first is written.
pub fn zip(archive: &Path, folder: &Path) -> Result<()> {
    let file = File::open(archive).map_err(Error::io(archive))?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(refused)?;
    let mut bytes = 0u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(refused)?;
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if entry.is_symlink() || !Path::new(entry.name()).components().all(descends) {
            return Err(refused(format!("{:?} is a link or leads outside its folder", entry.name())));
        }
        bytes = bytes.saturating_add(entry.size());
        if bytes > limits::DOWNLOAD_BYTES || index >= limits::FILES {
            let (bytes, files) = (limits::DOWNLOAD_BYTES, limits::FILES);
            return Err(refused(format!("it unpacks past the limit of {bytes} bytes or {files} files")));
        }
    }
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(refused)?;
        if entry.is_dir() {
            continue;
        }
        let (path, size) = (folder.join(entry.name()), entry.size());
        let mut file = std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| File::create_new(&path))
            .map_err(Error::io(&path))?;
        if std::io::copy(&mut entry.take(size + 1), &mut file).map_err(refused)? != size {
            return Err(refused("a file is not of the size that its index states"));
        }
    }
    Ok(())
}
