//! What all pages share: their links to each other, and the explaining of a word where a page first uses it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::download::Download;
use super::section::Section;
use crate::report::chapter::Chapter;
use crate::report::claims::{Evidence, Judged, Verdicts};
use crate::report::figures::{ENDINGS, Figure, Gallery};
use crate::report::own::{self, encoded};
use crate::report::recorded::Results;
use crate::report::terms::{self, Definition};

pub const METHOD: &str = "method";
/// A longer word may not fit the screen of a telephone.
const LONGEST_WORD: usize = 32;

/// All that the pages show.
pub struct Site<'a> {
    pub folder: &'a Path,
    pub specs: &'a [Results],
    pub sections: Vec<Section<'a>>,
    pub chapters: &'a [Chapter<'a>],
    pub verdicts: &'a Verdicts,
    pub gallery: &'a Gallery,
}

pub struct Page<'a> {
    pub site: &'a Site<'a>,
    pub title: String,
    /// That of its file. The front page has none.
    pub stem: Option<&'a str>,
    /// The proper names of what it has explained so far. So a page is written once, from the top down.
    explained: RefCell<HashSet<String>>,
}

/// `text` as HTML in which no line ends at a hyphen.
pub fn unbroken(text: &str) -> String {
    let word = |word| match html_escape::encode_text(word) {
        word if word.contains('-') && word.len() <= LONGEST_WORD => format!("<span class=\"word\">{word}</span>"),
        word => word.into_owned(),
    };
    text.split(' ').map(word).join(" ")
}

/// Whether `name` stands in `text`, and not as a part of a word.
fn mentions(text: &str, name: &str) -> bool {
    let is_inside = |letter: char| letter.is_alphanumeric() || letter == '-';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_inside) && !text[at + name.len()..].starts_with(is_inside))
}

impl<'a> Page<'a> {
    pub fn new(site: &'a Site<'a>, title: &str, stem: Option<&'a str>) -> Self {
        Self { site, title: title.to_owned(), stem, explained: RefCell::default() }
    }

    /// What tells its file from a user's.
    pub fn mark(&self) -> String {
        self.stem.map(own::page_mark).unwrap_or_default()
    }

    /// The link to `path`, which starts at the report's folder.
    fn address(&self, path: &Path) -> String {
        let steps = path.iter().map(|step| encoded(&step.to_string_lossy()));
        self.stem.map(|_| "..".to_owned()).into_iter().chain(steps).join("/")
    }

    pub fn front(&self) -> String {
        self.address(Path::new(own::FRONT))
    }

    /// The link to the page of that `stem`.
    pub fn link(&self, stem: &str) -> String {
        self.address(&own::page_path(Path::new(""), stem))
    }

    pub fn method(&self) -> String {
        self.link(METHOD)
    }

    /// The chapter of the spec at `place`.
    pub fn study(&self, place: &usize) -> &Chapter<'a> {
        &self.site.chapters[self.site.chapters.len() - self.site.specs.len() + place]
    }

    pub fn anchor(&self, claim: &Judged) -> String {
        format!("claim-{}", self.site.verdicts.0.iter().position(|other| std::ptr::eq(other, claim)).unwrap_or(0))
    }

    pub fn figure_anchor(&self, name: &str) -> String {
        format!("figure-{}", encoded(name))
    }

    pub fn claim_link(&self, claim: &Judged) -> String {
        let has = |chapter: &&Chapter| chapter.claims.iter().any(|other| std::ptr::eq(*other, claim));
        let home = self.site.chapters.iter().find(has).expect("every claim is in a chapter");
        format!("{}#{}", self.link(&home.stem), self.anchor(claim))
    }

    /// The links to the tables or figures that show `claim`, with their titles.
    pub fn evidence(&self, claim: &Judged) -> Vec<(String, &str)> {
        let link = |place: &usize| {
            let Section { spec, figures, .. } = &self.site.sections[*place];
            let anchor = match claim.evidence {
                Evidence::Table => "table".to_owned(),
                Evidence::Figure(kind) => {
                    let name = format!("{}-{kind}", spec.stem);
                    figures.iter().any(|(drawn, _)| *drawn == name).then(|| self.figure_anchor(&name))?
                }
                Evidence::Fits => return None,
            };
            Some((format!("{}#{anchor}", self.link(&self.study(place).stem)), spec.title()))
        };
        claim.specs.iter().filter_map(link).collect()
    }

    /// `text`, which the program wrote about `claim`, with proper names.
    pub fn spelled(&self, claim: &Judged, text: &str) -> String {
        let specs = claim.specs.iter().map(|place| &self.site.specs[*place].manifest.spec).collect_vec();
        terms::spelled(&specs, text)
    }

    /// All that a page says of `claim` before its rule.
    pub fn words_of(&self, claim: &Judged) -> String {
        let said = |claim: &Judged| {
            let summary = self.spelled(claim, &claim.ours.summary);
            format!("{} {} {summary} {}", claim.statement, claim.label(), claim.doubts.join(" "))
        };
        let checks = self.site.verdicts.qualifiers(claim).into_iter().map(said);
        [said(claim)].into_iter().chain(checks).chain(claim.caveats.iter().cloned()).join(" ")
    }

    /// Those of `terms` that the page has not yet explained. From now on it has.
    pub fn unexplained(&self, terms: Vec<Definition>) -> Vec<Definition> {
        terms.into_iter().filter(|term| self.explained.borrow_mut().insert(term.proper.clone())).collect()
    }

    /// The words of the trade that `text` is the first to use.
    pub fn jargon(&self, text: &str) -> Vec<Definition> {
        self.unexplained(terms::jargon(text))
    }

    /// The same, after the kinds of model that it is the first to name.
    pub fn explain(&self, text: &str) -> Vec<Definition> {
        let kinds = self.site.specs.iter().flat_map(|spec| spec.manifest.spec.kind_terms());
        self.unexplained(kinds.filter(|kind| mentions(text, &kind.proper)).chain(terms::jargon(text)).collect())
    }

    /// The front page carries a figure's files, and the others link to them.
    pub fn figure_files(&self, name: &str, figure: &Figure) -> [Download; 3] {
        let file = |ending| format!("{name}.{ending}");
        match self.stem {
            None => figure.files().map(|(ending, bytes)| Download::embedded(file(ending), &bytes)),
            Some(_) => ENDINGS.map(|ending| {
                Download::linked(file(ending), self.address(&own::figure_path(Path::new(""), name, ending)))
            }),
        }
    }

    /// These files of `spec`, each of which is written with the report or else left out if it is not there.
    pub fn spec_files(&self, spec: &Results, files: &[&str]) -> Vec<Download> {
        let way = spec.folder.strip_prefix(self.site.folder).expect("it was found there");
        let present =
            files.iter().filter(|file| crate::results::own::is_derived(file) || spec.folder.join(file).is_file());
        present.map(|file| Download::linked(format!("{}-{file}", spec.stem), self.address(&way.join(file)))).collect()
    }
}
