//! Seeded random streams. Draws are made from ChaCha's own output, so they are the same on every
//! processor and in every release.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// A random stream that depends only on a seed and on what it is for.
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// Streams with different `purpose`s, such as `["split", "coil"]`, are independent.
    pub fn new(seed: u64, purpose: &[&str]) -> Self {
        let mut hash = Sha256::new_with_prefix(seed.to_le_bytes());
        for part in purpose {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Self(ChaCha8Rng::from_seed(hash.finalize().into()))
    }

    /// 64 random bits, to seed another generator.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on the open interval (0, 1).
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Standard normal, by the Box–Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// Uniform on `0..bound`, with a bias under `bound` / 2⁶⁴.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Fisher–Yates shuffle.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// For a property test: this many cases, the same in every run.
#[cfg(test)]
pub fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_depends_on_its_seed_and_on_each_part_of_its_purpose() {
        let first = |seed, purpose: &[&str]| Stream::new(seed, purpose).bits();
        assert_eq!(first(1, &["a", "b"]), first(1, &["a", "b"]));
        assert_ne!(first(1, &["a", "b"]), first(2, &["a", "b"]));
        assert_ne!(first(1, &["a", "b"]), first(1, &["ab"]));
    }

    #[test]
    fn normal_draws_have_zero_mean_and_unit_variance() {
        let mut stream = Stream::new(1, &[]);
        let draws = ndarray::Array1::from_shape_simple_fn(40_000, || stream.normal());
        assert!(draws.mean().unwrap().abs() < 0.02);
        assert!((draws.var(0.0) - 1.0).abs() < 0.03);
    }
}
