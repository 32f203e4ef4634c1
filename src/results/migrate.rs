//! Opening a folder of results in an older format: what it left out, and which of today's runs it holds.

use std::path::Path;

use serde_json::{Value, json};

use super::manifest::{Manifest, folder_name};
use super::repeat::Repeat;
use super::runs::{Converged, Run};
use crate::error::Result;
use crate::score::classify;
use crate::settings::Settings;
use crate::spec::{Averaging, Data, Method, ModelSpec, Outline, Scorer, paper};

/// The manifest of `folder`, with what its format left out.
pub fn read_manifest(folder: &Path) -> Result<Manifest> {
    let mut manifest = Manifest::read(folder)?;
    if manifest.spec.name.is_empty() {
        manifest.spec.name = folder_name(folder);
    }
    // Before a manifest named the rule for white, that was the largest value.
    for table in manifest.spec.data.values_mut() {
        if let toml::Value::Table(load) = table.entry("load").or_insert(toml::Table::new().into()) {
            load.entry("white").or_insert("largest".into());
        }
    }
    if manifest.format < 2 {
        manifest.spec.papers = paper::of_format_1(&manifest.spec)?;
    }
    Ok(manifest)
}

/// Format 1 did not record how a fit ended. But one that has a tolerance, and used all its iterations, met its cap.
pub fn complete_run(manifest: &Manifest, run: Run) -> Run {
    let capped = || {
        let settings = manifest.spec.model.get(&run.model).filter(|settings| settings.contains_key("tolerance"))?;
        let cap = settings.get("max_iterations")?.as_integer()?;
        (manifest.format < 2 && run.iterations? as i64 >= cap).then_some(Converged::No)
    };
    Run { converged: run.converged.or_else(capped), ..run }
}

/// The `--set` under which a user's own spec, kept in a folder of this `format`, gives what it gave then.
pub fn protocol_edit(format: i64) -> Option<String> {
    (format < 3).then(|| format!("protocol={}", include_str!("../../configs/earlier-protocol.txt").trim()))
}

/// Format 1 did not say how to run its `spec` again, so this is a guess.
pub fn command(spec: &Outline) -> String {
    let guess = if spec.papers.is_empty() { format!("./{}.toml", spec.name) } else { spec.name.clone() };
    let edits = Vec::from_iter(protocol_edit(1).filter(|_| spec.papers.is_empty()));
    Repeat { edits, ..Repeat::default() }.command(&[&guess])
}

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
        // Only encoding `alone` reads it, which came later.
        "splitting": true,
        "start": if model["kind"] == "ppca" || model["kind"] == "fa" { "svd" } else { "random" },
        // Only the toolbox's formula reads it.
        "scaled_distances": model["mapping"] != "toolbox",
        "truncate": false,
        "delta_iterations": model["max_iterations"],
        "tolerance": 0.0,
    })
}

/// One of today's runs, as far as format 1 can tell it from another.
pub struct Planned<'a> {
    pub data: &'a Data,
    pub checksum: Option<&'a String>,
    pub model: &'a ModelSpec,
    pub scorer: Option<&'a Scorer>,
    pub averaging: Option<Averaging>,
}

/// Whether `run`, of the folder with the `earlier` manifest, is the `planned` one of its names. Format 1 hashed `inputs`
/// in another way, so this compares images and settings. It does not say which files a command read, so the runs of
/// one are not recognised.
pub fn is_same(earlier: &Manifest, run: &Run, planned: Planned) -> bool {
    if earlier.format > 1 {
        return false;
    }
    let recorded = |tables: &std::collections::BTreeMap<String, toml::Table>, name: &str| json!(tables.get(name));
    let agree = |recorded: Value, now: Settings, implied: &Value| {
        // Beside a given rank, the share from which one is estimated has no say.
        let is_idle = |key: &str| key == "energy" && !recorded["rank"].is_null();
        let then = |key: &str| recorded.get(key).unwrap_or(&implied[key]);
        recorded
            .as_object()
            .is_some_and(|old| old.keys().chain(now.keys()).all(|key| is_idle(key) || now.get(key) == Some(then(key))))
    };
    let (mut data, mut data_now) = (recorded(&earlier.spec.data, &run.dataset), planned.data.resolved());
    (data["noise"], data_now["noise"]) = (Value::Null, Value::Null);
    // Format 1 had no such key.
    data_now.as_object_mut().map(|table| table.remove("copies"));
    let scored_alike = match planned.scorer {
        Some(scorer) => {
            let plain =
                classify::build(scorer.kind, &Settings::new()).map(|plain| plain.settings()).unwrap_or_default();
            agree(recorded(&earlier.spec.classifier, &run.classifier), scorer.settings(), &plain.into())
        }
        None => planned.averaging.is_some_and(|averaging| json!(earlier.spec.others.get("error")) == json!(averaging)),
    };
    let model = recorded(&earlier.spec.model, &run.model);
    earlier.checksums.get(&run.dataset) == planned.checksum
        && data == data_now
        && planned.model.recipes().all(|recipe| matches!(recipe.method, Method::BuiltIn(_)))
        && agree(model.clone(), planned.model.settings(), &implied_by_format_1(&model))
        && scored_alike
}
