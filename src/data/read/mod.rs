//! Reading images from files, with one file for each format.

mod arrays;
mod choice;
mod container;
mod folder;
mod hdf5;
mod idx;
mod layout;
mod list;
mod mat;
mod numpy;
mod picture;
mod pixels;
mod spelling;
mod table;
mod tiff;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::dataset::{Census, Unscaled};
use super::load::Load;
use super::sides::Side;
use crate::arrays::numbers::{damaged, refuse_pointer};
use crate::arrays::{npy, npz};
use crate::error::{Error, Result, bad_input, refusal};
pub use arrays::digits;
use container::Container;
pub use folder::file_digest;
use folder::{ImageFolder, listing_digest};

/// Reads the file or folder at `path`, with its labels if `labelled`.
pub fn read(path: &Path, load: &Load, labelled: bool) -> Result<Unscaled> {
    let read = match idx::IdxFiles::at(path) {
        mut files if !files.0.is_empty() => arrays::read(&mut files, load, labelled),
        _ if path.is_dir() => return ImageFolder::scan(path, load)?.read(load, labelled),
        _ => match open(path)? {
            Some(mut file) => arrays::read(&mut *file, load, labelled),
            None if table::is_table(path) => pixels::read(path, load),
            None => Err(bad_input!("{UNKNOWN}")),
        },
    };
    read.map_err(|cause| refusal(path, cause))
}

const UNKNOWN: &str = "this is not a folder of images, nor a MAT (-v6 or later), HDF5, NumPy, CSV or IDX file";

/// The container that a file is by its content, if it is one.
fn open(path: &Path) -> Result<Option<Box<dyn Container>>> {
    fn boxed(container: impl Container + 'static) -> Option<Box<dyn Container>> {
        Some(Box::new(container))
    }
    let (mut file, mut start) = (File::open(path).map_err(Error::io(path))?, Vec::new());
    Read::take(&mut file, 1024).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(Error::io(path))?;
    let is_at = |offset: usize, magic: &[u8]| start.get(offset..).is_some_and(|bytes| bytes.starts_with(magic));
    let opened = refuse_pointer(&start).and_then(|()| match () {
        _ if is_at(0, npy::MAGIC) => Ok(boxed(numpy::Single(file))),
        _ if is_at(0, npz::MAGIC) && !table::is_table(path) => npz::Reader::new(file).map(boxed),
        _ if is_at(0, hdf5::MAGIC) => hdf5::Reader::new(path, false).map(boxed),
        _ if is_at(hdf5::MATLAB_OFFSET, hdf5::MAGIC) => hdf5::Reader::new(path, is_at(0, b"MATLAB")).map(boxed),
        _ => match mat::Reader::new(file, &start) {
            None if is_at(0, b"MATLAB") => Err(damaged("its header is incomplete")),
            reader => Ok(reader.and_then(boxed)),
        },
    });
    opened.map_err(|cause| refusal(path, cause))
}

/// Refuses a file that is a pointer of Git LFS.
pub fn refuse_pointer_at(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    refuse_pointer(&start).map_err(|cause| refusal(path, cause))
}

/// The census of a folder of image files, for which none is decoded. Other data has to be read.
pub fn quick_census(path: &Path, load: &Load) -> Option<Result<Census>> {
    (path.is_dir() && idx::IdxFiles::at(path).0.is_empty()).then(|| ImageFolder::scan(path, load)?.census(load))
}

/// The SHA-256 of a file, or of what `sha256sum` prints for a folder's images or IDX files.
pub fn digest(path: &Path, load: &Load) -> Result<String> {
    match idx::IdxFiles::at(path).0 {
        _ if !path.is_dir() => file_digest(path),
        files if files.is_empty() => ImageFolder::scan(path, load)?.digest(),
        files => {
            let names = Vec::from_iter(files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()));
            listing_digest(&files.iter().zip(&names).map(|(file, name)| (&**file, &**name)).collect_vec())
        }
    }
}

/// The files of labels that are read along with `path`, and that its digest does not cover.
pub fn label_files(path: &Path, load: &Load) -> Vec<PathBuf> {
    if path.is_dir() { list::files(path, load) } else { idx::IdxFiles::at(path).0.into_iter().skip(1).collect() }
}

/// The sides of `count` images by the lists of indices in the file at `path`, and a note on them.
pub fn index_lists(path: &Path, count: usize) -> Result<(Vec<Side>, String)> {
    let Some(mut file) = open(path)? else {
        return Err(refusal(
            path,
            "this is no MAT, HDF5 or NumPy file; save the lists in one as `trainIdx` and `testIdx`",
        ));
    };
    let lists = file.variables().and_then(|variables| {
        let lone = variables.iter().exactly_one().ok();
        let lone =
            lone.filter(|list| Side::in_name(&list.name).is_none() && list.vector_length().is_some_and(|n| n <= count));
        arrays::index_lists(&mut *file, &variables, count, lone)
    });
    lists.map_err(|cause| refusal(path, cause))
}
