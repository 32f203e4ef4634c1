//! The linear algebra of an interior-point step on a working set of m samples.
//!
//! A matrix shaped as the factor is a vector of lanes here: column by column, eight rows a lane.

use crate::solve::cholesky::{Bordered, Cholesky};
use crate::tensor::kernel::BLOCK;
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, vectorised};
use crate::tensor::parallel;

/// Keeps a block definite when Σ w_i Q_i is singular and the barrier has faded.
const RIDGE: f64 = 1e-13;

/// The system  H ΔA + Jᵀ Δw = g,  J ΔA − diag(d) Δw − Δt·1 = −h,  1ᵀ Δw = k.
///
/// H has one r×r block for each row of A. Eliminating ΔA leaves S Δw + Δt·1 = J H⁻¹ g + h, where
/// S = J H⁻¹ Jᵀ + diag(d) is only m×m.
pub struct Newton {
    rank: usize,
    samples: usize,
    /// The blocks of H, eight rows of A at a time, bordered by their part of J.
    groups: Vec<Bordered>,
    /// For each group, a right side and its border.
    sides: Vec<Lane>,
    schur: Vec<Lane>,
    /// S + `shift`·11ᵀ. S alone turns singular along w at the optimum; the shift only moves Δt.
    reduced: Cholesky,
    shift: f64,
    /// The reduced matrix's solution for a right side of ones.
    for_ones: Vec<f64>,
}

impl Newton {
    pub fn new(rows: usize, rank: usize, samples: usize) -> Self {
        let groups = rows.div_ceil(WIDTH);
        Self {
            rank,
            samples,
            groups: (0..groups).map(|_| Bordered::new(rank, samples)).collect(),
            sides: vec![Lane::ZERO; groups * (rank + samples)],
            schur: bytemuck::zeroed_vec(samples * samples),
            reduced: Cholesky::new(0, |_, _| 0.0),
            shift: 0.0,
            for_ones: Vec::new(),
        }
    }

    /// Factorises for blocks `curvature` (r×r) + diag(`barrier`'s row), the m `gradients` and `d`.
    pub fn factorise(&mut self, curvature: &[f64], barrier: &[Lane], gradients: &[Lane], d: &[f64]) {
        let (rank, samples, groups) = (self.rank, self.samples, self.groups.len());
        parallel::map(self.groups.iter_mut().enumerate(), |(): &mut (), (group, system)| {
            vectorised!(|simd| for (index, column) in system.columns_mut().enumerate() {
                let (block, border) = column.split_at_mut(rank);
                for (entry, &value) in block[index..].iter_mut().zip(&curvature[index * rank + index..]) {
                    *entry = simd.all(value);
                }
                block[index] = simd.plus(block[index], simd.plus(barrier[index * groups + group], simd.all(RIDGE)));
                for (sample, entry) in border.iter_mut().enumerate() {
                    *entry = gradients[(sample * rank + index) * groups + group];
                }
            });
            system.factorise();
        });
        // The longest rows come first.
        let blocks = self.schur.chunks_mut(BLOCK * samples).enumerate().rev();
        parallel::map(blocks, |(): &mut (), (block, rows)| {
            rows.fill(Lane::ZERO);
            self.groups.iter().for_each(|system| system.add_schur_rows(rows, BLOCK * block));
        });
        let diagonal = |index: usize| self.schur[index * samples + index].sum() + d[index];
        let shift = (0..samples).map(diagonal).fold(f64::INFINITY, f64::min);
        self.reduced = Cholesky::new(samples, |row, column| {
            shift + if row == column { diagonal(row) } else { self.schur[row * samples + column].sum() }
        });
        self.shift = shift;
        self.for_ones = vec![1.0; samples];
        self.reduced.solve(&mut self.for_ones);
    }

    /// Turns `g` into ΔA and `h` into Δw, and returns Δt.
    pub fn solve(&mut self, g: &mut [Lane], h: &mut [f64], k: f64) -> f64 {
        let (rank, groups) = (self.rank, self.groups.len());
        for (group, side) in self.sides.chunks_mut(rank + self.samples).enumerate() {
            side[..rank].iter_mut().enumerate().for_each(|(index, lane)| *lane = g[index * groups + group]);
            side[rank..].fill(Lane::ZERO);
            self.groups[group].forward(side);
            h.iter_mut().zip(&side[rank..]).for_each(|(h, lane)| *h -= lane.sum());
        }
        self.reduced.solve(h);
        let shifted_step = (h.iter().sum::<f64>() - k) / self.for_ones.iter().sum::<f64>();
        h.iter_mut().zip(&self.for_ones).for_each(|(h, unit)| *h -= shifted_step * unit);
        for (group, side) in self.sides.chunks_mut(rank + self.samples).enumerate() {
            side[rank..].iter_mut().zip(&*h).for_each(|(lane, &step)| *lane = Lane([step; WIDTH]));
            self.groups[group].backward(side);
            side[..rank].iter().enumerate().for_each(|(index, lane)| g[index * groups + group] = *lane);
        }
        shifted_step + self.shift * k
    }
}
