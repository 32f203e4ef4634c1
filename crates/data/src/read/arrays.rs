//! A dataset held as arrays or as a table: from its reading to its images.

use itertools::Itertools;
use ndarray::{Array4, ArrayD, ArrayView3, Axis};

use super::container::Value;
use super::layout::{arrange, row_shape};
use super::reading::{Asked, Listing, Part, Purpose, Reading, decide};
use crate::arrays::numbers::row_major;
use crate::classes::{self, Label};
use crate::dataset::{Unscaled, room_for};
use crate::error::{Result, bad_input};
use crate::limits;
use crate::load::{Load, Pick, SampleAxis, White};
use crate::prepare::Stored;
use crate::sides::Side;
use crate::text::shape_text;
use crate::white;

/// Images of one size: samples × height × width × channels.
type Stack = Array4<f64>;

/// Reads the images, and for a study their labels. `labels` are those of another file.
pub fn read(file: &mut dyn Listing, load: &Load, purpose: Purpose, labels: Option<Vec<Label>>) -> Result<Unscaled> {
    let asked = Asked { load, purpose, count: labels.as_ref().map(Vec::len) };
    let mut reading = decide(file, &asked)?;
    if let Some(array) = as_it_is(file, &reading, &asked)? {
        return Ok(array);
    }
    let (mut stacks, mut sides, mut notes, mut shaped) = (Vec::new(), Vec::new(), Vec::new(), load.clone());
    let mut labels = labels.unwrap_or_default();
    for (part, side) in reading.parts.iter().zip([Side::Train, Side::Test]) {
        let own = read_images(file, part, reading.axis, &mut shaped, &mut notes)?;
        let counts = Vec::from_iter(own.iter().map(|stack| stack.dim().0));
        if purpose == Purpose::Study && !asked.is_unlabelled() {
            labels.extend(read_labels(file, part, &counts, &mut notes)?);
        }
        sides.extend(std::iter::repeat_n(side, counts.iter().sum()));
        stacks.extend(own);
    }
    let count = sides.len();
    if ![0, count].contains(&labels.len()) {
        return Err(bad_input!("it has {count} images, which does not fit {} labels; give one for each", labels.len()));
    }
    let sides = match (&reading.sides[..], reading.parts.len()) {
        ([], 2) if !Pick::is_off(&load.sides) => Some(sides),
        ([], _) => None,
        (lists, _) => match file.sides(lists, count) {
            // A vector that is no list of indices may be named after a side too.
            Err(cause) if load.sides.is_none() && reading.axis.is_some() => {
                notes.push(format!("ignored its own split: {cause}"));
                reading.sides.clear();
                None
            }
            sides => Some(sides?),
        },
    };
    if let Some(axis) =
        reading.axis.filter(|_| !reading.has_labels && asked.count.is_none() && load.sample_axis.is_none())
    {
        let other = if axis == SampleAxis::First { SampleAxis::Last } else { SampleAxis::First }.name();
        let size = shape_text(if shaped.shape.len() == 1 { &shaped.shape } else { &stacks[0].shape()[1..3] });
        notes.push(format!(
            "no labels tell which axis counts the images, so the array was taken for {count} of {size}; if it is the \
             {other}, pass --sample-axis {other}"
        ));
    }
    if purpose == Purpose::Study && labels.is_empty() && load.labels.is_none() {
        notes.push(format!(
            "found no labels, so all {count} images are one class; `labels` can name them, or their file"
        ));
    }
    let names = (0..count).map(|index| file.sample_name(index)).collect();
    let said = Load { shape: shaped.shape, ..reading.said(file, &asked) };
    let statement = reading.statement(file, &asked);
    Ok(Unscaled { sides, statement, notes, ..prepare(stacks, labels, names, &said)? })
}

/// The one array of a `reading` without labels, where no images are asked for and its rows are no squares.
fn as_it_is(file: &mut dyn Listing, reading: &Reading, asked: &Asked) -> Result<Option<Unscaled>> {
    let ([part], Purpose::Array, false, None) = (&reading.parts[..], asked.purpose, reading.has_labels, asked.count)
    else {
        return Ok(None);
    };
    let Some(shape) = file.shape(&part.images)? else { return Ok(None) };
    let axis = reading.axis.map_or(0, |axis| axis.of(&shape));
    if if shape.len() == 2 { row_shape(shape[1 - axis], asked.load).is_some() } else { reading.axis.is_none() } {
        return Ok(None);
    }
    let mut axes = Vec::from_iter(0..shape.len());
    axes[..=axis].rotate_right(1);
    let images = row_major(numbers(file, &part.images)?.permuted_axes(axes));
    let note = format!(
        "used it as it is: {} samples of {}; for images along the last axis, pass --sample-axis last",
        shape[axis],
        shape_text(&images.shape()[1..])
    );
    let statement = reading.statement(file, asked);
    Ok(Some(Unscaled { images, statement, notes: vec![note], is_as_it_is: true, ..Unscaled::default() }))
}

fn numbers(file: &mut dyn Listing, items: &[usize]) -> Result<ArrayD<f64>> {
    match file.values(items)? {
        Value::Numbers(numbers) => Ok(numbers),
        Value::Strings(_) | Value::Cells(_) => Err(bad_input!("it holds text, and no images")),
    }
}

/// One stack for an array, or one for each cell of a cell array.
fn read_images(
    file: &mut dyn Listing,
    part: &Part,
    axis: Option<SampleAxis>,
    load: &mut Load,
    notes: &mut Vec<String>,
) -> Result<Vec<Stack>> {
    let (name, matlab) = (file.describe(&part.images), file.is_matlab());
    if let Some(shape) = file.shape(&part.images)? {
        let axis = axis.map_or(0, |axis| axis.of(&shape));
        let stack = arrange((&shape, axis), matlab, load, notes, &mut || numbers(file, &part.images));
        return stack.map(|stack| vec![stack]).map_err(|cause| match cause.to_string().starts_with('`') {
            true => cause,
            false => bad_input!("{name} ({}): {cause}", shape_text(&shape)),
        });
    }
    let Value::Cells(cells) = file.values(&part.images)? else {
        return Err(bad_input!("{name} holds text, or single numbers, and no images"));
    };
    let stack =
        |(number, cell)| of_cell(cell, load, notes).map_err(|cause| bad_input!("{name}, cell {number}: {cause}"));
    let stacks: Vec<Stack> = (1usize..).zip(cells).map(stack).try_collect()?;
    let sizes = stacks.iter().map(|stack| shape_text(&stack.shape()[1..3])).unique().take(3).collect_vec();
    if sizes.len() > 1 && load.size.is_empty() {
        let first = format!("{}{{1}}", file.key(&part.images));
        return Err(bad_input!(
            "the cells of {name} differ in size ({}); if they are images, resize them by size = 32 under [load] \
             (--size 32), and if they are views, take one by images = \"{first}\" (--images '{first}')",
            sizes.join(", ")
        ));
    }
    Ok(stacks)
}

/// A cell holds one image, as a matrix, in colour or as a vector; or several, along its last axis.
fn of_cell(cell: ArrayD<f64>, load: &mut Load, notes: &mut Vec<String>) -> Result<Stack> {
    let (mut array, axis) = match *cell.shape() {
        [1, _] => (cell, 0),
        [_, 1] => (cell, 1),
        [pixels, _] if !load.shape.is_empty() && pixels == load.shape.iter().product::<usize>() => (cell, 1),
        [_, _] | [_, _, 3] => (cell.insert_axis(Axis(0)), 0),
        [_, _, _] => (cell, 2),
        [_, _, _, _] => (cell, 3),
        _ => return Err(bad_input!("an image must have a height and a width")),
    };
    let shape = array.shape().to_vec();
    arrange((&shape, axis), true, load, notes, &mut || Ok(std::mem::take(&mut array)))
}

/// The labels of a `part` whose stacks have so many images. Cells that each hold several images are classes.
fn read_labels(file: &mut dyn Listing, part: &Part, counts: &[usize], notes: &mut Vec<String>) -> Result<Vec<Label>> {
    let count = counts.iter().sum();
    let labels = match &part.labels[..] {
        [] if (2..count).contains(&counts.len()) => (1..=counts.len() as i64).map(Label::Number).collect(),
        [] => return Ok(Vec::new()),
        items => file.labels(items, notes)?,
    };
    match labels.len() {
        length if length == count => Ok(labels),
        length if length == counts.len() => {
            Ok(labels.into_iter().zip(counts).flat_map(|(label, &count)| std::iter::repeat_n(label, count)).collect())
        }
        length => {
            Err(bad_input!("{} has {count} images, which does not fit {length} labels", file.describe(&part.images)))
        }
    }
}

/// The 8×8 handwritten digits that smartcore embeds.
pub fn digits(load: &Load) -> Result<Unscaled> {
    let digits = smartcore::dataset::digits::load_dataset();
    let value = |(sample, row, column, _)| f64::from(digits.data[64 * sample + 8 * row + column]);
    let labels = classes::whole_numbers(digits.target.iter().copied().map(f64::from))?;
    let names = (1..=digits.num_samples).map(|number| format!("image {number}")).collect();
    prepare(vec![Array4::from_shape_fn((digits.num_samples, 8, 8, 1), value)], labels, names, load)
}

/// Checks the images of `stacks`, which have these `labels` or none, and brings them to their final shape.
fn prepare(mut stacks: Vec<Stack>, labels: Vec<Label>, names: Vec<String>, load: &Load) -> Result<Unscaled> {
    limits::samples(names.len())?;
    check_values(&each_image(&stacks), &names, load)?;
    if let [black, white] = load.range[..] {
        stacks.iter_mut().for_each(|stack| stack.mapv_inplace(|value| (value - black) / (white - black)));
    }
    let (images, strays, resizing) = match load.shape[..] {
        [length] => (vectors(&each_image(&stacks), length, load)?, None, None),
        _ => {
            let strays = white::cut_strays(stacks.iter_mut().flat_map(|stack| stack.outer_iter_mut()).collect(), load);
            let (images, resizing) = images(&each_image(&stacks), load)?;
            (images, strays, resizing)
        }
    };
    let classes = (!labels.is_empty()).then(|| classes::of_labels(&labels));
    Ok(Unscaled { images, classes, names, strays, resizing, load: load.clone(), ..Unscaled::default() })
}

/// The `stored` samples as rows of this `length`.
fn vectors(stored: &[ArrayView3<f64>], length: usize, load: &Load) -> Result<ArrayD<f64>> {
    if !load.size.is_empty() || !load.crop.is_empty() || load.color {
        return Err(bad_input!(
            "vectors of {length} values take no `size` or `color`, and no `crop`; give `shape` a height and a width"
        ));
    }
    match stored.iter().find(|sample| sample.len() != length) {
        Some(other) => Err(bad_input!("a sample has {} values, and `shape` says {length}; correct it", other.len())),
        None => Ok(ArrayD::from_shape_vec(vec![stored.len(), length], stored.iter().flatten().copied().collect())
            .expect("all are as long")),
    }
}

/// The `stored` images at their own size, or at the one that is given; and what became of them.
fn images(stored: &[ArrayView3<f64>], load: &Load) -> Result<(ArrayD<f64>, Option<String>)> {
    let mut stored = stored.to_vec();
    for image in &mut stored {
        let [rows, columns] = load.window([image.dim().0, image.dim().1])?;
        image.slice_collapse(ndarray::s![rows, columns, ..]);
    }
    let common = stored.iter().map(|image| [image.dim().0, image.dim().1]).all_equal_value().ok();
    let shape = load.given_shape().or_else(|| common.map(|size| load.with_color(size)));
    let shape = shape.ok_or_else(|| {
        bad_input!("its sides have images of two sizes; resize them by size = 32 under [load] (--size 32)")
    })?;
    let bounds =
        |image: &ArrayView3<f64>| image.fold((0.0, f64::MIN_POSITIVE), |(low, high), v| (v.min(low), v.max(high)));
    let bounds: Vec<(f64, f64)> = stored.iter().map(bounds).collect();
    // Resizing overshoots. Bounded by its own peak, an image does not depend on any other.
    let shared = bounds.iter().map(|(_, peak)| *peak).reduce(f64::max).filter(|_| load.white == Some(White::Largest));
    let mut images = ArrayD::zeros(room_for(stored.len(), &shape)?);
    for ((image, (least, peak)), mut pixels) in stored.iter().zip(bounds).zip(images.outer_iter_mut()) {
        let (height, width, channels) = image.dim();
        let is_resized = [height, width] != shape[..2];
        // Resizing takes values from 0 up.
        let black = if is_resized { least } else { 0.0 };
        let (white, value) =
            (shared.unwrap_or(peak) - black, |row, column, channel| image[(row, column, channel)] - black);
        let values = pixels.as_slice_mut().expect("a new array is contiguous");
        Stored { size: [height, width], color: channels > 1, white, value }.prepare(load, &shape, values);
        pixels += black;
    }
    Ok((images, crate::load::resizing(common, &shape)))
}

fn each_image(stacks: &[Stack]) -> Vec<ArrayView3<'_, f64>> {
    stacks.iter().flat_map(|stack| stack.outer_iter()).collect()
}

/// Refuses an infinite pixel, or one outside `range`. NaN is a missing pixel.
fn check_values(images: &[ArrayView3<f64>], names: &[String], load: &Load) -> Result<()> {
    let allowed = match load.range[..] {
        [black, white] => black.min(white)..=black.max(white),
        _ => -1e300..=1e300,
    };
    for (name, image) in names.iter().zip(images) {
        if image.iter().all(|value| value.is_nan()) {
            return Err(bad_input!("{name} is all NaN, so nothing of it is observed; remove it"));
        }
        let Some(value) = image.iter().find(|value| !value.is_nan() && !allowed.contains(value)) else { continue };
        if value.abs() > 1e300 {
            return Err(bad_input!("{name} holds {value:?}, but pixels must be finite; write NaN for a missing one"));
        }
        let [low, high] = white::enclosing_range(images.iter().flatten().copied());
        return Err(bad_input!(
            "{name} holds {value:?}, but that lies outside `range`; give the values of black and white, such as \
             range = [{low}, {high}] under [load] (--range {low},{high})"
        ));
    }
    Ok(())
}
