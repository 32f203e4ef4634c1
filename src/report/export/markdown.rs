//! Markdown, in GitHub's flavour.

use crate::report::claims::Verdicts;
use crate::report::table::Table;

/// `table.md`.
pub fn table(table: &Table) -> String {
    let names = table.columns.iter().map(|column| escape(&column.name()));
    let mut text = line(std::iter::once(table.corner.to_owned()).chain(names));
    text += &format!("|---|{}\n", "--:|".repeat(table.columns.len()));
    for (row, cells) in table.rows.iter().zip(&table.cells) {
        let values = cells.iter().map(|cell| match table.text(cell, " ± ") {
            value if cell.best => format!("**{value}**"),
            value => value,
        });
        text += &line(std::iter::once(escape(row)).chain(values));
    }
    text += &format!("\n{}{}\n", table.caption(), table.marks());
    table.cautions.iter().chain(&table.notes).fold(text, |text, note| format!("{text}\n{}\n", escape(note)))
}

/// `claims.md`: the verdicts, then the evidence for each.
#[derive(askama::Template)]
#[template(path = "claims.md", escape = "none")]
pub struct Claims<'a> {
    pub verdicts: &'a Verdicts,
}

/// A row of a table, from cells that are already Markdown.
fn line(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}

/// `text` as code within a line, where nothing is escaped.
fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", one_line(text))
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn escape(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let in_word = |index: usize| {
        [index.wrapping_sub(1), index + 1].iter().all(|side| letters.get(*side).is_some_and(|c| c.is_alphanumeric()))
    };
    let escaped = letters.iter().enumerate().map(|(index, &letter)| match letter {
        // An underscore inside a word starts no emphasis.
        '_' if in_word(index) => letter.to_string(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        // Brackets alone make no link.
        '(' if index > 0 && letters[index - 1] == ']' => "\\(".to_owned(),
        '\\' | '`' | '*' | '_' | '|' | '~' | '$' => format!("\\{letter}"),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    });
    escaped.collect()
}
