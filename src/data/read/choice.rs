//! Which variables of a file are the images and the labels: those that are asked for, or have usual names, or alone fit.

use itertools::Itertools;

use super::container::{Container, Content, Value, Variable};
use crate::data::classes::{self, Label};
use crate::data::limits;
use crate::data::load::Load;
use crate::data::sides::Side;
use crate::error::{Error, Result, bad_input, suggest};
use crate::text::shape_text;

const IMAGE_NAMES: &[&str] = &["X", "fea", "data", "images", "imgs", "faces", "features", "arr_0"];
const LABEL_NAMES: &[&str] = &["y", "gnd", "labels", "label", "target", "targets", "classes", "class", "gt", "arr_1"];
/// The most readings that a message names, and the most vectors that are tried as labels.
const LISTED: usize = 12;

/// The variables that hold all the images, or those of one side.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub images: &'a Variable,
    pub labels: Option<&'a Variable>,
    /// Whether it rests on shapes, and not on names alone.
    pub inferred: bool,
}

impl std::fmt::Display for Choice<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}`", self.images.name)?;
        self.labels.map_or(Ok(()), |labels| write!(f, " with the labels `{}`", labels.name))
    }
}

/// One choice, or one for the training images and one for the test images. Unless `labelled`, labels are only a hint.
pub fn choose<'a>(
    file: &mut dyn Container,
    variables: &'a [Variable],
    load: &Load,
    labelled: bool,
) -> Result<Vec<Choice<'a>>> {
    let on = |side| Vec::from_iter(variables.iter().filter(|variable| Side::in_name(&variable.name) == side));
    let has_images = |group: &Vec<&Variable>| group.iter().any(|variable| may_be_images(variable));
    let tested = [Side::Test, Side::Neither].map(|side| on(Some(side))).into_iter().find(has_images);
    let is_whole = load.images.is_some() || !usual(&on(None), IMAGE_NAMES).is_empty();
    let groups = match (on(Some(Side::Train)), tested) {
        (train, Some(test)) if has_images(&train) && !is_whole => vec![train, test],
        _ => vec![variables.iter().collect()],
    };
    if groups.len() > 1 && load.labels.is_some() {
        return Err(bad_input!(
            "it has a training and a test side; leave out `labels` to read both, or add `images` to read one"
        ));
    }
    groups.iter().map(|group| among(file, group, load, labelled)).collect()
}

fn among<'a>(file: &mut dyn Container, group: &[&'a Variable], load: &Load, labelled: bool) -> Result<Choice<'a>> {
    let named_images = named(group, load.images.as_deref(), IMAGE_NAMES)?;
    let mut named_labels = named(group, load.labels.as_deref(), LABEL_NAMES)?;
    if let [labels] = named_labels[..] {
        match check_labels(labels) {
            Err(cause) if labelled => return Err(cause),
            Err(_) => named_labels.clear(),
            Ok(()) => {}
        }
    }
    if let ([images], [labels]) = (&named_images[..], &named_labels[..]) {
        return Ok(Choice { images, labels: Some(labels), inferred: false });
    }
    let is_labels = |variable: &Variable| named_labels.iter().any(|labels| labels.name == variable.name);
    let images = match &named_images[..] {
        [] => group.iter().copied().filter(|variable| may_be_images(variable) && !is_labels(variable)).collect(),
        _ => named_images.clone(),
    };
    let vectors = if named_labels.is_empty() { group } else { &named_labels };
    let vectors =
        vectors.iter().copied().filter(|labels| images.iter().any(|images| fits(images, labels))).take(LISTED);
    let labels: Vec<_> = vectors.filter(|labels| is_labels(labels) || holds_classes(file, labels)).collect();
    let pairs = images.iter().cartesian_product(&labels).filter(|(images, labels)| fits(images, labels));
    let mut choices: Vec<_> =
        pairs.map(|(images, labels)| Choice { images, labels: Some(labels), inferred: true }).collect();
    if choices.is_empty() {
        // Named labels that fit nothing are kept, so that the reader says what is wrong with them.
        let labels = named_labels.iter().copied().exactly_one().ok();
        choices.extend(images.iter().map(|images| Choice { images, labels, inferred: named_images.len() != 1 }));
    }
    match choices[..] {
        [] => Err(no_images(group)),
        [only] => Ok(only),
        [first, ..] if !labelled && choices.iter().map(|choice| &choice.images.name).all_equal() => {
            Ok(Choice { labels: None, ..first })
        }
        _ => Err(bad_input!(
            "it can be read in {} ways: {}; choose with images = \"NAME\" and labels = \"NAME\" under [load] \
             (--images, --labels)",
            choices.len(),
            choices.iter().take(LISTED).join(", or ")
        )),
    }
}

/// The variable that is `asked` for, or else those with the first of the `usual_names` that any has.
fn named<'a>(group: &[&'a Variable], asked: Option<&str>, usual_names: &[&str]) -> Result<Vec<&'a Variable>> {
    let Some(name) = asked else { return Ok(usual(group, usual_names)) };
    match usual(group, &[&name.replace('/', "."), name]) {
        found if found.is_empty() => Err(bad_input!(
            "there is no variable `{name}`; {}",
            suggest(name, group.iter().map(|variable| &variable.name))
        )),
        found => Ok(found),
    }
}

/// The variables with the first of `names` that any has: exactly, or in another letter case, or else as a field.
fn usual<'a>(group: &[&'a Variable], names: &[&str]) -> Vec<&'a Variable> {
    let whole = names.iter().find_map(|name| {
        let exact = group.iter().find(|variable| variable.name == *name);
        exact.or_else(|| group.iter().find(|variable| variable.name.eq_ignore_ascii_case(name)))
    });
    let fields = names.iter().map(|name| {
        let is_it = |variable: &&Variable| {
            variable.name.rsplit_once('.').is_some_and(|(_, field)| field.eq_ignore_ascii_case(name))
                && variable.vector_length() != Some(1)
        };
        Vec::from_iter(group.iter().copied().filter(is_it))
    });
    whole.map(|&variable| vec![variable]).into_iter().chain(fields).find(|found| !found.is_empty()).unwrap_or_default()
}

fn may_be_images(variable: &Variable) -> bool {
    match &variable.content {
        Ok(Content::Array(shape)) => variable.vector_length().is_none() && !shape.contains(&0),
        content => content.is_ok(),
    }
}

/// Whether `labels` is a vector as long as an axis that may count `images`.
fn fits(images: &Variable, labels: &Variable) -> bool {
    let counts = match &images.content {
        Ok(Content::Array(shape)) => [shape.first().copied(), shape.last().copied()],
        Ok(Content::Cells(count)) => [Some(*count); 2],
        Err(_) => [None; 2],
    };
    labels
        .vector_length()
        .is_some_and(|length| (2..=limits::SAMPLES).contains(&length) && counts.contains(&Some(length)))
}

/// Whether this vector could be labels: whole numbers or strings, some of which repeat.
fn holds_classes(file: &mut dyn Container, variable: &Variable) -> bool {
    read_labels(file, variable).is_ok_and(|labels| !labels.iter().all_unique())
}

fn check_labels(labels: &Variable) -> Result<()> {
    let shape = match labels.readable()? {
        _ if labels.vector_length().is_some() => return Ok(()),
        Content::Array(shape) => shape_text(shape),
        Content::Cells(_) => "a cell array of arrays".to_owned(),
    };
    Err(bad_input!(
        "`{}` is {shape}, but labels are one number an image; of one-hot labels, save the argmax",
        labels.name
    ))
}

pub fn read_labels(file: &mut dyn Container, variable: &Variable) -> Result<Vec<Label>> {
    match file.read(&variable.name)? {
        Value::Numbers(numbers) => classes::whole_numbers(numbers),
        Value::Strings(strings) => Ok(strings.into_iter().map(Label::Name).collect()),
        Value::Cells(_) => Err(bad_input!("`{}` holds arrays, but labels are one number an image", variable.name)),
    }
}

fn no_images(group: &[&Variable]) -> Error {
    let held =
        if group.is_empty() { "nothing".to_owned() } else { group.iter().take(LISTED).map(|v| &v.name).join(", ") };
    let unreadable = group.iter().find_map(|variable| variable.readable().err());
    bad_input!(
        "found no images: it holds {held}; save them as `X` in a .npz or MAT file, or name their variable with \
         images = \"NAME\" under [load] (--images NAME){}",
        unreadable.map(|cause| format!("; as for {cause}")).unwrap_or_default()
    )
}
