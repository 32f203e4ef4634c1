//! Sweeps and tuning.

use ndarray::Array3;
use ndarray_npy::WriteNpyExt;

use super::Study;
use crate::common::refuses;

const SWEEP: &str = "dataset = 'shapes'\nmodels = ['raw', 'l2']\n[model.l2]\nmax_iterations = 5\n[model.l2.sweep]\n";

fn column(study: &Study, name: &str) -> Vec<String> {
    study.rows("out/study/runs.csv").iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_sweep_has_a_model_for_each_combination_and_a_new_value_costs_only_itself() {
    let study = Study::new();
    study.write("study.toml", format!("{SWEEP}rank = [2, [3, 2]]\nfilter = ['none', 'median']"));
    assert_eq!(study.run("out", "--model l2[filter=median,rank=3x2],raw"), (2, 0));
    assert_eq!(study.run("out", "--model L2"), (3, 0));
    let swept = ["l2[filter=none,rank=2]", "l2[filter=none,rank=3x2]", "l2[filter=median,rank=2]"];
    assert_eq!(column(&study, "model")[1..4], swept);
    assert_eq!(column(&study, "rank")[1..], ["2x2", "3x2", "2x2", "3x2"]);
    assert_eq!(study.run("out", "--set model.l2.sweep.rank=[1,2,[3,2]]"), (2, 0));
    crate::common::succeeds(study.root(), "report out");
    assert!(study.files("out/figures").iter().any(|path| path.to_string_lossy().contains("sweep")));
}

#[test]
fn a_bad_sweep_is_refused_on_its_line_before_any_work() {
    let study = Study::new();
    for (line, phrase) in [
        ("rnak = [2, 3]", "did you mean `rank`"),
        ("rank = []", "at least one value"),
        ("rank = [2, 2]", "twice"),
        ("rank = [2, 99]", "rank"),
        ("filter = ['none', 'meidan']", "median"),
    ] {
        for table in ["sweep", "tune"] {
            study.write("study.toml", format!("{}{line}", SWEEP.replace("sweep", table)));
            refuses(study.root(), "run study.toml --out out", &["study.toml:6", phrase]);
        }
    }
    assert!(!study.path("out").exists());
}

#[test]
fn changing_the_test_labels_changes_no_tuned_setting() {
    let study = Study::new();
    study.write(
        "study.toml",
        "dataset = 'shapes'\nnoise = 'sp-30'\nmodels = 'l2'\nclassifiers = ['knn', 'svm']\nseeds = [1, 2, 3, 4]\n\
         split = { order = 'first', train_per_class = 6 }\n\
         model.l2 = { max_iterations = 20, tune = { rank = [1, 2, 3, 4] } }",
    );
    study.run("out", "");
    let (tuned, accuracy) = (column(&study, "tuned"), column(&study, "accuracy"));
    assert!(tuned.iter().all(|tuned| tuned.starts_with("rank=")) && tuned[0].contains(" k="), "{tuned:?}");
    assert!(tuned.iter().zip(column(&study, "rank")).all(|(tuned, rank)| tuned[5..6] == rank[..1]));
    for index in 18..36 {
        let path = |class: usize| study.path(&format!("shapes/{}/{index}.pgm", class % 3));
        std::fs::rename(path(index), path(index + 1)).unwrap();
    }
    assert_eq!(study.run("out", ""), (4, 0));
    assert_eq!(column(&study, "tuned"), tuned);
    assert_ne!(column(&study, "accuracy"), accuracy);
    // A further classifier scores the cached choice.
    assert_eq!(study.run("out", "--set classifiers=knn,svm,logistic"), (0, 4));
    assert_eq!(column(&study, "tuned")[..8], tuned);
}

#[test]
fn held_out_pixels_find_the_true_rank_of_noisy_images() {
    let study = Study::new();
    let wave = |i: usize, k: usize| ((i * i * (k + 2) + 31 * i * k + 3 * k) % 127) as f64 / 126.0;
    let pixel = |(image, row, column): (usize, usize, usize)| {
        (0..3).map(|k| wave(image, k) * f64::from(u8::from((row + column) % 3 == k))).sum::<f64>() * 0.6
            + 0.1 * wave(image, 0)
    };
    let mut bytes = Vec::new();
    Array3::from_shape_fn((60, 8, 8), pixel).write_npy(&mut bytes).unwrap();
    study.write("waves.npy", bytes);
    study.write(
        "study.toml",
        "task = 'reconstruct'\ndataset = 'waves.npy'\nnoise = 'gaussian-5'\nmodels = 'nmf'\nseeds = [1, 2]\n\
         split.order = 'all'\ncorruption.schedule = 'all'\nmodel.nmf.tune.rank = [1, 3, 30]",
    );
    study.run("out", "");
    assert_eq!(column(&study, "tuned"), ["rank=3"; 2]);
}

#[test]
fn tuning_without_labels_refuses_a_setting_that_no_reconstruction_shows() {
    let study = Study::new();
    let spec = |task: &str, line: &str| {
        let model = "[model.l2]\nmax_iterations = 5\nencoding = 'together'\n[model.l2.tune]\nrank = [2, 3]";
        study.write("study.toml", format!("task = '{task}'\ndataset = 'shapes'\nmodels = 'l2'\n{model}\n{line}"));
    };
    for line in ["features = ['core', 'isometric']", "encoding_iterations = [1, 50]"] {
        for task in ["cluster", "reconstruct"] {
            spec(task, line);
            refuses(study.root(), "run study.toml --out out", &["study.toml:9", "does not change; sweep it"]);
        }
        spec("classify", line);
        study.said("out", "--dry-run");
    }
}

#[test]
fn tuning_for_clusters_fails_where_candidates_differ_in_their_features_alone() {
    if !std::process::Command::new("python3")
        .args(["-c", "import numpy"])
        .output()
        .is_ok_and(|run| run.status.success())
    {
        return eprintln!("skipped a test of tuning: python3 has no `numpy`");
    }
    let study = Study::new();
    let class = "class Scaled:\n    def __init__(self, scale=1, idle=0): self.scale = scale\n    \
                 def fit(self, X): return self\n    def transform(self, X): return X * self.scale\n    \
                 def inverse_transform(self, Z): return Z / self.scale\n";
    study.write("mine.py", class);
    let spec = "task = 'cluster'\ndataset = 'shapes'\nmodels = 'mine'\nseeds = 1\n\
                [model.mine]\nkind = 'python'\nestimator = 'mine.Scaled'\n";
    study.write("study.toml", format!("{spec}tune.scale = [1, 3]"));
    crate::common::ntd(study.root(), "run study.toml --out out").assert().code(1);
    assert!(column(&study, "message")[0].contains("only their features differ"));
    // Where the features are the same too, either choice is right.
    study.write("study.toml", format!("{spec}tune.idle = [1, 3]"));
    study.run("out", "");
}
