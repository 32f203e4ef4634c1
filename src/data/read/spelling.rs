//! Class names as people type them into a table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::{Result, bad_input};

/// Gives names that differ only in letter case, in width or in a final full stop their commonest spelling, and returns a
/// note on each that changed. A single letter keeps its case.
pub fn unify(names: &mut [String]) -> Result<Vec<String>> {
    let mut spellings = BTreeMap::<String, Vec<_>>::new();
    for (name, count) in names.iter().counts() {
        spellings.entry(plain(name)).or_default().push((Reverse(count), name.clone()));
    }
    spellings.values_mut().for_each(|spellings| spellings.sort());
    refuse_split_accents(&spellings.keys().collect_vec())?;
    for name in names {
        *name = spellings[&plain(name)][0].1.clone();
    }
    let others =
        spellings.values().flat_map(|spellings| spellings[1..].iter().map(|other| (&other.1, &spellings[0].1)));
    Ok(others.map(|(other, usual)| format!("took the class `{other}` for `{usual}`")).collect())
}

fn plain(name: &str) -> String {
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from_u32(u32::from(letter) - u32::from('！') + u32::from('!')).unwrap_or(letter),
        _ => letter,
    };
    let name: String = name.strip_suffix('.').unwrap_or(name).chars().map(narrow).collect();
    if name.chars().count() > 1 { name.to_lowercase() } else { name }
}

/// `é` may be one character, or `e` and an accent. Names that could differ in only that would look alike in every message.
fn refuse_split_accents(names: &[&String]) -> Result<()> {
    let is_accent = |letter: &char| ('\u{300}'..='\u{36f}').contains(letter);
    let outline = |name: &str| {
        let mut outline = Vec::new();
        for letter in name.chars() {
            outline.truncate(outline.len().saturating_sub(usize::from(is_accent(&letter))));
            outline.push(Some(letter).filter(char::is_ascii));
        }
        outline
    };
    let (split, whole): (Vec<&String>, Vec<_>) = names.iter().partition(|name| name.chars().any(|c| is_accent(&c)));
    let whole: BTreeMap<_, _> = whole.into_iter().map(|name| (outline(name), name)).collect();
    match split.iter().find_map(|name| Some((name, whole.get(&outline(name))?))) {
        Some((split, whole)) => Err(bad_input!(
            "the classes `{split}` and `{whole}` write their accents in different ways; type the first one again"
        )),
        None => Ok(()),
    }
}
