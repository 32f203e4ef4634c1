//! Reading images from files, with one file for each format.

mod arrays;
mod columns;
mod container;
mod convert;
mod files;
mod folder;
mod hdf5;
mod head;
mod idx;
mod labels;
mod layout;
mod links;
mod list;
mod mat;
mod picture;
mod reading;
mod spelling;
mod stack;
mod table;
mod tabular;
mod thousands;
mod tiff;
mod variables;
pub mod whole;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::classes::Label;
use super::dataset::{Census, Unscaled};
use super::load::Load;
use super::sides::Side;
use crate::arrays::numbers::{damaged, refuse_pointer};
use crate::arrays::{npy, npz};
use crate::error::{Error, Result, bad_input, refusal};
pub use arrays::digits;
use container::Container;
use files::Files;
pub use folder::file_digest;
use folder::{ImageFolder, listing_digest};
use reading::Listing;
pub use reading::Purpose;
use tabular::Table;
use variables::Variables;

/// Reads the file or folder at `path`.
pub fn read(path: &Path, load: &Load, purpose: Purpose) -> Result<Unscaled> {
    let container: Option<Box<dyn Container>> = match Files::at(path) {
        files if !files.0.is_empty() => Some(Box::new(files)),
        _ if path.is_dir() => return ImageFolder::scan(path, load)?.read(load, purpose == Purpose::Study),
        _ => open(path)?,
    };
    let mut notes = Vec::new();
    let labels = load.label_file(path).map(|file| read_labels(&file, &mut notes)).transpose()?;
    let read = match container {
        Some(file) => Variables::new(file).and_then(|mut file| arrays::read(&mut file, load, purpose, labels)),
        None => Table::read(path, &mut notes).and_then(|mut file| arrays::read(&mut file, load, purpose, labels)),
    };
    let mut read = read.map_err(|cause| refusal(path, cause))?;
    read.notes.extend(notes);
    Ok(read)
}

/// The labels in a file of their own.
fn read_labels(path: &Path, notes: &mut Vec<String>) -> Result<Vec<Label>> {
    let labels = match open(path)? {
        Some(file) => Variables::new(file).and_then(|mut file| file.lone_labels()),
        None => labels::of_text(path, notes),
    };
    labels.map_err(|cause| refusal(path, cause))
}

const UNKNOWN: &str =
    "this is not a folder of images, nor a table in text, a TIFF stack, or a MAT, HDF5, NumPy or IDX file";
const FROM_VERSION_4: &str = "import scipy.io; scipy.io.savemat(new, scipy.io.loadmat(old))";
const FROM_MATRIX_MARKET: &str =
    "import numpy, scipy.io, scipy.sparse; numpy.save(new, scipy.sparse.coo_matrix(scipy.io.mmread(old)).toarray())";

/// The container that a file is by its content, or `None` if it is text.
fn open(path: &Path) -> Result<Option<Box<dyn Container>>> {
    fn boxed(container: impl Container + 'static) -> Option<Box<dyn Container>> {
        Some(Box::new(container))
    }
    let (mut file, mut start) = (File::open(path).map_err(Error::io(path))?, Vec::new());
    Read::take(&mut file, 1024).read_to_end(&mut start).map_err(Error::io(path))?;
    let hdf5 = hdf5::start(&file);
    file.rewind().map_err(Error::io(path))?;
    let has_ending =
        |known: &[&str]| path.extension().is_some_and(|own| known.iter().any(|it| own.eq_ignore_ascii_case(it)));
    let opened = refuse_pointer(&start).and_then(|()| match hdf5 {
        _ if start.starts_with(npy::MAGIC) || idx::variable_name(path).is_some() => Ok(boxed(Files::single(path))),
        _ if start.starts_with(npz::MAGIC) && has_ending(&["xlsx", "ods"]) => {
            Err(bad_input!("a workbook is not supported; save its sheet as \"CSV UTF-8\""))
        }
        _ if start.starts_with(b"%%MatrixMarket") => {
            Err(convert::unsupported("the Matrix Market format", FROM_MATRIX_MARKET, path, "npy"))
        }
        _ if start.starts_with(npz::MAGIC) && !table::is_table(path) => npz::Reader::new(file).map(boxed),
        _ if stack::is_tiff(&start) => Ok(boxed(stack::Stack(path.to_owned()))),
        Some(base) => hdf5::Reader::new(file, path, base, start.starts_with(b"MATLAB")).map(boxed),
        None => match mat::Reader::new(file, &start) {
            Some(reader) => Ok(boxed(reader)),
            None if start.starts_with(b"MATLAB") => Err(damaged("its header is incomplete")),
            None if start.starts_with(b"# Created by Octave") => {
                Err(bad_input!("Octave's text format is not supported; in Octave, load it and run save -v7 plain.mat"))
            }
            None if start.starts_with(b"\x1f\x8b") => Err(bad_input!("it is compressed; unpack it with gunzip")),
            // UTF-16 has zero bytes too, and the table's reader names it.
            None if table::is_table(path) || !start.contains(&0) || start.starts_with(b"\xff\xfe") => Ok(None),
            None if has_ending(&["mat"]) && start.iter().take(4).filter(|byte| **byte == 0).count() > 1 => {
                Err(convert::unsupported("a MAT file of version 4", FROM_VERSION_4, path, "mat"))
            }
            None => Err(bad_input!("{UNKNOWN}")),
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
    (path.is_dir() && Files::at(path).0.is_empty()).then(|| ImageFolder::scan(path, load)?.census(load))
}

/// The SHA-256 of a file, or of what `sha256sum` prints for a folder's images or arrays.
pub fn digest(path: &Path, load: &Load) -> Result<String> {
    match Vec::from_iter(Files::at(path).0.into_iter().map(|(_, file)| file)) {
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
    if path.is_dir() {
        return list::files(path, load);
    }
    Files::at(path).0.into_iter().skip(1).map(|(_, file)| file).chain(load.label_file(path)).collect()
}

/// The sides of `count` images by the lists of indices in the file at `path`, and a note on them.
pub fn index_lists(path: &Path, count: usize) -> Result<(Vec<Side>, String)> {
    let Some(file) = open(path)? else {
        return Err(refusal(
            path,
            "this is no MAT, HDF5 or NumPy file; save the lists in one as `trainIdx` and `testIdx`",
        ));
    };
    let lists = Variables::new(file).and_then(|mut file| {
        let lists = file.lone_sides(count)?;
        Ok((file.sides(&lists, count)?, format!("took the sides from {}", file.describe(&lists))))
    });
    lists.map_err(|cause| refusal(path, cause))
}
