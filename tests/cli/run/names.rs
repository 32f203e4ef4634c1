//! A name means the file in `configs/` of the working folder, and else the built-in one.

use super::Study;
use crate::common::{ntd, refuses, succeeds};

const SMALL: &str = "dataset = 'digits'\nmodels = 'raw'\nseeds = 77\n";

/// What a dry run prints on both streams.
fn planned(study: &Study, name: &str) -> String {
    let outcome = ntd(study.root(), &format!("run {name} --dry-run")).env("NTD_DATA", "nowhere").assert().success();
    String::from_utf8_lossy(&[&outcome.get_output().stdout[..], &outcome.get_output().stderr].concat())
        .replace('\\', "/")
}

#[test]
fn a_spec_in_configs_wins_also_within_a_built_in_paper_and_is_named() {
    let study = Study::new();
    assert!(planned(&study, "table3-yale").contains("Read table3-yale (built in), linf-tucker (built in)"));
    study.write("configs/table3-yale.toml", SMALL);
    for name in ["table3-yale", "Table3-Yale.toml", "linf-tucker"] {
        let said = planned(&study, name);
        assert!(said.contains("configs/table3-yale.toml") && said.contains(" 77 "), "{said}");
    }
    study.write("configs/mine.toml", SMALL);
    assert!(succeeds(study.root(), "export mine --out splits").contains("seed-77"));
}

#[test]
fn a_paper_in_configs_wins_also_where_one_of_its_specs_is_run() {
    let study = Study::new();
    study.write("configs/papers/gnmf.toml", "specs = ['gnmf-clustering', 'demo']");
    assert!(planned(&study, "gnmf").contains("demo (built in), configs/papers/gnmf.toml"));
    assert!(planned(&study, "gnmf-clustering").contains("configs/papers/gnmf.toml"));
    study.write("configs/papers/gnmf.toml", "specs = [");
    refuses(study.root(), "run gnmf --dry-run", &["gnmf.toml", "not valid TOML"]);
}
