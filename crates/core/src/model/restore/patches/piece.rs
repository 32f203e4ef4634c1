//! A small picture, or a tile of a large one, in the course of its repair.

use std::sync::{Mutex, PoisonError};

use itertools::izip;

use super::condition::Patch;
use super::fill::{Gaps, surface};
use super::grid::{Grid, Shape, volume};
use super::law::{INSIDE, Likelihoods, Outliers, Predictions};
use super::prior::Prior;
use super::start::{Start, start};
use crate::tensor::lane::vectorised;
use crate::tensor::parallel;

/// An entry whose chance of being an inlier is over the first is kept as it is. Under the second it is a hole.
const SURE: f32 = 0.8;
const LOST: f32 = 0.08;
/// In between, its error has this share of the variance that it would have as an outlier, times the odds of that.
const DISTRUST: f32 = 0.4;
/// No prediction's variance is less, and the first ones have the second.
const LEAST_VARIANCE: f32 = 6e-6;
const FIRST_VARIANCE: f32 = 0.004;
/// Outliers shift whole pixels if their rate inside the range is over the first, and their gaps in neighbouring channels
/// have a correlation over the second.
const SHIFTED: [f32; 2] = [0.002, 0.8];
/// A thread takes so many patches at a time.
const RUN: usize = 32;

pub struct Piece {
    pub shape: Shape,
    /// X, from 0 to `top`, with NaN in the holes.
    pub values: Vec<f32>,
    top: f32,
    /// W: each entry's chance of being an inlier, which is 0 in a hole.
    pub chances: Vec<f32>,
    /// Y: X with holes and outliers replaced. It keeps the inliers' dense noise.
    pub repaired: Vec<f32>,
    /// What each entry of Y owes to dense noise. It is empty if there is none.
    pub noise: Vec<f32>,
    /// The precision with which each entry enters the prediction of others.
    trust: Vec<f32>,
    pub outliers: Outliers,
    is_by_pixel: bool,
    gaps: Option<Gaps>,
    /// The patches of the last round, each with its component.
    pub labels: Vec<(Shape, usize)>,
}

/// Room for the work on pieces.
#[derive(Default)]
pub struct Room {
    /// One for each thread that has worked on a piece's patches.
    patches: Mutex<Vec<Patch>>,
    /// For each entry, sums over its patches: of the precisions, and by them of the three parts of [`Predictions`].
    sums: Vec<[f32; 4]>,
    predictions: Predictions,
    likelihoods: Likelihoods,
}

/// For each of some patches, what it adds to the sums of its entries, and its component if it sees anything.
struct Votes {
    terms: Vec<[f32; 4]>,
    components: Vec<Option<usize>>,
}

impl Piece {
    pub fn new(shape: Shape, values: Vec<f32>, top: f32) -> Self {
        let Start { chances, outliers, is_by_pixel } = start(shape, &values, top);
        let (repaired, trust, noise, labels) = (values.clone(), vec![f32::INFINITY; values.len()], vec![], vec![]);
        let mut piece =
            Self { shape, values, top, chances, repaired, noise, trust, outliers, is_by_pixel, gaps: None, labels };
        if !piece.is_sound() {
            piece.gaps = Gaps::find(shape, &piece.values);
            let weights =
                Vec::from_iter(piece.chances.iter().map(|&chance| if chance > LOST { chance * chance } else { 0.0 }));
            piece.settle(&surface(shape, &piece.values, &weights), &vec![FIRST_VARIANCE; weights.len()]);
        }
        piece
    }

    /// Whether it has neither holes nor outliers.
    pub fn is_sound(&self) -> bool {
        self.outliers.are_absent() && !self.values.iter().fold(false, |found, value| found | value.is_nan())
    }

    /// Whether any value lies between the ends of the range.
    pub fn has_tones(&self) -> bool {
        self.values.iter().any(|&value| value > 0.0 && value < self.top)
    }

    /// Whether its outliers move all channels of a pixel alike, as salt and pepper does once it is saved as a JPEG.
    pub fn has_shifted_pixels(&self) -> bool {
        if !self.is_by_pixel || self.outliers.rates[INSIDE] < SHIFTED[0] {
            return false;
        }
        let gap = |at: usize| f64::from(self.values[at] - self.repaired[at]);
        let pairs = (0..self.values.len()).filter(|at| at % self.shape[2] > 0).map(|at| (gap(at - 1), gap(at)));
        let (mut products, mut squares) = (0.0, 0.0);
        for (one, other) in pairs.filter(|(one, other)| !(one + other).is_nan()) {
            (products, squares) = (products + 2.0 * one * other, squares + one * one + other * other);
        }
        products > f64::from(SHIFTED[1]) * squares
    }

    /// The mean squared diagonal detail of Y, for each inlier. White noise adds its variance to this.
    pub fn roughness(&self) -> f32 {
        let [height, width, channels] = self.shape;
        let (down, right) = (if height > 1 { width * channels } else { channels }, channels);
        let (values, mut sum, mut count) = (&self.repaired, 0.0, 0.0);
        for at in (0..values.len().saturating_sub(down + right)).step_by(5) {
            let detail = values[at] - values[at + down] - values[at + right] + values[at + down + right];
            (sum, count) = (sum + 0.25 * detail * detail, count + self.chances[at]);
        }
        sum / count.max(1.0)
    }

    /// Predicts every entry from the patches at `corners`, and weighs it anew. Returns the predictions' mean deviation.
    pub fn round(&mut self, prior: &Prior, grid: &Grid, corners: Vec<Shape>, room: &mut Room) -> f64 {
        self.is_by_pixel &= grid.patch[2] > 1;
        self.predict(prior, grid, corners, room);
        let Room { predictions, likelihoods, .. } = room;
        if !self.outliers.are_absent() {
            likelihoods.set(&self.values, self.top, predictions);
            for _ in 0..2 {
                self.outliers.weigh(&self.values, self.top, likelihoods, &mut self.chances);
            }
        }
        let Predictions { means, variances, noisy } = predictions;
        self.gaps.iter().for_each(|gaps| gaps.bridge(means));
        self.settle(means, variances);
        self.noise.clear();
        if prior.noise() > 0.0 {
            // Wiener's filter: of an entry's gap to its prediction, the noise has its share of the variance.
            let noise =
                |at: usize| if self.values[at].is_nan() { 0.0 } else { noisy[at] * (self.repaired[at] - means[at]) };
            self.noise.extend((0..means.len()).map(noise));
        }
        let deviations = variances.iter().step_by(7).map(|variance| f64::from(variance.sqrt()));
        deviations.sum::<f64>() / variances.len().div_ceil(7) as f64
    }

    /// Averages the patches' predictions, weighted by their precision and by how much they see.
    fn predict(&mut self, prior: &Prior, grid: &Grid, corners: Vec<Shape>, room: &mut Room) {
        let Room { patches, sums, predictions: Predictions { means, variances, noisy }, .. } = room;
        sums.clear();
        sums.resize(self.values.len(), [0.0; 4]);
        let mut labels = Vec::new();
        let mut count = |corners: &[Shape], Votes { terms, components }: &Votes| {
            for (&corner, terms, component) in izip!(corners, terms.chunks(grid.offsets.len()), components) {
                let sums = &mut sums[grid.index(corner)..];
                for (&offset, terms) in grid.offsets.iter().zip(terms) {
                    sums[offset] = std::array::from_fn(|index| sums[offset][index] + terms[index]);
                }
                labels.extend(component.map(|component| (corner, component)));
            }
        };
        let spare = || Mutex::lock(patches).unwrap_or_else(PoisonError::into_inner);
        let vote = |corners| {
            let mut patch = spare().pop().unwrap_or_default();
            let votes = self.vote(prior, grid, corners, &mut patch);
            spare().push(patch);
            (corners, votes)
        };
        // The votes are counted in order, so the sums are the same on any number of threads.
        parallel::in_order(corners.chunks(RUN), vote, |(corners, votes)| count(corners, &votes));
        self.labels = labels;
        [&mut *means, variances, noisy].into_iter().for_each(Vec::clear);
        means.extend(sums.iter().map(|sum| sum[1] / sum[0]));
        variances.extend(sums.iter().map(|sum| sum[2] / sum[0] + LEAST_VARIANCE));
        noisy.extend(sums.iter().map(|sum| (sum[3] / sum[0]).min(1.0)));
    }

    fn vote(&self, prior: &Prior, grid: &Grid, corners: &[Shape], patch: &mut Patch) -> Votes {
        let size = volume(grid.patch);
        let mut votes = Votes { terms: Vec::with_capacity(corners.len() * size), components: Vec::new() };
        patch.resize(size);
        for &corner in corners {
            let level = grid.cut_levelled(&self.repaired, corner, &mut patch.repaired);
            grid.cut(&self.values, corner, &mut patch.seen);
            grid.cut(&self.trust, corner, &mut patch.trust);
            patch.seen.iter_mut().for_each(|seen| *seen = if seen.is_nan() { 0.0 } else { *seen - level });
            let component = patch.predict(prior);
            // A patch that sees little has little to choose its component by, which its variances do not show.
            let seen = patch.trust.iter().filter(|trust| **trust > 0.0).count();
            let say = ((seen as f32 + 1e-3) / patch.trust.len() as f32).powi(2);
            let noise = prior.components[component].noise as f32;
            let terms = izip!(&patch.means, &patch.variances, &patch.scales).map(|(mean, variance, scale)| {
                let precision = 1.0 / (variance * scale);
                [1.0, mean + level, variance * scale, noise * scale * precision].map(|term| say * precision * term)
            });
            votes.terms.extend(terms);
            votes.components.push((seen > 0).then_some(component));
        }
        votes
    }

    /// Y and the trust, from W and predictions with these `means` and `variances`.
    fn settle(&mut self, means: &[f32], variances: &[f32]) {
        let (length, channels, top) = (self.values.len(), self.shape[2], self.top);
        if self.is_by_pixel {
            for (values, chances) in self.values.chunks_exact(channels).zip(self.chances.chunks_exact_mut(channels)) {
                let observed = values.iter().zip(&*chances).filter(|(value, _)| !value.is_nan());
                let least = observed.fold(1.0_f32, |least, (_, chance)| least.min(*chance));
                chances.iter_mut().for_each(|chance| *chance = chance.min(least));
            }
        }
        // The channels of a pixel that is half trusted would vouch for one another.
        let lost = if self.is_by_pixel { SURE } else { LOST };
        vectorised!(|_simd| {
            let (values, chances) = (&self.values[..length], &self.chances[..length]);
            let (means, variances) = (&means[..length], &variances[..length]);
            for (at, (repaired, trust)) in self.repaired[..length].iter_mut().zip(&mut self.trust).enumerate() {
                let (chance, mean) = (chances[at], means[at].clamp(0.0, f32::MAX).min(top));
                let gap = values[at] - mean;
                let partly = chance / (DISTRUST * (1.0 - chance) * (gap * gap + 0.7 * variances[at]));
                let (value, precision) = if chance > lost { (mean + chance * gap, partly) } else { (mean, 0.0) };
                (*repaired, *trust) = if chance > SURE { (values[at], f32::INFINITY) } else { (value, precision) };
            }
        })
    }
}
