//! The three models of Chen, Guan, Li and Zhou. Each minimises a norm of the vector of the samples'
//! Frobenius errors, by their Algorithm 1.

mod alternate;
pub mod cores;
mod data;
mod norm;
mod options;
pub mod spectral;
mod stall;
pub mod update;

use ndarray::ArrayViewD;
use schemars::Schema;

use super::decomposition::fitted;
use super::factors::Factors;
use super::point::{Point, Start};
use super::ranks::{self, Ranks};
use crate::error::Result;
use crate::model::cone::Origin;
use crate::model::iterations::EncodingStop;
use crate::model::kind::{Ability, Arrays, Cost, Fit, Fitted, Kind};
use crate::model::source::Source;
use crate::settings::{self, Settings, require};
use crate::solve::stop::{Ending, StopRule};
use crate::tensor::dense::largest;
use crate::text::counted;
use alternate::Algorithm;
use cores::LeastSquares;
use data::Data;
pub use norm::Norm;
use options::{CoreSolver, Options};
use update::Solver;

/// A core that Eq. 8 takes over from HALS has no entry under this share of its largest, since a zero would stay.
const LIFT: f64 = 1e-4;

/// Encoding `together` may take at least so many iterations.
const LEAST_ENCODING: usize = 200;
/// The fit by HALS from which another begins. Its small steps on all the columns lead away from a saddle.
const SHORT_FIT: StopRule = StopRule { min_iterations: 50, max_iterations: 500, tolerance: 1e-5 };

struct Frobenius {
    algorithm: Algorithm,
    encoding: EncodingStop,
    options: Options,
}

pub fn build(norm: Norm, given: &Settings) -> Result<Box<dyn Kind>> {
    let mut options: Options = settings::parse(given)?;
    options.estimate.check()?;
    require(options.max_iterations >= 1, "max_iterations", "at least 1")?;
    require(options.tolerance >= 0.0, "tolerance", "0 or more")?;
    let solver = *options.solver.get_or_insert(Solver::default_for(norm));
    require(solver.is_exact() || norm == Norm::L2, "solver", "`structured` or `clarabel` for this model")?;
    let core_solver = match solver {
        Solver::Multiplicative => CoreSolver::Multiplicative,
        Solver::Hals => CoreSolver::Gradient,
        Solver::Structured | Solver::Clarabel => options.core_solver,
    };
    let encoding = EncodingStop::new(options.encoding_tolerance, options.encoding_iterations)?;
    let algorithm = Algorithm { norm, solver, core_solver, stop: options.stop_rule(), precision: options.precision };
    Ok(Box::new(Frobenius { algorithm, encoding, options }))
}

impl Frobenius {
    /// Encoding starts afresh, so it keeps its usual length even where the fit was cut short.
    fn encoder(&self) -> LeastSquares {
        let Algorithm { norm, stop, precision, .. } = self.algorithm;
        let max_iterations = stop.max_iterations.max(LEAST_ENCODING);
        let together = self.encoding.or(StopRule { max_iterations, ..stop });
        LeastSquares { norm, together, alone: self.encoding, splits: self.options.splitting, precision }
    }

    fn fit_data(&self, data: &Data, start: Start) -> Result<Fit> {
        let (Point { cores, factors }, summary) = self.algorithm.run(data, start)?;
        Ok(Fit { model: fitted(factors, self.options.features, self.encoder()), codes: cores * data.unit, summary })
    }

    /// A fit that starts where HALS ends.
    fn fit_after_hals(&self, data: &Data, start: Start) -> Result<Fit> {
        let (mut point, _) = Algorithm::hals(SHORT_FIT, self.algorithm.precision).run(data, start)?;
        if self.algorithm.core_solver == CoreSolver::Multiplicative {
            point.lift(LIFT);
        }
        self.fit_data(data, Start::Given(point))
    }
}

impl settings::Configured for Frobenius {
    fn settings(&self) -> Settings {
        settings::resolved(&self.options)
    }

    fn schema(&self) -> Schema {
        settings::schema::<Options>()
    }
}

impl Kind for Frobenius {
    fn version(&self) -> u32 {
        5
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        ranks::check(self.options.rank.as_ref(), &shape[1..])
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank, Ability::Mask, Ability::Nonnegative]
    }

    /// The structured solvers hold no more than a few copies of the samples.
    fn cost(&self, count: usize, length: usize) -> Cost {
        if self.algorithm.norm == Norm::L2 {
            return Cost::default();
        }
        let rank = self.options.rank.as_ref().map_or(length.isqrt() / 2, Ranks::largest);
        Cost { numbers: self.algorithm.solver.numbers(count, length, rank), ..Cost::time(6.0, 0.5) }
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        self.options.estimate.sides(&samples)
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        self.fit_source(&samples, seed)
    }

    fn fit_source(&self, source: &dyn Source, seed: u64) -> Result<Fit> {
        let data = Data::new(source)?;
        let ranks = match &self.options.rank {
            Some(ranks) => ranks.of(&source.shape()[1..])?,
            None => self.options.estimate.sides(source)?,
        };
        if self.options.start == Origin::Svd {
            self.algorithm.solver.check(source.shape()[0], &source.shape()[1..], &ranks)?;
            let start = Start::Given(spectral::start(&data, &ranks, seed, self.algorithm.precision)?);
            return match self.algorithm.solver {
                Solver::Hals => self.fit_data(&data, start),
                Solver::Multiplicative | Solver::Structured | Solver::Clarabel => self.fit_after_hals(&data, start),
            };
        }
        let mut fit = self.fit_data(&data, Start::Random { ranks: ranks.clone(), seed })?;
        let was_cut_short = fit.summary.objective.len() <= self.options.min_iterations;
        let has_converged = fit.summary.ending == Ending::Converged;
        if was_cut_short || !(self.options.retry || has_converged) {
            return Ok(fit);
        }
        // Holes hide a stall from the check.
        let stall = if data.has_holes { None } else { stall::warning(source, &fit, "set `start = \"svd\"`")? };
        if self.options.retry && (stall.is_some() || data.has_holes) {
            let second = self.fit_after_hals(&data, Start::Random { ranks, seed: seed.wrapping_add(1) })?;
            return Ok(if second.summary.objective.last() < fit.summary.objective.last() { second } else { fit });
        }
        fit.summary.warnings.extend(stall);
        Ok(fit)
    }

    fn fit_from(&self, samples: ArrayViewD<f64>, _: u64, start: Arrays) -> Result<Fit> {
        let data = Data::new(&samples)?;
        let mut point = Point::given(samples.shape(), data.unit, start, self.options.rank.as_ref())?;
        let pairs = point.cores.outer_iter().zip(samples.outer_iter());
        let zeros = pairs.filter(|(core, sample)| largest(core) == 0.0 && largest(sample) > 0.0).count();
        point.lift(0.0);
        let mut fit = self.fit_data(&data, if zeros == 0 { Start::Given(point) } else { Start::Rough(point) })?;
        if zeros > 0 {
            let cores = counted(zeros, "core", "cores");
            fit.summary.warnings.push(format!("the start has {cores} of zeros, which would stay zero; ones were used"));
        }
        if !data.has_holes && fit.summary.ending == Ending::Converged {
            let stall = stall::warning(&samples, &fit, "leave the start out, or try another")?;
            fit.summary.warnings.extend(stall);
        }
        Ok(fit)
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        ranks::check(None, sample_shape)?;
        Ok(fitted(Factors::take(&mut arrays, sample_shape)?, self.options.features, self.encoder()))
    }
}
