//! A comparison as text for a terminal, or as CSV.

use console::style;

use super::gaps::{Diff, Gap, is_within};
use crate::csv_text;
use crate::report::cautions::reservation;
use crate::report::export::csv::decimals;
use crate::report::export::terminal::aligned;
use crate::report::impossible::Compared;
use crate::report::stats::{as_printed, mean, signed};

/// What the column of the second table's values is headed.
fn heading(diffs: &[Diff]) -> &'static str {
    if diffs.iter().all(|diff| diff.is_published) { "published" } else { "other" }
}

pub fn as_csv(diffs: &[Diff], tolerance: f64) -> String {
    let rows = diffs.iter().flat_map(|diff| {
        diff.cells.iter().map(move |cell| {
            let names = [&diff.name, &cell.row, &cell.column].map(String::clone);
            let in_spreads = cell.gap_in_spreads().map(|gap| format!("{gap:.2}")).unwrap_or_default();
            let numbers = [Some(cell.published), Some(cell.ours), cell.spread, Some(as_printed(cell.gap()) + 0.0)];
            let divisor = diff.impossible.trials(&cell.row, &cell.column).map(|trials| trials.divisor().to_string());
            let marks = [is_within(cell.gap(), tolerance).to_string(), in_spreads, divisor.unwrap_or_default()];
            [&names[..], &numbers.map(decimals), &marks].concat()
        })
    });
    let header =
        format!("table,row,column,{},ours,spread,gap,within_tolerance,gap_in_spreads,impossible_over", heading(diffs));
    csv_text::table(header.split(','), rows)
}

/// One line a cell.
pub fn cell_lines(diff: &Diff, tolerance: f64) -> String {
    let line = |cell: &Gap| {
        let spread = cell.spread.map(|spread| format!("±{spread:.4}")).unwrap_or_default();
        let [gap, mark] = match signed(cell.gap()) {
            gap if is_within(cell.gap(), tolerance) => [gap, String::new()],
            gap => [gap.as_str(), "over"].map(|text| style(text).red().to_string()),
        };
        let [published, ours] = [cell.published, cell.ours].map(|value| decimals(Some(value)));
        let in_spreads = cell.gap_in_spreads().map(|gap| format!("{gap:+.1}")).unwrap_or_default();
        let flag = diff.impossible.trials(&cell.row, &cell.column).map_or("", |_| "impossible").to_owned();
        vec![cell.row.clone(), cell.column.clone(), published, ours, spread, gap, in_spreads, mark, flag]
    };
    let header = ["row", "column", heading(std::slice::from_ref(diff)), "ours", "spread", "gap", "gap/spread", "", ""]
        .map(str::to_owned)
        .to_vec();
    aligned(&Vec::from_iter(std::iter::once(header).chain(diff.cells.iter().map(line))), 2)
}

pub fn summary(diff: &Diff, tolerance: f64) -> String {
    let mut facts = vec![("Mean absolute gap".to_owned(), decimals(diff.mean_gap(|_| true)))];
    if !diff.cells.iter().all(|cell| cell.noisy) {
        facts.extend(
            diff.mean_gap(|cell| cell.noisy).map(|gap| ("  over the noisy rows".to_owned(), decimals(Some(gap)))),
        );
    }
    facts.extend(mean(diff.cells.iter().map(Gap::gap)).map(|gap| ("Mean gap, with its sign".to_owned(), signed(gap))));
    let largest = diff.cells.iter().max_by(|left, right| left.gap().abs().total_cmp(&right.gap().abs()));
    facts.extend(
        largest
            .filter(|cell| cell.gap() != 0.0)
            .map(|cell| ("Largest gap".to_owned(), format!("{} at {}, {}", signed(cell.gap()), cell.row, cell.column))),
    );
    facts.push((format!("Cells within tolerance {tolerance}"), share((diff.within(tolerance), diff.cells.len()))));
    let in_spreads = Vec::from_iter(diff.cells.iter().filter_map(Gap::gap_in_spreads));
    if !in_spreads.is_empty() {
        let near = in_spreads.iter().filter(|gap| gap.abs() <= 2.0).count();
        facts.push(("Cells within twice our spread".to_owned(), share((near, in_spreads.len()))));
    }
    if diff.same_winner.1 > 0 {
        facts.push(("The same model wins".to_owned(), share(diff.same_winner)));
    }
    let facts: Vec<Vec<String>> = facts.into_iter().map(|(name, value)| vec![format!("  {name}"), value]).collect();

    let compared = diff.cells.iter().map(|cell| Compared {
        name: format!("{} {}", cell.row, cell.column),
        gap: cell.gap(),
        trials: diff.impossible.trials(&cell.row, &cell.column),
    });
    let mut notes = [diff.notes.clone(), Compared::sentences(&Vec::from_iter(compared))].concat();
    match diff.departures.as_deref() {
        Some([]) => notes.push("The run followed the paper's spec.".to_owned()),
        Some(departures) => {
            notes.push("The run departed from the paper's spec:".to_owned());
            notes.extend(departures.iter().map(|sentence| format!("- {sentence}")));
        }
        None => {}
    }
    let [ours, other] = &diff.sources;
    format!(
        "{ours} against {other}\n{}{}",
        aligned(&facts, 2),
        String::from_iter(notes.iter().map(|note| format!("  {note}\n")))
    )
}

/// One line a table.
pub fn overview(diffs: &[Diff], tolerance: f64) -> String {
    let header =
        ["table", "mean gap", "noisy rows", &format!("within {tolerance}"), "same winner", ""].map(str::to_owned);
    let line = |diff: &Diff| {
        let [all, noisy] = [diff.mean_gap(|_| true), diff.mean_gap(|cell| cell.noisy)].map(decimals);
        let [within, same_winner] = [(diff.within(tolerance), diff.cells.len()), diff.same_winner].map(share);
        let reservation = reservation(diff.is_diagnosis, diff.departures.as_deref().unwrap_or_default());
        let in_decibels = diff.cells.iter().all(|cell| cell.metric.is_in_decibels());
        let remarks = Vec::from_iter(in_decibels.then_some("in dB").into_iter().chain(reservation));
        vec![diff.name.clone(), all, noisy, within, same_winner, remarks.join("; ")]
    };
    aligned(&Vec::from_iter(std::iter::once(header.to_vec()).chain(diffs.iter().map(line))), 1)
}

/// Rounded down, so that 100% means all.
fn share((count, all): (usize, usize)) -> String {
    (100 * count).checked_div(all).map(|percent| format!("{count} of {all} ({percent}%)")).unwrap_or_default()
}
