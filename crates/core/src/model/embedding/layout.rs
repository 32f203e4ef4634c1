//! The points of an embedding, and the inner loops on their coordinates.

use ndarray::{Array2, ArrayView2, s};

use crate::tensor::distance::{LANES, squared_distance};
use crate::tensor::lane::vectorised;

/// Coordinates of a gradient that are summed in registers at a time.
const STRIP: usize = 4 * LANES;

/// out += scale · (left − right).
#[inline(always)]
pub fn add_difference(out: &mut [f32], scale: f32, left: &[f32], right: &[f32]) {
    for ((out, left), right) in out.iter_mut().zip(left).zip(right) {
        *out += scale * (left - right);
    }
}

/// Points in single precision, one a row. Rows are padded with zeros to whole vectors; no force moves the padding.
#[derive(Clone)]
pub struct Layout {
    /// The rows, one after another.
    pub values: Vec<f32>,
    dimension: usize,
    stride: usize,
}

impl Layout {
    pub fn new(points: ArrayView2<f64>) -> Self {
        let (dimension, stride) = (points.ncols(), points.ncols().next_multiple_of(LANES));
        let mut values = vec![0.0; points.nrows() * stride];
        for ((row, column), &value) in points.indexed_iter() {
            values[row * stride + column] = value as f32;
        }
        Self { values, dimension, stride }
    }

    /// As many points, all at the origin.
    pub fn zeroed(&self) -> Self {
        Self { values: vec![0.0; self.values.len()], ..*self }
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.values.len() / self.stride
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.stride..][..self.stride]
    }

    /// Two different rows at once.
    #[inline(always)]
    pub fn rows_mut(&mut self, indices: [usize; 2]) -> [&mut [f32]; 2] {
        let ranges = indices.map(|index| index * self.stride..(index + 1) * self.stride);
        self.values.get_disjoint_mut(ranges).expect("the rows differ")
    }

    pub fn to_array(&self) -> Array2<f64> {
        let padded = ArrayView2::from_shape((self.count(), self.stride), &self.values).expect("rows are whole");
        padded.slice(s![.., ..self.dimension]).mapv(f64::from)
    }

    /// The squared distance of each pair of points.
    pub fn pair_distances(&self, pairs: &Links, distances: &mut [f32]) {
        vectorised!(|_simd| for (&[from, to], distance) in pairs.ends.iter().zip(distances) {
            *distance = squared_distance(self.row(from), self.row(to));
        });
    }

    /// The gradient of ½ Σ force · ‖y_from − y_to‖² over the pairs, with the forces held fixed.
    /// A strip of all the points stays in the cache, where whole rows would not.
    pub fn pair_gradient(&self, pairs: &Links, forces: &[f32], gradient: &mut Self) {
        let wide = self.stride - self.stride % STRIP;
        let forces = Vec::from_iter(pairs.partners.iter().flatten().map(|&[_, pair]| forces[pair as usize]));
        vectorised!(|_simd| {
            for first in (0..wide).step_by(STRIP) {
                self.strip_gradient::<STRIP>(first, pairs, &forces, gradient);
            }
            for first in (wide..self.stride).step_by(LANES) {
                self.strip_gradient::<LANES>(first, pairs, &forces, gradient);
            }
        });
    }

    /// `WIDTH` coordinates from the `first` on. `forces` has one for each of the partners.
    #[inline(always)]
    fn strip_gradient<const WIDTH: usize>(&self, first: usize, pairs: &Links, mut forces: &[f32], gradient: &mut Self) {
        for (point, partners) in pairs.partners.iter().enumerate() {
            let (own, mut sums) = (&self.row(point)[first..][..WIDTH], [0.0; WIDTH]);
            for (&[other, _], &force) in partners.iter().zip(forces) {
                let other = &self.values[other as usize * self.stride + first..][..WIDTH];
                for at in 0..WIDTH {
                    sums[at] += force * (own[at] - other[at]);
                }
            }
            gradient.row_mut(point)[first..][..WIDTH].copy_from_slice(&sums);
            forces = &forces[partners.len()..];
        }
    }
}

/// The pairs of points between which forces act.
pub struct Links {
    ends: Vec<[usize; 2]>,
    /// For each point, the other end and the number of every pair that it is in.
    partners: Vec<Vec<[u32; 2]>>,
}

impl Links {
    pub fn new(points: usize, ends: Vec<[usize; 2]>) -> Self {
        let mut partners = vec![Vec::new(); points];
        for (pair, &[from, to]) in (0..).zip(&ends) {
            partners[from].push([to as u32, pair]);
            partners[to].push([from as u32, pair]);
        }
        Self { ends, partners }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn a_pair_pulls_its_ends_equally_and_oppositely() {
        let layout = Layout::new(array![[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]].view());
        let (pairs, mut distances, mut gradient) = (Links::new(3, vec![[0, 1]]), [0.0], layout.zeroed());
        layout.pair_distances(&pairs, &mut distances);
        layout.pair_gradient(&pairs, &[2.0], &mut gradient);
        assert_eq!(distances, [25.0]);
        assert_eq!(gradient.to_array(), array![[-6.0, -8.0], [6.0, 8.0], [0.0, 0.0]]);
    }

    #[test]
    fn the_gradient_is_the_laplacian_times_the_points_in_every_strip() {
        let points = Array2::from_shape_fn((3, 2 * STRIP + LANES + 1), |(row, column)| (row * row * column) as f64);
        let layout = Layout::new(points.view());
        let mut gradient = layout.zeroed();
        layout.pair_gradient(&Links::new(3, vec![[0, 1], [2, 1], [1, 0]]), &[1.0, 4.0, 2.0], &mut gradient);
        assert_eq!(gradient.to_array(), array![[3.0, -3.0, 0.0], [-3.0, 7.0, -4.0], [0.0, -4.0, 4.0]].dot(&points));
    }
}
