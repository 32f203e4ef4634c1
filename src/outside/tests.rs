use std::io::Write;

use ndarray::{Array, ArrayD, Axis, IxDyn, Slice};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::tensor::dense::rows;

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn outside(kind: &str, settings: Value, folder: &TempDir) -> Result<Outside> {
    Outside::new(kind, settings.as_object().unwrap(), folder.path())
}

/// Images of 2×3 whose values count up.
fn images(count: usize) -> ArrayD<f64> {
    Array::range(0.0, 6.0 * count as f64, 1.0).into_shape_with_order(IxDyn(&[count, 2, 3])).unwrap()
}

fn flat(count: usize) -> ndarray::Array2<f64> {
    rows(images(count + 1).view()).slice_axis(Axis(0), Slice::from(..count)).to_owned()
}

/// Runs on seven training images, with the seed 5.
fn run(method: &Outside, labels: &[usize], tests: usize, reconstruct: bool) -> Result<Output> {
    method.run(images(7).view(), labels, images(tests).view(), 5, reconstruct)
}

#[track_caller]
fn assert_says<T>(outcome: Result<T>, phrases: &[&str]) {
    let message = outcome.err().expect("an error").to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
}

/// Whether `python3` runs and has `module`. If not, it says that the test is skipped.
fn python_has(module: &str) -> bool {
    let probe = std::process::Command::new("python3").args(["-c", &format!("import {module}")]).output();
    let found = probe.is_ok_and(|probe| probe.status.success());
    if !found {
        // The test harness would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped a test of Python estimators: python3 has no `{module}`");
    }
    found
}

#[test]
fn a_command_works_in_each_task_that_it_has_placeholders_for() {
    let folder = folder_of(&[("copy.sh", r#"while [ "$1" ]; do cp "$1" "$2"; shift 2; done"#)]);
    let copying = |files: &str| {
        let words = Vec::from_iter(["sh", "copy.sh"].into_iter().chain(files.split(' ')));
        outside("command", json!({"command": words}), &folder).unwrap()
    };
    let features = copying("{train} {train_features} {test} {test_features}");
    let rebuilding = copying("{train} {train_reconstruction} {test} {test_reconstruction}");
    for (method, reconstruct) in [(&features, false), (&rebuilding, true)] {
        assert_eq!(method.reconstructs(), reconstruct);
        for (labels, tests) in [(&[0; 7][..], 4), (&[], 4), (&[], 0)] {
            let output = run(method, labels, tests, reconstruct).unwrap();
            assert_eq!((output.train, output.test), (flat(7), flat(tests)));
        }
    }
    assert_says(features.check(true, true), &["`{train_reconstruction}`"]);
    let clustering = copying("{train} {train_features} {train} given.npy");
    assert_says(clustering.check(true, false), &["`{test}`"]);
    assert_eq!(run(&clustering, &[], 0, false).unwrap().train, flat(7));
    assert_ne!(
        crate::arrays::npy::read(&folder.path().join("given.npy")).unwrap(),
        images(7),
        "the order tells classes"
    );
    assert_says(
        run(&copying("{train} x {train_labels} {train_reconstruction}"), &[0; 7], 0, true),
        &["an image has 6"],
    );
}

#[test]
fn parameters_fill_their_placeholders_and_other_braces_stay_text() {
    let folder = folder_of(&[("say.sh", r#"cp "$1" "$2"; shift 2; printf '%s|' "$@" > said"#)]);
    let with = |arguments: &[&str], parameters: Value| {
        let words = [&["sh", "say.sh", "{train}", "{train_features}"], arguments].concat();
        outside("command", json!({"command": words, "parameters": parameters}), &folder)
    };
    let kept = [r#"{"a": {"b": 1}}"#, "print(f'{x} {{y}}')", "${HOME}", "{}", "{0}", "{a,b}"];
    let arguments = [&["--rank={Rank}", r#"{"r":{rank}}"#, "{name}", "{sizes}", "{{other}}"], &kept[..]].concat();
    run(&with(&arguments, json!({"rank": 3, "name": "{seed}", "sizes": [1, 2.5]})).unwrap(), &[], 0, false).unwrap();
    let said = std::fs::read_to_string(folder.path().join("said")).unwrap();
    assert_eq!(said, format!(r#"--rank=3|{{"r":3}}|{{seed}}|[1,2.5]|{{other}}|{}|"#, kept.join("|")));

    assert_says(with(&["--seed={sead}"], json!({})), &["`{sead}`", "did you mean `seed`"]);
    assert_says(with(&["{rank}"], json!({"rank": 3, "rnak": 4})), &["`rnak`: this parameter has no effect"]);
    assert_says(with(&["{seed}"], json!({"seed": 3})), &["built-in"]);
}

const ESTIMATORS: &str = r#"
class Scaled:
    def __init__(self, Factor=1, random_state=None, image_shape=None):
        assert (random_state, image_shape) == (5, (2, 3))
        self.factor = Factor
    def fit(self, X, y=None):
        self.shift = 0 if y is None else y.sum()
    def transform(self, X):
        return X * self.factor + self.shift
    def inverse_transform(self, features):
        return features / self.factor

class Embedding:
    def fit_transform(self, X):
        return X[:, :2]

class Clusters:
    def fit_predict(self, X):
        return X[:, 0] > 20

class Broken:
    def fit_transform(self, X):
        raise ValueError("out of tea")
"#;

fn estimator(name: &str, parameters: Value, folder: &TempDir) -> Outside {
    outside("python", json!({"estimator": name, "parameters": parameters}), folder).unwrap()
}

#[test]
fn an_estimator_gets_its_parameters_and_the_seed_in_every_task() {
    if python_has("numpy") {
        let folder = folder_of(&[("lib/mine.py", ESTIMATORS)]);
        let scaled = estimator("lib/mine.py:Scaled", json!({"factor": 2}), &folder);
        let output = run(&scaled, &[1; 7], 4, false).unwrap();
        assert_eq!((output.train, output.test), (flat(7) * 2.0 + 7.0, flat(4) * 2.0 + 7.0));
        let output = run(&scaled, &[], 4, true).unwrap();
        assert_eq!((output.train, output.test), (flat(7), flat(4)));
    }
}

#[test]
fn an_estimator_without_transform_works_where_there_are_no_test_images() {
    if python_has("numpy") {
        let folder = folder_of(&[("mine.py", ESTIMATORS)]);
        let embedding = estimator("mine.Embedding", json!({}), &folder);
        assert_eq!(run(&embedding, &[], 0, false).unwrap().train.column(1), flat(7).column(1));
        assert_says(run(&embedding, &[], 4, false), &["Embedding has no `transform`"]);
        let clusters = run(&estimator("mine:Clusters", json!({}), &folder), &[], 0, false).unwrap().train;
        assert_eq!(clusters.column(1).to_vec(), [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    }
}

#[test]
fn an_estimator_that_raises_fails_with_the_end_of_its_traceback() {
    if python_has("numpy") {
        let folder = folder_of(&[("mine.py", ESTIMATORS)]);
        let outcome = run(&estimator("mine.Broken", json!({}), &folder), &[], 0, false);
        assert_says(outcome, &["`mine.Broken` failed", "mine.py", "ValueError: out of tea"]);
    }
}

#[test]
fn a_wrong_name_or_parameter_of_an_estimator_is_named() {
    let folder = folder_of(&[("mine.py", ESTIMATORS)]);
    for name in ["", "NMF", "mine.py", "a b.C"] {
        assert_says(outside("python", json!({"estimator": name}), &folder), &["`estimator`"]);
    }
    if python_has("json") {
        let check = |name, parameters| estimator(name, parameters, &folder).check(true, false);
        assert_says(
            check("mine.Scaled", json!({"facter": 2})),
            &["`facter`: `mine.Scaled` has no such", "did you mean `Factor`"],
        );
        assert!(check("mine.Scaled", json!({"factor": 2})).is_ok() && check("absent.X", json!({"a": 1})).is_ok());
        assert_says(run(&estimator("absent.X", json!({}), &folder), &[], 0, false), &["No module named 'absent'"]);
    }
}
