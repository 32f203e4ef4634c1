//! How images lie in an array: which axis counts them, and what shape a row of values has.

use itertools::Itertools;
use ndarray::{Array4, ArrayD, ArrayView2, Order, s};

use super::reading::{Asked, Purpose, prefer};
use crate::arrays::numbers::damaged;
use crate::dataset::room_for;
use crate::error::{Result, bad_input};
use crate::limits;
use crate::load::{Load, PixelOrder, SampleAxis};
use crate::tensor::dense::rows;
use crate::text::shape_text;

/// The values that are compared to tell a shape.
const COMPARED: usize = 200_000;
/// The shortest side that they may tell.
const LEAST_SIDE: usize = 4;

/// The axes that may count the images of arrays of these `shapes`. Each has so many labels as `counts` says, unless
/// that is empty. `hints` are the lengths of labels that are not read.
pub fn sample_axes(
    shapes: &[Vec<usize>],
    counts: &[usize],
    hints: &[usize],
    asked: &Asked,
    matlab: bool,
) -> Vec<SampleAxis> {
    let is_tensor = shapes[0].len() > 2;
    let is_as_it_is = is_tensor && asked.purpose == Purpose::Array;
    let mut axes = match asked.load.sample_axis {
        Some(axis) => vec![axis],
        None if matlab && is_tensor && !is_as_it_is => vec![SampleAxis::Last, SampleAxis::First],
        None => vec![SampleAxis::First, SampleAxis::Last],
    };
    let lengths = |axis: SampleAxis| shapes.iter().map(move |shape| shape[axis.of(shape)]);
    let samples = |axis: SampleAxis| shapes.iter().map(move |shape| sample_shape(shape, axis.of(shape)));
    axes.retain(|&axis| lengths(axis).zip(counts).all(|(length, count)| length == *count));
    prefer(&mut axes, |&axis| samples(axis).all_equal());
    prefer(&mut axes, |&axis| asked.count == Some(lengths(axis).sum()));
    prefer(&mut axes, |&axis| lengths(axis).all(|length| hints.contains(&length)));
    prefer(&mut axes, |&axis| {
        samples(axis).all(|sample| match sample[..] {
            [values] => row_shape(values, asked.load).is_some(),
            [_, _, channels] => is_as_it_is || [1, 3, 4].contains(&channels),
            _ => true,
        })
    });
    // Labels that fit both ends leave it open. Without any, the format's custom decides.
    if counts.is_empty() && !axes.iter().any(|&axis| asked.count == Some(lengths(axis).sum())) {
        axes.truncate(1);
    }
    axes
}

/// The axes of an array of `shape` in the order of a stack: `axis`, and the others with any channels last.
fn stacked_axes(shape: &[usize], axis: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    axes[..=axis].rotate_right(1);
    if matches!(axes[1..], [channels, _, width] if [1, 3].contains(&shape[channels]) && shape[width] > 4) {
        axes[1..].rotate_left(1);
    }
    axes
}

fn sample_shape(shape: &[usize], axis: usize) -> Vec<usize> {
    stacked_axes(shape, axis)[1..].iter().map(|&axis| shape[axis]).collect()
}

/// The shape of a sample that is stored as a row of so many `values`: as `shape` says, or else a square.
pub fn row_shape(values: usize, load: &Load) -> Option<Vec<usize>> {
    let shape = if load.shape.is_empty() { vec![values.isqrt(); 2] } else { load.shape.clone() };
    (values > 0 && shape.iter().product::<usize>() == values).then_some(shape)
}

/// The array that `read` gives, of `shape`, as samples × height × width × channels. Limits are checked before it is
/// read. Rows that are taken for vectors set `load.shape`, and add to `notes`.
pub fn arrange(
    (shape, axis): (&[usize], usize),
    matlab: bool,
    load: &mut Load,
    notes: &mut Vec<String>,
    read: &mut dyn FnMut() -> Result<ArrayD<f64>>,
) -> Result<Array4<f64>> {
    let (count, sample) = (shape[axis], sample_shape(shape, axis));
    limits::samples(count)?;
    if sample.contains(&0) || !matches!(sample[..], [_] | [_, _] | [_, _, 1 | 3 | 4]) {
        return Err(bad_input!(
            "an image must have a height, a width and 1, 3 or 4 channels; for other samples, reshape each to a matrix, \
             or save them alone as a .npy file, which `ntd fit` takes as it is"
        ));
    }
    let fourth = "took the fourth channel for transparency, and left it unused".to_owned();
    notes.extend((sample.get(2) == Some(&4) && !notes.contains(&fourth)).then_some(fourth));
    room_for(count, &load.given_shape().unwrap_or_default())?;
    let array = match read()? {
        array if array.shape() == shape => array.permuted_axes(stacked_axes(shape, axis)),
        _ => return Err(damaged("its values do not fit its header")),
    };
    let by_columns = load.pixel_order.map_or(matlab, |order| order == PixelOrder::Columns);
    let stored = match sample[..] {
        [values] => match row_shape(values, load) {
            Some(shape) => shape,
            None => {
                notes.push(as_vectors(rows(array.view()).view(), load, by_columns)?);
                load.shape = vec![values];
                sample.clone()
            }
        },
        _ => sample.clone(),
    };
    let side = |axis: usize| stored.get(axis).copied().unwrap_or(1);
    let order = if by_columns { Order::ColumnMajor } else { Order::RowMajor };
    let stack: Array4<f64> = array.into_shape_clone(((count, side(0), side(1), side(2)), order)).map_err(damaged)?;
    Ok(if sample.len() == 1 && load.has_channels_first() { stack.permuted_axes([0, 2, 3, 1]) } else { stack })
}

/// A note on taking `samples`, which have no square or given shape, for vectors; an error if they look like images.
fn as_vectors(samples: ArrayView2<f64>, load: &Load, by_columns: bool) -> Result<String> {
    let values = samples.ncols();
    let key = |shape: &[usize]| format!("shape = {shape:?} (--shape {})", shape.iter().join(","));
    let (seen, third) = (seen_shape(samples, by_columns), (values / 3).isqrt());
    let squarest = (1..=values.isqrt()).rev().find(|&width| values.is_multiple_of(width)).unwrap_or(1);
    let guess = match seen.clone() {
        Some(seen) => key(&seen),
        None if 3 * third * third == values => key(&[third, third, 3]),
        None => key(&[values / squarest, squarest]),
    };
    let expected =
        if load.shape.is_empty() { "no square".to_owned() } else { format!("not {}", shape_text(&load.shape)) };
    if seen.is_some() || !load.shape.is_empty() {
        return Err(bad_input!(
            "an image has {values} pixels, which is {expected}; under [load], give its height and width, such as {guess}, \
             or take it for a vector by {}",
            key(&[values])
        ));
    }
    let images =
        if squarest > 2 { format!("; if they are images, give their own, such as {guess}") } else { String::new() };
    Ok(format!(
        "{values} values are no square, so the samples are vectors; a Tucker model needs {}{images}",
        key(&[values, 1])
    ))
}

/// The shape under which `images`, one a row, have like neighbours both across and down, if there is one.
///
/// With d(p) the mean of |x(i + p) − x(i)|, a line has p values if d dips at p, and is well below its usual level there
/// and at 1. Colours make d low at 3 if a pixel's lie together, and else at a third of the row.
fn seen_shape(images: ArrayView2<f64>, by_columns: bool) -> Option<Vec<usize>> {
    let values = images.ncols();
    let some = images.slice(s![..;(images.len() / COMPARED).max(1) as isize, ..values.min(COMPARED)]);
    let length = some.ncols();
    if length < LEAST_SIDE * LEAST_SIDE {
        return None;
    }
    let difference = |lag: usize| {
        let gaps = &some.slice(s![.., lag..]) - &some.slice(s![.., ..length - lag]);
        gaps.fold(0.0, |sum, gap| sum + gap.abs().max(0.0)) / gaps.len() as f64
    };
    let usual = (1..=8).map(|step| difference(length * step / 17 + step % 3)).sum::<f64>() / 8.0;
    let margin = 0.99 - 2.0 / (some.len() as f64).sqrt();
    let is_low = |lag: usize| difference(lag) < 0.8 * usual;
    let dips = |lag: usize, step: usize| {
        lag + step < length
            && is_low(lag)
            && difference(lag) < margin * difference(lag - step).min(difference(lag + step))
    };
    let is_in_planes = || [6, 2].iter().all(|part| difference(values / 3) < 0.9 * difference(values / part));
    let (channels, step) = match values.is_multiple_of(3) {
        true if dips(3, 1) => (3, 3),
        true if length == values && is_low(values / 3) && is_in_planes() => (3, 1),
        _ => (1, 1),
    };
    let pixels = values / channels;
    let lines =
        (LEAST_SIDE..=pixels / LEAST_SIDE).filter(|&line| pixels.is_multiple_of(line) && dips(line * step, step));
    let line = lines.min_by(|a, b| difference(a * step).total_cmp(&difference(b * step))).filter(|_| is_low(step));
    let is_square = |side: &usize| channels == 3 && is_low(1) && side * side == pixels;
    let line = line.or(Some(pixels.isqrt()).filter(is_square))?;
    // From the axis that runs slowest to the fastest.
    let mut shape = vec![pixels / line, line];
    if channels == 3 {
        shape.insert(if step == 3 { 2 } else { 0 }, 3);
    }
    if by_columns {
        shape.reverse();
    }
    Some(shape)
}
