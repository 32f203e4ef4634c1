//! A `.npy` array that stays in its file, and is read a few samples at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ndarray::ArrayD;

use super::limits;
use super::npy::Header;
use crate::error::{Error, Result};

pub struct OnDisk {
    path: PathBuf,
    file: Mutex<File>,
    header: Header,
    /// Where the values begin.
    start: u64,
}

impl OnDisk {
    /// `None` unless `path` is a regular file that holds a whole array of samples, one after another.
    /// [`super::npy::read`] then reads it, or names the fault.
    pub fn open(path: &Path) -> Option<Self> {
        let length = path.metadata().ok().filter(|facts| facts.is_file())?.len();
        let mut file = File::open(path).ok()?;
        let (header, start) = (Header::read(&mut file).ok()?, file.stream_position().ok()?);
        let end = start + (limits::values(&header.shape).ok()? * header.encoding.width) as u64;
        let has_samples = header.shape.len() >= 2 && !header.shape.contains(&0);
        let suits = has_samples && header.characters.is_none() && !header.column_major && end <= length;
        suits.then(|| Self { path: path.to_owned(), file: file.into(), header, start })
    }

    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// These indices of the first axis.
    pub fn read(&self, samples: Range<usize>) -> Result<ArrayD<f64>> {
        let (encoding, sides) = (self.header.encoding, &self.shape()[1..]);
        let skipped = samples.start * sides.iter().product::<usize>() * encoding.width;
        let mut input = Cursor { file: &self.file, position: self.start + skipped as u64 };
        let block = encoding.read(&mut input, &[&[samples.len()], sides].concat(), false);
        block.map_err(|cause| Error::Failed(format!("{}: {cause}", self.path.display())))
    }
}

/// One thread's place in the file, which it holds only while bytes are copied.
struct Cursor<'a> {
    file: &'a Mutex<File>,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&count| self.position += count as u64)
    }
}
