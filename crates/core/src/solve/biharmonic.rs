//! Biharmonic interpolation on a grid: the missing values u are those with the least ‖Δu‖², so that Δ²u = 0 there.
//!
//! Δ is the Laplacian of five points, mirrored at the border. That is the system of scikit-image's `inpaint_biharmonic`.
//! It is solved by conjugate gradients, on those pieces of the rows that are near a hole.

use std::ops::Range;

use itertools::izip;
use ndarray::{ArrayViewMut2, Zip};

/// Entries of a row that are worked on or passed over together.
const PIECE: usize = 32;
/// The solver stops once its residual is this share of the first.
const TOLERANCE: f64 = 1e-8;

/// Fills each NaN of `plane`, within the range of its other values. If it has none, it stays as it is.
pub fn fill_holes(mut plane: ArrayViewMut2<f64>) {
    let (height, width) = plane.dim();
    let known = || plane.iter().copied().filter(|value| !value.is_nan());
    let (count, least, most) = (known().count(), known().fold(f64::MAX, f64::min), known().fold(f64::MIN, f64::max));
    if count == 0 || count == plane.len() {
        return;
    }
    let mean = known().sum::<f64>() / count as f64;
    let holes = Vec::from_iter(plane.iter().map(|value| value.is_nan()));
    let grid = Grid::new(&holes, height, width);
    let mut values = Vec::from_iter(plane.iter().map(|value| if value.is_nan() { 0.0 } else { value - mean }));
    let [mut residual, mut direction, mut once, mut twice] = [(); 4].map(|()| vec![0.0; values.len()]);

    grid.laplacian(&values, &mut once);
    grid.laplacian(&once, &mut twice);
    let mut size = grid.descend(&mut residual, 1.0, &twice);
    let (goal, mut turn) = (size * TOLERANCE * TOLERANCE, 0.0);
    while size > goal {
        crate::interrupt::check();
        for run in &grid.runs {
            let pairs = direction[run.clone()].iter_mut().zip(&residual[run.clone()]);
            pairs.for_each(|(direction, residual)| *direction = residual + turn * *direction);
        }
        grid.laplacian(&direction, &mut once);
        grid.laplacian(&once, &mut twice);
        let step = size / grid.runs.iter().map(|run| squares(&once[run.clone()])).sum::<f64>();
        for run in &grid.runs {
            let pairs = values[run.clone()].iter_mut().zip(&direction[run.clone()]);
            pairs.for_each(|(value, direction)| *value += step * direction);
        }
        let next = grid.descend(&mut residual, step, &twice);
        (turn, size) = (next / size, next);
    }
    Zip::indexed(&mut plane).for_each(|(row, column), value| {
        if value.is_nan() {
            *value = (values[row * width + column] + mean).clamp(least, most);
        }
    });
}

fn squares(values: &[f64]) -> f64 {
    let values = ndarray::ArrayView1::from(values);
    values.dot(&values)
}

struct Grid<'a> {
    holes: &'a [bool],
    height: usize,
    width: usize,
    /// Stretches of single rows, which cover the holes and their neighbours.
    runs: Vec<Range<usize>>,
}

impl<'a> Grid<'a> {
    fn new(holes: &'a [bool], height: usize, width: usize) -> Self {
        let mut runs = Vec::<Range<usize>>::new();
        for (row, start) in itertools::iproduct!(0..height, (0..width).step_by(PIECE)) {
            let end = width.min(start + PIECE);
            let has_hole =
                |row: usize| holes[row * width..][start.saturating_sub(1)..width.min(end + 1)].contains(&true);
            if (row.saturating_sub(1)..height.min(row + 2)).any(has_hole) {
                match runs.last_mut() {
                    Some(run) if start > 0 && run.end == row * width + start => run.end = row * width + end,
                    _ => runs.push(row * width + start..row * width + end),
                }
            }
        }
        Self { holes, height, width, runs }
    }

    /// out ← Δ values, on the runs.
    fn laplacian(&self, values: &[f64], out: &mut [f64]) {
        let width = self.width;
        for run in &self.runs {
            let (row, start) = (run.start / width, run.start % width);
            let (end, line) = (start + run.len(), |row: usize| &values[row * width..][..width]);
            let (above, own, below) = (line(row.saturating_sub(1)), line(row), line((row + 1).min(self.height - 1)));
            let out = &mut out[row * width..][..width];
            for at in [start, end - 1] {
                let sides = own[at.saturating_sub(1)] + own[(at + 1).min(width - 1)];
                out[at] = above[at] + below[at] + sides - 4.0 * own[at];
            }
            if run.len() > 2 {
                let inner = start + 1..end - 1;
                let across = izip!(&own[start..], &own[inner.clone()], &own[start + 2..]);
                for (out, above, below, (left, own, right)) in
                    izip!(&mut out[inner.clone()], &above[inner.clone()], &below[inner], across)
                {
                    *out = above + below + (left + right) - 4.0 * own;
                }
            }
        }
    }

    /// residual −= step · change in the holes. Gives its new squared length.
    fn descend(&self, residual: &mut [f64], step: f64, change: &[f64]) -> f64 {
        let on_run = |run: &Range<usize>| {
            let residual = &mut residual[run.clone()];
            for (residual, change, &is_hole) in izip!(&mut *residual, &change[run.clone()], &self.holes[run.clone()]) {
                *residual -= f64::from(u8::from(is_hole)) * step * change;
            }
            squares(residual)
        };
        self.runs.iter().map(on_run).sum()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;

    /// From `skimage.restoration.inpaint_biharmonic`, with holes in corners and on both sides of a piece's end.
    #[test]
    fn the_holes_get_the_values_of_scikit_image() {
        let mut plane = Array2::from_shape_fn((6, 40), |(r, c)| ((7 * r * r + 3 * c * c + r * c) % 11) as f64 / 10.0);
        let holes = [(0, 0), (0, 1), (1, 0), (2, 31), (2, 32), (3, 32), (5, 39), (4, 20)];
        let expected = [0.0, 0.0, 0.073235294, 0.497435897, 0.692948718, 0.447435897, 0.0, 0.205];
        holes.iter().for_each(|hole| plane[*hole] = f64::NAN);
        fill_holes(plane.view_mut());
        assert!(holes.iter().zip(expected).all(|(hole, value)| (plane[*hole] - value).abs() < 1e-7));
    }

    #[test]
    fn a_cubic_goes_on_through_a_wide_hole() {
        let cubic = Array2::from_shape_fn((60, 110), |(r, c)| (r * r * c + c * c) as f64 / 4e5);
        let mut plane = cubic.clone();
        plane.slice_mut(s![5..55, 20..70]).fill(f64::NAN);
        fill_holes(plane.view_mut());
        assert!((plane - cubic).iter().all(|gap| gap.abs() < 1e-5));
    }
}
