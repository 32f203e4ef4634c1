//! Reading a `[[claim]]`, and checking it against the specs that it is about.

use itertools::Itertools;

use super::claim::{Claim, Filter, NEEDED, Test, Wildcards};
use super::node::Node;
use super::outline::Outline;
use super::written::Name;
use crate::error::{Result, suggest};

/// The keys that suit every test.
const OPTIONAL: [&str; 4] = ["where", "stated", "caveat", "qualified_by"];

/// The `claim` at `node` with its names settled, and the number of contests that it is about.
pub fn read(mut claim: Claim, node: &Node, specs: &[Outline]) -> Result<(Claim, usize)> {
    check_keys(node, &claim)?;
    let contests = count_contests(&node.get("where"), &claim.cells, specs)?;
    let about = specs.iter().filter(|spec| claim.cells.spec.take(&[&spec.name])).collect_vec();
    // Other specs than these may have the cells to compare with.
    if let Some(than) = claim.than.as_ref().filter(|than| than.spec.0.is_empty()) {
        count_contests(&node.get("than"), &than.over(&claim.cells), specs)?;
    }

    let models = about.iter().flat_map(|spec| spec.models.iter().chain(spec.sweeps.keys())).unique().collect_vec();
    claim.model = known_names(&node.get("model"), "model", &models)?;
    claim.against = known_names(&node.get("against"), "model", &models)?;
    claim.change_from = known_names(&node.get("change_from"), "model", &models)?.try_into().ok();
    let metrics = about.iter().flat_map(|spec| spec.task.metrics()).map(|metric| metric.name).unique();
    claim.metric = known_names(&node.get("metric"), "metric", &metrics.collect_vec())?;
    if claim.model.is_empty() || (claim.model.len() > 1 && claim.test != Test::Better) {
        return Err(node.get("model").error("name one model here, and write a claim for each further one"));
    }
    settle_rivals(node, &mut claim, &about)?;
    Ok((claim, contests))
}

/// Without any named, the rivals are the other models that all the claim's `specs` have.
fn settle_rivals(node: &Node, claim: &mut Claim, specs: &[&Outline]) -> Result<()> {
    let own = claim.model[0].clone();
    let is_in = |model: &str, sweep: &str| specs.iter().any(|spec| spec.sweep_of(model) == Some(sweep));
    let is_own = |model: &String| *model == own || is_in(model, &own) || is_in(&own, model);
    if claim.against.is_empty() && claim.test.has_rivals() {
        let all = specs.iter().flat_map(|spec| &spec.models).unique();
        let shared = all.filter(|model| specs.iter().all(|spec| spec.models.contains(model)));
        claim.against = shared.filter(|model| !is_own(model)).cloned().collect();
    }
    let count = claim.against.len();
    if claim.against.iter().any(is_own) || (claim.test.has_rivals() && count == 0) {
        return Err(node.get("against").error(format!("`{own}` needs another model as its rival")));
    }
    if claim.top.is_some_and(|top| top > count) {
        return Err(node.get("top").error(format!("this claim could not fail; `top` must be at most {count}")));
    }
    Ok(())
}

fn check_keys(node: &Node, claim: &Claim) -> Result<()> {
    let (needed, optional) = claim.test.keys();
    if let Some(key) = NEEDED.iter().chain(needed).find(|key| !node.get(key).is_given()) {
        return Err(node.error(format!("this claim needs a line `{key} = …`")));
    }
    if let Some(key) = node.table(&[&NEEDED, needed, &OPTIONAL, optional].concat())?.keys().next() {
        return Err(node.get(key).error(format!("the test {} has no use for `{key}`; remove it", node.value["test"])));
    }
    let limits = [
        ("id", !claim.id.trim().is_empty(), "a name, such as \"mine-ahead\""),
        ("margin", claim.margin.is_none_or(|margin| margin >= 0.0), "0 or more"),
        ("share", claim.share.is_none_or(|share| (0.0..=1.0).contains(&share)), "from 0 to 1, as 0.8 is for 80%"),
        ("top", claim.top != Some(0), "1 or more"),
        ("iterations", claim.iterations != Some(0), "1 or more"),
        ("factor", claim.factor.is_none_or(|factor| factor > 1.0), "over 1"),
    ];
    match limits.into_iter().find(|(_, holds, _)| !holds) {
        Some((key, _, wanted)) => Err(node.get(key).error(format!("`{key}` must be {wanted}"))),
        None => Ok(()),
    }
}

/// The names at `node`, as `known` spells them.
fn known_names(node: &Node, what: &str, known: &[impl AsRef<str>]) -> Result<Vec<String>> {
    let find = |item: &Node| {
        let Name(typed) = item.parsed()?;
        let name = known.iter().find(|name| name.as_ref().to_lowercase() == typed.to_lowercase());
        let unknown = || item.error(format!("the spec has no {what} `{typed}`; {}", suggest(&typed, known)));
        name.map(|name| name.as_ref().to_owned()).ok_or_else(unknown)
    };
    Ok(node.items().iter().map(find).collect::<Result<Vec<_>>>()?.into_iter().unique().collect())
}

fn count_contests(node: &Node, filter: &Filter, specs: &[Outline]) -> Result<usize> {
    let all = || specs.iter().flat_map(|spec| spec.contests().into_iter().map(move |names| (spec, names)));
    let count = all().filter(|(spec, names)| spec.passes(filter, *names)).count();
    for (index, (axis, wildcards)) in filter.axes().into_iter().enumerate() {
        let known = all().map(|(spec, [dataset, noise, classifier])| (spec, [&spec.name, dataset, noise, classifier]));
        let known = known.map(|(spec, names)| [names[index], spec.label(names[index])]).unique().collect_vec();
        // One that excludes nothing is as likely a slip as one that takes nothing.
        let bare = wildcards.0.iter().map(|wildcard| wildcard.strip_prefix('!').unwrap_or(wildcard));
        let mut alone = bare.map(|wildcard| Wildcards(vec![wildcard.to_owned()]));
        if let Some(idle) = alone.find(|wildcard| !known.iter().any(|names| wildcard.take(names))) {
            let remedy = suggest(&idle.0[0], known.iter().map(|[name, _]| name).filter(|name| !name.is_empty()));
            return Err(node.get(axis).error(format!("no cell has the {axis} `{}`; {remedy}", idle.0[0])));
        }
    }
    if count == 0 { Err(node.error("no cell matches all of this; widen it")) } else { Ok(count) }
}
