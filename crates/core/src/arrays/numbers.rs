//! The binary arrays inside NumPy and MAT files.

use std::io::Read;

use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::limits;
use crate::error::{Error, Result, bad_input};

/// A named array in a file, as its header describes it.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    /// Its shape, or why it cannot be read and how to convert it.
    pub shape: Result<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    pub kind: Kind,
    /// Bytes: 1, 2, 4 or 8.
    pub width: usize,
    pub big_endian: bool,
}

impl Encoding {
    /// The bits of one number.
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    }

    fn value(self, bytes: &[u8]) -> f64 {
        let bits = self.bits(bytes);
        let unused = 64 - 8 * self.width;
        match (self.kind, self.width) {
            (Kind::Unsigned, _) => bits as f64,
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused) as f64,
            (Kind::Float, 2) => half(bits),
            (Kind::Float, 4) => f64::from(f32::from_bits(bits as u32)),
            (Kind::Float, _) => f64::from_bits(bits),
        }
    }

    /// The bytes of `values`. Whole numbers are rounded, and kept within their type. A float has 4 or 8 bytes.
    pub fn encode(self, values: impl Iterator<Item = f64>) -> Vec<u8> {
        let (unused, mut bytes) = (64 - 8 * self.width, Vec::with_capacity(values.size_hint().0 * self.width));
        for value in values {
            let bits = match (self.kind, self.width) {
                (Kind::Unsigned, _) => (value.round() as u64).min(u64::MAX >> unused),
                (Kind::Signed, _) => (value.round() as i64).clamp(i64::MIN >> unused, i64::MAX >> unused) as u64,
                (Kind::Float, 4) => (value as f32).to_bits().into(),
                (Kind::Float, _) => value.to_bits(),
            };
            let bits = if self.big_endian { (bits << unused).swap_bytes() } else { bits };
            bytes.extend(&bits.to_le_bytes()[..self.width]);
        }
        bytes
    }

    /// Appends the numbers in `bytes`. The usual types have loops of their own, which vectorise.
    fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        match (self.kind, self.width, self.big_endian) {
            (Kind::Float, 8, false) => {
                values.extend(bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)))
            }
            (Kind::Float, 4, false) => {
                values.extend(bytes.as_chunks().0.iter().map(|&bytes| f64::from(f32::from_le_bytes(bytes))))
            }
            _ => values.extend(bytes.chunks_exact(self.width).map(|bytes| self.value(bytes))),
        }
    }

    /// Reads an array and leaves it in the file's memory order. Memory grows with the bytes that
    /// arrive, not with what a header promises.
    pub fn read(self, input: &mut dyn Read, shape: &[usize], column_major: bool) -> Result<ArrayD<f64>> {
        const BLOCK: usize = 1 << 13;
        let count = limits::values(shape)?;
        let mut values = Vec::new();
        let mut buffer = vec![0; count.min(BLOCK) * self.width];
        while values.len() < count {
            let block = &mut buffer[..(count - values.len()).min(BLOCK) * self.width];
            input.read_exact(block).map_err(damaged)?;
            self.decode(block, &mut values);
        }
        // A compressed stream verifies its checksum only on reaching its end.
        std::io::copy(&mut input.take(BLOCK as u64), &mut std::io::sink()).map_err(damaged)?;
        ArrayD::from_shape_vec(IxDyn(shape).set_f(column_major), values).map_err(damaged)
    }
}

/// An IEEE 754 number of 16 bits.
fn half(bits: u64) -> f64 {
    let fraction = (bits & 0x3ff) as f64 / 1024.0;
    let magnitude = match (bits >> 10) as i32 & 0x1f {
        0 => fraction / 16384.0,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// The refusal of a file that breaks its format.
pub fn damaged(detail: impl std::fmt::Display) -> Error {
    bad_input!("the file is truncated or damaged ({detail}); copy or save it again")
}

/// Refuses a file that starts as the stand-in which Git LFS leaves for one that it has not downloaded.
pub fn refuse_pointer(start: &[u8]) -> Result<()> {
    if start.starts_with(b"version https://git-lfs") {
        return Err(bad_input!(
            "this is a Git LFS pointer, not the file itself; run `git lfs install` and `git lfs pull` in its \
                    repository, or download the raw file from the repository's page"
        ));
    }
    Ok(())
}

/// The same array with its last axis running fastest.
pub fn row_major(array: ArrayD<f64>) -> ArrayD<f64> {
    if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() }
}
