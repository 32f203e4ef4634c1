//! A spec's classifiers, from their `[classifier.X]` tables.

use super::document::Place;
use super::node::Context;
use super::variant::{Group, Variant};
use super::written;
use crate::error::Result;
use crate::score::classify::{self, Classifier};
use crate::settings::{Settings, keys};

/// A classifier under the name that the spec gives it.
pub struct Scorer {
    pub name: String,
    pub kind: &'static str,
    pub classifier: Box<dyn Classifier>,
    pub place: Place,
}

impl Scorer {
    /// The kind and every setting, defaults included.
    pub fn settings(&self) -> Settings {
        let mut settings = self.classifier.settings();
        settings.insert("kind".into(), self.kind.into());
        settings
    }
}

pub fn read_classifiers(Context { root, spec, protocol, .. }: &Context) -> Result<Vec<Scorer>> {
    let build = |Variant { name, kind, table, origin }: Variant| {
        let mut settings = protocol.classifier.get(kind).cloned().unwrap_or_default();
        settings.extend(table.table(keys::<written::Classifier>())?);
        let classifier = classify::build(kind, &settings).map_err(|error| origin.blame(error))?;
        Ok(Scorer { name, kind, classifier, place: origin.place })
    };
    let defined = spec.classifier.iter().map(|(name, table)| (name.as_str(), table.kind.as_ref())).collect();
    let group = Group { tables: root.get("classifier"), defined, kinds: classify::kinds().collect() };
    group.variants(&root.get("classifiers"), &spec.classifiers, build, |scorer| scorer.name.clone())
}
