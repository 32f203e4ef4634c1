//! A spec laid out as units of work, each with its cache key.

mod check;
pub mod cost;
pub mod datasets;
pub mod memory;
pub mod outside;
pub mod pick;
pub mod shard;
mod unit;

use std::collections::BTreeMap;

use check::{check, check_album, check_outside};
use cost::{Cost, Size};
use datasets::Datasets;
use pick::Picks;
pub use unit::{Product, Trust, Unit};

use super::cache::{Cache, Key};
use crate::error::{Error, Result};
use crate::spec::claim::Test;
use crate::spec::{Data, ModelSpec, Spec, Task};

pub struct Plan<'a> {
    pub spec: &'a Spec,
    pub picks: &'a Picks,
    /// By dataset, then noise, model and seed.
    pub units: Vec<Unit<'a>>,
    /// By the dataset's name in the spec.
    pub checksums: BTreeMap<&'a str, String>,
    /// Of the picked datasets that are at hand.
    pub sizes: BTreeMap<&'a str, Size>,
    /// Why each of the other picked datasets is not.
    pub unavailable: Vec<(&'a Data, Error)>,
}

impl<'a> Plan<'a> {
    /// Checks `spec` against its data. For a dataset that is not at hand, `recorded` may know the
    /// checksum of an earlier run, whose results are then kept.
    pub fn new(
        spec: &'a Spec,
        picks: &'a Picks,
        datasets: &mut Datasets,
        cache: &Cache,
        recorded: impl Fn(&Data) -> Option<String>,
    ) -> Result<Self> {
        let model_key = |model| Key::model(model, spec.task).map_err(|error| model.blame(&spec.document, error));
        let keys_of = |models: &'a [ModelSpec]| models.iter().map(model_key).collect::<Result<Vec<Key>>>();
        check_outside(spec, picks)?;
        let model_keys = keys_of(&spec.models)?;
        let (checksums, sizes) = Default::default();
        let mut plan = Self { spec, picks, units: Vec::new(), checksums, sizes, unavailable: Vec::new() };
        for data in &spec.data {
            let found = datasets.checksum(&data.source);
            if let Some(checksum) = found.as_ref().ok().cloned().or_else(|| recorded(data)) {
                plan.checksums.insert(&data.name, checksum);
            }
            if picks.has_data(data) {
                // A missing dataset is counted from its card, so it is checked before it is fetched.
                let size = match data.source.is_album() {
                    true => datasets.picture_shapes(&data.source).map(|shapes| check_album(spec, data, &shapes)),
                    false => datasets
                        .census(&data.source, found.as_deref().ok(), cache)
                        .map(|census| check(spec, data, &census)),
                };
                let size = match size {
                    Ok(checked) => Ok(checked?),
                    Err(error) => Err(error),
                };
                match found.and(size) {
                    Ok(size) => drop(plan.sizes.insert(&data.name, size)),
                    Err(error) => plan.unavailable.push((data, error)),
                }
            }
            let own_keys = (!data.rank.is_null()).then(|| keys_of(spec.models_on(data))).transpose()?;
            plan.add_units(data, own_keys.as_ref().unwrap_or(&model_keys));
        }
        Ok(plan)
    }

    fn add_units(&mut self, data: &'a Data, model_keys: &[Key]) {
        let size = self.sizes.get(data.name.as_str()).copied();
        let dataset = self.checksums.get(data.name.as_str()).map(|checksum| Key::dataset(checksum));
        for noise in &data.noise {
            for (model, &model_key) in self.spec.models_on(data).iter().zip(model_keys) {
                let picked = self.picks.has_data(data) && self.picks.has_noise(noise) && self.picks.has_model(model);
                let cost = size.map(|size| Cost::estimate(size, noise, model, self.spec)).unwrap_or_default();
                for &seed in &self.spec.seeds {
                    let key = dataset.map(|dataset| dataset.scenario(data, noise, seed).fit(model_key));
                    let (picked, ready) = (picked && self.picks.has_seed(seed), size.is_some());
                    self.units.push(Unit {
                        data,
                        noise,
                        model,
                        task: self.spec.task,
                        seed,
                        key,
                        planned_key: key,
                        trust: Trust::Whole,
                        model_key,
                        picked,
                        ready,
                        cost,
                    });
                }
            }
        }
    }

    /// What makes one run of each unit: a score for each classifier, the clusters, or the reconstruction errors.
    pub fn runs(&self) -> Vec<Product<'a>> {
        match self.spec.task {
            Task::Classify => self.spec.classifiers.iter().map(Product::Score).collect(),
            Task::Cluster => vec![Product::Clusters],
            Task::Reconstruct => vec![Product::Errors(self.spec.error)],
            Task::Restore => vec![Product::Likeness],
        }
    }

    /// What `[record]` asks of `unit`.
    pub fn extras(&self, unit: &Unit) -> Vec<Product<'a>> {
        let extras = &self.spec.extras;
        let all = [(Product::Embedding, &extras.embedding), (Product::Pictures, &extras.images)];
        // The lowest seed, so that the order of the list does not matter. A claim on the embedding needs every seed.
        let is_lowest = self.spec.seeds.iter().all(|seed| unit.seed <= *seed);
        let has_seed = |product: &Product| {
            is_lowest || matches!(product, Product::Embedding) && self.spec.is_tested_by(Test::Separates)
        };
        let wanted = all.into_iter().filter(|(product, patterns)| patterns.has(unit.noise) && has_seed(product));
        wanted.map(|(product, _)| product).collect()
    }

    /// How many runs are picked.
    pub fn picked_runs(&self) -> usize {
        let runs = self.runs();
        self.units.iter().map(|unit| runs.iter().filter(|run| self.is_picked(unit, **run)).count()).sum()
    }

    pub fn is_picked(&self, unit: &Unit, product: Product) -> bool {
        unit.picked && !matches!(product, Product::Score(scorer) if !self.picks.has_classifier(&scorer.name))
    }
}
