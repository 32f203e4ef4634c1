//! A `headline`: a sentence with claims in braces, whose numbers the report fills in.

use crate::error::{Error, Result};

/// A stretch of the sentence, and the claim that follows it.
pub type Part<'a> = (&'a str, Option<Blank<'a>>);

/// `{id}` or `{id: words}`, perhaps with a sign before the id.
#[derive(Debug, PartialEq)]
pub struct Blank<'a> {
    pub id: &'a str,
    /// They follow the number in the sentence, and name it in the figure.
    pub words: Option<&'a str>,
    /// Whether the sentence is true only if the claim holds (`+`), or only if it does not (`-`).
    pub holds: Option<bool>,
}

impl<'a> Blank<'a> {
    fn new(inside: &'a str) -> Self {
        let (id, words) = inside.split_once(':').unwrap_or((inside, ""));
        let signed = |sign, holds| Some((id.trim().strip_prefix(sign)?, Some(holds)));
        let (id, holds) = signed('+', true).or(signed('-', false)).unwrap_or((id, None));
        Self { id: id.trim(), words: Some(words.trim()).filter(|words| !words.is_empty()), holds }
    }
}

pub fn parts(sentence: &str) -> Result<Vec<Part<'_>>> {
    let refuse = |cause: &str| Error::Input(format!("{cause}, as in \"Mine is ahead by {{mine-ahead}}.\""));
    let mut parts = Vec::new();
    for piece in sentence.split_inclusive('}') {
        parts.push(match piece.strip_suffix('}').map(|piece| piece.split_once('{')) {
            Some(Some((text, inside))) if !inside.contains('{') => (text, Some(Blank::new(inside))),
            None if !piece.contains('{') => (piece, None),
            _ => return Err(refuse("each pair of braces in a headline holds the id of one claim")),
        });
    }
    let has_blank = parts.iter().any(|(_, blank)| blank.is_some());
    if has_blank { Ok(parts) } else { Err(refuse("a headline takes its numbers from claims, by their ids")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_has_an_id_and_may_have_words_and_a_sign() {
        let blank = |id, words, holds| Some(Blank { id, words, holds });
        let expected = [
            ("From ", blank("a-1", Some("at first: so"), Some(true))),
            (" to ", blank("b", None, Some(false))),
            ("", blank("c", None, None)),
            (".", None),
        ];
        assert_eq!(parts("From {+a-1: at first: so} to { -b }{c}.").unwrap(), expected);
        for faulty in ["", "No number.", "{a", "a}", "{a {b}}", "{a} {"] {
            assert!(parts(faulty).is_err(), "{faulty}");
        }
    }
}
