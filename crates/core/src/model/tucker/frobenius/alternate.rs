//! Algorithm 1: one update of the cores, then each factor in turn. Then the fit fills the holes, if there are any.

use std::time::Instant;

use super::cores;
use super::data::Data;
use super::norm::Norm;
use super::options::CoreSolver;
use super::update::{Solver, Updater};
use crate::error::Result;
use crate::model::kind::Summary;
use crate::model::tucker::descent::Descent;
use crate::model::tucker::factors::Factors;
use crate::model::tucker::point::{Point, Start};
use crate::model::tucker::state::State;
use crate::solve::quadratic::Route;
use crate::solve::stop::StopRule;
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::dense::largest;
use crate::tensor::lane::{Lane, Lanes, Single};
use crate::tensor::precision::{Precision, Real};

/// Accelerated steps on the cores in an iteration of [`CoreSolver::Gradient`].
const CORE_STEPS: usize = 10;
/// Single precision blurs a squared error by well under this share of its sample's squared norm.
const BLUR: f64 = 5e-7;

#[derive(Clone, Copy)]
pub struct Algorithm {
    pub norm: Norm,
    pub solver: Solver,
    pub core_solver: CoreSolver,
    pub stop: StopRule,
    pub precision: Precision,
}

/// What carries over from single precision to double.
struct Course {
    summary: Summary,
    /// The objectives in the solvers' unit, where they neither overflow nor vanish.
    scaled: Vec<f64>,
    updaters: Vec<Updater>,
    started: Instant,
}

impl Algorithm {
    /// Least squares by HALS.
    pub fn hals(stop: StopRule, precision: Precision) -> Self {
        Self { norm: Norm::L2, solver: Solver::Hals, core_solver: CoreSolver::Gradient, stop, precision }
    }

    /// A fit in single precision goes on in double once single cannot measure its progress, or hold its numbers.
    pub fn run(self, data: &Data, mut start: Start) -> Result<(Point, Summary)> {
        let rank = start.ranks();
        self.solver.check(data.source.shape()[0], &data.source.shape()[1..], &rank)?;
        let updaters = vec![Updater::new(self.norm, self.solver); rank.len()];
        let summary = Summary { rank, ..Summary::default() };
        let mut course = Course { summary, scaled: Vec::new(), updaters, started: Instant::now() };
        if self.precision == Precision::Single && data.suits_single && start.suits_single() {
            let point = self.iterate::<Single>(data, start, &mut course)?;
            if self.stop.reached(&course.scaled) {
                return Ok((point, course.summary));
            }
            start = Start::Given(point);
        }
        Ok((self.iterate::<Lane>(data, start, &mut course)?, course.summary))
    }

    fn state<L: Lanes>(self, samples: Batch<L>, holed: Option<&Batch<L>>, start: Start) -> State<L> {
        let is_fit = matches!(start, Start::Given(_));
        // From random cores, the first exact steps would zero whole columns.
        let mut state = State::starting(samples, start, self.core_solver == CoreSolver::Gradient);
        if self.norm == Norm::L2 {
            state.pool_errors();
        }
        if let Some(holed) = holed.filter(|_| is_fit) {
            state.impute(holed);
        }
        state
    }

    fn iterate<L: Lanes>(self, data: &Data, start: Start, course: &mut Course) -> Result<Point> {
        let Course { summary, scaled, updaters, started } = course;
        let (samples, holed) = data.packed::<L>()?;
        let mut state = self.state(samples, holed.as_ref(), start);
        let energy: f64 = state.errors.constants().iter().sum();
        let negligible = self.norm.negligible(&state.samples.squared_norms());
        while !self.stop.reached(scaled) {
            let descent = (self.core_solver == CoreSolver::Gradient).then(|| {
                (0..updaters.len()).for_each(|mode| state.normalise(mode));
                Descent::new(&state.factors)
            });
            let step = |chain: &mut Chain<L>, cores: &mut _, numerator: &_, factors: &Factors<_>| match &descent {
                Some(descent) => descent.steps(CORE_STEPS, chain, cores, numerator, factors),
                None => cores::step(chain, cores, numerator, factors),
            };
            let (mut errors, mut dropped) = (Vec::new(), Vec::new());
            for (mode, updater) in updaters.iter_mut().enumerate() {
                state.form_subproblem(mode, (mode == 0).then_some(&step));
                let update = updater.solve(&state, mode)?;
                summary.updates += usize::from(self.solver.is_exact());
                summary.fallbacks += usize::from(update.route == Route::Fallback);
                state.factors.set(mode, update.factor);
                errors = update.errors;
                dropped.extend(update.dropped.map(|errors| self.norm.objective(&errors, data.unit)));
            }
            let mut errors = holed.as_ref().map_or(errors, |holed| state.impute(holed));
            let is_single = L::Number::PRECISION == Precision::Single;
            let is_blurred = is_single && self.is_blurred(&errors, energy, scaled.last());
            if is_blurred && holed.is_none() {
                (errors, dropped) = (state.residual_errors(), Vec::new());
            }
            let objective = self.norm.objective(&errors, data.unit);
            scaled.push(self.norm.objective(&errors, 1.0));
            summary.objective.push(objective);
            summary.proposed.push(objective.max(largest(&dropped)));
            summary.elapsed.push(started.elapsed().as_secs_f64());
            // Gradient steps do reach an exact fit, whose further changes are rounding.
            let is_exact = descent.is_some() && self.stop.tolerance > 0.0 && scaled.last() <= Some(&negligible);
            if is_exact || is_blurred || (is_single && !state.factors.suit_single()) {
                break;
            }
        }
        summary.ending = self.stop.ending_above(scaled, negligible);
        drop(holed);
        Ok(state.into_point())
    }

    /// Whether the gain since the objective `before`, or all that is left, is within the rounding of single precision.
    /// The samples have these squared `errors`, and squared norms that sum to `energy`.
    fn is_blurred(self, errors: &[f64], energy: f64, before: Option<&f64>) -> bool {
        let shift = BLUR * energy / errors.len() as f64;
        let now = self.norm.objective(errors, 1.0);
        let blur = self.norm.objective(&errors.iter().map(|error| error + shift).collect::<Vec<_>>(), 1.0) - now;
        let gain = before.map_or(now, |before| now.min(before - now));
        gain <= blur
    }
}
