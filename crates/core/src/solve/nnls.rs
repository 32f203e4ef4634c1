//! Nonnegative least squares for many rows that share one Gram matrix, by a primal active-set
//! method that takes eight rows through their steps together.

use ndarray::{Array2, ArrayView2};

use super::cholesky::Bordered;
use super::cone::{self, Cone, Goal};
use super::quadratic::{FLOOR, Quadratic, Route};
use crate::error::Result;
use crate::tensor::dense::largest;
use crate::tensor::kernel::{Combine, Strided, product};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, vectorised};
use crate::tensor::precision::Precision;

/// The weight of ‖A − start‖², on a unit diagonal: it settles what a singular Gram matrix leaves open.
const RIDGE: f64 = 1e-13;
/// The same for a Gram matrix that was summed in single precision, whose rounding can leave it indefinite.
const SINGLE_RIDGE: f64 = 1e-6;
/// A downhill slope under this share of the row's linear term is rounding noise.
const FLAT: f64 = 1e-12;

/// argmin e(A) over A ≥ 0, from the support of `start`. A column that e ignores keeps its start.
/// The problem was formed in this `precision`.
pub fn minimise(problem: &Quadratic, start: ArrayView2<f64>, precision: Precision) -> Result<(Array2<f64>, Route)> {
    let ridge = if precision == Precision::Single { SINGLE_RIDGE } else { RIDGE };
    let scales = problem.gram.diag().mapv(|value| if value > 0.0 { value.sqrt().recip() } else { 1.0 });
    let mut scaled = problem.rescaled(&scales, 1.0);
    let least = 2.0 * FLOOR * largest(start);
    let mut factor = start.mapv(|value| if value > least { value } else { 0.0 }) / &scales;
    scaled.gram.diag_mut().mapv_inplace(|value| value + ridge);
    scaled.linear.scaled_add(ridge, &factor);

    let (rows, rank) = factor.dim();
    let mut system = Bordered::new(rank, 0);
    for first in (0..rows).step_by(WIDTH) {
        let gather = |matrix: &Array2<f64>| -> Vec<Lane> {
            let entry = |row, column| matrix.get([first + row, column]).copied().unwrap_or(0.0);
            (0..rank).map(|column| Lane(std::array::from_fn(|row| entry(row, column)))).collect()
        };
        let mut group = Group::new(gather(&factor), gather(&scaled.linear));
        let gram = scaled.gram.as_slice().expect("Gram matrices are row-major");
        if !(0..20 * rank + 50).any(|_| group.step(gram, &mut system)) {
            return Ok((cone::minimise(&[Cone::compressed(problem)], Goal::Largest)?, Route::Fallback));
        }
        for row in first..rows.min(first + WIDTH) {
            factor.row_mut(row).iter_mut().zip(&group.point).for_each(|(entry, lane)| *entry = lane.0[row - first]);
        }
    }
    Ok((factor * &scales, Route::Direct))
}

/// Eight rows on their way to their optima.
struct Group {
    point: Vec<Lane>,
    linear: Vec<Lane>,
    /// 1 where an entry may move, 0 where it is held at zero.
    free: Vec<Lane>,
    /// The optimum over the free entries, whatever their signs.
    target: Vec<Lane>,
    /// Minus half the gradient at `target`.
    slope: Vec<Lane>,
    optimal: [bool; WIDTH],
}

impl Group {
    fn new(point: Vec<Lane>, linear: Vec<Lane>) -> Self {
        let free = point.iter().map(|lane| Lane(lane.0.map(|value| f64::from(value > 0.0)))).collect();
        Self { free, target: point.clone(), slope: point.clone(), point, linear, optimal: [false; WIDTH] }
    }

    /// Moves each row towards its target; true once all are optimal.
    fn step(&mut self, gram: &[f64], system: &mut Bordered) -> bool {
        let rank = self.point.len();
        vectorised!(|simd| for (index, column) in system.columns_mut().enumerate() {
            let free = self.free[index];
            for row in index..rank {
                column[row] = simd.times(simd.times(free, self.free[row]), simd.all(gram[index * rank + row]));
            }
            column[index] = simd.plus(column[index], simd.minus(simd.all(1.0), free));
            self.target[index] = simd.times(free, self.linear[index]);
        });
        system.factorise();
        system.forward(&mut self.target);
        system.backward(&mut self.target);
        self.slope.copy_from_slice(&self.linear);
        let (slope, target) = (Strided(&mut self.slope[..], [1, 1]), Strided(&self.target[..], [1, 1]));
        product(slope, Combine::Subtract, Strided(gram, [rank, 1]), target, [rank, 1, rank]);
        for row in 0..WIDTH {
            self.optimal[row] = self.optimal[row] || self.advance(row);
        }
        self.optimal == [true; WIDTH]
    }

    /// Goes as far towards the target as the bounds allow. Short of it, holds the entries that hit
    /// zero; at it, frees those that slope downhill, and is optimal if there is none.
    fn advance(&mut self, row: usize) -> bool {
        let reach = |point: f64, target: f64| if target < 0.0 { point / (point - target) } else { f64::INFINITY };
        let pairs = self.point.iter().zip(&self.target);
        let length = pairs.map(|(point, target)| reach(point.0[row], target.0[row])).fold(f64::INFINITY, f64::min);
        let flat = FLAT * largest(self.linear.iter().map(|lane| &lane.0[row]));
        let mut optimal = length > 1.0;
        for index in 0..self.point.len() {
            let (point, free) = (&mut self.point[index].0[row], &mut self.free[index].0[row]);
            let target = self.target[index].0[row];
            if length > 1.0 {
                *point = target;
                if *free == 0.0 && self.slope[index].0[row] > flat {
                    (*free, optimal) = (1.0, false);
                }
            } else if reach(*point, target) <= length {
                (*point, *free) = (0.0, 0.0);
            } else {
                *point = (*point + length * (target - *point)).max(0.0);
            }
        }
        optimal
    }
}
