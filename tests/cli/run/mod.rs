//! `ntd run`, on a small study of generated images.

mod again;
mod answers;
mod cache;
mod chosen;
mod copies;
mod defaults;
mod diagnosis;
mod files;
#[cfg(unix)]
mod interruptions;
mod intervals;
mod names;
mod ownership;
mod protocol;
mod refusals;
#[cfg(unix)]
mod sharing;
#[cfg(unix)]
mod stale;
mod sweeps;
mod tasks;
mod typos;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::common::ntd;

/// Twelve fits, and 24 runs.
const SPEC: &str = r#"dataset = "shapes"
noise = ["original", "sp-30-60"]
models = ["raw", "l2", "linf"]
classifiers = ["knn", "mlp"]
seeds = [1, 2]

[model]
l2 = { rank = [2, 2], min_iterations = 3, max_iterations = 5 }
linf = { rank = [2, 2], min_iterations = 3, max_iterations = 5 }

[classifier.mlp]
hidden = 4
max_iterations = 8
"#;

type Row = BTreeMap<String, String>;

/// A folder with `study.toml` and its images: three classes of twelve.
struct Study(tempfile::TempDir);

impl Study {
    fn new() -> Self {
        let study = Self(tempfile::tempdir().unwrap());
        study.write("study.toml", SPEC);
        study.write_images("shapes", 1);
        study
    }

    fn write_images(&self, folder: &str, mut state: u32) {
        for index in 0..36 {
            let mut image = b"P5 5 4 255\n".to_vec();
            image.extend((0..20).map(|pixel| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                ((state >> 24) * 3 / 4 + if pixel % 5 == index % 3 { 60 } else { 0 }) as u8
            }));
            self.write(&format!("{folder}/{}/{index}.pgm", index % 3), image);
        }
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs the study into `out`, and gives its standard error.
    #[track_caller]
    fn said(&self, out: &str, flags: &str) -> String {
        let outcome = ntd(self.root(), &format!("run study.toml --out {out} {flags}")).assert().success();
        String::from_utf8_lossy(&outcome.get_output().stderr).into_owned()
    }

    /// Runs the study into `out`, and gives how many models it fitted and how many it only scored.
    #[track_caller]
    fn run(&self, out: &str, flags: &str) -> (usize, usize) {
        let said = self.said(out, flags);
        let number = |label| said.split_once(label)?.1.split([';', '.']).next()?.parse().ok();
        let counts = number("Models to fit: ").zip(number("from the cache: "));
        counts.or(said.contains("Nothing to compute").then_some((0, 0))).unwrap()
    }

    /// The files that must repeat byte for byte.
    #[track_caller]
    fn results(&self, out: &str) -> [String; 3] {
        ["table.csv", "runs.csv", "manifest.toml"].map(|file| self.read(&format!("{out}/study/{file}")))
    }

    #[track_caller]
    fn rows(&self, file: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(file)).unwrap().into_deserialize().map(Result::unwrap).collect()
    }

    /// The files in `folder`, but for its lock.
    fn files(&self, folder: &str) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(self.path(folder)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> = paths.filter(|path| !path.ends_with(".lock")).collect();
        paths.sort();
        paths
    }
}
