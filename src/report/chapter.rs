//! The papers and the studies of a report, each with its claims and its headline.

use itertools::Itertools;

use super::claims::{Headline, Judged, Verdicts, papers, refutation};
use super::recorded::Results;
use crate::spec::claim::Paper;

/// What one page of the report is about.
pub struct Chapter<'a> {
    /// What the files of its page and its figure are called.
    pub stem: String,
    pub title: &'a str,
    /// That of a paper. A study has none.
    pub citation: Option<&'a str>,
    /// The places of its specs in the folder. A study has one.
    pub specs: Vec<usize>,
    pub assumptions: &'a [String],
    pub claims: Vec<&'a Judged>,
    pub headline: Option<Headline<'a>>,
    /// Why its headline is left out, if that is for a verdict.
    pub refutation: Option<String>,
}

/// `name` as the name of one file, with a number if `taken` has it already in any letter case.
pub fn free_stem(name: &str, taken: &mut Vec<String>) -> String {
    let name = name.replace(std::path::is_separator, "-");
    let mut stems = [name.clone()].into_iter().chain((2u64..).map(|number| format!("{name}-{number}")));
    let stem = stems.find(|stem| !taken.contains(&stem.to_lowercase())).expect("the numbers do not end");
    taken.push(stem.to_lowercase());
    stem
}

/// The papers, and then the studies.
pub fn chapters<'a>(specs: &'a [Results], verdicts: &'a Verdicts) -> Vec<Chapter<'a>> {
    let (mut chapters, mut taken) = (Vec::new(), Vec::new());
    for (paper, members) in papers(specs).into_iter().filter(|(paper, _)| paper.citation.is_some()) {
        let claims =
            verdicts.0.iter().filter(|claim| (&claim.paper, &claim.citation) == (&paper.name, &paper.citation));
        let places = specs.iter().positions(|spec| members.iter().any(|member| member.folder == spec.folder));
        let stem = free_stem(&format!("paper-{}", paper.name), &mut taken);
        chapters.push(Chapter::new(stem, &paper.title, Some(paper), places.collect(), claims.collect(), verdicts));
    }
    for (place, spec) in specs.iter().enumerate() {
        let home = |claim: &Judged| claim.specs.iter().copied().find(|place| specs[*place].name == claim.paper);
        let claims = verdicts
            .0
            .iter()
            .filter(|claim| claim.citation.is_none() && home(claim).unwrap_or(claim.specs[0]) == place);
        let stem = format!("study-{}", spec.stem);
        chapters.push(Chapter::new(stem, spec.title(), spec.own_paper(), vec![place], claims.collect(), verdicts));
    }
    chapters
}

impl<'a> Chapter<'a> {
    fn new(
        stem: String,
        title: &'a str,
        paper: Option<&'a Paper>,
        specs: Vec<usize>,
        claims: Vec<&'a Judged>,
        verdicts: &'a Verdicts,
    ) -> Self {
        let (citation, assumptions) =
            paper.map(|paper| (paper.citation.as_deref(), &paper.assumptions[..])).unwrap_or_default();
        let headline = paper.and_then(|paper| Headline::new(paper, verdicts));
        let refutation = paper.and_then(|paper| refutation(paper, verdicts));
        Self { stem, title, citation, specs, assumptions, claims, headline, refutation }
    }

    pub fn is_paper(&self) -> bool {
        self.citation.is_some()
    }
}
