//! The way from a picture's own values to [`Piece`]s, and back.

use ndarray::{Array3, ArrayView3, ArrayViewMut3, ArrayViewMut4, Axis, CowArray, Ix3, Zip, s};

use super::grid::Shape;
use super::lines::Lines;
use super::piece::Piece;
use super::range::Range;
use super::sparse::{self, Backdrop};

/// Where the repairs of some pictures go.
pub struct Output<'a> {
    pub pictures: ArrayViewMut4<'a, f64>,
    /// Each entry's chance of being an outlier, if that is wanted.
    pub outliers: Option<ArrayViewMut4<'a, f64>>,
    /// Whether dense noise is taken off the inliers too.
    pub smooths: bool,
}

/// Where the repair of one picture, or of a part of it, goes.
pub struct Target<'a> {
    pub picture: ArrayViewMut3<'a, f64>,
    outliers: Option<ArrayViewMut3<'a, f64>>,
}

impl Output<'_> {
    pub fn targets(&mut self) -> Vec<Target<'_>> {
        let mut outliers = self.outliers.as_mut().map(|all| all.outer_iter_mut());
        let target = |picture| Target { picture, outliers: outliers.as_mut().and_then(Iterator::next) };
        self.pictures.outer_iter_mut().map(target).collect()
    }
}

impl Target<'_> {
    /// Its parts of `side` pixels along `axis`.
    pub fn parts(&mut self, axis: usize, side: usize) -> Vec<Target<'_>> {
        let mut outliers = self.outliers.as_mut().map(|all| all.axis_chunks_iter_mut(Axis(axis), side));
        let part = |picture| Target { picture, outliers: outliers.as_mut().and_then(Iterator::next) };
        self.picture.axis_chunks_iter_mut(Axis(axis), side).map(part).collect()
    }
}

/// A picture as patches are cut from it: shrunk if it is nearly all holes, and without the faults of its lines.
pub struct Prepared<'a> {
    given: ArrayView3<'a, f64>,
    /// How many pixels each way have become one.
    factor: usize,
    values: CowArray<'a, f64, Ix3>,
    lines: Lines,
    backdrop: Option<Backdrop>,
    range: Range,
}

impl<'a> Prepared<'a> {
    /// `given` is in standard layout.
    pub fn new(given: ArrayView3<'a, f64>, range: Range, factor: usize) -> Self {
        let values = if factor > 1 { sparse::shrunk(given, factor).into() } else { CowArray::from(given) };
        let (lines, backdrop) = (Lines::find(values.view(), range), Backdrop::find(values.view(), range));
        Self { given, factor, values, lines, backdrop, range }
    }

    pub fn shape(&self) -> Shape {
        self.values.dim().into()
    }

    /// The piece of `shape` whose first pixel is at `corner`.
    pub fn piece(&self, corner: [usize; 2], shape: Shape) -> Piece {
        let (range, mut values) = (self.range, Vec::with_capacity(shape.iter().product()));
        for row in corner[0]..corner[0] + shape[0] {
            let given = self.row(row, corner[1], shape[1]);
            if self.lines.are_sound() {
                values.extend(given.iter().map(|value| range.scaled(*value)));
                continue;
            }
            values.extend(given.iter().enumerate().map(|(at, &value)| {
                let offset = self.lines.offset([row, corner[1] + at / shape[2], at % shape[2]]);
                let is_cut_off = (offset > 0.0 && value >= range.high) || (offset < 0.0 && value <= range.low);
                let is_stray = offset != 0.0 && !(range.low..=range.high).contains(&(value - offset));
                if is_cut_off || is_stray { f32::NAN } else { range.scaled(value - offset) }
            }));
        }
        self.backdrop.iter().for_each(|backdrop| backdrop.lay_under(&mut values, corner, shape));
        Piece::new(shape, values, range.top())
    }

    /// The entries of `width` pixels in a `row`.
    fn row(&self, row: usize, column: usize, width: usize) -> &[f64] {
        self.values.slice(s![row, column..column + width, ..]).to_slice().expect("the layout is standard")
    }

    /// Writes the part of `piece` that starts `inset` pixels inside it, and at `corner` in the picture.
    pub fn write(&self, piece: &Piece, inset: [usize; 2], corner: [usize; 2], target: &mut Target) {
        let ((_, width, channels), Range { low, unit, .. }) = (target.picture.dim(), self.range);
        let (are_sound, top) = (self.lines.are_sound(), self.range.top());
        for (row, out) in target.picture.outer_iter_mut().enumerate() {
            let (first, given) = (
                ((inset[0] + row) * piece.shape[1] + inset[1]) * channels,
                self.row(corner[0] + row, corner[1], width),
            );
            let is_faulty = |at: usize| {
                !are_sound && self.lines.offset([corner[0] + row, corner[1] + at / channels, at % channels]) != 0.0
            };
            for (at, (out, &given)) in out.into_slice().expect("a row is contiguous").iter_mut().zip(given).enumerate()
            {
                let value = piece.repaired[first + at];
                let value = piece.noise.get(first + at).map_or(value, |noise| (value - noise).min(top.max(value)));
                // What is kept is not even rounded.
                let is_kept = value == piece.values[first + at] && !given.is_nan() && !is_faulty(at);
                *out = if is_kept { given } else { low + unit * f64::from(value.max(0.0)) };
            }
            if let Some(outliers) = &mut target.outliers {
                for (at, (out, given)) in outliers.index_axis_mut(Axis(0), row).iter_mut().zip(given).enumerate() {
                    let chance = if is_faulty(at) { 1.0 } else { 1.0 - f64::from(piece.chances[first + at]) };
                    *out = if given.is_nan() { 0.0 } else { chance };
                }
            }
        }
    }

    /// Lets `repair` fill a target of [`Self::shape`], and brings its result to `target`, which has the given size.
    pub fn deliver(&self, target: &mut Target, repair: &mut dyn FnMut(&mut Target)) {
        let Self { given, factor, range, .. } = *self;
        if factor == 1 {
            return repair(target);
        }
        let [mut coarse, mut outliers] = [(); 2].map(|()| Array3::zeros(self.shape()));
        repair(&mut Target { picture: coarse.view_mut(), outliers: Some(outliers.view_mut()) });
        sparse::enlarge(coarse.view(), factor, target.picture.view_mut());
        let chance = |(row, column, channel): (usize, usize, usize)| outliers[[row / factor, column / factor, channel]];
        Zip::indexed(&mut target.picture).and(given).for_each(|at, out, &given| {
            *out = if given.is_nan() || chance(at) > 0.5 { out.max(range.low) } else { given };
        });
        if let Some(all) = &mut target.outliers {
            Zip::indexed(all)
                .and(given)
                .for_each(|at, out, given| *out = if given.is_nan() { 0.0 } else { chance(at) });
        }
    }
}
