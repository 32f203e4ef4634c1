//! Models as the papers' tables run them, which is also what the peers compute.

use robust_ntd::internals::model::kind::Kind;
use robust_ntd::internals::model::kinds;
use robust_ntd::internals::settings::Settings;
use robust_ntd::{Error, Result};

const PROTOCOL: &str = include_str!("../../configs/protocols/linf-paper.toml");

/// The model `kind` under the ℓ∞ paper's protocol, but for its `own` settings.
pub fn build(kind: &str, own: &Settings) -> Result<Box<dyn Kind>> {
    let protocol: serde_json::Value = toml::from_str(PROTOCOL).map_err(|error| Error::Failed(error.to_string()))?;
    let mut settings = protocol["model"][kind].as_object().cloned().unwrap_or_default();
    settings.remove("when");
    settings.extend(own.clone());
    Ok(kinds::build_with_common(kind, &settings)?.0)
}
