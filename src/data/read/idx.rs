//! MNIST's format: a file for the images and one for the labels of each side, gzipped or not.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use itertools::Itertools;

use super::container::{Container, Content, Value, Variable, check_listing};
use crate::arrays::numbers::{Encoding, Kind, damaged, refuse_pointer};
use crate::error::{Result, bad_input};

/// Files whose names, such as `train-images-idx3-ubyte.gz`, give those of the variables: `train-images`.
pub struct IdxFiles(pub Vec<PathBuf>);

/// The name of the variable in this file, if it is named as an IDX file.
fn variable_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let (stem, ending) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once("idx")?;
    let is_ending = matches!(
        ending.as_bytes(),
        [] | [b'1'..=b'4'] | [b'1'..=b'4', b'-' | b'.' | b'_', b'u', b'b', b'y', b't', b'e']
    );
    stem.strip_suffix(['-', '.', '_']).filter(|_| is_ending && !name.starts_with('.'))
}

impl IdxFiles {
    /// The IDX files in the folder `path`; or the file `path`, with the labels that lie beside it. There may be none.
    pub fn at(path: &Path) -> Self {
        let own = variable_name(path).filter(|_| !path.is_dir());
        let folder = if own.is_some() { Path::new(".").join(path).with_file_name("") } else { path.to_owned() };
        let labels = own.map(|own| own.replace("images", "labels"));
        let is_wanted = |file: &PathBuf| {
            variable_name(file).is_some_and(|name| own.is_none_or(|own| name != own && Some(name) == labels.as_deref()))
        };
        let others = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_wanted);
        // A file and its gzipped copy are one variable.
        let others =
            others.filter(|file| file.is_file()).sorted().unique_by(|file| variable_name(file).map(str::to_owned));
        Self(own.map(|_| path.to_owned()).into_iter().chain(others).collect())
    }
}

/// A file's input, placed at its values; their encoding; and their shape.
type Opened = (Box<dyn Read>, Encoding, Vec<usize>);

fn open(path: &Path) -> Result<Opened> {
    let mut file = BufReader::new(File::open(path).map_err(|error| bad_input!("{error}"))?);
    let start = file.fill_buf().map_err(damaged)?;
    refuse_pointer(start)?;
    let mut input: Box<dyn Read> =
        if start.starts_with(b"\x1f\x8b") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut word = || {
        let mut word = [0; 4];
        input.read_exact(&mut word).map(|()| word).map_err(damaged)
    };
    let [0, 0, code, axes @ 1..=4] = word()? else { return Err(damaged("it does not start as an IDX file")) };
    let (kind, width) = match code {
        0x08 => (Kind::Unsigned, 1),
        0x09 => (Kind::Signed, 1),
        0x0b => (Kind::Signed, 2),
        0x0c => (Kind::Signed, 4),
        0x0d => (Kind::Float, 4),
        0x0e => (Kind::Float, 8),
        _ => return Err(damaged(format!("numbers of type {code}"))),
    };
    let shape = (0..axes).map(|_| word().map(|length| u32::from_be_bytes(length) as usize)).try_collect()?;
    Ok((input, Encoding { kind, width, big_endian: true }, shape))
}

impl Container for IdxFiles {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for path in &self.0 {
            check_listing(&variables, 0)?;
            let name = variable_name(path).unwrap_or_default().to_owned();
            let (_, _, shape) = open(path).map_err(|cause| bad_input!("`{name}`: {cause}"))?;
            variables.push(Variable { name, content: Ok(Content::Array(shape)) });
        }
        Ok(variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        let path =
            self.0.iter().find(|path| variable_name(path) == Some(name)).ok_or_else(|| damaged("it has gone"))?;
        let values = open(path).and_then(|(mut input, encoding, shape)| encoding.read(&mut input, &shape, false));
        values.map(Value::Numbers).map_err(|cause| bad_input!("`{name}`: {cause}"))
    }
}
