//! Pairs of small classes, five at a time. The five parts of one pair's step wait for each other. So each pair is at
//! another part, as on an assembly line, and the processor overlaps them. When a pair is done, the next takes its place.

use pulp::Simd;

use super::problem::{Classes, Done, Dual, LEAST_CURVATURE, MAX_STEPS, Solution, greater, largest, stepped};
use crate::tensor::lane::{Arithmetic, Lane, Single, WIDTH, flat, flat_mut, vectorised};

/// The most lanes of a class. The places of two are the bits of a `u64`.
pub const LANES: usize = 4;

/// A number for each sample of a pair. Each class has `N` lanes, whose spare places cannot move.
type Places<const N: usize> = [[Lane; N]; 2];

/// A pair under way.
#[derive(Clone, Copy)]
struct Slot<const N: usize> {
    /// The pair's part of K, a row for each place. Spare places get whatever follows their class.
    kernel: [[[[Single; N]; WIDTH]; N]; 2],
    beta: Places<N>,
    residuals: Places<N>,
    /// Zero where β can rise or fall. Else −∞ and ∞, with which the residual is never chosen.
    barriers: [Places<N>; 2],
    /// What i or j is about to be chosen by.
    scores: Places<N>,
    pair: Option<usize>,
    /// Whether it needs another step.
    is_open: bool,
    steps: usize,
    /// The largest |β| so far.
    peak: f64,
    /// The largest residual that can rise.
    top: f64,
    /// The places i and j of the step, and how far it moves their β.
    chosen: [usize; 2],
    moves: [f64; 2],
}

/// Solves the `pairs` with these `numbers`.
pub fn solve(dual: &Dual, pairs: &[Classes], numbers: &[usize], done: Done) {
    let sizes = numbers.iter().flat_map(|&number| &pairs[number]).map(|class| class.len());
    match sizes.max().unwrap_or(0).div_ceil(WIDTH) {
        0 => {}
        1 => interleave::<1>(dual, pairs, numbers, done),
        2 => interleave::<2>(dual, pairs, numbers, done),
        _ => interleave::<LANES>(dual, pairs, numbers, done),
    }
}

fn interleave<const N: usize>(dual: &Dual, pairs: &[Classes], numbers: &[usize], done: Done) {
    let mut room = [Slot::<N>::IDLE; 5];
    let (mut slots, mut waiting, mut left) = (room.each_mut(), numbers.iter(), numbers.len());
    vectorised!(|simd| while left > 0 {
        let [first, second, third, fourth, fifth] = slots;
        if third.pair.is_some() {
            third.find_gains(simd, dual.tolerance);
        }
        if fourth.is_open {
            fourth.chosen[1] = fourth.best(simd).1;
        }
        if second.pair.is_some() {
            (second.top, second.chosen[0]) = second.best(simd);
        }
        if first.pair.is_some() {
            first.update_residuals(simd);
        }
        if fifth.is_open {
            fifth.step(dual.c);
        } else {
            if let Some(pair) = fifth.pair {
                done(pair, fifth.solution(&pairs[pair], dual.c));
                left -= 1;
            }
            fifth.pair = waiting.next().copied();
            if let Some(pair) = fifth.pair {
                fifth.start(dual, &pairs[pair]);
            }
        }
        slots = [fifth, first, second, third, fourth];
    })
}

impl<const N: usize> Slot<N> {
    const ZERO: Places<N> = [[Lane::ZERO; N]; 2];
    const IDLE: Self = Self {
        kernel: [[[[Lane([0.0; 2 * WIDTH]); N]; WIDTH]; N]; 2],
        beta: Self::ZERO,
        residuals: Self::ZERO,
        barriers: [Self::ZERO; 2],
        scores: Self::ZERO,
        pair: None,
        is_open: false,
        steps: 0,
        peak: 0.0,
        top: 0.0,
        chosen: [0; 2],
        moves: [0.0; 2],
    };

    #[inline(always)]
    fn start(&mut self, dual: &Dual, classes: &Classes) {
        for (side, class) in classes.iter().enumerate() {
            for (sample, row) in class.clone().zip(self.kernel[side].as_flattened_mut()) {
                for (part, class) in flat_mut(row).chunks_exact_mut(N * WIDTH).zip(classes) {
                    part.copy_from_slice(&dual.kernel[sample * dual.width + class.start..][..N * WIDTH]);
                }
            }
            let closed = [f64::NEG_INFINITY, f64::INFINITY][side];
            self.barriers[side] = [[Lane([closed; WIDTH]); N]; 2];
            for (place, barrier) in flat_mut(&mut self.barriers[side][side]).iter_mut().enumerate() {
                *barrier = if place < class.len() { 0.0 } else { closed };
            }
            self.residuals[side] = [Lane([[1.0, -1.0][side]; WIDTH]); N];
        }
        (self.beta, self.steps, self.peak, self.chosen, self.moves) = (Self::ZERO, 0, 0.0, [0; 2], [0.0; 2]);
    }

    /// The places i and j. The remainder changes neither, but spares the checks of bounds.
    #[inline(always)]
    fn chosen(&self) -> [usize; 2] {
        [self.chosen[0] % (2 * N * WIDTH), self.chosen[1] % (2 * N * WIDTH)]
    }

    #[inline(always)]
    fn row(&self, place: usize) -> &[Single; N] {
        &self.kernel.as_flattened().as_flattened()[place]
    }

    /// Scores the residuals that can rise.
    #[inline(always)]
    fn update_residuals<S: Simd>(&mut self, simd: S) {
        let ([i, j], [rise, fall]) = (self.chosen(), self.moves);
        for at in 0..2 * N {
            let (with_i, with_j) = (widened(simd, self.row(i), at), widened(simd, self.row(j), at));
            let change = simd.plus(simd.times(with_i, simd.all(rise)), simd.times(with_j, simd.all(fall)));
            let residual = &mut self.residuals.as_flattened_mut()[at];
            *residual = simd.minus(*residual, change);
            self.scores.as_flattened_mut()[at] = simd.plus(*residual, self.barriers[0].as_flattened()[at]);
        }
    }

    /// Scores the places that can fall, by what they gain with i.
    #[inline(always)]
    fn find_gains<S: Simd>(&mut self, simd: S, tolerance: f64) {
        let mut widest = Lane::ZERO;
        for at in 0..2 * N {
            let falling = simd.plus(self.residuals.as_flattened()[at], self.barriers[1].as_flattened()[at]);
            let gap = simd.larger(simd.minus(simd.all(self.top), falling), Lane::ZERO);
            let curvature = simd.fused(simd.all(-2.0), widened(simd, self.row(self.chosen()[0]), at), simd.all(2.0));
            self.scores.as_flattened_mut()[at] =
                simd.over(simd.times(gap, gap), simd.larger(curvature, simd.all(LEAST_CURVATURE)));
            widest = simd.larger(widest, gap);
        }
        self.is_open = reached(simd, widest, tolerance) != 0 && self.steps < MAX_STEPS;
    }

    /// The best score, and the last place that has it.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S) -> (f64, usize) {
        let mut most = simd.larger(self.scores[0][0], self.scores[1][0]);
        for at in 1..N {
            most = simd.larger(most, simd.larger(self.scores[0][at], self.scores[1][at]));
        }
        let (best, mut places) = (largest(simd, most), 1);
        for (at, &lane) in self.scores.as_flattened().iter().enumerate() {
            places |= reached(simd, lane, best) << (at * WIDTH);
        }
        (best, places.ilog2() as usize)
    }

    #[inline(always)]
    fn step(&mut self, c: f64) {
        let ([i, j], bounds) = (self.chosen(), [[0.0, c], [-c, 0.0]]);
        let bounds = [bounds[i / (N * WIDTH)], bounds[j / (N * WIDTH)]];
        let (old, gap) = ([numbers(&self.beta)[i], numbers(&self.beta)[j]], self.top - numbers(&self.residuals)[j]);
        let new = stepped(old, gap, flat(self.row(i))[j].into(), [bounds[0][1], bounds[1][0]]);
        for (which, place) in [i, j].into_iter().enumerate() {
            let ([floor, ceiling], beta, [rising, falling]) = (bounds[which], new[which], &mut self.barriers);
            flat_mut(self.beta.as_flattened_mut())[place] = beta;
            flat_mut(rising.as_flattened_mut())[place] = [f64::NEG_INFINITY, 0.0][usize::from(beta < ceiling)];
            flat_mut(falling.as_flattened_mut())[place] = [f64::INFINITY, 0.0][usize::from(floor < beta)];
            self.moves[which] = beta - old[which];
        }
        (self.steps, self.peak) = (self.steps + 1, greater(self.peak, greater(new[0], -new[1])));
    }

    #[inline(always)]
    fn solution(&self, classes: &Classes, c: f64) -> Solution<'_> {
        let (mut sum, mut count, mut depth) = (0.0, 0.0, f64::NEG_INFINITY);
        for (side, class) in classes.iter().enumerate() {
            let [rising, falling] = [flat(&self.barriers[0][side]), flat(&self.barriers[1][side])];
            for (place, &residual) in flat(&self.residuals[side])[..class.len()].iter().enumerate() {
                let free = f64::from(rising[place] == falling[place]);
                (sum, count, depth) = (sum + free * residual, count + free, greater(depth, -residual - falling[place]));
            }
        }
        let level = if count > 0.0 { sum / count } else { (self.top - depth) / 2.0 };
        let coefficients = [0, 1].map(|side| &flat(&self.beta[side])[..classes[side].len()]);
        Solution { coefficients, offset: -level, bounded: self.peak >= c }
    }
}

#[inline(always)]
fn numbers<const N: usize>(places: &Places<N>) -> &[f64] {
    flat(places.as_flattened())
}

/// The eight numbers of `row` that belong to lane `at` of [`Places`].
#[inline(always)]
fn widened<S: Simd>(simd: S, row: &[Single], at: usize) -> Lane {
    simd.double(&row[at / 2], at % 2)
}

/// A bit for each of `values` that is at least `level`.
#[inline(always)]
fn reached<S: Simd>(simd: S, values: Lane, level: f64) -> u64 {
    let mut bits = 0;
    for (part, &values) in S::as_simd_f64s(&values.0).0.iter().enumerate() {
        let mask = simd.less_than_or_equal_f64s(simd.splat_f64s(level), values);
        // A mask has a bit for each number, or else a whole word.
        if size_of::<S::m64s>() == 1 {
            bits |= u64::from(bytemuck::bytes_of(&mask)[0]) << (part * S::F64_LANES);
        } else {
            for (at, word) in bytemuck::cast_slice::<_, u64>(&[mask]).iter().enumerate() {
                bits |= word >> 63 << (part * S::F64_LANES + at);
            }
        }
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_of_bits_of_words_and_of_truths_give_the_same_places() {
        let values = Lane([2.0, 1.0, f64::NEG_INFINITY, 3.0, 2.0, -2.0, 0.0, 2.5]);
        let found = [
            reached(pulp::Scalar, values, 2.0),
            reached(pulp::Scalar256b, values, 2.0),
            vectorised!(|simd| reached(simd, values, 2.0)),
        ];
        assert_eq!(found, [0b1001_1001; 3]);
    }
}
