//! The claims, each with its verdicts side by side and its evidence folded beneath.

use super::{escape, folded, list};
use crate::report::claims::{Claim, Finding, METHOD, Verdict};
use crate::report::table::{distinct, grouped};

pub fn section(claims: &[Claim]) -> String {
    let (run, not_run): (Vec<&Claim>, Vec<&Claim>) = claims.iter().partition(|claim| claim.was_run());
    let mut html = String::new();
    for (group, members) in grouped(&run, |claim| claim.group) {
        html += &format!("<h3>{group}</h3>\n");
        html.extend(members.iter().map(|claim| card(claim)));
        // What every verdict of a group rests on must not be folded away.
        let shared =
            members[0].caveats.iter().filter(|caveat| members.iter().all(|claim| claim.caveats.contains(caveat)));
        html += &list(distinct(shared));
    }
    html += &if run.is_empty() {
        "<p>No verdict yet: one needs two models with all their seeds.</p>\n".to_owned()
    } else {
        folded("How to read the intervals", &format!("<p>{METHOD}</p>\n"))
    };
    if !not_run.is_empty() {
        let lines = not_run.iter().map(|claim| format!("{} ({})", claim.statement, claim.command));
        html += &folded(&format!("{} claims have no results in this folder", not_run.len()), &list(lines));
    }
    html
}

fn card(claim: &Claim) -> String {
    let mut evidence = format!("<p>{}</p>\n", escape(&claim.rule));
    let rows = claim.side_by_side();
    if let Some(first) = rows.first() {
        let header = ["Quantity", "Ours [95% interval]", "Published"][..first.len()].join("</th><th>");
        let row = |row: &Vec<String>| {
            let values: String = row[1..].iter().map(|value| format!("<td>{value}</td>")).collect();
            format!("<tr><th>{}</th>{values}</tr>\n", escape(&row[0]))
        };
        let rows: String = rows.iter().map(row).collect();
        evidence += &format!(
            "<div class=\"scroll\"><table>\n<thead><tr><th>{header}</th></tr></thead>\n{rows}</table></div>\n"
        );
    }
    evidence += &format!("{}<p><code>{}</code></p>\n", list(&claim.caveats), escape(&claim.command));
    format!(
        "<article>\n<h4>{}</h4>\n{}{}{}</article>\n",
        escape(&claim.statement),
        side(claim.published.as_ref().map(|_| "Ours"), &claim.ours),
        claim.published.as_ref().map(|finding| side(Some("Published"), finding)).unwrap_or_default(),
        folded("Rule, evidence and command", &evidence)
    )
}

fn side(whose: Option<&str>, finding: &Finding) -> String {
    let class = match finding.verdict {
        Verdict::Holds => "holds",
        Verdict::Fails => "fails",
        Verdict::Unclear => "unclear",
        Verdict::Stated | Verdict::NotRun => "plain",
    };
    let whose = whose.map(|whose| format!("<small>{whose}</small> ")).unwrap_or_default();
    format!("<p>{whose}<b class=\"{class}\">{}</b> {}</p>\n", finding.label(), escape(&finding.summary))
}
