//! The kinds of model and classifier, each with its settings as their structs describe them.

use serde_json::{Value, json};

use crate::error::Result;
use crate::model::{Estimator, kinds};
use crate::outside;
use crate::score::classify;
use crate::settings::{self, Settings};

pub struct Kind {
    pub name: &'static str,
    pub summary: String,
    /// The JSON Schema of each setting, with its `description` and its `default`, if it has them.
    pub settings: Settings,
}

impl Kind {
    fn new(name: &'static str, schema: schemars::Schema) -> Self {
        let summary = schema.get("description").and_then(Value::as_str).unwrap_or_default().to_owned();
        Self { name, summary, settings: properties(schema) }
    }

    /// A setting that only `defaults` has, as a registered extractor's, takes any value.
    fn with_defaults(mut self, defaults: Settings) -> Self {
        for (key, default) in defaults {
            let setting = self.settings.entry(key).or_insert_with(|| json!({}));
            if !default.is_null() {
                setting["default"] = default;
            }
        }
        self
    }
}

/// Every kind of model, and last the two for an outside method.
pub fn models() -> Result<Vec<Kind>> {
    let built_in = kinds::summaries().map(|(name, summary)| {
        let plain = Estimator::new(name, &Settings::new())?;
        let settings = properties(plain.schema()).into_iter().chain(keys_of::<kinds::Common>()).collect();
        Ok(Kind { name, summary: summary.to_owned(), settings }.with_defaults(plain.settings()))
    });
    built_in.chain(outside::KINDS.map(|name| Ok(Kind::new(name, outside::schema(name))))).collect()
}

pub fn classifiers() -> Result<Vec<Kind>> {
    let kind = |name| {
        let plain = classify::build(name, &Settings::new())?;
        Ok(Kind::new(name, plain.schema()).with_defaults(plain.settings()))
    };
    classify::kinds().map(kind).collect()
}

/// The JSON Schema of each key of `T`.
pub fn keys_of<T: schemars::JsonSchema>() -> Settings {
    properties(settings::schema::<T>())
}

fn properties(mut schema: schemars::Schema) -> Settings {
    for_toml(&mut schema);
    schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

/// Makes `schema` say what a TOML file may hold: never null, and one value for a list of one.
pub fn for_toml(schema: &mut schemars::Schema) {
    schemars::transform::transform_subschemas(&mut for_toml, schema);
    let Some(rules) = schema.as_object_mut() else { return };
    // These name Rust's types, and no validator knows them.
    rules.remove("format");
    if let Some(Value::String(text)) = rules.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    if rules
        .get("default")
        .is_some_and(|value| value.is_object() || [json!(null), json!(""), json!([])].contains(value))
    {
        rules.remove("default");
    }
    for (key, null) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))] {
        if let Some(Value::Array(choices)) = rules.get_mut(key) {
            choices.retain(|choice| *choice != null);
        }
    }
    if let Some([only]) = rules.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        rules.insert("type".into(), only.clone());
    }
    if let Some([Value::Object(only)]) = rules.get("anyOf").and_then(Value::as_array).cloned().as_deref() {
        rules.remove("anyOf");
        only.iter().for_each(|(key, rule)| _ = rules.entry(key).or_insert_with(|| rule.clone()));
    }
    for key in rules.get("required").and_then(Value::as_array).cloned().iter().flatten().filter_map(Value::as_str) {
        rules.get_mut("properties").and_then(|keys| keys.get_mut(key)?.as_object_mut()?.remove("default"));
    }
    if !rules.contains_key("minItems")
        && let Some(item) = rules.remove("items")
    {
        rules.remove("type");
        rules.insert("anyOf".into(), one_or_list(item));
    }
}

/// The alternatives for a list of `item`.
pub fn one_or_list(item: Value) -> Value {
    json!([item, { "type": "array", "items": item }])
}

/// The words that a `setting` takes.
pub fn choices(setting: &Value) -> Vec<&str> {
    let listed = |key| setting[key].as_array().into_iter().flatten();
    let own = listed("enum").chain([&setting["const"]]).filter_map(Value::as_str);
    own.chain(listed("oneOf").chain(listed("anyOf")).flat_map(choices)).collect()
}
