//! A spec that sets nothing.

use super::Study;
use crate::common::ntd;

#[test]
fn the_demo_has_nothing_to_warn_of() {
    let study = Study::new();
    let outcome = ntd(study.root(), "run demo --seed 1 --classifier knn --noise original").assert().success();
    let said = String::from_utf8_lossy(&outcome.get_output().stderr).into_owned();
    assert!(said.contains("5/5 models") && !said.contains("warning"), "{said}");
}

#[test]
fn on_clean_faces_features_classify_as_the_pixels_do_and_noise_leaves_the_rank_near_its_own() {
    let study = Study::new();
    if !std::env::var_os("NTD_DATA").is_some_and(|data| std::path::Path::new(&data).join("ORL.mat").is_file()) {
        return eprintln!("skipped: NTD_DATA does not have orl");
    }
    study.write(
        "study.toml",
        "dataset = 'orl'\nnoise = ['original', 'sp-10-30-50']\nmodels = ['raw', 'l2', 'nmf', 'pca', 'hooi']",
    );
    assert!(!study.said("out", "").contains("warning"));
    let rows = study.rows("out/study/runs.csv");
    let (clean, noisy) = rows.split_at(5);
    let accuracy = |row: &super::Row| row["accuracy"].parse::<f64>().unwrap();
    for (row, noisy) in clean.iter().zip(noisy).skip(1) {
        assert!(row["noise"] == "original" && accuracy(row) > accuracy(&clean[0]) - 0.04, "{row:?}");
        for (side, other) in row["rank"].split('x').zip(noisy["rank"].split('x')) {
            let ratio = side.parse::<f64>().unwrap() / other.parse::<f64>().unwrap();
            assert!((1.0 / 1.5..=1.5).contains(&ratio), "{row:?} {noisy:?}");
        }
    }
}

#[test]
fn the_size_of_a_repaired_image_is_not_called_a_rank() {
    let study = Study::new();
    study.write("study.toml", "dataset = 'shapes'\nmodels = ['mixture', 'hooi']\nmodel.mixture.rank = [3, 2]");
    study.run("out", "");
    assert!(study.read("out/study/table.md").contains("the estimated rank is 4x5 for hooi."));
    assert_eq!(study.rows("out/study/runs.csv")[0]["rank"], "3x2");
}

#[test]
fn test_images_that_normalising_makes_brighter_are_not_in_another_unit() {
    let study = Study::new();
    let strokes = ndarray::Array3::from_shape_fn((24, 16, 16), |(i, row, column)| {
        f64::from(row == 4 + 6 * (i % 2) && (i / 2..i / 2 + 3).contains(&column))
    });
    ndarray_npy::write_npy(study.root().join("X.npy"), &strokes).unwrap();
    ndarray_npy::write_npy(study.root().join("y.npy"), &ndarray::Array1::from_iter((0..24).map(|i| i % 2))).unwrap();
    let spec =
        "dataset = 'X.npy'\nload.labels = 'y.npy'\nnoise = 'sp-50'\ncorruption.schedule = 'all'\nmodels = 'mixture'";
    study.write("study.toml", format!("{spec}\nclassifiers = 'knn'\nmodel.mixture.normalize = 'unit'"));
    study.run("out", "");
    assert!(study.rows("out/study/runs.csv").iter().all(|row| row["status"] == "ok"));
}
