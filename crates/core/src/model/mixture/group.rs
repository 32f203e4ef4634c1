//! One iteration on a tile of samples.
//!
//! The inliers' residuals, divided by their share ρ of all entries, make a *target* Y = P + W∘(X − P)/ρ, which is the
//! clean sample plus nearly white noise. The prior smooths it to the fit L. Taking each entry's own part h·Y out
//! again gives the next prediction P = (L − h·Y)/(1 − h), by which no outlier can vouch for itself.

use itertools::izip;
use ndarray::ArrayView2;

use super::noise::Range;
use super::smoother::Smoother;
use super::start::Start;
use super::weigh::{Observed, residual};
use crate::tensor::batch::Chain;
use crate::tensor::lane::{Arithmetic, Lanes, vectorised};
use crate::tensor::precision::Real;

/// How far a prediction moves towards the next.
const STEP: f64 = 0.8;
/// Bounds on h and ρ, which keep those divisions stable.
const LARGEST_LEVERAGE: f64 = 0.7;
const LEAST_INLIERS: f64 = 0.02;
/// No residual pulls harder than one of this many scales.
const REACH: f64 = 6.0;

/// The samples of a tile.
pub struct Group<L> {
    pub count: usize,
    pub observed: Observed<L>,
    pub predicted: Vec<L>,
    pub targets: Vec<L>,
    cores: Vec<L>,
    fitted: Vec<L>,
    /// The variance of each target's noise.
    pub noise: L,
    /// The mean h of each sample.
    leverage: L,
}

impl<L: Lanes> Group<L> {
    pub fn new(values: ArrayView2<f64>, range: Range, start: &Start) -> Self {
        let predicted: Vec<_> = start.typical.iter().map(|&value| L::from_fn(|_| value)).collect();
        Self {
            count: values.nrows(),
            observed: Observed::new(values, range, start.variance),
            targets: predicted.clone(),
            cores: Vec::new(),
            fitted: predicted.clone(),
            predicted,
            noise: L::from_fn(|_| 1.0),
            leverage: L::ZERO,
        }
    }

    /// The inliers' scale in each sample.
    pub fn scales(&self) -> impl Iterator<Item = f64> {
        self.observed.variance.values().take(self.count).map(f64::sqrt)
    }

    /// Sets the targets from the weights, and the variance of their noise.
    pub fn aim(&mut self) {
        let (Observed { values, weights, variance, spreads, .. }, size) = (&self.observed, self.targets.len() as f64);
        self.noise = vectorised!(|simd| {
            let (size, reach) = (simd.all(size), simd.times(simd.all(REACH), simd.root(*variance)));
            let (mut inliers, mut squares) = (L::ZERO, L::ZERO);
            for &weights in weights {
                inliers = simd.plus(inliers, weights);
            }
            let stretch = simd.over(size, simd.larger(inliers, simd.times(size, simd.all(LEAST_INLIERS))));
            for (targets, &values, &predicted, &weights, &spread) in
                izip!(&mut self.targets, values, &self.predicted, weights, spreads)
            {
                let reach = simd.times(reach, spread);
                let bounded =
                    simd.larger(simd.smaller(residual(simd, values, predicted), reach), simd.minus(L::ZERO, reach));
                let pull = simd.times(simd.times(stretch, weights), bounded);
                (*targets, squares) = (simd.plus(predicted, pull), simd.fused(pull, pull, squares));
            }
            let noise = simd.times(simd.minus(simd.all(1.0), self.leverage), simd.over(squares, size));
            simd.larger(noise, simd.all(L::Number::either(1e-30, 1e-100)))
        });
    }

    /// Fits the targets, and predicts each entry from the others.
    pub fn predict(&mut self, smoother: &Smoother<L>, chain: &mut Chain<L>) {
        let leverage = smoother.smooth(&self.targets, self.noise, &mut self.cores, &mut self.fitted, chain);
        self.leverage = L::from_fn(|sample| leverage.get(sample).min(LARGEST_LEVERAGE));
        let entries = izip!(&mut self.predicted, &self.targets, &self.fitted, &smoother.subspace.leverage);
        vectorised!(|simd| for (predicted, &target, &fitted, &multiple) in entries {
            let own = simd.smaller(simd.times(self.leverage, simd.all(multiple)), simd.all(LARGEST_LEVERAGE));
            let next = simd.over(simd.minus(fitted, simd.times(own, target)), simd.minus(simd.all(1.0), own));
            *predicted = simd.fused(simd.all(STEP), simd.minus(next, *predicted), *predicted);
        });
    }

    pub fn core(&self, sample: usize) -> Vec<f64> {
        self.cores.iter().map(|lane| lane.get(sample)).collect()
    }

    /// Each value of `sample`, with its weight.
    fn weighed(&self, sample: usize) -> impl Iterator<Item = (f64, f64)> {
        izip!(&self.observed.values, &self.observed.weights)
            .map(move |(value, weight)| (value.get(sample), weight.get(sample)))
    }

    /// L + W∘(X − L); if it `denoises`, less the dense noise in X − L. That costs accuracy, as detail goes with the
    /// noise. Where L is used, it stays within the values that occur.
    pub fn repaired(&self, sample: usize, denoises: bool) -> Vec<f64> {
        let kept = if denoises { self.observed.detail.get(sample) } else { 1.0 };
        let highest = self.weighed(sample).fold(1.0, |most: f64, (value, _)| most.max(value));
        let repair = |((value, weight), fitted): ((f64, f64), &L)| {
            let fitted = fitted.get(sample).clamp(0.0, highest);
            if value.is_nan() { fitted } else { fitted + kept * weight * (value - fitted) }
        };
        self.weighed(sample).zip(&self.fitted).map(repair).collect()
    }

    /// 1 − W, or 0 where there is no value.
    pub fn outliers(&self, sample: usize) -> Vec<f64> {
        self.weighed(sample).map(|(value, weight)| if value.is_nan() { 0.0 } else { 1.0 - weight }).collect()
    }
}
