//! What the TIFF decoder overlooks: bytes with their lowest bit first (`FillOrder = 2`), and pages that are volumes.

use crate::arrays::numbers::{Encoding, Kind};

/// The signatures of BigTIFF, which the decoder reads but `image` does not recognise.
pub const BIG: [&[u8]; 2] = [b"II+\0", b"MM\0+"];

const IMAGE_DEPTH: usize = 32997;
const FILL_ORDER: usize = 266;
/// The tags of the offsets and of the lengths, for strips and for tiles.
const BLOCKS: [[usize; 2]; 2] = [[273, 279], [324, 325]];
const COMPRESSION: usize = 259;
/// The one compression to which the fill order does not apply.
const JPEG: usize = 7;

/// Turns the bits of the first image's data round, if its fill order asks for that. A damaged file is left to the decoder.
pub fn restore_bit_order(file: &mut [u8]) {
    if values(file, FILL_ORDER) != Some(vec![2]) || values(file, COMPRESSION) == Some(vec![JPEG]) {
        return;
    }
    let mut is_data = vec![false; file.len()];
    let mut left = file.len();
    for [offsets, lengths] in BLOCKS.map(|tags| tags.map(|tag| values(file, tag).unwrap_or_default())) {
        for (offset, length) in offsets.into_iter().zip(lengths) {
            // Blocks that overlap could otherwise take any time.
            let block = is_data.iter_mut().skip(offset).take(length.min(left));
            left -= block.map(|byte| *byte = true).count();
        }
    }
    file.iter_mut().zip(is_data).filter(|(_, is_data)| *is_data).for_each(|(byte, _)| *byte = byte.reverse_bits());
}

pub fn is_volume(file: &[u8]) -> bool {
    values(file, IMAGE_DEPTH).is_some_and(|depth| depth.first() > Some(&1))
}

/// The whole numbers under `tag` in the first directory.
fn values(file: &[u8], tag: usize) -> Option<Vec<usize>> {
    let number = |offset: usize, width: usize| {
        let encoding = Encoding { kind: Kind::Unsigned, width, big_endian: file.starts_with(b"MM") };
        usize::try_from(encoding.bits(file.get(offset..)?.get(..width)?)).ok()
    };
    // The widths of an offset and of the number of entries.
    let (word, counter) = if BIG.iter().any(|start| file.starts_with(start)) { (8, 8) } else { (4, 2) };
    let directory = number(word, word)?;
    let count = number(directory, counter)?;
    let mut entries = (directory + counter..file.len()).step_by(4 + 2 * word).take(count);
    let entry = entries.find(|&entry| number(entry, 2) == Some(tag))?;
    let width = match number(entry + 2, 2)? {
        3 => 2,
        4 => 4,
        16 => 8,
        _ => return None,
    };
    let (count, place) = (number(entry + 4, word)?, entry + 4 + word);
    let start = if count.checked_mul(width)? <= word { place } else { number(place, word)? };
    (0..count).map(|index| number(start.checked_add(index * width)?, width)).collect()
}
