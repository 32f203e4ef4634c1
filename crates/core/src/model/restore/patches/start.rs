//! The first guess at the outliers.
//!
//! Outliers fall anywhere alike, while a picture's thin lines and dots come in company. So a kind of outlier that never
//! turns up where the picture is calm is absent, and a picture without any kind needs no repair.

use super::grid::Shape;
use super::law::{HIGH, INSIDE, KINDS, LOW, Likelihoods, Outliers, kind_of};
use super::neighbours::{Neighbours, Survey};

/// A kind is absent if its rate is under this, unless its spikes stand alone.
const RARE: f32 = 0.01;
/// In a drawing, dots of ink up to this share of the entries belong to it.
const DOTS: f32 = 3e-4;
/// The rates start here, and have settled once none moves by as much as the second.
const FIRST_RATE: f32 = 0.1;
const SETTLED: f32 = 0.004;
const MOST_STEPS: usize = 10;

pub struct Start {
    /// Each entry's chance of being an inlier, which is 0 in a hole.
    pub chances: Vec<f32>,
    pub outliers: Outliers,
    /// Whether outliers take whole pixels.
    pub is_by_pixel: bool,
}

/// The start for `values` from 0 to `top`, with NaN in the holes.
pub fn start(shape: Shape, values: &[f32], top: f32) -> Start {
    let mut chances = Vec::from_iter(values.iter().map(|value| f32::from(!value.is_nan())));
    let count = values.iter().filter(|value| !value.is_nan()).count() as f32;
    let neighbours = Neighbours::new(shape, values, top, if count >= 0.6 * values.len() as f32 { 1 } else { 2 });
    let Survey { places, spikes, alone } = neighbours.survey();
    let is_absent = |kind: usize, rate: f32| rate < RARE && 4.0 * alone[kind] <= spikes[kind];
    let bounds = std::array::from_fn(|kind| {
        let bound =
            |chance: f32| ((spikes[kind] + chance * (2.0 * spikes[kind].sqrt() + chance)) / places[kind]).min(1.0);
        // A small picture has few calm places, and the bound must hold in each of thousands.
        if is_absent(kind, bound(1.0)) { 0.0 } else { bound(2.5) }
    });
    let mut outliers = Outliers { rates: bounds.map(|bound| bound.min(FIRST_RATE)), bounds, damping: [1.0; KINDS] };

    let mut likelihoods = Likelihoods::default();
    for step in 0..MOST_STEPS {
        if outliers.are_absent() {
            break;
        }
        let (before, mut shown) = (outliers.rates, [0.0; KINDS]);
        neighbours.judge(values, &chances, &mut likelihoods);
        for _ in 0..2 {
            shown = outliers.weigh(values, top, &likelihoods, &mut chances);
            outliers.damping = [1.0; KINDS];
        }
        let [mut inliers, mut taken] = [[0.0; KINDS]; 2];
        for (&value, chance) in values.iter().zip(&chances).filter(|(value, _)| !value.is_nan()) {
            inliers[kind_of(value, top)] += chance;
            taken[kind_of(value, top)] += 1.0 - chance;
        }
        // Heavy noise hides itself at first, as it leaves no entry well predicted.
        let may_hide = taken.map(|taken| step < 2 && taken > 3.0 * RARE * count);
        for (ground, ink) in [(LOW, HIGH), (HIGH, LOW)] {
            // Thin ink on a ground at the other end looks like thick ink with gaps. Only solid ink can tell.
            let is_drawing = 2.0 * inliers[INSIDE] < inliers[ink] && 2.0 * inliers[ground] > count;
            let is_unseen = !may_hide[ground] && is_absent(ground, 3.0 * shown[ground]);
            if is_unseen || (is_drawing && places[ground] - spikes[ground] < RARE * count) {
                outliers.rule_out(ground);
            }
            if is_drawing && spikes[ink] < DOTS * count && places[ink] > 0.25 * count {
                outliers.rule_out(ink);
            }
        }
        if !may_hide[INSIDE] && is_absent(INSIDE, outliers.rates[INSIDE]) {
            outliers.rule_out(INSIDE);
        }
        for (chance, &value) in chances.iter_mut().zip(values) {
            *chance = if !value.is_nan() && outliers.bounds[kind_of(value, top)] == 0.0 { 1.0 } else { *chance };
        }
        let has_settled = outliers.rates.iter().zip(before).all(|(rate, before)| (rate - before).abs() < SETTLED);
        if step > 0 && has_settled && !may_hide.contains(&true) {
            break;
        }
    }
    Start { is_by_pixel: !outliers.are_absent() && is_by_pixel(shape[2], values, &chances), chances, outliers }
}

/// Whether an outlier in one channel comes with one in the next far more often than by chance.
fn is_by_pixel(channels: usize, values: &[f32], chances: &[f32]) -> bool {
    let (mut pairs, mut firsts, mut both) = (0.0_f64, 0.0, 0.0);
    for (values, chances) in values.chunks_exact(channels).zip(chances.chunks_exact(channels)) {
        for at in (1..channels).filter(|&at| !(values[at - 1] + values[at]).is_nan()) {
            let [first, second] = [chances[at - 1], chances[at]].map(|chance| f64::from(chance < 0.5));
            (pairs, firsts, both) = (pairs + 1.0, firsts + first, both + first * second);
        }
    }
    both > firsts * (0.4 + 0.6 * firsts / pairs)
}
