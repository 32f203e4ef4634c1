//! Figures of what theory says of the kinds of model that were run, and measurements beside it.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Series, Style};
use super::figure::Figure;
use super::theorems::{self, Theory};
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::stats::mean;
use crate::report::table::grouped;
use crate::results::Run;
use crate::score::task::{TEST_ERROR, TRAIN_ERROR};

fn theory_of(spec: &Results, run: &Run) -> Option<&'static Theory> {
    theorems::of(spec.manifest.spec.kind(&run.model))
}

/// The figures that come from formulas alone, with their names.
pub fn formulas(specs: &[Results]) -> Vec<(String, Figure)> {
    let theories = specs.iter().flat_map(|spec| spec.runs.iter().filter_map(|run| theory_of(spec, run)));
    let plots = theories.unique_by(|theory| theory.kind).flat_map(|theory| theory.plots);
    plots.filter_map(|(name, draw)| Some((name.to_string(), draw()?))).collect()
}

/// The mean of `y` at each `x`, in order of `x`.
fn curve(runs: &[&Run], x: impl Fn(&Run) -> Option<f64>, y: impl Fn(&Run) -> Option<f64>) -> Vec<(f64, f64)> {
    let points = grouped(runs.iter().filter_map(|run| x(run).zip(y(run))), |(x, _)| x.to_bits());
    let means = points.into_iter().filter_map(|(_, points)| Some((points[0].0, mean(points.iter().map(|(_, y)| *y))?)));
    let mut curve: Vec<(f64, f64)> = means.collect();
    curve.sort_by(|left, right| left.0.total_cmp(&right.0));
    curve
}

fn samples(run: &Run) -> Option<f64> {
    run.train_samples.map(|count| count as f64)
}

fn rank(run: &Run) -> Option<f64> {
    run.rank.parse().ok()
}

/// For a model with a bound on its generalisation, on training sets of several sizes.
pub fn generalisation(spec: &Results) -> Result<Option<Figure>> {
    let bound_of = |run: &Run| theory_of(spec, run)?.generalisation.as_ref();
    let bound = |run: &Run| Some((bound_of(run)?.value)(run.pixels? as f64, rank(run)?, run.radius?, samples(run)?));
    let Some(theorem) = spec.runs.iter().find_map(bound_of) else { return Ok(None) };
    let runs = spec.runs.iter().filter(|run| run.is_done() && bound_of(run).is_some() && spec.is_entry(&run.model));
    let source = |run: &Run| spec.manifest.spec.source(&run.dataset).to_owned();
    let charts = grouped(runs, |run| (source(run), &run.noise, &run.model)).into_iter().filter_map(
        |((source, noise, model), runs)| {
            let gaps = curve(&runs, samples, |run| Some(run.test_l1_error? - run.train_l1_error?));
            let series = (gaps.len() > 1).then(|| {
                let bounds = curve(&runs, samples, bound);
                vec![
                    Series::new("test − training error", Style::Line, gaps),
                    Series::new(theorem.name, Style::Line, bounds),
                ]
            })?;
            let title = format!("{}: {}", spec.proper_name(model), spec.manifest.spec.scenario_title(&source, noise));
            let [x, y] = ["training images n", "mean ℓ1 error of an image"].map(Axis::logarithmic);
            let name = format!("{}: {source}, {}", spec.label(model), spec.label(noise));
            Some(Chart { name, ..Chart::new(title, x, y, series) })
        },
    );
    let charts: Vec<Chart> = charts.collect();
    let pairs = || charts.iter().flat_map(|chart| chart.series[0].points.iter().zip(&chart.series[1].points));
    let mut caption =
        format!("The gap between test and training error, beside {}'s bound with {}.", theorem.name, theorem.terms);
    if let Some(least) = pairs().filter(|(gap, _)| gap.y > 0.0).map(|(gap, bound)| bound.y / gap.y).reduce(f64::min) {
        caption += &format!(" The bound is {:.0} times the gap or more.", least.floor());
    }
    if pairs().any(|(gap, _)| gap.y <= 0.0) {
        caption += " Gaps of zero or less are in the figure's data, but have no place on its axis.";
    }
    Ok(Figure::of_charts(caption, "panel,series,n,l1_error", charts))
}

/// For a model with a rate of approximation, at several ranks.
pub fn approximation(spec: &Results) -> Result<Option<Figure>> {
    let runs = spec.runs.iter().filter(|run| run.is_done());
    let groups = grouped(runs, |run| (&run.dataset, &run.noise, spec.manifest.spec.kind(&run.model)));
    let charts = groups.into_iter().filter_map(|((dataset, noise, kind), runs)| {
        let Theory { absolute, rate: (theorem, rate), .. } = *theorems::of(kind)?;
        let error = |absolute_error: Option<f64>, squared| if absolute { absolute_error } else { squared };
        let quantity = if absolute { "mean ℓ1 error of an image" } else { "relative squared error" };
        let test = curve(&runs, rank, |run| error(run.test_l1_error, run.score(&TEST_ERROR)));
        let train = curve(&runs, rank, |run| error(run.train_l1_error, run.score(&TRAIN_ERROR)));
        let (&[(first_rank, first_error), _, ..], Some(pixels)) = (&test[..], runs[0].pixels.map(|count| count as f64))
        else {
            return None;
        };
        let rates = test.iter().map(|(rank, _)| (*rank, first_error * rate(pixels, *rank) / rate(pixels, first_rank)));
        let rates = Series::new(theorem, Style::Line, rates);
        let series = vec![Series::new("test", Style::Line, test), Series::new("training", Style::Line, train), rates];
        let title = format!("{}: {}", spec.proper_name(kind), spec.manifest.spec.scenario_title(dataset, noise));
        let name = format!("{kind}: {dataset}, {}", spec.label(noise));
        Some(Chart { name, ..Chart::new(title, Axis::logarithmic("rank r"), Axis::logarithmic(quantity), series) })
    });
    let caption = "The error against the rank r, beside the theoretical rates for images of m pixels. Their constants \
                   are unknown, so each is drawn through the first test error. The theorems hold as r approaches m.";
    Ok(Figure::of_charts(caption, "panel,series,rank,error", charts.collect()))
}
