//! MATLAB's level 5 files, as `save -v6` and `save -v7` write them.
//!
//! Variables are listed from their headers and unpacked one at a time, so that a size past the limit
//! is refused unread, and a truncated file is named as such.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use flate2::read::ZlibDecoder;
use ndarray::ArrayD;

use super::container::{Container, Content, Value, Variable, check_listing};
use crate::arrays::numbers::{Encoding, Kind, damaged};
use crate::error::{Result, bad_input};
use crate::limits;

const HEADER_BYTES: u64 = 128;
/// Types of elements.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
/// Classes of arrays. `OPAQUE` is that of strings, tables and categorical arrays, whose header has no dimensions.
const CELL: u32 = 1;
const STRUCT: u32 = 2;
const CHARACTERS: u32 = 4;
const SPARSE: u32 = 5;
const DOUBLE: u32 = 6;
const OPAQUE: u32 = 17;
const COMPLEX_FLAG: u32 = 0x800;

pub struct Reader {
    file: File,
    big_endian: bool,
}

impl Reader {
    /// `None` if `start`, the file's first bytes, is not of this format.
    pub fn new(file: File, start: &[u8]) -> Option<Self> {
        match start.get(124..HEADER_BYTES as usize)? {
            b"\x00\x01IM" => Some(Self { file, big_endian: false }),
            b"\x01\x00MI" => Some(Self { file, big_endian: true }),
            _ => None,
        }
    }

    /// Visits each variable, with the input placed after its header, until `visit` gives an answer.
    fn each<T>(&self, mut visit: impl FnMut(Header, &mut Elements) -> Sought<T>) -> Sought<T> {
        let (mut file, big_endian) = (&self.file, self.big_endian);
        let end = file.seek(SeekFrom::End(0)).map_err(damaged)?;
        let mut position = HEADER_BYTES;
        while position < end {
            file.seek(SeekFrom::Start(position)).map_err(damaged)?;
            let mut outer = Elements { input: &mut file, big_endian };
            let (kind, length) = (outer.word()?, u64::from(outer.word()?));
            position += 8 + length;
            let mut input: Box<dyn Read> = match kind {
                _ if position > end => return Err(damaged(format!("it ends {} bytes early", position - end))),
                MATRIX => Box::new(BufReader::new(file.take(length))),
                COMPRESSED => Box::new(BufReader::new(ZlibDecoder::new(file.take(length)))),
                _ => return Err(damaged(format!("an element of type {kind}"))),
            };
            let mut elements = Elements { input: &mut input, big_endian };
            if kind == COMPRESSED {
                elements.tag()?;
            }
            if let Some(answer) = visit(elements.header()?, &mut elements)? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }
}

/// An answer, or none so far.
type Sought<T> = Result<Option<T>>;

impl Container for Reader {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        self.each::<()>(|header, elements| {
            // The nameless one is MATLAB's own store of objects.
            if !header.name.is_empty() {
                elements.list(header, 0, &mut variables);
            }
            check_listing(&variables, 0).map(|()| None)
        })?;
        Ok(variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        let found = self.each(|header, elements| elements.find(header, name, 0));
        found
            .and_then(|found| found.ok_or_else(|| damaged("it has gone")))
            .map_err(|cause| bad_input!("`{name}`: {cause}"))
    }

    fn is_matlab(&self) -> bool {
        true
    }
}

/// What precedes an array's content.
struct Header {
    class: u32,
    complex: bool,
    shape: Vec<usize>,
    name: String,
}

impl Header {
    fn is_single_struct(&self) -> bool {
        self.class == STRUCT && self.shape.iter().all(|&length| length == 1)
    }

    /// The shape of an array of numbers or of strings; for any other, how to convert it.
    fn array(&self) -> Result<Vec<usize>> {
        let name = &self.name;
        let convert = |what: &str, how: String| Err(bad_input!("it is {what}; in MATLAB, run {how} and save again"));
        match self.class {
            _ if self.shape.len() > limits::AXES => Err(damaged(format!("{} axes", self.shape.len()))),
            CELL => convert("a cell array within a cell array", format!("{name} = [{name}{{:}}]")),
            STRUCT => convert("an array of structs", format!("X = {{{name}.FIELD}} for each field that you need,")),
            CHARACTERS => Ok(vec![self.shape.first().copied().unwrap_or(0)]),
            SPARSE..=15 if self.complex => convert("complex", format!("{name} = abs({name})")),
            SPARSE..=15 => Ok(self.shape.clone()),
            _ => convert("an object, such as a string or a table", format!("cellstr({name}) or table2array({name})")),
        }
    }
}

/// The tagged elements that make up one array.
struct Elements<'a> {
    input: &'a mut dyn Read,
    big_endian: bool,
}

impl Elements<'_> {
    fn decode(&self, word: &[u8]) -> u32 {
        Encoding { kind: Kind::Unsigned, width: 4, big_endian: self.big_endian }.bits(word) as u32
    }

    fn word(&mut self) -> Result<u32> {
        let mut word = [0; 4];
        self.input.read_exact(&mut word).map_err(damaged)?;
        Ok(self.decode(&word))
    }

    /// An element's type, its length, and its length with padding. A short one packs the first two in one word.
    fn tag(&mut self) -> Result<(u32, usize, usize)> {
        let first = self.word()?;
        if first >> 16 != 0 {
            return Ok((first & 0xffff, (first >> 16) as usize, 4));
        }
        let length = self.word()? as usize;
        Ok((first, length, length.next_multiple_of(8)))
    }

    /// One element of a variable's header.
    fn field(&mut self) -> Result<Vec<u8>> {
        let (_, length, padded) = self.tag()?;
        if padded > 1 << 16 {
            return Err(damaged("a variable's header is too long"));
        }
        let mut bytes = vec![0; padded];
        self.input.read_exact(&mut bytes).map_err(damaged)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    fn words(&mut self) -> Result<Vec<u32>> {
        Ok(self.field()?.chunks_exact(4).map(|word| self.decode(word)).collect())
    }

    fn header(&mut self) -> Result<Header> {
        let flags = self.words()?.first().copied().unwrap_or_default();
        let class = flags & 0xff;
        let shape = if class == OPAQUE { Vec::new() } else { self.words()? };
        let (shape, name) = (shape.into_iter().map(|length| length as usize).collect(), self.field()?);
        Ok(Header { class, complex: flags & COMPLEX_FLAG != 0, shape, name: String::from_utf8_lossy(&name).into() })
    }

    /// Has `visit` look at the next array of a cell array or a struct, under `name`. If `skip`, the rest of that array
    /// is then passed over.
    fn inner<T>(
        &mut self,
        name: &str,
        skip: bool,
        visit: impl FnOnce(Header, &mut Elements) -> Result<T>,
    ) -> Result<T> {
        let length = self.tag()?.1;
        limits::values(&[length / 8])?;
        let mut part = Read::take(&mut *self.input, length as u64);
        let mut elements = Elements { input: &mut part, big_endian: self.big_endian };
        let empty = Header { class: DOUBLE, complex: false, shape: vec![0, 0], name: String::new() };
        let header = if length == 0 { empty } else { elements.header()? };
        let answer = visit(Header { name: name.to_owned(), ..header }, &mut elements)?;
        if skip {
            std::io::copy(&mut part, &mut std::io::sink()).map_err(damaged)?;
        }
        Ok(answer)
    }

    /// As [`Reader::each`], for the fields of the struct `name`.
    fn fields<T>(&mut self, name: &str, mut visit: impl FnMut(Header, &mut Elements) -> Sought<T>) -> Sought<T> {
        let width = self.words()?.first().map_or(1, |&width| width.max(1) as usize);
        let names = self.field()?;
        for (index, field) in names.chunks(width).enumerate() {
            let field = String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default());
            let is_last = (index + 1) * width >= names.len();
            if let Some(answer) = self.inner(&format!("{name}.{field}"), !is_last, &mut visit)? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// Adds this array to `variables`, or its fields. What is wrong within it leaves the file's other variables readable.
    fn list(&mut self, header: Header, depth: usize, variables: &mut Vec<Variable>) {
        let content = if header.is_single_struct() {
            let listed = self.fields::<()>(&header.name, |field, elements| {
                check_listing(variables, depth)?;
                elements.list(field, depth + 1, variables);
                Ok(None)
            });
            let Err(cause) = listed else { return };
            Err(cause)
        } else if header.class == CELL {
            limits::values(&header.shape).and_then(|count| {
                limits::samples(count)?;
                Content::of_cells(count, self.inner(&header.name, false, |first, _| first.array().map(Content::Array))?)
            })
        } else {
            header.array().map(Content::Array)
        };
        variables.push(Variable { name: header.name, content });
    }

    /// The value of the variable `wanted`, if it is this array or lies in it.
    fn find(&mut self, header: Header, wanted: &str, depth: usize) -> Sought<Value> {
        match wanted.strip_prefix(&header.name) {
            Some(rest) if rest.starts_with('.') && header.is_single_struct() && depth < limits::NESTING => {
                self.fields(&header.name, |field, elements| elements.find(field, wanted, depth + 1))
            }
            Some("") if header.class == CELL => {
                let count = limits::values(&header.shape)?;
                limits::samples(count)?;
                let cells = (0..count).map(|_| self.inner(wanted, true, |cell, elements| elements.array(&cell)));
                Value::of_cells(cells).map(Some)
            }
            Some("") => self.array(&header).map(Some),
            _ => Ok(None),
        }
    }

    fn array(&mut self, header: &Header) -> Result<Value> {
        let shape = header.array()?;
        match header.class {
            CHARACTERS => Value::of_characters(shape[0], &self.text(limits::values(&header.shape)?)?),
            SPARSE => {
                let (rows, starts) = (self.list_of_numbers(None)?, self.list_of_numbers(None)?);
                let values = self.list_of_numbers(Some(starts.last().map_or(0, |&count| count as usize)))?;
                Value::of_sparse(&shape, &rows, &starts, &values)
            }
            _ => self.values(&shape).map(Value::Numbers),
        }
    }

    /// The units of an array of `count` characters, which is stored in UTF-8, UTF-16 or UTF-32.
    fn text(&mut self, count: usize) -> Result<Vec<u32>> {
        let (stored, length, _) = self.tag()?;
        if length > limits::TEXT_BYTES {
            return Err(bad_input!("its text is past the limit of {} bytes", limits::TEXT_BYTES));
        }
        let mut bytes = vec![0; length];
        self.input.read_exact(&mut bytes).map_err(damaged)?;
        match stored {
            1 | 2 | 16 => Ok(match String::from_utf8_lossy(&bytes) {
                text if text.chars().count() == count => text.chars().map(u32::from).collect(),
                text => text.encode_utf16().map(u32::from).collect(),
            }),
            4 | 17 => Ok(bytes.chunks_exact(2).map(|unit| self.decode(unit)).collect()),
            18 => Ok(bytes.chunks_exact(4).map(|unit| self.decode(unit)).collect()),
            _ => Err(damaged(format!("text of type {stored}"))),
        }
    }

    /// The values may be stored in a narrower type than the variable's class.
    fn values(&mut self, shape: &[usize]) -> Result<ArrayD<f64>> {
        let count = limits::values(shape)?;
        let (stored, length, _) = self.tag()?;
        let encoding = self.encoding(stored)?;
        if length != count * encoding.width {
            return Err(damaged(format!("{length} bytes for {count} numbers")));
        }
        encoding.read(self.input, shape, true)
    }

    /// One part of a sparse matrix. MATLAB stores the `count` values of a logical one as bytes, and calls them doubles.
    fn list_of_numbers(&mut self, count: Option<usize>) -> Result<Vec<f64>> {
        let (stored, length, padded) = self.tag()?;
        let encoding = self.encoding(if count == Some(length) && stored == 9 { 2 } else { stored })?;
        let numbers =
            encoding.read(&mut Read::take(&mut *self.input, padded as u64), &[length / encoding.width], false)?;
        if count.is_some() {
            // This verifies the checksum of a compressed stream.
            std::io::copy(&mut Read::take(&mut *self.input, 8), &mut std::io::sink()).map_err(damaged)?;
        }
        Ok(numbers.into_raw_vec_and_offset().0)
    }

    fn encoding(&self, stored: u32) -> Result<Encoding> {
        let (kind, width) = match stored {
            1 => (Kind::Signed, 1),
            2 => (Kind::Unsigned, 1),
            3 => (Kind::Signed, 2),
            4 => (Kind::Unsigned, 2),
            5 => (Kind::Signed, 4),
            6 => (Kind::Unsigned, 4),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return Err(damaged(format!("numbers of type {stored}"))),
        };
        Ok(Encoding { kind, width, big_endian: self.big_endian })
    }
}
