//! Where a spec differs from the paper's, in sentences.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Published, Spec};
use crate::error::Result;

impl Spec {
    /// Its departures from the spec of its built-in published table.
    pub fn departures(&self) -> Result<Vec<String>> {
        let Some(Published::BuiltIn(name)) = self.published else { return Ok(Vec::new()) };
        Ok(departures(&json!(self.outline()?), &json!(Self::shipped(name, &[])?.outline()?)))
    }
}

/// Compares two resolved specs. The order of a list, and how the table is printed, change no result.
fn departures(ours: &Value, papers: &Value) -> Vec<String> {
    let mut sentences = Vec::new();
    for key in ["task", "error"] {
        sentences.extend(differences(key, &ours[key], &papers[key]));
    }
    for list in ["dataset", "noise", "models", "classifiers", "seeds"] {
        sentences.extend(list_departures(list, &ours[list], &papers[list]));
    }
    for group in ["data", "model", "classifier"] {
        for (name, our) in ours[group].as_object().into_iter().flatten() {
            // A variant of a dataset is compared with its source.
            let Some(paper) =
                [name, our["source"].as_str().unwrap_or(name)].iter().find_map(|name| papers[group].get(name))
            else {
                continue;
            };
            let place = format!("{group}.{name}");
            // Said above, unless this dataset has a list of its own.
            if group == "data" && our["noise"] != ours["noise"] {
                sentences.extend(list_departures(&format!("{place}.noise"), &our["noise"], &paper["noise"]));
            }
            sentences.extend(differences(&place, our, paper));
        }
    }
    sentences
}

/// Tables are compared key by key, but for their `noise`.
fn differences(name: &str, ours: &Value, papers: &Value) -> Vec<String> {
    let keys: BTreeSet<&String> =
        [ours, papers].iter().filter_map(|table| table.as_object()).flat_map(|table| table.keys()).collect();
    if keys.is_empty() && ours != papers {
        return vec![format!("{name} is {}; the paper's spec has {}.", text(ours), text(papers))];
    }
    // Beside a given rank, the share from which one is estimated has no say.
    let keys = keys.into_iter().filter(|key| *key != "noise" && (*key != "energy" || ours["rank"].is_null()));
    keys.flat_map(|key| differences(&format!("{name}.{key}"), &ours[key], &papers[key])).collect()
}

fn list_departures(name: &str, ours: &Value, papers: &Value) -> Vec<String> {
    let items = |list: &Value| list.as_array().into_iter().flatten().map(text).collect::<Vec<_>>();
    let (ours, papers) = (items(ours), items(papers));
    let mut sentences = Vec::new();
    for (verb, these, those) in [("adds", &ours, &papers), ("leaves out", &papers, &ours)] {
        let differing: Vec<&str> = these.iter().filter(|item| !those.contains(item)).map(String::as_str).collect();
        if !differing.is_empty() {
            sentences.push(format!("The list `{name}` {verb} {}.", differing.join(", ")));
        }
    }
    sentences
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "the default".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
