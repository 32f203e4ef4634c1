//! A few leading eigenpairs of a large Gram matrix, by Lanczos's method with full reorthogonalisation.

use faer::Accum;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview_mut1, aview1, s};

use super::cholesky::Cholesky;
use super::eigen::{Pairs, leading, signed};
use crate::error::Result;
use crate::random::Stream;
use crate::tensor::dense::{lower_gram, lower_product_into, product, product_into};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, flat, flat_mut, vectorised};

/// A pair has converged once ‖G v − λ v‖ is under this share of λ.
const TOLERANCE: f64 = 1e-10;

/// [`leading`] of M Mᵀ, for M = `matrix`. It is faster where `count` is far below the number of rows.
pub fn leading_of_gram(matrix: ArrayView2<f64>, count: usize) -> Result<Pairs> {
    let gram = lower_gram(matrix);
    let Some(pairs) = iterate(gram.view(), count) else { return leading(gram.view(), count) };
    if are_the_largest(gram, &pairs.0, &pairs.1) { Ok(pairs) } else { leading(lower_gram(matrix).view(), count) }
}

/// Gives up where a dense decomposition is cheaper, or the Krylov space ends early, as on data of low rank.
fn iterate(gram: ArrayView2<f64>, count: usize) -> Option<Pairs> {
    let (side, mut stream) = (gram.nrows(), Stream::new(0, &["lanczos"]));
    let (most, mut next_check) = (side / 3, 3 * count + 30);
    if next_check > most {
        return None;
    }
    let triangle = Triangle::new(gram);
    // Orthonormal rows, and their products with G.
    let (mut basis, mut images) = (Array2::zeros((most, side)), Array2::zeros((most, side)));
    let mut vector = Array2::from_shape_simple_fn((1, side), || stream.uniform() - 0.5);
    for steps in 1..=most {
        let (known, before) = (basis.slice(s![..steps - 1, ..]), vector.pow2().sum());
        for _ in 0..2 {
            let overlaps = product(vector.view(), known.t());
            product_into(vector.view_mut(), Accum::Add, overlaps.view(), known, -1.0);
        }
        let after = vector.pow2().sum();
        if after <= 1e-20 * before {
            return None;
        }
        vector /= after.sqrt();
        basis.row_mut(steps - 1).assign(&vector.row(0));
        vector = triangle.times(vector.row(0));
        images.row_mut(steps - 1).assign(&vector.row(0));
        if steps == next_check {
            let (basis, images) = (basis.slice(s![..steps, ..]), images.slice(s![..steps, ..]));
            let (values, mixes) = leading(product(basis, images.t()).view(), count).ok()?;
            let vectors = product(basis.t(), mixes.view());
            let residuals = (product(images.t(), mixes.view()) / &values - &vectors).pow2().sum_axis(Axis(0));
            if residuals.iter().all(|squares| squares.sqrt() < TOLERANCE) {
                return Some((values, signed(vectors)));
            }
            next_check += next_check / 4;
        }
    }
    None
}

/// The rows of T, for G = T + Tᵀ, each up to the diagonal. A product with G then reads half as much.
struct Triangle(Vec<Vec<Lane>>);

impl Triangle {
    fn new(lower: ArrayView2<f64>) -> Self {
        let row = |(index, row): (usize, ArrayView1<f64>)| {
            let mut lanes = padded(row.slice_move(s![..=index]));
            flat_mut(&mut lanes)[index] /= 2.0;
            lanes
        };
        Self(lower.outer_iter().enumerate().map(row).collect())
    }

    /// G v, as a row.
    fn times(&self, vector: ArrayView1<f64>) -> Array2<f64> {
        let lanes = padded(vector);
        let mut image = vec![Lane::ZERO; lanes.len()];
        vectorised!(|simd| for (index, row) in self.0.iter().enumerate() {
            simd.add_scaled(&mut image, simd.all(vector[index]), row);
            flat_mut(&mut image)[index] += simd.dot::<Lane>(row, &lanes[..row.len()]).sum();
        });
        aview1(&flat(&image)[..vector.len()]).insert_axis(Axis(0)).to_owned()
    }
}

fn padded(values: ArrayView1<f64>) -> Vec<Lane> {
    let mut lanes = vec![Lane::ZERO; values.len().div_ceil(WIDTH)];
    aview_mut1(&mut flat_mut(&mut lanes)[..values.len()]).assign(&values);
    lanes
}

/// One Krylov space holds a repeated eigenvalue only once. None was missed if λ I − (G − V Λ Vᵀ) is definite, for the
/// least λ found, which is the last.
fn are_the_largest(mut gram: Array2<f64>, values: &Array1<f64>, vectors: &Array2<f64>) -> bool {
    gram.mapv_inplace(|entry| -entry);
    gram.diag_mut().mapv_inplace(|entry| entry + values[values.len() - 1]);
    lower_product_into(gram.view_mut(), Accum::Add, (vectors * values).view(), vectors.t());
    Cholesky::definite(gram.view()).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::dense::orthonormal;

    /// A matrix with these singular values, and its left singular vectors.
    fn with_singular_values(value: impl Fn(usize) -> f64) -> (Array2<f64>, Array2<f64>) {
        let mut stream = Stream::new(1, &[]);
        let axes = orthonormal(Array2::from_shape_simple_fn((180, 180), || stream.uniform() - 0.5).view());
        (&axes * &Array1::from_shape_fn(180, value), axes)
    }

    #[test]
    fn the_iteration_finds_a_known_spectrum() {
        let (matrix, axes) = with_singular_values(|index| 1.0 / (1.0 + index as f64));
        let (values, vectors) = iterate(product(matrix.view(), matrix.t()).view(), 4).unwrap();
        for index in 0..4 {
            assert!((values[index] * (1.0 + index as f64).powi(2) - 1.0).abs() < 1e-12);
            assert!((vectors.column(index).dot(&axes.column(index)).abs() - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn a_missed_eigenvalue_is_noticed() {
        let (matrix, axes) = with_singular_values(|index| 1.0 / (1.0 + index as f64));
        let gram = lower_gram(matrix.view());
        let check = |picked: [usize; 2]| {
            let values = picked.iter().map(|&index| (1.0 + index as f64).powi(-2)).collect();
            are_the_largest(gram.clone(), &values, &axes.select(Axis(1), &picked))
        };
        assert!(check([0, 1]) && !check([0, 2]));
    }

    #[test]
    fn repeated_and_zero_eigenvalues_are_kept() {
        let repeated = |index: usize| if index < 3 { 2.0 } else { 1.0 / index as f64 };
        let low_rank = |index| if index < 2 { 2.0 } else { 0.0 };
        for value in [repeated as fn(usize) -> f64, low_rank, |_| 0.0] {
            let values = leading_of_gram(with_singular_values(value).0.view(), 4).unwrap().0;
            assert!((0..4).all(|index| (values[index] - value(index).powi(2)).abs() < 1e-12), "{values}");
        }
    }
}
