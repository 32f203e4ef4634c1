//! Faults of whole rows or columns of a channel: dead lines, and stripes, which add one offset to a line.
//!
//! A mixture of the picture's own patches would learn them as part of the picture, so they are taken out first.

use itertools::iproduct;
use ndarray::{Array2, ArrayView1, ArrayView3, s};

use super::range::Range;
use crate::tensor::parallel;

/// A shorter line is too little to judge by.
const SHORTEST: usize = 24;
/// A line is judged by at most about this many of its entries.
const SAMPLED: usize = 256;
/// A line is constant if this share of it has one value.
const CONSTANT: f64 = 0.8;
/// The most dead lines side by side. A wider band is part of the picture.
const WIDEST: usize = 4;

/// The median of `values`, and their median distance from it.
fn middle(values: &mut [f64]) -> (f64, f64) {
    let half = values.len() / 2;
    let median = *values.select_nth_unstable_by(half, f64::total_cmp).1;
    values.iter_mut().for_each(|value| *value = (*value - median).abs());
    (median, *values.select_nth_unstable_by(half, f64::total_cmp).1)
}

/// The share of the observed entries of `line` that `is_counted`.
fn share(line: ArrayView1<f64>, is_counted: impl Fn(f64) -> bool) -> f64 {
    let add = |(counted, all): (u32, u32), &value: &f64| {
        (counted + u32::from(is_counted(value)), all + u32::from(!value.is_nan()))
    };
    let (counted, all) = line.fold((0, 0), add);
    if (all as usize) < SHORTEST / 2 { 0.0 } else { f64::from(counted) / f64::from(all) }
}

fn is_constant(line: ArrayView1<f64>) -> bool {
    let mut observed = Vec::from_iter(line.iter().copied().filter(|value| !value.is_nan()));
    let median = if observed.is_empty() { f64::NAN } else { middle(&mut observed).0 };
    share(line, |value| value == median) > CONSTANT
}

/// The columns and channels that are stuck at an end of the range, between lines that show a picture.
fn dead(picture: ArrayView3<f64>, range: Range) -> Vec<(usize, usize)> {
    let (_, width, channels) = picture.dim();
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    for (end, channel) in iproduct!([range.low, range.high], 0..channels) {
        let line = |column: usize| picture.slice(s![.., column, channel]);
        let stuck = Vec::from_iter(
            picture.slice(s![.., .., channel]).columns().into_iter().map(|line| share(line, |value| value == end)),
        );
        let mut first = 0;
        for run in stuck.chunk_by(|one, other| (*one > CONSTANT) == (*other > CONSTANT)) {
            let (columns, sides) = (first..first + run.len(), [first.wrapping_sub(1), first + run.len()]);
            first += run.len();
            // Beside the gap between two lines of text, much is ground too, and the rest is ink.
            let has_tones = |side: usize| share(line(side), |value| value > range.low && value < range.high) > 0.25;
            let is_live =
                |&side: &usize| side >= width || (stuck[side] < 0.3 && has_tones(side) && !is_constant(line(side)));
            if run[0] > CONSTANT && run.len() <= WIDEST.min(width - 1) && sides.iter().all(is_live) {
                let list = if sides.iter().all(|side| *side < width) { &mut inner } else { &mut outer };
                list.extend(columns.map(|column| (column, channel)));
            }
        }
    }
    // On its own, a line at the edge is a frame.
    if !inner.is_empty() {
        inner.append(&mut outer);
    }
    inner
}

/// A measured sum of offsets, each with a sign.
struct Clue {
    terms: Vec<(usize, f64)>,
    value: f64,
    /// The spread of the entries behind it.
    spread: f64,
    count: usize,
}

/// The median over the rows of a signed sum of entries. A value at an end may be cut off, and is left out.
fn clue(picture: ArrayView3<f64>, range: Range, terms: &[(usize, usize, f64)], room: &mut Vec<f64>) -> Option<Clue> {
    room.clear();
    room.resize(picture.dim().0, 0.0);
    for &(column, channel, sign) in terms {
        for (sum, &value) in room.iter_mut().zip(picture.slice(s![.., column, channel])) {
            *sum += if value > range.low && value < range.high { sign * value / range.unit } else { f64::NAN };
        }
    }
    room.retain(|sum| !sum.is_nan());
    let (value, spread) = (room.len() >= SHORTEST / 2).then(|| middle(room))?;
    let terms = terms.iter().map(|&(column, channel, sign)| (column * picture.dim().2 + channel, sign)).collect();
    Some(Clue { terms, value, spread, count: room.len() })
}

/// Whether many lines differ from both neighbours by nearly the same amount all along, upwards and downwards.
fn is_striped(picture: ArrayView3<f64>, range: Range) -> bool {
    let ((_, width, channels), mut room) = (picture.dim(), Vec::new());
    let mut found = [0, 0];
    let channels = Vec::from_iter((0..channels).step_by(channels.div_ceil(8)));
    for &channel in &channels {
        let mut step = |column: usize| {
            let clue = clue(picture, range, &[(column, channel, 1.0), (column - 1, channel, -1.0)], &mut room);
            let is_plain =
                |clue: &Clue| clue.value.abs() > 0.02 + clue.spread * (1.0 + 12.0 / (clue.count as f64).sqrt());
            clue.filter(is_plain).map_or(0.0, |clue| clue.value)
        };
        let steps = Vec::from_iter((1..width).map(&mut step));
        for (column, pair) in steps.windows(2).enumerate() {
            let is_spike = (pair[0] + pair[1]).abs() < 0.3 * pair[0].abs();
            if is_spike && !is_constant(picture.slice(s![.., column + 1, channel])) {
                found[usize::from(pair[0] > 0.0)] += 1;
            }
        }
    }
    found[0] > 0 && found[1] > 0 && found[0] + found[1] >= (width * channels.len() / 100).max(3)
}

/// The offsets, in units, that best explain the median steps from each column to the next, and the steps' differences
/// between channels. Most are 0: reweighted least squares, with a logarithmic penalty that sharpens as it goes.
fn stripes(picture: ArrayView3<f64>, range: Range) -> Vec<f64> {
    let ((_, width, channels), mut room) = (picture.dim(), Vec::new());
    let mut clues = Vec::new();
    for (column, channel, back) in iproduct!(0..width, 0..channels, 1..=2).filter(|(column, _, back)| column >= back) {
        let next = (channel + 1) % channels;
        let terms =
            [(column, channel, 1.0), (column - back, channel, -1.0), (column, next, -1.0), (column - back, next, 1.0)];
        clues.extend(clue(picture, range, &terms[..2], &mut room));
        if next != channel {
            clues.extend(clue(picture, range, &terms, &mut room));
        }
    }
    let mut members = vec![Vec::new(); width * channels];
    for (index, clue) in clues.iter().enumerate() {
        clue.terms.iter().for_each(|&(line, sign)| members[line].push((index, sign)));
    }
    // A median has the error of its sample, and one from the picture's own edges that no sample lessens.
    let variances =
        Vec::from_iter(clues.iter().map(|clue| (clue.spread + 0.002).powi(2) * (4.0 / clue.count as f64 + 0.05)));
    let (mut offsets, mut rests) = (vec![0.0; members.len()], Vec::from_iter(clues.iter().map(|clue| clue.value)));
    for sweep in 0..400 {
        let blur = (0.1 * 0.985_f64.powi(sweep)).powi(2);
        for (offset, members) in offsets.iter_mut().zip(&members) {
            let (mut pull, mut weight) = (0.0, 1.0 / (*offset * *offset + blur));
            for &(clue, sign) in members {
                let trust = 1.0 / (variances[clue] + 0.1 * blur + 0.25 * rests[clue].powi(2));
                (pull, weight) = (pull + trust * (sign * rests[clue] + *offset), weight + trust);
            }
            let change = pull / weight - *offset;
            *offset += change;
            members.iter().for_each(|&(clue, sign)| rests[clue] -= sign * change);
        }
    }
    offsets.into_iter().map(|offset| if offset.abs() < 0.003 { 0.0 } else { offset }).collect()
}

/// What to take off each column of each channel: NaN for a dead line. `None` if all are sound.
fn column_faults(picture: ArrayView3<f64>, range: Range) -> Option<Array2<f64>> {
    let (height, width, channels) = picture.dim();
    if height < SHORTEST || width < 3 {
        return None;
    }
    let picture = picture.slice(s![..;height.div_ceil(SAMPLED), .., ..]);
    let (dead, is_striped) = (dead(picture, range), height >= 2 * SHORTEST && is_striped(picture, range));
    (is_striped || !dead.is_empty()).then(|| {
        let offsets = if is_striped { stripes(picture, range) } else { vec![0.0; width * channels] };
        let mut faults = Array2::from_shape_vec((width, channels), offsets).expect("each line has one") * range.unit;
        dead.into_iter().for_each(|line| faults[line] = f64::NAN);
        faults
    })
}

/// The faults of a picture's rows, and those of its columns.
pub struct Lines(Vec<Option<Array2<f64>>>);

impl Lines {
    pub fn find(picture: ArrayView3<f64>, range: Range) -> Self {
        let ways = [picture.permuted_axes([1, 0, 2]), picture].into_iter();
        Self(parallel::map(ways, |(): &mut (), picture| column_faults(picture, range)))
    }

    pub fn are_sound(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// What its lines add to an entry, or NaN if one is dead.
    pub fn offset(&self, [row, column, channel]: [usize; 3]) -> f64 {
        let part = |axis: usize, at: usize| self.0[axis].as_ref().map_or(0.0, |faults| faults[[at, channel]]);
        part(0, row) + part(1, column)
    }
}
