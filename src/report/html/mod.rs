//! The report's pages, with no script and nothing to fetch. Their templates are in `templates/`.

mod agreement;
mod download;
mod front;
mod page;
mod section;
mod tally;

use std::path::{Path, PathBuf};

use front::Front;
use page::{METHOD, Page, Site};
use section::Section;

use super::chapter::Chapter;
use super::claims::{Judged, Verdicts};
use super::figures::{Figure, Gallery};
use super::own;
use super::recorded::Results;
use super::terms;
use crate::error::Result;

#[derive(askama::Template)]
#[template(path = "paper.html")]
struct PaperPage<'a> {
    page: Page<'a>,
    chapter: &'a Chapter<'a>,
    /// That of its headline.
    figure: Option<&'a (String, Figure)>,
}

#[derive(askama::Template)]
#[template(path = "study.html")]
struct StudyPage<'a> {
    page: Page<'a>,
    chapter: &'a Chapter<'a>,
    figure: Option<&'a (String, Figure)>,
    section: &'a Section<'a>,
}

#[derive(askama::Template)]
#[template(path = "method.html")]
struct MethodPage<'a> {
    page: Page<'a>,
}

impl<'a> StudyPage<'a> {
    /// The papers that it belongs to.
    fn papers(&self) -> impl Iterator<Item = &Chapter<'a>> {
        self.page.site.chapters.iter().filter(|other| other.is_paper() && other.specs.contains(&self.chapter.specs[0]))
    }

    /// The claims, of any chapter, that have their evidence at `anchor` on this page.
    fn resting_on(&self, anchor: &str) -> Vec<&Judged> {
        let target = format!("{}#{anchor}", self.page.link(&self.chapter.stem));
        let rests = |claim: &&Judged| self.page.evidence(claim).iter().any(|(link, _)| *link == target);
        self.page
            .site
            .verdicts
            .0
            .iter()
            .filter(|claim| claim.specs.contains(&self.chapter.specs[0]))
            .filter(rests)
            .collect()
    }
}

/// The front page, and the pages behind it, each with its path in `folder`.
pub fn pages(
    folder: &Path,
    specs: &[Results],
    chapters: &[Chapter],
    verdicts: &Verdicts,
    gallery: &Gallery,
) -> Result<(String, Vec<(PathBuf, String)>)> {
    let sections = specs.iter().zip(&gallery.by_spec).map(|(spec, figures)| Section::new(spec, figures));
    let site = &Site { folder, specs, sections: sections.collect::<Result<_>>()?, chapters, verdicts, gallery };
    let first = chapters.iter().position(|chapter| chapter.headline.is_some());
    let method = MethodPage { page: Page::new(site, "Method", Some(METHOD)) };
    let mut pages = vec![(own::page_path(folder, METHOD), method.to_string())];
    for (index, chapter) in chapters.iter().enumerate() {
        let page = Page::new(site, chapter.title, Some(&chapter.stem));
        let figure = if first == Some(index) { &gallery.overview } else { &gallery.headlines[index] }.as_ref();
        let text = match chapter.is_paper() {
            true => PaperPage { page, chapter, figure }.to_string(),
            false => StudyPage { page, chapter, figure, section: &site.sections[chapter.specs[0]] }.to_string(),
        };
        pages.push((own::page_path(folder, &chapter.stem), text));
    }
    Ok((Front::new(site).to_string(), pages))
}
