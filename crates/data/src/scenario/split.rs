//! Dividing a dataset into training and test images.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::{Census, Dataset, class_sizes, members};
use crate::error::{Error, Result};
use crate::random::Stream;
use crate::settings::require;
use crate::sides::Side;

/// By default a class gives this many training images if it can, one for each fold of cross-validation.
const FEWEST_BY_DEFAULT: usize = 3;

/// Which images of a class train.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// The first of each class.
    First,
    /// k of n, at positions ⌊j·n/k⌋.
    Even,
    /// Drawn from the seed.
    Random,
    /// Every image, so that there is no test set.
    All,
    /// The data's own sides. An amount is drawn at random from its training side.
    Given,
}

/// How `train_total` is shared among the classes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shares {
    /// In proportion to their sizes.
    Proportional,
    /// Evenly.
    Equal,
}

/// What becomes of images that are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Copies {
    /// They stay on one side of the split, and in one fold.
    #[default]
    Grouped,
    /// Each is dealt out like any other image, so one may be tested after another has trained.
    Independent,
}

/// The `[split]` table. At most one of the three amounts is set; with none, half of each class
/// trains, but three images where that leaves one to test. The default order is that of the data's own
/// sides, or else random.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Split {
    /// The number of training images in each class. With no amount, about half of each class trains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_per_class: Option<usize>,
    /// The number of training images in all, shared among the classes as `shares` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_total: Option<usize>,
    /// The share of each class that trains, rounded so that it keeps an image on either side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_fraction: Option<f64>,
    /// Which images of a class train. Unset, it is the card's order, or the data's own sides, or else random.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    /// How `train_total` is shared among the classes. Unset, it is proportional.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shares: Option<Shares>,
    /// A MAT, HDF5 or NumPy file with lists of the training and the test indices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Whether equal images stay on one side of the split, and in one fold. Unset, they are grouped, and do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copies: Option<Copies>,
}

/// Positions in the dataset, ascending.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
    /// How many more images would be tested, if they were not copies of training images.
    pub unscored: usize,
}

impl Partition {
    /// Tests the `candidates` whose group does not train.
    fn new(train: Vec<usize>, candidates: Vec<usize>, groups: &[usize]) -> Result<Self> {
        let trained: HashSet<usize> = train.iter().map(|&image| groups[image]).collect();
        let (unscored, test): (Vec<_>, _) = candidates.into_iter().partition(|&image| trained.contains(&groups[image]));
        if test.is_empty() && !unscored.is_empty() {
            let cause = "every test image is a copy of a training image, so none is left to score; \
                         list the copies with `ntd data show`";
            return Err(Error::Input(cause.to_owned()));
        }
        Ok(Self { train, test, unscored: unscored.len() })
    }
}

impl Split {
    /// This split, with `card`'s amount and other keys where it has none.
    pub fn over(&self, card: &Self) -> Self {
        Self {
            order: self.order.or(self.file.as_ref().map(|_| Order::Given)).or(card.order),
            shares: self.shares.or(card.shares),
            copies: self.copies.or(card.copies),
            file: self.file.clone().or(card.file.clone()),
            // The card's amount is for its own order, not for the user's lists.
            ..if self.has_amount() || self.file.is_some() { self } else { card }.clone()
        }
    }

    fn has_amount(&self) -> bool {
        self.train_per_class.is_some() || self.train_total.is_some() || self.train_fraction.is_some()
    }

    /// The data's own `sides`, if this split keeps them.
    fn kept<T>(&self, sides: Option<T>) -> Result<Option<T>> {
        let lacking =
            "the data has no training and test sides of its own; name lists of indices with `file`, or use \"random\"";
        match self.order {
            Some(Order::Given) => sides.map(Some).ok_or_else(|| Error::setting("order", lacking)),
            Some(_) => Ok(None),
            None => Ok(sides),
        }
    }

    /// The number of training images in each class of this data, and the number of test images.
    pub fn counts(&self, census: &Census) -> Result<(Vec<usize>, usize)> {
        match self.kept(census.sides.as_ref())? {
            Some((train, test)) => Ok((self.share_of_side(train)?, *test)),
            None => {
                let sizes = self.sizes(&census.class_sizes)?;
                let test = census.class_sizes.iter().sum::<usize>() - sizes.iter().sum::<usize>();
                Ok((sizes, test))
            }
        }
    }

    /// For each image with these `originals`, a number that it shares with the images that it must stay with.
    pub fn groups(&self, originals: &[usize]) -> Vec<usize> {
        match self.copies.unwrap_or_default() {
            Copies::Grouped => originals.to_vec(),
            Copies::Independent => (0..originals.len()).collect(),
        }
    }

    /// The partition of `dataset` for one seed.
    pub fn partition(&self, dataset: &Dataset, seed: u64, dataset_name: &str) -> Result<Partition> {
        let groups = self.groups(&dataset.originals);
        let Some(sides) = self.kept(dataset.sides.as_ref())? else {
            return self.draw(&dataset.labels, &groups, seed, dataset_name);
        };
        let mut classes = members(&dataset.labels);
        classes.iter_mut().for_each(|class| class.retain(|&image| sides[image] == Side::Train));
        let sizes = self.share_of_side(&classes.iter().map(Vec::len).collect_vec())?;
        let train = pick(classes, &groups, &sizes, Order::Random, Stream::new(seed, &["split", dataset_name]));
        Partition::new(train, sides.iter().positions(|&side| side == Side::Test).collect(), &groups)
    }

    /// The number of images that train in each class of a training side: all, or the amount.
    fn share_of_side(&self, class_sizes: &[usize]) -> Result<Vec<usize>> {
        if self.has_amount() { self.amounts(class_sizes, 0) } else { Ok(class_sizes.to_vec()) }
    }

    /// The keys of this table, as it was written, that have no effect on `merged`, the split that is drawn; and why.
    pub fn idle_keys(&self, merged: &Self) -> Vec<(&'static str, &'static str)> {
        let keys = [
            ("train_per_class", self.train_per_class.is_some()),
            ("train_total", self.train_total.is_some()),
            ("train_fraction", self.train_fraction.is_some()),
            ("shares", self.shares.is_some()),
            ("file", self.file.is_some()),
        ];
        let reason = |key| match merged.order {
            Some(Order::All) => Some("with order = \"all\" every image is fitted"),
            Some(order) if key == "file" && order != Order::Given => Some("only order = \"given\" follows its lists"),
            _ if key == "shares" && merged.train_total.is_none() => Some("it divides `train_total`, which is not set"),
            _ => None,
        };
        keys.into_iter().filter(|(_, written)| *written).filter_map(|(key, _)| Some((key, reason(key)?))).collect()
    }

    /// The number of training images in each class, without regard to any sides.
    pub fn sizes(&self, class_sizes: &[usize]) -> Result<Vec<usize>> {
        if self.order == Some(Order::All) {
            return Ok(class_sizes.to_vec());
        }
        let sizes = self.amounts(class_sizes, 1)?;
        if sizes == class_sizes {
            let cause = "every class has one image, so none is left to test; check the classes with `ntd data show`";
            return Err(Error::Input(cause.to_owned()));
        }
        Ok(sizes)
    }

    /// The amount, class by class. It leaves `spare` images, 0 or 1, to test.
    fn amounts(&self, class_sizes: &[usize], spare: usize) -> Result<Vec<usize>> {
        let total: usize = class_sizes.iter().sum();
        let by_class = |wanted: &dyn Fn(usize) -> usize| {
            class_sizes.iter().map(|&size| wanted(size).min(size.saturating_sub(spare)).max(1).min(size)).collect()
        };
        Ok(match (self.train_per_class, self.train_total, self.train_fraction) {
            (None, None, None) => by_class(&|size| size.div_ceil(2).max(FEWEST_BY_DEFAULT)),
            (Some(count), None, None) => {
                let smallest = class_sizes.iter().copied().min().unwrap_or(0);
                let wanted = match spare {
                    0 => format!("from 1 to {smallest}, which the smallest class has on the training side"),
                    _ => format!("at least 1 and below {smallest}, the smallest class's size, to leave a test image"),
                };
                require((1..=smallest.saturating_sub(spare)).contains(&count), "train_per_class", &wanted)?;
                vec![count; class_sizes.len()]
            }
            (None, Some(count), None) => {
                let most = total.saturating_sub(spare);
                require((1..=most).contains(&count), "train_total", &format!("from 1 to {most}, of {total} images"))?;
                let sizes = match self.shares {
                    Some(Shares::Equal) => largest_remainder(count, &vec![1; class_sizes.len()]),
                    Some(Shares::Proportional) | None => largest_remainder(count, class_sizes),
                };
                let fits = sizes.iter().zip(class_sizes).all(|(share, size)| share <= size);
                require(fits, "train_total", "smaller: an equal share is more than the smallest class has")?;
                require(!sizes.contains(&0), "train_total", "larger: the smallest class gets no training image")?;
                sizes
            }
            (None, None, Some(fraction)) => {
                require(fraction > 0.0 && fraction < 1.0, "train_fraction", "between 0 and 1, such as 0.5 for half")?;
                by_class(&|size| (fraction * size as f64).round() as usize)
            }
            _ => {
                let key = if self.train_fraction.is_some() { "train_fraction" } else { "train_total" };
                return Err(Error::setting(key, "give only one of train_per_class, train_total and train_fraction"));
            }
        })
    }

    /// The partition for one seed, without regard to any sides. Images with one number in `groups` stay together.
    pub fn draw(&self, labels: &[usize], groups: &[usize], seed: u64, dataset_name: &str) -> Result<Partition> {
        let (sizes, order) = (self.sizes(&class_sizes(labels))?, self.order.unwrap_or(Order::Random));
        let train = pick(members(labels), groups, &sizes, order, Stream::new(seed, &["split", dataset_name]));
        let others = (0..labels.len()).filter(|image| train.binary_search(image).is_err()).collect();
        Partition::new(train, others, groups)
    }
}

/// So many images of each class, ascending, taken group by group. The count may cut the last group short. With a
/// random order, a larger training set holds the smaller one.
fn pick(classes: Vec<Vec<usize>>, groups: &[usize], counts: &[usize], order: Order, mut stream: Stream) -> Vec<usize> {
    let mut picked = Vec::new();
    for (class, &count) in classes.into_iter().zip(counts) {
        let by_group = class.into_iter().into_group_map_by(|&image| groups[image]);
        let mut class = by_group.into_values().sorted().collect_vec();
        if order == Order::Random {
            stream.shuffle(&mut class);
        }
        if order == Order::Even {
            let spaced = |taken: usize| (0..taken).map(|pick| &class[pick * class.len() / taken]).collect_vec();
            let fewest = count.div_ceil(class.iter().map(Vec::len).max().unwrap_or(1));
            let mut tries = (fewest..=class.len()).map(spaced);
            let enough = tries.find(|taken| taken.iter().map(|group| group.len()).sum::<usize>() >= count);
            class = enough.expect("the whole class is enough").into_iter().cloned().collect();
        }
        picked.extend(class.into_iter().flatten().take(count));
    }
    picked.sort_unstable();
    picked
}

/// Shares `count` in proportion to `weights`. Equal remainders favour the earlier class.
fn largest_remainder(count: usize, weights: &[usize]) -> Vec<usize> {
    let total: usize = weights.iter().sum();
    let mut shares: Vec<usize> = weights.iter().map(|weight| count * weight / total).collect();
    let mut classes: Vec<usize> = (0..weights.len()).collect();
    classes.sort_by_key(|&class| std::cmp::Reverse(count * weights[class] % total));
    for &class in &classes[..count - shares.iter().sum::<usize>()] {
        shares[class] += 1;
    }
    shares
}
