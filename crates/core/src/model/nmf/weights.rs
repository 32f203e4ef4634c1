//! The robust losses that are least squares with a weight q on each entry, taken from its last residual e.
//!
//! Each has a *width* c, the size of a residual that begins to count less, and is e² near zero. As q ≤ 1, a plain
//! least-squares step towards l + q·e never raises the loss.

use crate::tensor::elementary::{exp, ln};

/// The first width, in the solver's unit: wide, so that the first steps are nearly least squares, which moves fast.
pub const FIRST_WIDTH: f64 = 0.5;
/// Where most entries are fitted exactly, the papers' rules would bring the width, and so every step, to zero.
const LEAST_WIDTH: f64 = 1e-3;
/// The width falls no faster than this, so that the fit can follow it.
const FASTEST_FALL: f64 = 0.9;
/// A sample that is fitted more closely than this share of the mean error weighs no more for it.
const CLOSEST: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// q = min(1, c/|e|), with c the median of |E| (Du, Li and Shen, 2012).
    Huber,
    /// q = exp(−e²/c²), with c² the mean of E²: the correntropy-induced metric of the same paper.
    Correntropy,
    /// q = 1/(1 + e²/c²), with the c of greatest likelihood (Guan, Liu, Zhang, Tao and Davis, 2019).
    Cauchy,
    /// Cauchy's, but q = 0 where |e| is over the *cutoff*, which is this many times c. The loss is flat from there on.
    Truncated(f32),
}

impl Weight {
    /// A truncated weight before it has a cutoff. No residual is so large.
    pub const UNCUT: Self = Self::Truncated(1e15);

    /// The loss of the residual e at the width c, and q·e, which is half its slope.
    #[inline(always)]
    pub fn loss(self, e: f32, c: f32) -> (f32, f32) {
        let ratio = e * e * (c * c).recip();
        match self {
            Self::Huber => {
                let clipped = e.max(-c).min(c);
                (clipped * (2.0 * e - clipped), clipped)
            }
            Self::Correntropy => {
                let weight = exp(-ratio);
                (c * c * (1.0 - weight), weight * e)
            }
            Self::Cauchy => (c * c * ln(1.0 + ratio), e / (1.0 + ratio)),
            Self::Truncated(reach) => {
                let limit = reach * reach;
                (c * c * ln(1.0 + ratio.min(limit)), if ratio < limit { e / (1.0 + ratio) } else { 0.0 })
            }
        }
    }

    /// What [`Self::next_width`] needs the mean of, and q·e. It is zero for e = 0, as at a missing entry.
    #[inline(always)]
    pub fn excess(self, e: f32, c: f32) -> (f32, f32) {
        let pull = self.loss(e, c).1;
        match self {
            // A ramp over c ± 10%. With a step, the width would hop between two residuals for ever.
            Self::Huber => ((5.0 * e.abs() * c.recip() - 4.5).clamp(0.0, 1.0), pull),
            Self::Correntropy => (e * e, pull),
            Self::Cauchy => (pull * e * (c * c).recip(), pull),
            // The width is estimated from all residuals, cut or not.
            Self::Truncated(_) => (e * e / (c * c + e * e), pull),
        }
    }

    /// The width after `width`, at which the mean of [`Self::excess`] was `excess`.
    ///
    /// c² ← c²·x/(1 − x) comes to rest at x = ½. For Cauchy's x = mean(1 − q) this is Nagy's rule, as in Guan et al.
    /// For Huber's x, the share of |e| above c, it follows the median without sorting.
    pub fn next_width(self, width: f64, excess: f64) -> f64 {
        let wanted = match self {
            Self::Correntropy => excess.sqrt(),
            Self::Huber | Self::Cauchy | Self::Truncated(_) => width * (excess / (1.0 - excess).max(0.1)).sqrt(),
        };
        wanted.max(FASTEST_FALL * width).max(LEAST_WIDTH)
    }
}

/// The three-sigma rule of Guan et al.: the mean of the `sizes` |e| that are at most their median, plus three of their
/// standard deviations. Like the width, it stays above zero where most entries are fitted exactly.
pub fn cutoff(mut sizes: Vec<f64>) -> f64 {
    let half = sizes.len().div_ceil(2);
    if half == 0 {
        return LEAST_WIDTH;
    }
    sizes.select_nth_unstable_by(half - 1, f64::total_cmp);
    let mean = sizes[..half].iter().sum::<f64>() / half as f64;
    let variance = sizes[..half].iter().map(|size| (size - mean).powi(2)).sum::<f64>() / (half - 1).max(1) as f64;
    (mean + 3.0 * variance.sqrt()).max(LEAST_WIDTH)
}

/// q_i ∝ 1/‖e_i‖ for each sample, at most 1: the weights of the ℓ2,1 norm (Kong, Ding and Huang, 2011).
pub fn sample_weights(norms: &[f64]) -> Vec<f32> {
    let least = (CLOSEST * norms.iter().sum::<f64>() / norms.len() as f64).max(f64::MIN_POSITIVE);
    let closest = norms.iter().fold(f64::INFINITY, |closest, &norm| closest.min(norm)).max(least);
    norms.iter().map(|norm| (closest / norm.max(closest)) as f32).collect()
}
