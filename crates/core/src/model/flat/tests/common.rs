//! What the tests of the baselines share.

use ndarray::{Array2, ArrayView2, s};
use serde_json::Value;

use crate::error::Result;
use crate::model::kind::{Encoding, Fit, Kind};
use crate::neighbours::search::neighbours;
use crate::random::Stream;

/// The kinds that flatten each sample, and share the rules for `rank`.
pub const FLAT_KINDS: [&str; 10] =
    ["pca", "ppca", "fa", "isomap", "lle", "laplacian", "autoencoder", "umap", "trimap", "pacmap"];

pub fn random(count: usize, length: usize, seed: u64) -> Array2<f64> {
    let mut stream = Stream::new(seed, &[]);
    Array2::from_shape_simple_fn((count, length), || stream.uniform())
}

pub fn close(left: &Array2<f64>, right: &Array2<f64>) -> bool {
    (left - right).pow2().sum() <= 1e-12 * left.pow2().sum()
}

pub fn model(kind: &str, settings: Value) -> Result<Box<dyn Kind>> {
    crate::model::kinds::build(kind, settings.as_object().unwrap())
}

pub fn fit(kind: &str, settings: Value, samples: ArrayView2<f64>, seed: u64) -> Result<Fit> {
    model(kind, settings)?.fit(samples.into_dyn(), seed)
}

pub fn encode(fit: &Fit, samples: ArrayView2<f64>) -> Array2<f64> {
    fit.model.encode(samples.into_dyn(), 1, Encoding::Together).unwrap().codes
}

/// The `digits` split of `scripts/compare_baselines.py`: 200 training and 200 test images.
pub struct Digits {
    pub train: Array2<f64>,
    pub test: Array2<f64>,
    /// Of the training images, then of the test images.
    pub labels: Vec<f32>,
}

pub fn digits() -> Digits {
    let all = smartcore::dataset::digits::load_dataset();
    let rippled = |at: usize| (f64::from(all.data[at]) + (at * at % 1009) as f64 / 10_090.0) / 16.1;
    let images = Array2::from_shape_fn((400, 64), |(image, pixel)| rippled(64 * image + pixel));
    let (train, test) = (images.slice(s![..200, ..]).to_owned(), images.slice(s![200.., ..]).to_owned());
    Digits { train, test, labels: all.target }
}

/// Venna and Kaski's measure for five neighbours: 1, less a penalty for each false neighbour in `layout`.
pub fn trustworthiness(points: ArrayView2<f64>, layout: ArrayView2<f64>) -> f64 {
    let count = points.nrows();
    let mut penalty = 0;
    for (ranking, list) in neighbours(points, count).iter().zip(neighbours(layout, 5)) {
        let places = list.iter().map(|near| ranking.iter().position(|other| other.index == near.index).unwrap());
        penalty += places.map(|place| place.saturating_sub(4)).sum::<usize>();
    }
    1.0 - 2.0 * penalty as f64 / (5 * count * (2 * count - 16)) as f64
}

/// `loss` takes three squared distances, and must write twice its derivative by each.
pub fn assert_forces_are_derivatives(loss: impl Fn(&[f32], &mut [f32]) -> f64) {
    let (distances, mut forces) = ([0.8, 2.5, 1.5], [0.0; 3]);
    loss(&distances, &mut forces);
    for (at, pull) in forces.into_iter().enumerate() {
        let moved = |step: f32| {
            let mut distances = distances;
            distances[at] += step;
            loss(&distances, &mut [0.0; 3])
        };
        let numeric = (moved(0.01) - moved(-0.01)) / 0.01;
        assert!((numeric / f64::from(pull) - 1.0).abs() < 2e-3, "pair {at}: {pull} against {numeric}");
    }
}
