//! k-means against scikit-learn's `KMeans`, each the best of 20 starts.

use ndarray::{Axis, arr0, concatenate};
use robust_ntd::internals::score::cluster::kmeans;

use crate::python::call;
use crate::scenario::{SEED, Scenario};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[
    ("kmeans-coil", |_| Ok(vec![fit("coil", "raw")?, fit("coil", "nmf")?])),
    ("kmeans-pie", |_| Ok(vec![fit("pie", "nmf")?])),
];

fn fit(dataset: &str, model: &str) -> Result<Row> {
    let scenario = Scenario::load(dataset, "original")?;
    let [train, test] = scenario.features(model)?;
    let (features, clusters) =
        (concatenate![Axis(0), train, test], scenario.train_labels.iter().max().unwrap_or(&0) + 1);
    let count = arr0(clusters as f64).into_dyn();
    let mut answer = call("kmeans", "fit", &[("features", features.view().into_dyn()), ("clusters", count.view())])?;
    let ([ours, theirs], clustering) = answer.race(|| kmeans(features.view(), clusters, SEED))?;
    let ratio = clustering?.inertia / answer.number("inertia")?;
    Ok(Row {
        work: format!("{clusters} clusters of {dataset}, {model} features, {}×{}", features.nrows(), features.ncols()),
        peer: "scikit-learn".into(),
        ours,
        theirs,
        at_least: Some(2.0),
        check: format!("our objective is {ratio:.4} times the peer's"),
        agrees: ratio <= 1.01,
    })
}
