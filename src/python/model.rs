//! A fitted model, as Python sees it. Settings and metadata cross as JSON.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray2, PyArrayDyn, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::call::{exception, interruptibly};
use crate::arrays::npz;
use crate::model::{Keeping, Model, Params, Wanted};
use crate::settings::Settings;
use crate::solve::stop::Ending;
use crate::tensor::dense::rows;
use crate::tensor::precision::Real;

#[pyclass(frozen, module = "robust_ntd._native")]
pub struct Fitted(Arc<Model>);

/// A copy, which Python cannot change or free while the GIL is released.
pub fn owned<T: numpy::Element + Real>(array: &PyReadonlyArrayDyn<T>) -> ndarray::ArrayD<T> {
    T::row_major(array.as_array())
}

pub fn parse_settings(json: &str) -> PyResult<Settings> {
    serde_json::from_str(json)
        .map_err(|_| PyValueError::new_err("a setting is not finite, or is nested too deeply; give plain numbers"))
}

#[derive(FromPyObject)]
pub enum Samples<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

#[pyfunction]
pub fn fit(py: Python, kind: &str, settings: &str, seed: u64, samples: Samples, as_rows: bool) -> PyResult<Fitted> {
    let params =
        parse_settings(settings)?.into_iter().fold(Params::new(kind), |all, (key, value)| all.set(&key, value));
    let (mut model, _) = match samples {
        Samples::Single(samples) => {
            let samples = owned(&samples);
            interruptibly(py, move |_| params.estimator()?.fit(samples.view(), seed, None))
        }
        Samples::Double(samples) => {
            let samples = owned(&samples);
            interruptibly(py, move |_| params.estimator()?.fit(samples.view(), seed, None))
        }
    }?;
    model.set_came_as_rows(as_rows);
    Ok(Fitted(model.into()))
}

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Fitted> {
    interruptibly(py, move |_| Ok(Fitted(Model::load(path)?.into())))
}

#[pymethods]
impl Fitted {
    /// From the bytes of a model's file. With `__getnewargs__`, this is what pickles it.
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        Ok(Self(npz::from_bytes(file).and_then(Model::restore).map_err(exception)?.into()))
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(Keeping::Exact),)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    fn metadata(&self) -> String {
        serde_json::json!(self.0.metadata()).to_string()
    }

    fn rank(&self) -> Vec<usize> {
        self.0.rank()
    }

    fn array<'py>(&self, py: Python<'py>, name: &str) -> Option<Bound<'py, PyArrayDyn<f64>>> {
        self.0.array(name).map(|array| f64::row_major(array).into_pyarray(py))
    }

    /// The features, and whether the cap on iterations stopped the encoding.
    fn features<'py>(
        &self,
        py: Python<'py>,
        samples: PyReadonlyArrayDyn<f64>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, bool)> {
        let (model, samples) = (self.0.clone(), owned(&samples));
        let (features, ending) = interruptibly(py, move |_| {
            let (features, ending) = model.apply_whole(samples.view(), Wanted::Features)?;
            Ok((features.into_dimensionality().expect("features are a matrix"), ending))
        })?;
        Ok((features.into_pyarray(py), ending == Ending::Capped))
    }

    /// The flattened samples that `features` stand for.
    fn decode<'py>(&self, py: Python<'py>, features: PyReadonlyArray2<f64>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (model, features) = (self.0.clone(), f64::row_major(features.as_array().into_dyn()));
        Ok(interruptibly(py, move |_| model.decode_features(rows(features.view()).view()))?.into_pyarray(py))
    }

    fn outliers<'py>(
        &self,
        py: Python<'py>,
        samples: PyReadonlyArrayDyn<f64>,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let (model, samples) = (self.0.clone(), owned(&samples));
        Ok(interruptibly(py, move |_| model.outliers(&samples))?.into_pyarray(py))
    }
}
