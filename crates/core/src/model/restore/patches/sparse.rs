//! Where a patch would see next to nothing, a smaller copy of the picture stands in: for all of a picture that is
//! nearly all holes, and for the middle of a hole that may be wider than a tile.

use itertools::iproduct;
use ndarray::{Array2, Array3, ArrayView3, ArrayViewMut3, Axis, s};

use super::fill::carried_on;
use super::grid::Shape;
use super::range::Range;

/// The share of a shrunk picture that should be observed.
const OBSERVED: f64 = 0.18;
/// The side of a backdrop's cells.
const CELL: usize = 8;

/// The share of `values` that are no holes.
pub fn observed(values: &[f64]) -> f64 {
    values.iter().filter(|value| !value.is_nan()).count() as f64 / values.len() as f64
}

/// How many pixels each way become one, for pictures of this `shape` of which a share is `observed`.
pub fn factor(observed: f64, shape: Shape, patch: Shape) -> usize {
    let most = (shape[0] / patch[0]).min(shape[1] / patch[1]) / 2;
    ((OBSERVED / observed).sqrt().round() as usize).min(most).max(1)
}

pub fn shrunk_shape([height, width, channels]: Shape, factor: usize) -> Shape {
    [height.div_ceil(factor), width.div_ceil(factor), channels]
}

/// The mean of what is observed in each cell of `factor`×`factor` pixels, or NaN.
pub fn shrunk(picture: ArrayView3<f64>, factor: usize) -> Array3<f64> {
    let [mut sums, mut counts] = [(); 2].map(|()| Array3::<f64>::zeros(shrunk_shape(picture.dim().into(), factor)));
    for ((row, column, channel), value) in picture.indexed_iter().filter(|(_, value)| !value.is_nan()) {
        let cell = [row / factor, column / factor, channel];
        sums[cell] += value;
        counts[cell] += 1.0;
    }
    sums / counts
}

/// The cells, out of `side`, and their weights in a cubic B-spline at the pixel `at`.
fn taps(at: usize, side: usize, factor: usize) -> [(usize, f64); 4] {
    let place = (at as f64 + 0.5) / factor as f64 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|step| {
        let cell = place.floor() + step;
        let cube = |reach: f64| (reach - (place - cell).abs()).max(0.0).powi(3);
        ((cell as usize).min(side - 1), (cube(2.0) - 4.0 * cube(1.0)) / 6.0)
    })
}

/// A smooth surface under the middles of a picture's widest holes, which all its tiles share.
pub struct Backdrop {
    /// In units, for cells of [`CELL`] pixels each way.
    values: Array3<f32>,
    /// Whether nothing is observed in a cell or beside it.
    is_empty: Array2<bool>,
}

impl Backdrop {
    pub fn find(picture: ArrayView3<f64>, range: Range) -> Option<Self> {
        if !picture.iter().any(|value| value.is_nan()) {
            return None;
        }
        let cells = shrunk(picture, CELL).mapv(|value| range.scaled(value));
        let (height, width, _) = cells.dim();
        let around = |at: usize, side: usize| at.saturating_sub(1)..(at + 2).min(side);
        let is_empty = Array2::from_shape_fn((height, width), |(row, column)| {
            cells.slice(s![around(row, height), around(column, width), ..]).iter().all(|value| value.is_nan())
        });
        is_empty.iter().any(|is_empty| *is_empty).then(|| {
            let known = cells.as_slice().expect("the layout is standard");
            let values =
                carried_on(cells.dim().into(), known, known.iter().map(|value| f32::from(!value.is_nan())).collect());
            Self { values: Array3::from_shape_vec(cells.dim(), values).expect("each cell has one"), is_empty }
        })
    }

    /// Writes itself where it is needed in a piece of `shape`, whose first pixel is at `corner`.
    pub fn lay_under(&self, values: &mut [f32], corner: [usize; 2], shape: Shape) {
        let (height, width, _) = self.values.dim();
        let places = iproduct!(corner[0]..corner[0] + shape[0], corner[1]..corner[1] + shape[1]);
        for ((row, column), pixel) in places.zip(values.chunks_exact_mut(shape[2])) {
            if self.is_empty[[row / CELL, column / CELL]] {
                pixel.fill(0.0);
                for (down, right) in iproduct!(taps(row, height, CELL), taps(column, width, CELL)) {
                    for (channel, out) in pixel.iter_mut().enumerate() {
                        *out += (down.1 * right.1) as f32 * self.values[[down.0, right.0, channel]];
                    }
                }
            }
        }
    }
}

/// Fills `out` with the cubic B-spline whose coefficients are `coarse`. It blurs by about half a cell, which is how far
/// an entry may have lain from its cell's centre.
pub fn enlarge(coarse: ArrayView3<f64>, factor: usize, mut out: ArrayViewMut3<f64>) {
    let (height, width, _) = coarse.dim();
    let columns = Vec::from_iter((0..out.dim().1).map(|column| taps(column, width, factor)));
    for (row, mut out) in out.outer_iter_mut().enumerate() {
        let parts = taps(row, height, factor).map(|(cell, weight)| &coarse.index_axis(Axis(0), cell) * weight);
        let line = parts.into_iter().reduce(|sum, part| sum + part).expect("there are four");
        for ((column, channel), out) in out.indexed_iter_mut() {
            *out = columns[column].iter().map(|&(cell, weight)| weight * line[[cell, channel]]).sum();
        }
    }
}
