//! How many claims got each verdict.

use crate::report::chapter::Chapter;
use crate::report::claims::{Judged, Verdict};

/// The style of each verdict's badge, and the heading of its column.
const COLUMNS: [(&str, &str); 5] = [
    ("holds", "Hold"),
    ("qualified", "Hold, with caveats"),
    ("unclear", "Unclear"),
    ("fails", "Do not hold"),
    ("notrun", "Not run"),
];

/// A claim that holds is green only if no caveat stands beside it.
pub fn class(claim: &Judged) -> &'static str {
    let column = match claim.ours.verdict {
        Verdict::Holds => usize::from(claim.is_qualified()),
        Verdict::Unclear => 2,
        Verdict::Fails => 3,
        Verdict::Stated | Verdict::NotRun => 4,
    };
    COLUMNS[column].0
}

/// Chapters that have claims.
pub struct Tally<'a>(pub Vec<&'a Chapter<'a>>);

impl Tally<'_> {
    fn claims(&self) -> impl Iterator<Item = &Judged> {
        self.0.iter().flat_map(|chapter| &chapter.claims).copied()
    }

    /// "Not run" has one only if there is such a claim.
    pub fn columns(&self) -> &'static [(&'static str, &'static str)] {
        &COLUMNS[..COLUMNS.len() - usize::from(self.claims().all(Judged::was_run))]
    }

    /// The count in each column, and then that of all.
    fn counts(&self, claims: &[&Judged]) -> Vec<usize> {
        let count = |(kind, _): &(&str, &str)| claims.iter().filter(|claim| class(claim) == *kind).count();
        self.columns().iter().map(count).chain([claims.len()]).collect()
    }

    pub fn row(&self, chapter: &Chapter) -> Vec<usize> {
        self.counts(&chapter.claims)
    }

    pub fn total(&self) -> Vec<usize> {
        self.counts(&Vec::from_iter(self.claims()))
    }

    /// All its words.
    pub fn text(&self) -> String {
        let (titles, headings) = (self.0.iter().map(|chapter| chapter.title), COLUMNS.map(|(_, heading)| heading));
        Vec::from_iter(headings.into_iter().chain(titles)).join(" ")
    }
}
