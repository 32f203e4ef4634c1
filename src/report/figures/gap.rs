//! The gap to a published table, against a swept setting.

use std::collections::HashMap;

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Series, Style};
use super::figure::Figure;
use super::look::Look;
use super::sweep::WIDE;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::stats::mean;
use crate::report::table::grouped;

/// One cell of a sweep over one number.
struct Gap<'a> {
    key: &'a str,
    value: f64,
    sweep: &'a str,
    dataset: &'a str,
    size: f64,
}

pub fn against_setting(spec: &Results) -> Result<Option<Figure>> {
    let sweeps = spec.manifest.spec.sweeps.iter().filter(|(_, points)| points.len() > 1);
    let points = sweeps.flat_map(|(sweep, points)| points.iter().map(move |point| (&point.model, (sweep, point))));
    let points: HashMap<_, _> = points.collect();
    let gaps = spec.table.planned().filter_map(|cell| {
        let (sweep, point) = points.get(&cell.model)?;
        let (key, value) = point.values.iter().exactly_one().ok()?;
        let value = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
        Some(Gap { key, value, sweep, dataset: &cell.dataset, size: cell.gap()?.abs() })
    });
    let gaps = gaps.collect_vec();
    let charts = grouped(&gaps, |gap| gap.key).into_iter().flat_map(|(key, gaps)| {
        [chart(spec, "by dataset", key, &gaps, |gap| gap.dataset), chart(spec, "by model", key, &gaps, |gap| gap.sweep)]
    });
    let cautions = String::from_iter(spec.table.cautions.iter().map(|sentence| format!(" {sentence}")));
    let caption = format!("The mean absolute gap to the published values, for each swept value.{cautions}");
    Ok(Figure::of_charts(caption, "panel,curve,value,gap", charts.collect()))
}

/// A curve for each `name`.
fn chart<'a>(spec: &Results, title: &str, key: &str, gaps: &[&Gap<'a>], name: fn(&Gap<'a>) -> &'a str) -> Chart {
    let series = grouped(gaps, |gap| name(gap)).into_iter().map(|(name, gaps)| {
        let by_value = grouped(gaps, |gap| gap.value.to_bits()).into_iter();
        let points = by_value.filter_map(|(_, gaps)| Some((gaps[0].value, mean(gaps.iter().map(|gap| gap.size))?)));
        let points = points.sorted_by(|left, right| left.0.total_cmp(&right.0));
        Series { title: spec.proper_name(name), look: Look::of(spec, name), ..Series::new(name, Style::Line, points) }
    });
    let (least, most) = gaps.iter().map(|gap| gap.value).minmax().into_option().unwrap_or_default();
    let name = key.replace('_', " ");
    let x = if least > 0.0 && most >= WIDE * least { Axis::logarithmic(&name) } else { Axis::linear(&name) };
    let kind = if spec.manifest.spec.diagnosis { "A diagnosis: the gap" } else { "The gap" };
    Chart::new(format!("{kind} {title}"), x, Axis::linear("mean absolute gap"), series.collect())
}
