//! The kinds of noise, on one image with values in [0, 1].

use itertools::izip;
use ndarray::{ArrayViewMutD, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::function::gamma::ln_gamma;

use super::schedule::HitOrder;
use crate::error::Result;
use crate::random::Stream;
use crate::settings::require;

/// The largest offset of a stripe, as a share of the range.
const STRIPE: f64 = 0.25;

/// What the papers leave open about the noise: the keys of `[corruption]` beside `schedule`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Corruption {
    /// The value of a pixel that `ms` removes or `block` covers.
    pub fill: f64,
    /// The share of the pixels hit by `sp` that turn white.
    pub salt: f64,
    /// Whether values above 1 are cut. Those below 0 always are, unless the data has negative values.
    pub clip: bool,
    /// Whether it has, so that its range is from −1 to 1.
    #[serde(skip)]
    pub is_signed: bool,
    /// The order in which the schedule takes a class's training images: from the "first" on, or at "random". A seed
    /// draws one order for all patterns.
    #[serde(skip_serializing_if = "HitOrder::is_first")]
    #[schemars(extend("default" = "first"))]
    pub order: HitOrder,
}

impl Default for Corruption {
    fn default() -> Self {
        Self { fill: 0.0, salt: 0.5, clip: true, is_signed: false, order: HitOrder::First }
    }
}

impl Corruption {
    pub fn check(&self) -> Result<()> {
        require((0.0..=1.0).contains(&self.fill), "fill", "from 0 (black) to 1 (white)")?;
        require((0.0..=1.0).contains(&self.salt), "salt", "a share from 0 to 1, such as 0.5")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoiseKind {
    Missing,
    SaltAndPepper,
    Block,
    Laplace,
    Gaussian,
    Poisson,
    Impulse,
    Masked,
    Stripe,
    Dead,
}

impl NoiseKind {
    pub const ALL: [Self; 10] = [
        Self::Missing,
        Self::SaltAndPepper,
        Self::Block,
        Self::Laplace,
        Self::Gaussian,
        Self::Poisson,
        Self::Impulse,
        Self::Masked,
        Self::Stripe,
        Self::Dead,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "ms",
            Self::SaltAndPepper => "sp",
            Self::Block => "block",
            Self::Laplace => "laplace",
            Self::Gaussian => "gaussian",
            Self::Poisson => "poisson",
            Self::Impulse => "impulse",
            Self::Masked => "masked",
            Self::Stripe => "stripe",
            Self::Dead => "dead",
        }
    }

    /// Whether `level` can be used, and what a level is.
    pub fn accepts(self, level: f64) -> (bool, &'static str) {
        match self {
            Self::Missing | Self::SaltAndPepper | Self::Impulse | Self::Masked => {
                (level <= 100.0, "a percentage of the pixels, from 0 to 100")
            }
            Self::Laplace | Self::Gaussian => (level <= 100.0, "a percentage of the pixel range, from 0 to 100"),
            Self::Stripe | Self::Dead => (level <= 100.0, "a percentage of each channel's columns, from 0 to 100"),
            Self::Block => (level.fract() == 0.0, "the square's side, a whole number of pixels"),
            Self::Poisson => ((1e-3..=1e6).contains(&level), "the count for white, from 0.001 to 1000000"),
        }
    }

    /// Corrupts `image`, and marks in `hits` the values that it replaces outright. A block covers all channels, and
    /// a stripe or a dead line one column of one channel; the other kinds treat each value on its own. A missing value stays missing.
    pub fn apply(
        self,
        level: f64,
        corruption: &Corruption,
        (mut image, mut hits): (ArrayViewMutD<f64>, ArrayViewMutD<bool>),
        stream: &mut Stream,
    ) {
        let (share, Corruption { fill, salt, clip, is_signed, .. }) = (level / 100.0, *corruption);
        // A draw below the share replaces the pixel, by a value that may depend on that draw.
        let replace = |pixel, draw: f64, value: &dyn Fn(f64) -> f64| match draw < share {
            true => (value(draw), true),
            false => (pixel, false),
        };
        if self == Self::Block {
            let side = level as usize;
            for axis in [Axis(0), Axis(1)] {
                let start = stream.below(image.len_of(axis) - side + 1);
                image.slice_axis_inplace(axis, (start..start + side).into());
                hits.slice_axis_inplace(axis, (start..start + side).into());
            }
        }
        let offsets = if matches!(self, Self::Stripe | Self::Dead) {
            column_offsets(image.shape(), share, stream)
        } else {
            vec![None]
        };
        for (pixel, hit, offset) in
            izip!(&mut image, hits, offsets.iter().cycle()).filter(|(pixel, ..)| !pixel.is_nan())
        {
            let (noisy, replaced) = match self {
                Self::Gaussian => (*pixel + quantise(share * stream.normal()), false),
                Self::Laplace => (*pixel + quantise(share * laplace(stream.uniform())), false),
                Self::Poisson => (poisson(pixel.abs() * level, stream.uniform()).copysign(*pixel) / level, false),
                Self::Block => (fill, true),
                Self::Stripe => (*pixel + offset.unwrap_or(0.0), offset.is_some()),
                Self::Dead => offset.map_or((*pixel, false), |_| (0.0, true)),
                Self::Missing => replace(*pixel, stream.uniform(), &|_| fill),
                Self::Masked => replace(*pixel, stream.uniform(), &|_| f64::NAN),
                Self::Impulse => replace(*pixel, stream.uniform(), &|draw| draw / share),
                Self::SaltAndPepper => {
                    replace(*pixel, stream.uniform(), &|draw| f64::from(draw >= share * (1.0 - salt)))
                }
            };
            // The clean value may itself lie above white.
            let white = if clip { pixel.abs().max(1.0) } else { f64::INFINITY };
            *pixel = noisy.clamp(if is_signed { -white } else { 0.0 }, white);
            *hit |= replaced;
        }
    }
}

/// For each value of one row of an image of this `shape`: an offset of up to [`STRIPE`] either way, if its column is among
/// the `share` of its channel's that are hit. Any share above 0 hits one at least.
fn column_offsets(shape: &[usize], share: f64, stream: &mut Stream) -> Vec<Option<f64>> {
    let (width, channels) = (shape.get(1).copied().unwrap_or(1), shape.iter().skip(2).product());
    let count = ((share * width as f64).round() as usize).max(usize::from(share > 0.0));
    let (mut offsets, mut columns) = (vec![None; width * channels], Vec::from_iter(0..width));
    for channel in 0..channels {
        stream.shuffle(&mut columns);
        for column in &columns[..count] {
            offsets[column * channels + channel] = Some(STRIPE * (2.0 * stream.uniform() - 1.0));
        }
    }
    offsets
}

/// Rounds to a multiple of 2⁻²⁰, which hides the last bits in which processors' logarithms differ.
fn quantise(value: f64) -> f64 {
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
