//! The data that every model of a run sees: one split of a dataset, its training images corrupted.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayD, Axis, Slice};

use crate::data::{Corruption, Dataset, Partition, Schedule, stack};
use crate::error::Result;
use crate::random::Stream;
use crate::spec::{Data, FitOn, Noise};

/// Test images are encoded and scored so many at a time. A Tucker model's stopping rule looks at a
/// whole block, so this is no smaller than the papers' test sets.
pub const BLOCK: usize = 8192;

pub struct Scenario<'a> {
    /// The images that `partition` points into, without this scenario's noise.
    images: &'a ArrayD<f64>,
    labels: &'a [usize],
    /// For each of them, a number that its copies share. In a dataset it is the position of the first.
    pub originals: &'a [usize],
    pub class_names: &'a [String],
    pub partition: Partition,
    /// The corrupted training images.
    pub train: ArrayD<f64>,
    pub train_labels: Vec<usize>,
    /// Training images with the same number are copies, whatever the noise has made of them, and stay in one fold.
    pub train_groups: Vec<usize>,
    /// All test images, if the spec has them corrupted.
    noisy_test: Option<ArrayD<f64>>,
    /// The spec's seed, which every model gets.
    pub seed: u64,
    /// Seeds the folds, and whatever else a classifier draws.
    pub classifier_seed: u64,
}

impl<'a> Scenario<'a> {
    /// With `mask`, every pixel that the noise replaces is missing instead.
    pub fn new(dataset: &'a Dataset, data: &Data, noise: &Noise, seed: u64, mask: bool) -> Result<Self> {
        let Dataset { images, labels, originals, class_names, .. } = dataset;
        let (name, data_seed) = (data.source.name(), data.seed.unwrap_or(seed));
        let partition = data.split.partition(dataset, data_seed, name)?;
        let pattern = noise.pattern.clone().with(&Corruption { is_signed: dataset.is_signed, ..data.corruption });
        let corrupted = |indices: &[usize], schedule, labels: &[usize], purpose: &str| -> Result<_> {
            let mut images = stack::gather(images.view(), indices);
            let hit = pattern.corrupt(schedule, &mut images, labels, data_seed, purpose)?;
            if mask {
                stack::hide(images.view_mut(), &hit);
            }
            Ok(images)
        };
        let train_labels: Vec<usize> = partition.train.iter().map(|index| labels[*index]).collect();
        let groups = data.split.groups(originals);
        let train_groups = partition.train.iter().map(|index| groups[*index]).collect();
        let train = corrupted(&partition.train, data.schedule_of(noise), &train_labels, name)?;
        // As one class, so that no label bears on which image gets which level.
        let test =
            || corrupted(&partition.test, &Schedule::All, &vec![0; partition.test.len()], &format!("{name}/test"));
        let noisy_test = (data.noisy_test && data.has_test() && !noise.is_clean()).then(test).transpose()?;
        let classifier_seed = Stream::new(seed, &["classify", name, &noise.name]).bits();
        Ok(Self {
            images,
            labels,
            originals,
            class_names,
            partition,
            train,
            train_labels,
            train_groups,
            noisy_test,
            seed,
            classifier_seed,
        })
    }

    /// A scenario that knows only the corrupted training images, of which those that `trains` picks train again.
    pub fn within_training(&self, trains: impl Fn(usize) -> bool) -> Scenario<'_> {
        let (train, test): (Vec<usize>, _) = (0..self.train_labels.len()).partition(|image| trains(*image));
        Scenario {
            images: &self.train,
            labels: &self.train_labels,
            originals: &self.train_groups,
            train_groups: train.iter().map(|image| self.train_groups[*image]).collect(),
            train: stack::gather(self.train.view(), &train),
            train_labels: train.iter().map(|image| self.train_labels[*image]).collect(),
            partition: Partition { train, test, unscored: 0 },
            noisy_test: None,
            ..*self
        }
    }

    pub fn clean_train(&self) -> ArrayD<f64> {
        stack::gather(self.images.view(), &self.partition.train)
    }

    /// The images that a model is fitted to, the training images first.
    pub fn fitted(&self, fit_on: FitOn) -> Cow<'_, ArrayD<f64>> {
        match fit_on {
            FitOn::Train => Cow::Borrowed(&self.train),
            FitOn::All => Cow::Owned(stack::joined(self.train.clone(), self.test(0..self.partition.test.len()).view())),
        }
    }

    /// The same without noise.
    pub fn clean_fitted(&self, fit_on: FitOn) -> ArrayD<f64> {
        match fit_on {
            FitOn::Train => self.clean_train(),
            FitOn::All => {
                stack::gather(self.images.view(), &[&self.partition.train[..], &self.partition.test].concat())
            }
        }
    }

    /// These of the test images, as the models see them.
    pub fn test(&self, range: Range<usize>) -> ArrayD<f64> {
        match &self.noisy_test {
            Some(images) => images.slice_axis(Axis(0), Slice::from(range)).to_owned(),
            None => self.clean_test(range),
        }
    }

    pub fn clean_test(&self, range: Range<usize>) -> ArrayD<f64> {
        stack::gather(self.images.view(), &self.partition.test[range])
    }

    pub fn test_labels(&self) -> Vec<usize> {
        self.partition.test.iter().map(|index| self.labels[*index]).collect()
    }

    pub fn test_blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.partition.test.len();
        (0..count).step_by(BLOCK).map(move |start| start..count.min(start + BLOCK))
    }
}
