//! Which files of a report are the program's own.

use std::path::{Path, PathBuf};

use super::figures::ENDINGS;
use crate::ownership::{has_mark, starts_with};
use crate::results::own::foreign_derived;

pub const FRONT: &str = "report.html";
const PAGES: &str = "pages";
pub const CLAIMS: &str = "claims.csv";
pub const CLAIMS_MARKDOWN: &str = "claims.md";
pub const DIFFERENCES: &str = "differences.csv";

/// The front page names its generator. Those of formats 2 and 1 are told by their style and by their title.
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
    let has_page = PAGE_MARKS.iter().any(|mark| has_mark(&folder.join(FRONT), mark));
    let has_claims = starts(CLAIMS, "id,group,claim,verdict,");
    let texts = [
        (FRONT, has_page),
        (CLAIMS, has_claims),
        // Anybody might choose this heading.
        (CLAIMS_MARKDOWN, (has_page || has_claims) && starts(CLAIMS_MARKDOWN, "# Verdicts")),
        (DIFFERENCES, starts(DIFFERENCES, "id,source,quantity,")),
    ];
    let tables = specs.flat_map(foreign_derived);
    texts.into_iter().filter(|(_, is_own)| !is_own).map(|(name, _)| folder.join(name)).chain(tables).collect()
}

/// `name` as a part of a link, in which no letter has a meaning of its own.
pub fn encoded(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    name.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

pub fn page_path(folder: &Path, stem: &str) -> PathBuf {
    folder.join(PAGES).join(format!("{stem}.html"))
}

/// A page names its own file, so that a copy that the user keeps under another name is the user's.
pub fn page_mark(stem: &str) -> String {
    format!(r#"<meta name="ntd-page" content="{}">"#, encoded(&stem.to_lowercase()))
}

pub fn is_page(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".html"));
    stem.is_some_and(|stem| has_mark(path, &page_mark(stem)))
}

/// The pages that a report has written into `folder`.
pub fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join(PAGES).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| is_page(path)).collect()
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
