//! The `[load]` table: how files are read into images.

use std::mem::take;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::limits;
use crate::error::{Error, Result};
use crate::settings::require;
use crate::text::shape_text;

/// Raised when the same files are read into other values.
pub const LOAD_VERSION: u32 = 1;
/// Takes its place in the checksum of any data but the built-in cards'. Raised when only such data is read otherwise.
pub const OWN_DATA_VERSION: u32 = 2;
/// The height and width of prepared image files, unless they are all alike and no larger.
pub const DEFAULT_SIZE: [usize; 2] = [32, 32];

/// How to read a dataset. The fields' comments are also the help of the command line's flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "How to read the images (the keys of a spec's [load])", about = None, long_about = None)]
pub struct Load {
    /// Resize to this height and width [default: arrays keep theirs; image files get 32,32 unless all are alike and
    /// no larger]
    #[arg(long, value_name = "H,W", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub size: Vec<usize>,
    /// Keep the central square with this side, or this height and width, before any resizing
    #[arg(long, value_name = "H,W", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub crop: Vec<usize>,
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
    /// Height and width (and 3 for colour) of images stored as rows, or one number for vectors [default: square]
    #[arg(long, value_name = "H,W", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shape: Vec<usize>,
    /// Whether such a row lists an image's rows or its columns [default: columns for MAT, rows for NumPy]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel_order: Option<PixelOrder>,
    /// The axis that counts the images [default: the one that is as long as the labels]
    #[arg(long, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_axis: Option<SampleAxis>,
    /// What holds the images: a variable, one for each side, a cell such as X{2}, or columns such as 2-65
    /// [default: the one reading that fits]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Pick>,
    /// What holds the labels: a variable, one for each side, a column's heading or number, or a file; or false
    /// [default: the one reading that fits]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Pick>,
    /// What tells training from test images: a column, a variable, or two lists of indices; or false
    /// [default: the one reading that fits]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sides: Option<Pick>,
    /// Keep only the first of identical images
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(!skip_serializing_if)]
    pub drop_duplicates: bool,
    /// The spec's folder, from which `labels` may name a file.
    #[arg(skip)]
    #[serde(skip)]
    pub base: PathBuf,
}

/// Names or numbers, separated by commas; or none, which is written `false`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
#[schemars(extend("anyOf" = [{ "type": "string" }, { "type": "integer" }, { "type": "array" }, { "const": false }]))]
pub struct Pick(pub Option<String>);

impl Pick {
    pub fn name(key: &Option<Self>) -> Option<&str> {
        key.as_ref()?.0.as_deref()
    }

    pub fn is_off(key: &Option<Self>) -> bool {
        *key == Some(Self(None))
    }
}

impl From<String> for Pick {
    fn from(text: String) -> Self {
        Self(Some(text.trim().to_owned()).filter(|text| !text.eq_ignore_ascii_case("false")))
    }
}

impl TryFrom<Value> for Pick {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        let word = |item: &Value| item.as_str().map(str::to_owned).or_else(|| Some(item.as_u64()?.to_string()));
        let text = match written.as_array() {
            Some(items) => items.iter().map(word).collect::<Option<Vec<_>>>().map(|words| words.iter().join(",")),
            None => word(&written).or((written == false).then(|| "false".to_owned())),
        };
        text.filter(|text| !text.trim().is_empty())
            .map(Self::from)
            .ok_or("must be a name in quotes, a column's number, or false")
    }
}

impl From<Pick> for Value {
    fn from(pick: Pick) -> Self {
        pick.0.map_or(false.into(), Self::from)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PixelOrder {
    Rows,
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SampleAxis {
    First,
    Last,
}

impl SampleAxis {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Last => "last",
        }
    }

    /// Its index in an array of `shape`.
    pub(super) fn of(self, shape: &[usize]) -> usize {
        match self {
            Self::First => 0,
            Self::Last => shape.len() - 1,
        }
    }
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

pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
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
        require(self.crop.len() <= 2 && !self.crop.contains(&0), "crop", "a positive side, or [height, width]")?;
        let shape_fits =
            matches!(self.shape[..], [] | [_] | [_, _] | [_, _, 1 | 3] | [3, _, _]) && !self.shape.contains(&0);
        require(shape_fits, "shape", "[height, width], with a 3 before or after for colour, or a vector's [length]")?;
        require(!Pick::is_off(&self.images), "images", "a variable's name, or columns such as \"2-65\"")?;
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
    pub fn move_preparation(&mut self, card: &mut Self) {
        if !self.size.is_empty() {
            card.size = take(&mut self.size);
        }
        if !self.crop.is_empty() {
            card.crop = take(&mut self.crop);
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
    pub fn hashed(&self) -> Self {
        Self { white: self.recorded().white.filter(|white| *white != White::Largest), ..self.clone() }
    }

    /// Whether it says no more than which variables or columns are read.
    pub fn only_picks(&self) -> bool {
        Self { images: None, labels: None, sides: None, base: PathBuf::new(), ..self.clone() } == Self::default()
    }

    /// The file that `labels` names, if it does: in or beside the `data`, or else from the spec's folder.
    pub fn label_file(&self, data: &Path) -> Option<PathBuf> {
        let name = Pick::name(&self.labels)?;
        let near = if data.is_dir() { data } else { data.parent()? };
        // A variable may have the name of some file that has no extension.
        let places = [near, &self.base].into_iter().filter(|place| name.contains('.') || *place == data);
        places.map(|place| crate::paths::follow(place, name)).find(|file| file.is_file())
    }

    /// The height and width that `crop` keeps.
    fn cropped(&self) -> Option<[usize; 2]> {
        Some([*self.crop.first()?, *self.crop.last()?])
    }

    /// The rows and columns that are kept of an image of this `size`.
    pub(super) fn window(&self, size: [usize; 2]) -> Result<[std::ops::Range<usize>; 2]> {
        let kept = self.cropped().unwrap_or(size);
        let [Some(top), Some(left)] = [0, 1].map(|axis| size[axis].checked_sub(kept[axis])) else {
            let (kept, size) = (shape_text(&kept), shape_text(&size));
            return Err(Error::setting("crop", format!("{kept} does not fit into an image of {size}; crop less")));
        };
        Ok([top / 2..top / 2 + kept[0], left / 2..left / 2 + kept[1]])
    }

    /// That in words, if there is a crop.
    pub(super) fn cropping(&self) -> Option<String> {
        self.cropped().map(|kept| format!("cropped to the central {}", shape_text(&kept)))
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

    /// Whether `shape` is 3 × height × width.
    pub(super) fn has_channels_first(&self) -> bool {
        !matches!(self.shape[..], [] | [_] | [_, _] | [_, _, 1 | 3])
    }

    /// The shape of a prepared image of this height and width.
    pub(super) fn with_color(&self, size: [usize; 2]) -> Vec<usize> {
        size.into_iter().chain(self.color.then_some(3)).collect()
    }

    /// The shape of one prepared image, if `size` gives it.
    pub(super) fn given_shape(&self) -> Option<Vec<usize>> {
        Some(self.with_color([*self.size.first()?, *self.size.last()?]))
    }

    /// The shape of one prepared image file, given the height and width that all stored ones share, if they do.
    pub(super) fn image_shape(&self, common: Option<[usize; 2]>) -> Vec<usize> {
        let small = |size: &[usize; 2]| size[0] <= DEFAULT_SIZE[0] && size[1] <= DEFAULT_SIZE[1];
        self.given_shape().unwrap_or_else(|| self.with_color(common.filter(small).unwrap_or(DEFAULT_SIZE)))
    }

    /// The shape of one prepared sample as far as these keys tell, for data that is not at hand.
    pub fn likely_shape(&self) -> Vec<usize> {
        match self.shape[usize::from(self.has_channels_first())..].first_chunk() {
            Some(&size) => self.given_shape().unwrap_or_else(|| self.with_color(self.cropped().unwrap_or(size))),
            None if self.shape.is_empty() => self.image_shape(self.cropped()),
            None => self.shape.clone(),
        }
    }
}

/// What became of images that were stored at the size `common` and now have this `shape`, if they were resized.
pub(super) fn resizing(common: Option<[usize; 2]>, shape: &[usize]) -> Option<String> {
    let from = common.map_or("several sizes".into(), |size| shape_text(&size));
    common.is_none_or(|size| size != shape[..2]).then(|| format!("resized from {from} to {}", shape_text(&shape[..2])))
}
