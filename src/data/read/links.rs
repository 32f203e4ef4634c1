//! The soft links of HDF5's older groups, which hdf5-pure takes for damage.
//!
//! Such a group lists its members in symbol table nodes, and their names in a local heap (HDF5 File Format
//! Specification, III.B to III.D). This source hides the links' entries from the library, and keeps them for the reader.

use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use hdf5_pure::{FormatError, ReadSeekSource, Source};

/// The bytes of a node's header, and of an entry in a file with the usual 8-byte addresses.
const HEADER: usize = 8;
const ENTRY: usize = 40;
/// The cache type of an entry that is a soft link.
const LINK: [u8; 4] = [2, 0, 0, 0];
/// The most bytes of a link's name or target.
const NAME: u64 = 4096;

/// The name and the target of each link in the group that was listed last, and the address of that group's names.
#[derive(Clone, Default)]
pub struct Links(Arc<Mutex<(Vec<[String; 2]>, u64)>>);

impl Links {
    pub fn take(&self) -> Vec<[String; 2]> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).0)
    }
}

pub struct WithoutLinks {
    pub file: ReadSeekSource<File>,
    /// The size of the user block, from whose end addresses count.
    pub base: u64,
    pub links: Links,
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Source for WithoutLinks {
    fn len(&self) -> u64 {
        self.file.len()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), FormatError> {
        self.file.read_at(offset, buffer)
    }

    fn read_metadata_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, FormatError> {
        let mut bytes = self.read_exact_at(offset, length)?;
        let (links, names) = &mut *self.links.0.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes.starts_with(b"HEAP") && length >= 32 {
            (*links, *names) = (Vec::new(), number(&bytes[24..32]).saturating_add(self.base));
        } else if bytes.starts_with(b"SNOD")
            && length > HEADER
            && length == HEADER + ENTRY * number(&bytes[6..8]) as usize
        {
            let text = |place: &[u8]| {
                let start = names.saturating_add(number(place));
                let bytes = self.read_exact_at(start, self.len().saturating_sub(start).min(NAME) as usize)?;
                Ok(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned())
            };
            let entries = bytes.split_off(HEADER);
            let (soft, hard): (Vec<_>, Vec<_>) = entries.chunks(ENTRY).partition(|entry| entry[16..20] == LINK);
            for entry in soft {
                links.push([text(&entry[..8])?, text(&entry[24..28])?]);
            }
            bytes[6..8].copy_from_slice(&(hard.len() as u16).to_le_bytes());
            bytes.extend(hard.concat());
            bytes.resize(length, 0);
        }
        Ok(bytes)
    }
}
