//! Reading typed values out of a [`Document`], each refusal pointing at its place.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::document::{Document, Place};
use crate::error::{Error, Result, suggest};
use crate::settings::{Reader, Refusal, Settings};

/// The keys of a spec's top level.
pub const KEYS: &[&str] = &[
    "protocol",
    "rank",
    "dataset",
    "noise",
    "models",
    "classifiers",
    "seeds",
    "data_seed",
    "task",
    "metrics",
    "error",
    "published",
    "load",
    "split",
    "corruption",
    "data",
    "model",
    "classifier",
    "table",
    "record",
    "title",
    "base",
    "claim",
    "assumptions",
];

/// A place in a document, and the value there; `null` where there is none.
#[derive(Clone)]
pub struct Node<'a> {
    pub document: &'a Document,
    pub place: Place,
    pub value: &'a Value,
}

impl<'a> Node<'a> {
    pub fn root(document: &'a Document) -> Self {
        Self { document, place: Place::new(), value: &document.root }
    }

    /// The top of the spec's protocol, in a file of its own or written out in the spec.
    pub fn protocol(document: &'a Document) -> Self {
        document.protocol.as_deref().map_or_else(|| Self::root(document).get("protocol"), Self::root)
    }

    /// This node if it has a value, and else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.is_given() || !other.is_given() { self } else { other }
    }

    pub fn get(&self, key: &str) -> Self {
        let key = key.to_lowercase();
        self.child(&self.value[&key], key)
    }

    fn child(&self, value: &'a Value, step: String) -> Self {
        Self { document: self.document, place: [&self.place[..], &[step]].concat(), value }
    }

    pub fn is_given(&self) -> bool {
        !self.value.is_null()
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.document.error(&self.place, message)
    }

    pub fn blame(&self, error: Error) -> Error {
        self.document.blame(&self.place, error)
    }

    /// The entries of a table, but for the keys in `except`.
    pub fn table(&self, except: &[&str]) -> Result<Settings> {
        match self.value {
            Value::Null => Ok(Settings::new()),
            Value::Object(table) => {
                Ok(table.clone().into_iter().filter(|(key, _)| !except.contains(&&**key)).collect())
            }
            _ => Err(self.error(format!("write this as a table, under a line `[{}]`", self.place.join(".")))),
        }
    }

    /// Refuses a table with a key that is not in `known`.
    pub fn allow<S: AsRef<str>>(&self, known: &[S]) -> Result<()> {
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let Some((key, _)) = self.table(&known)?.into_iter().next() else { return Ok(()) };
        let remedy = if !self.place.is_empty() && KEYS.contains(&key.as_str()) {
            "move it above the first `[table]` line of the file".to_owned()
        } else {
            suggest(&key, known)
        };
        Err(self.get(&key).error(format!("unknown key `{key}`; {remedy}")))
    }

    /// The items of a list. One value stands for a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(index, item)| self.child(item, index.to_string())).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// A list with at least one item, and no two with the same `name`.
    pub fn list<T>(&self, read: impl Fn(&Self) -> Result<T>, name: impl Fn(&T) -> String) -> Result<Vec<T>> {
        let key = self.place.join(".");
        let mut seen = std::collections::HashSet::new();
        let mut list = Vec::new();
        for item in self.items() {
            let value = read(&item)?;
            if !seen.insert(name(&value).to_lowercase()) {
                let rename = if key == "dataset" {
                    ", or give it another name: `[data.NAME]` with `source = \"PATH\"`"
                } else {
                    ""
                };
                return Err(item.error(format!("`{key}` has `{}` twice; remove one{rename}", name(&value))));
            }
            list.push(value);
        }
        if list.is_empty() {
            return Err(self.error(format!("`{key}` needs at least one value, as in `{key} = [\"…\"]`")));
        }
        Ok(list)
    }

    /// A name or a path.
    pub fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(self.error("write a name here, in quotes")),
        }
    }

    pub fn seed(&self) -> Result<u64> {
        self.value.as_u64().ok_or_else(|| self.error("a seed is a whole number from 0 up, without quotes"))
    }

    /// The folder that a path here starts from: the spec's, or the working folder after `--set`.
    pub fn base<'p>(&self, spec_folder: &'p Path) -> &'p Path {
        if self.document.is_edited(&self.place) { Path::new(".") } else { spec_folder }
    }

    /// One of `choices`, in any letter case, if a value is given.
    pub fn choice(&self, choices: &[&'static str]) -> Result<Option<&'static str>> {
        if !self.is_given() {
            return Ok(None);
        }
        let text = self.value.as_str().map_or_else(|| self.value.to_string(), |text| text.trim().to_owned());
        match choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)) {
            Some(choice) => Ok(Some(choice)),
            None => Err(self.error(format!("unknown value `{text}`; {}", suggest(&text, choices)))),
        }
    }

    /// The value as a `T`, if one is given.
    pub fn parsed<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.read(self.value)
    }

    /// A table of the fields of `T`, beside the keys in `except`. `T` denies unknown fields.
    pub fn fields<T: DeserializeOwned>(&self, except: &[&str]) -> Result<T> {
        if let Err(Refusal::Key(_, fields)) = T::deserialize(Reader(&serde_json::json!({ "": 0 }))) {
            self.allow(&[fields, except].concat())?;
        }
        self.read(&Value::Object(self.table(except)?))
    }

    /// As [`Self::fields`], with the entries of `defaults`, which have been checked, where this table has none.
    pub fn fields_over<T: DeserializeOwned>(&self, mut defaults: Settings, except: &[&str]) -> Result<T> {
        self.fields::<T>(except)?;
        defaults.extend(self.table(except)?);
        self.read(&Value::Object(defaults))
    }

    /// Reads `value` as if it stood here.
    fn read<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        serde_path_to_error::deserialize(Reader(value)).map_err(|error| {
            let steps = error.path().iter().map(|step| match step {
                Segment::Seq { index } => index.to_string(),
                key => key.to_string(),
            });
            let place: Place = self.place.iter().cloned().chain(steps).collect();
            match error.path().iter().next() {
                Some(Segment::Map { key }) => self.document.error(&place, format!("`{key}`: {}", error.inner())),
                _ => self.document.error(&place, error.inner().to_string()),
            }
        })
    }
}
