//! A dataset held as arrays, in any container.

use itertools::Itertools;
use ndarray::{Array4, ArrayD, ArrayView3, Axis};

use super::choice::{Choice, choose, read_labels};
use super::container::{Container, Content, Value, Variable};
use super::layout::{arrange, sample_axis};
use crate::data::classes::{self, Label};
use crate::data::dataset::{Unscaled, room_for};
use crate::data::limits;
use crate::data::load::{Load, White};
use crate::data::prepare::Stored;
use crate::data::sides::{self, Side};
use crate::data::white;
use crate::error::{Error, Result, bad_input};
use crate::text::shape_text;

/// Images of one size: samples × height × width × channels.
type Stack = Array4<f64>;

/// Reads the images, and their labels if `labelled`.
pub fn read(file: &mut dyn Container, load: &Load, labelled: bool) -> Result<Unscaled> {
    let variables = file.variables()?;
    let choices = choose(file, &variables, load, labelled)?;
    let (mut stacks, mut labels, mut sides, mut notes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    match choices[..] {
        [train, test] => notes.push(format!("the training images are {train}, and the test images {test}")),
        [only] if only.inferred => notes.push(format!("read {only}, as no other variables fit")),
        _ => {}
    }
    for (choice, side) in choices.iter().zip([Side::Train, Side::Test]) {
        let part = read_images(file, choice, load, &mut notes)?;
        let counts = Vec::from_iter(part.iter().map(|stack| stack.dim().0));
        let count = counts.iter().sum();
        match choice.labels.filter(|_| labelled).map(|labels| read_labels(file, labels)).transpose()? {
            Some(own) if own.len() == count => labels.extend(own),
            Some(own) if own.len() == part.len() => labels.extend(repeated(own, &counts)),
            Some(own) => {
                return Err(bad_input!(
                    "`{}` has {count} images, which does not fit {} labels",
                    choice.images.name,
                    own.len()
                ));
            }
            // Cells that each hold several images are classes.
            None if (2..count).contains(&part.len()) => labels.extend(repeated((1..).map(Label::Number), &counts)),
            None => {}
        }
        sides.extend(std::iter::repeat_n(side, count));
        stacks.extend(part);
    }
    if labelled && (1..sides.len()).contains(&labels.len()) {
        return Err(bad_input!(
            "only one side has labels: {}; add the other's, or name one side with `images`",
            choices.iter().join(" and ")
        ));
    }
    let count = sides.len();
    let sides = if choices.len() > 1 {
        Some(sides)
    } else {
        // Vectors that are no lists of indices may be named after a side too, so a fault in them is no refusal.
        let is_list =
            |list: &Variable| Side::in_name(&list.name) == Some(Side::Train) && list.vector_length() > Some(1);
        let (sides, note) = match index_lists(file, &variables, count, None) {
            Ok((sides, note)) => (Some(sides), Some(note)),
            Err(cause) => (None, variables.iter().any(is_list).then(|| format!("ignored its own split: {cause}"))),
        };
        notes.extend(note);
        sides
    };
    let mut read = prepare(stacks, labels, load)?;
    if labelled && read.classes.is_none() {
        notes.push(format!("found no labels for {}, so all {count} images are one class", choices[0]));
    }
    (read.sides, read.notes) = (sides, notes);
    Ok(read)
}

fn repeated(labels: impl IntoIterator<Item = Label>, counts: &[usize]) -> impl Iterator<Item = Label> {
    labels.into_iter().zip(counts).flat_map(|(label, &count)| std::iter::repeat_n(label, count))
}

/// One stack for an array, or one for each cell of a cell array.
fn read_images(file: &mut dyn Container, choice: &Choice, load: &Load, notes: &mut Vec<String>) -> Result<Vec<Stack>> {
    let (name, matlab) = (&choice.images.name, file.is_matlab());
    let no_numbers = || bad_input!("`{name}` holds text, or single numbers, and no images");
    let Content::Array(shape) = choice.images.readable()? else {
        let Value::Cells(cells) = file.read(name)? else { return Err(no_numbers()) };
        let stack =
            |(index, cell)| of_cell(cell, load).map_err(|cause| bad_input!("`{name}`, cell {}: {cause}", index + 1));
        return cells.into_iter().enumerate().map(stack).collect();
    };
    let in_variable = |cause: Error| match cause.to_string().starts_with('`') {
        true => cause,
        false => bad_input!("`{name}` is {}: {cause}", shape_text(shape)),
    };
    limits::values(shape).map_err(|cause| bad_input!("`{name}`: {cause}"))?;
    // Labels that nobody needs still tell which axis counts the images.
    let axis =
        sample_axis(shape, choice.labels.and_then(Variable::vector_length), load, matlab).map_err(in_variable)?;
    let numbers = || match file.read(name)? {
        Value::Numbers(numbers) => Ok(numbers),
        Value::Strings(_) | Value::Cells(_) => Err(no_numbers()),
    };
    let stack = arrange(shape, axis, load, matlab, numbers).map_err(in_variable)?;
    if choice.labels.is_none() && load.sample_axis.is_none() {
        let ((count, height, width, _), other) = (stack.dim(), if axis == 0 { "last" } else { "first" });
        notes.push(format!(
            "no labels tell which axis counts the images, so `{name}` was taken for {count} of {height}x{width}; if it \
             is the {other}, pass --sample-axis {other}"
        ));
    }
    Ok(vec![stack])
}

/// A cell holds one image, as a matrix, in colour or as a vector; or several, along its last axis.
fn of_cell(cell: ArrayD<f64>, load: &Load) -> Result<Stack> {
    let (array, axis) = match *cell.shape() {
        [1, _] => (cell, 0),
        [_, 1] => (cell, 1),
        [pixels, _] if !load.shape.is_empty() && pixels == load.shape.iter().product::<usize>() => (cell, 1),
        [_, _] | [_, _, 3] => (cell.insert_axis(Axis(0)), 0),
        [_, _, _] => (cell, 2),
        [_, _, _, _] => (cell, 3),
        _ => return Err(bad_input!("an image must have a height and a width")),
    };
    let shape = array.shape().to_vec();
    arrange(&shape, axis, load, true, || Ok(array))
}

/// The sides of `count` images by the file's lists of indices, and a note on them. `lone` is the list of training images
/// if the file has no other.
pub fn index_lists(
    file: &mut dyn Container,
    variables: &[Variable],
    count: usize,
    lone: Option<&Variable>,
) -> Result<(Vec<Side>, String)> {
    let lists = |side| {
        let is_list = move |list: &&Variable| {
            Side::in_name(&list.name) == Some(side)
                && list.vector_length().is_some_and(|length| (2..=count).contains(&length))
        };
        variables.iter().filter(is_list).at_most_one().map_err(|lists| {
            bad_input!("it has several lists for one side, `{}`; keep one", lists.map(|list| &list.name).join("`, `"))
        })
    };
    let Some(train) = lists(Side::Train)?.or(lone) else {
        return Err(bad_input!(
            "found no list of training images; save a vector of up to {count} indices as `trainIdx`"
        ));
    };
    let (test, first) = (lists(Side::Test)?, usize::from(file.is_matlab()));
    let mut indices = |list: &Variable| match file.read(&list.name)? {
        Value::Numbers(indices) => Ok(Vec::from_iter(indices)),
        Value::Strings(_) | Value::Cells(_) => Err(bad_input!("`{}` holds no numbers", list.name)),
    };
    let sides = sides::of_lists(&indices(train)?, test.map(indices).transpose()?.as_deref(), count, first)?;
    let tested = test.map_or("the others".to_owned(), |test| format!("those of `{}`", test.name));
    Ok((sides, format!("the training images are those of `{}`, and the test images {tested}", train.name)))
}

/// The 8×8 handwritten digits that smartcore embeds.
pub fn digits(load: &Load) -> Result<Unscaled> {
    let digits = smartcore::dataset::digits::load_dataset();
    let value = |(sample, row, column, _)| f64::from(digits.data[64 * sample + 8 * row + column]);
    let labels = classes::whole_numbers(digits.target.iter().copied().map(f64::from))?;
    prepare(vec![Array4::from_shape_fn((digits.num_samples, 8, 8, 1), value)], labels, load)
}

/// Checks the images of `stacks`, which have these `labels` or none, and brings them to their final shape.
pub fn prepare(mut stacks: Vec<Stack>, labels: Vec<Label>, load: &Load) -> Result<Unscaled> {
    limits::samples(stacks.iter().map(|stack| stack.dim().0).sum())?;
    check_values(&each_image(&stacks), load)?;
    if let [black, white] = load.range[..] {
        stacks.iter_mut().for_each(|stack| stack.mapv_inplace(|value| (value - black) / (white - black)));
    }
    let strays = white::cut_strays(stacks.iter_mut().flat_map(|stack| stack.outer_iter_mut()).collect(), load);
    let stored = each_image(&stacks);
    let peaks = Vec::from_iter(stored.iter().map(|image| image.fold(f64::MIN_POSITIVE, |peak, value| value.max(peak))));
    // Resizing overshoots. Bounded by its own peak, an image does not depend on any other.
    let shared = peaks.iter().copied().reduce(f64::max).filter(|_| load.white == Some(White::Largest));
    let common = stored.iter().map(|image| [image.dim().0, image.dim().1]).all_equal_value().ok();
    let shape = load.image_shape(common);
    let mut images = ArrayD::zeros(room_for(stored.len(), &shape)?);
    for ((image, peak), mut pixels) in stored.iter().zip(peaks).zip(images.outer_iter_mut()) {
        let white = shared.unwrap_or(peak);
        let ((height, width, channels), value) = (image.dim(), |row, column, channel| image[(row, column, channel)]);
        let pixels = pixels.as_slice_mut().expect("a new array is contiguous");
        Stored { size: [height, width], color: channels > 1, white, value }.prepare(load, &shape, pixels);
    }
    let names = (1..=stored.len()).map(|number| format!("image {number}")).collect();
    let classes = (!labels.is_empty()).then(|| classes::of_labels(&labels));
    let resizing = load.resizing(common);
    Ok(Unscaled { images, classes, sides: None, names, strays, resizing, notes: Vec::new() })
}

fn each_image(stacks: &[Stack]) -> Vec<ArrayView3<'_, f64>> {
    stacks.iter().flat_map(|stack| stack.outer_iter()).collect()
}

/// Refuses an infinite pixel, one outside `range`, or without that a negative one. NaN is a missing pixel.
fn check_values(images: &[ArrayView3<f64>], load: &Load) -> Result<()> {
    let allowed = match load.range[..] {
        [black, white] => black.min(white)..=black.max(white),
        _ => 0.0..=1e300,
    };
    for (number, image) in (1..).zip(images) {
        if image.iter().all(|value| value.is_nan()) {
            return Err(bad_input!("image {number} is all NaN, so nothing of it is observed; remove it"));
        }
        let Some(value) = image.iter().find(|value| !value.is_nan() && !allowed.contains(value)) else { continue };
        if value.abs() > 1e300 {
            return Err(bad_input!(
                "image {number} holds {value:?}, but pixels must be finite; write NaN for a missing one"
            ));
        }
        let values = images.iter().flatten().filter(|value| value.is_finite());
        let (low, high) = values.fold((0.0, 1.0), |(low, high): (f64, f64), value| (value.min(low), value.max(high)));
        let (low, high) = (low.floor(), high.ceil());
        let rule = if load.range.is_empty() { "pixels must not be negative" } else { "that lies outside `range`" };
        return Err(bad_input!(
            "image {number} holds {value:?}, but {rule}; give the values of black and white, such as \
             range = [{low}, {high}] under [load] (--range {low},{high})"
        ));
    }
    Ok(())
}
