//! A paper's headline, with the numbers of its claims filled in.

use super::verdict::{Judged, Verdict, Verdicts};
use crate::spec::claim::Paper;
use crate::spec::headline::{Blank, parts};

/// The stretches of the sentence, each with the number that follows it.
pub struct Headline<'a>(pub Vec<(&'a str, Option<Quote<'a>>)>);

/// A claim whose number stands in a headline.
pub struct Quote<'a> {
    pub claim: &'a Judged,
    /// What follows the number.
    pub words: Option<&'a str>,
}

/// Whether `claim` has come out otherwise than a sentence assumes.
fn is_against(holds: Option<bool>, claim: &Judged) -> bool {
    holds.is_some_and(|holds| holds != (claim.ours.verdict == Verdict::Holds))
}

/// What a reader must be told if a claim has come out against the first sentence of the paper's headline.
pub fn refutation(paper: &Paper, verdicts: &Verdicts) -> Option<String> {
    let mut blanks = parts(paper.headline.first()?).ok()?.into_iter().filter_map(|(_, blank)| blank);
    let claim = blanks
        .find_map(|blank| verdicts.find(blank.id, &paper.title).filter(|claim| is_against(blank.holds, claim)))?;
    Some(format!(
        "These results do not bear out the headline of “{}”, so it is left out. It assumes another verdict on “{}”.",
        paper.title, claim.statement
    ))
}

impl<'a> Headline<'a> {
    /// The first of the paper's sentences whose claims have all run, and have come out as it says.
    pub fn new(paper: &'a Paper, verdicts: &'a Verdicts) -> Option<Self> {
        let quote = |Blank { id, words, holds }: Blank<'a>| {
            let claim = verdicts.find(id, &paper.title)?;
            (!is_against(holds, claim)).then_some(Quote { claim, words })
        };
        let fill = |(text, blank): (&'a str, Option<Blank<'a>>)| match blank {
            Some(blank) => Some((text, Some(quote(blank)?))),
            None => Some((text, None)),
        };
        paper.headline.iter().find_map(|sentence| parts(sentence).ok()?.into_iter().map(fill).collect()).map(Self)
    }

    pub fn quotes(&self) -> impl Iterator<Item = &Quote<'a>> {
        self.0.iter().filter_map(|(_, quote)| quote.as_ref())
    }

    pub fn text(&self) -> String {
        let quoted = |Quote { claim, words }: &Quote| match words {
            Some(words) => format!("{} {words}", claim.ours.number),
            None => claim.ours.number.clone(),
        };
        self.0.iter().map(|(text, quote)| format!("{text}{}", quote.as_ref().map(quoted).unwrap_or_default())).collect()
    }
}
