//! Clustering, the metrics of reconstruction, missing values, and how a run says that it did not converge.

use super::{Row, Study};
use crate::common::refuses;

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Three classes that differ in which of their rows is bright, at brightnesses that hide this from k-means.
fn write_stripes(study: &Study) {
    for index in 0..18_u8 {
        let gain = if index < 9 { 1 } else { 20 };
        let pixels = (0..12).map(|pixel| gain * if pixel / 4 == index % 3 { 12 } else { 8 });
        study.write(
            &format!("stripes/{}/{index}.pgm", index % 3),
            [b"P5 4 3 255\n".to_vec(), pixels.collect()].concat(),
        );
    }
}

#[test]
fn clustering_fits_every_image_and_unit_length_reveals_the_classes() {
    let study = Study::new();
    write_stripes(&study);
    study.write(
        "study.toml",
        "task = 'cluster'\ndataset = 'stripes'\nmodels = ['raw', 'unit', 'nmf']\nmetrics = ['nmi', 'accuracy']\n\
         model.unit = { kind = 'raw', normalize = 'unit' }\nmodel.nmf.rank = 'classes'\nrecord.embedding = true",
    );
    study.run("out", "");
    let rows = study.rows("out/study/runs.csv");
    assert!(rows.iter().all(|row| row["classifier"] == "kmeans" && row["train_samples"] == "18"));
    assert!(number(&rows[0], "accuracy") < 0.7);
    for metric in ["accuracy", "nmi", "purity", "ari"] {
        assert!((number(&rows[1], metric) - 1.0).abs() < 1e-12, "{metric}");
    }
    assert_eq!(rows[2]["rank"], "3");
    assert!(study.read("out/study/table.csv").lines().next().unwrap().contains("nmi_unit"));
    assert_eq!(study.rows("out/study/embedding.csv").len(), 3 * 18);
}

#[test]
fn a_metric_or_a_split_that_the_task_lacks_is_refused_on_its_line() {
    let study = Study::new();
    study.write("study.toml", "dataset = 'shapes'\nmodels = 'raw'\nmetrics = ['nmi']");
    refuses(study.root(), "run study.toml", &["study.toml:3", "nmi", "accuracy"]);
    study.write("study.toml", "dataset = 'shapes'\nmodels = 'raw'\nsplit.order = 'all'");
    refuses(study.root(), "run study.toml", &["study.toml:3", "no test images"]);
}

#[test]
fn a_reconstruction_has_every_metric_and_no_test_side_without_test_images() {
    let study = Study::new();
    study.write(
        "study.toml",
        "task = 'reconstruct'\ndataset = 'shapes'\nnoise = 'gaussian-5+impulse-20'\nmodels = ['raw', 'unit']\n\
         split.order = 'all'\ncorruption.schedule = 'all'\nmodel.unit = { kind = 'raw', normalize = 'unit' }",
    );
    study.run("out", "");
    let rows = study.rows("out/study/runs.csv");
    assert!((number(&rows[0], "train_rre").powi(2) - number(&rows[0], "train_error")).abs() < 1e-12);
    for metric in ["train_rre", "train_psnr", "train_ssim"] {
        assert!((number(&rows[0], metric) - number(&rows[1], metric)).abs() < 1e-9, "{metric}");
    }
    assert_eq!(rows[0]["test_error"], "");
    assert_eq!(study.read("out/study/table.csv").lines().next().unwrap(), "noise,train_raw,train_unit");
}

#[test]
fn a_model_without_a_mask_gets_the_training_mean_and_the_run_says_so() {
    let study = Study::new();
    study.write(
        "study.toml",
        "task = 'reconstruct'\ndataset = 'shapes'\nnoise = ['masked-30', 'ms-30']\nmodels = ['raw', 'told']\n\
         corruption.schedule = 'all'\nmodel.told = { kind = 'raw', mask = 'corrupted' }",
    );
    assert!(study.said("out", "").contains("raw on shapes: it takes no mask"));
    let rows = study.rows("out/study/runs.csv");
    let filled = Vec::from_iter(rows.iter().map(|row| row["message"].contains("mean")));
    assert_eq!(filled, [true, true, false, true]);
    assert!(number(&rows[3], "train_error") < 0.5 * number(&rows[2], "train_error"));
}

#[test]
fn a_capped_fit_is_marked_and_one_warning_counts_them_by_model() {
    let study = Study::new();
    let said = study.said("out", "--set protocol=linf-paper --set model.linf.max_iterations=500");
    assert_eq!(said.matches("the cap on iterations").count(), 1, "{said}");
    assert!(said.contains("l2: 4 of 4 fits") && said.contains("`max_iterations`"), "{said}");
    for row in study.rows("out/study/runs.csv") {
        let expected = match row["model"].as_str() {
            "raw" => "",
            "l2" => "no",
            _ => "yes",
        };
        assert_eq!(row["converged"], expected, "{row:?}");
    }
}

#[test]
fn encoded_alone_a_training_image_and_its_copy_among_the_test_images_are_rebuilt_alike() {
    let study = Study::new();
    for index in 0..18 {
        let image = std::fs::read(study.path(&format!("shapes/{}/{index}.pgm", index % 3))).unwrap();
        study.write(&format!("shapes/{}/{}.pgm", index % 3, index + 18), image);
    }
    study.run(
        "out",
        "--set task=reconstruct --set noise=original --set split.order=first --set split.copies=independent \
         --set model.linf.encoding=together",
    );
    for row in study.rows("out/study/runs.csv").iter().filter(|row| row["model"] != "raw") {
        let gap = (number(row, "train_error") - number(row, "test_error")).abs();
        assert_eq!(gap < 1e-9, row["model"] == "l2", "{row:?}");
    }
}

#[test]
fn each_task_measures_every_metric_that_it_lists() {
    let study = Study::new();
    let picture = ndarray::Array3::from_shape_fn((12, 12, 3), |(row, column, band)| ((row + column * band) % 9) as f64);
    ndarray_npy::write_npy(study.root().join("picture.npy"), &picture).unwrap();
    for task in robust_ntd_core::score::Task::ALL {
        let task_name = serde_json::json!(task);
        let data = if task_name == "restore" { "picture.npy" } else { "digits" };
        study.write("study.toml", format!("task = {task_name}\ndataset = '{data}'\nmodels = 'raw'"));
        study.run("out", "");
        let rows = study.rows("out/study/runs.csv");
        for metric in task.metrics() {
            assert_ne!(rows[0][metric.name], "", "measure `{}` in src/study/run/measure.rs", metric.name);
        }
    }
}
