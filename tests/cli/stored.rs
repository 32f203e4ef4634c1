//! What each released format stored still opens whole. `tests/fixtures/` is never regenerated.

use std::path::{Path, PathBuf};

use ndarray::{Array2, Array3};
use robust_ntd::{Model, Transformer};
use tempfile::tempdir;

use crate::common::succeeds;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

/// Made by `ntd fit digits --model linf --rank 3,2`.
#[test]
fn a_model_of_format_1_gives_the_features_that_it_gave() {
    let model = Model::load(fixture("model.npz")).unwrap();
    assert_eq!((model.kind(), model.core().shape()), ("linf", &[1797, 3, 2][..]));
    let samples = Array3::from_shape_fn((4, 8, 8), |(i, row, column)| ((i + row * column) % 7) as f64 / 6.0);
    let expected: Array2<f64> = ndarray_npy::read_npy(fixture("features.npy")).unwrap();
    let gap = (model.transform(&samples).unwrap() - &expected).pow2().sum() / expected.pow2().sum();
    assert!(gap < 1e-16, "{gap}");

    let folder = tempdir().unwrap();
    std::fs::copy(fixture("model.npz"), folder.path().join("model.npz")).unwrap();
    assert!(succeeds(folder.path(), "transform model.npz digits --out out.npy").contains("1797 samples of 6 features"));
}

/// Made by `ntd fit samples.npy --model mixture`, whose inliers then had one scale for each sample.
#[test]
fn a_mixture_of_format_2_gives_the_features_that_it_gave_even_when_saved_again() {
    let (stored, folder) = (fixture("../format-2"), tempdir().unwrap());
    let samples: Array3<f64> = ndarray_npy::read_npy(stored.join("samples.npy")).unwrap();
    let expected: Array2<f64> = ndarray_npy::read_npy(stored.join("features.npy")).unwrap();
    Model::load(stored.join("mixture.npz")).unwrap().save(folder.path().join("mixture.npz")).unwrap();
    for place in [&stored, folder.path()] {
        let features = Model::load(place.join("mixture.npz")).unwrap().transform(&samples).unwrap();
        let gap = (features - &expected).pow2().sum() / expected.pow2().sum();
        assert!(gap < 1e-10, "{gap}");
    }
}

/// Made by `ntd run study.toml`, with the spec that lies beside them.
#[test]
fn results_of_format_1_give_their_table_their_spread_and_their_figures() {
    let folder = tempdir().unwrap();
    let copy = folder.path().join("study");
    std::fs::create_dir(&copy).unwrap();
    for file in std::fs::read_dir(fixture("study")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), copy.join(file.file_name())).unwrap();
    }
    succeeds(folder.path(), "report .");
    let report = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    let table = std::fs::read_to_string(copy.join("table.csv")).unwrap();
    let cells: Vec<&str> = table.lines().skip(1).flat_map(|line| line.split(',').skip(1)).collect();
    assert!(cells.len() == 4 && cells.iter().all(|cell| cell.len() == 6 && report.contains(cell)));
    for figure in ["noise", "objective", "time", "embedding", "images"] {
        assert!(folder.path().join(format!("figures/study-{figure}.svg")).exists(), "{figure}");
    }
    // A spread is shown only where the recorded runs average to the table's cell.
    assert_eq!(succeeds(folder.path(), "diff study study").matches('±').count(), 4);
}

#[test]
fn a_spec_of_the_first_release_still_runs() {
    let folder = tempdir().unwrap();
    std::fs::copy(fixture("study.toml"), folder.path().join("study.toml")).unwrap();
    succeeds(folder.path(), "run study.toml --out .");
    let header = |path: PathBuf| std::fs::read_to_string(path).unwrap().lines().next().unwrap().to_owned();
    for file in ["study/table.csv", "study/runs.csv", "study/timings.csv"] {
        assert!(header(folder.path().join(file)).starts_with(&header(fixture(file))), "{file}");
    }
}

/// Made by `ntd run study.toml`, with the spec that lies beside them.
#[test]
fn results_of_format_2_keep_their_intervals_and_say_that_these_cover_seeds_only() {
    let (folder, stored) = (tempdir().unwrap(), fixture("../format-2"));
    let (root, read) = (folder.path(), |path: PathBuf| std::fs::read_to_string(path).unwrap());
    std::fs::create_dir(root.join("study")).unwrap();
    for file in std::fs::read_dir(stored.join("study")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), root.join("study").join(file.file_name())).unwrap();
    }
    let says_so = || {
        succeeds(root, "report .");
        ["claims.csv", "claims.md", "report.html", "study/ranking.csv"]
            .map(|file| read(root.join(file)).contains("seeds only"))
    };
    assert_eq!(says_so(), [true; 4]);
    assert!(read(root.join("claims.md")).contains("--set protocol=linf-paper"));
    assert!(read(root.join("claims.csv")).contains("raw − pca is +0.2196 [+0.1874, +0.2518]"));
    let (table, page) = (read(stored.join("study/table.csv")), read(root.join("report.html")));
    assert!(table.lines().skip(1).flat_map(|line| line.split(',').skip(1)).all(|cell| page.contains(cell)));

    std::fs::copy(stored.join("study.toml"), root.join("study.toml")).unwrap();
    succeeds(root, "run study.toml --out .");
    assert_eq!(says_so(), [false; 4]);
    let [old, new] = [&stored, root].map(|folder| read(folder.join("study/runs.csv")));
    let columns = |runs: &str| Vec::from_iter(runs.lines().next().unwrap().split(',').map(str::to_owned));
    assert!(columns(&new).starts_with(&columns(&old)));
    // The digits have no copies, so they are split as they were.
    let clean = |table: String| table.lines().nth(1).unwrap().split(',').nth(1).unwrap().to_owned();
    assert_eq!(clean(read(root.join("study/table.csv"))), clean(table));
}
