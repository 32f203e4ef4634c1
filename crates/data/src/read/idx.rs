//! MNIST's format: a file for the images and one for the labels of each side, gzipped or not.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use itertools::Itertools;

use crate::arrays::numbers::{Encoding, Kind, damaged, refuse_pointer};
use crate::error::Result;

/// The name of the variable in this file, if it is named as an IDX file: `train-images` in `train-images-idx3-ubyte.gz`.
pub fn variable_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let (stem, ending) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once("idx")?;
    let is_ending = matches!(
        ending.as_bytes(),
        [] | [b'1'..=b'4'] | [b'1'..=b'4', b'-' | b'.' | b'_', b'u', b'b', b'y', b't', b'e']
    );
    stem.strip_suffix(['-', '.', '_']).filter(|_| is_ending && !name.starts_with('.'))
}

/// A file's input, placed at its values; their encoding; and their shape.
type Opened = (Box<dyn Read>, Encoding, Vec<usize>);

pub fn open(mut file: BufReader<File>) -> Result<Opened> {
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
