//! Noise patterns: `original`, or `KIND-LEVEL[-LEVEL…]`, or several of those joined by `+`.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use ndarray::{ArrayD, ArrayViewMutD, Axis};

use super::noise::{Corruption, NoiseKind};
use super::schedule::Schedule;
use crate::dataset::class_sizes;
use crate::error::{Error, Result, bad_input, suggest};
use crate::random::Stream;
use crate::text::shape_text;

/// The name of the pattern that corrupts nothing.
pub const NO_NOISE: &str = "original";

/// Kinds of noise with their levels, which are applied in turn, or none. It prints in one canonical spelling.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(Vec<Component>, Corruption);

/// One kind of noise in a pattern.
#[derive(Clone, Debug, PartialEq)]
struct Component {
    noise: NoiseKind,
    /// As many as the pattern has, or a single one for every corrupted image.
    levels: Vec<f64>,
}

impl FromStr for Component {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split('-').map(str::trim);
        let (kind, levels) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
        if kind == NO_NOISE {
            return Err(bad_input!("`original` takes no levels, and stands alone"));
        }
        let Some(noise) = NoiseKind::ALL.into_iter().find(|noise| noise.name() == kind) else {
            let word = kind.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let remedy = suggest(word, NoiseKind::ALL.map(NoiseKind::name).into_iter().chain([NO_NOISE]));
            return Err(bad_input!("a pattern reads KIND-LEVEL-LEVEL, as in sp-10-30-50; {remedy}"));
        };
        if levels.is_empty() {
            return Err(bad_input!("add a level, as in {kind}-10: {}", noise.accepts(0.0).1));
        }
        let level = |text: &str| {
            let plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
            let Some(level) = text.parse().ok().filter(|_| plain) else {
                return Err(bad_input!("the level `{text}` is no number like 10 or 2.5"));
            };
            match noise.accepts(level) {
                (true, _) => Ok(level),
                (false, meaning) => Err(bad_input!("the level {text} must be {meaning}")),
            }
        };
        Ok(Self { noise, levels: levels.into_iter().map(level).try_collect()? })
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |cause: Error| bad_input!("noise `{text}`: {cause}");
        let terms: Vec<Component> = match text.to_lowercase().trim() {
            NO_NOISE => Vec::new(),
            typed => typed.split('+').map(str::parse).try_collect().map_err(refuse)?,
        };
        if !terms.iter().map(|term| term.levels.len()).filter(|&levels| levels > 1).all_equal() {
            return Err(refuse(bad_input!("give each kind as many levels as the others, or a single one")));
        }
        Ok(Self(terms, Corruption::default()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spelling = |term: &Component| format!("{}-{}", term.noise.name(), term.levels.iter().format("-"));
        if self.0.is_empty() { f.write_str(NO_NOISE) } else { f.write_str(&self.0.iter().map(spelling).join("+")) }
    }
}

impl Pattern {
    /// The same pattern under other assumptions. Its name and its random draws stay.
    pub fn with(self, corruption: &Corruption) -> Self {
        Self(self.0, *corruption)
    }

    pub fn levels(&self) -> usize {
        self.0.iter().map(|term| term.levels.len()).max().unwrap_or(0)
    }

    fn refusal(&self, cause: impl fmt::Display) -> Error {
        bad_input!("noise `{self}` {cause}")
    }

    /// Refuses a pattern that does not fit the training set. `image_shape` starts with height and width.
    pub fn check(&self, schedule: &Schedule, train_class_sizes: &[usize], image_shape: &[usize]) -> Result<()> {
        let side = image_shape.first_chunk().map_or(0, |&[height, width]| height.min(width));
        let mut blocks = self.0.iter().filter(|term| term.noise == NoiseKind::Block).flat_map(|term| &term.levels);
        if image_shape.len() < 2 && blocks.clone().next().is_some() {
            return Err(self.refusal("needs images, and these are vectors; give `shape` a height and a width"));
        }
        if blocks.any(|&level| level > side as f64) {
            let shape = shape_text(image_shape);
            return Err(self.refusal(format!("does not fit images of {shape}; use a side of at most {side}")));
        }
        schedule.check(self.levels(), train_class_sizes).map_err(|cause| self.refusal(cause))
    }

    /// Corrupts the training images in place, by draws that depend on the seed, the dataset and this pattern alone.
    /// Returns which values were replaced outright, as all kinds do but `gaussian`, `laplace` and `poisson`.
    pub fn corrupt(
        &self,
        schedule: &Schedule,
        train_images: &mut ArrayD<f64>,
        train_labels: &[usize],
        seed: u64,
        dataset_name: &str,
    ) -> Result<ArrayD<bool>> {
        self.check(schedule, &class_sizes(train_labels), &train_images.shape()[1..])?;
        let mut stream = Stream::new(seed, &["noise", dataset_name, &self.to_string()]);
        let mut hits = ArrayD::from_elem(train_images.shape(), false);
        let classes = self.1.order.arrange(train_labels, &mut Stream::new(seed, &["order of hits", dataset_name]));
        for (image, level) in schedule.assign(self.levels(), classes, &mut stream) {
            for Component { noise, levels } in &self.0 {
                let target = (train_images.index_axis_mut(Axis(0), image), hits.index_axis_mut(Axis(0), image));
                noise.apply(levels[level % levels.len()], &self.1, target, &mut stream);
            }
        }
        Ok(hits)
    }

    /// The same for one `picture`, by draws of its own. Levels take turns by its `index`. [`Self::check`] must have passed.
    pub fn corrupt_one(&self, mut picture: ArrayViewMutD<f64>, index: usize, seed: u64, name: &str) -> ArrayD<bool> {
        let mut stream = Stream::new(seed, &["noise", name, &self.to_string()]);
        let mut hits = ArrayD::from_elem(picture.shape(), false);
        for Component { noise, levels } in &self.0 {
            noise.apply(levels[index % levels.len()], &self.1, (picture.view_mut(), hits.view_mut()), &mut stream);
        }
        hits
    }
}
