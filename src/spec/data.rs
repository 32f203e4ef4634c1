//! A spec's datasets, each with how it is read, split and corrupted.

use std::path::Path;

use super::document::Place;
use super::node::Node;
use crate::data::NO_NOISE;
use crate::data::{Corruption, Load, Order, Pattern, Schedule, Source, Split};
use crate::error::{Error, Result};
use crate::score::Task;

/// The keys of `[data.X]` beside those of `[split]`.
pub const OWN_KEYS: &[&str] = &["source", "noise", "schedule", "load"];
/// The keys of `[corruption]` beside those of [`Corruption`].
const WHICH_IMAGES: &[&str] = &["schedule", "test"];
/// As a schedule, it stands for that of the dataset's card.
const CARD: &str = "card";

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
    pub(super) fn read(node: &Node) -> Result<Self> {
        let pattern: Pattern = node.text()?.parse().map_err(|error| node.blame(error))?;
        Ok(Self { name: pattern.to_string(), pattern, place: node.place.clone() })
    }

    fn read_list(node: &Node) -> Result<Option<Vec<Self>>> {
        node.is_given().then(|| node.list(Self::read, |noise| noise.name.clone())).transpose()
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

pub fn read(root: &Node, folder: &Path, task: Task) -> Result<Vec<Data>> {
    let tables = root.get("data");
    if tables.is_given() && !tables.value.is_object() {
        return Err(tables.error("did you mean `dataset`?"));
    }

    let clean = NO_NOISE.into();
    let noise = match Noise::read_list(&root.get("noise"))? {
        Some(noise) => noise,
        None => vec![Noise::read(&Node { value: &clean, ..root.get("noise") })?],
    };
    let read = |name: &str, mention: &Node| read_one(root, folder, task, &noise, name, mention);
    let list = root.get("dataset");
    let data = list.list(|item| read(&item.text()?, item), |data| data.name.clone())?;
    // A table that `dataset` does not name is checked too, as it may be misspelt.
    for name in tables.table(&[])?.keys().filter(|name| !data.iter().any(|data| data.name.to_lowercase() == **name)) {
        read(name, &tables.get(name))?;
    }
    Ok(data)
}

fn read_one(root: &Node, folder: &Path, task: Task, noise: &[Noise], name: &str, mention: &Node) -> Result<Data> {
    let table = root.get("data").get(name);
    let own_split: Split = table.fields(OWN_KEYS)?;
    let shared_split: Split = root.get("split").fields(&[])?;

    let load_node = if table.get("load").is_given() { table.get("load") } else { root.get("load") };
    let protocol = Node::protocol(root.document);
    // The spec's range sets the scale, which a divisor would change again.
    let replaced: &[&str] = if load_node.get("range").is_given() { &["divisor"] } else { &[] };
    let load: Load = load_node.fields_over(protocol.get("load").table(replaced)?, &[])?;
    load.check().map_err(|error| load_node.blame(error))?;

    let named = table.get("source");
    let (typed, origin) = if named.is_given() { (named.text()?, &named) } else { (name.to_owned(), mention) };
    let source = Source::resolve_in(&typed, origin.base(folder), &folder.join("../datasets"), &load)
        .map_err(|error| origin.blame(error))?;

    let written = own_split.over(&shared_split).over(&protocol.get("split").fields(&[])?);
    let split = match task {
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

    let (shared, inherited) = (root.get("corruption"), protocol.get("corruption"));
    check_corruption(&shared)?;
    let corruption = shared.fields_over(inherited.table(WHICH_IMAGES)?, WHICH_IMAGES)?;
    let given = table.get("schedule").or(shared.get("schedule")).or(inherited.get("schedule"));
    let schedule = match read_schedule(&given)? {
        Some(schedule) => schedule,
        None if given.is_given() || task == Task::Classify => source.schedule(),
        None => Schedule::All,
    };
    let seed = root.get("data_seed");
    let split_place = match (own_split != Split::default(), shared_split != Split::default()) {
        (true, _) => table.place.clone(),
        (false, true) => root.get("split").place,
        (false, false) => mention.place.clone(),
    };
    if task == Task::Classify && split.order == Some(Order::All) {
        let cause = "`all` leaves no test images to classify; choose another order, or `task = \"cluster\"`";
        return Err(root.document.blame(&split_place, Error::setting("order", cause)));
    }
    Ok(Data {
        name: if named.is_given() { name } else { source.name() }.to_owned(),
        split,
        schedule,
        is_scheduled: given.is_given(),
        noise: Noise::read_list(&table.get("noise"))?.unwrap_or_else(|| noise.to_vec()),
        noisy_test: shared.get("test").or(inherited.get("test")).parsed()?.unwrap_or(false),
        seed: seed.is_given().then(|| seed.seed()).transpose()?,
        source,
        load,
        corruption,
        split_place,
    })
}

/// Checks a `[corruption]` table.
pub fn check_corruption(table: &Node) -> Result<()> {
    table.fields::<Corruption>(WHICH_IMAGES)?.check().map_err(|error| table.blame(error))?;
    read_schedule(&table.get("schedule"))?;
    table.get("test").parsed::<bool>().map(drop)
}

/// `None` where it is left out, or left to the card.
fn read_schedule(node: &Node) -> Result<Option<Schedule>> {
    if node.value.as_str().is_some_and(|word| word.trim().eq_ignore_ascii_case(CARD)) {
        Ok(None)
    } else {
        node.parsed()
    }
}
