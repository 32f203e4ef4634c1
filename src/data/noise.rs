//! The kinds of noise, on one image with values in [0, 1].

use ndarray::{ArrayViewMutD, Slice};
use statrs::function::gamma::ln_gamma;

use crate::random::Stream;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    Missing,
    SaltAndPepper,
    Block,
    Laplace,
    Gaussian,
    Poisson,
}

impl Noise {
    pub const ALL: [Self; 6] =
        [Self::Missing, Self::SaltAndPepper, Self::Block, Self::Laplace, Self::Gaussian, Self::Poisson];

    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "ms",
            Self::SaltAndPepper => "sp",
            Self::Block => "block",
            Self::Laplace => "laplace",
            Self::Gaussian => "gaussian",
            Self::Poisson => "poisson",
        }
    }

    /// Whether `level` can be used, and what a level is.
    pub fn accepts(self, level: f64) -> (bool, &'static str) {
        match self {
            Self::Missing | Self::SaltAndPepper => (level <= 100.0, "a percentage of the pixels, from 0 to 100"),
            Self::Laplace | Self::Gaussian => (level <= 100.0, "a percentage of the pixel range, from 0 to 100"),
            Self::Block => (level.fract() == 0.0, "the square's side, a whole number of pixels"),
            Self::Poisson => ((1e-3..=1e6).contains(&level), "the count for white, from 0.001 to 1000000"),
        }
    }

    /// A block covers all channels; the other kinds treat each value on its own.
    pub fn apply(self, level: f64, mut image: ArrayViewMutD<f64>, stream: &mut Stream) {
        let share = level / 100.0;
        if self == Self::Block {
            let side = level as usize;
            let corner = [0, 1].map(|axis| stream.below(image.shape()[axis] - side + 1));
            let square = |axis: usize| corner.get(axis).map_or(Slice::from(..), |&start| (start..start + side).into());
            return image.slice_each_axis_mut(|axis| square(axis.axis.index())).fill(0.0);
        }
        for pixel in &mut image {
            let noisy = match self {
                Self::Gaussian => *pixel + coarse(share * stream.normal()),
                Self::Laplace => *pixel + coarse(share * laplace(stream.uniform())),
                Self::Poisson => poisson(*pixel * level, stream.uniform()) / level,
                _ => match stream.uniform() {
                    draw if draw >= share => *pixel,
                    draw if self == Self::SaltAndPepper && draw >= share / 2.0 => 1.0,
                    _ => 0.0,
                },
            };
            *pixel = noisy.clamp(0.0, 1.0);
        }
    }
}

/// Rounds to a multiple of 2⁻²⁰, which hides the last bits in which processors' logarithms differ.
fn coarse(value: f64) -> f64 {
    const STEPS: f64 = (1 << 20) as f64;
    (value * STEPS).round() / STEPS
}

/// The standard Laplace distribution's quantile.
fn laplace(uniform: f64) -> f64 {
    if uniform < 0.5 { (2.0 * uniform).ln() } else { -(2.0 - 2.0 * uniform).ln() }
}

/// A Poisson count by inversion, visiting the counts outwards from the mode: about √mean steps.
fn poisson(mean: f64, uniform: f64) -> f64 {
    if mean <= 0.0 {
        return 0.0;
    }
    let mode = mean.floor();
    let peak = (mode * mean.ln() - mean - ln_gamma(mode + 1.0)).exp();
    let (mut low, mut low_mass, mut high, mut high_mass) = (mode, peak, mode, peak);
    let mut left = uniform - peak;
    while left > 0.0 && high_mass > 1e-20 {
        high += 1.0;
        high_mass *= mean / high;
        left -= high_mass;
        if left <= 0.0 {
            return high;
        }
        if low > 0.0 {
            low_mass *= low / mean;
            low -= 1.0;
            left -= low_mass;
            if left <= 0.0 {
                return low;
            }
        }
    }
    mode
}
