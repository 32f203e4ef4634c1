//! The error bounds of Liu and Tao, "On the Performance of Manhattan Non-negative Matrix Factorization".
//!
//! The paper's Fig. 3 plots Theorems 1 and 2 against n from 1 to 10⁷, for [`Problem::FIGURE_3`]. Its
//! text says that Theorem 2 is the smaller for small n and Theorem 1 for large n. They do cross, but
//! at n ≈ 10^8,700,000 ([`Problem::log10_crossing`]): over the whole figure Theorem 2 is the smaller,
//! by a factor of 900 or more.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, LN_2, LN_10, PI, TAU};

use statrs::function::gamma::ln_gamma;

/// The sizes that the bounds depend on. Every field is positive and finite.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// m, the number of values in a sample.
    pub dimension: f64,
    /// r, the number of bases.
    pub rank: f64,
    /// δ, under 1: a bound holds with probability at least 1 − δ.
    pub delta: f64,
    /// R, with ‖x‖₁ ≤ R for every sample.
    pub radius: f64,
}

/// A bound on the mean ℓ1 reconstruction error, from n training samples.
#[derive(Clone, Copy, Debug)]
pub enum Theorem {
    /// Theorem 1, on the gap between expected and training error: √(2πr)·m·r·R/√n + R·√(ln(2/δ)/2n).
    /// The first term is the one that the proof of Lemma 4 yields, of the stated order √(m²r³/n).
    Rademacher,
    /// Theorem 2, on the same gap: R·√(m·r·ln(2mnR)/2n) + 2/n + R·√(ln(2/δ)/2n).
    Covering,
    /// Theorem 3, on the expected error's excess over that of the best bases: twice Theorem 2.
    Estimation,
}

impl Problem {
    /// The setting of the paper's Fig. 3.
    pub const FIGURE_3: Self = Self { dimension: 1000.0, rank: 40.0, delta: 0.01, radius: 1.0 };

    /// The bound for n = `samples`, at least 1. It is infinite only if no `f64` holds it.
    pub fn bound(&self, theorem: Theorem, samples: f64) -> f64 {
        let Self { dimension, rank, delta, radius } = *self;
        // Logarithms are split and the radius comes last, so that no step overflows before the result does.
        let confidence = ((LN_2 - delta.ln()) / 2.0).sqrt();
        let scaled = |complexity: f64| (complexity + confidence) / samples.sqrt() * radius;
        match theorem {
            Theorem::Rademacher => scaled((TAU * rank).sqrt() * dimension * rank),
            Theorem::Covering => {
                // A cover has at least one member, so its logarithm is not negative when 2mnR < 1.
                let log_cover = (LN_2 + dimension.ln() + samples.ln() + radius.ln()).max(0.0);
                scaled((dimension * rank * log_cover / 2.0).sqrt()) + 2.0 / samples
            }
            Theorem::Estimation => 2.0 * self.bound(Theorem::Covering, samples),
        }
    }

    /// The whole number of samples at which the bound falls to `error`, if an `f64` holds it.
    pub fn samples_needed(&self, theorem: Theorem, error: f64) -> Option<f64> {
        let suffices = |bits: u64| self.bound(theorem, f64::from_bits(bits).floor()) <= error;
        // Positive floats are ordered as their bits are, so 64 halvings search them all.
        let (mut too_few, mut enough) = (1f64.to_bits() - 1, f64::MAX.to_bits());
        if !suffices(enough) {
            return None;
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            if suffices(middle) { enough = middle } else { too_few = middle }
        }
        Some(f64::from_bits(enough))
    }

    /// log₁₀ of the n beyond which Theorem 1 is below Theorem 2: there ln(2mnR) = 4π·m·r², and
    /// the term 2/n is negligible.
    pub fn log10_crossing(&self) -> f64 {
        (4.0 * PI * self.dimension * self.rank.powi(2) - (2.0 * self.dimension).ln() - self.radius.ln()) / LN_10
    }
}

/// Theorem 4: Manhattan NMF's least expected ℓ1 error is O(r^(−1/m)). The constant is unknown, so
/// a plot scales this rate to pass through one measured point.
pub fn manhattan_rate(dimension: f64, rank: f64) -> f64 {
    rank.powf(-1.0 / dimension)
}

/// Theorem 11: NMF's least expected squared error is O(r^(−2/m)), again with an unknown constant.
pub fn nmf_rate(dimension: f64, rank: f64) -> f64 {
    rank.powf(-2.0 / dimension)
}

/// The paper's Fig. 1: the noise that each loss models, scaled so that the Gaussian meets the
/// Laplace density at 0 and the Poisson one at 1.
#[derive(Clone, Copy, Debug)]
pub struct Densities {
    /// NMF's, with σ = √(π/2).
    pub gaussian: f64,
    /// KL-NMF's, with λ = 1/π: λˣ·e^(−λ)/Γ(x + 1), which joins the masses at whole x; 0 for x < 0.
    pub poisson: f64,
    /// Manhattan NMF's, with b = π/2.
    pub laplace: f64,
}

/// The three densities at `x`.
pub fn densities(x: f64) -> Densities {
    Densities {
        gaussian: (-x * x / PI).exp() / PI,
        poisson: if x < 0.0 { 0.0 } else { (x * FRAC_1_PI.ln() - FRAC_1_PI - ln_gamma(x + 1.0)).exp() },
        laplace: (-x.abs() / FRAC_PI_2).exp() / PI,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use statrs::distribution::{Continuous, Discrete, Laplace, Normal, Poisson};

    const THEOREMS: [Theorem; 3] = [Theorem::Rademacher, Theorem::Covering, Theorem::Estimation];

    fn assert_close(ours: f64, expected: f64) {
        assert!((ours / expected - 1.0).abs() < 1e-13, "{ours} is not {expected}");
    }

    /// The expected values come from Python's `decimal`, at 50 digits.
    #[test]
    fn bounds_and_sample_sizes_equal_values_worked_out_in_high_precision() {
        let faces = Problem { dimension: 1024.0, rank: 80.0, delta: 0.05, radius: 350.0 };
        let expected = [
            (634.1339952405925, 29463868.016982805, 40212592391980.0),
            (0.6560975451900012, 14413.202463018293, 50925636.0),
            (1.3121950903800024, 28826.404926036586, 215260313.0),
        ];
        for (theorem, (figure, face, needed)) in THEOREMS.into_iter().zip(expected) {
            assert_close(Problem::FIGURE_3.bound(theorem, 1e6), figure);
            assert_close(faces.bound(theorem, 476.0), face);
            assert_eq!(Problem::FIGURE_3.samples_needed(theorem, 0.1), Some(needed));
        }
    }

    #[test]
    fn the_first_two_bounds_cross_only_far_outside_the_figure() {
        let ratio = |problem: Problem, n| problem.bound(Theorem::Rademacher, n) / problem.bound(Theorem::Covering, n);
        assert!((0..=7).all(|power| ratio(Problem::FIGURE_3, 10f64.powi(power)) > 900.0));
        assert!((8.7e6..8.8e6).contains(&Problem::FIGURE_3.log10_crossing()));
        let tiny = Problem { dimension: 2.0, rank: 2.0, ..Problem::FIGURE_3 };
        let crossing = 10f64.powf(tiny.log10_crossing());
        assert!(ratio(tiny, crossing / 2.0) > 1.0 && ratio(tiny, crossing * 2.0) < 1.0);
    }

    #[test]
    fn extreme_sizes_give_no_nan_and_a_sample_size_that_suffices() {
        for size in [1.0, u64::MAX as f64] {
            for (radius, delta) in [(5e-324, 0.999), (1e-9, 0.01), (1e250, 5e-324)] {
                let problem = Problem { dimension: size, rank: size, delta, radius };
                for theorem in THEOREMS {
                    assert!(problem.bound(theorem, 1.0).is_finite() && problem.bound(theorem, f64::MAX) >= 0.0);
                    for error in [1e-300, 0.5, 1e300] {
                        let needed = problem.samples_needed(theorem, error);
                        assert_eq!(needed.is_some(), problem.bound(theorem, needed.unwrap_or(f64::MAX)) <= error);
                        assert!(needed.is_none_or(|n| n >= 1.0 && n.fract() == 0.0));
                    }
                }
            }
        }
    }

    #[test]
    fn the_densities_are_the_named_distributions_and_meet_where_the_caption_says() {
        let at_three = densities(3.0);
        assert_close(at_three.gaussian, Normal::new(0.0, FRAC_PI_2.sqrt()).unwrap().pdf(3.0));
        assert_close(at_three.poisson, Poisson::new(FRAC_1_PI).unwrap().pmf(3));
        assert_close(at_three.laplace, Laplace::new(0.0, FRAC_PI_2).unwrap().pdf(3.0));
        assert_close(densities(0.0).laplace, densities(0.0).gaussian);
        assert_close(densities(1.0).poisson, densities(1.0).gaussian);
    }

    #[test]
    fn the_rates_are_roots_of_the_rank() {
        assert_close(manhattan_rate(4.0, 16.0), 0.5);
        assert_close(nmf_rate(4.0, 16.0), 0.25);
    }
}
