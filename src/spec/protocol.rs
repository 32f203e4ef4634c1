//! A spec's protocol: a file of defaults for its models, classifiers, noise, loading and split.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::data;
use super::document::{Document, read_text, setting_value};
use super::node::Node;
use super::recipe::{Recipe, Treatment};
use super::written::{self, Name, NameOrFalse, Protocol};
use crate::builtin::PROTOCOLS;
use crate::error::{Error, Result, suggest};
use crate::model::{Estimator, kinds};
use crate::outside;
use crate::score::classify;
use crate::settings::{self, Settings};

pub const KEY: &str = "protocol";
/// In a model's entry, `when.KEY.VALUE` holds further defaults for the models whose setting KEY has that VALUE.
pub const WHEN: &str = "when";

/// The file that `given` names. It names none if it is left out, `false`, or the protocol itself as a table.
pub fn find(given: &Value, node: &Node, folder: &Path) -> Result<Option<Document>> {
    if given.is_null() || given.is_object() {
        return Ok(None);
    }
    let NameOrFalse(Some(Name(typed))) = node.parsed()? else { return Ok(None) };
    let base = node.base(folder);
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
pub fn read(node: &Node) -> Result<Protocol> {
    if !node.value.is_object() {
        return Ok(Protocol::default());
    }
    let protocol: Protocol = node.parsed()?;
    for (kind, entry) in entries(&protocol.model, &node.get("model"), kinds::names().chain(outside::KINDS))? {
        if outside::KINDS.contains(&kind) {
            entry.allow(settings::keys::<Treatment>())?;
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
    for (kind, entry) in entries(&protocol.classifier, &node.get("classifier"), classify::kinds())? {
        classify::build(kind, &entry.table(&[])?).map_err(|error| entry.blame(error))?;
    }
    data::read_corruption(&node.get("corruption"), Settings::new())?;
    protocol.load.check().map_err(|error| node.get("load").blame(error))?;
    if protocol.split.file.is_some() {
        let cause = "lists of indices belong to one dataset; give them in the spec";
        return Err(node.get("split").blame(Error::setting("file", cause)));
    }
    Ok(protocol)
}

/// The defaults that a model's `entry` holds for a model of this `kind` with these `own` settings.
pub fn defaults(entry: &Node, kind: &str, own: &Settings) -> Result<Settings> {
    let mut defaults = entry.table(&[WHEN])?;
    let usual = Estimator::new(kind, &Settings::new()).map(|plain| plain.settings()).unwrap_or_default();
    let spelt = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    for (key, value, case) in cases(entry)? {
        if own.get(&key).or(entry.value.get(&key)).or(usual.get(&key)).is_some_and(|has| spelt(has) == spelt(&value)) {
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
fn entries<'a>(
    tables: &BTreeMap<String, Settings>,
    group: &Node<'a>,
    kinds: impl Iterator<Item = &'static str>,
) -> Result<Vec<(&'static str, Node<'a>)>> {
    let kinds = Vec::from_iter(kinds);
    group.allow(&kinds)?;
    let entries =
        Vec::from_iter(kinds.into_iter().filter(|kind| tables.contains_key(*kind)).map(|kind| (kind, group.get(kind))));
    for (_, entry) in &entries {
        if let Some(node) = settings::keys::<written::Model>().iter().map(|key| entry.get(key)).find(Node::is_given) {
            return Err(
                node.error("a protocol holds plain settings by kind; write variants, sweeps and tuning in the spec")
            );
        }
    }
    Ok(entries)
}

/// What the manifest calls the `protocol` that a spec gives as `given`.
pub fn name(protocol: &Protocol, given: &Value) -> Option<String> {
    protocol.name.clone().or_else(|| {
        let file = Path::new(given.as_str()?.trim()).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Some(file.trim_end_matches(".toml").to_owned())
    })
}
