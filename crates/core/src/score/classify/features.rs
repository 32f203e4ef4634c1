//! Training and test features, with the squared distances that classifiers share.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, Zip};

use crate::error::{Error, Result};
use crate::tensor::distance::squared_distances;

/// Values are kept within this factor of 1, so that no sum of their products overflows or is subnormal.
const RANGE: f64 = 1e100;

/// `value`, cut off at ±[`RANGE`], or zero if it is smaller than 1 / [`RANGE`].
pub fn within_range(value: f64) -> f64 {
    if value.abs() < 1.0 / RANGE { 0.0 } else { value.clamp(-RANGE, RANGE) }
}

/// A labelled training set, one sample a row.
pub struct Training<'a> {
    pub(super) features: Array2<f64>,
    pub(super) labels: &'a [usize],
    /// Samples with the same number stay in one fold.
    pub(super) groups: Vec<usize>,
    pub(super) seed: u64,
    frame: OnceLock<Frame>,
    distances: OnceLock<Array2<f64>>,
}

impl<'a> Training<'a> {
    /// `seed` decides the folds and every random start.
    pub fn new(features: ArrayView2<f64>, labels: &'a [usize], seed: u64) -> Self {
        let features = features.as_standard_layout().into_owned();
        let groups = (0..labels.len()).collect();
        Self { features, labels, groups, seed, frame: OnceLock::new(), distances: OnceLock::new() }
    }

    /// This set, where samples with the same number in `groups` are copies of one image.
    pub fn grouped(self, groups: &[usize]) -> Self {
        Self { groups: groups.to_vec(), ..self }
    }

    /// One more than the largest label.
    pub(super) fn classes(&self) -> usize {
        self.labels.iter().max().map_or(0, |largest| largest + 1)
    }

    /// The number of samples in each class. Refuses features that no classifier can learn from.
    pub(super) fn class_sizes(&self) -> Result<Vec<usize>> {
        let ((samples, width), labels) = (self.features.dim(), self.labels.len());
        if samples != labels || width == 0 {
            return Err(Error::Failed(format!(
                "the model gave {samples}×{width} training features for {labels} images; \
                 it must give one row an image and at least one column"
            )));
        }
        if samples > 1 && self.groups.iter().all(|group| *group == self.groups[0]) {
            return Err(Error::Input("all training images are copies of one; train on images that differ".into()));
        }
        let mut class_sizes = vec![0; self.classes()];
        self.labels.iter().for_each(|&label| class_sizes[label] += 1);
        require_finite(self.features.view(), "training").map(|()| class_sizes)
    }

    /// Squared distances between the samples (n×n), in the frame's unit.
    pub(super) fn distances(&self) -> &Array2<f64> {
        self.distances.get_or_init(|| {
            let mut distances = squared_distances(self.points(), self.points());
            distances.diag_mut().fill(0.0);
            distances
        })
    }

    /// The samples, shifted and scaled so that [`Training::distances`] are theirs.
    pub(super) fn points(&self) -> ArrayView2<'_, f64> {
        self.frame().points.view()
    }

    /// The γ′ for which γ′ · [`Training::distances`] = `gamma` · the features' own squared distances.
    pub(super) fn scaled_gamma(&self, gamma: f64) -> f64 {
        (gamma * self.frame().unit * self.frame().unit).clamp(f64::MIN_POSITIVE, f64::MAX)
    }

    fn frame(&self) -> &Frame {
        self.frame.get_or_init(|| Frame::new(self.features.view()))
    }
}

/// A block of test features, one sample a row.
pub struct Queries<'a> {
    training: &'a Training<'a>,
    features: ArrayView2<'a, f64>,
    distances: OnceLock<Array2<f64>>,
}

impl<'a> Queries<'a> {
    /// Queries for any predictor that was trained on `training`.
    pub fn new<'f: 'a>(training: &'a Training, features: ArrayView2<'f, f64>) -> Self {
        Self { training, features: features.reborrow(), distances: OnceLock::new() }
    }

    /// The features, if they are finite and as wide as the training set's.
    pub(super) fn features(&self) -> Result<ArrayView2<'a, f64>> {
        let (width, wanted) = (self.features.ncols(), self.training.features.ncols());
        if width != wanted {
            return Err(Error::Failed(format!(
                "the model gave {width} features for a test image and {wanted} for a training image; \
                 it must give as many for both"
            )));
        }
        require_finite(self.features, "test").map(|()| self.features)
    }

    /// Squared distances to the training samples (queries×n), in the unit of [`Training::distances`].
    pub(super) fn distances(&self) -> Result<&Array2<f64>> {
        let (features, frame) = (self.features()?, self.training.frame());
        Ok(self
            .distances
            .get_or_init(|| squared_distances(place(features, &frame.centre, frame.unit).view(), frame.points.view())))
    }
}

/// Coordinates in which ‖x‖² + ‖y‖² − 2⟨x, y⟩ is safe. The origin is each column's median, so that a large common
/// offset does not cancel the differences. The unit is a power of two, so that scaling rounds nothing.
struct Frame {
    centre: Array1<f64>,
    unit: f64,
    points: Array2<f64>,
}

impl Frame {
    fn new(features: ArrayView2<f64>) -> Self {
        let middle = features.nrows() / 2;
        let medians = features.columns().into_iter();
        let centre: Array1<f64> =
            medians.map(|column| *column.to_vec().select_nth_unstable_by(middle, f64::total_cmp).1).collect();
        let reach = Zip::from(features).and_broadcast(&centre).fold(0.0, |most, x, c| (x - c).abs().max(most));
        let unit = if reach > 0.0 { reach.log2().round().clamp(-1000.0, 1000.0).exp2() } else { 1.0 };
        Self { points: place(features, &centre, unit), centre, unit }
    }
}

fn place(features: ArrayView2<f64>, centre: &Array1<f64>, unit: f64) -> Array2<f64> {
    let (mut points, scale) = (features.as_standard_layout().into_owned(), unit.recip());
    points.zip_mut_with(centre, |x, c| *x = within_range((*x - c) * scale));
    points
}

fn require_finite(features: ArrayView2<f64>, set: &str) -> Result<()> {
    match features.outer_iter().position(|row| !row.fold(true, |finite, value| finite & value.is_finite())) {
        Some(row) => Err(Error::Failed(format!(
            "the features of {set} image {} hold a NaN or an infinity; check the model's settings",
            row + 1
        ))),
        None => Ok(()),
    }
}
