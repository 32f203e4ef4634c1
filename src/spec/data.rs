//! A spec's datasets, each with how it is read, split and corrupted.

use serde_json::Value;

use super::document::Place;
use super::node::{Context, Node};
use super::rank::RANK;
use super::written::{self, Hits, Name};
use crate::data::NO_NOISE;
use crate::data::{Corruption, Load, Order, Pattern, Schedule, Source, Split};
use crate::error::{Error, Result};
use crate::score::Task;
use crate::settings::{Settings, keys};

pub struct Data {
    pub name: String,
    pub source: Source,
    pub load: Load,
    pub split: Split,
    /// See [`Self::schedule_of`].
    pub schedule: Schedule,
    /// Whether the spec or its protocol gives the schedule.
    is_scheduled: bool,
    pub corruption: Corruption,
    pub noise: Vec<Noise>,
    /// Whether every test image is corrupted too.
    pub noisy_test: bool,
    /// Draws the split and the noise, in place of each run's own seed.
    pub seed: Option<u64>,
    /// Takes the place of the top-level `rank`, unless it is null.
    pub rank: Value,
    /// The table that says how to split, or else the item in `dataset`.
    pub split_place: Place,
}

#[derive(Clone)]
pub struct Noise {
    /// The pattern in its canonical spelling.
    pub name: String,
    pub pattern: Pattern,
    pub place: Place,
}

impl Noise {
    pub(super) fn read(Name(typed): &Name, node: &Node) -> Result<Self> {
        let pattern: Pattern = typed.parse().map_err(|error| node.blame(error))?;
        Ok(Self { name: pattern.to_string(), pattern, place: node.place.clone() })
    }

    fn read_list(names: &[Name], node: &Node) -> Result<Vec<Self>> {
        node.list(names, Self::read, |noise| noise.name.clone())
    }

    pub fn is_clean(&self) -> bool {
        self.name == NO_NOISE
    }
}

impl Data {
    /// Unless a schedule is given, a pattern of one level hits every training image.
    pub fn schedule_of(&self, noise: &Noise) -> &Schedule {
        if !self.is_scheduled && noise.pattern.levels() == 1 { &Schedule::All } else { &self.schedule }
    }

    pub fn has_test(&self) -> bool {
        self.split.order != Some(Order::All)
    }
}

pub fn read(context: &Context) -> Result<Vec<Data>> {
    let Context { root, spec, .. } = context;
    let noise = Noise::read_list(&spec.noise, &root.get("noise"))?;
    let inherited = Node::protocol(root.document).get("corruption").table(keys::<Hits>())?;
    let corruption = read_corruption(&root.get("corruption"), inherited)?;
    let read = |name: &str, mention: &Node| read_one(context, &noise, corruption, name, mention);
    let data = root.get("dataset").list(&spec.dataset, |name, item| read(&name.0, item), |data| data.name.clone())?;
    // A table that `dataset` does not name is checked too, as it may be misspelt.
    for name in spec.data.keys().filter(|name| !data.iter().any(|data| data.name.to_lowercase() == **name)) {
        read(name, &root.get("data").get(name))?;
    }
    Ok(data)
}

fn read_one(context: &Context, noise: &[Noise], corruption: Corruption, name: &str, mention: &Node) -> Result<Data> {
    let Context { root, spec, protocol, folder } = context;
    let (table, unset, task) = (root.get("data").get(name), written::Data::default(), spec.task);
    let own = spec.data.get(&name.to_lowercase()).unwrap_or(&unset);
    let own_split = read_split(&table)?;

    let (load, load_node) = own.load.as_ref().map_or((&spec.load, root.get("load")), |load| (load, table.get("load")));
    // The spec's range sets the scale, which a divisor would change again.
    let replaced: &[&str] = if load.range.is_empty() { &[] } else { &["divisor"] };
    let load: Load = load_node.fields(&[], Node::protocol(root.document).get("load").table(replaced)?)?;
    load.check().map_err(|error| load_node.blame(error))?;

    let (typed, origin) = own.source.as_ref().map_or((name, mention.clone()), |typed| (&typed.0, table.get("source")));
    let source = Source::resolve_in(typed, origin.base(folder), &folder.join("../datasets"), &load)
        .map_err(|error| origin.blame(error))?;

    let written = own_split.over(&spec.split).over(&protocol.split);
    let source = if task == Task::Restore { source.into_album().map_err(|error| origin.blame(error))? } else { source };
    let split = match task {
        Task::Restore => Split { order: Some(Order::All), ..Split::default() },
        Task::Cluster if written == (Split { copies: written.copies, ..Split::default() }) => {
            Split { order: Some(Order::All), ..written }
        }
        Task::Classify | Task::Reconstruct | Task::Cluster => written.over(&source.split()),
    };
    let lists = if own_split.file.is_some() { table.clone() } else { root.get("split") };
    let source = match &split.file {
        Some(file) => {
            source.with_index_lists(lists.get("file").base(folder).join(file)).map_err(|error| lists.blame(error))?
        }
        None => source,
    };

    let given = [&own.schedule, &spec.corruption.schedule, &protocol.corruption.schedule].into_iter().flatten().next();
    let given = given.filter(|_| task != Task::Restore);
    let schedule = match given {
        Some(written::Schedule(schedule)) => schedule.clone().unwrap_or_else(|| source.schedule()),
        None if task == Task::Classify => source.schedule(),
        None => Schedule::All,
    };
    let split_place = match (own_split != Split::default(), spec.split != Split::default()) {
        (true, _) => table.place.clone(),
        (false, true) => root.get("split").place,
        (false, false) => mention.place.clone(),
    };
    if task == Task::Classify && split.order == Some(Order::All) {
        let cause = "`all` leaves no test images to classify; choose another order, or `task = \"cluster\"`";
        return Err(root.document.blame(&split_place, Error::setting("order", cause)));
    }
    let is_typed = |node: Node| root.document.is_edited(&node.place);
    let is_overruled = is_typed(root.get(RANK)) && !is_typed(table.get(RANK));
    Ok(Data {
        name: if own.source.is_some() { name } else { source.name() }.to_owned(),
        split,
        schedule,
        is_scheduled: given.is_some(),
        noise: own
            .noise
            .as_ref()
            .map_or_else(|| Ok(noise.to_vec()), |own| Noise::read_list(own, &table.get("noise")))?,
        noisy_test: spec.corruption.test.or(protocol.corruption.test).unwrap_or(false),
        seed: spec.data_seed.map(|seed| seed.0),
        rank: if is_overruled { Value::Null } else { own.rank.clone() },
        source,
        load,
        corruption,
        split_place,
    })
}

/// The keys of `[split]` in a dataset's `table`.
pub fn read_split(table: &Node) -> Result<Split> {
    table.fields(keys::<written::Data>(), Settings::new())
}

/// What a `[corruption]` table says of the noise itself, over the `inherited` keys.
pub fn read_corruption(table: &Node, inherited: Settings) -> Result<Corruption> {
    let corruption: Corruption = table.fields(keys::<Hits>(), inherited)?;
    corruption.check().map(|()| corruption).map_err(|error| table.blame(error))
}
