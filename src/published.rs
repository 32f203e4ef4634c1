//! The papers' tables in `results/published/`, built in so that comparisons work anywhere.

macro_rules! tables {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../results/published/", $name, ".csv")))),*]
    };
}

const TABLES: &[(&str, &str)] = tables![
    "table2-coil",
    "table3-yale",
    "table4-umist",
    "table5-coil100",
    "table6-yaleb",
    "table7-baselines",
    "mahnmf-pie",
];

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().map(|(name, _)| *name)
}

/// The CSV text of the table called `name`, in any letter case.
pub fn table(name: &str) -> Option<&'static str> {
    TABLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
}
