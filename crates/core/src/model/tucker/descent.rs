//! The cores for fixed factors, by accelerated projected gradient steps (Beck and Teboulle's FISTA).
//!
//! ‖Z − G ×_j A⁽ʲ⁾‖²/2 has the gradient H G − N in G, with H = ⊗_j A⁽ʲ⁾ᵀA⁽ʲ⁾ and N = Z ×_j A⁽ʲ⁾ᵀ.

use itertools::izip;
use ndarray::{Array1, Array2, Axis};

use super::factors::Factors;
use super::target::{first_target, target};
use crate::solve::stop::{Ending, StopRule};
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::lane::{Arithmetic, Lane, Lanes, Operand, WIDTH, vectorised};
use crate::tensor::multiplier::Multiplier;
use crate::tensor::parallel;
use crate::tensor::precision::Real;

/// When [`converge`] stops, unless the settings say otherwise.
pub const CONVERGED: StopRule = StopRule { min_iterations: 0, max_iterations: 10_000, tolerance: 1e-6 };

/// A diagonal D that bounds H, so that no step of D⁻¹ times the gradient overshoots.
pub struct Descent<L: Lanes = Lane> {
    bounds: Vec<L::Number>,
    /// D⁻¹.
    lengths: Vec<L::Number>,
}

/// Products under D, for each sample of a tile, of the new core G′ and of its step S from the extrapolated point.
struct Progress<L> {
    /// ⟨G′, G′⟩
    size: L,
    /// ⟨S, S⟩, which is zero only at the optimum.
    step: L,
    /// ⟨S, G′ − G⟩, which is negative where the momentum led uphill.
    agreement: L,
}

impl<L: Lanes> Descent<L> {
    /// D holds the row sums of H, which is nonnegative. They suit columns of about equal length.
    pub fn new(factors: &Factors) -> Self {
        Self::from_modes(factors, |gram| gram.sum_axis(Axis(1)))
    }

    /// The steps that [`Self::new`] would take if the factors' columns had length 1.
    fn balanced(factors: &Factors) -> Self {
        Self::from_modes(factors, |gram| {
            let lengths = gram.diag().mapv(|square| square.sqrt().max(1e-150));
            gram.dot(&lengths.recip()) * lengths
        })
    }

    /// D is the Kronecker product of a `bound` on each mode's Gram matrix.
    fn from_modes(factors: &Factors, bound: impl Fn(&Array2<f64>) -> Array1<f64>) -> Self {
        let widen = |sums: Vec<f64>, rows: Array1<f64>| -> Vec<f64> {
            sums.iter().flat_map(|sum| rows.iter().map(move |row| sum * row)).collect()
        };
        let bounds = factors.grams.iter().map(bound).fold(vec![1.0], widen);
        let length = |bound: &f64| Real::narrow(bound.max(L::Number::either(1e-30, 1e-200)).recip());
        Self { lengths: bounds.iter().map(length).collect(), bounds: bounds.into_iter().map(Real::narrow).collect() }
    }

    /// `count` steps on a tile, for the `numerator` N. The momentum starts afresh, so the end is never worse
    /// than the start.
    pub fn steps(
        &self,
        count: usize,
        chain: &mut Chain<L>,
        cores: &mut [L],
        numerator: &[L],
        factors: &Factors<impl Multiplier<L::Number>>,
    ) {
        let (ranks, mut ahead) = (factors.ranks(), cores.to_vec());
        for step in 0..count {
            let curved = chain.replace(&ahead, &ranks, &factors.grams);
            self.advance::<false>(cores, &mut ahead, numerator, curved, L::from_fn(|_| step as f64));
        }
    }

    /// G′ = max(Y + D⁻¹(N − H Y), 0) for the point Y `ahead`, and then Y ← G′ + k/(k + 3)·(G′ − G) after a
    /// `streak` of k steps. `curved` is H Y. The result is zero unless it is `MEASURED`.
    fn advance<const MEASURED: bool>(
        &self,
        cores: &mut [L],
        ahead: &mut [L],
        numerator: &[L],
        curved: &[L],
        streak: L,
    ) -> Progress<L> {
        vectorised!(|simd| {
            let momentum = simd.over(streak, simd.plus(streak, simd.all(3.0)));
            let mut sums = Progress { size: L::ZERO, step: L::ZERO, agreement: L::ZERO };
            for (core, ahead, &linear, &curved, &length, &bound) in
                izip!(cores, ahead, numerator, curved, &self.lengths, &self.bounds)
            {
                let next = simd.larger(simd.fused(length.spread(simd), simd.minus(linear, curved), *ahead), L::ZERO);
                let moved = simd.minus(next, *core);
                if MEASURED {
                    let (bound, step) = (bound.spread(simd), simd.minus(next, *ahead));
                    sums.size = simd.fused(simd.times(bound, next), next, sums.size);
                    sums.step = simd.fused(simd.times(bound, step), step, sums.step);
                    sums.agreement = simd.fused(simd.times(bound, step), moved, sums.agreement);
                }
                (*core, *ahead) = (next, simd.fused(momentum, moved, next));
            }
            sums
        })
    }
}

/// Takes each of `cores` to the optimum for its sample: that of the Huber loss of width `delta` on the observed
/// entries, or without one, of the squared error of a complete sample.
///
/// A sample stops once its step is under `stop.tolerance` of its core, and restarts its momentum when that leads
/// uphill (O'Donoghue and Candès, 2015). Nothing passes between samples, so each gets the same bits in any batch.
/// The usual tolerance is too fine for single precision.
pub fn converge(samples: &Batch, cores: &mut Batch, factors: &Factors, delta: Option<f64>, stop: StopRule) -> Ending {
    let (descent, ranks) = (Descent::balanced(factors), factors.ranks());
    let tiles = samples.tiles().zip(cores.tiles_mut());
    let endings = parallel::map(tiles, |[first, second]: &mut [Chain; 2], (tile, results)| {
        let (mut cores, mut ahead, mut targets) = (results.to_vec(), results.to_vec(), tile.to_vec());
        let mut numerator = Vec::new();
        let (mut streak, mut going) = (Lane::ZERO, Vec::from_iter(0..WIDTH));
        for iteration in 1..=stop.max_iterations {
            if let Some(delta) = delta {
                target(first, &mut targets, tile, &ahead, factors, delta);
            }
            if delta.is_some() || iteration == 1 {
                first.apply(&targets, samples.shape(), &factors.transposed, |_| true).clone_into(&mut numerator);
            }
            let curved = second.replace(&ahead, &ranks, &factors.grams);
            let Progress { size, step, agreement } =
                descent.advance::<true>(&mut cores, &mut ahead, &numerator, curved, streak);
            streak = Lane(std::array::from_fn(|i| if agreement.0[i] < 0.0 { 0.0 } else { streak.0[i] + 1.0 }));
            for i in going.extract_if(.., |&mut i| step.0[i] <= stop.tolerance.powi(2) * size.0[i]) {
                copy_sample(results, &cores, i);
            }
            if going.is_empty() {
                return Ending::Converged;
            }
        }
        going.into_iter().for_each(|i| copy_sample(results, &cores, i));
        Ending::Capped
    });
    endings.into_iter().max().unwrap_or_default()
}

/// Cores from which to [`converge`] on `samples` with holes. What the observed entries leave open then stays
/// near a sample's mean, and not near zero.
pub fn start_for_holes(samples: &Batch, factors: &Factors) -> Batch {
    const STEPS: usize = 20;
    let (descent, mut cores) = (Descent::balanced(factors), Batch::zeros(samples.count(), &factors.ranks()));
    parallel::map(samples.tiles().zip(cores.tiles_mut()), |[first, second]: &mut [Chain; 2], (tile, cores)| {
        let filled = first_target(tile);
        let numerator = first.apply(&filled, samples.shape(), &factors.transposed, |_| true);
        descent.steps(STEPS, second, cores, numerator, factors);
    });
    cores
}

fn copy_sample(out: &mut [Lane], tile: &[Lane], index: usize) {
    out.iter_mut().zip(tile).for_each(|(out, lane)| out.0[index] = lane.0[index]);
}
