//! Figures of single fits, for any spec that records what they need.

use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use super::figure::Figure;
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::stats::{deviation, mean};
use crate::report::table::grouped;
use crate::results::details::{Detail, Details, Elapsed, Embedded, Fit, Step};
use crate::spec::claim::Test;

/// How many iterations the figure of time shows.
const TIMED_ITERATIONS: usize = 50;

/// A fit and its rows.
type Trace<'a, T> = &'a (Fit, Vec<T>);

/// The records of the entries' fits.
fn of_entries<T: Detail<Subject = Fit>>(spec: &Results) -> Result<Details<T>> {
    Ok(spec.details::<T>()?.into_iter().filter(|(fit, _)| spec.is_entry(&fit.model)).collect())
}

pub fn embedding(spec: &Results) -> Result<Option<Figure>> {
    let fits = of_entries::<Embedded>(spec)?;
    let by_model = grouped(&fits, |(fit, _)| (&fit.dataset, &fit.noise, &fit.model));
    let charts = by_model.into_iter().map(|((dataset, noise, model), seeds)| {
        let mut classes =
            grouped(&seeds.iter().min_by_key(|(fit, _)| fit.seed).unwrap_or(&seeds[0]).1, |point| &point.class);
        classes.sort_by(|(left, _), (right, _)| natord::compare(left, right));
        let series = classes
            .iter()
            .map(|(class, points)| Series::new(class, Style::Dots, points.iter().map(|point| (point.x, point.y))));
        let title = format!("{}: {}", spec.proper_name(model), spec.manifest.spec.scenario_title(dataset, noise));
        let chart = Chart::new(title, Axis::linear("t-SNE 1"), Axis::linear("t-SNE 2"), series.collect());
        Chart { name: format!("{}: {dataset}, {}", spec.label(model), spec.label(noise)), has_classes: true, ..chart }
    });
    let caption =
        "The test features of each model for the lowest seed, laid out in the plane by t-SNE, and marked by class.";
    Ok(Figure::of_charts(caption, "panel,class,x,y", charts.collect()))
}

/// One chart for each dataset and noise pattern.
fn by_scenario<T>(
    spec: &Results,
    fits: &[(Fit, Vec<T>)],
    y: &Axis,
    series: impl Fn(Vec<Trace<T>>) -> Vec<Series>,
) -> Vec<Chart> {
    let scenarios = grouped(fits, |(fit, _)| (&fit.dataset, &fit.noise));
    let chart = |((dataset, noise), fits): ((&String, &String), _)| {
        let title = spec.manifest.spec.scenario_title(dataset, noise);
        let name = format!("{dataset}, {}", spec.label(noise));
        Chart { name, ..Chart::new(title, Axis::linear("iteration"), y.clone(), series(fits)) }
    };
    scenarios.into_iter().map(chart).collect()
}

/// One line a model, through the `points` of its fits.
fn by_model<T>(spec: &Results, fits: Vec<Trace<T>>, points: impl Fn(&[Trace<T>]) -> Vec<Point>) -> Vec<Series> {
    let by_model = grouped(fits, |(fit, _)| &fit.model).into_iter();
    by_model.map(|(model, fits)| Series::of_model(spec, model, Style::Line, points(&fits))).collect()
}

pub fn time(spec: &Results) -> Result<Option<Figure>> {
    let over_seeds = |fits: &[Trace<Elapsed>]| {
        let point = |index: usize| {
            let seconds: Vec<f64> =
                fits.iter().map(|(_, steps)| steps.get(index).map(|step| step.seconds)).collect::<Option<_>>()?;
            Some(Point { x: (index + 1) as f64, spread: deviation(&seconds), y: mean(seconds)?, ..Point::default() })
        };
        (0..TIMED_ITERATIONS).map_while(point).collect()
    };
    let steps = of_entries(spec)?;
    let charts =
        by_scenario(spec, &steps, &Axis::linear("accumulated seconds"), |fits| by_model(spec, fits, over_seeds));
    let points = || charts.iter().flat_map(|chart| &chart.series).flat_map(|series| &series.points);
    let last = points().map(|point| point.x).fold(0.0, f64::max);
    let band = if points().any(|point| point.spread.is_some()) { ", ± one standard deviation over seeds" } else { "" };
    let caption = format!("Accumulated time up to iteration {last}{band}.");
    Ok(Figure::of_charts(caption, "panel,model,iteration,seconds,spread", charts))
}

pub fn objective(spec: &Results) -> Result<Option<Figure>> {
    let mut steps = spec.details::<Step>()?;
    let curve =
        |fit: &[Step], unit: f64| Vec::from_iter(fit.iter().map(|step| (step.iteration as f64, step.objective / unit)));
    // Where a claim is about how a model's objective falls, its every fit is shown.
    let claims = spec.manifest.spec.papers.iter().flat_map(|paper| &paper.claims);
    let mut about = claims.filter(|claim| claim.test == Test::Monotone && claim.cells.spec.take(&[&spec.name]));
    if let Some(model) = about.find_map(|claim| claim.model.first()) {
        steps.retain(|(fit, _)| fit.model == *model);
        let line =
            |(fit, steps): Trace<Step>| Series::new(&format!("seed {}", fit.seed), Style::Line, curve(steps, 1.0));
        let y = Axis::linear("objective");
        let charts = by_scenario(spec, &steps, &y, |fits| fits.into_iter().map(line).collect());
        let caption = format!("The objective of {} after each iteration.", spec.proper_name(model));
        return Ok(Figure::of_charts(caption, "panel,fit,iteration,objective", charts));
    }
    steps.retain(|(fit, _)| spec.is_entry(&fit.model));
    let relative = |fits: &[Trace<Step>]| {
        let points = curve(&fits[0].1, fits[0].1[0].objective).into_iter().filter(|(_, y)| y.is_finite());
        points.map(|(x, y)| Point { x, y, ..Point::default() }).collect()
    };
    let charts =
        by_scenario(spec, &steps, &Axis::linear("objective ÷ its first value"), |fits| by_model(spec, fits, relative));
    let mut caption = "The objective after each iteration, for the first seed.".to_owned();
    if charts.iter().any(|chart| chart.series.len() > 1) {
        caption += " Each model has an objective of its own, so a lower curve is no better model.";
    }
    Ok(Figure::of_charts(caption, "panel,model,iteration,relative_objective", charts))
}
