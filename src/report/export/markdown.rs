//! Markdown, in GitHub's flavour.

use crate::report::claims::{Claim, Finding, METHOD};
use crate::report::table::{Table, grouped};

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
    format!("{text}\n{}; the best model in bold.\n", table.caption())
}

/// `claims.md`: the verdicts, then the evidence for each.
pub fn claims(claims: &[Claim]) -> String {
    let (run, not_run): (Vec<&Claim>, Vec<&Claim>) = claims.iter().partition(|claim| claim.was_run());
    let side = |finding: &Finding| format!("**{}**: {}", finding.label(), escape(&finding.summary));
    let mut text = "# Verdicts\n".to_owned();
    for (group, members) in grouped(&run, |claim| claim.group) {
        let compared = members.iter().any(|claim| claim.published.is_some());
        let header =
            if compared { "| Claim | Ours | Published |\n|---|---|---|" } else { "| Claim | Ours |\n|---|---|" };
        text += &format!("\n## {group}\n\n{header}\n");
        for claim in members {
            text += &line(
                [escape(&claim.statement), side(&claim.ours)].into_iter().chain(claim.published.as_ref().map(side)),
            );
        }
    }
    if !not_run.is_empty() {
        text += "\n## Not run\n\n";
        text.extend(not_run.iter().map(|claim| format!("- {} (`{}`)\n", escape(&claim.statement), claim.command)));
    }
    text += &format!("\n# Evidence\n\n{METHOD}\n");
    for claim in run {
        text += &format!("\n## {}\n\nRule: {}\n\n", escape(&claim.statement), escape(&claim.rule));
        let rows = claim.side_by_side();
        if let Some(first) = rows.first() {
            text += &line(
                ["Quantity", "Ours [95% interval]", "Published"][..first.len()].iter().map(|name| name.to_string()),
            );
            text += &format!("|---|{}\n", "--:|".repeat(first.len() - 1));
            text.extend(rows.iter().map(|row| line(row.iter().map(|cell| escape(cell)))));
            text += "\n";
        }
        text.extend(claim.caveats.iter().map(|caveat| format!("{}\n\n", escape(caveat))));
        text += &format!("    {}\n", claim.command);
    }
    text
}

/// A row of a table, from cells that are already Markdown.
fn line(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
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
