//! NumPy's `.npy` files. The header is read here, so that its type is known and its shape is
//! checked before anything is allocated.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use itertools::Itertools;
use ndarray::{ArrayD, ArrayViewD};
use regex_lite::Regex;

use super::limits;
use super::numbers::{Encoding, Kind, damaged, refuse_pointer, row_major};
use crate::error::{Error, Result, bad_input, refusal};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// Reads an array of any real type and memory order into standard layout.
pub fn read(path: &Path) -> Result<ArrayD<f64>> {
    let mut input = BufReader::new(File::open(path).map_err(Error::io(path))?);
    from_reader(&mut input).map(row_major).map_err(|cause| refusal(path, cause))
}

/// A type that is written, with its code in a header.
pub trait Element: bytemuck::Pod {
    const CODE: &str;
}

macro_rules! elements {
    ($($type:ty: $code:literal),*) => {
        $(impl Element for $type {
            const CODE: &str = $code;
        })*
    };
}

elements!(f64: "f8", f32: "f4", i64: "i8", u16: "u2", u8: "u1");

/// The bytes of a `.npy` file in C order. ndarray-npy writes the same, but would add twelve crates to the library.
pub fn to_bytes<T: Element>(array: ArrayViewD<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, array).expect("writing to memory cannot fail");
    bytes
}

/// Writes what [`to_bytes`] gives.
pub fn write<T: Element>(out: &mut dyn Write, array: ArrayViewD<T>) -> io::Result<()> {
    let values = array.as_standard_layout();
    out.write_all(&header(T::CODE, cfg!(target_endian = "big"), array.shape()))?;
    out.write_all(bytemuck::cast_slice(values.as_slice().expect("the layout is standard")))
}

/// As [`to_bytes`], with the values in another `encoding`.
pub fn to_bytes_as(array: ArrayViewD<f64>, encoding: Encoding) -> Vec<u8> {
    let letter = match encoding.kind {
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
    };
    let header = header(&format!("{letter}{}", encoding.width), encoding.big_endian, array.shape());
    [header, encoding.encode(array.iter().copied())].concat()
}

/// All that comes before the values.
fn header(code: &str, big_endian: bool, shape: &[usize]) -> Vec<u8> {
    let order = match code.ends_with('1') {
        true => '|',
        false if big_endian => '>',
        false => '<',
    };
    let shape = shape.iter().join(", ") + if shape.len() == 1 { "," } else { "" };
    let header = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape})}}");
    // The values start at a multiple of 64 bytes, after ten bytes, the header and a newline.
    let width = (header.len() + 12).next_multiple_of(64) - 11;
    let header = format!("{header:width$}\n");
    [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat()
}

pub fn from_reader(input: &mut dyn Read) -> Result<ArrayD<f64>> {
    let header = Header::read(input)?;
    match header.characters {
        None => header.encoding.read(input, &header.shape, header.column_major),
        Some(_) => Err(bad_input!("it holds text, not numbers; save array.astype(float)")),
    }
}

/// The strings of a vector, or `None` if it holds numbers.
pub fn strings(input: &mut dyn Read) -> Result<Option<Vec<String>>> {
    let header = Header::read(input)?;
    let Some(characters) = header.characters else { return Ok(None) };
    let count = limits::values(&header.shape)?;
    if count > limits::STRINGS {
        return Err(bad_input!("{count} strings are past the limit of {}; use a subset", limits::STRINGS));
    }
    let codes = header.encoding.read(input, &[count, characters], false)?;
    let character = |&code: &f64| char::from_u32(code as u32).filter(|&character| character != '\0');
    Ok(Some(codes.outer_iter().map(|codes| codes.iter().filter_map(character).collect()).collect()))
}

pub struct Header {
    /// Of a number, or of one character.
    pub encoding: Encoding,
    /// The length of each string, in an array of text.
    pub(super) characters: Option<usize>,
    pub(super) column_major: bool,
    pub shape: Vec<usize>,
}

impl Header {
    pub fn read(input: &mut dyn Read) -> Result<Self> {
        let mut start = [0; 8];
        if input.read_exact(&mut start).is_err() || !start.starts_with(MAGIC) {
            let mut text = start.to_vec();
            let _ = input.take(24).read_to_end(&mut text);
            refuse_pointer(&text)?;
            return Err(bad_input!("this is not a .npy file; write one with numpy.save"));
        }
        let mut length = [0; 4];
        input.read_exact(&mut length[..if start[6] == 1 { 2 } else { 4 }]).map_err(damaged)?;
        let mut text = vec![0; u32::from_le_bytes(length).try_into().map(|n: u16| n.into()).map_err(damaged)?];
        input.read_exact(&mut text).map_err(damaged)?;
        let text = String::from_utf8_lossy(&text);
        let field = |key: &str, value: &str| {
            let pattern = Regex::new(&format!(r#"['"]{key}['"]\s*:\s*{value}"#)).expect("a valid expression");
            let found = pattern.captures(&text).map(|groups| groups[1].to_owned());
            found.ok_or_else(|| damaged(format!("its header has no `{key}`")))
        };
        let shape = field("shape", r"\(([^)]*)\)")?
            .split(',')
            .map(|length| length.trim().trim_end_matches('L'))
            .filter(|length| !length.is_empty())
            .map(|length| length.parse().map_err(damaged))
            .collect::<Result<Vec<usize>, _>>()?;
        if shape.len() > limits::AXES {
            return Err(damaged(format!("{} axes", shape.len())));
        }
        let (encoding, characters) = element(&field("descr", r#"['"]?([^'",]*)"#)?)?;
        Ok(Self { encoding, characters, column_major: field("fortran_order", "(True|False)")? == "True", shape })
    }
}

/// The encoding that a descriptor such as `<f8` or `<U12` names, and for text the characters of a string.
fn element(descriptor: &str) -> Result<(Encoding, Option<usize>)> {
    let (code, size) = descriptor.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1).unwrap_or_default();
    let (kind, width, characters) = match (code, size.parse()) {
        ("u" | "b", Ok(width @ (1 | 2 | 4 | 8))) => (Kind::Unsigned, width, None),
        ("i", Ok(width @ (1 | 2 | 4 | 8))) => (Kind::Signed, width, None),
        ("f", Ok(width @ (2 | 4 | 8))) => (Kind::Float, width, None),
        ("U", Ok(characters)) => (Kind::Unsigned, 4, Some(characters)),
        ("S", Ok(characters)) => (Kind::Unsigned, 1, Some(characters)),
        ("O", _) => {
            let remedy = "join images of one size with numpy.stack, and save labels as y.astype(str)";
            return Err(bad_input!("it holds Python objects, not numbers; {remedy}"));
        }
        _ => return Err(bad_input!("the type {descriptor:?} cannot be read; save array.astype(float)")),
    };
    Ok((Encoding { kind, width, big_endian: descriptor.starts_with('>') }, characters))
}

#[cfg(test)]
mod tests {
    use ndarray::Dimension;
    use ndarray_npy::WriteNpyExt;

    use super::*;

    #[test]
    fn the_bytes_are_those_of_ndarray_npy() {
        for shape in (0..20).map(|axes| vec![1; axes]).chain([vec![200], vec![3, 0], vec![10, 7, 2]]) {
            let array = ArrayD::from_shape_fn(shape, |index| index.as_array_view().sum() as f64).reversed_axes();
            let mut expected = Vec::new();
            array.as_standard_layout().write_npy(&mut expected).unwrap();
            assert_eq!(to_bytes(array.view()), expected);
        }
    }
}
