//! One factor update, by the solver that the settings name.

use ndarray::{Array2, ArrayView2, Zip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cores::FLUSH;
use super::norm::Norm;
use crate::error::{Error, Result};
use crate::model::tucker::state::State;
use crate::solve::cone::{self, Cone, Goal};
use crate::solve::minimax::{Exact, Minimax};
use crate::solve::quadratic::{Quadratic, Route, Update, floored};
use crate::solve::{nnls, reweight};
use crate::tensor::batch::Batch;
use crate::tensor::dense::product;
use crate::tensor::lane::Lanes;
use crate::tensor::rank::unfold;

/// The authors' guard on the denominator of the ℓ2 factor update.
const GUARD: f64 = 1e-10;
/// Sweeps over the columns in a HALS update. They are cheap beside forming the subproblem.
const SWEEPS: usize = 5;
/// The most entries in a printed cone program. One of this size needs about 4 GB.
const LARGEST_PROGRAM: usize = 40_000_000;

/// How a factor is updated.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// One multiplicative step, which only the ℓ2 model has.
    Multiplicative,
    /// Coordinate descent on the columns, with accelerated steps on the cores. Only the ℓ2 model has it.
    Hals,
    /// To optimality, by this crate's own solvers.
    #[serde(alias = "exact")]
    #[schemars(transform = crate::settings::also_called("exact"))]
    Structured,
    /// To optimality, as the cone program that the paper prints.
    Clarabel,
}

impl Solver {
    pub fn default_for(norm: Norm) -> Self {
        if norm == Norm::L2 { Self::Hals } else { Self::Structured }
    }

    /// Whether it solves an update to optimality.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Structured | Self::Clarabel)
    }

    /// The numbers that Clarabel holds for a printed program on `count` samples of `length` values, at this rank.
    pub fn numbers(self, count: usize, length: usize, rank: usize) -> f64 {
        const FOR_EACH_ENTRY: f64 = 18.0;
        let entries = count.saturating_mul(length).saturating_mul(rank).min(LARGEST_PROGRAM);
        if self == Self::Clarabel { FOR_EACH_ENTRY * entries as f64 } else { 0.0 }
    }

    /// Refuses a printed program that would exhaust the memory.
    pub fn check(self, count: usize, sample_shape: &[usize], ranks: &[usize]) -> Result<()> {
        let entries = count * sample_shape.iter().product::<usize>() * ranks.iter().max().unwrap_or(&1);
        if self == Self::Clarabel && entries > LARGEST_PROGRAM {
            let remedy = "leave `solver` out, which reaches the same optimum, or use fewer samples or a lower rank";
            let message =
                format!("the cone program has {entries} entries, past the limit of {LARGEST_PROGRAM}; {remedy}");
            return Err(Error::setting("solver", message));
        }
        Ok(())
    }
}

/// Updates one factor, iteration after iteration.
#[derive(Clone)]
pub struct Updater {
    norm: Norm,
    solver: Solver,
    minimax: Minimax,
}

impl Updater {
    pub fn new(norm: Norm, solver: Solver) -> Self {
        Self { norm, solver, minimax: Minimax::default() }
    }

    /// The next factor `mode`, whose subproblem `state` has just formed. It is never worse than the last.
    pub fn solve<L: Lanes>(&mut self, state: &State<L>, mode: usize) -> Result<Update> {
        let (errors, start) = (&state.errors, state.factors.plain[mode].view());
        let at = |factor: Array2<f64>, route| Update::new(errors, factor, route);
        let (factor, route) = match (self.solver, self.norm) {
            (Solver::Multiplicative, _) => return Ok(at(multiplied(&errors.total(), start), Route::Direct)),
            (Solver::Hals, _) => return Ok(at(floored(swept(&errors.total(), start)), Route::Direct)),
            (Solver::Structured, Norm::Linf) => {
                return self.minimax.minimise(Exact::new(errors, &|samples| state.exact(mode, samples)), start);
            }
            (Solver::Structured, Norm::L1) => return reweight::minimise(errors, start),
            (Solver::Structured, Norm::L2) => nnls::minimise(&errors.total(), start, errors.precision)?,
            (Solver::Clarabel, Norm::Linf) => (cone::minimise(&printed(state, mode), Goal::Largest)?, Route::Direct),
            (Solver::Clarabel, Norm::L1) => (cone::minimise(&printed(state, mode), Goal::Sum)?, Route::Direct),
            (Solver::Clarabel, Norm::L2) => {
                (cone::minimise(&[Cone::compressed(&errors.total())], Goal::Largest)?, Route::Direct)
            }
        };
        let (old, new) = (at(start.to_owned(), route), at(floored(factor), route));
        let improved = self.norm.objective(&new.errors, 1.0) < self.norm.objective(&old.errors, 1.0);
        Ok(if improved { new } else { Update { dropped: Some(new.errors), ..old } })
    }
}

/// A ∘ P / (A Q + guard).
fn multiplied(total: &Quadratic, factor: ArrayView2<f64>) -> Array2<f64> {
    let denominator = product(factor, total.gram.view());
    Zip::from(factor)
        .and(&total.linear)
        .and(&denominator)
        .map_collect(|entry, above, below| entry * above / (below + GUARD) + FLUSH - FLUSH)
}

/// a_k ← max(a_k + (p_k − A q_k)/Q_kk, 0) for each column k in turn, which is its optimum while the others stay:
/// the hierarchical alternating least squares of Cichocki and Phan (2009).
fn swept(total: &Quadratic, start: ArrayView2<f64>) -> Array2<f64> {
    let mut factor = start.to_owned();
    for (mut row, linear) in factor.outer_iter_mut().zip(total.linear.outer_iter()) {
        for _ in 0..SWEEPS {
            for (k, gram) in total.gram.outer_iter().enumerate().filter(|(k, gram)| gram[*k] > 1e-200) {
                row[k] = (row[k] + (linear[k] - gram.dot(&row)) / gram[k]).max(0.0);
            }
        }
    }
    factor
}

/// The cones of Eq. 10: for each sample, ‖X_(j) − A · G_(j) A^(\j)ᵀ‖.
fn printed<L: Lanes>(state: &State<L>, mode: usize) -> Vec<Cone> {
    let unfoldings = |batch: &Batch| -> Vec<Array2<f64>> {
        let unfolded = |row: ndarray::ArrayView1<f64>| {
            unfold(row.into_shape_with_order(batch.shape()).expect("a row is one whole tensor"), mode)
        };
        batch.unpack(1.0).outer_iter().map(unfolded).collect()
    };
    let [samples, cores]: [Batch; 2] =
        [&state.samples, &state.cores].map(|batch| Batch::pack(batch.unpack(1.0).view(), batch.shape(), 1.0));
    let designs = unfoldings(&cores.multiplied(&state.factors.plain, |other| other != mode));
    designs.into_iter().zip(unfoldings(&samples)).map(|(design, target)| Cone::printed(design, target)).collect()
}
