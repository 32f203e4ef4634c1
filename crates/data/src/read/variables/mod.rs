//! A file's variables, as keys and messages name them and as a reading takes them.

mod roles;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use itertools::Itertools;
use ndarray::ArrayD;
use regex_lite::Regex;

use super::container::{Container, Content, Value, Variable};
use super::labels;
use super::reading::{Asked, LISTED, Listing, Reading, prefer};
use crate::classes::Label;
use crate::error::{Result, bad_input, suggest};
use crate::limits;
use crate::sides::{self, Side};
use crate::text::printable;

pub const IMAGE_NAMES: &[&str] = &["x", "fea", "data", "images", "imgs", "faces", "features", "arr_0"];
pub const LABEL_NAMES: &[&str] =
    &["y", "gnd", "labels", "label", "target", "targets", "classes", "class", "gt", "arr_1"];
const WITHOUT: &str = "name others with `labels`, or do without by labels = false under [load] (--labels false)";

/// A name in lower case, without its struct or group, and without its side: `x` for `db.X_train`.
pub fn stem(name: &str) -> String {
    static SIDE: LazyLock<Regex> = LazyLock::new(|| {
        let side = "(?:train(?:ing)?|test(?:ing)?|t10k|val(?:id(?:ation)?)?|trn|tst|t[rest])(?:[_-]?set)?";
        Regex::new(&format!("^{side}[ _-]*|[ _-]*{side}$")).expect("a valid expression")
    });
    let field = name.rsplit(['.', '/']).next().unwrap_or_default();
    let lower = field.to_lowercase();
    if Side::in_name(field).is_some() { SIDE.replace(&lower, "").into_owned() } else { lower }
}

pub struct Variables {
    file: Box<dyn Container>,
    /// Those of the file, and then the cells that have been opened.
    all: Vec<Variable>,
    /// The stem of each one's name, and the side that it is named after.
    names: Vec<(String, Option<Side>)>,
    cells: HashMap<usize, ArrayD<f64>>,
    /// What each gave when it was tried as labels.
    tried: HashMap<usize, Option<Rc<[Label]>>>,
}

impl Variables {
    pub fn new(mut file: Box<dyn Container>) -> Result<Self> {
        let all = file.variables()?;
        let names = all.iter().map(|variable| (stem(&variable.name), Side::in_name(&variable.name))).collect();
        Ok(Self { file, all, names, cells: HashMap::new(), tried: HashMap::new() })
    }

    /// The variables that a key names.
    fn pick(&mut self, text: Option<&str>) -> Result<Option<Vec<usize>>> {
        let several = |text: &str| match self.find(text) {
            Err(_) if text.contains(',') => text.split(',').map(|name| self.find(name.trim())).collect(),
            found => found.map(|only| vec![only]),
        };
        text.map(several).transpose()
    }

    /// The variable `name`: exactly, or in another letter case, or as a field, or as a cell such as `X{2}`.
    fn find(&mut self, name: &str) -> Result<usize> {
        let dotted = name.trim_start_matches('/').replace('/', ".");
        let field = format!(".{}", dotted.to_lowercase());
        let ways: [&dyn Fn(&str) -> bool; 3] =
            [&|own| own == name || own == dotted, &|own| own.eq_ignore_ascii_case(&dotted), &|own| {
                own.to_lowercase().ends_with(&field)
            }];
        let found = ways.iter().map(|is_it| self.all.iter().positions(|own| is_it(&own.name)).collect_vec());
        let cell = name.strip_suffix('}').and_then(|name| name.rsplit_once('{'));
        match (found.into_iter().find(|found| !found.is_empty()).as_deref(), cell) {
            (Some(&[only]), _) => Ok(only),
            (Some(several), _) => Err(bad_input!("`{name}` may be {}; give the whole name", self.describe(several))),
            (None, Some((outer, number))) => {
                let outer = self.find(outer)?;
                let cells = self.open(outer)?;
                let cell = number.trim().parse().ok().and_then(|number: usize| cells.get(number.checked_sub(1)?));
                cell.copied()
                    .ok_or_else(|| bad_input!("there is no `{name}`; the cells count from 1 to {}", cells.len()))
            }
            (None, None) => Err(bad_input!(
                "there is no variable `{name}`; {}",
                suggest(name, self.all.iter().map(|own| &own.name))
            )),
        }
    }

    /// Lists the cells of a cell array as variables.
    fn open(&mut self, outer: usize) -> Result<Vec<usize>> {
        let (name, first) = (self.all[outer].name.clone(), self.all.len());
        self.all[outer].readable()?;
        let Value::Cells(cells) = self.read(outer)? else { return Err(bad_input!("`{name}` has no cells of arrays")) };
        for (number, cell) in (1..).zip(cells) {
            let content = Ok(Content::Array(cell.shape().to_vec()));
            self.cells.insert(self.all.len(), cell);
            self.all.push(Variable { name: format!("{name}{{{number}}}"), content });
            self.names.push(self.names[outer].clone());
        }
        Ok((first..self.all.len()).collect())
    }

    fn read(&mut self, variable: usize) -> Result<Value> {
        match self.cells.get(&variable) {
            Some(cell) => Ok(Value::Numbers(cell.clone())),
            None => self.file.read(&self.all[variable].name),
        }
    }

    fn is_named(&self, variable: usize, usual: &[&str]) -> bool {
        usual.contains(&&*self.names[variable].0)
    }

    fn side(&self, variable: usize) -> Option<Side> {
        self.names[variable].1
    }

    /// The lengths of the axes that may count a variable's images or labels.
    fn ends(&self, variable: usize) -> Vec<usize> {
        match (&self.all[variable].content, self.all[variable].vector_length()) {
            (_, Some(length)) | (&Ok(Content::Cells(length)), _) => vec![length],
            (Ok(Content::Array(shape)), _) => vec![shape[0], shape[shape.len() - 1]],
            (Err(_), _) => Vec::new(),
        }
    }

    fn size(&self, variable: usize) -> usize {
        match &self.all[variable].content {
            Ok(Content::Array(shape)) => shape.iter().fold(1, |size, &side| size.saturating_mul(side)),
            Ok(Content::Cells(_)) | Err(_) => usize::MAX,
        }
    }

    /// The labels that a variable holds, if it does. A matrix is read only if its name or its size suggests them.
    fn tried(&mut self, variable: usize) -> Option<Rc<[Label]>> {
        if !self.tried.contains_key(&variable) {
            let is_smaller = |other| self.size(other) > self.size(variable) && self.all[other].content.is_ok();
            let may_be = match (&self.all[variable].content, self.all[variable].vector_length()) {
                (_, Some(length)) => (2..=limits::SAMPLES).contains(&length),
                (Ok(Content::Array(shape)), _) => {
                    shape.len() == 2
                        && !self.is_named(variable, IMAGE_NAMES)
                        && self.items().into_iter().any(is_smaller)
                }
                (Ok(Content::Cells(_)) | Err(_), _) => false,
            };
            let found = may_be.then(|| self.read(variable).and_then(labels::of_value).ok()).flatten();
            self.tried.insert(variable, found.map(Rc::from));
        }
        self.tried[&variable].clone()
    }

    /// The number of labels in a variable, if it can hold any.
    fn count(&mut self, labels: usize) -> Option<usize> {
        self.all[labels].vector_length().or_else(|| Some(self.tried(labels)?.len()))
    }

    fn tried_as_sides(&mut self, variable: usize) -> Option<Vec<Side>> {
        let side = |label: &Label| match label {
            Label::Name(name) => Side::named(name),
            Label::Number(_) => None,
        };
        sides::complete(self.tried(variable)?.iter().map(side))
    }

    /// The labels of a file that holds nothing else of use.
    pub fn lone_labels(&mut self) -> Result<Vec<Label>> {
        let mut options = self.items();
        prefer(&mut options, |&own| self.tried(own).is_some_and(|labels| labels::are_classes(&labels)));
        prefer(&mut options, |&own| self.is_named(own, LABEL_NAMES));
        match options[..] {
            [only] => self.labels(&[only], &mut Vec::new()),
            _ => Err(bad_input!("it holds {}; save the labels alone, or as `y`", self.describe(&options))),
        }
    }

    /// The lists of a file that gives the sides of `count` images in another.
    pub fn lone_sides(&mut self, count: usize) -> Result<Vec<usize>> {
        let mut options = self.side_options(&self.items());
        match (options.len(), &self.all[..]) {
            (1, _) => Ok(options.remove(0)),
            (0, [only]) if only.vector_length().is_some_and(|length| length <= count) => Ok(vec![0]),
            (0, _) => Err(bad_input!(
                "found no list of training images; save a vector of up to {count} indices as `trainIdx`"
            )),
            _ => Err(bad_input!(
                "it has several lists for one side, among {}; keep one",
                self.describe(&options.concat())
            )),
        }
    }
}

impl Listing for Variables {
    fn readings(&mut self, asked: &Asked) -> Result<Vec<Reading>> {
        self.fitting(asked)
    }

    fn items(&self) -> Vec<usize> {
        (0..self.all.len() - self.cells.len()).collect()
    }

    fn key(&self, items: &[usize]) -> String {
        items.iter().map(|&own| &self.all[own].name).join(",")
    }

    fn describe(&self, items: &[usize]) -> String {
        let describe = |&own: &usize| {
            let is_opened =
                self.all[self.items().len()..].iter().any(|cell| cell.name == format!("{}{{1}}", self.all[own].name));
            format!("`{}{}`", printable(&self.all[own].name), if is_opened { "{…}" } else { "" })
        };
        let more = items.get(LISTED..).filter(|rest| !rest.is_empty()).map(|rest| format!("{} more", rest.len()));
        crate::text::listed(items.iter().take(LISTED).map(describe).chain(more))
    }

    fn shape(&self, items: &[usize]) -> Result<Option<Vec<usize>>> {
        let Content::Array(shape) = self.all[items[0]].readable()? else { return Ok(None) };
        limits::values(shape).map_err(|cause| bad_input!("{}: {cause}", self.describe(items)))?;
        match shape.len() {
            0 | 1 => Err(bad_input!("{} is a single vector or number, and holds no images", self.describe(items))),
            _ => Ok(Some(shape.clone())),
        }
    }

    fn values(&mut self, items: &[usize]) -> Result<Value> {
        self.read(items[0])
    }

    fn labels(&mut self, items: &[usize], _: &mut Vec<String>) -> Result<Vec<Label>> {
        self.all[items[0]].readable()?;
        labels::of_value(self.read(items[0])?)
            .map_err(|cause| bad_input!("{}: {cause}; {WITHOUT}", self.describe(items)))
    }

    fn sides(&mut self, items: &[usize], count: usize) -> Result<Vec<Side>> {
        if let Some(sides) = self.tried_as_sides(items[0]).filter(|sides| sides.len() == count) {
            return Ok(sides);
        }
        let mut lists = Vec::new();
        for &list in items {
            let (Some(_), Value::Numbers(indices)) = (self.all[list].vector_length(), self.read(list)?) else {
                return Err(bad_input!("{} is no vector of indices, nor of {count} sides", self.describe(&[list])));
            };
            lists.push(Vec::from_iter(indices));
        }
        let sides = sides::of_lists(&lists[0], lists.get(1).map(Vec::as_slice), count, usize::from(self.is_matlab()))?;
        Ok(if self.side(items[0]) == Some(Side::Test) { sides.into_iter().map(Side::other).collect() } else { sides })
    }

    fn sample_name(&self, index: usize) -> String {
        format!("image {}", index + 1)
    }

    fn is_matlab(&self) -> bool {
        self.file.is_matlab()
    }
}
