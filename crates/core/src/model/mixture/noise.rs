//! The laws of inliers and outliers. Values are divided by the highest.
//!
//! An inlier x follows Student's law with 4 degrees of freedom around its prediction p, with a scale s for each
//! sample. The two ends of the range are apart: an inlier lies exactly there with a chance that is learned for each
//! level of p, so that a black background is no pepper. An outlier follows a histogram, which has a bin for each end.

use ndarray::{Array1, Array2, array};

/// The histogram's bins inside the range. Finer ones would single out the levels of coarsely quantised data.
pub const BINS: usize = 16;
/// The histogram's length, with the two ends.
pub const LAW: usize = BINS + 2;
/// The levels into which predictions are sorted.
pub const LEVELS: usize = 16;
/// The histogram keeps this much of its start, for kinds of outlier that only a later sample has.
const UNSEEN: f64 = 0.02;
/// An outlier shows if it lies about this many scales from the prediction.
const VISIBLE: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Lowest,
    Inside,
    Highest,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Lowest, Self::Inside, Self::Highest];

    /// The place of a [`Range::bin`].
    pub fn of_bin(bin: usize) -> Option<Self> {
        match bin {
            0 => Some(Self::Lowest),
            1..=BINS => Some(Self::Inside),
            _ => (bin < LAW).then_some(Self::Highest),
        }
    }
}

/// The training samples' values run from `low` to 1.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: f64,
}

impl Range {
    /// A new sample's value beyond the range counts as inside it.
    pub fn place(self, value: f64) -> Place {
        match value {
            _ if value == self.low => Place::Lowest,
            1.0 => Place::Highest,
            _ => Place::Inside,
        }
    }

    pub fn span(self) -> f64 {
        (1.0 - self.low).max(f64::EPSILON)
    }

    /// Tells which of `count` equal parts of the range holds a value.
    pub fn parts(self, count: usize) -> impl Fn(f64) -> u8 {
        let stretch = count as f64 / self.span();
        move |value| (((value - self.low) * stretch) as u8).min(count as u8 - 1)
    }

    /// The histogram's bin for `value`, or [`LAW`] if it is missing.
    pub fn bin(self, value: f64) -> usize {
        match self.place(value) {
            Place::Lowest => 0,
            Place::Highest => LAW - 1,
            Place::Inside if value.is_nan() => LAW,
            Place::Inside => 1 + usize::from(self.parts(BINS)(value)),
        }
    }
}

/// What the samples share.
pub struct Noise {
    pub range: Range,
    /// An outlier's chance to lie at the lowest value, in each bin, and at the highest value.
    pub law: Array1<f64>,
    /// An inlier's chance to lie at each [`Place`], for each level of its prediction (`LEVELS`×3).
    pub places: Array2<f64>,
    /// The mean s² of the samples.
    pub variance: f64,
}

/// Sums over samples, from which the next [`Noise`] follows.
#[derive(Default)]
pub struct Tally {
    /// By [`Range::bin`], and for inliers first by the level of their prediction.
    pub outliers: [f64; LAW + 1],
    pub inliers: [[f64; LAW + 1]; LEVELS],
    /// Over the inliers inside the range: their number, and their squared residuals as Student's law weighs them.
    pub count: f64,
    pub squares: f64,
}

impl Tally {
    pub fn add(mut self, other: Self) -> Self {
        let sums = self.outliers.iter_mut().chain(self.inliers.as_flattened_mut());
        sums.zip(other.outliers.iter().chain(other.inliers.as_flattened())).for_each(|(sum, more)| *sum += more);
        Self { count: self.count + other.count, squares: self.squares + other.squares, ..self }
    }
}

/// Where a bin of the histogram lies, from 0 at the lowest value to 1 at the highest.
pub fn middle(bin: usize) -> f64 {
    ((bin as f64 - 0.5) / BINS as f64).clamp(0.0, 1.0)
}

/// The even start of the histogram: a third for each [`Place`].
fn even_law() -> Array1<f64> {
    Array1::from_shape_fn(LAW, |bin| if (1..=BINS).contains(&bin) { 1.0 / (3 * BINS) as f64 } else { 1.0 / 3.0 })
}

impl Noise {
    pub fn new(range: Range, variance: f64) -> Self {
        Self { range, law: even_law(), places: Array2::ones((LEVELS, 3)), variance }
    }

    /// The M step for the histogram and the scale.
    pub fn learn(&mut self, tally: &Tally) {
        let counts = even_law() + ndarray::aview1(&tally.outliers[..LAW]);
        self.law = (1.0 - UNSEEN) / counts.sum() * counts + UNSEEN * even_law();
        self.variance = (tally.squares + self.variance) / (tally.count + 1.0);
    }

    /// The M step for `places`.
    pub fn learn_places(&mut self, tally: &Tally) {
        for (mut chances, counts) in self.places.outer_iter_mut().zip(&tally.inliers) {
            let counts = array![counts[0] + 0.2, counts[1..=BINS].iter().sum::<f64>() + 0.6, counts[LAW - 1] + 0.2];
            chances.assign(&(&counts / counts.sum()));
        }
    }

    /// For each level of the prediction, how well an entry can tell whether it was hit: the squared chance that an
    /// outlier would show there. A zero on a black background says nothing of the share of zeros that are noise.
    pub fn evidence(&self) -> [f64; LEVELS] {
        let width = 2.0 * VISIBLE * VISIBLE * self.variance / self.range.span().powi(2);
        std::array::from_fn(|level| {
            let shows = |(bin, chance): (usize, &f64)| {
                let gap = middle(bin) - (level as f64 + 0.25) / LEVELS as f64;
                chance * (1.0 - (-gap * gap / width).exp())
            };
            self.law.iter().enumerate().map(shows).sum::<f64>().powi(2) + 1e-4
        })
    }
}
