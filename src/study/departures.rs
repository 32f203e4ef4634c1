//! Where a spec differs from the paper's, in sentences.

use std::collections::BTreeSet;

use serde_json::Value;

/// Compares two resolved specs. The order of a list, and how the table is printed, change no result.
pub fn departures(ours: &Value, papers: &Value) -> Vec<String> {
    let mut sentences = Vec::new();
    for key in ["task", "error"] {
        sentences.extend(difference(key, &ours[key], &papers[key]));
    }
    for list in ["dataset", "noise", "models", "classifiers", "seeds"] {
        sentences.extend(list_departures(list, &ours[list], &papers[list]));
    }
    for group in ["data", "model", "classifier"] {
        for (name, our) in ours[group].as_object().into_iter().flatten() {
            let Some(paper) = papers[group].get(name) else { continue };
            let keys: BTreeSet<&String> =
                [our, paper].iter().filter_map(|table| table.as_object()).flat_map(|table| table.keys()).collect();
            for key in keys {
                let place = format!("{group}.{name}.{key}");
                if key == "noise" {
                    // Said above, unless this dataset has a list of its own.
                    if our[key] != ours[key] {
                        sentences.extend(list_departures(&place, &our[key], &paper[key]));
                    }
                } else {
                    sentences.extend(difference(&place, &our[key], &paper[key]));
                }
            }
        }
    }
    sentences
}

fn difference(name: &str, ours: &Value, papers: &Value) -> Option<String> {
    (ours != papers).then(|| format!("{name} is {}; the paper's spec has {}.", text(ours), text(papers)))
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
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
