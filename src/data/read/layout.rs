//! How images lie in an array: which axis counts them, and what shape a vector of pixels has.

use ndarray::{Array4, ArrayD, ArrayView2, Order, s};

use crate::arrays::numbers::damaged;
use crate::data::dataset::room_for;
use crate::data::limits;
use crate::data::load::{Load, PixelOrder, SampleAxis};
use crate::error::{Error, Result, bad_input};
use crate::tensor::dense::rows;
use crate::text::shape_text;

/// The pixels that are compared to guess a shape.
const COMPARED: usize = 200_000;

/// The axis that counts the images of an array of `shape`, which has so many `labels`, if any.
pub fn sample_axis(shape: &[usize], labels: Option<usize>, load: &Load, matlab: bool) -> Result<usize> {
    if !(2..=4).contains(&shape.len()) {
        return Err(bad_input!("images need 2 to 4 axes, such as samples x height x width"));
    }
    let last = shape.len() - 1;
    let candidates = match load.sample_axis {
        Some(SampleAxis::First) => vec![0],
        Some(SampleAxis::Last) => vec![last],
        None if matlab && last > 1 => vec![last, 0],
        None => vec![0, last],
    };
    let leaves_images = |&axis: &usize| last == 1 && vector_shape(shape[1 - axis], load).is_some();
    let Some(labels) = labels else {
        return Ok(candidates.iter().copied().find(leaves_images).unwrap_or(candidates[0]));
    };
    match candidates.into_iter().filter(|&axis| shape[axis] == labels).collect::<Vec<_>>()[..] {
        [] => Err(bad_input!("that does not fit {labels} labels; the first or the last axis must count the images")),
        [_, _] if matlab => Err(bad_input!(
            "either end may count the images; set sample_axis = \"first\" or \"last\" under [load] \
                                 (--sample-axis)"
        )),
        [axis, ..] => Ok(axis),
    }
}

/// Height, width and channels of an image that is stored as a vector: as `shape` says, or else a square.
pub fn vector_shape(pixels: usize, load: &Load) -> Option<[usize; 3]> {
    let shape = match load.shape[..] {
        [height, width] => [height, width, 1],
        [height, width, channels] => [height, width, channels],
        _ => [pixels.isqrt(), pixels.isqrt(), 1],
    };
    (pixels > 0 && shape.iter().product::<usize>() == pixels).then_some(shape)
}

/// The array that `read` gives, of `shape`, as samples × height × width × channels. Limits are checked before it is read.
pub fn arrange(
    shape: &[usize],
    axis: usize,
    load: &Load,
    matlab: bool,
    read: impl FnOnce() -> Result<ArrayD<f64>>,
) -> Result<Array4<f64>> {
    limits::samples(shape[axis])?;
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    axes[..=axis].rotate_right(1);
    let sample = |axes: &[usize]| Vec::from_iter(axes[1..].iter().map(|&axis| shape[axis]));
    if matches!(sample(&axes)[..], [1 | 3, _, (5..)]) {
        // The channels come first.
        axes[1..].rotate_left(1);
    }
    let by_columns = load.pixel_order.map_or(matlab, |order| order == PixelOrder::Columns);
    let read = || match read()? {
        array if array.shape() == shape => Ok(array.permuted_axes(axes.clone())),
        _ => Err(damaged("its values do not fit its header")),
    };
    let [height, width, channels] = match sample(&axes)[..] {
        [pixels @ (1..)] => match vector_shape(pixels, load) {
            Some(shape) => shape,
            None => return Err(no_shape(rows(read()?.view()).view(), load, by_columns)),
        },
        [height @ (1..), width @ (1..)] => [height, width, 1],
        [height @ (1..), width @ (1..), channels @ (1 | 3 | 4)] => [height, width, channels],
        _ => return Err(bad_input!("an image must have a height, a width and 1, 3 or 4 channels")),
    };
    room_for(shape[axis], &load.image_shape(Some([height, width])))?;
    let order = if by_columns { Order::ColumnMajor } else { Order::RowMajor };
    read()?.into_shape_clone(((shape[axis], height, width, channels), order)).map_err(damaged)
}

/// The refusal of `images`, one a row, that do not have the expected shape.
fn no_shape(images: ArrayView2<f64>, load: &Load, by_columns: bool) -> Error {
    let pixels = images.ncols();
    let expected =
        if load.shape.is_empty() { "no square".to_owned() } else { format!("not {}", shape_text(&load.shape)) };
    let third = (pixels / 3).isqrt();
    let squarest = (1..=pixels.isqrt()).rev().find(|&width| pixels.is_multiple_of(width)).unwrap_or(1);
    // 48×64 has as many values as 32×32 in colour. The colours of a square show as a period of 3, or of its side.
    let is_colour = |period: Option<usize>| {
        3 * third * third == pixels && period.is_none_or(|p| [3, third, 3 * third].contains(&p))
    };
    let (guess, planes) = match period(images) {
        period if is_colour(period) => {
            (format!("{third},{third},3"), "; but if all its red values come first, save it as n x 3 x height x width")
        }
        Some(height) if by_columns => (format!("{height},{}", pixels / height), ""),
        period => (format!("{},{}", pixels / period.unwrap_or(squarest), period.unwrap_or(squarest)), ""),
    };
    let listed = guess.replace(',', ", ");
    bad_input!(
        "an image has {pixels} pixels, which is {expected}; give its height and width, such as shape = [{listed}] under \
         [load] (--shape {guess}){planes}"
    )
}

/// The length of a line of pixels under which neighbours are most alike: the divisor p of a row's length with the least
/// mean |x(i + p) − x(i)|, among those where that is less than at p − 1 and p + 1.
fn period(images: ArrayView2<f64>) -> Option<usize> {
    let pixels = images.ncols();
    let some = images.slice(s![..;(images.len() / COMPARED).max(1) as isize, ..pixels.min(COMPARED)]);
    let difference = |lag: usize| {
        let gaps = &some.slice(s![.., lag..]) - &some.slice(s![.., ..some.ncols() - lag]);
        gaps.fold(0.0, |sum, gap| sum + gap.abs().max(0.0)) / gaps.len() as f64
    };
    let divisors = (2..=some.ncols() / 2).filter(|&lag| pixels.is_multiple_of(lag)).map(|lag| (difference(lag), lag));
    let dips = divisors.filter(|&(own, lag)| own < difference(lag - 1) && own < difference(lag + 1));
    dips.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lag)| lag)
}
