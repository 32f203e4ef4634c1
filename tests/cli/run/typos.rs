//! A slip in a spec is an error, or a warning on its line.

use super::Study;
use crate::common::{refuses, succeeds};

const HEAD: &str = "dataset = 'shapes'\nnoise = ['original', 'gaussian-10']\nmodels = ['raw', 'pca']\n";
const CLAIM: &str = "[[claim]]\nid = 'first'\ntext = 'Ahead'\ntest = 'ahead'\nmodel = 'raw'\n";

#[test]
fn a_name_that_stands_for_nothing_is_an_error() {
    let study = Study::new();
    for (more, line, remedy) in [
        (format!("{CLAIM}where = {{ noise = '!orignal' }}"), 9, "did you mean `original`?"),
        (format!("{CLAIM}qualified_by = 'secnod'\n{}", CLAIM.replace("first", "second")), 9, "did you mean `second`?"),
        ("table.labels.gaussian-11 = 'G'".to_owned(), 4, "did you mean `gaussian-10`?"),
        ("table.labels.ppca = 'P'".to_owned(), 4, "did you mean `pca`?"),
    ] {
        study.write("study.toml", format!("{HEAD}{more}"));
        refuses(study.root(), "run study.toml --dry-run", &[&format!("study.toml:{line}:"), remedy]);
    }
    study.write("study.toml", format!("{HEAD}table.labels = {{ pca = 'P', gaussian-10 = 'G' }}"));
    study.said("out", "--dry-run --set models=raw --set noise=original");
}

#[test]
fn a_qualifier_may_be_built_in_or_in_a_spec_that_lies_beside_or_runs_along_or_has_run() {
    let study = Study::new();
    let other = |id: &str| format!("{}{}", HEAD.replace("shapes", "digits"), CLAIM.replace("first", id));
    study.write("study.toml", format!("{HEAD}{CLAIM}qualified_by = ['audit-raw', 'near', 'far']"));
    study.write("near.toml", other("near"));
    study.write("else/far.toml", format!("split.train_per_class = 3\n{}", other("far")));
    refuses(study.root(), "run study.toml --dry-run", &["no claim is called `far`"]);
    study.said("out", "else/far.toml --dry-run");
    succeeds(study.root(), "run else/far.toml --out out --model raw --noise original");
    study.said("out", "--dry-run");
}

#[test]
fn a_table_or_a_key_that_nothing_reads_gets_a_warning_unless_set_took_its_reader_away() {
    let study = Study::new();
    for (idle, why, cure) in [
        ("model.l2.rank = 2", "`models` does not list `l2`", "models=raw"),
        ("classifier.mlp.hidden = 2", "`classifiers` does not list `mlp`", "classifiers=mlp"),
        ("data.digits.train_per_class = 5", "`dataset` does not list `digits`", "dataset=digits"),
        ("model.pca = { rank = 2, energy = 0.5 }", "`rank` is given", "model.pca={energy=0.5}"),
        ("model.pca = { rank = 2, sweep.energy = [0.5, 0.6] }", "`rank` is given", "models=raw"),
        ("corruption.fill = 0.5", "`ms` or `block`", "noise=sp-10+ms-10"),
        ("corruption.salt = 0.1", "`sp`", "noise=sp-10"),
    ] {
        study.write("study.toml", format!("{HEAD}{idle}"));
        let said = study.said("out", "--dry-run");
        assert!(said.contains("has no effect") && said.contains(why) && said.contains("study.toml:4:"), "{said}");
        assert!(!study.said("out", &format!("--dry-run --set {cure}")).contains("no effect"), "{idle}");
    }
}
