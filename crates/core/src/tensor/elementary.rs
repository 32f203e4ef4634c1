//! Logarithm and exponential, written so that the compiler can vectorise them. They give the same bits on every
//! processor.

use super::precision::{Precision, Real};

/// Adding this to a number of moderate size rounds it, and leaves the whole number in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// ln 2 as a sum, whose first term has so few digits that its whole multiples are exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// 1 / n!, for n from 0.
const TAYLOR: [f64; 14] = {
    let (mut terms, mut n) = ([1.0; 14], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

/// exp(−x) for x ≥ 0, or zero where that would be close to subnormal: 2^k · exp(r), with |r| ≤ ln 2 / 2.
#[inline(always)]
pub fn exp_neg(x: f64) -> f64 {
    let shifted = ROUNDER - x * std::f64::consts::LOG2_E;
    let k = shifted - ROUNDER;
    let r = (-x - k * LN_2[0]) - k * LN_2[1];
    let mut series = 0.0;
    for term in TAYLOR.iter().rev() {
        series = series * r + term;
    }
    let value = f64::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 52));
    if x < 700.0 { value } else { 0.0 }
}

/// The natural logarithm, free of branches so that it vectorises, and finite at zero.
/// With value = 2ᵉ·f and f in [√½, √2), it is e·ln 2 + 2·artanh((f − 1)/(f + 1)).
#[inline(always)]
pub fn ln(value: f32) -> f32 {
    let bits = value.to_bits() as i32;
    let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let fraction = f32::from_bits(bits.wrapping_sub(exponent << 23) as u32);
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let square = ratio * ratio;
    let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
    exponent as f32 * std::f32::consts::LN_2 + ratio * series
}

/// eˣ for x ≤ 0, free of branches so that it vectorises. It stays above 1e-13, clear of the denormals.
/// With x = n·ln 2 + f and |f| ≤ ½·ln 2, it is 2ⁿ times a series in f.
#[inline(always)]
pub fn exp(value: f32) -> f32 {
    // A sum with this has no fraction left, and holds the rounded number in its last bits.
    const ROUND: f32 = 12_582_912.0;
    let value = value.max(-29.0);
    let shifted = value * std::f32::consts::LOG2_E + ROUND;
    let f = value - (shifted - ROUND) * std::f32::consts::LN_2;
    let series = 1.0 + f * (1.0 + f * (1.0 / 2.0 + f * (1.0 / 6.0 + f * (1.0 / 24.0 + f * (1.0 / 120.0 + f / 720.0)))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// exp(−x) for x ≥ 0, in the precision of x.
#[inline(always)]
pub fn decay<T: Real>(x: T) -> T {
    T::narrow(match T::PRECISION {
        Precision::Single => exp(-x.widen() as f32).into(),
        Precision::Double => exp_neg(x.widen()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_standard_exponential_up_to_rounding() {
        for x in (0..70_000).map(|step| f64::from(step) / 100.0) {
            assert!((exp_neg(x) / (-x).exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert_eq!([0.0, 1e-300, 701.0, f64::INFINITY].map(exp_neg), [1.0, 1.0, 0.0, 0.0]);
    }
}
