//! The cache's promise, as a test: what has the same key has the same value.
//!
//! `fingerprints.json` holds a key and a few numbers for each stage, model and classifier. Models
//! and classifiers are cut short, before rounding errors can grow, so that the numbers agree on
//! every processor. `make fingerprints` records new keys; it never accepts new numbers for an old key.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use ndarray::{Array2, ArrayD, s};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key};
use super::plan::datasets::Datasets;
use super::plan::{Plan, Product};
use super::run::learn::Learned;
use super::run::{extras, measure, restore};
use super::{Picks, Scenario};
use crate::data::{Filter, NO_NOISE, NoiseKind, Normalize, Store};
use crate::model::kinds;
use crate::random::Stream;
use crate::score::classify::{self, Queries, Training};
use crate::score::reconstruct::Likeness;
use crate::settings::{Reader, Refusal, Settings};
use crate::spec::{Averaging, Spec};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/study/fingerprints.json");
/// Relative, and well above the rounding of single precision.
const TOLERANCE: f64 = 1e-4;
const ITERATIONS: u64 = 3;

#[derive(Clone, Serialize, Deserialize)]
struct Fingerprint {
    key: String,
    numbers: Vec<f64>,
}

type Fingerprints = BTreeMap<String, Fingerprint>;

fn fingerprint(key: Key, numbers: impl IntoIterator<Item = f64>) -> Fingerprint {
    Fingerprint { key: key.to_string(), numbers: numbers.into_iter().collect() }
}

/// A sum with random weights, so that it depends on the values' order too.
fn sketch(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut weights = Stream::new(0, &[]);
    values.into_iter().map(|value| value * weights.uniform()).sum()
}

/// The distances from the first row to the next three, and a sketch of all. No axis's sign bears on them.
fn geometry(points: &Array2<f64>) -> Vec<f64> {
    let distances: Vec<f64> = points.outer_iter().map(|point| (&point - &points.row(0)).pow2().sum().sqrt()).collect();
    [&distances[1..4], &[sketch(distances.clone())]].concat()
}

/// Three classes of 16 colour pictures, which must be resized and turned grey.
fn write_pictures(folder: &Path) {
    let mut stream = Stream::new(1, &[]);
    for index in 0..48 {
        let class = index % 3;
        let pixels = (0..9 * 8 * 3).map(|place| (stream.below(170) + 40 * ((place / 27 + class) % 3)) as u8);
        let picture: Vec<u8> = b"P6 9 8 255\n".iter().copied().chain(pixels).collect();
        crate::atomic::write(&folder.join(format!("pictures/{class}/{index}.ppm")), &picture).unwrap();
    }
}

/// The `[group.name]` tables that cut every loop short.
fn shortened(group: &str, name: &str, settings: Settings) -> String {
    let is_loop = |key: &&String| key.contains("iterations") || key.contains("epochs");
    let cut = |key: &String| match settings[key].as_array() {
        Some(phases) => format!("{key} = {:?}\n", vec![ITERATIONS; phases.len()]),
        None => format!("{key} = {ITERATIONS}\n"),
    };
    // From their usual penalty, the first steps would shrink everything to zero.
    let penalty = if group == "model" && settings.contains_key("growth") { "penalty = 1\n" } else { "" };
    format!("[{group}.{name}]\n{penalty}{}", settings.keys().filter(is_loop).map(cut).collect::<String>())
}

/// Calls `visit` on the plan of a spec over the pictures, with their dataset.
fn with_plan(folder: &Path, text: &str, visit: impl FnOnce(&Plan, &crate::data::Dataset)) {
    let path = folder.join("spec.toml");
    std::fs::write(&path, format!("dataset = 'pictures'\nload.size = [6, 7]\n{text}")).unwrap();
    let spec = Spec::load(path.to_str().unwrap(), &[]).unwrap();
    let (store, picks) = (Store::from_env(true), Picks::default());
    let plan = Plan::new(&spec, &picks, &mut Datasets::new(&store), &Cache::read_only(folder), |_| None).unwrap();
    visit(&plan, &spec.data[0].source.load(&store).unwrap());
}

/// No noise, each kind of noise at two levels, and all kinds in one pattern.
fn patterns() -> Vec<String> {
    let term = |noise: NoiseKind, wanted: usize| {
        let levels = [30, 10, 3, 2].into_iter().filter(|&level| noise.accepts(f64::from(level)).0);
        // A block must fit the pictures.
        let levels = levels.filter(|&level| noise != NoiseKind::Block || level < 6);
        format!("{}-{}", noise.name(), levels.take(wanted).join("-"))
    };
    let together = NoiseKind::ALL.into_iter().map(|noise| term(noise, 1)).join("+");
    NoiseKind::ALL.into_iter().map(|noise| term(noise, 2)).chain([NO_NOISE.to_owned(), together]).collect()
}

/// Every value of the setting that is a `T`.
fn choices<T: DeserializeOwned>() -> &'static [&'static str] {
    let Err(Refusal::Choice(_, all)) = T::deserialize(Reader(&"".into())) else { panic!("it is no choice") };
    all
}

/// A hole counts as a value that no pixel has.
fn image_sketch(images: ArrayD<f64>) -> f64 {
    sketch(images.into_iter().map(|value| if value.is_nan() { -1.0 } else { value }))
}

/// Each filter and each scaling, on images with outliers and holes.
fn treatments(folder: &Path, found: &mut Fingerprints) {
    let keys = [("filter", choices::<Filter>()), ("normalize", choices::<Normalize>())];
    for (key, value) in keys.into_iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value))) {
        let text = format!(
            "models = 'raw'\nmodel.raw.{key} = '{value}'\nnoise = 'sp-40+masked-10'\ncorruption.schedule = 'all'"
        );
        with_plan(folder, &text, |plan, dataset| {
            let unit = &plan.units[0];
            let scenario = Scenario::new(dataset, unit.data, unit.noise, unit.seed, false).unwrap();
            let (learned, _) = Learned::fit(&unit.model.candidates[0].recipe, &scenario, unit.task).unwrap();
            let numbers = [sketch(learned.train_features().unwrap())];
            found.insert(format!("{key} {value}"), fingerprint(unit.key.unwrap(), numbers));
        });
    }
}

fn data_stages(folder: &Path, found: &mut Fingerprints) {
    let patterns = patterns();
    let splits = [("first", "1"), ("even", "[4, 2]"), ("random", "'all'")];
    for (order, schedule) in splits {
        let text = format!(
            "models = 'raw'\nnoise = {patterns:?}\nsplit = {{ order = '{order}', train_total = 20 }}\n\
             corruption = {{ schedule = {schedule}, test = true }}"
        );
        with_plan(folder, &text, |plan, dataset| {
            let key = Key::dataset(&plan.checksums["pictures"]);
            found.insert("load".into(), fingerprint(key, [sketch(dataset.images.iter().copied())]));
            for unit in &plan.units {
                let scenario = Scenario::new(dataset, unit.data, unit.noise, unit.seed, false).unwrap();
                let numbers = [scenario.train.clone(), scenario.test(0..28)].map(image_sketch);
                let name = format!("split {order}, noise {}", unit.noise.name);
                found.insert(name, fingerprint(key.scenario(unit.data, unit.noise, unit.seed), numbers));
            }
        });
    }
}

fn models_and_classifiers(folder: &Path, found: &mut Fingerprints) {
    let variants = [
        ("median", "l2", "filter = 'median'\nrank_from = 'clean'"),
        ("exact", "l2", "solver = 'exact'\nfeatures = 'isometric'"),
        ("clarabel", "linf", "solver = 'clarabel'\nrank = 2"),
    ];
    let (mut names, mut tables) = (Vec::new(), String::new());
    for (name, kind, more) in kinds::names().map(|kind| (kind, kind, "")).chain(variants) {
        tables += &shortened("model", name, kinds::build(kind, &Settings::new()).unwrap().settings());
        tables += &format!("kind = '{kind}'\n{more}\n");
        names.push(name);
    }
    for kind in classify::kinds() {
        tables += &shortened("classifier", kind, classify::build(kind, &Settings::new()).unwrap().settings());
    }
    let classifiers = Vec::from_iter(classify::kinds());
    let text = format!(
        "noise = 'gaussian-30'\nsplit = {{ train_per_class = 12, order = 'random' }}\n\
         models = {names:?}\nclassifiers = {classifiers:?}\n{tables}"
    );
    with_plan(folder, &text, |plan, dataset| {
        for unit in &plan.units {
            let scenario = Scenario::new(dataset, unit.data, unit.noise, unit.seed, false).unwrap();
            let (key, (learned, fresh)) =
                (unit.key.unwrap(), Learned::fit(&unit.model.candidates[0].recipe, &scenario, unit.task).unwrap());
            let features = [learned.train_features().unwrap(), learned.test_features(0..12).unwrap()];
            let numbers = features.iter().flat_map(geometry).chain(fresh.summary.objective.last().copied());
            found.insert(format!("model {}", unit.model.name), fingerprint(key, numbers));
            match unit.model.name.as_str() {
                "raw" => scores(plan, key, &scenario, &features[0], found),
                "l2" => other_products(key, &learned, &scenario, found),
                _ => {}
            }
        }
    });
}

/// On four pixels only, and for queries from all over their range, so that any moved boundary shows.
fn scores(plan: &Plan, fit: Key, scenario: &Scenario, features: &Array2<f64>, found: &mut Fingerprints) {
    let mut stream = Stream::new(2, &[]);
    let queries = Array2::from_shape_simple_fn((300, 4), || stream.uniform());
    let training = Training::new(features.slice(s![.., 5..9]), &scenario.train_labels, scenario.classifier_seed);
    for scorer in &plan.spec.classifiers {
        let trained = scorer.classifier.train(&training).unwrap();
        let predicted = trained.predictor.predict(&Queries::new(&training, queries.view())).unwrap();
        let numbers = predicted.chunks(75).map(|classes| sketch(classes.iter().map(|class| *class as f64)));
        let numbers = numbers.chain([sketch(trained.tuned.bytes().map(f64::from))]);
        found.insert(format!("classifier {}", scorer.name), fingerprint(fit.score(scorer), numbers));
    }
}

fn other_products(fit: Key, learned: &Learned, scenario: &Scenario, found: &mut Fingerprints) {
    for name in choices::<Averaging>() {
        let (name, averaging) = (format!("errors {name}"), Averaging::deserialize(Reader(&(*name).into())).unwrap());
        let errors = measure::reconstruct(learned, scenario, averaging).unwrap();
        let numbers = errors
            .scores
            .into_values()
            .chain([errors.train_l1_error, errors.test_l1_error, errors.radius].into_iter().flatten());
        found.insert(name, fingerprint(Product::Errors(averaging).key(fit), numbers));
    }
    let clusters = measure::cluster(learned, scenario).unwrap();
    found.insert("clusters".into(), fingerprint(Product::Clusters.key(fit), clusters.scores.into_values()));
    let pictures = extras::pictures(learned, scenario);
    let views = [pictures.clean, pictures.corrupted, pictures.reconstructed];
    let numbers = views.map(|view| sketch(view.concat().into_iter().map(f64::from)));
    found.insert("images".into(), fingerprint(Product::Pictures.key(fit), numbers));

    let points = extras::embedding(learned, scenario).unwrap();
    let points = Array2::from(points.into_iter().map(|(_, x, y)| [x, y]).collect::<Vec<_>>());
    found.insert("embedding".into(), fingerprint(Product::Embedding.key(fit), geometry(&points)));
}

/// The pictures at their own size, their noise, and each model that restores one, with holes and without.
fn restoring(folder: &Path, found: &mut Fingerprints) {
    let names = Vec::from_iter(kinds::restorers());
    let table = |kind: &&str| shortened("model", kind, kinds::build(kind, &Settings::new()).unwrap().settings());
    let (path, tables) = (folder.join("spec.toml"), names.iter().map(table).join(""));
    let head = "dataset = 'pictures/0/0.ppm'\ntask = 'restore'\nnoise = ['masked-30', 'sp-10']\nload.crop = [8, 7]";
    std::fs::write(&path, format!("{head}\nmodels = {names:?}\n{tables}")).unwrap();
    let (spec, store, picks) =
        (Spec::load(path.to_str().unwrap(), &[]).unwrap(), Store::from_env(true), Picks::default());
    let plan = Plan::new(&spec, &picks, &mut Datasets::new(&store), &Cache::read_only(folder), |_| None).unwrap();
    let picture = &spec.data[0].source.album(&store).unwrap().pictures[0];
    for unit in &plan.units {
        let given = restore::corrupted(picture, 0, unit.data, unit.noise, unit.seed, false);
        let restored =
            restore::restore(&unit.model.candidates[0].recipe, given.view(), unit.seed, &|_| {}).unwrap().picture;
        let scores = Likeness::new(picture.values.view(), restored.view()).scores().map(|(_, score)| score);
        let name = format!("restore {}, {}", unit.model.name, unit.noise.name);
        found.insert(name, fingerprint(Product::Likeness.key(unit.key.unwrap()), scores));
    }
}

fn agree(left: &[f64], right: &[f64]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()))
}

#[test]
fn an_output_changes_only_with_its_key() {
    let folder = tempfile::tempdir().unwrap();
    write_pictures(folder.path());
    let mut found = Fingerprints::new();
    data_stages(folder.path(), &mut found);
    treatments(folder.path(), &mut found);
    models_and_classifiers(folder.path(), &mut found);
    restoring(folder.path(), &mut found);

    let recorded: Fingerprints = serde_json::from_slice(&std::fs::read(FILE).unwrap()).unwrap();
    let (mut changed, mut unrecorded) = (Vec::new(), Vec::new());
    for (name, now) in &mut found {
        match recorded.get(name).filter(|before| before.key == now.key) {
            Some(before) if agree(&before.numbers, &now.numbers) => now.clone_from(before),
            Some(before) => changed.push(format!("{name}: {:?} became {:?}", before.numbers, now.numbers)),
            None => unrecorded.push(name.clone()),
        }
    }
    assert!(
        changed.is_empty(),
        "these outputs changed under the same key, so caches would serve stale results; \
         raise the version of the earliest stage among them, then run `make fingerprints`:\n{}",
        changed.join("\n")
    );
    if std::env::var_os("NTD_FINGERPRINTS").is_some_and(|mode| mode == "write") {
        let line = |(name, entry)| format!("  {name:?}: {}", serde_json::to_string(entry).unwrap());
        std::fs::write(FILE, format!("{{\n{}\n}}\n", Vec::from_iter(found.iter().map(line)).join(",\n"))).unwrap();
    } else {
        assert!(
            unrecorded.is_empty(),
            "these have a new version or new settings; run `make fingerprints`: {unrecorded:?}"
        );
    }
}
