//! What a run prints and records.

use ndarray::{Array1, Array3};
use ndarray_npy::WriteNpyExt;

use super::{Row, SPEC, Study};
use crate::common::{ntd, succeeds};

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn runs_are_in_the_specs_order_and_the_table_holds_their_means() {
    let study = Study::new();
    study.run("out", "");
    let columns =
        "dataset,noise,model,classifier,seed,accuracy,rank,iterations,objective,status,train_error,test_error,";
    assert!(study.read("out/study/runs.csv").starts_with(columns));
    let (runs, table) = (study.rows("out/study/runs.csv"), study.rows("out/study/table.csv"));
    let mut cells = runs.chunks(2);
    for (noise, row) in ["original", "sp-30-60"].into_iter().zip(&table) {
        for (model, classifier) in ["raw", "l2", "linf"].into_iter().flat_map(|model| [(model, "knn"), (model, "mlp")])
        {
            let cell = cells.next().unwrap();
            for (run, seed) in cell.iter().zip(["1", "2"]) {
                assert_eq!(
                    ["noise", "model", "classifier", "seed"].map(|key| &run[key]),
                    [noise, model, classifier, seed]
                );
            }
            let mean = (number(&cell[0], "accuracy") + number(&cell[1], "accuracy")) / 2.0;
            assert_eq!(row[&format!("{classifier}_{model}")], format!("{mean:.4}"));
        }
    }
    assert!(cells.next().is_none());
}

#[test]
fn picked_runs_are_printed_cached_or_not_and_without_escapes() {
    let study = Study::new();
    let pick = "run study.toml --out out --model linf --noise original --classifier knn";
    let output = ntd(study.root(), pick).env_remove("NO_COLOR").output().unwrap();
    assert!(!output.stdout.iter().chain(&output.stderr).any(|byte| b"\x1b\r".contains(byte)));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(succeeds(study.root(), pick), printed);
    let done = Vec::from_iter(study.rows("out/study/runs.csv").into_iter().filter(|run| run["status"] == "ok"));
    assert_eq!(done.len(), 2);
    let mean = done.iter().map(|run| number(run, "accuracy")).sum::<f64>() / 2.0;
    assert!(printed.contains(&format!("original  {mean:.4}")) && !printed.contains("raw"), "{printed}");
    assert_eq!(study.rows("out/study/table.csv")[0]["knn_raw"], "");
}

#[cfg(unix)]
#[test]
fn a_failed_run_is_recorded_with_its_cause_while_the_rest_go_on() {
    let study = Study::new();
    let broken = "[model]\nbroken = { kind = 'command', command = ['sh', '-c', 'echo out of luck >&2; exit 3', \
                  '{train}', '{test}', '{train_features}', '{test_features}'] }";
    study.write("study.toml", SPEC.replace("\"raw\"", "\"broken\"").replace("[model]", broken));
    // No failure is cached, so the second run fails anew.
    for _ in 0..2 {
        let outcome = ntd(study.root(), "run study.toml --out out").assert().code(1);
        assert!(String::from_utf8_lossy(&outcome.get_output().stderr).contains("out of luck"));
        for run in study.rows("out/study/runs.csv") {
            let failed = run["model"] == "broken";
            assert_eq!(run["status"], if failed { "failed" } else { "ok" });
            assert_eq!((run["message"].contains("out of luck"), run["accuracy"].is_empty()), (failed, failed));
        }
    }
}

#[test]
fn reconstruction_is_measured_against_the_clean_images() {
    let study = Study::new();
    // `raw` gives back what it sees, and `ms-100` leaves nothing to see.
    let flags = "--set task=reconstruct --set models=raw --set noise=original,ms-100 --set corruption.schedule=all --set seeds=1";
    let errors = |more: &str| {
        study.run("out", &format!("{flags} {more}"));
        let runs = study.rows("out/study/runs.csv");
        Vec::from_iter(runs.iter().map(|run| [number(run, "train_error"), number(run, "test_error")]))
    };
    assert_eq!(errors(""), [[0.0, 0.0], [1.0, 0.0]]);
    assert_eq!(errors("--set corruption.test=true"), [[0.0, 0.0], [1.0, 1.0]]);
    // One of the six training images of each class.
    assert_eq!(errors("--set corruption.schedule=1 --set error=mean")[1], [1.0 / 6.0, 0.0]);
}

#[test]
fn with_a_data_seed_only_the_start_varies() {
    let study = Study::new();
    study.run("out", "--set task=reconstruct --set data_seed=7 --set noise=sp-30");
    let errors = Vec::from_iter(study.rows("out/study/runs.csv").iter().map(|run| number(run, "train_error")));
    assert_eq!(errors[0], errors[1]);
    assert_ne!(errors[2], errors[3]);
}

#[test]
fn record_adds_its_files_and_they_go_when_it_does() {
    let study = Study::new();
    study.run(
        "out",
        "--set models=linf --set record.objective=true --set record.embedding=original --set record.images=sp-30-60",
    );
    let (run, objective) = (&study.rows("out/study/runs.csv")[0], study.rows("out/study/objective.csv"));
    assert_eq!(objective[number(run, "iterations") as usize - 1]["objective"], run["objective"]);
    assert_eq!(study.rows("out/study/iteration-times.csv").len(), objective.len());
    assert_eq!(study.rows("out/study/embedding.csv").len(), 18);
    assert_eq!(study.rows("out/study/images.csv").len(), 3 * 8);
    study.run("out", "--set models=linf");
    assert!(!study.path("out/study/images.csv").exists());
}

#[test]
fn built_in_specs_run_by_name_anywhere() {
    let study = Study::new();
    let printed = succeeds(study.root(), "run demo --model raw --classifier knn --noise original --seed 1");
    let accuracy = number(&study.rows("results/latest/demo/runs.csv")[0], "accuracy");
    assert!(accuracy > 0.85 && printed.contains(&format!("{accuracy:.4}")));

    let planned = ntd(study.root(), "run table2-coil --dry-run").env("NTD_DATA", "nowhere").assert().success();
    assert_eq!(String::from_utf8_lossy(&planned.get_output().stdout).matches("no data").count(), 35 * 27);
}

#[test]
fn black_and_identical_images_give_finite_results() {
    let study = Study::new();
    for level in [0, 9] {
        for index in 0..36 {
            study.write(&format!("shapes/{}/{index}.pgm", index % 3), [&b"P5 5 4 255\n"[..], &[level; 20]].concat());
        }
        let all = "--set models=raw,l2,l1,linf,manhattan --set classifiers=knn,svm,mlp";
        study.run("out", &format!("{all} --set seeds=1 --set split.copies=independent"));
        for run in study.rows("out/study/runs.csv") {
            assert!((0.0..=1.0).contains(&number(&run, "accuracy")));
            assert!(run["model"] == "raw" || number(&run, "objective").is_finite());
        }
    }
}

#[test]
fn each_of_60000_test_images_is_scored_once() {
    let study = Study::new();
    // An image shows its class by the place of its bright pixel. Every 100th test image shows the other class.
    let labels = Array1::from_shape_fn(60_020, |index| (index % 2) as u8);
    let shown = |index: usize| (index + usize::from(index % 100 == 99)) % 2;
    let images =
        Array3::from_shape_fn((60_020, 2, 2), |(index, row, column)| u8::from(row == shown(index) && row == column));
    let mut archive = zip::ZipWriter::new(std::fs::File::create(study.path("many.npz")).unwrap());
    archive.start_file("X.npy", zip::write::SimpleFileOptions::default()).unwrap();
    images.write_npy(&mut archive).unwrap();
    archive.start_file("y.npy", zip::write::SimpleFileOptions::default()).unwrap();
    labels.write_npy(&mut archive).unwrap();
    archive.finish().unwrap();

    let split = "split = { train_per_class = 10, order = 'first', copies = 'independent' }";
    study.write("study.toml", format!("dataset = 'many.npz'\nmodels = ['raw', 'l2']\nmodel.l2.rank = [2, 2]\n{split}"));
    study.run("out", "");
    let accuracies = Vec::from_iter(study.rows("out/study/runs.csv").iter().map(|run| number(run, "accuracy")));
    assert_eq!(accuracies, [0.99; 2]);
}

#[test]
fn the_assumptions_on_noise_are_settings_that_reach_the_images_and_the_cache() {
    let study = Study::new();
    let settings = "--set noise=ms-100,sp-100 --set corruption={schedule='all',fill=0.25,salt=1,test=true}";
    succeeds(study.root(), &format!("export study.toml --seed 1 --out out {settings}"));
    let is_all = |file: &str, value: f64| {
        let images: ndarray::Array3<f64> =
            ndarray_npy::read_npy(study.path(&format!("out/study/shapes/seed-1/{file}.npy"))).unwrap();
        images.iter().all(|pixel| *pixel == value)
    };
    assert!(is_all("train_ms-100", 0.25) && is_all("test_ms-100", 0.25) && is_all("train_sp-100", 1.0));
    assert!(!is_all("test", 0.25));

    assert_eq!(study.run("out", "--model raw"), (4, 0));
    assert_eq!(study.run("out", "--model raw --set corruption.salt=0.9"), (2, 0));
}

#[test]
fn a_name_that_looks_like_a_formula_is_text_in_the_files_and_reads_back_as_typed() {
    let study = Study::new();
    study.write(
        "study.toml",
        "dataset = 'shapes'\nmodels = ['=1+1', 'l2']\nmodel.'=1+1'.kind = 'raw'\ntable.rows = 'model'",
    );
    study.run("out", "");
    let first = study.results("out");
    assert!(first[0].contains("\n'=1+1,") && first[1].contains(",'=1+1,"));
    assert!(study.read("out/study/table.md").contains("| =1+1 |"));
    assert!(succeeds(study.root(), "diff out/study out/study").contains("\n=1+1 "));

    std::fs::remove_dir_all(study.path("out/.cache")).unwrap();
    study.run("out", "--model l2");
    assert_eq!(study.results("out"), first);
}
