//! The laws of inliers and outliers. Values are divided by the highest.
//!
//! An inlier x follows Student's law with 4 degrees of freedom around its prediction p, with a scale s for each
//! sample, which a [`Spread`] varies within it. The two ends of the range are apart: an inlier lies exactly there with a chance that is learned for each
//! level of p, so that a black background is no pepper. An outlier follows a histogram, which has a bin for each end.

use ndarray::{Array1, Array2, array};

use super::spread::{Moments, Spread};

/// The histogram's bins inside the range. Finer ones would single out the levels of coarsely quantised data.
pub const BINS: usize = 16;
/// The histogram's length, with the two ends.
pub const LAW: usize = BINS + 2;
/// The levels into which predictions are sorted.
pub const LEVELS: usize = 16;
/// The histogram keeps this much of its start, for kinds of outlier that only a later sample has.
const UNSEEN: f64 = 0.02;
/// In data of two values, the chance of an inlier that the prediction rules out.
const SURPRISE: f64 = 0.003;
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
    pub spread: Spread,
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
    /// The same by the level of the prediction, and by entry.
    pub levels: [Moments; LEVELS],
    pub entries: Vec<Moments>,
}

impl Tally {
    pub fn add(mut self, other: Self) -> Self {
        let sums = self.outliers.iter_mut().chain(self.inliers.as_flattened_mut());
        sums.zip(other.outliers.iter().chain(other.inliers.as_flattened())).for_each(|(sum, more)| *sum += more);
        self.entries.resize(other.entries.len(), Moments::default());
        let sums = self.levels.iter_mut().chain(&mut self.entries).flatten();
        sums.zip(other.levels.iter().chain(&other.entries).flatten()).for_each(|(sum, more)| *sum += more);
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
    pub fn new(range: Range, variance: f64, size: usize) -> Self {
        Self { range, law: even_law(), places: Array2::ones((LEVELS, 3)), variance, spread: Spread::even(LEVELS, size) }
    }

    /// The M step for the histogram and the scale. Inside the range the histogram is even, but for the bin of a `fill`:
    /// a free one would take the shape of the inliers under dense noise.
    pub fn learn(&mut self, tally: &Tally, fill: Option<usize>) {
        let mut counts = even_law() + ndarray::aview1(&tally.outliers[..LAW]);
        let even = Vec::from_iter((1..=BINS).filter(|&bin| Some(bin) != fill));
        let mean = even.iter().map(|&bin| counts[bin]).sum::<f64>() / even.len() as f64;
        even.into_iter().for_each(|bin| counts[bin] = mean);
        self.law = (1.0 - UNSEEN) / counts.sum() * counts + UNSEEN * even_law();
        self.variance = (tally.squares + self.variance) / (tally.count + 1.0);
    }

    /// Sets `places` for data of two values, where learned chances would absorb the flips. A linear prediction p is too
    /// timid, so an inlier's odds of being the higher value are p² : (1 − p)².
    pub fn fix_places(&mut self) {
        for (level, mut chances) in self.places.outer_iter_mut().enumerate() {
            let height = level as f64 / (LEVELS - 1) as f64;
            let odds = array![1.0 - height, 0.0, height].pow2();
            chances.assign(&((&odds / odds.sum() + SURPRISE) / (1.0 + 3.0 * SURPRISE)));
        }
    }

    /// The M step for `places`.
    pub fn learn_places(&mut self, tally: &Tally) {
        for (mut chances, counts) in self.places.outer_iter_mut().zip(&tally.inliers) {
            let counts = array![counts[0] + 0.2, counts[1..=BINS].iter().sum::<f64>() + 0.6, counts[LAW - 1] + 0.2];
            chances.assign(&(&counts / counts.sum()));
        }
    }

    /// The share of Student's law that lies inside the range, around a prediction of this `level`. Its distribution
    /// function is ½ + ¾u − ¼u³, for u = z/√(4 + z²).
    pub fn mass_inside(&self, level: usize) -> f64 {
        let scale = (self.variance * self.spread.levels[level]).sqrt() / self.range.span();
        let from_middle = |gap: f64| {
            let u = gap / gap.hypot(2.0 * scale);
            0.75 * u - 0.25 * u.powi(3)
        };
        let height = (level as f64 + 0.5) / LEVELS as f64;
        from_middle(height) + from_middle(1.0 - height)
    }

    /// For each level of the prediction, how well an entry can tell whether it was hit: the squared chance that an
    /// outlier would show there. A zero on a black background says nothing of the share of zeros that are noise.
    pub fn evidence(&self) -> [f64; LEVELS] {
        std::array::from_fn(|level| {
            let width = 2.0 * VISIBLE * VISIBLE * self.variance * self.spread.levels[level] / self.range.span().powi(2);
            let shows = |(bin, chance): (usize, &f64)| {
                let gap = middle(bin) - (level as f64 + 0.25) / LEVELS as f64;
                chance * (1.0 - (-gap * gap / width).exp())
            };
            self.law.iter().enumerate().map(shows).sum::<f64>().powi(2) + 1e-4
        })
    }
}
