//! What `[record]` asks of a fitted model: an embedding of its features, and pictures.

use ndarray::{Array2, ArrayView1};

use super::learn::Learned;
use super::scenario::Scenario;
use crate::data::stack;
use crate::error::Result;
use crate::model::embedding::tsne;
use crate::model::{Model, require_finite};
use crate::study::cache::entry::{Embedding, Pictures};
use crate::tensor::dense::rows;

/// A larger test set is thinned evenly to this many points before t-SNE, whose time is quadratic.
const MAX_EMBEDDED: usize = 2000;
const PICTURES: usize = 8;

/// Of the test images or, where there are none, of the training images.
pub fn embedding(learned: &Learned, scenario: &Scenario) -> Result<Embedding> {
    let has_test = !scenario.partition.test.is_empty();
    let labels = if has_test { scenario.test_labels() } else { scenario.train_labels.clone() };
    let step = labels.len().div_ceil(MAX_EMBEDDED);
    let thinned = |features: Array2<f64>, first: usize| {
        let wanted = Vec::from_iter((0..features.nrows()).filter(|row| (first + row).is_multiple_of(step)));
        stack::gather(features.view().into_dyn(), &wanted)
    };
    let mut kept = Vec::new();
    for block in scenario.test_blocks() {
        kept.push(thinned(learned.test_features(block.clone())?, block.start));
    }
    if !has_test {
        kept.push(thinned(learned.train_features()?, 0));
    }
    let features = kept.into_iter().reduce(|all, block| stack::joined(all, block.view())).expect("there are images");
    let points = tsne::embed(rows(features.view()).view(), scenario.seed)?;
    require_finite(&points)?;
    let classes = labels.iter().step_by(step).map(|label| scenario.class_names[*label].clone());
    Ok(classes.zip(points.outer_iter()).map(|(class, point)| (class, point[0], point[1])).collect())
}

/// The first training images, those that the noise changed before the others.
pub fn pictures(learned: &Learned, scenario: &Scenario) -> Pictures {
    let clean = scenario.clean_train();
    let (height, width) = (clean.shape()[1], clean.shape().get(2).copied().unwrap_or(1));
    let mut shown = stack::changed_first(scenario.train.view(), clean.view());
    shown.truncate(PICTURES);
    let (clean, corrupted) = (rows(clean.view()), rows(scenario.train.view()));
    let view =
        |images: ndarray::ArrayView2<f64>| shown.iter().map(|index| grey(images.row(*index), height * width)).collect();
    let reconstructed = learned.rebuilt_train().map(|rebuilt| view(rebuilt.view())).unwrap_or_default();
    let model = learned.noise_model();
    let outliers = model.and_then(|model| model.outliers(&learned.preparation.apply(&scenario.train)).ok());
    Pictures {
        height,
        width,
        clean: view(clean.view()),
        corrupted: view(corrupted.view()),
        reconstructed,
        outliers: outliers.map(|chances| view(rows(chances.view()).view())).unwrap_or_default(),
        law: model.map(Model::outlier_law).unwrap_or_default(),
    }
}

/// Each pixel's mean over its channels, out of 255.
fn grey(image: ArrayView1<f64>, pixels: usize) -> Vec<u8> {
    let levels = image.exact_chunks(image.len() / pixels).into_iter().map(|pixel| pixel.sum() / pixel.len() as f64);
    levels.map(|level| (255.0 * level).round() as u8).collect()
}
