//! `report.html`: one file, with no script and nothing to fetch. Its templates are in `templates/`.

mod download;
mod section;

use download::Attachment;
use itertools::Itertools;
use section::Section;

use super::claims::{Finding, Judged, Verdict, Verdicts};
use super::figures::{Figure, Gallery};
use super::recorded::Results;
use super::table::grouped;
use super::terms::Definition;
use crate::error::Result;
use crate::spec::claim::Paper;
use crate::text::{counted, listed};

#[derive(askama::Template)]
#[template(path = "report.html")]
pub struct Page<'a> {
    verdicts: &'a Verdicts,
    gallery: &'a Gallery,
    sections: Vec<Section<'a>>,
    groups: Vec<Group<'a>>,
}

/// The claims of one paper, or a spec's own.
struct Group<'a> {
    title: &'a str,
    citation: Option<&'a str>,
    claims: Vec<&'a Judged>,
}

impl Group<'_> {
    /// How many hold, hold with a caveat, are unclear, do not hold, and were not run.
    fn tally(&self) -> [usize; 5] {
        ["holds", "qualified", "unclear", "fails", "notrun"]
            .map(|kind| self.claims.iter().filter(|claim| class(claim) == kind).count())
    }
}

fn class_of(finding: &Finding) -> String {
    format!("{:?}", finding.verdict).to_lowercase()
}

/// A claim that holds is green only if nothing puts it in doubt.
fn class(claim: &Judged) -> String {
    if claim.ours.verdict == Verdict::Holds && !claim.doubts.is_empty() {
        "qualified".to_owned()
    } else {
        class_of(&claim.ours)
    }
}

fn downloads(name: &str, figure: &Figure) -> [Attachment; 3] {
    figure.files().map(|(ending, bytes)| Attachment::new(name, ending, &bytes))
}

impl<'a> Page<'a> {
    pub fn new(specs: &'a [Results], verdicts: &'a Verdicts, gallery: &'a Gallery) -> Result<Self> {
        let sections = specs.iter().zip(&gallery.by_spec).map(|(spec, figures)| Section::new(spec, figures));
        let groups = grouped(&verdicts.0, |claim| (claim.group.as_str(), claim.citation.as_deref())).into_iter();
        let groups = groups.map(|((title, citation), claims)| Group { title, citation, claims }).collect();
        Ok(Self { verdicts, gallery, sections: sections.collect::<Result<_>>()?, groups })
    }

    /// The papers that have a spec here.
    fn papers(&self) -> Vec<&Paper> {
        let all = self.sections.iter().flat_map(|section| &section.spec.manifest.spec.papers);
        all.filter(|paper| paper.citation.is_some()).unique_by(|paper| &paper.name).collect()
    }

    fn title(&self) -> String {
        match (&self.sections[..], &self.papers()[..]) {
            ([only], _) => only.spec.title().to_owned(),
            (_, []) => format!("Results of {} studies", self.sections.len()),
            (_, papers) => format!("A reproduction of {}", counted(papers.len(), "paper", "papers")),
        }
    }

    /// What was run.
    fn scope(&self) -> String {
        let specs = || self.sections.iter().map(|section| section.spec);
        let runs = || specs().flat_map(|spec| spec.runs.iter().filter(|run| run.is_done()).map(move |run| (spec, run)));
        let datasets =
            runs().map(|(spec, run)| spec.proper_name(spec.manifest.spec.source(&run.dataset))).unique().collect_vec();
        format!(
            "This report covers {}: {} of {} on {}.",
            counted(self.sections.len(), "study", "studies"),
            counted(runs().count(), "finished run", "finished runs"),
            counted(runs().map(|(_, run)| &run.model).unique().count(), "model", "models"),
            if datasets.is_empty() { "no data".to_owned() } else { listed(datasets) }
        )
    }

    /// The number in the anchor of `claim`.
    fn number(&self, claim: &Judged) -> usize {
        self.verdicts.0.iter().position(|other| std::ptr::eq(other, claim)).unwrap_or(0)
    }

    /// The claims about the section at `place`.
    fn claims_about(&self, place: &usize) -> Vec<&Judged> {
        self.verdicts.0.iter().filter(|claim| claim.specs.contains(place)).collect()
    }

    /// The anchors and the titles of the figures that show `claim`, or else of its tables.
    fn evidence(&self, claim: &Judged) -> Vec<(String, &str)> {
        let link = |place: &usize| {
            let Section { spec, figures, .. } = &self.sections[*place];
            let shown = claim
                .figure
                .and_then(|kind| figures.iter().position(|(name, _)| *name == format!("{}-{kind}", spec.name)));
            (shown.map_or(format!("table-{place}"), |index| format!("figure-{place}-{index}")), spec.title())
        };
        claim.specs.iter().map(link).collect()
    }

    /// The terms of a group's specs that its claims mention.
    fn terms(&self, group: &Group) -> Vec<Definition> {
        let texts = group
            .claims
            .iter()
            .map(|claim| format!("{} {} {}", claim.statement, claim.ours.summary, claim.rule))
            .join(" ");
        let words = texts.split([' ', ',', ';', '(', ')']).map(|word| word.trim_end_matches('.')).collect_vec();
        let places = group.claims.iter().flat_map(|claim| &claim.specs).unique();
        let terms = places.flat_map(|place| self.sections[*place].spec.manifest.spec.terms());
        terms.filter(|term| words.contains(&term.name.as_str())).unique_by(|term| term.name.clone()).collect()
    }
}
