//! Named settings of a model or classifier, free of any file format.

mod reader;

pub use reader::{Reader, Refusal};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::error::{Error, Result, suggest};

/// Settings by name, sorted by key.
pub type Settings = serde_json::Map<String, Value>;

/// Reads `given` into `T`, a `#[serde(default)]` struct that serialises every field.
/// Keys are applied one at a time, so that an error names the one at fault.
pub fn parse<T: Default + Serialize + DeserializeOwned>(given: &Settings) -> Result<T> {
    let mut parsed = T::default();
    apply(resolved(&parsed), given, &mut |all| T::deserialize(Reader(all)).map(|read| parsed = read))?;
    Ok(parsed)
}

/// Sets each of `given` in `all`, and has `read` take the result.
fn apply(mut all: Settings, given: &Settings, read: &mut dyn FnMut(&Value) -> Result<(), Refusal>) -> Result<()> {
    for (key, value) in given {
        if !all.contains_key(key) {
            return Err(Error::setting(key, format!("unknown setting; {}", suggest(key, all.keys()))));
        }
        let mut with = |value: Value| {
            all.insert(key.clone(), value);
            read(&Value::Object(all.clone()))
        };
        // The choices of a flattened struct do not pass the reader, which takes them in any letter case.
        match with(value.clone()) {
            Err(Refusal::Choice(typed, _)) if value.is_string() => with(typed.trim().to_lowercase().into()),
            other => other,
        }
        .map_err(|refusal| Error::setting(key, refusal.to_string()))?;
    }
    Ok(())
}

/// What has settings. A struct that is its own settings has this already.
pub trait Configured {
    /// Every setting, defaults included.
    fn settings(&self) -> Settings;

    /// What each setting means, and the values that it takes.
    fn schema(&self) -> Schema;
}

impl<T: Serialize + JsonSchema> Configured for T {
    fn settings(&self) -> Settings {
        resolved(self)
    }

    fn schema(&self) -> Schema {
        schema::<T>()
    }
}

/// Every field of a settings struct, defaults included. An unset option is `null`.
pub fn resolved(settings: &impl Serialize) -> Settings {
    match serde_json::to_value(settings) {
        Ok(Value::Object(fields)) => fields,
        _ => Settings::new(),
    }
}

/// The keys of `T`, a struct that flattens no other.
pub fn keys<T: DeserializeOwned>() -> &'static [&'static str] {
    match T::deserialize(Reader(&Value::Null)) {
        Err(Refusal::Table(keys)) => keys,
        _ => &[],
    }
}

/// The JSON Schema of a settings struct, with its fields' comments as their descriptions. It holds no references.
pub fn schema<T: JsonSchema>() -> Schema {
    T::json_schema(&mut SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator())
}

/// For `#[schemars(transform)]` on a choice that has a second `name`, which schemars does not take from serde.
pub fn also_called(name: &'static str) -> impl FnMut(&mut Schema) {
    move |choice| {
        let own = choice.remove("const");
        choice.insert("enum".into(), own.into_iter().chain([name.into()]).collect());
    }
}

/// Refuses `key` unless `holds`; `wanted` completes the sentence "must be …".
pub fn require(holds: bool, key: &str, wanted: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(key, format!("must be {wanted}"))) }
}
