//! The least-squares target that stands in for a sample with holes or outliers.
//!
//! For a sample X and its fit L, the target is Z = L + clip(X − L, ±δ) where X is observed, and L where it is not.
//! Up to a constant, ‖Z − ·‖²/2 lies above the Huber loss on the observed entries and touches it at L, so whatever
//! brings the fit nearer to Z lowers that loss. An infinite δ gives the squared error, and EM for missing entries.

use super::factors::Factors;
use crate::model::holes::observed_mean;
use crate::tensor::batch::Chain;
use crate::tensor::lane::{Arithmetic, Lanes, vectorised};
use crate::tensor::multiplier::Multiplier;

/// What a fit leaves of each sample of a tile.
pub struct Misfit<L> {
    /// Σ r²/2, or δ|r| − δ²/2 where |r| > δ, for the observed r = X − L.
    pub huber: L,
    /// The number of terms in that sum.
    pub observed: L,
}

/// `out` ← Z, for a tile of `samples` and L = `cores` ×_j A⁽ʲ⁾.
pub fn target<L: Lanes>(
    chain: &mut Chain<L>,
    out: &mut [L],
    samples: &[L],
    cores: &[L],
    factors: &Factors<impl Multiplier<L::Number>>,
    delta: f64,
) -> Misfit<L> {
    let fitted = chain.apply(cores, &factors.ranks(), &factors.plain, |_| true);
    vectorised!(|simd| {
        let (high, low, half, one) = (simd.all(delta), simd.all(-delta), simd.all(-0.5), simd.all(1.0));
        let (mut huber, mut observed) = (L::ZERO, L::ZERO);
        for ((out, &sample), &fitted) in out.iter_mut().zip(samples).zip(fitted) {
            let residual = simd.masked(sample, simd.minus(sample, fitted));
            let clipped = simd.smaller(simd.larger(residual, low), high);
            *out = simd.plus(fitted, clipped);
            huber = simd.fused(clipped, simd.fused(half, clipped, residual), huber);
            observed = simd.plus(observed, simd.masked(sample, one));
        }
        Misfit { huber, observed }
    })
}

/// The target before there is a fit: a tile of `samples`, each with its own mean in its holes.
pub fn first_target<L: Lanes>(samples: &[L]) -> Vec<L> {
    let mut filled = samples.to_vec();
    for index in 0..L::WIDTH {
        let mean = observed_mean(samples.iter().map(|lane| lane.get(index))).unwrap_or(0.0);
        filled.iter_mut().filter(|lane| lane.get(index).is_nan()).for_each(|lane| lane.set(index, mean));
    }
    filled
}
