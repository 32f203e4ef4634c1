//! `tctv` and `patch-mixture` against the steps of `tctv` in NumPy, on the central 256×256 of Kodak's third picture.

use std::path::Path;

use ndarray::{Array1, Array3};
use robust_ntd::internals::data::{Load, Pattern, Source, Store};
use robust_ntd::internals::model::kinds;
use robust_ntd::internals::score::reconstruct::Likeness;
use robust_ntd::internals::settings::Settings;

use crate::python::call;
use crate::scenario::SEED;
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[("restore-holes", |_| race("masked-80")), ("restore-outliers", |_| race("impulse-20"))];

/// What `tctv` chooses under both patterns.
const GROWTH: f64 = 1.25;
/// In dB.
const AGREEMENT: f64 = 0.01;

/// The crop, clean and under `noise`.
pub fn crop(noise: &str) -> Result<[Array3<f64>; 2]> {
    let (load, store) = (Load { crop: vec![256], ..Load::default() }, Store::from_env(false));
    let source = Source::resolve_in("kodak", Path::new(""), Path::new("datasets"), &load)?;
    source.fetch(&store, &|_| {})?;
    let clean = source.album(&store)?.pictures.swap_remove(2).values;
    let mut corrupted = clean.clone();
    noise.parse::<Pattern>()?.corrupt_one(corrupted.view_mut().into_dyn(), 0, SEED, "bench");
    Ok([clean, corrupted])
}

fn race(noise: &str) -> Result<Vec<Row>> {
    let ([clean, corrupted], kind) =
        (crop(noise)?, kinds::build("tctv", &Settings::from_iter([("growth".to_owned(), GROWTH.into())]))?);
    let (restorer, settings) = (kind.restorer().ok_or("it restores no picture")?, kind.settings());
    let schedule =
        Array1::from_iter(["penalty", "growth", "tolerance"].iter().filter_map(|key| settings[*key].as_f64()));
    let inputs = [("picture", corrupted.view().into_dyn()), ("schedule", schedule.view().into_dyn())];
    let patches = kinds::build("patch-mixture", &Settings::new())?;
    let patches = patches.restorer().ok_or("it restores no picture")?;
    let mut answer = call("restore", "tctv", &inputs)?;
    let ([ours, theirs], repaired) = answer.race(|| restorer.repair(corrupted.view(), SEED, &|_| {}))?;
    let (seconds, mended) = answer.race(|| patches.repair(corrupted.view(), SEED, &|_| {}))?;
    let repaired = repaired?;
    let restored = [repaired.picture.view(), answer.array("restored")?.view().into_dimensionality()?];
    let [own, other] = restored.map(|restored| Likeness::psnr(clean.view(), restored));
    let iterations = (repaired.summary.objective.len(), answer.number("iterations")?);
    let best = Likeness::psnr(clean.view(), mended?.picture.view());
    let unlike = Row {
        work: format!("patch-mixture on the same, {noise}"),
        peer: "tctv in NumPy".to_owned(),
        ours: seconds[0],
        theirs: seconds[1],
        at_least: Some(5.0),
        check: format!("{best:.3} dB, which must be no less than the peer's {other:.3} dB"),
        agrees: best >= other,
    };
    let alike = Row {
        work: format!("tctv on a crop of 256x256x3, {noise}"),
        peer: "NumPy".to_owned(),
        ours,
        theirs,
        at_least: Some(4.0),
        check: format!("{own:.3} dB after {} iterations, and {other:.3} dB after {}", iterations.0, iterations.1),
        agrees: (own - other).abs() <= AGREEMENT,
    };
    Ok(vec![alike, unlike])
}
