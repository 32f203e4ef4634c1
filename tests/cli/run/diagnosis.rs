//! What serves to explain a published table: a rank for each dataset, test images in the fit, and flags.

use super::Study;
use crate::common::{ntd, refuses, succeeds};

fn column(study: &Study, name: &str) -> Vec<String> {
    study.rows("out/study/runs.csv").iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_datasets_rank_stands_between_a_models_own_and_the_top_level_one() {
    let study = Study::new();
    let spec = "dataset = ['shapes', 'few']\nmodels = ['pca', 'isomap']\nrank = 4\nmodel.isomap.rank = 3\n";
    study.write("study.toml", format!("{spec}[data.few]\nsource = 'shapes'\nrank = 2\n"));
    for (flags, ranks) in [("", "4323"), ("--set rank=5", "5555"), ("--set data.few.rank=1", "4313")] {
        study.run("out", flags);
        assert_eq!(column(&study, "rank").concat(), ranks, "{flags}");
    }
    refuses(study.root(), "run study.toml --set data.few.rank=0", &["data.few.rank=0", "from 1"]);
    refuses(study.root(), "run study.toml --set data.few.rank=19", &["at most", "`few`"]);
}

#[test]
fn test_images_that_join_the_fit_are_fitted_as_training_images_are_and_every_table_and_verdict_says_so() {
    let study = Study::new();
    let head = "dataset = 'shapes'\ntask = 'reconstruct'\nmodels = ['pca', 'joint']\nrank = 3\nseeds = [1, 2]\n";
    let claim = "[[claim]]\nid = 'seen'\ntext = 'Seen'\ntest = 'ahead'\nmodel = 'joint'\nmetric = 'test_error'\n";
    study.write("study.toml", format!("{head}model.joint = {{ kind = 'pca', fit_on = 'all' }}\n{claim}"));
    let numbers = |name| Vec::from_iter(column(&study, name).iter().map(|value| value.parse::<f64>().unwrap()));
    study.run("out", "--set split.order=all");
    let whole = numbers("train_l1_error")[0];
    for encoding in ["alone", "together"] {
        study.run("out", &format!("--set model.joint.encoding={encoding}"));
        // The two halves have the errors that one fit of all the images leaves.
        let (train, test) = (numbers("train_l1_error"), numbers("test_l1_error"));
        assert!(((train[2] + test[2]) / 2.0 - whole).abs() < 1e-5 && test[2] < test[0], "{encoding}");
    }
    let printed = succeeds(study.root(), "run study.toml --out out");
    assert!(succeeds(study.root(), "report out").contains("test images joined the fit"));
    let files = ["study/table.md", "study/table.tex", "claims.md", "report.html"];
    for text in files.map(|file| study.read(&format!("out/{file}"))).into_iter().chain([printed]) {
        assert!(text.contains("The test images joined the fit of joint,"), "{text}");
    }
    refuses(study.root(), "run study.toml --set model.pca.tune.fit_on=train,all", &["sweep it"]);
}

#[test]
fn a_diagnosis_compares_a_sweep_with_ones_own_paper_and_flags_what_its_runs_cannot_give() {
    let study = Study::new();
    // Of 2 × 18 answers, 25 are 0.694, and 26 are 0.722.
    study.write("paper.csv", "noise,knn_raw,knn_pca\noriginal,0.700,0.722\n");
    let head = "dataset = 'shapes'\nmodels = ['raw', 'pca']\npublished = 'paper.csv'\npublished_runs = 2\n";
    study.write("study.toml", format!("{head}diagnosis = true\nmodel.pca.sweep.rank = [1, 3]\n"));
    let diff = || String::from_utf8(ntd(study.root(), "diff out/study").output().unwrap().stdout).unwrap();
    study.run("out", "");
    let accuracy = |run: usize| column(&study, "accuracy")[run].parse::<f64>().unwrap();
    let gap = |run, published: f64| (format!("{:.4}", accuracy(run)).parse::<f64>().unwrap() - published).abs();
    let without = (gap(1, 0.722) + gap(2, 0.722)) / 2.0;
    succeeds(study.root(), "report out");
    // On a page, the best model of a sweep stands for it.
    let best = gap(if accuracy(2) > accuracy(1) { 2 } else { 1 }, 0.722);
    let texts = [
        (diff(), "knn_raw", without),
        (study.read("out/report.html"), r#"<span class="word">(k-NN,</span> Raw pixels)"#, best),
    ];
    for (text, column, without) in texts {
        let flag = format!("36 rounds to the published value: original {column}.");
        for phrase in ["a diagnosis, and no evidence", &flag] {
            assert!(text.contains(phrase), "{phrase}\n{text}");
        }
        let said: f64 = text.split_once("impossible cell, and ").unwrap().1[..6].parse().unwrap();
        assert!((said - without).abs() < 1e-4, "{text}");
    }
    let curve = study.rows("out/figures/study-gap.csv");
    assert_eq!([&curve[0]["value"], &curve[1]["value"]], ["1", "3"]);
    assert!((curve[1]["gap"].parse::<f64>().unwrap() - gap(2, 0.722)).abs() < 1e-4);
    // Another test set says nothing of the paper's.
    study.run("out", "--set split.train_per_class=5");
    assert!(!diff().contains("mpossible"));
    refuses(study.root(), "run study.toml --set published_runs=0", &["at least 1"]);
}
