//! Which of a model's settings say its rank: its own, a dataset's, the spec's top-level `rank`, or the protocol's.

use serde_json::Value;

use super::node::Node;
use super::recipe::{CLASSES, PARAMETERS};
use crate::error::Result;
use crate::model::Estimator;
use crate::model::rank::Estimate;
use crate::settings::{Settings, require};

pub const RANK: &str = "rank";

/// The keys that say how a rank is estimated, where none is given.
fn estimate_keys() -> impl Iterator<Item = &'static str> {
    Estimate::KEYS.into_iter().chain(["rank_from"])
}

fn is_of_estimate(key: &str) -> bool {
    estimate_keys().any(|known| known == key)
}

/// Refuses a dataset's `rank` that no model could take.
pub fn check(rank: &Value) -> Result<()> {
    let sides = rank.as_array().map_or(std::slice::from_ref(rank), Vec::as_slice);
    let is_word = rank.as_str().is_some_and(|word| word.trim().eq_ignore_ascii_case(CLASSES));
    let is_whole = !sides.is_empty() && sides.iter().all(|side| side.as_u64() > Some(0));
    require(is_word || is_whole, RANK, "a whole number from 1, a list of them, or \"classes\"")
}

/// The model's `own` settings, with the top-level `rank` where that applies. In a file it yields to what the model's
/// `table` says; on the command line, only to the command line.
pub fn with_shared(mut own: Settings, rank: &Value, kind: &str, table: &Node) -> Settings {
    let document = table.document;
    let is_typed = document.is_edited(&[RANK.to_owned()]);
    let yields = |node: Node| node.is_given() && (!is_typed || document.is_edited(&node.place));
    let varies = |key: &str| ["sweep", "tune"].iter().any(|grid| table.get(grid).get(key).is_given());
    if rank.is_null() || estimate_keys().any(varies) || estimate_keys().chain([RANK]).any(|key| yields(table.get(key)))
    {
        return own;
    }
    if Estimator::new(kind, &Settings::new()).is_ok_and(|plain| plain.settings().contains_key(RANK)) {
        own.retain(|key, _| !is_of_estimate(key));
        own.insert(RANK.into(), rank.clone());
    }
    for (key, value) in own.get_mut(PARAMETERS).and_then(|table| table.as_object_mut()).into_iter().flatten() {
        if [RANK, "n_components"].contains(&key.as_str()) && !yields(table.get(PARAMETERS).get(key)) {
            value.clone_from(rank);
        }
    }
    own
}

/// The `own` settings over the protocol's. A rank that is given and one that is estimated exclude each other.
pub fn over(own: Settings, mut protocol: Settings) -> Settings {
    if own.contains_key(RANK) {
        // The rule stays, as stored results record it beside a given rank.
        protocol.retain(|key, _| !is_of_estimate(key) || key == "rank_rule");
    } else if own.keys().any(|key| is_of_estimate(key)) {
        protocol.remove(RANK);
    }
    protocol.extend(own);
    protocol
}
