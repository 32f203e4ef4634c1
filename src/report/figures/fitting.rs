//! Figures of single fits: Figs. 2, 3 and 4 of the ℓ∞ Tucker paper, for any spec that records what they need.

use serde::Deserialize;

use super::Figure;
use super::axis::Axis;
use super::chart::{Chart, Point, Series, Style};
use crate::error::Result;
use crate::report::results::{Results, Step};
use crate::report::stats::{deviation, mean};
use crate::report::table::grouped;

/// The spec of the paper's Figs. 3 and 4.
pub const CONVERGENCE_SPEC: &str = "figure3-4-convergence";
/// How many iterations the paper's Fig. 3 times.
pub const TIMED_ITERATIONS: usize = 50;

/// A row of `embedding.csv`.
#[derive(Deserialize)]
struct Placed {
    dataset: String,
    noise: String,
    model: String,
    seed: u64,
    class: String,
    x: f64,
    y: f64,
}

pub fn embedding(spec: &Results) -> Result<Option<Figure>> {
    let points: Vec<Placed> = spec.details("embedding.csv")?;
    let fits = grouped(&points, |point| (&point.dataset, &point.noise, &point.model));
    let charts = fits.into_iter().map(|((dataset, noise, model), points)| {
        let mut classes = grouped(points.iter().filter(|point| point.seed == points[0].seed), |point| &point.class);
        classes.sort_by(|(left, _), (right, _)| natord::compare(left, right));
        let series = classes
            .iter()
            .map(|(class, points)| Series::new(class, Style::Dots, points.iter().map(|point| (point.x, point.y))));
        let title = format!("{}: {dataset}, {}", spec.label(model), spec.label(noise));
        Chart::new(title, Axis::linear("t-SNE 1"), Axis::linear("t-SNE 2"), series.collect())
    });
    let caption = "t-SNE of each model's test features for the first seed, coloured by class, as in Fig. 2 of the ℓ∞ Tucker paper.";
    Ok(Figure::of_charts(caption, "panel,class,x,y", charts.collect()))
}

/// One chart for each dataset and noise pattern.
fn by_scenario(spec: &Results, steps: &[Step], y: &Axis, series: impl Fn(Vec<&[Step]>) -> Vec<Series>) -> Vec<Chart> {
    let scenarios = grouped(Step::fits(steps), |fit| (&fit[0].dataset, &fit[0].noise));
    let chart = |((dataset, noise), fits): ((&String, &String), _)| {
        Chart::new(format!("{dataset}, {}", spec.label(noise)), Axis::linear("iteration"), y.clone(), series(fits))
    };
    scenarios.into_iter().map(chart).collect()
}

/// One line a model, through the `points` of its fits.
fn by_model(spec: &Results, fits: Vec<&[Step]>, points: impl Fn(&[&[Step]]) -> Vec<Point>) -> Vec<Series> {
    let series = grouped(fits, |fit| &fit[0].model).into_iter().map(|(model, fits)| Series {
        name: spec.label(model).to_owned(),
        style: Style::Line,
        colour: spec.model_position(model),
        points: points(&fits),
    });
    series.collect()
}

pub fn time(spec: &Results) -> Result<Option<Figure>> {
    let over_seeds = |fits: &[&[Step]]| {
        let point = |index: usize| {
            let seconds: Vec<f64> =
                fits.iter().map(|fit| fit.get(index).map(|step| step.value)).collect::<Option<_>>()?;
            Some(Point { x: (index + 1) as f64, spread: deviation(&seconds), y: mean(seconds)?, ..Point::default() })
        };
        (0..TIMED_ITERATIONS).map_while(point).collect()
    };
    let steps = spec.details("iteration-times.csv")?;
    let charts =
        by_scenario(spec, &steps, &Axis::linear("accumulated seconds"), |fits| by_model(spec, fits, over_seeds));
    let caption = format!(
        "Accumulated time over the first {TIMED_ITERATIONS} iterations, ± one standard deviation over seeds, as in Fig. 3 of \
         the ℓ∞ Tucker paper."
    );
    Ok(Figure::of_charts(caption, "panel,model,iteration,seconds,spread", charts))
}

pub fn objective(spec: &Results) -> Result<Option<Figure>> {
    let mut steps: Vec<Step> = spec.details("objective.csv")?;
    let curve =
        |fit: &[Step], unit: f64| Vec::from_iter(fit.iter().map(|step| (step.iteration as f64, step.value / unit)));
    if spec.name == CONVERGENCE_SPEC {
        steps.retain(|step| step.model == "linf");
        let line = |fit: &[Step]| Series::new(&format!("seed {}", fit[0].seed), Style::Line, curve(fit, 1.0));
        let y = Axis::linear("ℓ∞ objective: the worst image's error");
        let charts = by_scenario(spec, &steps, &y, |fits| fits.into_iter().map(line).collect());
        let caption = "The ℓ∞ objective after each iteration, as in Fig. 4 of the ℓ∞ Tucker paper.";
        return Ok(Figure::of_charts(caption, "panel,fit,iteration,objective", charts));
    }
    let relative = |fits: &[&[Step]]| {
        let points = curve(fits[0], fits[0][0].value).into_iter().filter(|(_, y)| y.is_finite());
        points.map(|(x, y)| Point { x, y, ..Point::default() }).collect()
    };
    let charts =
        by_scenario(spec, &steps, &Axis::linear("objective ÷ its first value"), |fits| by_model(spec, fits, relative));
    let caption = "Each model's own objective after each iteration, for the first seed. The models minimise different \
                   things, so a lower curve is no better model.";
    Ok(Figure::of_charts(caption, "panel,model,iteration,relative_objective", charts))
}
