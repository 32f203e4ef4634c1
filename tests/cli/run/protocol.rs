//! A protocol gives a spec its defaults, and the results keep it.

use super::Study;
use crate::common::{refuses, succeeds};

const PROTOCOL: &str = "[model.nmf]
energy = 0.9
max_iterations = 3
rank_from = 'clean'

[classifier.knn]
max_k = 2

[corruption]
schedule = 2
salt = 1

[load]
size = 4
divisor = 255

[split]
train_per_class = 4
order = 'first'
";

fn study(spec: &str) -> Study {
    let study = Study::new();
    study.write("configs/protocols/mine.toml", PROTOCOL);
    study.write("study.toml", format!("protocol = 'mine'\ndataset = 'shapes'\nnoise = 'sp-50'\n{spec}"));
    study
}

/// The values at these `/`-separated places of the resolved spec, after a run with `flags`.
fn resolved(study: &Study, flags: &str, places: &[&str]) -> String {
    study.run("out", flags);
    let manifest: serde_json::Value = toml::from_str(&study.read("out/study/manifest.toml")).unwrap();
    let value = |place: &&str| manifest.pointer(&format!("/spec/{place}")).map_or("-".into(), ToString::to_string);
    Vec::from_iter(places.iter().map(value)).join(" ").replace('"', "")
}

#[test]
fn a_protocol_gives_what_the_spec_leaves_out_and_a_variant_takes_its_kinds_entry() {
    let study = study(
        "models = ['nmf', 'own', 'swept', 'tuned']\nsplit.order = 'even'\ncorruption.fill = 0.5\n[model]\n\
         own = { kind = 'nmf', rank = 2 }\nswept = { kind = 'nmf', sweep.max_iterations = [4] }\n\
         tuned = { kind = 'nmf', tune.rank = [1, 2] }",
    );
    let models = ["nmf", "own", "swept[max_iterations=4]", "tuned"];
    let of_models = |flags: &str, key: &str| {
        let places = models.map(|model| format!("model/{model}/{key}"));
        resolved(&study, flags, &places.each_ref().map(String::as_str))
    };
    assert_eq!(of_models("", "max_iterations"), "3 3 4 3");
    assert_eq!(of_models("", "rank_from"), "clean corrupted clean corrupted");
    assert_eq!(of_models("--set model.nmf.max_iterations=5", "max_iterations"), "5 3 4 3");
    let data = ["train_per_class", "order", "schedule", "corruption/salt", "corruption/fill", "load/size"];
    let data = data.map(|key| format!("data/shapes/{key}"));
    let data = data.each_ref().map(String::as_str);
    assert_eq!(resolved(&study, "", &data), "4 even 2 1.0 0.5 [4]");
    assert_eq!(resolved(&study, "--set split.train_fraction=0.5 --set load.size=3", &data), "- even 2 1.0 0.5 [3]");
    assert_eq!(resolved(&study, "", &["protocol", "classifier/knn/max_k"]), "mine 2");
    assert_eq!(resolved(&study, "--set protocol=false", &["protocol", "classifier/knn/max_k"]), "- 10");
}

#[test]
fn a_mistake_in_a_protocol_is_shown_on_its_line() {
    let study = study("models = ['raw', 'own']\nmodel.own.kind = 'nmf'");
    for (right, wrong, line, remedy) in [
        ("energy", "enrgy", 2, "did you mean `energy`?"),
        ("model.nmf", "model.nfm", 1, "did you mean `nmf`?"),
        ("energy = 0.9", "sweep.rank = [1]", 2, "in the spec"),
        ("max_k = 2", "max_k = 'two'", 7, "whole number"),
        ("salt = 1", "salt = 2", 11, "from 0 to 1"),
        ("[load]", "[lod]", 13, "did you mean `load`?"),
        // These two show only against the data.
        ("rank_from = 'clean'", "rank = 99", 4, "shapes"),
        ("train_per_class = 4", "train_per_class = 40", 18, "below 12"),
    ] {
        study.write("configs/protocols/mine.toml", PROTOCOL.replace(right, wrong));
        refuses(study.root(), "run study.toml", &[&format!("mine.toml:{line}:"), remedy]);
    }
    refuses(study.root(), "run study.toml --set protocol=linf-papre", &["did you mean `linf-paper`?"]);
    refuses(study.root(), "run study.toml --set protocol=gone.toml", &["gone.toml", "a protocol is"]);
}

#[test]
fn the_kept_spec_repeats_the_results_when_the_protocols_file_is_gone() {
    for flags in ["", "--set protocol=configs/protocols/mine.toml"] {
        let study = study("models = 'nmf'");
        study.run("out", flags);
        let first = study.results("out");
        std::fs::remove_dir_all(study.path("configs")).unwrap();
        let manifest: toml::Table = first[2].parse().unwrap();
        let edits = manifest["repeat"]["edits"].as_array().unwrap().iter();
        let edits = Vec::from_iter(edits.flat_map(|edit| ["--set", edit.as_str().unwrap()]));
        for (from, to) in [("out", "again"), ("again", "third")] {
            let command = format!("run {from}/study/study.toml --out {to}");
            crate::common::ntd(study.root(), &command).args(&edits).assert().success();
            assert_eq!(study.results(to), first);
        }
    }
}

#[test]
fn a_changed_protocol_in_the_working_folder_is_a_departure_from_the_paper() {
    let study = Study::new();
    let changed =
        format!("{}\n[classifier.mlp]\nhidden = 7", include_str!("../../../configs/protocols/linf-paper.toml"));
    study.write("configs/protocols/linf-paper.toml", changed);
    let edits = "--set dataset=digits --set noise=original --set models=raw --set classifiers=mlp --set seeds=1";
    succeeds(study.root(), &format!("run table3-yale --out out {edits}"));
    let manifest = study.read("out/table3-yale/manifest.toml");
    assert!(manifest.contains("classifier.mlp.hidden is 7; the paper's spec has 100."), "{manifest}");
    assert!(manifest.contains("built_in = false"));
}

#[test]
fn a_top_level_rank_reaches_every_model_that_has_one() {
    let study = study("rank = 3\nmodels = ['raw', 'nmf', 'hooi', 'pca']\nmodel.pca.rank = 1");
    let places = ["model/raw/rank", "model/nmf/rank", "model/hooi/rank", "model/pca/rank"];
    assert_eq!(resolved(&study, "", &places), "- 3 3 1");
    assert_eq!(resolved(&study, "--set rank=2", &places), "- 2 2 2");
    assert_eq!(resolved(&study, "--set model.nmf.rank=4 --set rank=2", &places), "- 4 2 2");
    assert_eq!(resolved(&study, "--set model.nmf.tune.energy=0.5,0.9", &places), "- - 3 1");
    assert_eq!(resolved(&study, "--set model.nmf.min_rank=2", &places), "- - 3 1");
    assert!(study.said("out", "--set models=raw --set rank=2").contains("no model takes this rank"));
    refuses(study.root(), "run study.toml --set rank=5", &["--set rank=5", "from 1 to its dimension"]);
}

#[test]
fn a_protocols_case_holds_only_for_the_models_with_that_setting() {
    let study = Study::new();
    study.write("mine.toml", "[model.l2]\ntolerance = 0.25\n[model.l2.when.solver.hals]\ntolerance = 0.125");
    let models = "models = ['l2', 'quick', 'own', 'plain']\nmodel.plain.kind = 'l2'\nmodel.l2.solver = 'multiplicative'\n\
                  model.quick = { kind = 'l2', solver = 'HALS' }\nmodel.own = { kind = 'l2', solver = 'hals', tolerance = 0.5 }";
    study.write("study.toml", format!("protocol = 'mine.toml'\ndataset = 'shapes'\nrank = 2\n{models}"));
    study.run("out", "");
    let manifest = study.read("out/study/manifest.toml");
    for (model, tolerance) in [("l2", "0.25"), ("quick", "0.125"), ("own", "0.5"), ("plain", "0.125")] {
        let table = manifest.split("\n[").find(|table| table.starts_with(&format!("spec.model.{model}]"))).unwrap();
        assert!(table.contains(&format!("\ntolerance = {tolerance}\n")), "{table}");
    }
}
