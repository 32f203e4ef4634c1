//! Noise hits what its name says, and what was chosen for the user stands under the table.

use super::Study;
use crate::common::succeeds;

const SPEC: &str = "dataset = 'shapes'\nnoise = ['original', 'ms-100', 'ms-100-100']\nmodels = 'raw'\n";

#[test]
fn one_level_hits_every_training_image_unless_a_schedule_is_given() {
    let study = Study::new();
    study.write("study.toml", SPEC);
    for (index, (flags, hit)) in [
        ("", [0, 18, 6]),
        ("--set task=reconstruct", [0, 18, 18]),
        ("--set task=cluster", [0, 36, 36]),
        ("--set corruption.schedule=2", [0, 6, 12]),
        ("--set data.shapes.schedule=4,1", [0, 4, 5]),
        ("--set protocol=linf-paper", [0, 3, 6]),
        ("--set protocol=linf-paper --set task=reconstruct", [0, 3, 6]),
    ]
    .into_iter()
    .enumerate()
    {
        study.run("out", flags);
        succeeds(study.root(), &format!("export study.toml --out {index} {flags}"));
        for (row, hit) in study.rows("out/study/runs.csv").iter().zip(hit) {
            let file = study.path(&format!("{index}/study/shapes/seed-1/train_{}.npy", row["noise"]));
            let images: ndarray::Array3<f64> = ndarray_npy::read_npy(file).unwrap();
            let black = images.outer_iter().filter(|image| image.sum() == 0.0).count();
            assert_eq!((black, row["corrupted_samples"].parse().unwrap()), (hit, hit), "{flags}");
        }
    }
}

#[test]
fn the_split_the_resizing_the_hits_and_an_estimated_rank_are_printed_with_the_table() {
    let study = Study::new();
    study.write("study.toml", SPEC.replace("'raw'", "['raw', 'pca', 'hooi']\nload.size = 4\nmodel.hooi.rank = 2"));
    let command = "run study.toml --out out --set noise=ms-10,ms-10-20 --set model.pca.energy=0.01";
    // The second run has nothing to compute.
    for text in [succeeds(study.root(), command), succeeds(study.root(), command), study.read("out/study/table.md")] {
        for sentence in [
            "shapes: 18 training and 18 test images; resized from 4x5 to 4x4; white is ",
            "shapes: noise hits 18 of 18 training images under ms-10; 6 of 18 training images under ms-10-20.",
            &format!("shapes: the estimated rank is {} for pca.", study.rows("out/study/runs.csv")[1]["rank"]),
        ] {
            assert!(text.contains(sentence), "{sentence}\n{text}");
        }
    }
    assert_eq!(study.read("out/study/table.csv").lines().count(), 3);
    assert!(
        !succeeds(study.root(), "run study.toml --out out --set noise=original --set rank=2").contains("estimated")
    );
}
