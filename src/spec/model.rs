//! A spec's models, from their `[model.X]` tables, with each sweep expanded.

use itertools::Itertools;
use serde_json::Value;

use super::document::{Document, Place, place};
use super::grid::{Grid, point_text};
use super::node::{Context, Node};
use super::rank;
use super::recipe::{FIT_ON, Method, PARAMETERS, Recipe};
use super::variant::{Group, Variant};
use super::written;
use crate::error::{Error, Result};
use crate::model::kind::Ability;
use crate::model::kinds;
use crate::outside::{self, Outside};
use crate::score::Task;
use crate::settings::{Settings, keys};

pub const SWEEP: &str = "sweep";
pub const TUNE: &str = "tune";

pub struct ModelSpec {
    /// `X`, or in a sweep `X[rank=10]`.
    pub name: String,
    /// The name in `models`, which all models of a sweep share.
    pub family: String,
    /// Its values of the swept settings.
    pub swept: Settings,
    /// What tuning chooses from; just one where nothing is tuned.
    pub candidates: Vec<Candidate>,
    /// Its table, or else its item in `models`.
    pub place: Place,
}

pub struct Candidate {
    /// Its values of the tuned settings.
    pub tuned: Settings,
    pub recipe: Recipe,
}

impl Candidate {
    /// As the column `tuned` shows it.
    pub fn text(&self) -> String {
        point_text(&self.tuned, " ")
    }
}

impl ModelSpec {
    pub fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        self.candidates.iter().map(|candidate| &candidate.recipe)
    }

    /// Its method, if that is the user's own. All candidates share its folder and its `files`.
    pub fn outside(&self) -> Option<&Outside> {
        match &self.candidates[0].recipe.method {
            Method::Outside(outside) => Some(outside),
            Method::BuiltIn(_) => None,
        }
    }

    pub fn is_tuned(&self) -> bool {
        self.candidates.len() > 1
    }

    /// The kind and every setting, defaults included. Tuned ones are under `tune`, each with all its values.
    pub fn settings(&self) -> Settings {
        let (mut settings, mut tune) = (self.candidates[0].recipe.settings(), Settings::new());
        for key in self.candidates[0].tuned.keys() {
            settings.remove(key);
            settings.get_mut(PARAMETERS).and_then(|parameters| parameters.as_object_mut()?.remove(key));
            tune.insert(
                key.clone(),
                self.candidates.iter().map(|candidate| candidate.tuned[key].clone()).unique().collect(),
            );
        }
        settings.extend((!tune.is_empty()).then(|| (TUNE.to_owned(), tune.into())));
        settings
    }

    /// Whether the setting `key` can show in the reconstructions of the training images.
    fn shows(&self, key: &str) -> bool {
        self.recipes().any(|recipe| match &recipe.method {
            Method::Outside(_) => true,
            // Only where they are encoded alone do training images pass through the encoder.
            Method::BuiltIn(estimator) if key.starts_with("encoding_") => {
                estimator.settings().get("encoding").is_some_and(|encoding| encoding == "alone")
            }
            Method::BuiltIn(_) => key != "features",
        })
    }

    /// Points `error` at the line that gives the setting which it names.
    pub fn blame(&self, document: &Document, error: Error) -> Error {
        blame(document, &self.place, error)
    }
}

fn blame(document: &Document, table: &[String], error: Error) -> Error {
    let Error::Setting { key, .. } = &error else { return document.blame(table, error) };
    let inner: [&[&str]; 5] = [&[SWEEP], &[TUNE], &[SWEEP, PARAMETERS], &[TUNE, PARAMETERS], &[PARAMETERS]];
    let mut tables = inner.iter().map(|keys| [table, &place(keys)].concat());
    let giving = tables.find(|table| document.has(&[table.clone(), place(&[key])].concat()));
    document.blame(giving.as_deref().unwrap_or(table), error)
}

/// `rank` is that of every model that does not give its own.
pub fn read_models(context: &Context, rank: &Value) -> Result<Vec<ModelSpec>> {
    let Context { root, spec, .. } = context;
    let defined = spec.model.iter().map(|(name, table)| (name.as_str(), table.kind.as_ref())).collect();
    let group = Group { tables: root.get("model"), defined, kinds: kinds::names().chain(outside::KINDS).collect() };
    let build = |variant: Variant| read_family(variant, context, rank);
    let families = group.variants(&root.get("models"), &spec.models, build, |models| models[0].family.clone())?;
    let models = Vec::from_iter(families.into_iter().flatten());
    if let Some(twice) = models.iter().duplicates_by(|model| model.name.to_lowercase()).next() {
        return Err(root.document.error(&twice.place, format!("two models are called `{}`; rename one", twice.name)));
    }
    for model in models.iter().filter(|_| spec.task == Task::Restore) {
        model.recipes().try_for_each(Recipe::check_restores).map_err(|error| model.blame(root.document, error))?;
        if model.is_tuned() {
            let cause = "one damaged picture has nothing to tune on; sweep the setting instead";
            return Err(root.document.error(&[model.place.clone(), place(&[TUNE])].concat(), cause));
        }
    }
    for model in models.iter().filter(|model| !model.recipes().all(|recipe| recipe.method.can(Ability::Reconstruct))) {
        let remedy = match spec.task {
            Task::Reconstruct => "; remove it, or set `task = \"classify\"`",
            Task::Restore => "; give its command a `{train_reconstruction}`",
            Task::Cluster if model.is_tuned() => ", and so cannot be tuned without labels; sweep the setting instead",
            Task::Classify | Task::Cluster => continue,
        };
        return Err(root.document.error(&model.place, format!("`{}` cannot reconstruct images{remedy}", model.family)));
    }
    Ok(models)
}

/// One model, or one for each combination of a sweep.
fn read_family(
    Variant { name, kind, table, origin }: Variant,
    context: &Context,
    rank: &Value,
) -> Result<Vec<ModelSpec>> {
    let Context { spec, folder, .. } = context;
    let given = spec.model.get(&name.to_lowercase());
    let sweep = Grid::read(given.and_then(|given| given.sweep.as_ref()), &table.get(SWEEP))?;
    let tune = Grid::read(given.and_then(|given| given.tune.as_ref()), &table.get(TUNE))?;
    for (key, _) in &tune.0 {
        let line = table.get(TUNE).get(key);
        if sweep.has(key) {
            return Err(line.error(format!("`{key}` is both swept and tuned; remove one, or define a second model")));
        }
        if ["rank_from", "mask"].contains(&key.as_str()) {
            return Err(line.error(format!("`{key}` looks at the clean images, which tuning never sees; sweep it")));
        }
        if key == FIT_ON {
            return Err(line.error(format!("`{key}` decides what a score means, so no run may choose it; sweep it")));
        }
    }
    let shared = rank::with_shared(table.table(keys::<written::Model>())?, rank, kind, &table);
    let entry = Node::protocol(table.document).get("model").get(kind);
    let program = if table.get("estimator").is_given() { table.get("estimator") } else { table.get("command") };
    let model = |swept: Settings| {
        let candidate = |tuned: Settings| {
            let mut settings = shared.clone();
            swept.iter().chain(&tuned).for_each(|(key, value)| Recipe::set(kind, &mut settings, key, value.clone()));
            let defaults = super::protocol::defaults(&entry, kind, &settings)?;
            let recipe = Recipe::new(kind, &rank::over(settings, defaults), program.base(folder));
            Ok(Candidate { tuned, recipe: recipe.map_err(|error| blame(origin.document, &origin.place, error))? })
        };
        Ok(ModelSpec {
            name: if swept.is_empty() { name.clone() } else { format!("{name}[{}]", point_text(&swept, ",")) },
            family: name.clone(),
            candidates: tune.points().into_iter().map(candidate).collect::<Result<_>>()?,
            swept,
            place: origin.place.clone(),
        })
    };
    let models: Vec<ModelSpec> = sweep.points().into_iter().map(model).collect::<Result<_>>()?;
    let is_unjudged = |key: &&String| spec.task != Task::Classify && models.iter().any(|model| !model.shows(key));
    if let Some(key) = tune.0.iter().map(|(key, _)| key).find(is_unjudged) {
        let cause = "without labels, tuning goes by the reconstructions of the training images";
        return Err(table.get(TUNE).get(key).error(format!("{cause}, which `{key}` does not change; sweep it")));
    }
    Ok(models)
}
