//! Which files of a report are the program's own.

use std::path::{Path, PathBuf};

use super::figures::ENDINGS;
use crate::ownership::{has_mark, starts_with};
use crate::results::RANKING;
use crate::results::own::RANKING_HEADER;

pub const PAGE: &str = "report.html";
pub const CLAIMS: &str = "claims.csv";
pub const CLAIMS_MARKDOWN: &str = "claims.md";
pub const DIFFERENCES: &str = "differences.csv";

/// The page names its generator. Those of formats 2 and 1 are told by their style and by their title.
const PAGE_MARKS: [&str; 3] = [
    r#"<meta name="generator" content="ntd">"#,
    ":root { color-scheme: light; }\nbody { font: 15px",
    "<title>robust-ntd report</title>",
];
/// Today's, and that of format 1.
const SVG_MARKS: [&str; 2] = [
    r##"font-family="Helvetica, Arial, sans-serif" fill="#222222""##,
    r#"font-family="Helvetica, Arial, sans-serif" role="img">"#,
];
const PDF_MARK: &str = "1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n2 0 obj\n<</Type/Pages/Kids[4 0 R";

/// The places in `folder` and in those of its `specs` that a report writes, and that hold no file of the program's.
pub fn foreign_texts<'a>(folder: &Path, specs: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let starts = |name, mark| starts_with(&folder.join(name), mark);
    let has_page = PAGE_MARKS.iter().any(|mark| has_mark(&folder.join(PAGE), mark));
    let has_claims = starts(CLAIMS, "id,group,claim,verdict,");
    let texts = [
        (PAGE, has_page),
        (CLAIMS, has_claims),
        // Anybody might choose this heading.
        (CLAIMS_MARKDOWN, (has_page || has_claims) && starts(CLAIMS_MARKDOWN, "# Verdicts")),
        (DIFFERENCES, starts(DIFFERENCES, "id,source,quantity,")),
    ];
    let rankings = specs.map(|spec| spec.join(RANKING)).filter(|path| !starts_with(path, RANKING_HEADER));
    texts.into_iter().filter(|(_, is_own)| !is_own).map(|(name, _)| folder.join(name)).chain(rankings).collect()
}

pub fn figure_path(folder: &Path, name: &str, ending: &str) -> PathBuf {
    folder.join("figures").join(format!("{name}.{ending}"))
}

/// The files of the figure `name`, each with whether it is the program's. A figure's data goes with its drawings.
pub fn figure_files(folder: &Path, name: &str) -> [(PathBuf, bool); 3] {
    let [svg, pdf, csv] = ENDINGS.map(|ending| figure_path(folder, name, ending));
    let (has_svg, has_pdf) = (SVG_MARKS.iter().any(|mark| has_mark(&svg, mark)), has_mark(&pdf, PDF_MARK));
    [(svg, has_svg), (pdf, has_pdf), (csv, has_svg || has_pdf)]
}
