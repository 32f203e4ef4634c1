//! What an entry's neighbours in its own channel say of it, before anything is learned.

use itertools::iproduct;

use super::grid::Shape;
use super::law::{ByKind, HIGH, INSIDE, KINDS, LOW, Likelihoods, Predictions, by_kind, kind_of};
use crate::tensor::lane::vectorised;

/// Neighbours are calm if they span less than this, and an entry is a spike if it lies this far beyond calm ones.
const CALM: f32 = 0.1;
const SPIKE: f32 = 0.2;
/// A spike is alone if nothing within so many pixels stands out half as far.
const REACH: usize = 4;
/// The kernel's least width, and the share of the neighbours' variance that its square gains.
const LEAST_WIDTH: f32 = 0.025;
const WIDENING: f32 = 0.5;
/// An even law counts as this share of one neighbour.
const EVEN: f32 = 0.02;

/// For each kind of outlier, counts of entries with calm neighbours.
#[derive(Default)]
pub struct Survey {
    /// Those at which it would be a spike.
    pub places: ByKind,
    pub spikes: ByKind,
    /// The spikes that are alone.
    pub alone: ByKind,
}

/// A picture from 0 to `top`, inside a margin of holes.
pub struct Neighbours {
    shape: Shape,
    values: Vec<f32>,
    top: f32,
    /// The entries in a row, with its margins.
    pitch: usize,
    /// How far the neighbours of an entry lie from it.
    near: Vec<isize>,
}

impl Neighbours {
    /// Those within `radius` pixels.
    pub fn new(shape: Shape, values: &[f32], top: f32, radius: usize) -> Self {
        let mut all =
            Self { shape, values: Vec::new(), top, pitch: (shape[1] + 2 * REACH) * shape[2], near: Vec::new() };
        (all.values, all.near) = (all.padded(values, f32::NAN), all.within(radius));
        all
    }

    fn padded(&self, values: &[f32], margin: f32) -> Vec<f32> {
        let mut padded = vec![margin; (self.shape[0] + 2 * REACH) * self.pitch];
        for (first, row) in self.rows().zip(values.chunks_exact(self.shape[1] * self.shape[2])) {
            padded[first..][..row.len()].copy_from_slice(row);
        }
        padded
    }

    /// Where each row starts.
    fn rows(&self) -> impl Iterator<Item = usize> {
        (REACH * (self.pitch + self.shape[2])..).step_by(self.pitch).take(self.shape[0])
    }

    fn within(&self, radius: usize) -> Vec<isize> {
        let side = -(radius as isize)..=radius as isize;
        let steps = iproduct!(side.clone(), side).filter(|&step| step != (0, 0));
        steps.map(|(down, right)| down * self.pitch as isize + right * self.shape[2] as isize).collect()
    }

    pub fn survey(&self) -> Survey {
        let (length, top, mut survey) = (self.shape[1] * self.shape[2], self.top, Survey::default());
        let (mut room, mut ends) = ([(); 4].map(|()| vec![0.0_f32; length]), [0_u32; 2]);
        let mut far = Vec::new();
        for first in self.rows() {
            let [least, most, count, inside] = &mut room;
            let (least, most, count) = (&mut least[..length], &mut most[..length], &mut count[..length]);
            let (own, inside, mut has_spike) = (&self.values[first..][..length], &mut inside[..length], false);
            vectorised!(|_simd| {
                for at in 0..length {
                    (least[at], most[at], count[at]) = (f32::INFINITY, f32::NEG_INFINITY, 0.0);
                }
                for &offset in &self.near {
                    for (at, &other) in self.values[first.wrapping_add_signed(offset)..][..length].iter().enumerate() {
                        least[at] = if other < least[at] { other } else { least[at] };
                        most[at] = if other > most[at] { other } else { most[at] };
                        count[at] += if other.is_nan() { 0.0 } else { 1.0 };
                    }
                }
                for at in 0..length {
                    let is_calm = (most[at] - least[at] < CALM) & (count[at] >= 3.0) & !own[at].is_nan();
                    let (below, above) = (least[at] - SPIKE, top - most[at] - SPIKE);
                    ends[0] += u32::from(is_calm & (below > 0.0));
                    ends[1] += u32::from(is_calm & (above > 0.0));
                    inside[at] += if is_calm { (below.max(0.0) + above.max(0.0)) / top } else { 0.0 };
                    let is_spike = is_calm & ((own[at] < below) | (own[at] > most[at] + SPIKE));
                    count[at] = if is_spike { 1.0 } else { 0.0 };
                    has_spike |= is_spike;
                }
            });
            if has_spike && far.is_empty() {
                far = self.within(REACH);
            }
            for at in (0..length).take_while(|_| has_spike).filter(|&at| count[at] > 0.0) {
                let (kind, level) = (kind_of(own[at], top), 0.5 * (least[at] + most[at]));
                let others = far.iter().map(|&offset| self.values[(first + at).wrapping_add_signed(offset)]);
                survey.spikes[kind] += 1.0;
                survey.alone[kind] +=
                    f32::from(!others.into_iter().any(|other| (other - level) / (own[at] - level) > 0.5));
            }
        }
        let mut places = [0.0; KINDS];
        (places[LOW], places[INSIDE], places[HIGH]) = (ends[0] as f32, room[3].iter().sum(), ends[1] as f32);
        Survey { places, ..survey }
    }

    /// Sets the likelihoods of the picture's `values` to a kernel density over their neighbours, each weighted by its
    /// chance of being an inlier. The kernel is Student's with 3 degrees of freedom.
    pub fn judge(&self, values: &[f32], chances: &[f32], likelihoods: &mut Likelihoods) {
        let (length, top, chances) = (self.shape[1] * self.shape[2], self.top, self.padded(chances, 0.0));
        let known = Vec::from_iter(self.values.iter().map(|value| if value.is_nan() { 0.0 } else { *value }));
        let [mut means, mut variances, mut supports, mut weights] = [(); 4].map(|()| vec![0.0; values.len()]);
        for (first, out) in self.rows().zip((0..).step_by(length)) {
            let (sums, squares) = (&mut means[out..][..length], &mut variances[out..][..length]);
            let (supports, weights) = (&mut supports[out..][..length], &mut weights[out..][..length]);
            let own = &known[first..][..length];
            let around = self.near.iter().map(|&offset| first.wrapping_add_signed(offset));
            vectorised!(|_simd| {
                for other in around.clone() {
                    let (other, chance) = (&known[other..][..length], &chances[other..][..length]);
                    for at in 0..length {
                        weights[at] += chance[at];
                        sums[at] += chance[at] * other[at];
                        squares[at] += chance[at] * other[at] * other[at];
                    }
                }
                for at in 0..length {
                    let mean = sums[at] / (weights[at] + 1e-6);
                    // Few neighbours lean on a deviation of 0.1.
                    let variance = ((squares[at] - sums[at] * mean).max(0.0) + 0.003) / (weights[at] + 0.3);
                    (sums[at], squares[at]) = (mean, LEAST_WIDTH * LEAST_WIDTH + WIDENING * variance);
                }
                for other in around {
                    let (other, chance) = (&known[other..][..length], &chances[other..][..length]);
                    for at in 0..length {
                        let gap = own[at] - other[at];
                        let kernel = squares[at] / (squares[at] + gap * gap);
                        let at_end = if gap == 0.0 { 1.0 } else { 0.5 };
                        supports[at] += chance[at] * kernel * kernel * by_kind(own[at], top, [at_end, 1.0, at_end]);
                    }
                }
                for at in 0..length {
                    let inside = supports[at] * std::f32::consts::FRAC_2_PI / squares[at].sqrt() + EVEN / top;
                    let at_end = supports[at] + 0.1 * EVEN;
                    supports[at] = by_kind(own[at], top, [at_end, inside, at_end]) / (weights[at] + EVEN);
                    // Its squared scale as Student's law, which stands in for a prediction's variance.
                    squares[at] /= 3.0;
                }
            });
        }
        weights.fill(0.0);
        likelihoods.set(values, top, &Predictions { means, variances, noisy: weights });
        likelihoods.values = supports;
    }
}
