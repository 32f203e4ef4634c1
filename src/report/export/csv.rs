//! CSV.

use itertools::Itertools;

use crate::csv_text;
use crate::report::claims::{Finding, Judged, Verdicts};
use crate::report::ranking::Pair;
use crate::report::recorded::Results;
use crate::report::stats::Lack;
use crate::report::table::{Column, OPTIMISTIC, Table};

/// `table.csv`: the means alone.
pub fn table(table: &Table) -> String {
    let header = std::iter::once(table.corner.to_owned()).chain(table.columns.iter().map(Column::name));
    let rows =
        table.rows.iter().zip(&table.cells).map(|(row, cells)| {
            std::iter::once(row.clone()).chain(cells.iter().map(|cell| decimals(cell.mean))).collect()
        });
    csv_text::table(header, rows)
}

/// `table-full.csv`: one row a cell, with its spread and its published value.
pub fn full_table(table: &Table) -> String {
    let header = "row,column,dataset,noise,model,classifier,metric,mean,spread,seeds,published,gap";
    let mut rows = Vec::new();
    for (row, cells) in table.rows.iter().zip(&table.cells) {
        for (column, cell) in table.columns.iter().zip(cells).filter(|(_, cell)| cell.runs > 0) {
            let number = |value: Option<f64>| value.map(|value| format!("{value:.8}")).unwrap_or_default();
            let mean = cell.mean.map(|_| cell.exact_mean());
            let gap = mean.zip(cell.published).map(|(ours, published)| ours - published);
            let names: [&str; 7] =
                [row, &column.name(), &cell.dataset, &cell.noise, &cell.model, &cell.classifier, cell.metric.name];
            let published = cell.published.map(|value| value.to_string()).unwrap_or_default();
            let numbers = [number(mean), number(cell.spread()), cell.by_seed.len().to_string(), published, number(gap)];
            rows.push(names.map(str::to_owned).into_iter().chain(numbers).collect());
        }
    }
    csv_text::table(header.split(','), rows)
}

/// `claims.csv`: one row a claim.
pub fn claims(verdicts: &Verdicts) -> String {
    let header = "id,group,claim,verdict,evidence,published_verdict,published_evidence,rule,caveats,command";
    let row = |claim: &Judged| {
        let side = |finding: &Finding| [finding.label(), finding.evidence()];
        let about = [claim.id.clone(), claim.group.clone(), claim.statement.clone()];
        let qualifiers = verdicts.qualifiers(claim).into_iter();
        let qualifiers = qualifiers.map(|other| format!("See {} ({}): {}.", other.id, other.label(), other.statement));
        let method =
            [claim.rule.clone(), claim.caveats.iter().cloned().chain(qualifiers).join(" "), claim.command.clone()];
        [&about[..], &side(&claim.ours), &claim.published.as_ref().map(side).unwrap_or_default(), &method].concat()
    };
    csv_text::table(header.split(','), verdicts.0.iter().map(row))
}

/// `differences.csv`: the claims' paired differences and their intervals.
pub fn differences(claims: &[Judged]) -> String {
    let mut rows = Vec::new();
    for claim in claims {
        for (source, finding) in [("ours", Some(&claim.ours)), ("published", claim.published.as_ref())] {
            for (quantity, estimate) in finding.iter().flat_map(|finding| &finding.estimates) {
                let (low, high) = estimate.interval.ok().unzip();
                let names = [claim.id.as_str(), source, quantity].map(str::to_owned);
                let numbers = [Some(estimate.value), low, high]
                    .map(|value| value.map(|value| format!("{value:.0$}", estimate.decimals())).unwrap_or_default());
                rows.push([&names[..], &numbers, &[estimate.clusters.to_string()]].concat());
            }
        }
    }
    csv_text::table("id,source,quantity,estimate,low,high,clusters".split(','), rows)
}

/// A row of `ranking.csv`.
#[derive(Default, serde::Serialize)]
struct Ranked<'a> {
    row: &'a str,
    metric: &'a str,
    model: &'a str,
    rival: &'a str,
    place: Option<usize>,
    mean: Option<f64>,
    mean_rank: Option<f64>,
    wins: Option<usize>,
    cells: Option<usize>,
    difference: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    statistic: Option<f64>,
    p: Option<f64>,
    p_holm: Option<f64>,
    note: String,
    last_place: Option<usize>,
}

/// `ranking.csv`: for each metric, its models from the best down, their pairs, and Friedman's test.
pub fn ranking(spec: &Results) -> String {
    let covered = spec.seeds_only().map_or("", |_| "the interval covers seeds only");
    let mut rows = Vec::new();
    for ranking in spec.rankings() {
        let blank = |row| Ranked { row, metric: ranking.metric.name, cells: Some(ranking.cells), ..Ranked::default() };
        for standing in &ranking.standings {
            let notes = [(standing.is_tied(), "tied"), (standing.optimistic, OPTIMISTIC)];
            rows.push(Ranked {
                model: &standing.model,
                place: Some(standing.place),
                last_place: Some(standing.last_place),
                mean: Some(standing.mean),
                mean_rank: Some(standing.mean_rank),
                wins: Some(standing.wins),
                note: notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note).join("; "),
                ..blank("model")
            });
        }
        for Pair { models: [model, rival], advantage, holm } in &ranking.pairs {
            let (low, high) = advantage.interval.ok().unzip();
            let note = advantage.interval.err().map_or(covered, Lack::remark).trim_matches([' ', '(', ')']).to_owned();
            let (difference, p, p_holm) = (Some(advantage.value), advantage.p, *holm);
            rows.push(Ranked { model, rival, difference, low, high, p, p_holm, note, ..blank("pair") });
        }
        let (statistic, p) = ranking.friedman.unzip();
        rows.push(Ranked { statistic, p, note: ranking.friedman_text(), ..blank("friedman") });
    }
    let (header, _) = csv_text::fields([Ranked::default()]);
    csv_text::table(header, csv_text::fields(rows).1)
}

/// Four decimals, or nothing.
pub fn decimals(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.4}")).unwrap_or_default()
}
