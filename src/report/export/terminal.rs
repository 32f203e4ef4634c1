//! Aligned text. Styles appear only where standard output is a terminal that wants them.

use console::{Alignment, measure_text_width, pad_str, style};

use crate::report::claims::{Judged, Verdict};
use crate::report::table::{OPTIMISTIC, Table, headings};

const GUTTER: &str = "  ";

/// The table without the rows and columns that have no complete cell. Published values may stand `beside` ours.
pub fn table(table: &Table, beside: bool) -> String {
    let filled = |column: &usize| table.cells.iter().any(|cells| cells[*column].mean.is_some());
    let shown: Vec<usize> = (0..table.columns.len()).filter(filled).collect();
    if shown.is_empty() {
        return "No cell of the table has all its seeds yet.\n".to_owned();
    }
    let columns = || shown.iter().map(|column| &table.columns[*column]);
    let above = headings(columns())
        .into_iter()
        .flat_map(|(name, span)| std::iter::once(name).chain(std::iter::repeat_n(String::new(), span - 1)));
    let mut lines: Vec<Vec<String>> = vec![
        std::iter::once(String::new()).chain(above).collect(),
        std::iter::once(table.corner).chain(columns().map(|column| column.leaf())).map(str::to_owned).collect(),
    ];
    lines.retain(|line| line.len() > 1);
    for (row, cells) in table.rows.iter().zip(&table.cells) {
        if cells.iter().any(|cell| cell.mean.is_some()) {
            let values = shown.iter().map(|column| {
                let cell = &cells[*column];
                let ours = match table.text(cell, " ± ") {
                    value if cell.best => style(value).bold().to_string(),
                    value if value.is_empty() => "-".to_owned(),
                    value => value,
                };
                let published = cell.published.filter(|_| beside);
                published.map_or(ours.clone(), |published| format!("{ours} ({})", cell.text_of(published)))
            });
            lines.push(std::iter::once(row.clone()).chain(values).collect());
        }
    }
    let mut text = table.caption();
    if beside && table.has_published() {
        text += ", with the published value in brackets";
    }
    text += &format!("\n{}", aligned(&lines, usize::MAX));
    if table.planned().any(|cell| cell.optimistic) {
        text += &format!("† is {OPTIMISTIC}.\n");
    }
    table.cautions.iter().chain(&table.notes).fold(text, |text, note| text + note + "\n")
}

/// One line for each claim.
pub fn verdicts(claims: &[Judged]) -> String {
    let line = |claim: &Judged| {
        let verdict = style(claim.label());
        let verdict = match claim.ours.verdict {
            Verdict::Holds if !claim.is_qualified() => verdict.green(),
            Verdict::Fails => verdict.red(),
            Verdict::Holds | Verdict::Unclear | Verdict::Stated | Verdict::NotRun => verdict.yellow(),
        };
        let doubts = Some(claim.doubts_text()).filter(|text| !text.is_empty()).map(|text| format!(" [{text}]"));
        vec![verdict.to_string(), format!("{}{}", claim.statement, doubts.unwrap_or_default())]
    };
    aligned(&Vec::from_iter(claims.iter().map(line)), usize::MAX)
}

/// Lines of equal length in columns: the first `names` flush left, and the rest flush right.
pub fn aligned(lines: &[Vec<String>], names: usize) -> String {
    let width = |column: usize| lines.iter().map(|line| measure_text_width(&line[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines.first().map_or(0, Vec::len)).map(width).collect();
    let padded = |line: &Vec<String>| {
        let cells = line.iter().zip(&widths).enumerate().map(|(column, (text, width))| {
            pad_str(text, *width, if column < names { Alignment::Left } else { Alignment::Right }, None)
        });
        format!("{}\n", Vec::from_iter(cells).join(GUTTER).trim_end())
    };
    lines.iter().map(padded).collect()
}
