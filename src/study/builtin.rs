//! The specs in `configs/`, built in so that they run by name anywhere.

macro_rules! specs {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*]
    };
}

type Specs = &'static [(&'static str, &'static str)];

/// Each has a published table of the same name.
const PUBLISHED: Specs = specs![
    "table2-coil",
    "table3-yale",
    "table4-umist",
    "table5-coil100",
    "table6-yaleb",
    "table7-baselines",
    "mahnmf-pie",
];

const OTHERS: Specs = specs![
    "demo",
    "figure2-embedding",
    "figure3-4-convergence",
    "mahnmf-samples",
    "mahnmf-rank",
    "beyond",
    "audit",
    "audit-splits",
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PUBLISHED.iter().chain(OTHERS).map(|(name, _)| *name)
}

pub fn published_names() -> impl Iterator<Item = &'static str> {
    PUBLISHED.iter().map(|(name, _)| *name)
}

/// The name and text of the spec called `name`, in any letter case.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    PUBLISHED.iter().chain(OTHERS).find(|(known, _)| known.eq_ignore_ascii_case(name)).copied()
}
