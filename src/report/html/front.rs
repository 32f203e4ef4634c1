//! `report.html`: the findings, on a short page that can be sent on its own.

use itertools::Itertools;

use super::agreement::Agreement;
use super::page::{Page, Site};
use super::section::Section;
use super::tally::Tally;
use crate::report::advice::{self, Advice};
use crate::report::chapter::Chapter;
use crate::report::claims::{Headline, Judged};
use crate::report::table::grouped;
use crate::report::terms;
use crate::text::{counted, listed};

/// A report of no more claims than this names them all here.
const MOST_CLAIMS: usize = 12;
/// The only study's table is here too, unless it has more cells than this.
const MOST_CELLS: usize = 200;

/// The place of a study, and how near its table is to the published one.
type Gap = (usize, Agreement);

#[derive(askama::Template)]
#[template(path = "front.html")]
pub struct Front<'a> {
    page: Page<'a>,
    site: &'a Site<'a>,
}

impl<'a> Front<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        let papers = site.chapters.iter().filter(|chapter| chapter.is_paper()).collect_vec();
        let title = match (site.specs, &papers[..]) {
            ([only], _) => only.title().to_owned(),
            (_, []) => format!("Results of {} studies", site.specs.len()),
            (_, papers) => format!("A reproduction of {}", counted(papers.len(), "paper", "papers")),
        };
        Self { page: Page::new(site, &title, None), site }
    }

    /// The first is the report's.
    fn headlines(&self) -> Vec<(&Chapter<'a>, &Headline<'a>)> {
        self.site.chapters.iter().filter_map(|chapter| Some((chapter, chapter.headline.as_ref()?))).collect()
    }

    /// What the page opens with where there is no headline: a study's place, and a sentence on its best model.
    fn opening(&self) -> Option<(usize, String)> {
        let place = advice::opening_study(self.site.specs)?;
        Some((place, self.site.sections[place].best_model()?))
    }

    fn opening_text(&self) -> String {
        let headline = self.headlines().first().map(|(_, headline)| headline.text());
        let sentence = headline.or_else(|| self.opening().map(|(_, sentence)| sentence));
        sentence.iter().chain(self.site.gallery.overview.iter().map(|(_, figure)| &figure.caption)).join(" ")
    }

    /// Of the papers, or of the studies. A single claim needs none.
    fn tally(&self, of_papers: bool) -> Tally<'a> {
        let chapters = self.site.chapters.iter().filter(|chapter| chapter.is_paper() == of_papers);
        Tally(chapters.filter(|chapter| !chapter.claims.is_empty() && self.site.verdicts.0.len() > 1).collect())
    }

    /// The studies that have a published table, by their places, under the title of their paper if they have one. A
    /// study that only borrows a paper's table is left out.
    fn gaps(&self) -> Vec<(Option<&str>, Vec<Gap>)> {
        let Site { sections, chapters, .. } = self.site;
        let paper = |place: usize| {
            chapters
                .iter()
                .find(|chapter| chapter.is_paper() && chapter.specs.contains(&place))
                .map(|paper| paper.title)
        };
        let places =
            (0..sections.len()).filter(|place| paper(*place).is_some() || sections[*place].reservation().is_none());
        let places = places.filter(|_| self.only_table().is_none());
        grouped(places.filter_map(|place| Some((place, sections[place].agreement()?))), |(place, _)| paper(*place))
    }

    /// A heading, and the claims that the page names: all if they are few, or else those of its headline.
    fn named_claims(&self) -> (&str, Vec<&Judged>) {
        if self.site.verdicts.0.len() <= MOST_CLAIMS {
            return ("Each claim", self.site.verdicts.0.iter().collect());
        }
        let quotes = self.headlines().into_iter().take(1).flat_map(|(_, headline)| headline.quotes());
        ("What the headline rests on", quotes.map(|quote| quote.claim).collect())
    }

    /// The studies that are meant for choosing a model, by their places.
    fn advice(&self) -> Vec<(usize, Vec<Advice>)> {
        let advice = advice::advisers(self.site.specs)
            .into_iter()
            .map(|place| (place, advice::by_noise(&self.site.specs[place])));
        advice.filter(|(_, advice)| !advice.is_empty()).collect()
    }

    fn only_table(&self) -> Option<&Section<'a>> {
        self.site.sections.iter().exactly_one().ok().filter(|section| section.table.planned().count() <= MOST_CELLS)
    }

    /// What was run.
    fn scope(&self) -> String {
        let specs = self.site.specs;
        let runs =
            || specs.iter().flat_map(|spec| spec.runs.iter().filter(|run| run.is_done()).map(move |run| (spec, run)));
        let datasets = runs().unique_by(|(spec, run)| (&spec.stem, &run.dataset));
        let datasets = datasets
            .map(|(spec, run)| spec.proper_name(spec.manifest.spec.source(&run.dataset)))
            .unique()
            .collect_vec();
        let models = runs().map(|(spec, run)| spec.manifest.spec.sweep_of(&run.model).unwrap_or(&run.model));
        format!(
            "This report covers {}: {} of {} on {}.",
            counted(specs.len(), "study", "studies"),
            counted(runs().count(), "finished run", "finished runs"),
            counted(models.unique().count(), "model", "models"),
            if datasets.is_empty() { "no data".to_owned() } else { listed(datasets) }
        )
    }
}
