//! A few leading eigenpairs of a large Gram matrix, by Lanczos's method with full reorthogonalisation.

use faer::Accum;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, aview_mut1, s};

use super::cholesky::Cholesky;
use super::eigen::{Pairs, leading, signed};
use super::tridiagonal::Tridiagonal;
use crate::error::Result;
use crate::random::Stream;
use crate::tensor::dense::{lower_gram, lower_product_into, product};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, add_scaled, dot, flat, flat_mut, vectorised};

/// A pair has converged once ‖G v − λ v‖ is under this share of λ.
const TOLERANCE: f64 = 1e-10;
/// The columns that the test of definiteness eliminates at a time.
const PANEL: usize = 48;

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
    // In multiples of the trace, no eigenvalue is over 1.
    let unit = gram.diag().sum().max(f64::MIN_POSITIVE);
    let (triangle, mut basis) = (Triangle::new(gram, unit), Vec::<Vec<Lane>>::new());
    // Qᵀ G Q, for the orthonormal `basis` Q.
    let mut projected = Tridiagonal { diagonal: Vec::new(), beside: Vec::new() };
    let mut vector = padded(Array1::from_shape_simple_fn(side, || stream.uniform() - 0.5).view());
    let (mut length, mut before) = (dot(&vector, &vector).sum().sqrt(), 0.0);
    for steps in 1..=most {
        if length <= 1e-10 * before {
            return None;
        }
        flat_mut(&mut vector).iter_mut().for_each(|entry| *entry /= length);
        let mut image = triangle.times(&vector);
        before = dot(&image, &image).sum().sqrt();
        projected.diagonal.push(dot(&image, &vector).sum());
        projected.beside.push(if steps == 1 { 0.0 } else { length });
        basis.push(vector);
        // But for rounding, only the last two have a part in the image.
        for known in basis.iter().rev().take(2).chain(&basis) {
            let overlap = dot(&image, known).sum();
            add_scaled(&mut image, -overlap, known);
        }
        (length, vector) = (dot(&image, &image).sum().sqrt(), image);
        if steps == next_check {
            let (values, mixes) = projected.pairs_above(projected.floor_of(count, 1.0)).ok()?;
            // ‖G v − λ v‖ is the next vector's length, times the last one's part in v.
            let has_converged = |(value, last): (&f64, &f64)| length * last.abs() < TOLERANCE * value;
            if values.len() == count && values.iter().zip(mixes.row(steps - 1)).all(has_converged) {
                let basis = Array2::from_shape_fn((steps, side), |(step, entry)| flat(&basis[step])[entry]);
                let vectors = product(basis.t(), mixes.slice(s![.., ..;-1]).as_standard_layout().view());
                return Some((values.iter().rev().map(|value| unit * value).collect(), signed(vectors)));
            }
            next_check += next_check / 8;
        }
    }
    None
}

/// The rows of T, for G = `unit` · (T + Tᵀ), each up to the diagonal. A product with G then reads half as much.
struct Triangle(Vec<Vec<Lane>>);

impl Triangle {
    fn new(lower: ArrayView2<f64>, unit: f64) -> Self {
        let row = |(index, row): (usize, ArrayView1<f64>)| {
            let mut lanes = padded((&row.slice(s![..=index]) / unit).view());
            flat_mut(&mut lanes)[index] /= 2.0;
            lanes
        };
        Self(lower.outer_iter().enumerate().map(row).collect())
    }

    /// G v / `unit`.
    fn times(&self, vector: &[Lane]) -> Vec<Lane> {
        let mut image = vec![Lane::ZERO; vector.len()];
        vectorised!(|simd| for (index, row) in self.0.iter().enumerate() {
            simd.add_scaled(&mut image, simd.all(flat(vector)[index]), row);
            flat_mut(&mut image)[index] += simd.dot::<Lane>(row, &vector[..row.len()]).sum();
        });
        image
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
    // A matrix is definite if its first block is, and that block's Schur complement.
    (0..gram.nrows()).step_by(PANEL).all(|first| {
        let end = gram.nrows().min(first + PANEL);
        let Ok(block) = Cholesky::definite(gram.slice(s![first..end, first..end])) else { return false };
        let below = product(gram.slice(s![end.., first..end]), block.inverse_root().t());
        lower_product_into(gram.slice_mut(s![end.., end..]), Accum::Add, (-&below).view(), below.t());
        true
    })
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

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
