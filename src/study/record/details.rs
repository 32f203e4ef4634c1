//! Filling `timings.csv`, and the files that `[record]` asks for.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::runs::Row;
use crate::results::details::{
    self, Bin, Detail, Details, Elapsed, Embedded, Fit, Picture, Stage, Step, Timed, Timing, View,
};
use crate::score::Task;
use crate::study::cache::entry::{Embedding, FitFacts, Measured, Pictures};
use crate::study::cache::{Cache, Key};
use crate::study::plan::{Plan, Product, Unit};

/// A file's name and content; `None` if it would have no rows.
type Rendered = (&'static str, Option<Vec<u8>>);

/// A file of details, which keeps its earlier rows where the cache has lost them.
struct Sheet<T: Detail> {
    earlier: HashMap<T::Subject, Vec<T>>,
    rows: Details<T>,
}

impl<T: Detail> Sheet<T> {
    fn open(folder: &Path) -> Self {
        Self { earlier: details::read(folder).into_iter().flatten().collect(), rows: Vec::new() }
    }

    /// Without any `rows`, and if the run is `unchanged`, the earlier rows of `subject` stay.
    fn add(&mut self, subject: T::Subject, rows: impl IntoIterator<Item = T>, unchanged: bool) {
        let fresh = Some(Vec::from_iter(rows)).filter(|rows| !rows.is_empty());
        let rows = fresh.or_else(|| self.earlier.remove(&subject).filter(|_| unchanged));
        self.rows.extend(rows.map(|rows| (subject, rows)));
    }

    fn file(&self) -> Rendered {
        (T::FILE, (!self.rows.is_empty()).then(|| details::to_csv(&self.rows).into_bytes()))
    }
}

/// A unit, with its runs' rows and what the cache has of it.
struct Subject<'a> {
    unit: &'a Unit<'a>,
    rows: Vec<&'a Row>,
    facts: Option<FitFacts>,
    cache: &'a Cache,
}

impl Subject<'_> {
    fn unchanged(&self) -> bool {
        self.rows.iter().any(|row| row.unchanged)
    }

    fn get<T: DeserializeOwned>(&self, product: Product) -> Option<T> {
        self.cache.get(product.key(self.unit.key?))
    }
}

pub fn files(plan: &Plan, cache: &Cache, rows: &[Row], folder: &Path) -> Vec<Rendered> {
    let (mut timings, mut objective, mut elapsed) = (Sheet::open(folder), Sheet::open(folder), Sheet::open(folder));
    let (mut embedding, mut images, mut law) = (Sheet::open(folder), Sheet::open(folder), Sheet::open(folder));
    let mut scored = Sheet::open(folder);
    for data in &plan.spec.data {
        let seconds = plan.checksums.get(data.name.as_str()).and_then(|checksum| cache.get(Key::dataset(checksum)));
        let unchanged = rows.iter().any(|row| row.unchanged && row.dataset == data.name);
        let timed = Timed { dataset: data.name.clone(), ..Timed::default() };
        timings.add(timed, seconds.map(|seconds| timing(Stage::Load, seconds)), unchanged);
    }
    let runs = plan.runs();
    let mut pictured = HashSet::new();
    let seeds = plan.spec.seeds.len();
    for (index, unit) in plan.units.iter().enumerate() {
        let first = index / seeds * seeds * runs.len() + index % seeds;
        let rows = rows[first..].iter().step_by(seeds).take(runs.len()).collect();
        let subject = Subject { unit, rows, facts: unit.key.and_then(|key| cache.get(key)), cache };
        add_timings(&mut timings, &subject, &runs);
        if plan.spec.extras.objective.has(unit.noise) {
            let summary = subject.facts.as_ref().map(|facts| &facts.summary);
            let steps = summary.iter().flat_map(|summary| &summary.objective).zip(1..);
            let proposed = |iteration: usize| summary?.proposed.get(iteration - 1).copied();
            let steps =
                steps.map(|(&objective, iteration)| Step { iteration, objective, proposed: proposed(iteration) });
            objective.add(subject.unit.fit(), steps, subject.unchanged());
            let times = summary.iter().flat_map(|summary| &summary.elapsed).zip(1..);
            let times = times.map(|(&seconds, iteration)| Elapsed { iteration, seconds });
            elapsed.add(subject.unit.fit(), times, subject.unchanged());
        }
        if unit.task == Task::Restore {
            let measured = subject.get::<Measured>(Product::Likeness).filter(|_| subject.rows[0].is_done());
            scored.add(unit.fit(), measured.into_iter().flat_map(|measured| measured.pictures), subject.unchanged());
            continue;
        }
        for extra in plan.extras(unit) {
            if let Product::Embedding = extra {
                let points = subject.get::<Embedding>(extra).into_iter().flatten();
                embedding.add(
                    subject.unit.fit(),
                    points.map(|(class, x, y)| Embedded { class, x, y }),
                    subject.unchanged(),
                );
            } else {
                let pictures = subject.get::<Pictures>(extra);
                let known = pictures.is_some() || subject.unchanged();
                let first = known && pictured.insert((&unit.data.name, &unit.noise.name));
                let bins = pictures.iter().flat_map(|pictures| &pictures.law);
                law.add(subject.unit.fit(), bins.map(|&(value, chance)| Bin { value, chance }), subject.unchanged());
                add_pictures(&mut images, &subject, pictures, first);
            }
        }
    }
    vec![timings.file(), objective.file(), elapsed.file(), embedding.file(), images.file(), law.file(), scored.file()]
}

/// To the microsecond.
fn timing(stage: Stage, seconds: f64) -> Timing {
    Timing { stage, seconds: (seconds * 1e6).round() / 1e6 }
}

fn add_timings(sheet: &mut Sheet<Timing>, subject: &Subject, runs: &[Product]) {
    let Fit { dataset, noise, model, seed } = subject.unit.fit();
    let fit = Timed { dataset, noise, model, classifier: String::new(), seed: Some(seed) };
    let scores: Vec<Option<Measured>> = runs.iter().map(|run| subject.get(*run)).collect();
    // The test images are encoded once for all the classifiers that are scored together.
    let encode = scores.iter().flatten().map(|score| score.encode_seconds).next();
    let fitting =
        |facts: &FitFacts| [timing(Stage::Corrupt, facts.corrupt_seconds), timing(Stage::Fit, facts.fit_seconds)];
    let stages = subject.facts.iter().flat_map(fitting).chain(encode.map(|seconds| timing(Stage::Encode, seconds)));
    sheet.add(fit.clone(), stages, subject.unchanged());
    for (score, row) in scores.iter().zip(&subject.rows).filter(|(_, row)| !row.classifier.is_empty()) {
        let stage = score.as_ref().and_then(|score| score.seconds).map(|seconds| timing(Stage::Classify, seconds));
        sheet.add(Timed { classifier: row.classifier.clone(), ..fit.clone() }, stage, row.unchanged);
    }
}

/// The clean and corrupted images are the same for all models, so only the `first` adds them.
fn add_pictures(sheet: &mut Sheet<Picture>, subject: &Subject, pictures: Option<Pictures>, first: bool) {
    let mut add = |view: &str, model: &str, images: fn(&Pictures) -> &Vec<Vec<u8>>| {
        let Fit { dataset, noise, .. } = subject.unit.fit();
        let rows = pictures.iter().flat_map(|pictures| {
            let (height, width) = (pictures.height as u32, pictures.width as u32);
            let levels = images(pictures).iter().map(|image| image.iter().join(" "));
            levels.enumerate().map(move |(image, pixels)| Picture { image, height, width, pixels })
        });
        sheet.add(View { dataset, noise, view: view.to_owned(), model: model.to_owned() }, rows, subject.unchanged());
    };
    if first {
        add("clean", "", |pictures| &pictures.clean);
        add("corrupted", "", |pictures| &pictures.corrupted);
    }
    add("outliers", &subject.unit.model.name, |pictures| &pictures.outliers);
    add("reconstructed", &subject.unit.model.name, |pictures| &pictures.reconstructed);
}
