//! Learning from a bounded part of the pictures.

use itertools::iproduct;
use ndarray::{ArrayView4, Axis};

use super::grid::{Grid, Shape, has_level, patch_for, volume};
use super::learn::Lesson;
use super::picture::{Output, Prepared};
use super::piece::{Piece, Room};
use super::range::Range;
use super::repair::{Learned, Strides};
use super::sparse;
use crate::error::Result;
use crate::random::Stream;
use crate::tensor::parallel;

/// The most entries that are learned from. A stack gives a twelfth of its entries, and at least the second a channel.
pub const MOST_ENTRIES: usize = 400_000;
const LEAST_ENTRIES: usize = 40_000;
/// The ridge on the covariances halves in each round, from the first to the second.
const RIDGES: [f64; 2] = [3e-4, 1e-5];
/// Pieces with neither holes nor outliers need no more rounds than this.
const SOUND_ROUNDS: usize = 4;

/// The shape of the pieces of `count` pictures of this `shape` that are learned from, and the picture, row and column
/// of each. They are one whole picture if that is all, and else drawn from whole small pictures or from tiles.
fn draw(count: usize, shape: Shape, patch: Shape, seed: u64) -> (Shape, Vec<(usize, usize, usize)>) {
    let budget = match count {
        1 if volume(shape) <= MOST_ENTRIES => return (shape, vec![(0, 0, 0)]),
        1 => MOST_ENTRIES,
        _ => (count * volume(shape) / 12).clamp(LEAST_ENTRIES * shape[2].min(2), MOST_ENTRIES),
    };
    let side = (budget / 16 / shape[2]).isqrt().clamp(16, 64);
    let side = |axis: usize| if shape[axis] <= 32 { shape[axis] } else { shape[axis].min(side).max(patch[axis]) };
    let part = [side(0), side(1), shape[2]];
    let starts =
        |axis: usize| (0..shape[axis]).step_by(part[axis]).map(move |start| start.min(shape[axis] - part[axis]));
    let mut places = Vec::from_iter(iproduct!(0..count, starts(0), starts(1)));
    Stream::new(seed, &["patch-mixture"]).shuffle(&mut places);
    places.truncate(budget.div_ceil(volume(part)));
    places.sort_unstable();
    (part, places)
}

/// Learns from `pictures`, in standard layout, in so many `rounds`, and repairs them. Also returns the predictions' mean
/// deviation in each round.
pub fn fit(
    pictures: ArrayView4<f64>,
    rounds: usize,
    seed: u64,
    mut output: Output,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(Learned, Vec<f64>)> {
    let (values, (count, height, width, channels)) =
        (pictures.as_slice().expect("the layout is standard"), pictures.dim());
    let (range, observed, full) = (Range::of(values), sparse::observed(values), [height, width, channels]);
    let patch = patch_for(count, full, observed);
    let factor = sparse::factor(observed, full, patch);
    let shape = sparse::shrunk_shape(full, factor);
    let (part, places) = draw(count, shape, patch, seed);
    let (mut pieces, mut last) = (Vec::new(), None);
    for places in places.chunk_by(|one, other| one.0 == other.0) {
        let prepared = last.insert(Prepared::new(pictures.index_axis(Axis(0), places[0].0), range, factor));
        pieces
            .extend(parallel::map(places.iter(), |(): &mut (), &(_, row, column)| prepared.piece([row, column], part)));
    }
    // One picture that is learned from whole has been repaired when the last round ends.
    let whole = last.filter(|_| count == 1 && part == shape);
    let learning = (pieces.len() * volume(part)) as f64;
    let share = if whole.is_some() { 1.0 } else { learning / (learning + 0.6 * (count * volume(shape)) as f64) };

    // The channels of such a pixel would vouch for one another, so each is predicted from its own.
    let is_shifted = |piece: &&Piece| piece.has_shifted_pixels();
    let are_apart = count == 1 && channels <= 4 && 2 * pieces.iter().filter(is_shifted).count() > pieces.len();
    let patch = if are_apart { [patch[0], patch[1], 1] } else { patch };
    let (grid, strides) = (Grid::new(part, patch, has_level(full, patch)), Strides::of(count > 1));
    let rounds = if pieces.iter().all(Piece::is_sound) { rounds.min(SOUND_ROUNDS) } else { rounds };
    let ridge = |round: usize| (RIDGES[0] * 0.5_f64.powi(round.min(30) as i32)).max(RIDGES[1]);
    let lesson = Lesson { pieces: &pieces, grid: &grid };
    let (mut prior, mut deviations) = (lesson.prior(&lesson.first_groups(), ridge(0))?, Vec::new());
    for round in 0..rounds {
        let is_last = whole.is_some() && round + 1 == rounds;
        let corners = grid.corners(if is_last { strides.last } else { strides.early }, round);
        let step = |room: &mut Room, piece: &mut Piece| piece.round(&prior, &grid, corners.clone(), room);
        deviations.push(range.unit * parallel::map(pieces.iter_mut(), step).iter().sum::<f64>() / pieces.len() as f64);
        if !is_last {
            let lesson = Lesson { pieces: &pieces, grid: &grid };
            // There are none if all that was drawn is holes.
            let groups = lesson.groups();
            if !groups.is_empty() {
                prior = lesson.prior(&groups, ridge(round + 1))?;
            }
        }
        progress(share * (round + 1) as f64 / rounds as f64);
    }

    let rate = |kind: usize| {
        pieces.iter().map(|piece| f64::from(piece.outliers.rates[kind])).sum::<f64>() / pieces.len() as f64
    };
    let learned = Learned::new(range, patch, prior, std::array::from_fn(rate))?;
    if let Some(prepared) = whole {
        if !output.smooths {
            pieces[0].noise.clear();
        }
        prepared.deliver(&mut output.targets()[0], &mut |target| prepared.write(&pieces[0], [0, 0], [0, 0], target));
    } else {
        drop(pieces);
        learned.repair(pictures, output, &|done| progress(share + (1.0 - share) * done));
    }
    Ok((learned, deviations))
}
