//! Reading typed values out of a [`Document`], each refusal pointing at its place.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::document::{Document, Place};
use super::written;
use crate::error::{Error, Result, suggest};
use crate::settings::{self, Reader, Refusal, Settings};

/// A spec that is being checked.
pub struct Context<'a> {
    pub root: Node<'a>,
    pub spec: &'a written::Spec,
    /// Empty where the spec has none.
    pub protocol: &'a written::Protocol,
    /// Where its paths start.
    pub folder: &'a Path,
}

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
            _ => Err(self.error(not_a_table(&self.place))),
        }
    }

    /// Refuses a table with a key that is not in `known`.
    pub fn allow(&self, known: &[&str]) -> Result<()> {
        let Some((key, _)) = self.table(known)?.into_iter().next() else { return Ok(()) };
        let node = self.get(&key);
        Err(node.error(unknown_key(&node.place, &key, known)))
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

    /// The list's item at `index`; or the list itself, where it is a default or one value.
    pub fn item(&self, index: usize) -> Self {
        self.value.get(index).map_or_else(|| self.clone(), |item| self.child(item, index.to_string()))
    }

    /// What `read` makes of each of this list's `values`. It needs at least one, and no two with the same `name`.
    pub fn list<V, T>(
        &self,
        values: &[V],
        read: impl Fn(&V, &Self) -> Result<T>,
        name: impl Fn(&T) -> String,
    ) -> Result<Vec<T>> {
        let key = self.place.join(".");
        let mut seen = std::collections::HashSet::new();
        let mut list = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let item = self.item(index);
            let value = read(value, &item)?;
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

    /// The folder that a path here starts from: the spec's, or the working folder after `--set`.
    pub fn base<'p>(&self, spec_folder: &'p Path) -> &'p Path {
        if self.document.is_edited(&self.place) { Path::new(".") } else { spec_folder }
    }

    /// The value as a `T`.
    pub fn parsed<T: DeserializeOwned>(&self) -> Result<T> {
        self.read(self.value)
    }

    /// A table of the fields of `T`, beside the keys in `except`, and over `defaults`, which have been checked.
    pub fn fields<T: DeserializeOwned>(&self, except: &[&str], mut defaults: Settings) -> Result<T> {
        self.allow(&[settings::keys::<T>(), except].concat())?;
        defaults.extend(self.table(except)?);
        self.read(&Value::Object(defaults))
    }

    /// Reads `value` as if it stood here.
    fn read<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        serde_path_to_error::deserialize(Reader(value)).map_err(|error| self.refusal(error))
    }

    fn refusal(&self, error: serde_path_to_error::Error<Refusal>) -> Error {
        let (mut place, mut label) = (self.place.clone(), String::new());
        for step in error.path() {
            match step {
                Segment::Seq { index } => place.push(index.to_string()),
                key => {
                    place.push(key.to_string());
                    label = format!("`{key}`: ");
                }
            }
        }
        let message = match error.inner() {
            Refusal::Key(key, known) => unknown_key(&place, key, known),
            Refusal::Table(_) => not_a_table(&place),
            refusal @ (Refusal::Choice(..) | Refusal::Type { .. } | Refusal::Other(_)) => format!("{label}{refusal}"),
        };
        self.document.error(&place, message)
    }
}

/// The refusal of `key`, in which `place` ends.
fn unknown_key(place: &[String], key: &str, known: &[&str]) -> String {
    let remedy = if place.len() > 1 && settings::keys::<written::Spec>().contains(&key) {
        "move it above the first `[table]` line of the file".to_owned()
    } else {
        suggest(key, known)
    };
    format!("unknown key `{key}`; {remedy}")
}

fn not_a_table(place: &[String]) -> String {
    let table = match Vec::from_iter(place.iter().map(String::as_str))[..] {
        ["data"] => return "did you mean `dataset`?".to_owned(),
        [group @ ("model" | "classifier")] => return format!("did you mean `{group}s`?"),
        ["claim", _] => "[claim]".to_owned(),
        ["claim", _, key] => format!("claim.{key}"),
        _ => place.join("."),
    };
    format!("write this as a table, under a line `[{table}]`")
}
