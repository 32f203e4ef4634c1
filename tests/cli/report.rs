//! `ntd diff` and `ntd report`.

mod diff;
mod page;
mod verdicts;

use std::path::Path;

fn read(folder: &Path, file: &str) -> String {
    std::fs::read_to_string(folder.join(file)).unwrap()
}

fn write(folder: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
    std::fs::write(folder.join(file), text).unwrap();
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

/// Records a spec `name` of seeds 1 to 3 and the classifier `knn`. Each of `cells` is `dataset,noise,model` with
/// the seeds' accuracies; one that is NaN has not run. `further` lines go under the manifest's `[spec]`.
fn record(folder: &Path, name: &str, further: &str, cells: &[(&str, [f64; 3])]) {
    let manifest = format!(
        "format = 1\n[spec]\ntask = 'classify'\nmodels = []\nseeds = [1, 2, 3]\ntable.rows = 'noise'\n{further}"
    );
    write(folder, &format!("{name}/manifest.toml"), &manifest);
    let mut runs = "dataset,noise,model,classifier,seed,accuracy,status\n".to_owned();
    for (names, accuracies) in cells {
        for (accuracy, seed) in accuracies.iter().zip(1..) {
            let outcome = if accuracy.is_nan() { ",pending".to_owned() } else { format!("{accuracy},ok") };
            runs += &format!("{names},knn,{seed},{outcome}\n");
        }
    }
    write(folder, &format!("{name}/runs.csv"), &runs);
}
