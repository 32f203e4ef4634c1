//! The one step that decides how a file is read: which of its variables or columns are images, labels and sides.

use itertools::Itertools;

use super::container::Value;
use crate::classes::Label;
use crate::error::{Result, bad_input};
use crate::load::{Load, Pick, SampleAxis};
use crate::paths::shell_word;
use crate::sides::Side;

/// The most readings, or unused variables, that a message names.
pub const LISTED: usize = 12;

/// What the data is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A study, which needs classes and sides.
    Study,
    /// Images alone. Labels only tell which axis counts them.
    Images,
    /// The same, but an array without labels is used as it is.
    Array,
}

/// What a reading has to fit.
pub struct Asked<'a> {
    pub load: &'a Load,
    pub purpose: Purpose,
    /// The number of labels, if they come from another file.
    pub count: Option<usize>,
}

impl Asked<'_> {
    /// Whether no variable or column is to give the labels.
    pub fn is_unlabelled(&self) -> bool {
        self.count.is_some() || Pick::is_off(&self.load.labels)
    }

    /// The variables or columns that `labels` names.
    pub fn labels(&self) -> Option<&str> {
        Pick::name(&self.load.labels).filter(|_| self.count.is_none())
    }
}

/// A role for some of a file's items, which are its variables or columns. None has two, and the rest are unused.
#[derive(Clone)]
pub struct Reading {
    /// One for all images, or one for each side.
    pub parts: Vec<Part>,
    pub sides: Vec<usize>,
    /// The axis that counts the images of each part, where there is a choice.
    pub axis: Option<SampleAxis>,
    /// Whether any labels fit the images, even if they are not read.
    pub has_labels: bool,
}

#[derive(Clone)]
pub struct Part {
    pub images: Vec<usize>,
    pub labels: Vec<usize>,
}

/// What a file holds. Items are given by their positions.
pub trait Listing {
    /// Every reading that fits, of which there is at least one.
    fn readings(&mut self, asked: &Asked) -> Result<Vec<Reading>>;

    /// The items that a message may name.
    fn items(&self) -> Vec<usize>;

    /// `items` as a key names them.
    fn key(&self, items: &[usize]) -> String;

    /// `items` as a sentence does.
    fn describe(&self, items: &[usize]) -> String;

    /// The shape of the array that `items` make, or `None` for a cell array.
    fn shape(&self, items: &[usize]) -> Result<Option<Vec<usize>>>;

    fn values(&mut self, items: &[usize]) -> Result<Value>;

    /// `notes` gets the spellings that were taken for others.
    fn labels(&mut self, items: &[usize], notes: &mut Vec<String>) -> Result<Vec<Label>>;

    fn sides(&mut self, items: &[usize], count: usize) -> Result<Vec<Side>>;

    /// What messages call the sample at `index`.
    fn sample_name(&self, index: usize) -> String;

    /// See [`super::container::Container::is_matlab`].
    fn is_matlab(&self) -> bool;
}

/// Keeps those of `options` that are `preferred`, if any is.
pub fn prefer<T>(options: &mut Vec<T>, mut preferred: impl FnMut(&T) -> bool) {
    let (best, rest): (Vec<_>, _) = options.drain(..).partition(|option| preferred(option));
    *options = if best.is_empty() { rest } else { best };
}

/// The one reading that fits. Several are an error, which gives the keys of each.
pub fn decide(listing: &mut dyn Listing, asked: &Asked) -> Result<Reading> {
    let mut readings = listing.readings(asked)?;
    if asked.purpose != Purpose::Study {
        readings = readings.into_iter().unique_by(|reading| (reading.images(), reading.axis)).collect();
    }
    if let Some(twice) = readings[0].used().into_iter().duplicates().next() {
        return Err(bad_input!("{} is given two roles; name it once", listing.describe(&[twice])));
    }
    if readings.len() == 1 {
        return Ok(readings.remove(0));
    }
    let line = |reading: &Reading| {
        let keys = reading.keys(listing, asked);
        let flag = |(key, value): &(&str, String)| format!("--{} {}", key.replace('_', "-"), shell_word(value));
        format!("\n  {}: {} ({})", reading.describe(listing), as_toml(&keys), keys.iter().map(flag).join(" "))
    };
    let lines = readings.iter().take(LISTED).map(line).join("");
    Err(bad_input!(
        "it can be read in {} ways; choose one by its keys under [load], or its flags:{lines}",
        readings.len()
    ))
}

fn as_toml(keys: &[(&str, String)]) -> String {
    let value = |text: &str| if text == "false" { false.into() } else { toml::Value::from(text) };
    keys.iter().map(|(key, text)| format!("{key} = {}", value(text))).join(", ")
}

impl Reading {
    fn images(&self) -> Vec<usize> {
        self.parts.iter().flat_map(|part| part.images.clone()).collect()
    }

    fn labels(&self) -> Vec<usize> {
        self.parts.iter().flat_map(|part| part.labels.clone()).collect()
    }

    fn used(&self) -> Vec<usize> {
        [self.images(), self.labels(), self.sides.clone()].concat()
    }

    /// `asked.load`, with this reading said outright.
    pub fn said(&self, listing: &dyn Listing, asked: &Asked) -> Load {
        let pick = |items: &[usize]| (!items.is_empty()).then(|| Pick(Some(listing.key(items))));
        Load {
            images: pick(&self.images()),
            labels: pick(&self.labels()).or_else(|| asked.load.labels.clone()).or(Some(Pick(None))),
            sides: pick(&self.sides).or_else(|| asked.load.sides.clone()),
            sample_axis: self.axis,
            ..asked.load.clone()
        }
    }

    fn keys(&self, listing: &dyn Listing, asked: &Asked) -> Vec<(&'static str, String)> {
        let Load { images, labels, sides, sample_axis, .. } = self.said(listing, asked);
        let picks = [("images", images), ("labels", labels), ("sides", sides)];
        let picks = picks.into_iter().filter_map(|(key, pick)| Some((key, pick?.0.unwrap_or("false".into()))));
        picks.chain(sample_axis.map(|axis| ("sample_axis", axis.name().to_owned()))).collect()
    }

    fn describe(&self, listing: &dyn Listing) -> String {
        let with = |role: &str, items: &[usize]| match items {
            [] => String::new(),
            _ => format!(" {role} {}", listing.describe(items)),
        };
        let part = |part: &Part| listing.describe(&part.images) + &with("with the labels", &part.labels);
        self.parts.iter().map(part).join(" for training, and for testing ") + &with("and the sides", &self.sides)
    }

    /// Notes that say what was read, and what was not.
    pub fn statement(&self, listing: &dyn Listing, asked: &Asked) -> Vec<String> {
        let mut notes = vec![format!("read {} ({})", self.describe(listing), as_toml(&self.keys(listing, asked)))];
        let used = std::collections::BTreeSet::from_iter(self.used());
        let unused = Vec::from_iter(listing.items().into_iter().filter(|item| !used.contains(item)));
        if !unused.is_empty() {
            notes.push(format!("left unused: {}", listing.describe(&unused)));
        }
        notes
    }
}
