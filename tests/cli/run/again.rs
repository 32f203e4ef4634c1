//! Editing a spec and running it again loses nothing, and says what it does.

use super::{SPEC, Study};
use crate::common::succeeds;

#[test]
fn replaced_results_are_named_and_the_earlier_ones_kept() {
    let study = Study::new();
    assert!(!study.said("out", "").contains("earlier"));
    let first = study.results("out");
    let said = study.said("out", "--set models=raw,l2");
    assert!(said.contains("8 of the 24 earlier results") && said.contains("(model linf)"), "{said}");
    let kept =
        ["table.csv", "runs.csv", "manifest.toml"].map(|file| study.read(&format!("out/study/earlier/1/{file}")));
    assert_eq!(kept, first);
    succeeds(study.root(), "diff out/study/earlier/1 out/study");

    // Adding runs replaces nothing, and a second change does not overwrite the first copy.
    assert!(!study.said("out", "").contains("earlier"));
    study.run("out", "--set split.order=first");
    assert_eq!(study.files("out/study/earlier").len(), 2);
}

#[test]
fn a_key_without_effect_gets_a_warning_on_its_line() {
    let study = Study::new();
    study.write("study.toml", format!("split.shares = 'equal'\nrecord.images = ['sp-10']\n{SPEC}"));
    let said = study.said("out", "--dry-run");
    assert_eq!(said.matches("has no effect").count(), 2, "{said}");
    assert!(said.contains("study.toml:1") && said.contains("study.toml:2") && said.contains("`sp-10`"), "{said}");
    assert!(
        !study.said("out", "--dry-run --set split.train_total=12 --set record.images=original").contains("no effect")
    );
}

#[cfg(unix)]
#[test]
fn a_forced_run_that_fails_leaves_no_earlier_result_behind() {
    let study = Study::new();
    let script = "test ! -e broken && cp $0 $2 && cp $1 $3";
    let command =
        format!("['sh', '-c', '{script}', '{{train}}', '{{test}}', '{{train_features}}', '{{test_features}}']");
    study.write(
        "study.toml",
        format!("dataset = 'shapes'\nmodels = 'mine'\n[model.mine]\nkind = 'command'\ncommand = {command}"),
    );
    study.run("out", "");
    study.write("broken", "");
    for flags in ["--force", ""] {
        crate::common::ntd(study.root(), &format!("run study.toml --out out {flags}")).assert().code(1);
        assert_eq!(study.rows("out/study/runs.csv")[0]["status"], "failed");
    }
    assert_eq!(study.rows("out/study/earlier/1/runs.csv")[0]["status"], "ok");
}

#[test]
fn a_picked_run_in_a_folder_of_format_1_keeps_the_other_results_unless_their_settings_changed() {
    let study = Study::new();
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    study.write(
        "study.toml",
        format!("protocol = 'linf-paper'\n{}", std::fs::read_to_string(fixture.join("study.toml")).unwrap()),
    );
    for (out, flags, status) in [("same", "", "ok"), ("changed", "--set model.small.encoding=alone", "pending")] {
        for file in std::fs::read_dir(fixture.join("study")).unwrap().map(Result::unwrap) {
            study.write(&format!("{out}/study/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
        let before = study.rows(&format!("{out}/study/runs.csv"));
        study.run(out, &format!("--model raw --seed 1 --noise original {flags}"));
        for (row, old) in study.rows(&format!("{out}/study/runs.csv")).iter().zip(before) {
            assert_eq!(row["status"], if row["model"] == "raw" { "ok" } else { status });
            assert!(row["status"] == "pending" || row["accuracy"] == old["accuracy"]);
            assert_eq!(row["converged"] == "no", row["model"] == "small" && status == "ok");
        }
    }
}

#[test]
fn results_of_an_earlier_release_are_set_aside_and_never_join_those_of_todays_defaults() {
    let study = Study::new();
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    study.write("study.toml", std::fs::read(fixture.join("study.toml")).unwrap());
    for file in std::fs::read_dir(fixture.join("study")).unwrap().map(Result::unwrap) {
        study.write(&format!("out/study/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    let before = study.read("out/study/runs.csv");
    succeeds(study.root(), "report out");
    assert!(study.read("out/pages/study-study.html").contains("These results are from ntd 0.1.0."));
    study.run("out", "--model raw --seed 1 --noise original");
    assert_eq!(study.rows("out/study/runs.csv").iter().filter(|row| row["status"] == "ok").count(), 1);
    assert_eq!(study.read("out/study/earlier/1/runs.csv"), before);
}
