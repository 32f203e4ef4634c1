//! A spec's classifiers, from their `[classifier.X]` tables.

use super::document::Place;
use super::node::Node;
use super::variant::{Variant, variants};
use crate::error::Result;
use crate::score::classify::{self, Classifier};
use crate::settings::Settings;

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

pub fn read_classifiers(root: &Node) -> Result<Vec<Scorer>> {
    let kinds: Vec<_> = classify::kinds().collect();
    let build = |Variant { name, kind, table, origin }: Variant| {
        let mut settings = Node::protocol(root.document).get("classifier").get(kind).table(&[])?;
        settings.extend(table.table(&["kind"])?);
        let classifier = classify::build(kind, &settings).map_err(|error| origin.blame(error))?;
        Ok(Scorer { name, kind, classifier, place: origin.place })
    };
    let default = "knn".into();
    let list = root.get("classifiers");
    let list = if list.is_given() { list } else { Node { value: &default, ..list } };
    variants(&list, &root.get("classifier"), &kinds, build, |scorer| scorer.name.clone())
}
