//! The `[load]` table: how files are read into images.

use std::mem::take;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::limits;
use crate::error::{Error, Result};
use crate::settings::require;
use crate::text::shape_text;

/// Raised when the same files are read into other values.
pub const LOAD_VERSION: u32 = 1;
/// The height and width of prepared images, unless they are all alike and no larger.
pub const DEFAULT_SIZE: [usize; 2] = [32, 32];

/// How to read a dataset. The fields' comments are also the help of the command line's flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "How to read the images (the keys of a spec's [load])", about = None, long_about = None)]
pub struct Load {
    /// Resize to this height and width [default: 32,32, but images that are all alike and no larger keep theirs]
    #[arg(long, value_name = "H,W", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub size: Vec<usize>,
    /// Keep red, green and blue as a third mode
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(!skip_serializing_if)]
    pub color: bool,
    /// The filter for resizing [default: bicubic]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resize: Option<Resize>,
    /// The proportions in which red, green and blue make grey [default: 0.299,0.587,0.114]
    #[arg(long, value_name = "R,G,B", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grey_weights: Vec<f64>,
    /// The value that becomes 1; in image files, white is 255 [default: see --white]
    #[arg(long, value_name = "VALUE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divisor: Option<f64>,
    /// How white is found where no divisor or range is given [default: typical]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub white: Option<White>,
    /// The values of black and white in an array or a table, such as -1,1 [default: 0, and see --white]
    #[arg(long, value_name = "BLACK,WHITE", value_delimiter = ',', allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub range: Vec<f64>,
    /// Leave out the files and folders that match this wildcard; may be repeated
    #[arg(long, value_name = "WILDCARD")]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// A regular expression whose first group finds the class in a file's name (in its path, if it has a /)
    #[arg(long, value_name = "REGEX")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// Height and width (and 3 for colour) of images stored as vectors [default: square]
    #[arg(long, value_name = "H,W", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shape: Vec<usize>,
    /// Whether such a vector lists an image's rows or its columns [default: columns for MAT, rows for NumPy]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel_order: Option<PixelOrder>,
    /// The axis that counts the images [default: the one that is as long as the labels]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_axis: Option<SampleAxis>,
    /// The variable that holds the images [default: X, fea, data, images and the like]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<String>,
    /// The variable that holds the labels; in a CSV file, their column; for a folder, their CSV file or column
    /// [default: y, gnd, labels and the like]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    /// Keep only the first of identical images
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(!skip_serializing_if)]
    pub drop_duplicates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PixelOrder {
    Rows,
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SampleAxis {
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Resize {
    Nearest,
    Bilinear,
    Bicubic,
    Lanczos,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum White {
    /// The largest value, but for stray ones and a given test side
    Typical,
    /// The largest of all values
    Largest,
}

pub(super) fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a value like size = 32, size = [28, 23] or exclude = [\"*.bad\"]")]
    enum OneOrMany<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match OneOrMany::deserialize(input)? {
        OneOrMany::One(value) => vec![value],
        OneOrMany::Many(values) => values,
    })
}

impl Load {
    /// Refuses values that no dataset could be read with.
    pub fn check(&self) -> Result<()> {
        require(self.size.len() <= 2 && !self.size.contains(&0), "size", "a positive side, or [height, width]")?;
        let shape_fits = matches!(self.shape[..], [] | [_, _] | [_, _, 1 | 3]) && !self.shape.contains(&0);
        require(shape_fits, "shape", "[height, width], or [height, width, 3] for colour")?;
        limits::values(&self.size).map_err(|cause| Error::setting("size", cause.to_string()))?;
        limits::values(&self.shape).map_err(|cause| Error::setting("shape", cause.to_string()))?;
        let weighs = self.grey_weights.len() == 3
            && self.grey_weights.iter().all(|weight| (0.0..=1000.0).contains(weight))
            && self.grey_weights.iter().sum::<f64>() > 0.0;
        require(
            weighs || self.grey_weights.is_empty(),
            "grey_weights",
            "three weights, such as [0.299, 0.587, 0.114]",
        )?;
        let divides = self.divisor.is_none_or(|divisor| divisor > 0.0 && divisor.is_finite());
        require(divides, "divisor", "a positive number, such as 255")?;
        let spans = matches!(self.range[..], [black, white] if (white - black).is_normal());
        require(spans || self.range.is_empty(), "range", "the two values of black and white, such as [-1, 1]")?;
        self.wildcards()?;
        self.class_pattern().map(drop)
    }

    /// Moves the keys that say how images are prepared, as against how files are read, over to `card`.
    pub(super) fn move_preparation(&mut self, card: &mut Self) {
        if !self.size.is_empty() {
            card.size = take(&mut self.size);
        }
        if !self.grey_weights.is_empty() {
            card.grey_weights = take(&mut self.grey_weights);
        }
        card.color |= take(&mut self.color);
        card.resize = self.resize.take().or(card.resize);
        card.divisor = self.divisor.take().or(card.divisor);
        card.white = self.white.take().or(card.white);
    }

    /// Whether white is left to the data.
    pub(super) fn finds_white(&self) -> bool {
        self.divisor.is_none() && self.range.is_empty()
    }

    /// As a manifest records it, with the rule for white spelt out.
    pub fn recorded(&self) -> Self {
        Self { white: self.white.or(Some(White::Typical)), ..self.clone() }
    }

    /// As a checksum covers it. Those of formats 1 and 2 name no rule for white, and mean the largest value.
    pub(super) fn hashed(&self) -> Self {
        Self { white: self.recorded().white.filter(|white| *white != White::Largest), ..self.clone() }
    }

    /// What became of images that were stored at the size `common`, if they were resized.
    pub(super) fn resizing(&self, common: Option<[usize; 2]>) -> Option<String> {
        let (shape, from) = (self.image_shape(common), common.map_or("several sizes".into(), |size| shape_text(&size)));
        common
            .is_none_or(|size| size != shape[..2])
            .then(|| format!("resized from {from} to {}", shape_text(&shape[..2])))
    }

    pub(super) fn wildcards(&self) -> Result<Vec<glob::Pattern>> {
        let compile = |text: &String| {
            glob::Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
                .map_err(|error| Error::setting("exclude", format!("`{text}` is no wildcard like *.bad: {error}")))
        };
        self.exclude.iter().map(compile).collect()
    }

    pub(super) fn class_pattern(&self) -> Result<Option<regex_lite::Regex>> {
        let Some(text) = &self.pattern else { return Ok(None) };
        let wanted = "a regular expression with a group around the class, such as '^([a-z]+)_'";
        let pattern = regex_lite::Regex::new(text)
            .map_err(|error| Error::setting("pattern", format!("must be {wanted}: {error}")))?;
        require(pattern.captures_len() > 1, "pattern", wanted)?;
        Ok(Some(pattern))
    }

    /// The shape of one prepared image, given the height and width that all stored ones share, if they do.
    pub(super) fn image_shape(&self, common: Option<[usize; 2]>) -> Vec<usize> {
        let small = |size: &[usize; 2]| size[0] <= DEFAULT_SIZE[0] && size[1] <= DEFAULT_SIZE[1];
        let size = match self.size[..] {
            [side] => [side, side],
            [height, width] => [height, width],
            _ => common.filter(small).unwrap_or(DEFAULT_SIZE),
        };
        size.into_iter().chain(self.color.then_some(3)).collect()
    }
}
