//! What a model file of an earlier version means by leaving a setting out.

use serde_json::json;

use crate::settings::{self, Settings};

/// The `stored` settings, with what their writer did for each of the `known` ones that it did not have. Only those that
/// bear on a fitted model's features are needed.
pub fn completed(stored: &Settings, known: &Settings) -> Settings {
    let mut all = settings::resolved(&json!({
        "encoding": "together",
        "features": "core",
        "precision": "double",
        "splitting": false,
        "scaled_distances": false,
        // The smoothing of `manhattan` took all of `max_iterations`.
        "delta_iterations": 1_000_000,
    }));
    all.retain(|key, _| known.contains_key(key));
    all.extend(stored.clone());
    all
}
