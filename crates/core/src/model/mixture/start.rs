//! Where the iteration starts, for a training sample and for a new one alike.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewD, Axis};

use super::noise::{BINS, LAW, Place, Range};
use crate::tensor::dense::median_above;

/// With under this share of values inside the range, the data are all but binary, and their ends no noise.
const FEW_INSIDE: f64 = 0.05;

/// An end is no background if it takes under the first share of what outliers spare at its own entries, and surely one
/// from the second.
const GROUND: [f64; 2] = [0.55, 0.8];
/// With no doubt at all, the impulses on a wide black ground pass for inliers.
const SUREST: f64 = 0.99;
/// A fill is this many times as frequent as any other value.
const FILL: f64 = 3.0;

/// A value over this many times the 99th centile is a stray, and not the top of the range.
const STRAY: f64 = 4.0;

/// The top of the range: the largest value that is no stray, or 1 if none is positive.
pub fn white(samples: &ArrayViewD<f64>) -> f64 {
    let mut positive = Vec::from_iter(samples.iter().copied().filter(|&value| value > 0.0));
    if positive.is_empty() {
        return 1.0;
    }
    let centile = positive.len() - 1 - positive.len() / 100;
    let (_, &mut usual, higher) = positive.select_nth_unstable_by(centile, f64::total_cmp);
    higher.iter().filter(|&&value| value <= STRAY * usual).fold(usual, |most, &value| most.max(value))
}

pub struct Start {
    /// A typical sample: the median of each entry.
    pub typical: Array1<f64>,
    /// For the lowest and the highest value (2×m), the chance that it is an inlier at each entry.
    pub genuine: Array2<f64>,
    /// The squared scale of the inliers around `typical`.
    pub variance: f64,
    /// The bin of a value inside the range that has replaced entries everywhere, as a grey fill does. Only a fit uses it.
    pub fill: Option<usize>,
    /// Whether hardly a value lies inside the range, while both ends occur. An outlier is then a flipped entry.
    pub is_two_valued: bool,
}

impl Start {
    /// For `samples` (n×m) in the unit of `range`.
    pub fn new(samples: ArrayView2<f64>, range: Range) -> Self {
        let entries = samples.t().as_standard_layout().into_owned();
        let [low, inside, high] = Place::ALL.map(|place| entries.map_axis(Axis(1), |entry| rate(entry, range, place)));
        let rates = [&low, &inside, &high].map(|rates| rates.mean().unwrap_or(0.0));
        let least = 1.0 - rates[1] / FEW_INSIDE;
        let genuine = [[&low, &high], [&high, &low]]
            .map(|[own, other]| genuine(own, other, entries.view(), range).mapv(|chance| chance.max(least)));
        let genuine = ndarray::stack![Axis(0), genuine[0], genuine[1]];

        let [lows, insides, highs] = rates;
        if insides < FEW_INSIDE * lows.min(highs) {
            let mean = |entry: ArrayView1<f64>| range.low + range.span() * rate(entry, range, Place::Highest);
            let (typical, variance) = (entries.map_axis(Axis(1), mean), (range.span() / 2.0).powi(2));
            return Self { typical, genuine, variance, fill: None, is_two_valued: true };
        }

        let mut gaps = Vec::new();
        let typical = entries.outer_iter().zip(genuine.columns()).map(|(entry, genuine)| {
            let observed = entry.iter().copied().filter(|value| !value.is_nan());
            let mut inside: Vec<f64> = observed.filter(|&value| range.place(value) == Place::Inside).collect();
            let count = |place| entry.iter().filter(|&&value| range.place(value) == place).count() as f64;
            let ends = [count(Place::Lowest) * genuine[0], count(Place::Highest) * genuine[1]];
            let median = median(&mut inside, ends, range);
            gaps.extend(inside.iter().map(|value| (value - median).abs()));
            median
        });
        let typical = typical.collect();
        let scale = median_above(&gaps, 0.0).map_or(0.1, |gap| 2.0 * gap.max(1e-30));
        // Where most of a sample is background, the median gap alone would make outliers of all that stands on it.
        // So the scale is at least twice the root of the mean squared gap.
        let mean_square = gaps.iter().map(|gap| gap.min(1.0).powi(2)).sum::<f64>() / gaps.len().max(1) as f64;
        let variance = (scale * scale).max(4.0 * mean_square);
        Self { typical, genuine, variance, fill: fill(entries.view(), range), is_two_valued: false }
    }
}

/// The bin inside the range that is far more frequent than any other at nearly all `entries` (m×n), if there is one.
/// A background is frequent only at some.
fn fill(entries: ArrayView2<f64>, range: Range) -> Option<usize> {
    let mut counts = Array2::<f64>::zeros((LAW + 1, entries.nrows()));
    entries.indexed_iter().for_each(|((entry, _), &value)| counts[[range.bin(value), entry]] += 1.0);
    let everywhere = Vec::from_iter(counts.outer_iter().map(|counts| centiles(counts)[0]));
    let stands_out =
        |bin: usize| (1..=BINS).all(|other| other == bin || everywhere[bin] > FILL * (everywhere[other] + 1.0));
    (1..=BINS).find(|&bin| stands_out(bin))
}

/// The 5th and the 95th centile.
fn centiles(values: ArrayView1<f64>) -> [f64; 2] {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    [0.05, 0.95].map(|share| sorted[(share * sorted.len() as f64) as usize])
}

/// The share of the observed `values` that lie at `place`.
fn rate(values: ArrayView1<f64>, range: Range, place: Place) -> f64 {
    let observed = || values.iter().filter(|value| !value.is_nan());
    observed().filter(|&&value| range.place(value) == place).count() as f64 / observed().count().max(1) as f64
}

/// The chance that an end of the range is no outlier, from its `rates` and the `other` end's at each of the `entries`.
///
/// Outliers strike everywhere alike, so the lowest rate is theirs. What an entry has beyond it is trusted only as
/// far as some entries are at that end whenever no outlier strikes them, as in a black background, and not just now and
/// then, as under blocks.
fn genuine(rates: &Array1<f64>, other: &Array1<f64>, entries: ArrayView2<f64>, range: Range) -> Array1<f64> {
    let ([least, most], mut counts) = (centiles(rates.view()), [0.0; LAW + 1]);
    for (entry, _) in entries.outer_iter().zip(rates).filter(|(_, rate)| **rate >= most) {
        entry.iter().for_each(|&value| counts[range.bin(value)] += 1.0);
    }
    // At those entries, outliers that lie evenly inside the range are as many in each eighth of it.
    let eighths = counts[1..=BINS].chunks(BINS / 8).map(|bins| bins.iter().sum::<f64>());
    let even = 8.0 * eighths.fold(f64::INFINITY, f64::min) / counts[..LAW].iter().sum::<f64>().max(1.0);
    let spared = 1.0 - least - centiles(other.view())[0] - even;
    let trust = (((most - least) / spared.max(f64::EPSILON) - GROUND[0]) / (GROUND[1] - GROUND[0])).clamp(0.0, SUREST);
    rates.mapv(|rate| if rate > least { trust * (1.0 - least / rate) } else { 0.0 })
}

/// The median of the values `inside` the range, with these weights at its two `ends`.
fn median(inside: &mut [f64], ends: [f64; 2], range: Range) -> f64 {
    let position = (inside.len() as f64 + ends[1] - ends[0]) / 2.0;
    if position <= 0.0 {
        range.low
    } else if position >= inside.len() as f64 {
        1.0
    } else {
        inside.select_nth_unstable_by(position as usize, f64::total_cmp).1.min(1.0)
    }
}
