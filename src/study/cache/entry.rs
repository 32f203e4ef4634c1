//! What the cache holds. Beside model files, these are small JSON documents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::kind::Summary;
use crate::results::answers::Answers;
use crate::results::pictures::Scored;
use crate::solve::stop::Ending;

/// How one fit went.
#[derive(Serialize, Deserialize)]
pub struct FitFacts {
    pub summary: Summary,
    /// Which of the model's candidates tuning chose.
    pub candidate: usize,
    pub train_samples: usize,
    pub pixels: usize,
    pub conditions: Conditions,
    pub corrupt_seconds: f64,
    pub fit_seconds: f64,
}

/// What the dataset's preparation, the split and the noise came to.
#[derive(Serialize, Deserialize)]
pub struct Conditions {
    pub preparation: String,
    pub test_samples: usize,
    pub corrupted_samples: usize,
    /// The dataset's images that equal an earlier one, and those left unscored for equalling a training image.
    pub copies: usize,
    pub unscored: usize,
}

/// One run's result, in any task.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Measured {
    /// By the metric's name.
    pub scores: BTreeMap<String, f64>,
    /// Which test images the classifier got right.
    pub answers: Option<Answers>,
    /// The scores of each restored picture.
    #[serde(default)]
    pub pictures: Vec<Scored>,
    /// What the classifier chose.
    pub tuned: String,
    pub on_edge: Option<bool>,
    /// The mean over images of ‖x − x′‖₁, and the largest ‖x‖₁, of which the Manhattan NMF paper's bounds speak.
    pub train_l1_error: Option<f64>,
    pub test_l1_error: Option<f64>,
    pub radius: Option<f64>,
    pub encoding: Ending,
    /// Whether missing entries got the training mean.
    pub filled: bool,
    pub encode_seconds: f64,
    /// Of the classifier, or of k-means.
    pub seconds: Option<f64>,
}

/// Test features in the plane: class, x and y.
pub type Embedding = Vec<(String, f64, f64)>;

/// A few training images, each as grey levels in row-major order.
#[derive(Serialize, Deserialize)]
pub struct Pictures {
    pub height: usize,
    pub width: usize,
    pub clean: Vec<Vec<u8>>,
    pub corrupted: Vec<Vec<u8>>,
    /// Empty if the model does not reconstruct.
    pub reconstructed: Vec<Vec<u8>>,
    /// Each pixel's chance of being an outlier, and the outliers' law. Empty if the model does not learn its noise.
    pub outliers: Vec<Vec<u8>>,
    pub law: Vec<(f64, f64)>,
}
