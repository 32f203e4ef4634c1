//! Class names as people type them into a table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// Gives names that differ only in letter case, in width, in how an accent is encoded or in a final full stop their
/// commonest spelling, and returns a note on each that changed. A single letter keeps its case.
pub fn unify(names: &mut [String]) -> Vec<String> {
    let mut spellings = BTreeMap::<String, Vec<_>>::new();
    for (name, count) in names.iter().counts() {
        spellings.entry(plain(name)).or_default().push((Reverse(count), name.clone()));
    }
    spellings.values_mut().for_each(|spellings| spellings.sort());
    for name in names {
        *name = spellings[&plain(name)][0].1.clone();
    }
    let others =
        spellings.values().flat_map(|spellings| spellings[1..].iter().map(|other| (&other.1, &spellings[0].1)));
    others.map(|(other, usual)| format!("took the class `{other}` for `{usual}`")).collect()
}

fn plain(name: &str) -> String {
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from_u32(u32::from(letter) - u32::from('！') + u32::from('!')).unwrap_or(letter),
        _ => letter,
    };
    let name: String = name.strip_suffix('.').unwrap_or(name).nfc().map(narrow).collect();
    if name.chars().count() > 1 { name.to_lowercase() } else { name }
}
