//! `timings.csv`, and the files that `[record]` asks for.

use std::collections::HashSet;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::runs::Row;
use super::sheet::{Names, Sheet};
use crate::study::cache::Cache;
use crate::study::entry::{Embedding, Errors, FitFacts, Pictures, Score};
use crate::study::key::Key;
use crate::study::plan::{Plan, Product, Unit};

/// A unit, with its runs' rows and what the cache has of it.
struct Subject<'a> {
    unit: &'a Unit<'a>,
    rows: Vec<&'a Row>,
    seed: String,
    facts: Option<FitFacts>,
    cache: &'a Cache,
}

impl Subject<'_> {
    fn names<'a>(&'a self, classifier: &'a str) -> Names<'a> {
        [&self.unit.data.name, &self.unit.noise.name, &self.unit.model.name, classifier, &self.seed]
    }

    fn unchanged(&self) -> bool {
        self.rows.iter().any(|row| row.unchanged)
    }

    fn get<T: DeserializeOwned>(&self, product: Product) -> Option<T> {
        self.cache.get(product.key(self.unit.key?))
    }

    /// Adds rows about the fit as a whole.
    fn add(&self, sheet: &mut Sheet, values: impl IntoIterator<Item = Vec<String>>) {
        sheet.add(self.names(""), values.into_iter().collect(), self.unchanged());
    }
}

/// Each file's name and content; `None` for one that would have no rows.
pub fn files(plan: &Plan, cache: &Cache, rows: &[Row], folder: &Path) -> Vec<(&'static str, Option<Vec<u8>>)> {
    let open = |file, header| Sheet::open(folder, file, header);
    let mut timings = open("timings.csv", "dataset,noise,model,classifier,seed,stage,seconds");
    let mut objective = open("objective.csv", "dataset,noise,model,seed,iteration,objective");
    let mut elapsed = open("iteration-times.csv", "dataset,noise,model,seed,iteration,seconds");
    let mut embedding = open("embedding.csv", "dataset,noise,model,seed,class,x,y");
    let mut images = open("images.csv", "dataset,noise,view,model,image,height,width,pixels");

    for data in &plan.spec.data {
        let seconds = plan.checksums.get(data.name.as_str()).and_then(|checksum| cache.get(Key::dataset(checksum)));
        let unchanged = rows.iter().any(|row| row.unchanged && row.dataset == data.name);
        timings.add(
            [&data.name, "", "", "", ""],
            Vec::from_iter(seconds.map(|seconds| stage("load", seconds))),
            unchanged,
        );
    }
    let runs = plan.runs();
    let mut pictured = HashSet::new();
    let seeds = plan.spec.seeds.len();
    for (index, unit) in plan.units.iter().enumerate() {
        let first = index / seeds * seeds * runs.len() + index % seeds;
        let rows = rows[first..].iter().step_by(seeds).take(runs.len()).collect();
        let facts = unit.key.and_then(|key| cache.get(key));
        let subject = Subject { unit, rows, seed: unit.seed.to_string(), facts, cache };
        add_timings(&mut timings, &subject, &runs);
        if plan.spec.extras.objective.has(unit.noise) {
            let summary = subject.facts.as_ref().map(|facts| &facts.summary);
            subject.add(&mut objective, summary.into_iter().flat_map(|summary| by_iteration(&summary.objective)));
            subject.add(&mut elapsed, summary.into_iter().flat_map(|summary| by_iteration(&summary.elapsed)));
        }
        for extra in plan.extras(unit) {
            if let Product::Embedding = extra {
                let points = subject.get::<Embedding>(extra).unwrap_or_default();
                subject.add(&mut embedding, points.into_iter().map(|(class, x, y)| vec![class, number(x), number(y)]));
            } else {
                let pictures = subject.get::<Pictures>(extra);
                let known = pictures.is_some() || subject.unchanged();
                add_pictures(
                    &mut images,
                    &subject,
                    pictures,
                    known && pictured.insert((&unit.data.name, &unit.noise.name)),
                );
            }
        }
    }
    let asked =
        [objective, elapsed, embedding, images].map(|sheet| (sheet.file, (!sheet.is_empty()).then(|| sheet.to_csv())));
    std::iter::once((timings.file, Some(timings.to_csv()))).chain(asked).collect()
}

/// The shortest text that reads back as `value`.
fn number(value: f64) -> String {
    format!("{value:?}")
}

fn stage(name: &str, seconds: f64) -> Vec<String> {
    vec![name.to_owned(), format!("{seconds:.6}")]
}

fn by_iteration(values: &[f64]) -> impl Iterator<Item = Vec<String>> {
    values.iter().enumerate().map(|(index, value)| vec![(index + 1).to_string(), number(*value)])
}

fn add_timings(sheet: &mut Sheet, subject: &Subject, runs: &[Product]) {
    let scores: Vec<Option<Score>> = runs.iter().map(|run| subject.get(*run)).collect();
    // The test images are encoded once for all the classifiers that are scored together.
    let encode = scores.iter().flatten().map(|score| score.encode_seconds).next();
    let encode = encode.or_else(|| subject.get::<Errors>(runs[0]).map(|errors| errors.encode_seconds));
    let fitting =
        subject.facts.iter().flat_map(|facts| [("corrupt", facts.corrupt_seconds), ("fit", facts.fit_seconds)]);
    let stages = fitting.chain(encode.map(|seconds| ("encode", seconds)));
    subject.add(sheet, stages.map(|(name, seconds)| stage(name, seconds)));
    for (score, row) in scores.iter().zip(&subject.rows).filter(|(_, row)| !row.classifier.is_empty()) {
        let values = score.iter().map(|score| stage("classify", score.seconds)).collect();
        sheet.add(subject.names(&row.classifier), values, row.unchanged);
    }
}

/// The clean and corrupted images are the same for all models, so only the `first` adds them.
fn add_pictures(sheet: &mut Sheet, subject: &Subject, pictures: Option<Pictures>, first: bool) {
    let view = |name: &str, images: fn(&Pictures) -> &Vec<Vec<u8>>| -> Vec<Vec<String>> {
        let Some(pictures) = &pictures else { return Vec::new() };
        let row = |(index, image): (usize, &Vec<u8>)| {
            let pixels = image.iter().map(u8::to_string).collect::<Vec<_>>().join(" ");
            vec![name.to_owned(), index.to_string(), pictures.height.to_string(), pictures.width.to_string(), pixels]
        };
        images(pictures).iter().enumerate().map(row).collect()
    };
    if first {
        let values = [view("clean", |pictures| &pictures.clean), view("corrupted", |pictures| &pictures.corrupted)];
        sheet.add(
            [&subject.unit.data.name, &subject.unit.noise.name, "", "", ""],
            values.concat(),
            subject.unchanged(),
        );
    }
    subject.add(sheet, view("reconstructed", |pictures| &pictures.reconstructed));
}
