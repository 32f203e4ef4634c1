//! Learns the mixture, and the dense noise, from patches of the repair so far.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};
use ndarray::{Array1, Array2, Axis};

use super::grid::{Grid, Shape, volume};
use super::piece::Piece;
use super::prior::{COMPONENTS, Component, Prior, lanes};
use crate::error::Result;
use crate::solve::eigen::Pairs;
use crate::tensor::dense::{product, symmetric_eigen};
use crate::tensor::kernel::{self, Combine, Strided};
use crate::tensor::lane::{Lanes, Single, flat, flat_mut};
use crate::tensor::parallel;

/// Patches whose products are summed at a time, and in single precision.
const BATCH: usize = 64;
const BATCHES: usize = 8;
/// Dense noise with a smaller deviation is part of the picture.
const LEAST_NOISE: f64 = 0.011;
/// A spectrum is flat if its fourth decile is under this multiple of its first, beyond what chance adds.
const FLAT: f64 = 1.35;
/// This share of the patches are the calmest.
const CALMEST: f64 = 0.2;
/// No component has more than this multiple of the overall noise.
const NOISIEST: f64 = 1.2;

/// A patch: its piece, and its first entry.
type Place = (usize, Shape);

/// Of the patches of one component.
struct Moments {
    count: f64,
    /// The mean chance that an entry is an inlier.
    seen: f64,
    mean: Array1<f64>,
    covariance: Array2<f64>,
}

/// The pieces that are learned from. All have the shape of the grid.
pub struct Lesson<'a> {
    pub pieces: &'a [Piece],
    pub grid: &'a Grid,
}

impl Lesson<'_> {
    /// The first groups: three bands of contrast, each cut up by the direction of its edges.
    pub fn first_groups(&self) -> Vec<Vec<Place>> {
        let ([height, width, depth], size) = (self.grid.patch, volume(self.grid.patch));
        let (mut patch, pitch) = (vec![0.0; size], width * depth);
        let describe = |place: Place| {
            self.grid.cut_levelled(&self.pieces[place.0].repaired, place.1, &mut patch);
            let (mut difference, mut cross) = (0.0, 0.0);
            for at in iproduct!(1..height, depth..pitch).map(|(row, rest)| row * pitch + rest) {
                let (rising, falling) = (patch[at - depth] - patch[at - pitch], patch[at] - patch[at - pitch - depth]);
                (difference, cross) =
                    (difference + rising * rising - falling * falling, cross + 2.0 * rising * falling);
            }
            // It rises with the angle of (difference, cross), and needs no function that differs between systems.
            let direction = (1.0 - difference / (difference.abs() + cross.abs()).max(1e-30)).copysign(cross);
            (patch.iter().map(|value| value * value).sum::<f32>(), direction, place)
        };
        let mut patches = Vec::from_iter(iproduct!(0..self.pieces.len(), self.grid.corners(0.5, 0)).map(describe));
        // Whole samples have no shifted copies to learn from.
        let count = (patches.len() / if self.grid.has_level { size } else { 2 * size }).clamp(1, COMPONENTS);
        let share = patches.len().div_ceil(count);
        // The windows on a cube's bands differ most of all.
        patches.sort_by(|one, other| one.2.1[2].cmp(&other.2.1[2]).then(other.0.total_cmp(&one.0)));
        if depth == self.grid.shape[2] {
            for band in patches.chunks_mut(share * (count / 3).max(1)) {
                band.sort_by(|one, other| one.1.total_cmp(&other.1));
            }
        }
        patches.chunks(share).map(|group| group.iter().map(|patch| patch.2).collect()).collect()
    }

    /// The patches of the last round by their components. Each also speaks for the eight patches around it.
    pub fn groups(&self) -> Vec<Vec<Place>> {
        let mut groups = vec![Vec::new(); COMPONENTS];
        let around =
            |at: usize, axis: usize| at.saturating_sub(1)..=(at + 1).min(self.grid.shape[axis] - self.grid.patch[axis]);
        for (index, piece) in self.pieces.iter().enumerate() {
            for &([row, column, channel], component) in &piece.labels {
                let corners = iproduct!(around(row, 0), around(column, 1));
                groups[component].extend(corners.map(|(row, column)| (index, [row, column, channel])));
            }
        }
        let least = (volume(self.grid.patch) / 2).min(groups.iter().map(Vec::len).max().unwrap_or(0));
        groups.retain(|group| group.len() >= least.max(1));
        groups
    }

    fn moments(&self, places: &[Place]) -> Moments {
        let (grid, size) = (self.grid, volume(self.grid.patch));
        let length = lanes(size);
        let (mut batch, mut products) = (vec![Single::ZERO; BATCH * length], vec![Single::ZERO; size * length]);
        let (mut sums, mut seen, mut total) = (vec![0.0; size], 0.0, Array2::<f64>::zeros((size, size)));
        for part in places.chunks(BATCHES * BATCH) {
            products.fill(Single::ZERO);
            for part in part.chunks(BATCH) {
                for (&(piece, corner), row) in part.iter().zip(batch.chunks_exact_mut(length)) {
                    grid.cut_levelled(&self.pieces[piece].repaired, corner, flat_mut(row));
                    sums.iter_mut().zip(flat(row)).for_each(|(sum, value)| *sum += f64::from(*value));
                    seen += f64::from(self.pieces[piece].chances[grid.index(corner) + grid.offsets[size / 2]]);
                }
                // The lower triangle is enough, and is taken two lanes wide.
                for lane in (0..length).step_by(2) {
                    let row = lane * Single::WIDTH;
                    let out = Strided(&mut products[row * length + lane..], [length, 1]);
                    let left = Strided(&flat(&batch)[row..], [1, length * Single::WIDTH]);
                    let sides = [size - row, (length - lane).min(2), part.len()];
                    kernel::product(out, Combine::Add, left, Strided(&batch[lane..], [length, 1]), sides);
                }
            }
            for (mut total, row) in total.outer_iter_mut().zip(products.chunks_exact(length)) {
                total.iter_mut().zip(flat(row)).for_each(|(total, value)| *total += f64::from(*value));
            }
        }
        // A patch of a picture is as likely as its half turn.
        let depth = grid.patch[2];
        let turn =
            |entry: usize| if grid.has_level { size - depth - entry / depth * depth + entry % depth } else { entry };
        let (turned, count) = (Vec::from_iter((0..size).map(turn)), places.len() as f64);
        let mean = Array1::from_shape_fn(size, |entry| 0.5 * (sums[entry] + sums[turned[entry]]) / count);
        let lower = |i: usize, j: usize| total[[i.max(j), i.min(j)]];
        let covariance = |(i, j)| 0.5 * (lower(i, j) + lower(turned[i], turned[j])) / count - mean[i] * mean[j];
        Moments { count, seen: seen / count, covariance: Array2::from_shape_fn((size, size), covariance), mean }
    }

    /// The eigenvalues of a `covariance`, ascending and without the zero of a level, and all its eigenpairs.
    fn spectrum(&self, covariance: &Array2<f64>) -> Result<(Vec<f64>, Pairs)> {
        let pairs = symmetric_eigen(covariance.view())?;
        Ok((pairs.0.iter().skip(usize::from(self.grid.has_level)).copied().collect(), pairs))
    }

    /// The floor of the spectrum of `all` these patches, and whether it is flat and high enough to be noise.
    fn floor(&self, all: &[&Moments]) -> Result<(f64, bool)> {
        let (count, size) = (all.iter().map(|one| one.count).sum::<f64>(), volume(self.grid.patch));
        let mut pooled = Array2::zeros((size, size));
        all.iter().for_each(|one| pooled.scaled_add(one.count / count, &one.covariance));
        let seen = all.iter().map(|one| one.seen * one.count).sum::<f64>() / count;
        let values = self.spectrum(&pooled)?.0;
        let [first, second, fourth] = [1, 2, 4].map(|decile| values[values.len() * decile / 10]);
        let is_flat = values.len() >= 10 && fourth < (FLAT + 2.0 * (size as f64 / count).sqrt()) * first;
        // What was filled in has no noise.
        Ok((second / seen.max(0.05), is_flat && first > LEAST_NOISE * LEAST_NOISE))
    }

    /// The variance of white noise in the patches, or 0.
    fn dense_noise(&self, all: &[Moments]) -> Result<f64> {
        let mut all = Vec::from_iter(all);
        let (whole, is_noise) = self.floor(&all)?;
        if is_noise || all.len() < 4 {
            return Ok(if is_noise { whole } else { 0.0 });
        }
        // Texture tilts the floor, but not in the calmest patches.
        all.sort_by(|one, other| one.covariance.diag().sum().total_cmp(&other.covariance.diag().sum()));
        let count = |part: &[&Moments]| part.iter().map(|one| one.count).sum::<f64>();
        let calm = (1..all.len()).find(|&first| count(&all[..first]) >= CALMEST * count(&all)).unwrap_or(all.len());
        let (floor, is_noise) = self.floor(&all[..calm])?;
        Ok(if is_noise { whole.min(2.0 * floor) } else { 0.0 })
    }

    /// Flattens the floor of the spectrum in `moments`, given the overall `noise`. Returns its height.
    fn flatten(&self, moments: &mut Moments, noise: f64) -> Result<f64> {
        moments.covariance.diag_mut().mapv_inplace(|value| value + (1.0 - moments.seen) * noise);
        let (sorted, (values, vectors)) = self.spectrum(&moments.covariance)?;
        // Chance spreads equal eigenvalues by about this share, as Marchenko and Pastur's law says.
        let chance = (values.len() as f64 / moments.count).sqrt().min(0.7);
        let lower = &sorted[..sorted.len() * 3 / 4];
        let own = (lower.iter().sum::<f64>() / lower.len() as f64 / (1.0 - 0.4 * chance)).clamp(0.0, NOISIEST * noise);
        let edge = own * (1.0 + 1.5 * chance);
        let values =
            values.mapv(|value| if value > edge { own + (value - edge) * (1.0 + (edge - own) / value) } else { own });
        moments.covariance = product((vectors.clone() * values.insert_axis(Axis(0))).view(), vectors.t());
        Ok(own)
    }

    /// The mixture with a component for each of the `groups`, and at least `ridge` on the diagonal of each covariance.
    pub fn prior(&self, groups: &[Vec<Place>], ridge: f64) -> Result<Prior> {
        // The largest come first, so that the threads end together.
        let by_size = groups.iter().enumerate().sorted_by_key(|(_, places)| Reverse(places.len()));
        let all = parallel::map(by_size, |(): &mut (), (number, places)| (number, self.moments(places)));
        let all = Vec::from_iter(all.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, moments)| moments));
        // The ragged edges of a picture in black and white have a flat spectrum too.
        let noise = if self.pieces.iter().any(Piece::has_tones) { self.dense_noise(&all)? } else { 0.0 };
        let total = all.iter().map(|one| one.count).sum::<f64>();
        let component = |(): &mut (), mut moments: Moments| {
            let noise = if noise > 0.0 { self.flatten(&mut moments, noise)? } else { 0.0 };
            let Moments { count, mean, mut covariance, .. } = moments;
            let size = mean.len() as f64;
            let (spread, scarcity) = (covariance.diag().sum().max(0.0) / size, size / count);
            // It grows where patches are few, and covers the rounding of single precision.
            let ridge = ridge + (0.003 * scarcity + 1e-4) * spread + 1e-5 * mean.dot(&mean) / size;
            let growth = if self.grid.has_level { 0.0 } else { 0.5 * scarcity };
            covariance.diag_mut().mapv_inplace(|value| value + ridge + growth * value.max(0.0));
            if self.grid.has_level {
                // A patch's level is that of the repair so far, and may be off.
                covariance += 0.2 * spread + 1e-4;
            }
            Ok(Component { weight: count / total, mean, covariance, noise })
        };
        Prior::new(parallel::map(all.into_iter(), component).into_iter().collect::<Result<_>>()?)
    }
}
