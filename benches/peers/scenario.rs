//! The benchmarks' input: a dataset, split and corrupted as the study does it with seed 1.

use std::path::Path;

use ndarray::{Array2, ArrayD, Axis};
use robust_ntd::internals::data::{Dataset, Load, Pattern, Source, Store};
use robust_ntd::internals::model::kind::Encoding;
use robust_ntd::internals::settings::Settings;

use crate::Result;

pub const SEED: u64 = 1;
/// The noise of every case that names no other.
pub const NOISE: &str = "sp-10-30-50";

/// Corrupted training images and clean test images, along the first axis.
pub struct Scenario {
    pub train: ArrayD<f64>,
    pub train_labels: Vec<usize>,
    pub test: ArrayD<f64>,
    pub test_labels: Vec<usize>,
}

/// Fetches the dataset `name` if it is missing.
pub fn dataset(name: &str) -> Result<(Source, Dataset)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (source, store) =
        (Source::resolve_in(name, root, &root.join("datasets"), &Load::default())?, Store::from_env(false));
    if source.missing(&store).is_some() {
        source.fetch(&store, &|_| {})?;
    }
    let dataset = source.load(&store)?;
    Ok((source, dataset))
}

impl Scenario {
    pub fn load(name: &str, noise: &str) -> Result<Self> {
        let (source, dataset) = dataset(name)?;
        let partition = source.split().draw(&dataset.labels, &dataset.originals, SEED, name)?;
        let [(mut train, train_labels), (test, test_labels)] = [partition.train, partition.test].map(|chosen| {
            let images = dataset.images.select(Axis(0), &chosen).as_standard_layout().into_owned();
            (images, chosen.iter().map(|&image| dataset.labels[image]).collect::<Vec<usize>>())
        });
        noise.parse::<Pattern>()?.corrupt(&source.schedule(), &mut train, &train_labels, SEED, name)?;
        Ok(Self { train, train_labels, test, test_labels })
    }

    /// The training and test features of `model`, at its default settings.
    pub fn features(&self, model: &str) -> Result<[Array2<f64>; 2]> {
        let fit = crate::protocol::build(model, &Settings::new())?.fit(self.train.view(), SEED)?;
        let test = fit.model.encode(self.test.view(), SEED, Encoding::Together)?.codes;
        Ok([fit.codes, test].map(|codes| fit.model.features(codes)))
    }
}
