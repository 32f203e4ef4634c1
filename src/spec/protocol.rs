//! A spec's protocol: a file of defaults for its models, classifiers, noise, loading and split.

use std::path::Path;

use serde_json::Value;

use super::data;
use super::document::{Document, read_text, setting_value};
use super::node::Node;
use super::recipe::{Recipe, Treatment};
use crate::builtin::PROTOCOLS;
use crate::data::{Load, Split};
use crate::error::{Error, Result, suggest};
use crate::model::kinds;
use crate::outside;
use crate::score::classify;
use crate::settings::{self, Settings};

pub const KEY: &str = "protocol";
/// In a model's entry, `when.KEY.VALUE` holds further defaults for the models whose setting KEY has that VALUE.
const WHEN: &str = "when";
const KEYS: [&str; 6] = ["name", "model", "classifier", "corruption", "load", "split"];

/// The file that `node` names. It names none if it is left out, `false`, or the protocol itself as a table.
pub fn find(node: &Node, folder: &Path) -> Result<Option<Document>> {
    if !node.is_given() || node.value == false || node.value.is_object() {
        return Ok(None);
    }
    let (typed, base) = (node.text()?, node.base(folder));
    let is_path = typed.contains(['/', '\\']) || typed.to_lowercase().ends_with(".toml");
    let name = typed.to_lowercase();
    let files = [format!("{typed}.toml"), format!("{name}.toml")];
    let folders = [folder.join("configs/protocols"), folder.join("protocols"), "configs/protocols".into()];
    let path = match is_path {
        true => Some(crate::paths::follow(base, &typed)),
        false => itertools::iproduct!(&folders, &files).map(|(at, file)| at.join(file)).find(|path| path.is_file()),
    };
    match path {
        Some(path) => {
            let text = read_text(&path, "a protocol").map_err(|error| node.blame(error))?;
            Document::parse(&path.to_string_lossy(), &text).map(Some)
        }
        None => built_in(&name)?.map(Some).ok_or_else(|| {
            let remedy = suggest(&name, PROTOCOLS.names());
            node.error(format!(
                "unknown protocol `{typed}`; {remedy}\nfor a file of your own, write its path, as in \"{typed}.toml\""
            ))
        }),
    }
}

pub fn built_in(name: &str) -> Result<Option<Document>> {
    PROTOCOLS.find(name).map(|(name, text)| Document::parse(&format!("{name} (built in)"), text)).transpose()
}

/// Checks every entry on its own, whether the spec uses it or not.
pub fn check(protocol: &Node) -> Result<()> {
    if !protocol.value.is_object() {
        return Ok(());
    }
    protocol.allow(&KEYS)?;
    protocol.get("name").parsed::<String>()?;
    for (kind, entry) in entries(&protocol.get("model"), kinds::names().chain(outside::KINDS.iter().copied()))? {
        if outside::KINDS.contains(&kind) {
            entry.allow(&Vec::from_iter(settings::resolved(&Treatment::default()).keys()))?;
            settings::parse::<Treatment>(&entry.table(&[])?).map_err(|error| entry.blame(error))?;
        } else {
            let plain = entry.table(&[WHEN])?;
            Recipe::new(kind, &plain, Path::new(".")).map_err(|error| entry.blame(error))?;
            for (key, value, case) in cases(&entry)? {
                let mut all = plain.clone();
                all.extend(case.table(&[])?.into_iter().chain([(key, value)]));
                Recipe::new(kind, &all, Path::new(".")).map_err(|error| case.blame(error))?;
            }
        }
    }
    for (kind, entry) in entries(&protocol.get("classifier"), classify::kinds())? {
        classify::build(kind, &entry.table(&[])?).map_err(|error| entry.blame(error))?;
    }
    data::check_corruption(&protocol.get("corruption"))?;
    let (load, split) = (protocol.get("load"), protocol.get("split"));
    load.fields::<Load>(&[])?.check().map_err(|error| load.blame(error))?;
    match split.fields::<Split>(&[])?.file {
        Some(_) => {
            Err(split.blame(Error::setting("file", "lists of indices belong to one dataset; give them in the spec")))
        }
        None => Ok(()),
    }
}

/// The defaults that a model's `entry` holds for a model with these `own` settings.
pub fn defaults(entry: &Node, own: &Settings) -> Result<Settings> {
    let mut defaults = entry.table(&[WHEN])?;
    let spelt = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    for (key, value, case) in cases(entry)? {
        if own.get(&key).or(entry.value.get(&key)).is_some_and(|has| spelt(has) == spelt(&value)) {
            defaults.extend(case.table(&[])?);
        }
    }
    Ok(defaults)
}

/// Each `when.KEY.VALUE` of `entry`: the key, the value and the table.
fn cases<'a>(entry: &Node<'a>) -> Result<Vec<(String, Value, Node<'a>)>> {
    let mut cases = Vec::new();
    for key in entry.get(WHEN).table(&[])?.keys() {
        let values = entry.get(WHEN).get(key);
        cases.extend(values.table(&[])?.keys().map(|value| (key.clone(), setting_value(value), values.get(value))));
    }
    Ok(cases)
}

/// The tables under `group`, each of which must be named after one of `kinds`.
fn entries<'a>(group: &Node<'a>, kinds: impl Iterator<Item = &'static str>) -> Result<Vec<(&'static str, Node<'a>)>> {
    let kinds = Vec::from_iter(kinds);
    group.allow(&kinds)?;
    let entries = Vec::from_iter(kinds.iter().map(|kind| (*kind, group.get(kind))).filter(|(_, node)| node.is_given()));
    for (_, entry) in &entries {
        if let Some(node) = ["kind", "sweep", "tune"].map(|key| entry.get(key)).into_iter().find(Node::is_given) {
            return Err(
                node.error("a protocol holds plain settings by kind; write variants, sweeps and tuning in the spec")
            );
        }
    }
    Ok(entries)
}

/// What the protocol of the spec in `document` holds, with its name; empty where it has none.
pub fn content(document: &Document) -> Settings {
    let mut protocol = Node::protocol(document).value.as_object().cloned().unwrap_or_default();
    if let Value::String(typed) = &document.root[KEY] {
        let file = Path::new(typed.trim()).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        protocol.entry("name").or_insert_with(|| file.trim_end_matches(".toml").into());
    }
    protocol
}
