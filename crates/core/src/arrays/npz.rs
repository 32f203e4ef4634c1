//! NumPy's `.npz` files: ZIP archives of `.npy` arrays.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use ndarray::{ArrayD, ArrayViewD};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::numbers::{Variable, damaged, row_major};
use super::{limits, npy};
use crate::error::{Error, Result, bad_input, refusal};

pub const MAGIC: &[u8] = b"PK";

/// Every array in the file, by name, in standard layout.
pub fn read(path: &Path) -> Result<BTreeMap<String, ArrayD<f64>>> {
    let file = File::open(path).map_err(Error::io(path))?;
    Reader::new(file).and_then(Reader::all).map_err(|cause| refusal(path, cause))
}

/// As [`read`], for a file in memory.
pub fn from_bytes(bytes: &[u8]) -> Result<BTreeMap<String, ArrayD<f64>>> {
    Reader::new(Cursor::new(bytes))?.all()
}

pub struct Reader<R = File>(ZipArchive<BufReader<R>>);

impl<R: Read + Seek> Reader<R> {
    pub fn new(file: R) -> Result<Self> {
        ZipArchive::new(BufReader::new(file))
            .map(Self)
            .map_err(|error| bad_input!("this is not a .npz file, or it is truncated ({error}); copy or save it again"))
    }

    fn all(mut self) -> Result<BTreeMap<String, ArrayD<f64>>> {
        let variables = self.variables()?;
        let mut total = 0;
        for shape in variables.iter().filter_map(|variable| variable.shape.as_ref().ok()) {
            total = limits::values(&[total + limits::values(shape)?])?;
        }
        variables.into_iter().map(|Variable { name, .. }| Ok((name.clone(), row_major(self.read(&name)?)))).collect()
    }

    pub fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for index in 0..self.0.len() {
            let mut entry = self.0.by_index(index).map_err(damaged)?;
            if let Some(name) = entry.name().strip_suffix(".npy").map(str::to_owned) {
                variables.push(Variable { name, shape: npy::Header::read(&mut entry).map(|header| header.shape) });
            }
        }
        if variables.is_empty() {
            return Err(bad_input!(
                "this archive holds no NumPy arrays; if it holds images, unpack it and give the folder"
            ));
        }
        Ok(variables)
    }

    pub fn read(&mut self, name: &str) -> Result<ArrayD<f64>> {
        self.parse(name, npy::from_reader)
    }

    /// The strings of a vector, or `None` if it holds numbers.
    pub fn strings(&mut self, name: &str) -> Result<Option<Vec<String>>> {
        self.parse(name, npy::strings)
    }

    fn parse<T>(&mut self, name: &str, parser: fn(&mut dyn Read) -> Result<T>) -> Result<T> {
        let mut entry = self.0.by_name(&format!("{name}.npy")).map_err(damaged)?;
        parser(&mut entry).map_err(|cause| bad_input!("`{name}`: {cause}"))
    }
}

/// Writes arrays into the bytes of a `.npz` file. The same arrays, in the same order, give the same bytes.
pub struct Writer(ZipWriter<Cursor<Vec<u8>>>);

const IN_MEMORY: &str = "writing to memory cannot fail";

impl Default for Writer {
    fn default() -> Self {
        Self(ZipWriter::new(Cursor::default()))
    }
}

impl Writer {
    /// `name` must be new.
    pub fn array<T: npy::Element>(&mut self, name: &str, array: ArrayViewD<T>) {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(zip::DateTime::default())
            .large_file(array.len() * size_of::<T>() >= i32::MAX as usize);
        self.0.start_file(format!("{name}.npy"), options).expect(IN_MEMORY);
        npy::write(&mut self.0, array).expect(IN_MEMORY);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.finish().expect(IN_MEMORY).into_inner()
    }
}
