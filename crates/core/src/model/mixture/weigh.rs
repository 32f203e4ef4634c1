//! The E step, for the samples of a tile side by side: each entry's chance of being an inlier.

use std::f64::consts::FRAC_PI_2;

use itertools::izip;
use ndarray::{ArrayView2, s};
use pulp::Simd;

use super::noise::{BINS, LAW, LEVELS, Noise, Place, Range, Tally};
use crate::tensor::lane::{Arithmetic, Lanes, flat, flat_mut, vectorised};
use crate::tensor::precision::Real;

/// The share of outliers in a sample: at the start, at the least and at the most.
const FIRST_SHARE: f64 = 0.25;
const LEAST_SHARE: f64 = 1e-4;
const LARGEST_SHARE: f64 = 0.97;
/// Taken off the share at each update, so that a clean sample's sharpest details do not pass for outliers.
const DOUBT: f64 = 0.002;
/// In a share, an entry counts (1 − W)(1 − c·W), with this c inside the range and at an end. Under dense noise every
/// outlier is doubtful, so their share dies away.
const AMBIGUITY: [f64; 2] = [0.25, 0.35];
/// How many entries' worth the laws of all samples count in those of one.
const SHARED: f64 = 10.0;
/// The ratio (mean |r|)² / mean r², over that of a Gaussian, up to which residuals are detail, and from which noise.
const DETAIL_TO_NOISE: [f64; 2] = [0.8, 0.95];

/// `value` as the E step sees it. In single precision, no stray counts as larger than 1e9.
pub fn rounded<T: Real>(value: f64) -> f64 {
    let most = T::either(1e9, f64::INFINITY);
    T::narrow(if value > most { most } else { value }).widen()
}

/// The entries of a tile, and what is known of the noise of each of its samples.
pub struct Observed<L> {
    /// X, with NaN for a missing entry and for the tile's padding.
    pub values: Vec<L>,
    /// Each value's [`Range::bin`].
    bins: Vec<u8>,
    /// W, each entry's chance of being an inlier. It is 0 where there is no value.
    pub weights: Vec<L>,
    /// The share of the entries that are outliers at each [`Place`].
    pub shares: [L; 3],
    /// s².
    pub variance: L,
    /// Each entry's scale, as a multiple of s.
    pub spreads: Vec<L>,
    /// How much of an inlier's residual is detail, and not dense noise.
    pub detail: L,
}

impl<L: Lanes> Observed<L> {
    pub fn new(samples: ArrayView2<f64>, range: Range, variance: f64) -> Self {
        let mut values = vec![L::from_fn(|_| f64::NAN); samples.ncols()];
        for (i, sample) in samples.outer_iter().enumerate() {
            values.iter_mut().zip(sample).for_each(|(lane, &value)| lane.set(i, rounded::<L::Number>(value)));
        }
        Self {
            bins: flat(&values).iter().map(|value| range.bin(value.widen()) as u8).collect(),
            weights: vec![L::ZERO; values.len()],
            spreads: vec![L::ZERO; values.len()],
            values,
            shares: [L::from_fn(|_| FIRST_SHARE / 3.0); 3],
            variance: L::from_fn(|_| variance),
            detail: L::ZERO,
        }
    }
}

/// Scratch memory, with a number for each entry of a tile.
pub struct Scratch<L> {
    /// The likelihood as an inlier, and as an outlier at its place.
    inlier: Vec<L>,
    outlier: Vec<L>,
    /// [`Noise::evidence`], or 0 where there is no value.
    evidence: Vec<L>,
    /// r² times its weight under Student's law.
    squares: Vec<L>,
    levels: Vec<u8>,
}

impl<L> Default for Scratch<L> {
    fn default() -> Self {
        Self { inlier: Vec::new(), outlier: Vec::new(), evidence: Vec::new(), squares: Vec::new(), levels: Vec::new() }
    }
}

/// [`Noise`] as tables for the E step.
pub struct Judge<'a, L: Lanes> {
    range: Range,
    /// An outlier's chance of each [`Place`].
    outlier_places: [f64; 3],
    /// By level and bin: an inlier's chance of that place, an outlier's density given the place, and the evidence.
    table: [[[L::Number; 3]; LAW + 1]; LEVELS],
    /// The roots of the factors of [`Noise::spread`].
    level_spreads: [L::Number; LEVELS],
    entry_spreads: Vec<f64>,
    variance: f64,
    least_variance: f64,
    stage: Stage<'a>,
}

/// How far the iteration has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage<'a> {
    /// Predictions are too rough to judge the ends by. It holds their chances of being inliers (2×m).
    Rough(ArrayView2<'a, f64>),
    /// Outliers get the benefit of the doubt, as the inliers' scale is still too wide.
    Lenient,
    /// Outliers count only as far as they stand out, and the inliers' law loses nothing beyond the range.
    Strict,
}

/// Of the `options`, that for the [`Place`] of each of `values`, in a range that starts at `low`.
#[inline(always)]
fn by_place<S: Simd, L: Lanes>(simd: S, values: L, low: L, options: [L; 3]) -> L {
    simd.if_equal(values, low, options[0], simd.if_equal(values, simd.all(1.0), options[2], options[1]))
}

/// x − p, or 0 where x is missing.
#[inline(always)]
pub fn residual<S: Simd, L: Lanes>(simd: S, values: L, predicted: L) -> L {
    simd.masked(values, simd.minus(values, predicted))
}

impl<'a, L: Lanes> Judge<'a, L> {
    pub fn new(noise: &Noise, least_variance: f64, stage: Stage<'a>) -> Self {
        let (inside, evidence) = (noise.law.slice(s![1..=BINS]).sum(), noise.evidence());
        let entry = |level: usize, bin: usize| match Place::of_bin(bin) {
            None => [0.0, 1.0, 0.0],
            Some(Place::Inside) => {
                let density = noise.law[bin] / inside * BINS as f64 / noise.range.span();
                let mass = if stage == Stage::Strict { noise.mass_inside(level) } else { 1.0 };
                [noise.places[[level, Place::Inside as usize]] / mass, density, evidence[level]]
            }
            Some(end) => [noise.places[[level, end as usize]], 1.0, evidence[level]],
        };
        Self {
            range: noise.range,
            outlier_places: [noise.law[0], inside, noise.law[LAW - 1]],
            table: std::array::from_fn(|level| std::array::from_fn(|bin| entry(level, bin).map(Real::narrow))),
            level_spreads: std::array::from_fn(|level| Real::narrow(noise.spread.levels[level].sqrt())),
            entry_spreads: noise.spread.entries.sqrt().to_vec(),
            variance: noise.variance,
            least_variance,
            stage,
        }
    }

    /// Updates all that is known of `observed`, given the `predicted` values. A fit also wants a `tally`.
    pub fn weigh(
        &self,
        observed: &mut Observed<L>,
        predicted: &[L],
        scratch: &mut Scratch<L>,
        tally: Option<&mut Tally>,
    ) {
        self.look_up(observed, predicted, scratch);
        let [count, squares] = vectorised!(|simd| {
            self.compare(simd, observed, predicted, scratch);
            // The shares are the slowest to settle, and a second round for them is cheap.
            for _ in 0..2 {
                self.share_out(simd, observed, scratch);
            }
            self.rescale(simd, observed, predicted, scratch)
        });
        if let Some(tally) = tally {
            (tally.count, tally.squares) = (count.total(), squares.total());
            Self::count(observed, scratch, tally);
        }
    }

    /// Fills the tables of an empty `tally`.
    fn count(observed: &Observed<L>, scratch: &Scratch<L>, tally: &mut Tally) {
        let entries = izip!(flat(&observed.weights), flat(&scratch.evidence), &observed.bins, &scratch.levels);
        for (weight, evidence, &bin, &level) in entries {
            tally.outliers[usize::from(bin)] += (1.0 - weight.widen()) * evidence.widen();
            tally.inliers[usize::from(level)][usize::from(bin)] += weight.widen();
        }
        let precision = L::from_fn(|sample| 1.0 / observed.variance.get(sample));
        let places = izip!(observed.bins.chunks(L::WIDTH), scratch.levels.chunks(L::WIDTH));
        for (weights, squares, (bins, levels)) in izip!(&observed.weights, &scratch.squares, places) {
            let mut entry = [0.0; 2];
            for i in 0..L::WIDTH {
                let counts = (1..=BINS).contains(&usize::from(bins[i]));
                let weight = if counts { weights.get(i) } else { 0.0 };
                let (level, square) =
                    (&mut tally.levels[usize::from(levels[i])], weight * squares.get(i) * precision.get(i));
                *level = [level[0] + weight, level[1] + square];
                entry = [entry[0] + weight, entry[1] + square];
            }
            tally.entries.push(entry);
        }
    }

    fn look_up(&self, observed: &mut Observed<L>, predicted: &[L], scratch: &mut Scratch<L>) {
        let Scratch { inlier, outlier, evidence, squares, levels } = scratch;
        for lanes in [&mut *inlier, outlier, evidence, squares] {
            lanes.resize(predicted.len(), L::ZERO);
        }
        let level = self.range.parts(LEVELS);
        levels.clear();
        levels.extend(flat(predicted).iter().map(|&value| level(value.widen())));
        let entries = izip!(flat_mut(inlier), flat_mut(outlier), flat_mut(evidence), &*levels, &observed.bins);
        for (inlier, outlier, evidence, &level, &bin) in entries {
            [*inlier, *outlier, *evidence] = self.table[usize::from(level)][usize::from(bin)];
        }
        for (spread, &level) in izip!(flat_mut(&mut observed.spreads), &*levels) {
            *spread = self.level_spreads[usize::from(level)];
        }
    }

    /// Completes the inliers' likelihoods. Inside the range, the density is 12·(4 + z²)^(−5/2)/s for z = r/s. An end
    /// is never likelier than twice the tail beyond it, which under 2 degrees of freedom is 1 − z/√(2 + z²).
    #[inline(always)]
    fn compare<S: Simd>(&self, simd: S, observed: &mut Observed<L>, predicted: &[L], scratch: &mut Scratch<L>) {
        let (low, one, two) = (simd.all(self.range.low), simd.all(1.0), simd.all(2.0));
        let precision = simd.over(one, simd.root(observed.variance));
        let height = simd.times(simd.all(12.0), precision);
        let entries = izip!(&observed.values, predicted, &mut scratch.inlier, &mut scratch.squares);
        for ((&values, &predicted, inlier, squares), spread, &own) in
            izip!(entries, &mut observed.spreads, &self.entry_spreads)
        {
            *spread = simd.times(*spread, simd.all(own));
            // A black block darkens the predictions around it. The wide spread of that level must not excuse it.
            let at_end = simd.smaller(*spread, one);
            let narrowing = simd.over(one, by_place(simd, values, low, [at_end, *spread, at_end]));
            let (residual, height) =
                (simd.times(residual(simd, values, predicted), narrowing), simd.times(height, narrowing));
            let z = simd.times(residual, precision);
            let kernel = simd.over(one, simd.fused(z, z, by_place(simd, values, low, [two, simd.all(4.0), two])));
            let root = simd.root(kernel);
            let density = simd.times(simd.times(height, root), simd.times(kernel, kernel));
            let sine = simd.times(z, root);
            let lowest = simd.smaller(*inlier, simd.larger(simd.plus(one, sine), L::ZERO));
            let highest = simd.smaller(*inlier, simd.larger(simd.minus(one, sine), L::ZERO));
            *inlier = by_place(simd, values, low, [lowest, simd.times(*inlier, density), highest]);
            *squares = simd.times(simd.times(simd.all(5.0), kernel), simd.times(residual, residual));
        }
    }

    /// Sets the weights under each sample's shares of outliers, and then the shares that follow from them.
    #[inline(always)]
    fn share_out<S: Simd>(&self, simd: S, observed: &mut Observed<L>, scratch: &Scratch<L>) {
        let (shares, low, one, zero) = (observed.shares, simd.all(self.range.low), simd.all(1.0), L::ZERO);
        let clean = simd.minus(one, simd.plus(simd.plus(shares[0], shares[1]), shares[2]));
        let ambiguity = if self.stage == Stage::Strict { AMBIGUITY } else { [0.0; 2] };
        let (inside, at_end) = (simd.all(ambiguity[0]), simd.all(ambiguity[1]));
        let (mut found, mut seen) = ([zero; 3], simd.all::<L>(L::Number::either(1e-30, f64::MIN_POSITIVE)));
        let entries =
            izip!(&observed.values, &mut observed.weights, &scratch.inlier, &scratch.outlier, &scratch.evidence);
        for (index, (&values, weights, &inlier, &outlier, &evidence)) in entries.enumerate() {
            let inlier = simd.times(clean, inlier);
            *weights = simd.over(inlier, simd.fused(by_place(simd, values, low, shares), outlier, inlier));
            if let Stage::Rough(genuine) = self.stage {
                *weights = by_place(
                    simd,
                    values,
                    low,
                    [simd.all(genuine[[0, index]]), *weights, simd.all(genuine[[1, index]])],
                );
            }
            let doubt = by_place(simd, values, low, [at_end, inside, at_end]);
            let sure = simd.minus(one, simd.times(doubt, *weights));
            let outlier = simd.times(simd.times(sure, simd.minus(one, *weights)), evidence);
            found[0] = simd.plus(found[0], by_place(simd, values, low, [outlier, zero, zero]));
            found[1] = simd.plus(found[1], by_place(simd, values, low, [zero, outlier, zero]));
            found[2] = simd.plus(found[2], by_place(simd, values, low, [zero, zero, outlier]));
            seen = simd.plus(seen, evidence);
        }
        for i in 0..L::WIDTH {
            let all = found[0].get(i) + found[1].get(i) + found[2].get(i);
            let share = (all / seen.get(i) - DOUBT).clamp(LEAST_SHARE, LARGEST_SHARE);
            for (shares, found, shared) in izip!(&mut observed.shares, &found, self.outlier_places) {
                shares.set(i, share * (found.get(i) + SHARED * shared) / (all + SHARED));
            }
        }
    }

    /// Updates each sample's scale and share of detail. Returns the sums for [`Tally::count`] and [`Tally::squares`].
    #[inline(always)]
    fn rescale<S: Simd>(&self, simd: S, observed: &mut Observed<L>, predicted: &[L], scratch: &Scratch<L>) -> [L; 2] {
        let (low, zero) = (simd.all(self.range.low), L::ZERO);
        let [mut count, mut sum, mut inliers, mut first, mut second] = [zero; 5];
        for (&values, &predicted, &weights, &squares) in
            izip!(&observed.values, predicted, &observed.weights, &scratch.squares)
        {
            let inside = by_place(simd, values, low, [zero, weights, zero]);
            (count, sum) = (simd.plus(count, inside), simd.fused(inside, squares, sum));
            let residual = residual(simd, values, predicted);
            let size = simd.larger(residual, simd.minus(zero, residual));
            inliers = simd.plus(inliers, weights);
            first = simd.fused(weights, size, first);
            second = simd.fused(simd.times(weights, size), size, second);
        }
        for i in 0..L::WIDTH {
            let shared = if matches!(self.stage, Stage::Rough(_)) { observed.variance.get(i) } else { self.variance };
            observed
                .variance
                .set(i, ((sum.get(i) + SHARED * shared) / (count.get(i) + SHARED)).max(self.least_variance));
            // Detail lies in a few places, and so has heavier tails than noise that is everywhere.
            let ratio = FRAC_PI_2 * first.get(i).powi(2) / (inliers.get(i) * second.get(i)).max(f64::MIN_POSITIVE);
            let [detail, noise] = DETAIL_TO_NOISE;
            observed.detail.set(i, ((noise - ratio) / (noise - detail)).clamp(0.0, 1.0));
        }
        [count, sum]
    }
}
