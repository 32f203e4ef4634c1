//! A spec's TOML as plain values, with `--set` applied, and errors that point back into the text.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::hints;
use crate::error::{Error, Result};
use crate::settings::Settings;

/// Brackets that are nested deeper than this in a `--set` are taken as text.
const MAX_DEPTH: usize = 8;
const MAX_BYTES: u64 = 1_000_000;

/// The keys that lead to a value, in lower case. An item of a list is named by its index.
pub type Place = Vec<String>;

/// The place that `keys` lead to.
pub fn place(keys: &[&str]) -> Place {
    keys.iter().map(|key| key.to_lowercase()).collect()
}

pub struct Document {
    /// What messages call the file.
    pub origin: String,
    pub text: String,
    /// Each `--set`: where it wrote, and how it was typed.
    edits: Vec<(Place, String)>,
    /// Every key is in lower case.
    pub root: Value,
    /// The protocol's file, if the spec names one.
    pub protocol: Option<Box<Document>>,
}

impl Document {
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let table: toml::Table = toml::from_str(&text).map_err(|error| {
            let number = text.as_bytes()[..error.span().map_or(0, |span| span.start)]
                .iter()
                .filter(|byte| **byte == b'\n')
                .count();
            let hint = text.lines().nth(number).and_then(hints::for_syntax);
            let message = format!(
                "this is not valid TOML: {}",
                Vec::from_iter([error.message()].into_iter().chain(hint)).join("\n")
            );
            annotated(origin, &text, error.span(), &message)
        })?;
        let mut document =
            Self { origin: origin.to_owned(), text, edits: Vec::new(), root: Value::Null, protocol: None };
        document.root = document.plain(toml::Value::Table(table), &[])?;
        Ok(document)
    }

    /// Applies one `KEY=VALUE`.
    pub fn set(&mut self, edit: &str) -> Result<()> {
        let parts =
            edit.split_once('=').and_then(|(key, value)| Some((dotted_key(key)?, typed_value(value.trim(), 0))));
        let Some((place, value)) = parts else {
            return Err(Error::Input(format!("--set {edit}: write KEY=VALUE, as in `--set model.linf.rank=10,10`")));
        };
        self.edits.push((place.clone(), format!("--set {}", crate::text::printable(edit))));
        let value = self.plain(value, &place)?;
        let mut slot = &mut self.root;
        for key in &place {
            let Value::Object(table) = slot else {
                return Err(self.error(&place, format!("`{key}` is not a key of a table; set the whole value")));
            };
            slot = table.entry(key).or_insert_with(|| Value::Object(Settings::new()));
        }
        *slot = value;
        Ok(())
    }

    /// Each `KEY=VALUE` that was applied, as it was typed.
    pub fn edits(&self) -> impl Iterator<Item = &str> {
        self.edits.iter().map(|(_, typed)| &typed["--set ".len()..])
    }

    /// Whether the value at `place` comes from the command line.
    pub fn is_edited(&self, place: &[String]) -> bool {
        self.edits.iter().any(|(edited, _)| place.starts_with(edited))
    }

    /// An error that shows the line at `place`, or the `--set` that wrote there.
    pub fn error(&self, place: &[String], message: impl AsRef<str>) -> Error {
        let (span, depth) = self.locate(place);
        let mut edits = self.edits.iter().rev();
        let made = |edited: &Place| depth < place.len() && edited.starts_with(place);
        match edits.find(|(edited, _)| place.starts_with(edited) || made(edited)) {
            Some((_, typed)) => annotated("command line", typed, Some("--set ".len()..typed.len()), message.as_ref()),
            None => annotated(&self.origin, &self.text, span, message.as_ref()),
        }
    }

    /// Points `error` at `place`, or at the setting that the error names: under `place`, or where that inherits it from.
    pub fn blame(&self, place: &[String], error: Error) -> Error {
        let Error::Setting { key, .. } = &error else { return self.error(place, error.to_string()) };
        let key = key.to_lowercase();
        let own = [place, std::slice::from_ref(&key)].concat();
        let overridden = key == "rank" && self.is_edited(std::slice::from_ref(&key)) && !self.is_edited(&own);
        let inherited = self.inherited(place, &key).filter(|_| overridden || !self.has(&own));
        let (document, place) = inherited.unwrap_or((self, own));
        document.error(&place, error.to_string())
    }

    /// Where the table or the list's item at `place` gets `key` from, if it does not give it.
    fn inherited(&self, table: &[String], key: &str) -> Option<(&Self, Place)> {
        let entry = |group: &str, name: &str| {
            let kind = self.root[group][name.trim().to_lowercase()]["kind"].as_str().unwrap_or(name);
            place(&[group, kind.trim(), key])
        };
        let item = |list: &str, rest: &[&str]| match rest {
            [index] => self.root[list][index.parse::<usize>().ok()?].as_str(),
            _ => self.root[list].as_str(),
        };
        let (shared, entry) = match Vec::from_iter(table.iter().map(String::as_str))[..] {
            ["model", name] => ((key == "rank").then(|| place(&[key])), entry("model", name)),
            ["models", ref rest @ ..] => {
                ((key == "rank").then(|| place(&[key])), entry("model", item("models", rest)?))
            }
            ["classifier", name] => (None, entry("classifier", name)),
            ["classifiers", ref rest @ ..] => (None, entry("classifier", item("classifiers", rest)?)),
            ["split"] | ["data", _] | ["dataset", ..] => (Some(place(&["split", key])), place(&["split", key])),
            _ => return None,
        };
        let protocol = match self.protocol.as_deref() {
            Some(file) => (file, entry),
            None => (self, [place(&["protocol"]), entry].concat()),
        };
        shared.map(|place| (self, place)).into_iter().chain([protocol]).find(|(document, place)| document.has(place))
    }

    /// Whether the file or the command line gives a value at `place`.
    pub fn has(&self, place: &[String]) -> bool {
        place.iter().try_fold(&self.root, |value, key| value.get(key)).is_some()
    }

    /// The text of as much of `place` as the file has, and how many keys deep that is.
    fn locate(&self, place: &[String]) -> (Option<Range<usize>>, usize) {
        let Ok(root) = DeTable::parse(&self.text) else { return (None, 0) };
        let root = DeValue::Table(root.into_inner());
        let (mut value, mut span) = (&root, None);
        for (depth, step) in place.iter().enumerate() {
            let found = match value {
                DeValue::Table(table) => {
                    table.iter().find(|(key, _)| key.get_ref().to_lowercase() == *step).map(|(key, value)| {
                        let end = if value.get_ref().is_table() { key.span().end } else { value.span().end };
                        (key.span().start..end, value)
                    })
                }
                DeValue::Array(items) => {
                    step.parse().ok().and_then(|index: usize| items.get(index)).map(|item| (item.span(), item))
                }
                _ => None,
            };
            match found {
                Some((inner_span, inner)) => (span, value) = (Some(inner_span), inner.get_ref()),
                None => return (span, depth),
            }
        }
        (span, place.len())
    }

    fn plain(&self, value: toml::Value, place: &[String]) -> Result<Value> {
        let under = |step: &str| [place, &[step.to_owned()]].concat();
        Ok(match value {
            // A program's arguments may hold anything; all else can end up in a table or on the terminal.
            toml::Value::String(text) if has_control(&text) && !place.iter().any(|key| key == "command") => {
                return Err(self.error(place, "this text holds a control character; remove it"));
            }
            toml::Value::Table(entries) if entries.keys().any(|key| has_control(key)) => {
                return Err(self.error(place, "a key here holds a control character; remove it"));
            }
            toml::Value::String(text) => crate::paths::expand_home(&text).into(),
            toml::Value::Integer(number) => number.into(),
            toml::Value::Boolean(flag) => flag.into(),
            toml::Value::Datetime(date) => date.to_string().into(),
            toml::Value::Float(number) if number.is_finite() => number.into(),
            toml::Value::Float(_) => return Err(self.error(place, "write a finite number")),
            toml::Value::Array(items) => {
                let items = items.into_iter().enumerate();
                items.map(|(index, item)| self.plain(item, &under(&index.to_string()))).collect::<Result<_>>()?
            }
            toml::Value::Table(entries) => {
                let mut table = Settings::new();
                for (key, value) in entries {
                    let key = key.to_lowercase();
                    if table.insert(key.clone(), self.plain(value, &under(&key))?).is_some() {
                        let message = format!("`{key}` is given twice, in different letter cases; write it one way");
                        return Err(self.error(&under(&key), message));
                    }
                }
                Value::Object(table)
            }
        })
    }
}

/// The text of a file that is to hold `what`, such as "a spec".
pub fn read_text(path: &Path, what: &str) -> Result<String> {
    let shown = path.display();
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(Error::Input(format!(
            "{shown}: {what} is a TOML file of at most {} MB; to study a file of images, `ntd init` writes a spec",
            MAX_BYTES / 1_000_000
        )));
    }
    std::fs::read_to_string(path)
        .map_err(|error| Error::Input(format!("{shown}: {error}; {what} is a readable TOML file, saved as UTF-8")))
}

/// Other than those that lay text out.
fn has_control(text: &str) -> bool {
    text.chars().any(|letter| letter.is_control() && !['\t', '\r', '\n'].contains(&letter))
}

fn annotated(origin: &str, text: &str, span: Option<Range<usize>>, message: &str) -> Error {
    let Some(span) = span else { return Error::Input(format!("{origin}: {message}")) };
    let snippet = Snippet::source(text).path(origin).annotation(AnnotationKind::Primary.span(span));
    Error::Input(Renderer::plain().render(&[Level::ERROR.no_name().primary_title(message).element(snippet)]))
}

/// The parts of a TOML key such as `table.labels."sp-2.5"`.
fn dotted_key(key: &str) -> Option<Place> {
    let mut value = toml::Value::Table(toml::from_str(&format!("{key} = 0")).ok()?);
    let mut place = Place::new();
    while let toml::Value::Table(table) = value {
        let (key, inner) = table.into_iter().next()?;
        place.push(key.to_lowercase());
        value = inner;
    }
    Some(place)
}

/// The value of a `--set KEY=VALUE` that changes no spec.
pub fn setting_value(text: &str) -> Value {
    serde_json::json!(typed_value(text.trim(), 0))
}

/// A value as typed in a shell: TOML, but quotes and a list's brackets may be left out.
fn typed_value(text: &str, depth: usize) -> toml::Value {
    text.parse().unwrap_or_else(|_| {
        let listed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match listed.or(text.contains(',').then_some(text)).filter(|_| depth < MAX_DEPTH) {
            Some(items) => {
                toml::Value::Array(items.split(',').map(|item| typed_value(item.trim(), depth + 1)).collect())
            }
            None => text.into(),
        }
    })
}
