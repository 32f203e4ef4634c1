//! Restoring one picture or cube.

use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use super::call::interruptibly;
use super::model::{owned, parse_settings};
use crate::cli::repair::Meter;
use crate::data::Load;
use crate::data::picture::scale::Scale;
use crate::data::picture::stored::{DOUBLES, StoredPicture};
use crate::study::Repairer;

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

/// The restored `picture`, whose holes are NaN; each entry's chance of being an outlier; and the warnings.
#[pyfunction]
pub fn repair<'py>(
    py: Python<'py>,
    arrays: (PyReadonlyArrayDyn<f64>, Option<PyReadonlyArrayDyn<f64>>),
    kind: String,
    settings: &str,
    range: Vec<f64>,
    seed: u64,
    progress: bool,
) -> PyResult<(Array<'py>, Array<'py>, Vec<String>)> {
    let (picture, mask, settings) = (owned(&arrays.0), arrays.1.as_ref().map(owned), parse_settings(settings)?);
    let (restored, outliers, warnings) = interruptibly(py, move |_| {
        let (repairer, load) = (Repairer::new(&kind, &settings)?, Load { range, ..Load::default() });
        let mut picture = StoredPicture::of_array(picture, DOUBLES)?;
        load.check().and_then(|()| repairer.check(picture.shape()))?;
        if let Some(mask) = mask {
            picture.mask(StoredPicture::of_array(mask, DOUBLES)?.values.view())?;
        }
        let (scale, meter) = (Scale::of(&picture, &load)?, progress.then(|| Meter::new(&kind)));
        let findings =
            repairer.repair(&mut picture, scale, seed, &|share| meter.iter().for_each(|meter| meter.show(share)))?;
        let outliers = findings.outliers.unwrap_or_else(|| ndarray::Array3::zeros(picture.values.dim()));
        Ok((picture.axes.arrange(picture.values.view()), picture.axes.arrange(outliers.view()), findings.warnings))
    })?;
    Ok((restored.into_pyarray(py), outliers.into_pyarray(py), warnings))
}
