//! The names in `models` and `classifiers`, resolved against the tables that may define them.

use std::collections::BTreeMap;

use super::node::Node;
use super::written::Name;
use crate::error::{Result, suggest};

pub struct Variant<'a> {
    pub name: String,
    pub kind: &'static str,
    pub table: Node<'a>,
    /// The table, or the list's item where there is no table.
    pub origin: Node<'a>,
}

/// `[model]` or `[classifier]`.
pub struct Group<'a> {
    pub tables: Node<'a>,
    /// The `kind` that each table gives.
    pub defined: BTreeMap<&'a str, Option<&'a Name>>,
    pub kinds: Vec<&'static str>,
}

impl<'a> Group<'a> {
    fn variant(&self, name: &str, mention: &Node<'a>) -> Result<Variant<'a>> {
        let (table, what, kinds) = (self.tables.get(name), self.tables.place.join("."), &self.kinds);
        let origin = if table.is_given() { table.clone() } else { mention.clone() };
        let find = |typed: &str| kinds.iter().copied().find(|kind| kind.eq_ignore_ascii_case(typed));
        let unknown = |remedy: String| origin.error(format!("unknown {what} `{name}`; {remedy}"));
        let kind = match self.defined.get(name.to_lowercase().as_str()) {
            Some(Some(Name(typed))) => find(typed)
                .ok_or_else(|| table.get("kind").error(format!("unknown value `{typed}`; {}", suggest(typed, kinds)))),
            Some(None) => find(name).ok_or_else(|| {
                unknown(format!("{}\nfor a variant of your own, add `kind = \"…\"`", suggest(name, kinds)))
            }),
            None => find(name).ok_or_else(|| {
                let own = self.defined.keys().copied().filter(|name| find(name).is_none());
                unknown(suggest(name, kinds.iter().copied().chain(own)))
            }),
        }?;
        Ok(Variant { name: find(name).unwrap_or(name).to_owned(), kind, table, origin })
    }

    /// The variants of these `names`, which stand at `list`. Other tables are checked too, as one may be misspelt.
    pub fn variants<T>(
        &self,
        list: &Node<'a>,
        names: &[Name],
        build: impl Fn(Variant) -> Result<T>,
        name: impl Fn(&T) -> String,
    ) -> Result<Vec<T>> {
        let listed = list.list(names, |Name(name), item| build(self.variant(name, item)?), name)?;
        for unlisted in self.defined.keys().filter(|key| names.iter().all(|name| name.0.to_lowercase() != **key)) {
            build(self.variant(unlisted, &self.tables.get(unlisted))?)?;
        }
        Ok(listed)
    }
}
