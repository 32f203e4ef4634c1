//! The manual's tables of settings, against the structs.
//!
//! Such a table follows a line `<!-- settings: NAME … -->`, which names the kinds or the tables of a spec that it is about.
//! A column `Kinds` narrows a row down to some of them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::kinds::{self, keys_of};
use super::{Treatment, schema, setting_value, written};
use crate::model::kinds::Common;
use crate::settings::{Settings, keys};

/// The schema of each setting, by what the manual calls their owner.
fn owners() -> BTreeMap<&'static str, Settings> {
    let schema: Value = serde_json::from_str(&schema::text().unwrap()).unwrap();
    let at = |place: &str| schema.pointer(&format!("{place}/properties")).expect(place).as_object().unwrap().clone();
    let mut models = kinds::models().unwrap();
    let mut common = Settings::new();
    for model in &mut models {
        common.extend(keys::<Common>().iter().filter_map(|key| model.settings.remove_entry(*key)));
    }
    let tables = [
        ("spec", at("")),
        ("load", at("/properties/load")),
        ("split", at("/properties/split")),
        ("corruption", at("/properties/corruption")),
        ("table", at("/properties/table")),
        ("record", at("/properties/record")),
        ("claim", at("/properties/claim/anyOf/0")),
        ("where", at("/properties/claim/anyOf/0/properties/where")),
        ("protocol", at("/definitions/protocol")),
        ("paper", at("/definitions/paper")),
        ("data", keys_of::<written::Data>()),
        ("model", keys_of::<written::Model>().into_iter().chain(keys_of::<Treatment>()).chain(common).collect()),
        ("classifier", keys_of::<written::Classifier>()),
    ];
    let kinds = models.into_iter().chain(kinds::classifiers().unwrap());
    tables.into_iter().chain(kinds.map(|kind| (kind.name, kind.settings))).collect()
}

/// The cell `Default` of each row, by its owner and its key.
fn rows() -> BTreeMap<(String, String), Vec<String>> {
    let cells = |line: &str| line.replace("\\|", "").split('|').map(|cell| cell.trim().to_owned()).collect_vec();
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for page in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/*.md")).unwrap() {
        for part in std::fs::read_to_string(page.unwrap()).unwrap().split("<!-- settings: ").skip(1) {
            let (owners, table) = part.split_once("-->").unwrap();
            let mut lines = table.trim_start().lines().take_while(|line| line.starts_with('|')).map(cells);
            let header = lines.next().unwrap();
            for row in lines.skip(1) {
                let cell = |name: &str| header.iter().position(|own| own == name).map_or("", |at| row[at].as_str());
                let key = row[1].trim_matches(['`', '[', ']']).trim_end_matches(".NAME");
                let is_meant =
                    |owner: &&str| !cell("Kinds").contains('`') || cell("Kinds").contains(&format!("`{owner}`"));
                for owner in owners.split_whitespace().filter(is_meant) {
                    rows.entry((owner.to_owned(), key.to_owned())).or_default().push(cell("Default").to_owned());
                }
            }
        }
    }
    rows
}

/// The value with which a cell starts, as in `"mean"`, 10,000 or `false`: why. Other cells are in words.
fn literal(cell: &str) -> Option<Value> {
    let start = cell.split([':', ';']).next()?;
    let code = start.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|code| !code.contains('`'));
    code.map(setting_value).or_else(|| start.replace(',', "").parse::<f64>().ok().map(Value::from))
}

fn is_same(written: &Value, default: &Value) -> bool {
    match default.as_array().map(Vec::as_slice) {
        Some([only]) => is_same(written, only),
        _ => written == default || written.as_f64().is_some_and(|number| Some(number) == default.as_f64()),
    }
}

#[test]
fn every_setting_has_a_description_and_a_row_of_its_own_in_the_manual_with_its_default() {
    let (mut rows, mut faults) = (rows(), Vec::new());
    for (owner, settings) in owners() {
        for (key, setting) in settings {
            let meaning = setting["description"].as_str().unwrap_or_default();
            if meaning.is_empty() {
                faults.push(format!("{owner}: `{key}` needs a doc comment"));
            }
            let cells = rows.remove(&(owner.to_owned(), key.clone())).unwrap_or_default();
            let [cell] = &cells[..] else {
                faults.push(format!(
                    "{owner}: `{key}` needs one row under `<!-- settings: {owner} -->`, and has {}",
                    cells.len()
                ));
                continue;
            };
            let agrees = match (literal(cell), setting.get("default")) {
                (Some(written), Some(default)) => is_same(&written, default),
                (None, Some(_)) => false,
                // What an unset one stands for is said in its comment.
                (Some(_), None) => meaning.contains(cell.split([':', ';']).next().unwrap().trim_matches(['`', '"'])),
                (None, None) => true,
            };
            if !agrees {
                faults.push(format!("{owner}: the default of `{key}` is {}, and not {cell}", setting["default"]));
            }
        }
    }
    faults.extend(rows.keys().map(|(owner, key)| format!("{owner}: `{key}` has a row, but is no setting")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
