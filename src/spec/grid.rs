//! `[model.X.sweep]` and `[model.X.tune]`: lists of values for settings, and their combinations.

use itertools::Itertools;
use serde_json::Value;

use super::node::Node;
use super::recipe::PARAMETERS;
use crate::error::Result;
use crate::settings::Settings;

/// The most combinations of one table.
const MAX_POINTS: usize = 1000;

/// Each setting's values, by its key.
pub struct Grid(pub Vec<(String, Vec<Value>)>);

impl Grid {
    pub fn read(given: Option<&Settings>, node: &Node) -> Result<Self> {
        let Some(given) = given else { return Ok(Self(Vec::new())) };
        // An outside method's parameters may be written with or without their table's name.
        let parameters = node.get(PARAMETERS);
        let own = given.keys().filter(|key| *key != PARAMETERS).map(|key| (key.clone(), node.get(key)));
        let mut axes = Vec::new();
        for (key, list) in own.chain(parameters.table(&[])?.keys().map(|key| (key.clone(), parameters.get(key)))) {
            axes.push((key, list.list(&list.parsed::<Vec<Value>>()?, |value, _| Ok(value.clone()), text)?));
        }
        if axes.is_empty() {
            return Err(node.error("name a setting and its values here, as in `rank = [10, 20]`"));
        }
        let points = axes.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul);
        if points > MAX_POINTS {
            return Err(
                node.error(format!("{points} combinations are over the limit of {MAX_POINTS}; list fewer values"))
            );
        }
        Ok(Self(axes))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(own, _)| own == key)
    }

    /// Every combination, the last key changing fastest. An empty grid has one, which sets nothing.
    pub fn points(&self) -> Vec<Settings> {
        let axes = self.0.iter().map(|(key, values)| values.iter().map(move |value| (key.clone(), value.clone())));
        axes.multi_cartesian_product().map(Settings::from_iter).collect()
    }
}

/// A combination as names and `runs.csv` show it: `rank=4x4`, with `separator` between settings.
pub fn point_text(point: &Settings, separator: &str) -> String {
    point.iter().map(|(key, value)| format!("{key}={}", text(value))).join(separator)
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).join("x"),
        other => other.to_string(),
    }
}
