//! One thread's task: get a fit, measure what is asked of it, and put it all into the cache.

use std::time::SystemTime;

use serde::Serialize;

use super::guard::{guarded, timed};
use super::learn::{Fresh, Learned};
use super::scenario::Scenario;
use super::{extras, measure, tune};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::outside::watching;
use crate::spec::Mask;
use crate::study::cache::entry::{Conditions, FitFacts};
use crate::study::cache::{Cache, Key, loaded};
use crate::study::plan::{Product, Unit};

/// A unit, and those of its products that are to be computed.
pub struct Job<'a> {
    pub unit: &'a Unit<'a>,
    pub key: Key,
    /// Its dataset's.
    pub checksum: &'a str,
    pub products: Vec<Product<'a>>,
    /// Whether to fit even if the cache has the model.
    pub refit: bool,
}

/// Takes the products that cannot be had, and the cause.
type Fail<'a> = &'a dyn Fn(&[Product], Error);
/// The same, after the key of their fit.
pub type FailAt<'a> = &'a dyn Fn(Key, &[Product], Error);

impl<'a> Job<'a> {
    /// Gives the key under which the results lie. Failures of the computation go to `fail`; the error that this returns
    /// is the cache's.
    pub fn perform(&self, dataset: &Dataset, cache: &Cache, fail: FailAt) -> Result<Key> {
        // What an earlier run left would pass for this one's result.
        let fail = |key: Key, products: &[Product], error| {
            products.iter().for_each(|product| cache.remove(product.key(key)));
            fail(key, products, error);
        };
        let failed = |error| {
            cache.remove(self.model_key());
            fail(self.key, &self.products, error);
            Ok(self.key)
        };
        let (mut corrupt_seconds, mut fit_seconds) = (0.0, 0.0);
        let scenario = match timed(&mut corrupt_seconds, || guarded(|| self.scenario(dataset))) {
            Ok(scenario) => scenario,
            Err(error) => return failed(error),
        };
        if let Some(learned) = (!self.refit).then(|| self.stored(&scenario, cache)).flatten() {
            self.measure(&learned, &scenario, cache, &|products, error| fail(self.key, products, error))?;
            return Ok(self.key);
        }
        let start = SystemTime::now();
        let (fit, files) = watching(|| timed(&mut fit_seconds, || guarded(|| self.fit(&scenario))));
        let (candidate, learned, Fresh { summary, bytes }) = match fit {
            Ok(fit) => fit,
            Err(error) => return failed(error),
        };
        let key = match self.unit.model.outside().zip(self.unit.planned_key) {
            Some((outside, planned)) => loaded::record(cache, planned, &files, outside.folder(), start)?,
            None => self.key,
        };
        let job = Self { key, products: self.products.clone(), ..*self };
        match bytes {
            Some(bytes) => cache.write(job.model_key(), &bytes)?,
            None => cache.remove(job.model_key()),
        }
        let train_samples = scenario.train_labels.len();
        let pixels = scenario.train.len() / train_samples;
        let conditions = self.conditions(dataset, &scenario);
        let facts = FitFacts { summary, candidate, train_samples, pixels, conditions, corrupt_seconds, fit_seconds };
        cache.put(key, &facts)?;
        job.measure(&learned, &scenario, cache, &|products, error| fail(key, products, error)).map(|()| key)
    }

    /// Fails if a file of the method is not what it was when the run was planned.
    pub fn check_unchanged(&self) -> Result<()> {
        if Key::model(self.unit.model, self.unit.task)? != self.unit.model_key {
            return Err(Error::Failed("a file of the method changed during the run; run again".into()));
        }
        Ok(())
    }

    fn model_key(&self) -> Key {
        self.key.with("model")
    }

    fn scenario<'d>(&self, dataset: &'d Dataset) -> Result<Scenario<'d>> {
        let Unit { data, noise, model, seed, .. } = *self.unit;
        let mask = model.recipes().any(|recipe| recipe.treatment.mask == Mask::Corrupted);
        Scenario::new(dataset, data, noise, seed, mask)
    }

    fn conditions(&self, dataset: &Dataset, scenario: &Scenario) -> Conditions {
        let Unit { data, noise, .. } = *self.unit;
        Conditions {
            preparation: dataset.chosen.join("; "),
            copies: dataset.duplicates().len(),
            unscored: scenario.partition.unscored,
            test_samples: scenario.partition.test.len(),
            corrupted_samples: data.schedule_of(noise).count(noise.pattern.levels(), &scenario.train_labels),
        }
    }

    fn stored(&self, scenario: &'a Scenario, cache: &Cache) -> Option<Learned<'a>> {
        let candidate = self.unit.model.candidates.get(cache.get::<FitFacts>(self.key)?.candidate)?;
        Learned::cached(&candidate.recipe, scenario, self.unit.task, &cache.read(self.model_key())?).ok()
    }

    /// The candidate that tuning chose, by its place in the list, and its fit.
    fn fit(&self, scenario: &'a Scenario) -> Result<(usize, Learned<'a>, Fresh)> {
        let Unit { model, task, .. } = *self.unit;
        let (chosen, warnings) =
            if model.is_tuned() { tune::choose(&model.candidates, scenario, task)? } else { (0, Vec::new()) };
        let (learned, mut fresh) = Learned::fit(&model.candidates[chosen].recipe, scenario, task)?;
        self.check_unchanged()?;
        fresh.summary.warnings.extend(warnings);
        Ok((chosen, learned, fresh))
    }

    fn measure(&self, learned: &Learned, scenario: &Scenario, cache: &Cache, fail: Fail) -> Result<()> {
        let mut scorers = Vec::new();
        for &product in &self.products {
            match product {
                Product::Score(scorer) => scorers.push(scorer),
                Product::Clusters => {
                    self.keep(product, guarded(|| measure::cluster(learned, scenario)), cache, fail)?
                }
                Product::Errors(averaging) => {
                    self.keep(product, guarded(|| measure::reconstruct(learned, scenario, averaging)), cache, fail)?;
                }
                Product::Likeness => unreachable!("only an album is restored"),
                Product::Embedding => {
                    self.keep(product, guarded(|| extras::embedding(learned, scenario)), cache, fail)?
                }
                Product::Pictures => {
                    self.keep(product, guarded(|| Ok(extras::pictures(learned, scenario))), cache, fail)?
                }
            }
            learned.take_ending();
        }
        if scorers.is_empty() {
            return Ok(());
        }
        let products: Vec<_> = scorers.iter().map(|scorer| Product::Score(scorer)).collect();
        match guarded(|| measure::classify(learned, scenario, &scorers)) {
            Ok(scores) => {
                for (product, score) in products.into_iter().zip(scores) {
                    self.keep(product, score, cache, fail)?;
                }
            }
            Err(error) => fail(&products, error),
        }
        Ok(())
    }

    fn keep(&self, product: Product, entry: Result<impl Serialize>, cache: &Cache, fail: Fail) -> Result<()> {
        match entry {
            Ok(entry) => cache.put(product.key(self.key), &entry),
            Err(error) => {
                fail(&[product], error);
                Ok(())
            }
        }
    }
}
