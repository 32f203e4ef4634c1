//! Recognising the runs of a format 1 folder, whose `inputs` were hashed in another way.

use serde_json::{Value, json};

use crate::results::{Manifest, Run};
use crate::score::classify;
use crate::settings::Settings;
use crate::spec::Method;
use crate::study::plan::{Plan, Product, Unit};

/// What models did before they had these settings, whatever the defaults are now. Any other setting that format 1
/// lacks must be unset.
fn implied_by_format_1(model: &Value) -> Value {
    json!({
        "core_solver": "multiplicative",
        "encoding": "together",
        "mask": "missing",
        "momentum": false,
        "normalize": "none",
        "precision": "single",
        // The one model with a least rank also discounted noise.
        "rank_rule": if model["min_rank"].is_null() { "total" } else { "common" },
        "retry": false,
        "start": "random",
        "delta_iterations": model["max_iterations"],
        "tolerance": 0.0,
    })
}

/// Whether `run`, of the folder with the `earlier` manifest, is this product of `unit`: the same names, images and
/// settings. Format 1 does not say which files a command read, so its runs are not recognised.
pub fn is_same(earlier: &Manifest, run: &Run, plan: &Plan, unit: &Unit, product: Product) -> bool {
    let recorded = |tables: &std::collections::BTreeMap<String, toml::Table>, name: &str| json!(tables.get(name));
    let agree = |recorded: Value, now: Settings, implied: &Value| {
        // Beside a given rank, the share from which one is estimated has no say.
        let is_idle = |key: &str| key == "energy" && !recorded["rank"].is_null();
        let then = |key: &str| recorded.get(key).unwrap_or(&implied[key]);
        recorded
            .as_object()
            .is_some_and(|old| old.keys().chain(now.keys()).all(|key| is_idle(key) || now.get(key) == Some(then(key))))
    };
    let (mut data, mut data_now) = (recorded(&earlier.spec.data, &run.dataset), unit.data.resolved());
    (data["noise"], data_now["noise"]) = (Value::Null, Value::Null);
    // Format 1 had no such key.
    data_now.as_object_mut().map(|table| table.remove("copies"));
    let scored_alike = match product {
        Product::Score(scorer) => {
            let plain =
                classify::build(scorer.kind, &Settings::new()).map(|plain| plain.settings()).unwrap_or_default();
            agree(recorded(&earlier.spec.classifier, &run.classifier), scorer.settings(), &plain.into())
        }
        Product::Errors(averaging) => json!(earlier.spec.others.get("error")) == json!(averaging),
        _ => false,
    };
    let model = recorded(&earlier.spec.model, &run.model);
    earlier.checksums.get(&run.dataset) == plan.checksums.get(run.dataset.as_str())
        && data == data_now
        && unit.model.recipes().all(|recipe| matches!(recipe.method, Method::BuiltIn(_)))
        && agree(model.clone(), unit.model.settings(), &implied_by_format_1(&model))
        && scored_alike
}
