//! An outside method runs again after any edit that bears on it, and after no other.

use std::io::Write;

use super::Study;
use crate::common::ntd;

const FILES: &str = "'{train}', '{test}', '{train_features}', '{test_features}'";
/// Its features are the images. It needs no NumPy.
const COPY: &str = "import shutil, sys\nshutil.copy(sys.argv[1], sys.argv[3])\nshutil.copy(sys.argv[2], sys.argv[4])\n";

fn study(model: &str, files: &[(&str, &str)]) -> Study {
    let study = Study::new();
    study.write("study.toml", format!("dataset = 'shapes'\nmodels = 'mine'\n[model.mine]\n{model}"));
    files.iter().for_each(|(name, text)| study.write(name, text));
    study
}

/// Whether `python3` runs and has `module`. If not, it says that the test is skipped.
fn python_has(module: &str) -> bool {
    let probe = std::process::Command::new("python3").args(["-c", &format!("import {module}")]).output();
    let found = probe.is_ok_and(|probe| probe.status.success());
    if !found {
        // The test harness would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped a test of edited methods: python3 has no `{module}`");
    }
    found
}

#[track_caller]
fn assert_follows(study: &Study, edited: &[&str]) {
    assert_eq!(study.run("out", ""), (1, 0));
    study.write("unused.py", "#");
    assert_eq!(study.run("out", ""), (0, 0));
    for name in edited {
        study.write(name, std::fs::read_to_string(study.path(name)).unwrap_or_default() + "\n#");
        assert_eq!([study.run("out", ""), study.run("out", "")], [(1, 0), (0, 0)], "after editing {name}");
        assert_eq!(study.rows("out/study/runs.csv")[0]["status"], "ok");
    }
}

#[test]
fn a_program_whose_inputs_are_unknown_runs_again_and_says_so_until_the_spec_lists_its_files() {
    let files = [("wrap.sh", "sh inner.sh \"$@\""), ("inner.sh", "cp \"$1\" \"$3\"; cp \"$2\" \"$4\"")];
    let study = study(&format!("kind = 'command'\ncommand = ['sh', 'wrap.sh', {FILES}]"), &files);
    let flags = "--set models=mine,raw --set seeds=1,2";
    let statuses = || Vec::from_iter(study.rows("out/study/runs.csv").iter().map(|run| run["status"].clone()));
    assert!(!study.said("out", flags).contains("runs again"));
    let said = study.said("out", flags);
    assert!(
        said.contains("`mine` runs again") && said.contains("`files = []`") && said.contains("to fit: 2"),
        "{said}"
    );
    assert_eq!(study.run("out", &format!("{flags} --model raw")), (0, 0));
    assert_eq!(statuses(), ["ok"; 4]);
    // Old seeds are not mixed with new ones, nor do they come back from the cache.
    for pick in ["--seed 1", "--model raw"] {
        study.run("out", &format!("{flags} {pick}"));
        assert_eq!(statuses(), ["ok", "pending", "ok", "ok"]);
    }
    let listed = "--set model.mine.files=[]";
    assert_eq!([study.run("out", listed), study.run("out", listed)], [(1, 0), (0, 0)]);
}

#[test]
fn files_and_folders_count_however_deep_in_the_parameters() {
    let model = format!(
        "kind = 'command'\nfiles = []\ncommand = ['sh', '-c', 'cp $0 $2; cp $1 $3', {FILES}, '{{list}}{{table}}{{folder}}']\n\
         parameters = {{ list = ['a.txt'], table.deep = ['b.txt'], folder = 'weights' }}"
    );
    let study = study(&model, &[("a.txt", ""), ("b.txt", ""), ("weights/c/d.txt", "")]);
    assert_follows(&study, &["a.txt", "b.txt", "weights/c/d.txt", "weights/new.txt"]);
}

#[test]
fn python_reports_the_modules_and_files_that_it_loads_in_any_way() {
    if python_has("json") {
        let script = format!(
            "import site, importlib\nsite.addsitedir('si' + 'te')\nimportlib.import_module('edit' + 'able')\n\
             open('set' + 'tings').read()\nopen('log', 'a').write('.')\nimport colorsys\n{COPY}"
        );
        let files = [("mine.py", &*script), ("site/a.pth", "../far"), ("far/editable.py", ""), ("settings", "")];
        let study = study(&format!("kind = 'command'\ncommand = ['python3', 'mine.py', {FILES}]"), &files);
        assert_follows(&study, &["far/editable.py", "settings", "site/a.pth", "colorsys.py"]);
    }
}

#[test]
fn python_also_reports_from_behind_a_wrapper_but_cannot_vouch_for_a_program_that_it_starts() {
    if python_has("json") {
        let files = [("wrap.sh", "python3 mine.py \"$@\""), ("mine.py", COPY)];
        let wrapped = study(&format!("kind = 'command'\nfiles = []\ncommand = ['sh', 'wrap.sh', {FILES}]"), &files);
        assert_follows(&wrapped, &["mine.py"]);

        let script = format!("import subprocess\nsubprocess.run(['true'])\n{COPY}");
        let starting =
            study(&format!("kind = 'command'\ncommand = ['python3', 'mine.py', {FILES}]"), &[("mine.py", &script)]);
        starting.run("out", "");
        assert!(starting.said("out", "").contains("`mine` runs again"));
    }
}

#[test]
fn the_users_own_sitecustomize_still_runs_and_an_edit_during_a_run_is_not_missed() {
    if python_has("json") {
        let script = format!(
            "import builtins, helper, os, time\nassert builtins.customised\ntime.sleep(0.05)\n\
             os.path.exists('edit') and os.replace('edit', 'helper.py') is None and os.utime('helper.py')\n{COPY}"
        );
        let own = ("lib/sitecustomize.py", "import builtins\nbuiltins.customised = True");
        let files = [("mine.py", &*script), ("helper.py", ""), ("edit", "#"), own];
        let study = study(&format!("kind = 'command'\ncommand = ['python3', 'mine.py', {FILES}]"), &files);
        let is_cached = || {
            let outcome = ntd(study.root(), "run study.toml").env("PYTHONPATH", "lib").assert().success();
            String::from_utf8_lossy(&outcome.get_output().stderr).contains("Nothing to compute")
        };
        assert_eq!([is_cached(), is_cached(), is_cached()], [false, false, true]);
    }
}

#[test]
fn an_estimator_is_followed_into_what_it_imports_while_it_is_tuned() {
    if python_has("numpy") {
        let class = "class Mine:\n    def __init__(self, way): self.way = way\n    def fit(self, X): __import__(self.way + '_way')\n    \
                     def transform(self, X): return X";
        let files = [("mine.py", class), ("one_way.py", ""), ("other_way.py", "")];
        let study = study("kind = 'python'\nestimator = 'mine.Mine'\ntune.way = ['one', 'other']", &files);
        assert_follows(&study, &["mine.py", "other_way.py"]);
    }
}
