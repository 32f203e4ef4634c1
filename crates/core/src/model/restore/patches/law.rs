//! The laws of inliers and outliers, for values from 0 to `top`.
//!
//! An outlier is of one of three kinds, each with its own rate: the lowest value, uniform inside the range, or the
//! highest value. An inlier follows Student's law with 4 degrees of freedom around its prediction, or the normal law as
//! far as dense noise explains its spread. What would lie beyond an end of the range lies at that end.

use itertools::izip;

use crate::tensor::elementary::exp;
use crate::tensor::lane::{Arithmetic, Lanes, Single, flat_mut, vectorised};
use crate::tensor::parallel;

pub const KINDS: usize = 3;
pub const LOW: usize = 0;
pub const INSIDE: usize = 1;
pub const HIGH: usize = 2;

/// A number for each kind of outlier.
pub type ByKind = [f32; KINDS];

/// Student's and the normal law's squared scales, as multiples of a prediction's variance. At the ends they are wider,
/// since patches of values that were cut off show too little spread.
const SQUARED_SCALES: [f32; 2] = [0.7, 1.12];
const SQUARED_SCALES_AT_ENDS: [f32; 2] = [1.75, 2.1];
/// The normal law's weight where dense noise explains all the spread.
const NORMAL: f32 = 0.9;
/// An outlier shows half as well where an inlier has this chance of lying at its end, or inside at this squared scale.
const HALF_SHOWN_AT_END: f32 = 0.01;
const HALF_SHOWN_INSIDE: f32 = 0.0025;
/// This share of the entries is counted as evidence of no outlier, so that a rate with little evidence dies away.
const DOUBT: f32 = 0.015;
/// The entries that are taken for outliers may exceed the bound on their rate by this factor.
const LEEWAY: f32 = 1.1;
/// The most that the rates may add up to.
const MOST: f32 = 0.9;
/// A thread takes so many entries at a time.
const PART: usize = 1 << 14;

pub fn kind_of(value: f32, top: f32) -> usize {
    usize::from(value > 0.0) + usize::from(value >= top)
}

/// The one of three options for the kind of `value`, free of branches.
#[inline(always)]
pub fn by_kind(value: f32, top: f32, [low, inside, high]: ByKind) -> f32 {
    let other = if value >= top { high } else { inside };
    if value <= 0.0 { low } else { other }
}

/// The chance that an inlier lies over `gap` above its prediction, by Student's law and by the normal one.
#[inline(always)]
pub fn tails(gap: f32, [student, normal]: [f32; 2]) -> [f32; 2] {
    let root = (4.0 * student + gap * gap).sqrt();
    // 1 − gap/root, without cancellation.
    let rest = if gap > 0.0 { 4.0 * student / (root * (root + gap)) } else { 1.0 - gap / root };
    // An approximation, within 10% out to three deviations.
    let deviations = gap.abs() / normal.sqrt();
    let beyond = 0.5 * exp(-deviations * (0.717 + 0.416 * deviations));
    [0.25 * rest * rest * (3.0 - rest), if gap > 0.0 { beyond } else { 1.0 - beyond }]
}

/// Its densities there.
#[inline(always)]
pub fn densities(gap: f32, [student, normal]: [f32; 2]) -> [f32; 2] {
    let whole = 4.0 * student + gap * gap;
    let bell = exp(-0.5 * gap * gap / normal) / (std::f32::consts::TAU * normal).sqrt();
    [0.75 * (4.0 * student / whole).powi(2) / whole.sqrt(), bell]
}

/// Each entry as its surroundings predict it.
#[derive(Default)]
pub struct Predictions {
    pub means: Vec<f32>,
    pub variances: Vec<f32>,
    /// The share of each variance that is dense noise.
    pub noisy: Vec<f32>,
}

/// How the entries look as inliers.
#[derive(Default)]
pub struct Likelihoods {
    /// A density inside the range, and a mass at its ends.
    pub values: Vec<f32>,
    /// For each kind, how well it would show at each entry: a zero on a black ground says nothing of the rate of zeros.
    evidence: [Vec<f32>; KINDS],
}

impl Likelihoods {
    pub fn set(&mut self, values: &[f32], top: f32, Predictions { means, variances, noisy }: &Predictions) {
        let (length, [low, inside, high]) = (values.len(), &mut self.evidence);
        [&mut self.values, low, inside, high].into_iter().for_each(|plane| plane.resize(length, 0.0));
        let parts =
            izip!(self.values.chunks_mut(PART), low.chunks_mut(PART), inside.chunks_mut(PART), high.chunks_mut(PART));
        parallel::map((0..).step_by(PART).zip(parts), |(): &mut (), (first, (out, low, inside, high))| {
            vectorised!(|_simd| {
                let length = out.len();
                let (values, means) = (&values[first..][..length], &means[first..][..length]);
                let (variances, noisy) = (&variances[first..][..length], &noisy[first..][..length]);
                let (low, inside, high) = (&mut low[..length], &mut inside[..length], &mut high[..length]);
                for (at, out) in out.iter_mut().enumerate() {
                    let (mean, variance, normal) = (means[at], variances[at], NORMAL * noisy[at]);
                    let scales = [SQUARED_SCALES[0] * variance, SQUARED_SCALES[1] * variance];
                    let wide = [SQUARED_SCALES_AT_ENDS[0] * variance, SQUARED_SCALES_AT_ENDS[1] * variance];
                    let (below, above) = (blend(tails(mean, wide), normal), blend(tails(top - mean, wide), normal));
                    *out =
                        by_kind(values[at], top, [below, blend(densities(values[at] - mean, scales), normal), above]);
                    low[at] = HALF_SHOWN_AT_END / (HALF_SHOWN_AT_END + below);
                    inside[at] = HALF_SHOWN_INSIDE / (HALF_SHOWN_INSIDE + scales[0]);
                    high[at] = HALF_SHOWN_AT_END / (HALF_SHOWN_AT_END + above);
                }
            })
        });
    }

    /// Over the observed entries, by their evidence: the outliers of one `kind`, and all. Then both without it.
    fn tally(&self, values: &[f32], top: f32, kind: usize, chances: &[f32]) -> [f32; 4] {
        const BLOCK: usize = 1024;
        let (is_own, mut totals) = (std::array::from_fn(|other| f32::from(other == kind)), [0.0; 4]);
        for (first, values) in (0..).step_by(BLOCK).zip(values.chunks(BLOCK)) {
            let mut terms = [[Single::ZERO; BLOCK / Single::WIDTH]; 4];
            vectorised!(|simd| {
                let (evidence, chances) =
                    (&self.evidence[kind][first..][..values.len()], &chances[first..][..values.len()]);
                let [hits, places, outliers, count] = &mut terms;
                let (hits, places) = (&mut flat_mut(hits)[..values.len()], &mut flat_mut(places)[..values.len()]);
                let (outliers, count) = (&mut flat_mut(outliers)[..values.len()], &mut flat_mut(count)[..values.len()]);
                for (at, &value) in values.iter().enumerate() {
                    let observed = if value.is_nan() { 0.0 } else { 1.0 };
                    let outlier = observed * (1.0 - chances[at]) * by_kind(value, top, is_own);
                    (hits[at], places[at]) = (outlier * evidence[at], observed * evidence[at]);
                    (outliers[at], count[at]) = (outlier, observed);
                }
                for (total, terms) in totals.iter_mut().zip(&terms) {
                    let mut sum = Single::ZERO;
                    for term in terms {
                        sum = simd.plus(sum, *term);
                    }
                    *total += sum.0.iter().sum::<f32>();
                }
            })
        }
        totals
    }
}

#[inline(always)]
fn blend([one, other]: [f32; 2], share: f32) -> f32 {
    (1.0 - share) * one + share * other
}

/// How common each kind of outlier is in one picture.
pub struct Outliers {
    /// Shares of the observed entries.
    pub rates: ByKind,
    /// The most that each rate may become. It is 0 for a kind that is absent.
    pub bounds: ByKind,
    /// What the rates are multiplied by in weighing. It falls while more entries are taken for outliers than a bound
    /// allows. Otherwise a thin line that has left the repair would never return.
    pub damping: ByKind,
}

impl Outliers {
    pub fn are_absent(&self) -> bool {
        self.bounds == [0.0; KINDS]
    }

    pub fn rule_out(&mut self, kind: usize) {
        (self.rates[kind], self.bounds[kind]) = (0.0, 0.0);
    }

    /// A step of EM. Writes each entry's chance of being an inlier, which is 0 in a hole. Returns for each kind the
    /// share of the observed entries that show it.
    pub fn weigh(&mut self, values: &[f32], top: f32, likelihoods: &Likelihoods, chances: &mut [f32]) -> ByKind {
        let Self { rates, bounds, damping } = self;
        let inliers = 1.0 - rates.iter().sum::<f32>();
        let outliers = [damping[LOW] * rates[LOW], damping[INSIDE] * rates[INSIDE] / top, damping[HIGH] * rates[HIGH]];
        vectorised!(|_simd| for ((chance, &value), own) in chances.iter_mut().zip(values).zip(&likelihoods.values) {
            let inlier = inliers * own + 1e-30;
            *chance = if value.is_nan() { 0.0 } else { inlier / (inlier + by_kind(value, top, outliers)) };
        });
        let mut shown = [0.0; KINDS];
        for kind in (0..KINDS).filter(|&kind| bounds[kind] > 0.0) {
            let [hits, places, taken, count] = likelihoods.tally(values, top, kind, chances);
            rates[kind] = (hits / (places + DOUBT * count + 1e-3)).max(1e-7).min(bounds[kind]);
            let room = (LEEWAY * bounds[kind] * count + 1.0) / taken;
            damping[kind] = (damping[kind] * room.min(2.0).powi(4)).clamp(1e-9, 1.0);
            shown[kind] = hits / count.max(1.0);
        }
        let excess = (rates.iter().sum::<f32>() / MOST).max(1.0);
        *rates = rates.map(|rate| rate / excess);
        shown
    }
}
