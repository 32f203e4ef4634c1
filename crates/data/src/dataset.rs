//! Images in memory, with their classes.

use std::collections::HashMap;

use itertools::Itertools;
use ndarray::{ArrayD, Axis};
use serde::{Deserialize, Serialize};

use super::classes::{self, Classes};
use super::limits;
use super::load::Load;
use super::prepare::Preparation;
use super::sides::Side;
use super::white;
use crate::arrays::numbers::row_major;
use crate::error::{Result, bad_input};
use crate::settings::require;
use crate::text::{counted, shape_text};

/// No value may be more than so many times white.
const BRIGHTEST: f64 = 1e6;

/// Prepared images and their classes.
#[derive(Debug)]
pub struct Dataset {
    /// Samples × height × width, and × 3 for colour; or samples × length, for vectors. 0 for black, 1 for white,
    /// NaN where missing; standard layout.
    pub images: ArrayD<f64>,
    /// Indices into `class_names`.
    pub labels: Vec<usize>,
    /// Whether any value is negative.
    pub is_signed: bool,
    pub class_names: Vec<String>,
    /// For each image, the position of the first that equals it. That is its own unless it is a copy.
    pub originals: Vec<usize>,
    /// Each image's side, if the data comes with its own split.
    pub sides: Option<Vec<Side>>,
    /// Each image's file, or its number in an array.
    pub image_names: Vec<String>,
    /// What a user should know: skipped files, duplicates, black images.
    pub notes: Vec<String>,
    /// What preparing them came to: a resizing, the value of white, stray values.
    pub chosen: Vec<String>,
    pub preparation: Preparation,
    /// The keys that it was read with, and those that say the reading which was taken.
    pub load: Load,
}

/// What planning needs to know of a dataset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub class_sizes: Vec<usize>,
    pub class_names: Vec<String>,
    /// Height and width, and 3 for colour; or the length of vectors.
    pub image_shape: Vec<usize>,
    /// If the data comes with its own split: the training images of each class, and the number of test images.
    pub sides: Option<(Vec<usize>, usize)>,
    /// Whether any entry is missing.
    pub holes: bool,
    /// If any value is negative: a `range` that holds all stored values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signed: Option<[f64; 2]>,
}

impl Census {
    /// That of images without holes.
    pub(super) fn new(
        labels: &[usize],
        sides: Option<&[Side]>,
        class_names: Vec<String>,
        image_shape: Vec<usize>,
    ) -> Self {
        let sides = sides.map(|sides| {
            let training = |class: &Vec<usize>| class.iter().filter(|&&image| sides[image] == Side::Train).count();
            (members(labels).iter().map(training).collect(), sides.iter().filter(|&&side| side == Side::Test).count())
        });
        Self { class_sizes: class_sizes(labels), class_names, image_shape, sides, ..Self::default() }
    }
}

/// As in `164 images of 32x32, 15 classes of 10 to 11`.
impl std::fmt::Display for Census {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sizes = || self.class_sizes.iter().copied();
        let (fewest, most) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
        let [one, many] = if self.image_shape.len() == 1 { ["vector", "vectors"] } else { ["image", "images"] };
        let (images, classes) = (counted(sizes().sum(), one, many), counted(sizes().len(), "class", "classes"));
        write!(f, "{images} of {}, {classes} of {fewest}", shape_text(&self.image_shape))?;
        if fewest < most {
            write!(f, " to {most}")?;
        }
        self.sides
            .as_ref()
            .map_or(Ok(()), |(train, test)| write!(f, "; {} train, {test} test", train.iter().sum::<usize>()))
    }
}

/// What a reader yields: images of their final shape, on the file's own scale.
#[derive(Default)]
pub struct Unscaled {
    pub images: ArrayD<f64>,
    /// If they were asked for.
    pub classes: Option<Classes>,
    pub sides: Option<Vec<Side>>,
    pub names: Vec<String>,
    /// In words: the stray values that were cut before resizing, and the resizing.
    pub strays: Option<String>,
    pub resizing: Option<String>,
    /// What was read in which role, and what was not.
    pub statement: Vec<String>,
    pub notes: Vec<String>,
    /// See [`Dataset::load`].
    pub load: Load,
    /// Whether `images` is an array of any shape, which is neither prepared nor to be scaled.
    pub is_as_it_is: bool,
}

/// The number of images with each label.
pub fn class_sizes(labels: &[usize]) -> Vec<usize> {
    members(labels).iter().map(Vec::len).collect()
}

/// The positions of each label, ascending.
pub(super) fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
    for (position, &label) in labels.iter().enumerate() {
        members[label].push(position);
    }
    members
}

/// The shape of `count` images, unless they are past the limit.
pub(super) fn room_for(count: usize, image_shape: &[usize]) -> Result<Vec<usize>> {
    let shape = [&[count], image_shape].concat();
    limits::values(&shape).map_err(|cause| bad_input!("{cause}, by a smaller `size`"))?;
    Ok(shape)
}

/// For each of `images`, the position of the first that equals it.
fn originals(images: &ArrayD<f64>) -> Vec<usize> {
    let mut first = HashMap::new();
    let bytes = images
        .outer_iter()
        .map(|image| -> &[u8] { bytemuck::cast_slice(image.to_slice().expect("a dataset has standard layout")) });
    bytes.enumerate().map(|(index, bytes)| *first.entry(bytes).or_insert(index)).collect()
}

impl Dataset {
    /// Divides by `load.divisor`, or else by the white that the data shows, unless `load.range` has set the scale.
    pub fn new(read: Unscaled) -> Self {
        let Unscaled { mut images, classes, sides, names, strays, resizing, statement, notes, load, .. } = read;
        let mut notes = [statement, notes].concat();
        notes.extend(resizing.iter().filter(|_| load.size.is_empty()).chain(&strays).cloned());
        let mut chosen = Vec::from_iter(load.cropping().into_iter().chain(resizing).chain(strays));
        let mut divisor = load.divisor.unwrap_or(1.0);
        if load.finds_white() {
            divisor = white::find(&images, sides.as_deref(), &load);
            chosen.push(format!("white is {}", divisor as f32));
            let brighter = images.outer_iter().positions(|image| image.iter().any(|value| value.abs() > 2.0 * divisor));
            if let brighter @ [first, ..] = &brighter.collect_vec()[..] {
                let count = brighter.len();
                notes.push(format!(
                    "kept images that are over twice as bright as white: {count}, such as {}",
                    names[*first]
                ));
            }
        }
        // Adding zero turns −0 into 0, so that equal images have equal bits.
        images.mapv_inplace(|value| value / divisor + 0.0);
        let preparation = Preparation {
            size: [images.shape()[1], images.shape().get(2).copied().unwrap_or(1)],
            crop: load.crop.clone(),
            color: load.color,
            resize: load.resize,
            grey_weights: load.grey_weights.clone(),
            divisor,
            white: load.recorded().white,
            range: load.range.clone(),
            shape: load.shape.clone(),
            pixel_order: load.pixel_order,
        };
        let (labels, class_names) = classes.unwrap_or_else(|| (vec![0; names.len()], vec![classes::ONLY.to_owned()]));
        let [class_names, image_names, notes] =
            [class_names, names, notes].map(|texts| texts.iter().map(|text| crate::text::printable(text)).collect());
        let (originals, is_signed) = (originals(&images), images.iter().any(|value| *value < 0.0));
        let mut dataset = Self {
            images,
            labels,
            is_signed,
            class_names,
            originals,
            sides,
            image_names,
            notes,
            chosen,
            preparation,
            load,
        };
        dataset.review();
        dataset
    }

    /// Refuses a divisor that left values above 1, which the noise takes for white, and images on another scale altogether.
    pub fn check_range(&self, load: &Load) -> Result<()> {
        let is_blinding = |image: ndarray::ArrayViewD<f64>| image.iter().any(|value| value.abs() > BRIGHTEST);
        if let Some(image) = self.images.outer_iter().position(is_blinding).filter(|_| load.finds_white()) {
            return Err(bad_input!(
                "{} is over {BRIGHTEST} times as bright as the training images; bring it to their scale, or give `divisor`",
                self.image_names[image]
            ));
        }
        require(
            load.divisor.is_none() || self.images.iter().all(|&value| value.abs() <= 1.0 || value.is_nan()),
            "divisor",
            "at least the data's largest value, or left out",
        )
    }

    fn review(&mut self) {
        let duplicates = self.duplicates();
        if let Some(&(copy, original)) = duplicates.first() {
            let (copy, original) = (&self.image_names[copy], &self.image_names[original]);
            let found = format!("duplicate images: {}, such as {copy} = {original}", duplicates.len());
            if self.load.drop_duplicates {
                self.notes.push(format!("dropped {found}"));
                self.remove(&duplicates);
            } else {
                self.notes.push(format!("kept {found}; `drop_duplicates` drops them"));
            }
        }
        if let Some([low, high]) = self.signed() {
            let remedy = format!("they need range = [{low}, {high}] under [load] (--range {low},{high})");
            self.notes.push(format!("kept negative values, which the nonnegative models refuse: {remedy}"));
        }
        let missing = self.images.iter().filter(|value| value.is_nan()).count();
        if missing > 0 {
            self.notes.push(format!("took NaN for a missing entry: {missing} of {}", self.images.len()));
        }
        let images = self.images.outer_iter().zip(&self.image_names);
        let black: Vec<_> = images.filter(|(image, _)| image.iter().all(|&value| value == 0.0)).collect();
        if let Some((_, name)) = black.first() {
            self.notes.push(format!("kept black images: {}, such as {name}", black.len()));
        }
    }

    /// Each image that equals an earlier one, with the first such, in order.
    pub fn duplicates(&self) -> Vec<(usize, usize)> {
        self.originals.iter().copied().enumerate().filter(|(index, original)| original < index).collect()
    }

    /// Removes the copies, and any class that had nothing else.
    fn remove(&mut self, duplicates: &[(usize, usize)]) {
        let is_kept = |index: &usize| duplicates.binary_search_by_key(index, |&(copy, _)| copy).is_err();
        let kept: Vec<usize> = (0..self.labels.len()).filter(is_kept).collect();
        self.images = row_major(self.images.select(Axis(0), &kept));
        self.image_names = kept.iter().map(|&index| self.image_names[index].clone()).collect();
        self.sides = self.sides.take().map(|sides| kept.iter().map(|&index| sides[index]).collect());
        let (labels, left) = classes::number(&kept.iter().map(|&i| self.labels[i]).collect::<Vec<_>>(), usize::cmp);
        self.class_names = left.into_iter().map(|label| self.class_names[label].clone()).collect();
        self.labels = labels;
        self.originals = (0..kept.len()).collect();
    }

    /// See [`Census::signed`].
    fn signed(&self) -> Option<[f64; 2]> {
        // The factor keeps the rounding of that division from widening the range.
        let stored = self.images.iter().map(|value| value * self.preparation.divisor * (1.0 - 1e-15));
        self.is_signed.then(|| white::enclosing_range(stored))
    }

    pub fn census(&self) -> Census {
        let (class_names, image_shape) = (self.class_names.clone(), self.images.shape()[1..].to_vec());
        let holes = self.images.iter().any(|value| value.is_nan());
        Census {
            holes,
            signed: self.signed(),
            ..Census::new(&self.labels, self.sides.as_deref(), class_names, image_shape)
        }
    }
}
