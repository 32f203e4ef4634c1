//! No command replaces or deletes a file that `ntd` did not write.

use super::{SPEC, Study};
use crate::common::{refuses, succeeds};

const MINE: &str = "my,own\n1,2\n";
const QUICK: &str = "--set models=raw --set classifiers=knn --set seeds=1";

#[test]
fn a_run_refuses_before_it_computes_where_anothers_file_is_in_the_way() {
    let files = ["images.csv", "objective.csv", "timings.csv", "ranking.csv", "table.csv", "table.md", "table.tex"];
    for file in
        files.into_iter().chain(["runs.csv", "manifest.toml", "published.csv", "table-full.csv", "table-full.tex"])
    {
        let study = Study::new();
        study.write("theirs.csv", "noise,knn_raw\noriginal,0.5\n");
        study.write("shapes.toml", format!("published = 'theirs.csv'\n{SPEC}"));
        study.write(&format!("shapes/{file}"), MINE);
        refuses(study.root(), "run shapes.toml --out .", &[file, "in the way", "--out"]);
        assert_eq!(study.read(&format!("shapes/{file}")), MINE);
        assert!(!study.path(".cache").exists());
    }
}

#[test]
fn a_file_that_the_user_adds_to_a_folder_of_results_stays() {
    let study = Study::new();
    study.run("out", QUICK);
    for file in ["out/study/notes.txt", "out/study/.partial-draft", "out/study/images.csv"] {
        study.write(file, MINE);
    }
    refuses(study.root(), &format!("run study.toml --out out {QUICK}"), &["images.csv is in the way"]);
    std::fs::remove_file(study.path("out/study/images.csv")).unwrap();
    study.run("out", QUICK);
    assert_eq!(["notes.txt", ".partial-draft"].map(|file| study.read(&format!("out/study/{file}"))), [MINE; 2]);
}

#[test]
fn a_report_replaces_and_removes_its_own_files_alone() {
    let study = Study::new();
    study.run("out", &format!("{QUICK} --set record.images=true"));
    let texts = [
        "report.html",
        "claims.md",
        "claims.csv",
        "differences.csv",
        "pages/method.html",
        "pages/study-study.html",
        "study/table-full.csv",
        "study/table-full.tex",
    ];
    for file in texts
        .into_iter()
        .chain(["svg", "pdf", "csv"].map(|ending| format!("figures/study-noise.{ending}")).iter().map(String::as_str))
    {
        let file = format!("out/{file}");
        study.write(&file, MINE);
        refuses(study.root(), "report out", &["in the way"]);
        assert_eq!(study.read(&file), MINE);
        std::fs::remove_file(study.path(&file)).unwrap();
    }
    study.write("out/figures/study-sweep.pdf", MINE);
    succeeds(study.root(), "report out");
    assert!(study.path("out/figures/study-images.pdf").exists());
    study.run("out", QUICK);
    succeeds(study.root(), "report out");
    assert!(
        ["svg", "pdf", "csv"].iter().all(|ending| !study.path(&format!("out/figures/study-images.{ending}")).exists())
    );
    assert_eq!(study.read("out/figures/study-sweep.pdf"), MINE);
}

#[test]
fn a_report_removes_its_stale_pages_but_no_copy_of_one() {
    let study = Study::new();
    study.run("out", QUICK);
    succeeds(study.root(), "run demo --out out --model raw --classifier knn --noise original --seed 1");
    succeeds(study.root(), "report out");
    study.write("out/pages/study-kept.html", study.read("out/pages/study-demo.html"));
    study.write("out/pages/notes.html", MINE);
    std::fs::remove_dir_all(study.path("out/demo")).unwrap();
    succeeds(study.root(), "report out");
    let exists = |page: &str| study.path(&format!("out/pages/{page}.html")).exists();
    assert_eq!(["study-demo", "study-study", "study-kept", "notes"].map(exists), [false, true, true, true]);
}

#[test]
fn a_copy_of_the_committed_results_counts_as_the_programs_own() {
    let study = Study::new();
    let reference = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("results/reference");
    for folder in ["", "demo", "figures"] {
        for file in
            std::fs::read_dir(reference.join(folder)).unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
        {
            study.write(&format!("out/{folder}/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
    }
    succeeds(study.root(), "run demo --out out --model raw --classifier knn --noise original --seed 1");
    let before = study.read("out/report.html");
    succeeds(study.root(), "report out");
    assert_ne!(study.read("out/report.html"), before);
}

#[test]
fn other_commands_spare_their_inputs_and_other_files() {
    let study = Study::new();
    study.write("table.csv", "label,a,b,c,d\n0,1,2,3,4\n1,4,3,2,1\n");
    study.write("start.npz", MINE);
    study.write("mine.png", MINE);
    study.write("splits/study/shapes/seed-1/train_original.npy", MINE);
    let numpy = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 1), }");
    study.write("mine.npy", [b"\x93NUMPY\x01\0v\0", numpy.as_bytes(), &[0; 8]].concat());
    ndarray_npy::write_npy(study.path("rust.npy"), &ndarray::Array2::<f64>::eye(2)).unwrap();
    for _ in 0..2 {
        succeeds(study.root(), "fit shapes --model pca --rank 2 --out model.npz");
        succeeds(study.root(), "transform model.npz shapes --out features.npy");
        succeeds(study.root(), "data show shapes --sheet sheet.png");
    }
    for (command, file, phrase) in [
        ("fit shapes --model pca --out FILE", "shapes/0/0.pgm", "an input"),
        ("transform model.npz shapes --out FILE", "shapes/0/0.pgm", "an input"),
        ("fit shapes --model l2 --init FILE --out FILE", "start.npz", "in the way"),
        ("transform model.npz shapes --out FILE", "mine.npy", "in the way"),
        ("transform model.npz shapes --out FILE", "rust.npy", "in the way"),
        ("init FILE --force --out FILE", "table.csv", "an input"),
        ("data show shapes --sheet FILE", "mine.png", "in the way"),
        ("export study.toml --out splits", "splits/study/shapes/seed-1/train_original.npy", "in the way"),
    ] {
        let before = std::fs::read(study.path(file)).unwrap();
        refuses(study.root(), &command.replace("FILE", file), &[phrase]);
        assert_eq!(std::fs::read(study.path(file)).unwrap(), before, "{command}");
    }
}

#[test]
fn pruning_spares_a_file_that_is_only_named_like_an_entry() {
    let study = Study::new();
    study.run("out", "--seed 1 --noise original");
    let named = format!("out/.cache/{}", "5d".repeat(16));
    study.write(&named, MINE.repeat(10));
    succeeds(study.root(), "cache prune --keep 0 --cache out/.cache");
    assert_eq!(study.files("out/.cache"), [study.path(&named)]);
}
