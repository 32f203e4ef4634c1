//! Data that comes with its own training and test images: telling the sides from names, and from lists of indices.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::error::{Result, bad_input};

/// The side of the data's own split that an image is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Train,
    Test,
    /// For validation, or on no list.
    Neither,
}

/// A word of a name: `Train_PIX`, `trainIdx` and `Xtr` have two each.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("t10k|^[XYxy]t[a-z]+|[A-Z]?[a-z]+|[A-Z]+").expect("a valid expression"));

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Train => Self::Test,
            Self::Test => Self::Train,
            Self::Neither => Self::Neither,
        }
    }

    /// The side that a variable or a file is named after, such as `x_train`, `testlabel`, `Xtr` or `t10k-images`.
    pub fn in_name(name: &str) -> Option<Self> {
        WORD.find_iter(name).find_map(|word| {
            let word = word.as_str().to_lowercase();
            let short = word.strip_prefix(['x', 'y']).unwrap_or(&word);
            match short {
                "tr" | "trn" => Some(Self::Train),
                "te" | "ts" | "tt" | "tst" | "t10k" => Some(Self::Test),
                _ if word.contains("train") && !word.contains("strain") => Some(Self::Train),
                _ if short.starts_with("test") || (word.ends_with("test") && word != "latest") => Some(Self::Test),
                _ => Self::named(short),
            }
        })
    }

    /// The side of which a folder's name or a table's cell says nothing more, such as `Training`, `test_set` or `val`.
    pub fn named(name: &str) -> Option<Self> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                "(?i)^(?:[^/]*[ _-]|public|private)?(?:(train)(?:ing)?|(test)(?:ing)?|val(?:id(?:ation)?)?|dev)";
            Regex::new(&format!("{pattern}[ _-]?(?:set|data|images|imgs)?$")).expect("a valid expression")
        });
        let found = NAME.captures(name)?;
        Some(found.get(1).map(|_| Self::Train).or(found.get(2).map(|_| Self::Test)).unwrap_or(Self::Neither))
    }
}

/// `sides`, if all are known and they make a split. Without test images, those for validation are tested.
pub fn complete(sides: impl IntoIterator<Item = Option<Side>>) -> Option<Vec<Side>> {
    let mut sides: Vec<Side> = sides.into_iter().collect::<Option<_>>()?;
    if !sides.contains(&Side::Test) {
        sides.iter_mut().filter(|side| **side == Side::Neither).for_each(|side| *side = Side::Test);
    }
    (sides.contains(&Side::Train) && sides.contains(&Side::Test)).then_some(sides)
}

/// If the folders at some depth of all `paths` are sides: each path's side, and the paths without that folder.
pub fn of_paths(paths: &[&str]) -> Option<(Vec<Side>, Vec<String>)> {
    let folders = paths.iter().map(|path| path.matches('/').count()).min()?;
    (0..folders).find_map(|depth| {
        let sides = complete(paths.iter().map(|path| Side::named(path.split('/').nth(depth)?)))?;
        let shortened = paths.iter().map(|path| {
            let mut parts: Vec<&str> = path.split('/').collect();
            parts.remove(depth);
            parts.join("/")
        });
        Some((sides, shortened.collect()))
    })
}

/// The sides of `count` images, from a list of those that train and one of those that are tested, by default all others.
/// A list is a mask of `count` zeros and ones, or holds indices that start at `first`, or at 0 if one of them is 0.
pub fn of_lists(train: &[f64], test: Option<&[f64]>, count: usize, first: usize) -> Result<Vec<Side>> {
    let is_mask = |list: &[f64]| list.len() == count && list.iter().all(|value| [0.0, 1.0].contains(value));
    let lists = [(Side::Train, train), (Side::Test, test.unwrap_or_default())];
    let holds = |index: usize| lists.iter().any(|(_, list)| !is_mask(list) && list.contains(&(index as f64)));
    let first = if holds(0) {
        0
    } else if holds(count) {
        1
    } else {
        first
    };
    let mut sides = vec![None; count];
    for (side, list) in lists {
        let indices = match is_mask(list) {
            true => (0..count).filter(|&image| list[image] == 1.0).map(|image| (image + first) as f64).collect(),
            false => list.to_vec(),
        };
        for index in indices {
            let slot = Some(index - first as f64).filter(|place| *place >= 0.0 && place.fract() == 0.0);
            match slot.and_then(|place| sides.get_mut(place as usize)) {
                Some(slot @ None) => *slot = Some(side),
                Some(_) => return Err(bad_input!("image {index} is listed twice; list each image once, on one side")),
                None => return Err(bad_input!("{index} is no index of the {count} images, counted from {first}")),
            }
        }
    }
    let unlisted = if test.is_some() { Side::Neither } else { Side::Test };
    let sides: Vec<Side> = sides.into_iter().map(|side| side.unwrap_or(unlisted)).collect();
    match sides.contains(&Side::Train) && sides.contains(&Side::Test) {
        true => Ok(sides),
        false => Err(bad_input!("its lists leave no training image, or no test image")),
    }
}

#[cfg(test)]
mod tests {
    use super::Side::*;
    use super::*;

    #[test]
    fn usual_names_give_their_side() {
        for (side, names) in [
            (Some(Train), "x_train Train_PIX trainlabel Xtr fea_Train tr_dat train/data TRAIN Xtrain train-images"),
            (Some(Test), "y_test testIdx Xte tt_dat t10k-labels gndTest Ytest datatest"),
            (Some(Neither), "x_val validation Xval"),
            (None, "fea X true_labels latest constraints values target text"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Side::in_name(name), side, "{name}"));
        }
        assert_eq!(
            ["Training", "seg_test", "trains", "test tube"].map(Side::named),
            [Some(Train), Some(Test), None, None]
        );
    }

    #[test]
    fn lists_count_from_zero_or_one_or_are_masks() {
        for (train, test) in [(&[1.0, 3.0][..], Some(&[2.0][..])), (&[0.0, 2.0], None), (&[1.0, 0.0, 1.0], None)] {
            assert_eq!(of_lists(train, test, 3, 1).unwrap(), [Train, Test, Train]);
        }
        assert_eq!(of_lists(&[1.0], Some(&[2.0]), 3, 0).unwrap(), [Neither, Train, Test]);
        for (test, cause) in [(1.0, "twice"), (4.0, "no index"), (1.5, "no index"), (f64::NAN, "no index")] {
            assert!(of_lists(&[1.0], Some(&[test]), 3, 1).unwrap_err().to_string().contains(cause));
        }
    }
}
