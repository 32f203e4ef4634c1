//! Telling an image's class from its path or its label.

use itertools::Itertools;
use regex_lite::Regex;

use crate::error::{Result, bad_input};

/// The name of the one class of images without labels.
pub const ONLY: &str = "all";

/// Each image's label, and each label's name.
pub type Classes = (Vec<usize>, Vec<String>);

/// A class as a file writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Number(i64),
    Name(String),
}

impl Label {
    pub fn whole(value: f64) -> Option<Self> {
        (value.fract() == 0.0 && value.abs() < 2f64.powi(53)).then_some(Self::Number(value as i64))
    }

    fn name(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Name(name) => name.clone(),
        }
    }
}

pub fn whole_numbers(values: impl IntoIterator<Item = f64>) -> Result<Vec<Label>> {
    let fault = |number, value| bad_input!("label {number} is {value:?}; number the classes with small whole numbers");
    (1usize..).zip(values).map(|(number, value)| Label::whole(value).ok_or_else(|| fault(number, value))).collect()
}

/// The classes of `labels`: numbers by their size, and then names in natural order.
pub fn of_labels(labels: &[Label]) -> Classes {
    let (labels, distinct) = number(labels, |left, right| match (left, right) {
        (Label::Number(left), Label::Number(right)) => left.cmp(right),
        (Label::Name(left), Label::Name(right)) => natural(left, right),
        (Label::Number(_), Label::Name(_)) => std::cmp::Ordering::Less,
        (Label::Name(_), Label::Number(_)) => std::cmp::Ordering::Greater,
    });
    (labels, distinct.iter().map(Label::name).collect())
}

/// Whether `paths` are names that tell no class: mere numbers, or three or more that would each make a class.
pub fn are_absent(paths: &[&str]) -> bool {
    let is_number = |path: &&str| without_image_extension(path).bytes().all(|byte| byte.is_ascii_digit());
    let are_single = || paths.len() > 2 && of_paths(paths, None).is_ok_and(|classes| classes.iter().all_unique());
    !paths.iter().any(|path| path.contains('/')) && (paths.iter().all(is_number) || are_single())
}

/// The class of each path, which is relative to the dataset's folder and separated by `/`.
pub fn of_paths(paths: &[&str], pattern: Option<&Regex>) -> Result<Vec<String>> {
    // Words and then a number, as in `sea_lion_12`; or else all before the first separator, as in `obj7__15`.
    let default = Regex::new(r"^(?:([^0-9.]*[^0-9._ (-])[._ (-]*[0-9]+\)?$|([_ -]*[^._ -]*))").expect("it is valid");
    let class = |path: &&str| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        match pattern {
            Some(pattern) => first_group(pattern, if pattern.as_str().contains('/') { path } else { name })
                .ok_or_else(|| bad_input!("`pattern` finds no class in `{path}`; change it, or `exclude` the file")),
            None if folder.contains('/') => Err(bad_input!(
                "`{path}` lies in a folder within a folder, so its class is unclear; give the folder that holds one \
                 folder a class, or set pattern = '([^/]+)/[^/]+$' to take the folder that each image is in"
            )),
            None if !folder.is_empty() => Ok(folder.to_owned()),
            None => Ok(first_group(&default, without_image_extension(name)).unwrap_or_default()),
        }
    };
    paths.iter().map(class).collect()
}

fn first_group(pattern: &Regex, text: &str) -> Option<String> {
    let group = pattern.captures(text)?.iter().skip(1).flatten().next()?;
    Some(group.as_str().to_owned()).filter(|class| !class.is_empty())
}

pub fn without_image_extension(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, extension)) if image::ImageFormat::from_extension(extension).is_some() => stem,
        _ => name,
    }
}

/// Natural order: `obj2` before `obj10`. Only equal names compare equal.
pub fn natural(left: &str, right: &str) -> std::cmp::Ordering {
    natord::compare_ignore_case(left, right).then_with(|| left.cmp(right))
}

/// Numbers the distinct `classes` in the given order: each one's label, and the distinct ones.
pub fn number<T: Clone + PartialEq>(
    classes: &[T],
    order: impl Fn(&T, &T) -> std::cmp::Ordering,
) -> (Vec<usize>, Vec<T>) {
    let mut distinct = classes.to_vec();
    distinct.sort_by(&order);
    distinct.dedup();
    let label = |class| distinct.partition_point(|other| order(other, class).is_lt());
    (classes.iter().map(label).collect(), distinct)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_file_names_give_their_class() {
        for (path, class) in [
            ("subject01.happy", "subject01"),
            ("obj7__15.png", "obj7"),
            ("cat.12.JPG", "cat"),
            ("cat012.png", "cat"),
            ("cat (2).jpeg", "cat"),
            ("sea_lion_12.jpg", "sea_lion"),
            ("s1-3.pgm", "s1"),
            ("3_17.png", "3"),
            ("yaleB11_P00A+050E-40.pgm", "yaleB11"),
            ("sea lion/1.png", "sea lion"),
        ] {
            assert_eq!(of_paths(&[path], None).unwrap(), [class], "{path}");
        }
    }

    #[test]
    fn a_pattern_reads_the_name_or_with_a_slash_the_path() {
        let class = |pattern| of_paths(&["train/cat/7_left.png"], Some(&Regex::new(pattern).unwrap()));
        assert_eq!(class(r"^\d+_([a-z]+)").unwrap(), ["left"]);
        assert_eq!(class("([^/]+)/[^/]+$").unwrap(), ["cat"]);
        assert!(class("^(dog)").unwrap_err().to_string().contains("no class in `train/cat/7_left.png`"));
        assert!(of_paths(&["train/cat/7.png"], None).unwrap_err().to_string().contains("a folder within a folder"));
    }
}
