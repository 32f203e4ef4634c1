//! Which training images get which level of a noise pattern.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::dataset::members;
use crate::error::{Result, bad_input};
use crate::random::Stream;

/// The order in which a schedule takes the images of a class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HitOrder {
    First,
    Random,
}

impl HitOrder {
    pub(super) fn is_first(&self) -> bool {
        *self == Self::First
    }

    /// The images of each class, in this order.
    pub(super) fn arrange(self, labels: &[usize], stream: &mut Stream) -> Vec<Vec<usize>> {
        let mut classes = members(labels);
        match self {
            Self::First => {}
            Self::Random => classes.iter_mut().for_each(|class| stream.shuffle(class)),
        }
        classes
    }
}

/// Written as a number, a list or `"all"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", rename_all = "lowercase")]
pub enum Schedule {
    /// Every image. Several levels take turns.
    All,
    /// So many images a level in each class, from its first on.
    #[serde(untagged)]
    PerClass(usize),
    /// For each level, so many distinct images drawn from the whole training set.
    #[serde(untagged)]
    Counts(Vec<usize>),
}

impl Default for Schedule {
    fn default() -> Self {
        Self::PerClass(1)
    }
}

impl TryFrom<Value> for Schedule {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        match (usize::deserialize(&written), Vec::deserialize(&written), written.as_str()) {
            (Ok(count @ 1..), ..) => Ok(Self::PerClass(count)),
            (_, Ok(counts), _) if !counts.is_empty() => Ok(Self::Counts(counts)),
            (.., Some(word)) if word.trim().eq_ignore_ascii_case("all") => Ok(Self::All),
            _ => Err(
                "a schedule is a positive number of images a level in each class, a list of counts, \"all\" or \"card\"",
            ),
        }
    }
}

impl Schedule {
    /// Whether a training set with these class sizes has room for so many levels.
    pub(super) fn check(&self, levels: usize, class_sizes: &[usize]) -> Result<()> {
        let (needed, held, of) = match self {
            Self::PerClass(count) => {
                (count.saturating_mul(levels), class_sizes.iter().copied().min().unwrap_or(0), "the smallest class")
            }
            Self::Counts(counts) if counts.len() < levels => {
                return Err(bad_input!(
                    "has {levels} levels, but the schedule is {counts:?}; give a count for each level"
                ));
            }
            Self::Counts(counts) => {
                let needed = counts[..levels].iter().fold(0usize, |sum, &count| sum.saturating_add(count));
                (needed, class_sizes.iter().sum(), "the dataset")
            }
            Self::All => (levels, class_sizes.iter().sum(), "the dataset"),
        };
        if needed > held {
            return Err(bad_input!(
                "needs {needed} training images to corrupt, but {of} has {held}; use fewer levels, a smaller \
                 [corruption] schedule, or more training images"
            ));
        }
        Ok(())
    }

    /// How many images [`Self::assign`] picks.
    pub fn count(&self, levels: usize, labels: &[usize]) -> usize {
        self.assign(levels, members(labels), &mut Stream::new(0, &[])).len()
    }

    /// The images of `classes` to corrupt, each with the index of its level. [`Self::check`] must have passed.
    pub(super) fn assign(&self, levels: usize, classes: Vec<Vec<usize>>, stream: &mut Stream) -> Vec<(usize, usize)> {
        match self {
            Self::PerClass(count) => {
                let levels = || (0..levels * count).map(|position| position / count);
                classes.into_iter().flat_map(|class| class.into_iter().zip(levels())).collect()
            }
            Self::Counts(counts) => {
                let mut images: Vec<usize> = (0..classes.iter().map(Vec::len).sum()).collect();
                stream.shuffle(&mut images);
                images
                    .into_iter()
                    .zip((0..levels).flat_map(|level| std::iter::repeat_n(level, counts[level])))
                    .collect()
            }
            // Class by class, so that no level falls on one class alone.
            Self::All => classes.into_iter().flatten().zip((0..levels).cycle()).collect(),
        }
    }
}
