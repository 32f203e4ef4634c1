//! Keys that are valid, but have no effect where they stand.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::classifier::Scorer;
use super::data::{Data, read_split};
use super::model::ModelSpec;
use super::node::{Context, Node};
use super::output::Extras;
use super::recipe::FIT_ON;
use super::written::Name;
use crate::data::{Load, Schedule};
use crate::error::Result;
use crate::model::rank::Estimate;
use crate::score::Task;
use crate::settings::keys;

/// The keys of `[corruption]` that only some kinds of noise read.
const NOISE_KEYS: [(&str, &[&str]); 2] = [("fill", &["ms", "block"]), ("salt", &["sp"])];

/// The keys of `[load]` that `restore` reads.
const OF_PICTURES: [&str; 5] = ["crop", "exclude", "images", "range", "divisor"];

/// A warning for each, on its line.
pub fn warnings(
    Context { root, spec, .. }: &Context,
    data: &[Data],
    models: &[ModelSpec],
    ranked_models: &BTreeMap<String, Vec<ModelSpec>>,
    scorers: &[Scorer],
    extras: &Extras,
) -> Result<Vec<String>> {
    let task = spec.task;
    let mut idle: Vec<(Node, String)> = Vec::new();
    if task != Task::Classify {
        idle.extend(["classifiers", "classifier"].map(|key| (root.get(key), "this task has no classifier".into())));
    }
    if task != Task::Reconstruct {
        idle.push((root.get("error"), "only `task = \"reconstruct\"` has an error".into()));
    }
    if task == Task::Restore {
        let tables = data.iter().map(|data| root.get("data").get(&data.name)).collect_vec();
        for load in tables.iter().chain([root]).map(|table| table.get("load")) {
            let keys = keys::<Load>().iter().filter(|key| !OF_PICTURES.contains(key));
            idle.extend(
                keys.map(|key| (load.get(key), "each picture is restored at its own size, and in colour".into())),
            );
        }
        let schedules = tables.into_iter().chain([root.get("corruption")]).map(|table| table.get("schedule"));
        idle.extend(schedules.map(|node| (node, "the noise hits every picture".into())));
        idle.push((root.get("record").get("embedding"), "this task has no features".into()));
    }
    if !data.iter().any(Data::has_test) {
        idle.push((root.get("corruption").get("test"), "there are no test images".into()));
        let tables = models.iter().map(|model| &model.family).unique().map(|family| root.get("model").get(family));
        idle.extend(tables.map(|table| (table.get(FIT_ON), "there are no test images".into())));
    }
    if spec.published.0.is_none() && !is_cut(&root.get("published"), &root.get("published_runs")) {
        idle.push((root.get("published_runs"), "the spec has no `published` table".into()));
    } else if task != Task::Classify {
        idle.push((root.get("published_runs"), "only the accuracies of `task = \"classify\"` are checked".into()));
    }
    let is_drawn = |data: &Data| data.noise.iter().all(|noise| matches!(data.schedule_of(noise), Schedule::Counts(_)));
    if data.iter().all(is_drawn) {
        idle.push((root.get("corruption").get("order"), "a schedule of counts draws its images anyway".into()));
    }

    let tables = data.iter().map(|one| (root.get("data").get(&one.name), std::slice::from_ref(one)));
    for (table, users) in tables.chain([(root.get("split"), data)]) {
        let written = read_split(&table)?;
        let of = |data: &Data| written.idle_keys(&data.split);
        let everywhere = of(&users[0]).into_iter().filter(|key| users.iter().all(|data| of(data).contains(key)));
        idle.extend(everywhere.map(|(key, why)| (table.get(key), why.to_string())));
    }

    idle.extend(unlisted(root, ["dataset", "data"], data.iter().map(|data| &data.name))?);
    idle.extend(unlisted(root, ["models", "model"], models.iter().map(|model| &model.family))?);
    if task == Task::Classify {
        idle.extend(unlisted(root, ["classifiers", "classifier"], scorers.iter().map(|scorer| &scorer.name))?);
    }
    for family in models.iter().map(|model| &model.family).unique() {
        let table = root.get("model").get(family);
        let places = |key| [table.get(key), table.get("sweep").get(key), table.get("tune").get(key)];
        if places("rank").iter().any(Node::is_given) {
            let keys = Estimate::KEYS.into_iter().flat_map(places);
            idle.extend(keys.map(|node| (node, "`rank` is given, so none is estimated".into())));
        }
    }
    let has_rank = |model: &ModelSpec| {
        let settings = serde_json::Value::from(model.settings());
        let ranks = ["/rank", "/parameters/rank", "/parameters/n_components"];
        ranks.iter().any(|place| settings.pointer(place).is_some_and(|rank| !rank.is_null()))
    };
    if !models.iter().any(has_rank) && !is_cut(&root.get("models"), &root.get("rank")) {
        idle.push((root.get("rank"), "no model takes this rank".into()));
    }
    for (name, ranked) in ranked_models {
        let node = root.get("data").get(name).get("rank");
        let is_unchanged = ranked.iter().map(ModelSpec::settings).eq(models.iter().map(ModelSpec::settings));
        if is_unchanged && *node.value != spec.rank && !is_cut(&root.get("models"), &node) {
            idle.push((node, "no model takes this rank".into()));
        }
    }
    for (key, kinds) in NOISE_KEYS {
        let node = root.get("corruption").get(key);
        let terms = || data.iter().flat_map(|data| &data.noise).flat_map(|noise| noise.name.split('+'));
        let is_used = terms().any(|term| kinds.iter().any(|kind| term.split('-').next() == Some(kind)));
        if !is_used && !is_cut(&root.get("noise"), &node) {
            idle.push((node, format!("no pattern has the noise `{}`", kinds.join("` or `"))));
        }
    }

    let has = |name: &String| data.iter().flat_map(|data| &data.noise).any(|noise| noise.name == *name);
    let lacking = extras.named().filter(|noise| !has(&noise.name));
    let lacking = lacking.map(|noise| (noise.place.clone(), format!("the spec has no pattern `{}`", noise.name)));
    let idle = idle.into_iter().filter(|(node, _)| node.is_given()).map(|(node, why)| (node.place, why)).chain(lacking);
    let warnings =
        idle.map(|(place, why)| root.document.error(&place, format!("this has no effect: {why}; remove it")));
    Ok(warnings.map(|warning| warning.to_string()).collect())
}

/// Whether `--set` has replaced the `list` that the file's own `node` was written for. Then that is no slip.
fn is_cut(list: &Node, node: &Node) -> bool {
    list.document.is_edited(&list.place) && !node.document.is_edited(&node.place)
}

/// The tables `[GROUP.X]` whose `X` is not among the `names` of their list.
fn unlisted<'a, 'n>(
    root: &Node<'a>,
    [list, group]: [&str; 2],
    names: impl Iterator<Item = &'n String>,
) -> Result<Vec<(Node<'a>, String)>> {
    let names = Vec::from_iter(names.map(|name| name.to_lowercase()));
    // A dataset's table may go by its path, which is not its name.
    let typed = Vec::from_iter(
        root.get(list).items().iter().filter_map(|item| Some(item.parsed::<Name>().ok()?.0.to_lowercase())),
    );
    let keys = root.get(group).table(&[])?.into_iter().map(|(key, _)| key);
    let idle = keys.filter(|key| !names.contains(key) && !typed.contains(key));
    let idle = idle.map(|key| (root.get(group).get(&key), format!("`{list}` does not list `{key}`")));
    Ok(idle.filter(|(table, _)| !is_cut(&root.get(list), table)).collect())
}
