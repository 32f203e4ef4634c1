//! The tasks and their metrics. `runs.csv`, tables, diffs, claims and figures all follow these lists.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a study asks of its models.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Each classifier learns from the training images' features, and labels the test images.
    Classify,
    /// The model's version of each image is compared with the clean image.
    Reconstruct,
    /// k-means divides the features into as many clusters as there are classes.
    Cluster,
    /// Each picture or cube is corrupted, restored from itself alone, and compared with the clean one.
    Restore,
}

/// One number that a task measures in each run.
#[derive(Clone, Copy, PartialEq)]
pub struct Metric {
    /// Its column of `runs.csv`, and its name in a spec.
    pub name: &'static str,
    /// What its columns in a table start with; `None` where that is the classifier.
    pub heading: Option<&'static str>,
    pub higher_is_better: bool,
    /// The least and the most that it can be.
    pub range: (f64, f64),
    /// Whether a table has it where the spec does not choose.
    pub shown: bool,
}

pub const ACCURACY: Metric =
    Metric { name: "accuracy", heading: None, higher_is_better: true, range: (0.0, 1.0), shown: true };
pub const TRAIN_ERROR: Metric = Metric {
    name: "train_error",
    heading: Some("train"),
    higher_is_better: false,
    range: (0.0, f64::INFINITY),
    shown: true,
};
pub const TEST_ERROR: Metric = Metric { name: "test_error", heading: Some("test"), ..TRAIN_ERROR };
pub const TRAIN_RRE: Metric = Metric { name: "train_rre", heading: Some("train_rre"), shown: false, ..TRAIN_ERROR };
pub const TEST_RRE: Metric = Metric { name: "test_rre", heading: Some("test_rre"), ..TRAIN_RRE };
pub const TRAIN_PSNR: Metric = Metric {
    name: "train_psnr",
    heading: Some("train_psnr"),
    higher_is_better: true,
    range: (f64::NEG_INFINITY, f64::INFINITY),
    shown: false,
};
pub const TEST_PSNR: Metric = Metric { name: "test_psnr", heading: Some("test_psnr"), ..TRAIN_PSNR };
pub const TRAIN_SSIM: Metric =
    Metric { name: "train_ssim", heading: Some("train_ssim"), range: (-1.0, 1.0), ..TRAIN_PSNR };
pub const TEST_SSIM: Metric = Metric { name: "test_ssim", heading: Some("test_ssim"), ..TRAIN_SSIM };
/// The share of images whose cluster is matched to their class.
const MATCHED: Metric = Metric { heading: Some("accuracy"), ..ACCURACY };
pub const NMI: Metric = Metric { name: "nmi", heading: Some("nmi"), ..ACCURACY };
pub const PURITY: Metric = Metric { name: "purity", heading: Some("purity"), ..ACCURACY };
pub const ARI: Metric = Metric { name: "ari", heading: Some("ari"), range: (-1.0, 1.0), ..ACCURACY };
/// This and the next three are means over the pictures.
pub const PSNR: Metric = Metric { name: "psnr", heading: Some("psnr"), shown: true, ..TRAIN_PSNR };
pub const SSIM: Metric = Metric { name: "ssim", heading: Some("ssim"), shown: true, ..TRAIN_SSIM };
pub const RRE: Metric = Metric { name: "rre", heading: Some("rre"), ..TRAIN_RRE };
pub const SAM: Metric = Metric { name: "sam", heading: Some("sam"), ..TRAIN_RRE };
/// No task measures this. A table shows it on request.
pub const SECONDS: Metric = Metric { name: "seconds", heading: Some("seconds"), ..TRAIN_RRE };

impl Task {
    pub const ALL: &[Self] = &[Self::Classify, Self::Reconstruct, Self::Cluster, Self::Restore];

    /// In the order of a table's columns.
    pub fn metrics(self) -> &'static [Metric] {
        match self {
            Self::Classify => &[ACCURACY],
            Self::Reconstruct => {
                &[TRAIN_ERROR, TEST_ERROR, TRAIN_RRE, TEST_RRE, TRAIN_PSNR, TEST_PSNR, TRAIN_SSIM, TEST_SSIM]
            }
            Self::Cluster => &[MATCHED, NMI, PURITY, ARI],
            Self::Restore => &[PSNR, SSIM, RRE, SAM],
        }
    }

    pub fn metric(self, name: &str) -> Option<&'static Metric> {
        self.metrics().iter().find(|metric| metric.name == name)
    }
}

impl Metric {
    /// Those of every task. Two tasks may have a metric of one name.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        Task::ALL.iter().flat_map(|task| task.metrics())
    }

    /// What a table's column holds, by its name alone: the longest heading that starts it, or else a classifier's.
    pub fn of_column(name: &str) -> &'static Self {
        let starts = |heading: &str| format!("{name}_").starts_with(&format!("{heading}_"));
        let headed = Self::all().filter(|metric| metric.heading.is_some_and(starts));
        headed.max_by_key(|metric| metric.heading.map(str::len)).unwrap_or(&ACCURACY)
    }

    /// Whether it is measured on the training images, in a task that has test images too.
    pub fn is_of_training(&self) -> bool {
        self.name.starts_with("train_")
    }

    /// Whether it is one of a pair that is measured on the test images.
    pub fn needs_test(&self) -> bool {
        self.name.starts_with("test_")
    }

    pub fn is_in_decibels(&self) -> bool {
        self.range == PSNR.range
    }

    /// `value` with the sign that makes more better.
    pub fn merit(&self, value: f64) -> f64 {
        if self.higher_is_better { value } else { -value }
    }
}
