//! linfa's `Fit` and `Transformer`, so that a model fits into a linfa pipeline.

use linfa::DatasetBase;
use linfa::traits::{Fit, Transformer};
use ndarray::{Array2, ArrayBase, Data, Dimension};

use super::{Model, Params};
use crate::error::{Error, Result};

/// linfa asks this of every error that `fit` returns.
impl From<linfa::Error> for Error {
    fn from(error: linfa::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// [`Model::fit`] on a dataset's records. Its targets and weights are not read.
impl<S: Data<Elem = f64>, D: Dimension, T> Fit<ArrayBase<S, D>, T, Error> for Params {
    type Object = Model;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<S, D>, T>) -> Result<Model> {
        Model::fit(self, &dataset.records)
    }
}

/// A row of features for each sample. It is an error if the samples are unlike the training ones.
impl<S: Data<Elem = f64>, D: Dimension> Transformer<&ArrayBase<S, D>, Result<Array2<f64>>> for Model {
    fn transform(&self, samples: &ArrayBase<S, D>) -> Result<Array2<f64>> {
        self.features(samples.view().into_dyn())
    }
}

/// The dataset with features for its records, and the same targets and weights.
///
/// ```
/// use linfa::DatasetBase;
/// use robust_ntd_core::ndarray::{Array1, Array3};
/// use robust_ntd_core::{Fit, Params, Transformer};
///
/// let images = Array3::from_shape_fn((12, 6, 5), |(i, row, column)| ((i + row * column) % 7) as f64);
/// let dataset = DatasetBase::new(images, Array1::from_shape_fn(12, |i| i % 3));
///
/// let model = Params::new("nmf").set("rank", 4).fit(&dataset)?;
/// let reduced = model.transform(dataset)?;
/// assert_eq!(reduced.records.dim(), (12, 4));
/// assert_eq!(reduced.targets[5], 2);
/// # Ok::<(), robust_ntd_core::Error>(())
/// ```
impl<S: Data<Elem = f64>, D: Dimension, T>
    Transformer<DatasetBase<ArrayBase<S, D>, T>, Result<DatasetBase<Array2<f64>, T>>> for Model
{
    fn transform(&self, dataset: DatasetBase<ArrayBase<S, D>, T>) -> Result<DatasetBase<Array2<f64>, T>> {
        Ok(DatasetBase::new(self.transform(&dataset.records)?, dataset.targets).with_weights(dataset.weights))
    }
}
