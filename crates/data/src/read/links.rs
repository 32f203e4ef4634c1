//! The soft and external links of HDF5, which hdf5-pure passes over in newer groups and takes for damage in older ones.
//!
//! An older group lists its members in symbol table nodes, and their names in a local heap (HDF5 File Format
//! Specification, III.B to III.D). A newer one has a link message for each (IV.A.2.g). This source hides the older
//! links from the library, and keeps both kinds for the reader.

use std::fs::File;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hdf5_pure::{FormatError, Group, ReadSeekSource, Source};
use itertools::Itertools;

/// The bytes of a node's header, and of an entry in a file with the usual 8-byte addresses.
const HEADER: usize = 8;
const ENTRY: usize = 40;
/// The cache type of an entry that is a soft link.
const LINK: [u8; 4] = [2, 0, 0, 0];
/// The most bytes of a link's name or target.
const NAME: u64 = 4096;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub name: String,
    /// Its path in this file, or `None` if it lies in another.
    pub target: Option<String>,
}

/// The links that the library has come past, while they are wanted; and the address of the last local heap's names.
#[derive(Clone, Default)]
pub struct Links(Arc<Mutex<(Option<Vec<Link>>, u64)>>);

impl Links {
    fn lock(&self) -> MutexGuard<'_, (Option<Vec<Link>>, u64)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of(&self, group: &Group) -> Vec<Link> {
        self.lock().0 = Some(Vec::new());
        // The search for a member that is not there reads all of this group's, and nothing of another's.
        let _ = group.dataset("\u{1}");
        self.lock().0.take().into_iter().flatten().unique().collect()
    }
}

/// The soft or external link whose message starts `bytes`, if one does.
fn message(bytes: &[u8]) -> Option<Link> {
    let [1, flags @ (0x08..=0x0f | 0x18..=0x1f), kind @ (1 | 64), ..] = *bytes else { return None };
    // The order of creation and the character set may come before the name.
    let mut rest = bytes.get(3 + 2 * usize::from(flags & 4) + usize::from(flags >> 4)..)?;
    let mut field = |width: usize| {
        let length =
            usize::try_from(number(rest.split_off(..width)?)).ok().filter(|length| *length <= NAME as usize)?;
        std::str::from_utf8(rest.split_off(..length)?).ok().filter(|text| !text.is_empty())
    };
    let (name, target) = (field(1 << (flags & 3))?, field(2)?);
    let is_sound = if kind == 1 { !target.contains('\0') } else { target.starts_with('\0') && target.ends_with('\0') };
    (is_sound && !name.contains(char::is_control))
        .then(|| Link { name: name.to_owned(), target: (kind == 1).then(|| target.to_owned()) })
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
        let (links, names) = &mut *self.links.lock();
        if bytes.starts_with(b"HEAP") && length >= 32 {
            *names = number(&bytes[24..32]).saturating_add(self.base);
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
            if let Some(links) = links {
                for entry in soft {
                    links.push(Link { name: text(&entry[..8])?, target: Some(text(&entry[24..28])?) });
                }
            }
            bytes[6..8].copy_from_slice(&(hard.len() as u16).to_le_bytes());
            bytes.extend(hard.concat());
            bytes.resize(length, 0);
        } else if let Some(links) = links {
            links.extend((0..length).filter_map(|start| message(&bytes[start..])));
        }
        Ok(bytes)
    }
}
