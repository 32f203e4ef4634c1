//! The JSON Schema of a spec, put together from the structs that read one.

use serde_json::{Value, json};

use super::kinds::{self, Kind, for_toml, keys_of, one_or_list};
use super::model::{SWEEP, TUNE};
use super::protocol::WHEN;
use super::rank::RANK;
use super::recipe::{CLASSES, Treatment};
use super::written;
use crate::data::{Corruption, Split};
use crate::error::Result;
use crate::outside;
use crate::settings::{self, Settings};

/// What the schema says of itself, near its start.
pub const MARK: &str = "Written by ntd, which may replace it.";
/// The definition of the keys that a spec adds to every model's.
const TREATMENT: &str = "treatment";

/// The schema as text. Its definitions `protocol` and `paper` describe those files.
pub fn text() -> Result<String> {
    let (models, classifiers) = (kinds::models()?, kinds::classifiers()?);
    let (mut spec, mut protocol) = (of::<written::Spec>(), of::<written::Protocol>());
    let mut definitions = Settings::from_iter([(TREATMENT.into(), of::<Treatment>())]);
    for (group, kinds) in [("model", &models), ("classifier", &classifiers)] {
        let mut plain = Settings::new();
        for kind in kinds {
            let name = format!("{group}.{}", kind.name);
            let (mut keys, inherited) = if group == "model" { model(kind, &name) } else { classifier(kind, &name) };
            keys["kind"]["const"] = kind.name.into();
            definitions.insert(name, with(table(keys), "description", kind.summary.as_str()));
            plain.insert(kind.name.into(), table(inherited));
        }
        definitions.insert(group.into(), variant(group, kinds));
        // A table that is named after one kind may be a variant of another.
        let named = |kind: &Kind| json!({ "anyOf": [to(&format!("{group}.{}", kind.name)), to(group)] });
        let tables = &mut spec["properties"][group];
        tables["properties"] = Value::from_iter(kinds.iter().map(|kind| (kind.name, named(kind))));
        tables["additionalProperties"] = to(group);
        protocol["properties"][group]["properties"] = plain.into();
        protocol["properties"][group]["additionalProperties"] = false.into();
    }
    add_keys(&mut spec["properties"]["data"]["additionalProperties"], keys_of::<Split>());
    for file in [&mut spec, &mut protocol] {
        add_keys(&mut file["properties"]["corruption"], keys_of::<Corruption>());
    }
    spec["properties"]["protocol"]["anyOf"] = json!([of::<written::NameOrFalse>(), to("protocol")]);
    definitions.extend([("protocol".into(), protocol), ("paper".into(), of::<written::Paper>())]);
    spec["definitions"] = definitions.into();
    spec["$comment"] = MARK.into();
    spec["$schema"] = schemars::consts::meta_schemas::DRAFT07.into();
    Ok(format!("{spec:#}\n"))
}

/// The keys of the definition `name` for a kind of model, and those that a protocol may give it.
fn model(kind: &Kind, name: &str) -> (Settings, Settings) {
    let mut keys = kind.settings.clone();
    if let Some(rank) = keys.get_mut(RANK) {
        *rank = with(
            json!({ "anyOf": [rank, { "const": CLASSES }] }),
            "description",
            rank["description"].as_str().unwrap_or(RANK),
        );
    }
    let treatment = references(TREATMENT, &keys_of::<Treatment>());
    keys.extend(treatment.clone());
    let (is_outside, mut plain) = (outside::KINDS.contains(&kind.name), references(name, &keys));
    let lists = plain.iter().map(|(key, one)| (key.clone(), json!({ "anyOf": one_or_list(one.clone()) })));
    let lists = Value::from_iter(lists);
    keys.extend(keys_of::<written::Model>());
    // Any other key of an outside method's sweep is one of its parameters.
    if is_outside {
        return (keys, treatment);
    }
    keys[SWEEP]["properties"] = lists;
    keys[SWEEP]["additionalProperties"] = false.into();
    keys[TUNE]["allOf"] = json!([to(&format!("{name}/properties/{SWEEP}"))]);
    let case = to(&format!("protocol/properties/model/properties/{}", kind.name));
    let when = json!({ "propertyNames": { "enum": Vec::from_iter(plain.keys()) }, "additionalProperties": { "additionalProperties": case } });
    plain.insert(
        WHEN.into(),
        with(when, "description", "`when.KEY.VALUE` holds further defaults for the models whose KEY has that VALUE."),
    );
    (keys, plain)
}

/// As [`model`], for a kind of classifier.
fn classifier(kind: &Kind, name: &str) -> (Settings, Settings) {
    let keys = kind.settings.clone().into_iter().chain(keys_of::<written::Classifier>());
    (keys.collect(), references(name, &kind.settings))
}

/// A table whose `kind` says which keys it has.
fn variant(group: &str, kinds: &[Kind]) -> Value {
    let case = |kind: &Kind| {
        let is_kind = json!({ "required": ["kind"], "properties": { "kind": { "const": kind.name } } });
        json!({ "if": is_kind, "then": to(&format!("{group}.{}", kind.name)) })
    };
    json!({
        "type": "object",
        "required": ["kind"],
        "properties": { "kind": { "enum": Vec::from_iter(kinds.iter().map(|kind| kind.name)) } },
        "allOf": Vec::from_iter(kinds.iter().map(case)),
    })
}

fn of<T: schemars::JsonSchema>() -> Value {
    let mut schema = settings::schema::<T>();
    for_toml(&mut schema);
    schema.into()
}

/// A table of these `keys` and no others.
fn table(keys: Settings) -> Value {
    json!({ "type": "object", "properties": keys, "additionalProperties": false })
}

/// Completes a `table` that two structs read.
fn add_keys(table: &mut Value, keys: Settings) {
    keys.into_iter().for_each(|(key, schema)| table["properties"][key] = schema);
    table["additionalProperties"] = false.into();
}

fn with(mut schema: Value, key: &str, text: &str) -> Value {
    schema[key] = text.into();
    schema
}

fn to(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

/// For each of `keys`, a reference to it in the definition `name`.
fn references(name: &str, keys: &Settings) -> Settings {
    keys.keys().map(|key| (key.clone(), to(&format!("{name}/properties/{key}")))).collect()
}
