//! One run of `restore`: each picture is corrupted, restored from itself alone, and scored.

use std::time::SystemTime;

use itertools::Itertools;
use ndarray::{Array3, ArrayView3, Axis, Ix3, Slice};

use super::guard::{guarded, timed};
use super::job::{FailAt, Job};
use crate::data::picture::album::{Album, Picture};
use crate::data::picture::write::preview;
use crate::data::stack;
use crate::error::{Error, Result};
use crate::model::kind::Summary;
use crate::model::require_finite;
use crate::model::restore::{Progress, Repaired};
use crate::outside::watching;
use crate::results::pictures::{SHOWN, Scored, Version};
use crate::score::reconstruct::Likeness;
use crate::spec::{Data, Mask, Method, Noise, Recipe};
use crate::study::cache::entry::{Conditions, FitFacts, Measured};
use crate::study::cache::{Cache, Key, loaded};
use crate::study::plan::{Product, Unit};

/// `picture` through the filter and the method of `recipe`. See [`crate::model::restore::Restorer`].
pub fn restore(recipe: &Recipe, picture: ArrayView3<f64>, seed: u64, progress: Progress) -> Result<Repaired> {
    if picture.iter().all(|value| value.is_nan()) {
        return Err(Error::Failed("every entry is missing, so there is nothing to restore it from".into()));
    }
    let stack = recipe.treatment.filter.apply(picture.insert_axis(Axis(0)).into_dyn().into());
    let filtered = stack.index_axis(Axis(0), 0).into_dimensionality::<Ix3>().expect("a filter keeps the shape");
    let repaired = match &recipe.method {
        Method::BuiltIn(estimator) => {
            estimator.restorer().expect("the recipe was checked").repair(filtered, seed, progress)?
        }
        Method::Outside(outside) => {
            // As in the other tasks, a grey image has no axis of channels.
            let stack = if picture.dim().2 == 1 { stack.index_axis(Axis(3), 0) } else { stack.view() };
            let output = outside.run(stack.view(), &[], stack.slice_axis(Axis(0), Slice::from(..0)), seed, true)?;
            let picture = output.train.into_shape_with_order(picture.dim()).expect("its size was checked");
            Repaired { picture, outliers: None, summary: Summary::default() }
        }
    };
    require_finite(&repaired.picture).map(|()| repaired)
}

/// The picture at `index` of an album as the models see it. With `mask`, what the noise replaces is missing instead.
pub fn corrupted(picture: &Picture, index: usize, data: &Data, noise: &Noise, seed: u64, mask: bool) -> Array3<f64> {
    let (mut values, purpose) = (picture.values.clone(), format!("{}/{}", data.source.name(), picture.name));
    let pattern = noise.pattern.clone().with(&data.corruption);
    let hits = pattern.corrupt_one(values.view_mut().into_dyn(), index, data.seed.unwrap_or(seed), &purpose);
    if mask {
        stack::hide(values.view_mut().into_dyn(), &hits);
    }
    values
}

/// The cache's key of one PNG of the fit with the key `fit`.
pub fn png_key(fit: Key, index: usize, version: Version) -> Key {
    Product::Pictures.key(fit).with((index, version.name()))
}

#[derive(Default)]
struct Outcome {
    scored: Vec<Scored>,
    summaries: Vec<Summary>,
    pngs: Vec<(usize, Version, Vec<u8>)>,
    corrupt_seconds: f64,
    fit_seconds: f64,
}

fn compute(unit: &Unit, pictures: &[Picture], shown: usize) -> Result<Outcome> {
    let (recipe, mut outcome) = (&unit.model.candidates[0].recipe, Outcome::default());
    let mask = recipe.treatment.mask == Mask::Corrupted;
    for (index, picture) in pictures.iter().enumerate() {
        let corrupt = |mask| corrupted(picture, index, unit.data, unit.noise, unit.seed, mask);
        let given = timed(&mut outcome.corrupt_seconds, || corrupt(mask));
        let repaired = timed(&mut outcome.fit_seconds, || restore(recipe, given.view(), unit.seed, &|_| {}));
        let Repaired { picture: mut restored, outliers, summary } =
            repaired.map_err(|cause| Error::Failed(format!("{}: {cause}", picture.name)))?;
        let mut seen = if mask { corrupt(false) } else { given };
        stack::clamp(restored.view_mut().into_dyn(), 1.0);
        stack::clamp(seen.view_mut().into_dyn(), f64::INFINITY);
        let (clean, name) = (picture.values.view(), picture.name.clone());
        let Likeness { psnr, ssim, rre, sam } = Likeness::new(clean, restored.view());
        let (channels, corrupted_psnr) = (clean.dim().2, Likeness::psnr(clean, seen.view()));
        outcome.scored.push(Scored { picture: name, channels, psnr, ssim, rre, sam, corrupted_psnr });
        outcome.summaries.push(summary);
        if index < shown {
            let views = [Some(clean), Some(seen.view()), Some(restored.view()), outliers.as_ref().map(Array3::view)];
            let views = Version::ALL.into_iter().zip(views);
            outcome.pngs.extend(views.filter_map(|(version, view)| Some((index, version, preview(view?)))));
        }
    }
    Ok(outcome)
}

/// That of all pictures together. One that has stopped keeps its last objective and time.
fn joined(summaries: &[Summary]) -> Summary {
    let sum = |series: fn(&Summary) -> &Vec<f64>| {
        let at = |step| summaries.iter().filter_map(|one| series(one).get(step).or(series(one).last())).sum();
        (0..summaries.iter().map(|one| series(one).len()).max().unwrap_or(0)).map(at).collect()
    };
    Summary {
        objective: sum(|one| &one.objective),
        elapsed: sum(|one| &one.elapsed),
        ending: summaries.iter().map(|one| one.ending).max().unwrap_or_default(),
        warnings: summaries.iter().flat_map(|one| &one.warnings).unique().cloned().collect(),
        ..Summary::default()
    }
}

/// As [`Job::perform`]. No model is kept, so where only the PNGs are lacking, their pictures are restored again.
pub fn perform(job: &Job, album: &Album, cache: &Cache, fail: FailAt) -> Result<Key> {
    let unit = job.unit;
    let shown = if job.products.iter().any(|product| matches!(product, Product::Pictures)) { SHOWN } else { 0 };
    let is_whole = job.refit || unit.model.outside().is_some() || job.products.len() > usize::from(shown > 0);
    let pictures = &album.pictures[..album.pictures.len().min(if is_whole { usize::MAX } else { shown })];
    let start = SystemTime::now();
    let (outcome, files) = watching(|| {
        guarded(|| compute(unit, pictures, shown).and_then(|outcome| job.check_unchanged().map(|()| outcome)))
    });
    let Outcome { scored, summaries, pngs, corrupt_seconds, fit_seconds } = match outcome {
        Ok(outcome) => outcome,
        Err(error) => {
            job.products.iter().for_each(|product| cache.remove(product.key(job.key)));
            fail(job.key, &job.products, error);
            return Ok(job.key);
        }
    };
    let key = match unit.model.outside().zip(unit.planned_key) {
        Some((outside, planned)) => loaded::record(cache, planned, &files, outside.folder(), start)?,
        None => job.key,
    };
    if shown > 0 {
        pngs.iter().try_for_each(|(index, version, png)| cache.write(png_key(key, *index, *version), png))?;
        cache.put(Product::Pictures.key(key), &pngs.len())?;
    }
    if is_whole {
        let count = pictures.len();
        let conditions = Conditions {
            preparation: album.chosen.clone(),
            test_samples: 0,
            corrupted_samples: if unit.noise.is_clean() { 0 } else { count },
            copies: 0,
            unscored: 0,
        };
        let pixels = pictures.iter().map(|picture| picture.values.len()).sum::<usize>() / count;
        let summary = joined(&summaries);
        let facts =
            FitFacts { summary, candidate: 0, train_samples: count, pixels, conditions, corrupt_seconds, fit_seconds };
        let mean = |name: &str| scored.iter().filter_map(|one| one.score(name)).sum::<f64>() / count as f64;
        let scores = unit.task.metrics().iter().map(|metric| (metric.name.to_owned(), mean(metric.name))).collect();
        cache.put(key, &facts)?;
        cache.put(Product::Likeness.key(key), &Measured { scores, pictures: scored, ..Measured::default() })?;
    }
    Ok(key)
}
