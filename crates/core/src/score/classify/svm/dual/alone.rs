//! One pair of large classes, whose own samples fill the vector instructions.

use pulp::Simd;

use super::problem::{Classes, Done, Dual, LEAST_CURVATURE, MAX_STEPS, Solution, greater, largest, stepped};
use crate::tensor::lane::{Arithmetic, Half, Lane, Operand, WIDTH, flat, flat_mut, vectorised};

/// Solves the pair with this `number`.
pub fn solve(dual: &Dual, classes: &Classes, number: usize, done: Done) {
    vectorised!(|simd| minimise(simd, dual, classes, number, done))
}

/// The row of K of the sample at a `place`. Spare places get whatever follows their class.
#[inline(always)]
fn fetch<S: Simd>(simd: S, dual: &Dual, [first, second]: &Classes, place: usize, row: &mut [Lane]) {
    let split = first.len().div_ceil(WIDTH);
    let sample = place.checked_sub(split * WIDTH).map_or(first.start + place, |rest| second.start + rest);
    let (before, after) = row.split_at_mut(split);
    for (class, lanes) in [(first, before), (second, after)] {
        let values: &[Half] = dual.kernel[sample * dual.width + class.start..][..lanes.len() * WIDTH].as_chunks().0;
        for (lane, values) in lanes.iter_mut().zip(values) {
            *lane = values.spread(simd);
        }
    }
}

/// The first class has `split` lanes, and the second the rest. Spare places cannot move.
#[inline(always)]
fn minimise<S: Simd>(simd: S, dual: &Dual, classes: &Classes, number: usize, done: Done) {
    let split = classes[0].len().div_ceil(WIDTH);
    let lanes = split + classes[1].len().div_ceil(WIDTH);
    let mut room = vec![Lane::ZERO; 9 * lanes];
    let mut parts = room.chunks_exact_mut(lanes);
    let [beta, lower, upper, residuals, rising, falling, gains, row_i, row_j] =
        std::array::from_fn(|_| parts.next().expect("there are nine"));
    let (zero, two, infinity) = (Lane::ZERO, simd.all(2.0), simd.all(f64::INFINITY));
    for lane in 0..lanes {
        let (class, sign) = if lane < split { (0, 1.0) } else { (1, -1.0) };
        let (places, size) = (places(simd, lane - class * split), simd.all(classes[class].len() as f64));
        let bound = where_less(simd, places, size, simd.all(sign * dual.c), zero);
        (lower[lane], upper[lane], residuals[lane]) =
            (simd.smaller(bound, zero), simd.larger(bound, zero), simd.all(sign));
    }
    let (mut peak, mut steps) = (0.0, 0);
    loop {
        let mut least = infinity;
        for lane in 0..lanes {
            rising[lane] = where_less(simd, beta[lane], upper[lane], residuals[lane], simd.all(f64::NEG_INFINITY));
            falling[lane] = where_less(simd, lower[lane], beta[lane], residuals[lane], infinity);
            least = simd.smaller(least, falling[lane]);
        }
        let ((top, i), bottom) = (last_largest(simd, rising), -largest(simd, simd.minus(zero, least)));
        if top - bottom < dual.tolerance || steps == MAX_STEPS {
            let (mut sum, mut count) = (zero, zero);
            for lane in 0..lanes {
                let free = where_less(simd, simd.minus(falling[lane], rising[lane]), infinity, simd.all(1.0), zero);
                (sum, count) = (simd.fused(free, residuals[lane], sum), simd.plus(count, free));
            }
            let level = if count.sum() > 0.0 { sum.sum() / count.sum() } else { (top + bottom) / 2.0 };
            let coefficients = [0, 1].map(|class| &flat(beta)[class * split * WIDTH..][..classes[class].len()]);
            return done(number, Solution { coefficients, offset: -level, bounded: peak >= dual.c });
        }
        fetch(simd, dual, classes, i, row_i);
        for lane in 0..lanes {
            let gap = simd.larger(simd.minus(simd.all(top), falling[lane]), zero);
            let curvature = simd.larger(simd.minus(two, simd.times(two, row_i[lane])), simd.all(LEAST_CURVATURE));
            gains[lane] = simd.over(simd.times(gap, gap), curvature);
        }
        let j = last_largest(simd, gains).1;
        fetch(simd, dual, classes, j, row_j);
        let (old_i, old_j, gap) = (flat(beta)[i], flat(beta)[j], top - flat(residuals)[j]);
        let [new_i, new_j] = stepped([old_i, old_j], gap, flat(row_i)[j], [flat(upper)[i], flat(lower)[j]]);
        (flat_mut(beta)[i], flat_mut(beta)[j]) = (new_i, new_j);
        peak = greater(peak, greater(new_i, -new_j));
        let (rise, fall) = (simd.all(new_i - old_i), simd.all(new_j - old_j));
        for lane in 0..lanes {
            let change = simd.plus(simd.times(row_i[lane], rise), simd.times(row_j[lane], fall));
            residuals[lane] = simd.minus(residuals[lane], change);
        }
        steps += 1;
    }
}

/// The numbers of the places in `lane`.
#[inline(always)]
fn places<S: Simd>(simd: S, lane: usize) -> Lane {
    simd.plus(Lane([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]), simd.all((lane * WIDTH) as f64))
}

/// The largest of `values`, and the last place that holds it.
#[inline(always)]
fn last_largest<S: Simd>(simd: S, values: &[Lane]) -> (f64, usize) {
    let (mut most, mut last) = (values[0], places(simd, 0));
    for (lane, &values) in values.iter().enumerate().skip(1) {
        (most, last) = (simd.larger(most, values), where_less(simd, values, most, last, places(simd, lane)));
    }
    let top = largest(simd, most);
    let place = largest(simd, where_less(simd, most, simd.all(top), Lane::ZERO, last));
    (top, whole(place))
}

/// The low bits of 2⁵² + a whole number are that number: quicker than a checked conversion.
#[inline(always)]
fn whole(number: f64) -> usize {
    (number + (1u64 << 52) as f64).to_bits() as u32 as usize
}

/// `then` where `left` < `right`, and `otherwise` elsewhere.
#[inline(always)]
fn where_less<S: Simd>(simd: S, left: Lane, right: Lane, then: Lane, mut otherwise: Lane) -> Lane {
    let (left, right, then) = (S::as_simd_f64s(&left.0).0, S::as_simd_f64s(&right.0).0, S::as_simd_f64s(&then.0).0);
    for (index, part) in S::as_mut_simd_f64s(&mut otherwise.0).0.iter_mut().enumerate() {
        *part = simd.select_f64s(simd.less_than_f64s(left[index], right[index]), then[index], *part);
    }
    otherwise
}
