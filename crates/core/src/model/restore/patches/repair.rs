//! Repairing pictures tile by tile, with the mixture held still.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{ArrayView3, ArrayView4};

use super::grid::{Grid, Shape, has_level, volume};
use super::law::KINDS;
use super::picture::{Output, Prepared, Target};
use super::piece::{Piece, Room};
use super::prior::Prior;
use super::range::Range;
use super::sparse;
use crate::error::Result;
use crate::tensor::parallel;

/// A tile has about this many entries, and this many more pixels each way, which only serve their neighbours.
const TILE: usize = 200_000;
const MARGIN: usize = 8;
/// A picture with fewer entries is taken for one of very many, and gets fewer rounds and patches.
const SMALL: usize = 25_000;
/// The first rounds use the mixture with these ridges added.
const BLUNTING: [f64; 2] = [2e-3, 2e-4];
/// A tile has dense noise if its roughness is over this share of the noise that was learned.
const ROUGH: f32 = 0.4;

/// How far apart patches lie, as a share of their side. The last round gives the result, and averages over more.
pub struct Strides {
    pub early: f32,
    pub last: f32,
}

impl Strides {
    pub fn of(are_many: bool) -> Self {
        if are_many { Self { early: 0.8, last: 0.5 } } else { Self { early: 0.67, last: 0.34 } }
    }
}

/// All that a fit learns.
pub struct Learned {
    pub range: Range,
    pub patch: Shape,
    pub prior: Prior,
    /// The mean rate of each kind of outlier.
    pub rates: [f64; KINDS],
    blunted: [Prior; 2],
}

impl Learned {
    pub fn new(range: Range, patch: Shape, prior: Prior, rates: [f64; KINDS]) -> Result<Self> {
        Ok(Self { range, patch, blunted: [prior.blunted(BLUNTING[0])?, prior.blunted(BLUNTING[1])?], prior, rates })
    }

    /// Repairs each of the `pictures`, which are in standard layout, on its own.
    pub fn repair(&self, pictures: ArrayView4<f64>, mut output: Output, progress: &(dyn Fn(f64) + Sync)) {
        let (done, smooths) = (AtomicUsize::new(0), output.smooths);
        let advance = |entries: usize| {
            progress(((done.fetch_add(entries, Ordering::Relaxed) + entries) as f64 / pictures.len() as f64).min(1.0));
        };
        let one =
            |room: &mut Room, (picture, mut target)| self.repair_one(picture, &mut target, smooths, room, &advance);
        let work = pictures.outer_iter().zip(output.targets());
        match work.len() {
            // The threads then share its tiles.
            1 => work.for_each(|item| one(&mut Room::default(), item)),
            _ => drop(parallel::map(work, one)),
        }
    }

    fn repair_one(
        &self,
        picture: ArrayView3<f64>,
        target: &mut Target,
        smooths: bool,
        room: &mut Room,
        advance: &(dyn Fn(usize) + Sync),
    ) {
        let (full, observed) =
            (picture.dim().into(), sparse::observed(picture.as_slice().expect("the layout is standard")));
        let factor = sparse::factor(observed, full, self.patch);
        let prepared = Prepared::new(picture, self.range, factor);
        let (shape, side) = (prepared.shape(), (TILE / full[2]).isqrt().max(48));
        let sides = [0, 1].map(|axis| shape[axis].div_ceil(shape[axis].div_ceil(side)));
        let tile = |room: &mut Room, (corner, target): ([usize; 2], &mut Target)| {
            let first = [0, 1].map(|axis| corner[axis].saturating_sub(MARGIN).min(shape[axis] - self.patch[axis]));
            let [height, width] =
                [0, 1].map(|axis| (corner[axis] + sides[axis] + MARGIN).min(shape[axis]) - first[axis]);
            let mut piece = prepared.piece(first, [height, width, shape[2]]);
            self.mend(&mut piece, full, smooths, room);
            prepared.write(&piece, [corner[0] - first[0], corner[1] - first[1]], corner, target);
            advance(target.picture.len() * factor * factor);
        };
        prepared.deliver(target, &mut |target| {
            if sides == shape[..2] {
                return tile(room, ([0, 0], target));
            }
            let (mut bands, mut tiles) = (target.parts(0, sides[0]), Vec::new());
            for (row, band) in (0..).step_by(sides[0]).zip(&mut bands) {
                tiles.extend((0..).step_by(sides[1]).map(|column| [row, column]).zip(band.parts(1, sides[1])));
            }
            parallel::map(tiles.iter_mut().map(|(corner, part)| (*corner, part)), tile);
        });
    }

    /// Runs the rounds that a `piece` of a picture of the shape `full` needs.
    fn mend(&self, piece: &mut Piece, full: Shape, smooths: bool, room: &mut Room) {
        let (noise, is_small) = (self.prior.noise() as f32, volume(full) < SMALL);
        let is_noisy = smooths && noise > 0.0 && piece.roughness() > ROUGH * noise;
        let rounds = match (piece.is_sound(), is_small) {
            (true, _) if !is_noisy => return,
            (true, _) => 1,
            (false, true) => 4,
            (false, false) => 6,
        };
        let (grid, strides) = (Grid::new(piece.shape, self.patch, has_level(full, self.patch)), Strides::of(is_small));
        for round in 0..rounds - 1 {
            piece.round(
                self.blunted.get(round).unwrap_or(&self.prior),
                &grid,
                grid.corners(strides.early, round),
                room,
            );
        }
        piece.round(&self.prior, &grid, grid.corners(strides.last, rounds - 1), room);
        if !is_noisy {
            piece.noise.clear();
        }
    }
}
