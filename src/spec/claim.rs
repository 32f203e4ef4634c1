//! Claims and papers, as a spec writes them and as a folder of results keeps them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A paper's file. A spec's own title and claims are kept as a paper of that one spec, with `None` as its citation.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Paper {
    pub name: String,
    pub title: String,
    pub citation: Option<String>,
    /// Where the user's own paper was read from.
    pub file: Option<String>,
    pub specs: Vec<String>,
    /// Sentences for [`super::headline::parts`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headline: Vec<String>,
    pub assumptions: Vec<String>,
    pub claims: Vec<Claim>,
    /// By a claim's id, how many contests it is about once all its specs have run as written.
    pub contests: BTreeMap<String, usize>,
    /// What messages call its file.
    #[serde(skip)]
    pub origin: String,
    /// Each id in a `qualified_by` or the headline, to be looked for once all the specs of a study are known.
    #[serde(skip)]
    pub qualifiers: Vec<Qualifier>,
}

/// The id of a claim that may be another spec's.
#[derive(Clone)]
pub struct Qualifier {
    pub id: String,
    /// The error, on its line, if no claim has that id.
    pub refusal: String,
}

/// The keys that every claim needs.
pub const NEEDED: [&str; 4] = ["id", "text", "test", "model"];

/// A sentence about the results, and the test that judges it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = NEEDED))]
pub struct Claim {
    /// The claim's name in `claims.csv`.
    pub id: String,
    /// The claim's sentence.
    pub text: String,
    /// The test that judges it.
    pub test: Test,
    /// The model that it is about, or for `better` several. The name of a sweep means its best model.
    pub model: Vec<String>,
    /// Its rivals. Unset, they are all other models of the spec.
    pub against: Vec<String>,
    /// The metrics that it is about. Unset, it is the task's first.
    pub metric: Vec<String>,
    /// The cells that it is about. Unset, it is about all.
    #[serde(rename = "where")]
    pub cells: Filter,
    /// The cells to compare with: those of `where`, but for these axes.
    pub than: Option<Filter>,
    /// Whether each dataset must pass alone. Otherwise their mean decides.
    pub per_dataset: bool,
    /// Two models, whose difference is shown beside that of the claim.
    pub change_from: Option<[String; 2]>,
    /// The difference that `within`, `same-objective`, `monotone` and `settles` allow.
    pub margin: Option<f64>,
    /// The share of the cells that `wins` must exceed. Unset, it is 0.5.
    pub share: Option<f64>,
    /// For `wins`, a place among the best so many is a win. Unset, it is 1.
    pub top: Option<usize>,
    /// Whether a tie counts as a win.
    pub ties: bool,
    /// The ratio of times that `same-time` allows.
    pub factor: Option<f64>,
    /// The iteration by which a fit `settles`, or the number of them that `same-time` compares.
    pub iterations: Option<usize>,
    /// Where the paper says so without numbers.
    pub stated: Option<String>,
    /// A sentence that stands beside the verdict.
    pub caveat: Option<String>,
    /// The ids of claims, in any spec, that a reader must see beside this one.
    pub qualified_by: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    #[default]
    Ahead,
    Within,
    Wins,
    Better,
    Monotone,
    Settles,
    SameTime,
    SameObjective,
    Separates,
}

impl Test {
    /// The keys that it needs, and those that it may have, beside the keys of every claim.
    pub fn keys(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Ahead => (&[], &["against", "metric", "per_dataset", "than", "change_from"]),
            Self::Within => (&["margin"], &["against", "metric", "per_dataset", "than", "change_from"]),
            Self::Wins => (&[], &["against", "metric", "share", "top", "ties"]),
            Self::Better => (&["than"], &["metric", "per_dataset"]),
            Self::Monotone => (&[], &["margin"]),
            Self::Settles => (&["margin", "iterations"], &[]),
            Self::SameTime => (&["factor", "iterations"], &["against"]),
            Self::SameObjective => (&["margin"], &["against"]),
            Self::Separates => (&[], &["against"]),
        }
    }

    pub fn has_rivals(self) -> bool {
        self.keys().1.contains(&"against")
    }
}

/// Wildcards by axis. An axis without any takes every name.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Wildcards for specs. One that starts with `!` excludes.
    pub spec: Wildcards,
    /// Wildcards for datasets. One that starts with `!` excludes.
    pub dataset: Wildcards,
    /// Wildcards for noise patterns. One that starts with `!` excludes.
    pub noise: Wildcards,
    /// Wildcards for classifiers. One that starts with `!` excludes.
    pub classifier: Wildcards,
}

impl Filter {
    pub fn axes(&self) -> [(&'static str, &Wildcards); 4] {
        [("spec", &self.spec), ("dataset", &self.dataset), ("noise", &self.noise), ("classifier", &self.classifier)]
    }

    /// This filter, with that of `other` on each axis that it leaves open.
    pub fn over(&self, other: &Self) -> Self {
        let pick = |axis: fn(&Self) -> &Wildcards| axis(if axis(self).0.is_empty() { other } else { self }).clone();
        Self {
            spec: pick(|filter| &filter.spec),
            dataset: pick(|filter| &filter.dataset),
            noise: pick(|filter| &filter.noise),
            classifier: pick(|filter| &filter.classifier),
        }
    }
}

/// Any of these, but none of those that start with `!`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Wildcards(pub Vec<String>);

impl Wildcards {
    /// Whether they take what goes by these `names`, in any letter case.
    pub fn take(&self, names: &[&str]) -> bool {
        let matches = |wildcard: &str| {
            let wildcard = wildcard.trim().to_lowercase();
            let glob = glob::Pattern::new(&wildcard);
            let mut names = names.iter().map(|name| name.to_lowercase());
            names.any(|name| name == wildcard || glob.as_ref().is_ok_and(|glob| glob.matches(&name)))
        };
        let (excluded, wanted): (Vec<_>, Vec<_>) = self.0.iter().partition(|wildcard| wildcard.starts_with('!'));
        (wanted.is_empty() || wanted.iter().any(|wildcard| matches(wildcard)))
            && !excluded.iter().any(|wildcard| matches(&wildcard[1..]))
    }
}
