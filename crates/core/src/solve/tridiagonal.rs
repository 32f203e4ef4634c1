//! The leading eigenpairs of a symmetric tridiagonal matrix T, whose largest entries are about 1.
//!
//! Each eigenvalue is bracketed by bisection, and refined with its vector by twisted factorisations (Parlett and Dhillon,
//! 1997), sixteen side by side. Where two are too close for that, faer divides and conquers, in three times the time.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::{Auto, ColMut, ColRef, Mat, Par};
use itertools::izip;
use ndarray::Array2;

use crate::error::{Error, Result};
use crate::tensor::dense::to_array;
use crate::tensor::lane::vectorised;

const GROUP: usize = 16;
/// A number for each eigenvalue of a group.
type Group = [f64; GROUP];

/// The steps of bisection, beyond the bits of the matrix's side, and the factorisations that follow.
const HALVINGS: u32 = 15;
const REFINEMENTS: usize = 3;
/// The most that a vector's error may be, times √(its eigenvalue / the largest).
const ACCURACY: f64 = 1e-9;
/// Keeps a zero pivot from giving 0/0.
const TINY: f64 = 1e-60;

pub struct Tridiagonal {
    pub diagonal: Vec<f64>,
    /// Entry i joins the rows i − 1 and i. The first is zero.
    pub beside: Vec<f64>,
}

impl Tridiagonal {
    /// The eigenvalues over a positive `floor`, ascending, and their unit eigenvectors as columns.
    pub fn pairs_above(&self, floor: f64) -> Result<(Vec<f64>, Array2<f64>)> {
        match vectorised!(|_simd| self.by_twisting(floor)) {
            Some(pairs) => Ok(pairs),
            None => self.by_dividing(floor),
        }
    }

    /// The point midway between the `count` largest eigenvalues and the next, which lie between 0 and `ceiling`.
    pub fn floor_of(&self, count: usize, ceiling: f64) -> f64 {
        let (first, mut shifts) = ((self.diagonal.len() - count) as f64, [ceiling / 2.0; GROUP]);
        for halving in 2..52 {
            let (counts, step) = (self.count_under(&shifts), ceiling * 0.5_f64.powi(halving));
            for (j, wanted) in [first, first - 1.0].into_iter().enumerate() {
                shifts[j] += if counts[j] > wanted { -step } else { step };
            }
        }
        shifts[0].midpoint(shifts[1])
    }

    /// How many eigenvalues lie under each of `shifts`: the negative pivots of T − shift·I, by Sylvester's law of inertia.
    #[inline(always)]
    fn count_under(&self, shifts: &Group) -> Group {
        let (mut pivots, mut counts) = ([1.0; GROUP], [0.0; GROUP]);
        for (entry, beside) in self.diagonal.iter().zip(&self.beside) {
            let square = beside * beside + TINY;
            for j in 0..GROUP {
                pivots[j] = entry - shifts[j] - square / pivots[j];
                counts[j] += if pivots[j] < 0.0 { 1.0 } else { 0.0 };
            }
        }
        counts
    }

    /// `None` unless each pair's residual is small beside the gaps to its neighbours.
    #[inline(always)]
    fn by_twisting(&self, floor: f64) -> Option<(Vec<f64>, Array2<f64>)> {
        let side = self.diagonal.len();
        let first = self.count_under(&[floor; GROUP])[0] as usize;
        let most = |entries: &[f64]| entries.iter().fold(0.0, |most: f64, entry| most.max(entry.abs()));
        let ceiling = 1.001 * most(&self.diagonal) + 2.0 * most(&self.beside);
        let (mut values, mut residuals, mut vectors) = (Vec::new(), Vec::new(), Array2::zeros((side, side - first)));
        let mut room = [(); 3].map(|()| vec![[0.0; GROUP]; side]);
        for start in (first..side).step_by(GROUP) {
            let (mut shifts, mut ratio) = ([(floor * ceiling).sqrt(); GROUP], (ceiling / floor).sqrt());
            for _ in 0..HALVINGS + side.ilog2() {
                let counts = self.count_under(&shifts);
                ratio = ratio.sqrt();
                for j in 0..GROUP {
                    shifts[j] *= if counts[j] > (start + j) as f64 { ratio.recip() } else { ratio };
                }
            }
            let (mut twists, mut lengths) = ([0.0; GROUP], [0.0; GROUP]);
            for _ in 0..REFINEMENTS {
                (twists, lengths) = self.twist(&shifts, &mut room);
                for j in 0..GROUP {
                    shifts[j] += twists[j] / (lengths[j] * lengths[j]);
                }
            }
            let (count, scales) = (GROUP.min(side - start), lengths.map(f64::recip));
            values.extend(&shifts[..count]);
            residuals.extend(twists.iter().zip(scales).map(|(twist, scale)| twist.abs() * scale).take(count));
            let rows = vectors.as_slice_mut().expect("a new array is contiguous").chunks_exact_mut(side - first);
            for (row, entries) in rows.zip(&room[2]) {
                for (out, entry, scale) in izip!(&mut row[start - first..], entries, scales) {
                    *out = entry * scale;
                }
            }
        }
        let is_apart = |(values, residuals): (&[f64], &[f64])| {
            let error = residuals[0] + residuals[1] + f64::EPSILON * ceiling;
            error < (values[1] - values[0]) * (ACCURACY * (ceiling / values[1]).sqrt()).min(0.01)
        };
        let is_sound = residuals.iter().all(|residual| *residual < ACCURACY * ceiling)
            && values.first().is_none_or(|least| *least > floor)
            && values.windows(2).zip(residuals.windows(2)).all(is_apart);
        is_sound.then_some((values, vectors))
    }

    /// Solves (T − shift·I) z = γ eᵣ with zᵣ = 1, for the r with the least |γ|. It gives γ and ‖z‖, and leaves z in the
    /// last of `room`.
    #[inline(always)]
    fn twist(&self, shifts: &Group, [down, up, vector]: &mut [Vec<Group>; 3]) -> (Group, Group) {
        let side = self.diagonal.len();
        // The reciprocal pivots of eliminating from the top, and from the bottom.
        let (mut above, mut below) = ([0.0; GROUP], [0.0; GROUP]);
        for (top, bottom) in (0..side).zip((0..side).rev()) {
            let (over, under) = (self.beside[top].powi(2), self.next_to(bottom).powi(2));
            let (first, last) = (self.diagonal[top], self.diagonal[bottom]);
            for j in 0..GROUP {
                above[j] = 1.0 / (first - shifts[j] - over * above[j] + TINY);
                below[j] = 1.0 / (last - shifts[j] - under * below[j] + TINY);
            }
            (down[top], up[bottom]) = (above, below);
        }
        let (mut twists, mut places) = ([f64::INFINITY; GROUP], [0.0; GROUP]);
        for row in 0..side {
            let (over, under, entry) = (self.beside[row].powi(2), self.next_to(row).powi(2), self.diagonal[row]);
            let (above, below, place) = (down[row.saturating_sub(1)], up[(row + 1).min(side - 1)], row as f64);
            for j in 0..GROUP {
                let twist = entry - shifts[j] - over * above[j] - under * below[j];
                let is_less = twist.abs() < twists[j].abs();
                twists[j] = if is_less { twist } else { twists[j] };
                places[j] = if is_less { place } else { places[j] };
            }
        }
        let (mut entries, mut squares) = ([0.0; GROUP], [0.0; GROUP]);
        for row in (0..side).rev() {
            let (beside, pivots, place) = (self.next_to(row), down[row], row as f64);
            for j in 0..GROUP {
                entries[j] = if places[j] == place { 1.0 } else { -beside * pivots[j] * entries[j] };
            }
            vector[row] = entries;
        }
        for row in 0..side {
            let (beside, pivots, known, place) = (self.beside[row], up[row], vector[row], row as f64);
            for j in 0..GROUP {
                let entry = if places[j] < place { -beside * pivots[j] * entries[j] } else { known[j] };
                // Subnormal numbers would slow all that follows.
                entries[j] = if entry.abs() < TINY { 0.0 } else { entry };
                squares[j] += entries[j] * entries[j];
            }
            vector[row] = entries;
        }
        (twists, squares.map(f64::sqrt))
    }

    /// The entry that joins `row` and the next.
    #[inline(always)]
    fn next_to(&self, row: usize) -> f64 {
        self.beside.get(row + 1).copied().unwrap_or(0.0)
    }

    fn by_dividing(&self, floor: f64) -> Result<(Vec<f64>, Array2<f64>)> {
        let side = self.diagonal.len();
        let (mut values, mut vectors) = (vec![0.0; side], Mat::zeros(side, side));
        let params = SelfAdjointEvdParams { recursion_threshold: 16, ..Auto::<f64>::auto() };
        let room = evd::self_adjoint_evd_scratch::<f64>(side, ComputeEigenvectors::Yes, Par::Seq, params.into());
        evd::tridiagonal_self_adjoint_evd(
            ColRef::from_slice(&self.diagonal).as_diagonal(),
            ColRef::from_slice(&self.beside[1..]).as_diagonal(),
            ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room)),
            params.into(),
        )
        .map_err(|_| {
            Error::Failed("an eigendecomposition did not converge; rescale the data to about [0, 1]".into())
        })?;
        let first = values.partition_point(|value| *value <= floor);
        Ok((values.split_off(first), to_array(vectors.subcols(first, side - first))))
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn twisting_gives_the_sines_of_a_chain_and_leaves_equal_eigenvalues_to_faer() {
        let mut chain = Tridiagonal { diagonal: vec![1.0; 40], beside: [vec![0.0], vec![-0.5; 39]].concat() };
        let (values, vectors) = chain.by_twisting(1.0).unwrap();
        assert_eq!(values.len(), 20);
        for (value, vector, wave) in izip!(values, vectors.columns(), 21..) {
            let angle = PI * f64::from(wave) / 41.0;
            let along: f64 = vector.iter().zip(1..).map(|(entry, row)| entry * (angle * f64::from(row)).sin()).sum();
            assert!((value - 1.0 + angle.cos()).abs() < 1e-14 && (along * along - 20.5).abs() < 1e-12);
        }
        chain.beside[20] = 0.0;
        let (_, vectors) = chain.pairs_above(1.0).unwrap();
        assert!(chain.by_twisting(1.0).is_none());
        assert!((vectors.t().dot(&vectors) - Array2::<f64>::eye(20)).iter().all(|gap| gap.abs() < 1e-13));
    }
}
