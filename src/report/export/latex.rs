//! `table.tex` and `table-full.tex`: floats for a journal's page, with `booktabs`.

use itertools::Itertools;

use super::tex_text::{escape, pdflatex_can_set, width};
use crate::report::table::{Cell, Table};
use crate::results::own::FULL_LATEX_MARK;

/// The width of the text in LaTeX's class `article`, in points.
const TEXT_WIDTH: f64 = 345.0;
/// A wider name or heading is broken into lines. In ems.
const WIDEST_NAME: f64 = 15.0;
const WIDEST_HEADING: f64 = 10.0;
/// How much wider bold digits are.
const BOLD: f64 = 1.15;
/// The most lines that a float on a page has room for at the largest size, in points.
const FLOAT_HEIGHT: f64 = 460.0;
/// LaTeX holds only so many floats back.
const MOST_WAITING: usize = 12;

/// The size of the type and half the space between columns, in points.
#[derive(Clone, Copy)]
struct Extent(f64, f64);

const SIZES: [Extent; 4] = [Extent(10.0, 6.0), Extent(9.0, 4.0), Extent(8.0, 3.0), Extent(7.0, 2.5)];
/// That of a table that fits at no size, and is therefore cut into blocks of columns.
const SIZE_OF_BLOCKS: Extent = SIZES[2];

/// Whether a name has letters that only XeLaTeX and LuaLaTeX can set.
pub fn needs_unicode(table: &Table, title: &str) -> bool {
    let all = (0..table.columns.len()).collect_vec();
    let headings = table.heading_titles(&all).into_iter().map(|(title, _)| title).collect_vec();
    let names = table.row_titles.iter().chain(&headings).map(String::as_str);
    !names.chain(table.columns.iter().map(|column| column.leaf_title())).chain([title]).all(pdflatex_can_set)
}

/// A table, and what is set beside its means.
struct Sheet<'a> {
    table: &'a Table,
    spread: bool,
    /// Each row then has a second one, of the published values.
    published: bool,
}

/// It can be `\input`, also within a float of the user's own, or compiled alone. `name` is the spec's.
pub fn table(table: &Table, name: &str, title: &str) -> String {
    file(&Sheet { table, spread: table.shows_spread, published: false }, name, title)
}

/// The same with the spread and the published values, where there are any.
pub fn full_table(table: &Table, name: &str, title: &str) -> String {
    let sheet = Sheet { table, spread: true, published: table.has_published() };
    format!("{FULL_LATEX_MARK}{}", file(&sheet, &format!("{name}-full"), title))
}

fn file(sheet: &Sheet, name: &str, title: &str) -> String {
    let table = sheet.table;
    let all = (0..table.columns.len()).collect_vec();
    let fits = |columns: &[usize], size| points(sheet, columns, size) <= TEXT_WIDTH;
    let size = SIZES.into_iter().find(|size| fits(&all, *size)).unwrap_or(SIZE_OF_BLOCKS);
    let Extent(font, gap) = size;
    let floats = paged(sheet, &table.blocks(|columns| fits(columns, size)), (FLOAT_HEIGHT / (1.2 * font)) as usize);

    let spread = if sheet.spread && table.has_spreads() { ", ± one standard deviation" } else { "" };
    let published = if sheet.published { " Under each row are the published values, in italics." } else { "" };
    let cautions = String::from_iter(table.cautions.iter().map(|sentence| format!(" {sentence}")));
    let label = String::from_iter(name.chars().map(|letter| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => "-".to_owned(),
        _ => format!("u{:x}", u32::from(letter)),
    }));
    let body = floats.iter().enumerate().map(|(index, tabulars)| {
        let caption = match index {
            0 => format!(
                r"\caption{{{}}}\label{{tab:{label}}}",
                escape(&format!("{title}. {}{spread}{}{published}{cautions}", table.caption(), table.marks()))
            ),
            _ => r"\addtocounter{table}{-1}\caption[]{Continued.}".to_owned(),
        };
        let flush = if (index + 1) % MOST_WAITING == 0 { r"\clearpage" } else { "" };
        format!(
            "\\ntdfloat{{\\begin{{table}}[htbp]\\centering\n{caption}\\smallskip}}%\n\
             {{\\fontsize{{{font}}}{{{:.1}}}\\selectfont\\setlength{{\\tabcolsep}}{{{gap}pt}}%\n{}}}%\n\
             \\ntdfloat{{\\end{{table}}{flush}}}%",
            1.2 * font,
            tabulars.join("\\par\\medskip\n")
        )
    });
    let (note, fonts) = if needs_unicode(table, title) { (UNICODE_NOTE, UNICODE_FONTS) } else { ("", "") };
    format!(
        r"% \input this file in a document that uses the package booktabs, or compile it alone.
% Within a float of your own, it gives only the tabular.
{note}\ifcsname @captype\endcsname\long\def\ntdfloat#1{{}}\else\long\def\ntdfloat#1{{#1}}\fi%
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\ntdopen{{}}\def\ntdclose{{}}%
\else
  \def\ntdopen{{\documentclass{{article}}\usepackage{{booktabs}}{fonts}\pagestyle{{empty}}\begin{{document}}}}%
  \def\ntdclose{{\end{{document}}}}%
\fi\ntdopen
{}
\ntdclose
",
        body.format("\n")
    )
}

const UNICODE_NOTE: &str =
    "% Note: a name has letters that pdfLaTeX cannot set. Use XeLaTeX or LuaLaTeX, with a font that has them.\n";
const UNICODE_FONTS: &str = r"\usepackage{fontspec}%
    \IfFontExistsTF{Noto Serif CJK SC}{\setmainfont{Noto Serif CJK SC}}%
      {\IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}[Scale=0.78]}{}}";

/// The name of a row of published values, which is indented by one em.
const PUBLISHED: &str = "published";

fn names_width(Sheet { table, published, .. }: &Sheet) -> f64 {
    let least = if *published { 1.0 + width(PUBLISHED) } else { width(table.corner) };
    table.row_titles.iter().map(|title| width(title)).fold(least, f64::max)
}

/// In ems.
fn column_width(Sheet { table, spread, published }: &Sheet, column: usize) -> f64 {
    let cells = table.cells.iter().map(|row| &row[column]);
    let theirs = cells.clone().filter_map(|cell| Some(cell.text_of(cell.published.filter(|_| *published)?)));
    let values = cells.map(|cell| cell.text(spread.then_some("± "))).chain(theirs).map(|text| BOLD * width(&text));
    // A heading may take several lines, but no word is broken.
    let title = table.columns[column].leaf_title();
    values.chain(title.split([' ', '-']).map(|word| (width(word) + 0.4).min(WIDEST_HEADING))).fold(0.0, f64::max)
}

/// The width of the tabular of these `columns`.
fn points(sheet: &Sheet, columns: &[usize], Extent(font, gap): Extent) -> f64 {
    let ems =
        names_width(sheet).min(WIDEST_NAME) + columns.iter().map(|column| column_width(sheet, *column)).sum::<f64>();
    // The small sizes of Computer Modern are drawn wider.
    ems * font * (1.0 + 0.047 * (10.0 - font)) + 2.0 * gap * columns.len() as f64
}

/// The tabulars of each float, which has room for `lines`.
fn paged(sheet: &Sheet, blocks: &[Vec<usize>], lines: usize) -> Vec<Vec<String>> {
    const HEAD: usize = 6;
    let table = sheet.table;
    let tallest = table.row_titles.iter().map(|title| width(title)).fold(0.0, f64::max);
    let each = if tallest > WIDEST_NAME { (1.3 * tallest / WIDEST_NAME).ceil() as usize } else { 1 };
    let each = each + usize::from(sheet.published);
    let rows = (0..table.rows.len()).collect_vec();
    let parts = (rows.len() * each).div_ceil(lines + 3 - HEAD).max(1);
    let (mut floats, mut used) = (Vec::<Vec<String>>::new(), 0);
    for (columns, rows) in blocks.iter().cartesian_product(rows.chunks(rows.len().div_ceil(parts).max(1))) {
        used += rows.len() * each + HEAD;
        match floats.last_mut() {
            Some(float) if used <= lines => float.push(tabular(sheet, rows, columns)),
            _ => {
                floats.push(vec![tabular(sheet, rows, columns)]);
                used = rows.len() * each + HEAD;
            }
        }
    }
    floats
}

/// `text`, in lines if it is wider than `room` ems. `alignment` is a command such as `\centering`.
fn fitted(text: &str, room: f64, alignment: &str, position: char) -> String {
    if width(text) <= room {
        return escape(text);
    }
    // XeLaTeX does not always break a line at a hyphen.
    let breakable = text.split_inclusive('-').map(escape).join(r"\allowbreak{}");
    format!(r"\parbox[{position}]{{{room:.1}em}}{{{alignment}\hspace{{0pt}}{breakable}\strut}}")
}

fn tabular(sheet: &Sheet, rows: &[usize], columns: &[usize]) -> String {
    let table = sheet.table;
    let line = |name: String, cells: Vec<String>| format!(r"{name} & {} \\", cells.join(" & "));
    // A published value stands under the mean, and not under its spread.
    let (letter, ragged) = if sheet.published { ("l", r"\raggedright") } else { ("r", r"\raggedleft") };
    let mut lines =
        vec![format!(r"\begin{{tabular}}{{@{{}}l{}@{{}}}}", letter.repeat(columns.len())), r"\toprule".to_owned()];
    let (mut spanning, mut rules, mut first) = (Vec::new(), String::new(), 0);
    for (title, span) in table.heading_titles(columns) {
        let room = columns[first..first + span].iter().map(|column| column_width(sheet, *column)).sum();
        spanning.push(format!(r"\multicolumn{{{span}}}{{c}}{{{}}}", fitted(&title, room, r"\centering", 'b')));
        rules += &format!(r"\cmidrule(lr){{{}-{}}}", first + 2, first + span + 1);
        first += span;
    }
    if !spanning.is_empty() {
        lines.extend([line(String::new(), spanning), rules]);
    }
    let leaf = |column: &usize| fitted(table.columns[*column].leaf_title(), column_width(sheet, *column), ragged, 'b');
    lines.extend([line(escape(table.corner), columns.iter().map(leaf).collect()), r"\midrule".to_owned()]);
    let value = |cell: &Cell| match cell
        .text(sheet.spread.then_some(r"\,$\pm$\,"))
        .replace('†', r"$^\dagger$")
        .replace('-', "$-$")
    {
        value if cell.best => format!(r"\textbf{{{value}}}"),
        value => value,
    };
    for row in rows {
        let values = columns.iter().map(|column| value(&table.cells[*row][*column]));
        lines.push(line(fitted(&table.row_titles[*row], WIDEST_NAME, r"\raggedright", 't'), values.collect()));
        let theirs = columns
            .iter()
            .map(|column| &table.cells[*row][*column])
            .map(|cell| cell.published.map(|value| format!(r"\textit{{{}}}", cell.text_of(value).replace('-', "$-$"))));
        if sheet.published && theirs.clone().any(|value| value.is_some()) {
            lines.push(line(format!(r"\quad\textit{{{PUBLISHED}}}"), theirs.map(Option::unwrap_or_default).collect()));
        }
    }
    format!("{}\n\\bottomrule\n\\end{{tabular}}", lines.join("\n"))
}
