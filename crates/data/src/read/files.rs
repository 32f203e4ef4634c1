//! Arrays that lie in a file each: `X.npy` beside `y.npy`, and MNIST's files.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::container::{Container, Content, Value, Variable, check_listing};
use super::variables::{IMAGE_NAMES, LABEL_NAMES, stem};
use super::{idx, picture};
use crate::arrays::numbers::damaged;
use crate::arrays::{npy, npz};
use crate::error::{Result, bad_input};
use crate::sheet;
use crate::sides::Side;

/// Each variable's name, and its file.
pub struct Files(pub Vec<(String, PathBuf)>);

fn numpy_name(path: &Path) -> Option<&str> {
    let name = path.file_stem()?.to_str().filter(|name| !name.starts_with('.'))?;
    path.extension()?.eq_ignore_ascii_case("npy").then_some(name)
}

impl Files {
    /// The arrays in the folder `path`; or the file `path` and then the labels that lie beside it. There may be none.
    pub fn at(path: &Path) -> Self {
        let is_folder = path.is_dir();
        let folder = if is_folder { path.to_owned() } else { Path::new(".").join(path).with_file_name("") };
        let entries = || folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let named = |name: fn(&Path) -> Option<&str>| {
            let files =
                entries().filter_map(|file| Some((name(&file)?.to_owned(), file))).filter(|(_, file)| file.is_file());
            // A file and its gzipped copy are one variable.
            files.sorted().unique_by(|(name, _)| name.clone()).collect_vec()
        };
        let is_usual = |name: &str, usual: &[&str]| usual.contains(&&*stem(name));
        let (own, others) = match (idx::variable_name(path), numpy_name(path)) {
            _ if is_folder => {
                let (idx, arrays) = (named(idx::variable_name), named(numpy_name));
                let is_pair =
                    [IMAGE_NAMES, LABEL_NAMES].iter().all(|usual| arrays.iter().any(|(name, _)| is_usual(name, usual)));
                // Arrays in a folder of image files are not its data. One picture beside a pair of arrays is a preview.
                let are_data = || entries().filter(|entry| may_be_pictures(entry)).nth(usize::from(is_pair)).is_none();
                return Self(if idx.is_empty() && !arrays.is_empty() && are_data() { arrays } else { idx });
            }
            (Some(own), _) => {
                let is_labels = |(name, _): &(String, _)| name != own && *name == own.replace("images", "labels");
                (own, named(idx::variable_name).into_iter().filter(is_labels).collect())
            }
            (None, Some(own)) if is_usual(own, IMAGE_NAMES) => {
                let is_labels =
                    |(name, _): &(String, _)| is_usual(name, LABEL_NAMES) && Side::in_name(name) == Side::in_name(own);
                ("X", named(numpy_name).into_iter().filter(is_labels).collect())
            }
            (None, Some(_)) => ("X", Vec::new()),
            (None, None) => return Self(Vec::new()),
        };
        Self([(own.to_owned(), path.to_owned())].into_iter().chain(others).collect())
    }

    /// A `.npy` file under any name, whose one array counts as `X`.
    pub fn single(path: &Path) -> Self {
        Self(vec![("X".to_owned(), path.to_owned())])
    }
}

fn may_be_pictures(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    let is_skipped = name.starts_with('.') || name.starts_with("__") || name.ends_with(sheet::SUFFIX);
    !is_skipped && (entry.is_dir() || entry.is_file() && !matches!(picture::format(entry), Ok(None)))
}

fn open(path: &Path) -> Result<BufReader<File>> {
    File::open(path).map(BufReader::new).map_err(|error| bad_input!("{error}"))
}

impl Container for Files {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for (name, path) in &self.0 {
            check_listing(&variables, 0)?;
            let shape = match idx::variable_name(path) {
                Some(_) => Ok(open(path).and_then(idx::open).map_err(|cause| bad_input!("`{name}`: {cause}"))?.2),
                None => open(path).and_then(|mut file| npy::Header::read(&mut file)).map(|header| header.shape),
            };
            variables.push(Variable { name: name.clone(), content: shape.map(Content::Array) });
        }
        Ok(variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        let (_, path) = self.0.iter().find(|(own, _)| own == name).ok_or_else(|| damaged("it has gone"))?;
        let read = || match idx::variable_name(path) {
            Some(_) => {
                let (mut input, encoding, shape) = idx::open(open(path)?)?;
                encoding.read(&mut input, &shape, false).map(Value::Numbers)
            }
            None => match npy::strings(&mut open(path)?)? {
                Some(strings) => Ok(Value::Strings(strings)),
                None => npy::from_reader(&mut open(path)?).map(Value::Numbers),
            },
        };
        read().map_err(|cause| bad_input!("`{name}`: {cause}"))
    }

    fn has_samples_first(&self) -> bool {
        self.0.iter().all(|(_, path)| idx::variable_name(path).is_some())
    }
}

impl Container for npz::Reader {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for array in npz::Reader::variables(self)? {
            check_listing(&variables, 0)?;
            variables.push(Variable { name: array.name, content: array.shape.map(Content::Array) });
        }
        Ok(variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        match self.strings(name)? {
            Some(strings) => Ok(Value::Strings(strings)),
            None => npz::Reader::read(self, name).map(Value::Numbers),
        }
    }
}
