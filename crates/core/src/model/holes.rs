//! Missing entries, which samples hold as NaN.

use std::borrow::Borrow;

use ndarray::{Array2, ArrayD, ArrayViewD, ArrayViewMutD, Axis, CowArray, IxDyn, Zip};

use super::kind::Encoded;
use crate::error::{Error, Result};
use crate::tensor::lane::vectorised;
use crate::text::counted;

pub fn has_holes(samples: &ArrayViewD<f64>) -> bool {
    let any = |found, value: &f64| found | value.is_nan();
    match samples.as_slice_memory_order() {
        Some(values) => vectorised!(|_simd| values.iter().fold(false, any)),
        None => samples.fold(false, any),
    }
}

/// The mean of the `values` that are not missing, if there are any.
pub fn observed_mean(values: impl IntoIterator<Item = impl Borrow<f64>>) -> Option<f64> {
    let observed = values.into_iter().map(|value| *value.borrow()).filter(|value| !value.is_nan());
    let (count, sum) = observed.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

/// Each entry's mean over the samples that have it, or else the mean of all entries.
pub fn entry_means(samples: &ArrayViewD<f64>) -> ArrayD<f64> {
    let overall = observed_mean(samples).unwrap_or(0.0);
    samples.map_axis(Axis(0), |entry| observed_mean(entry).unwrap_or(overall))
}

/// `samples` with each hole at its [`entry_means`].
pub fn mean_filled(samples: ArrayViewD<'_, f64>) -> CowArray<'_, f64, IxDyn> {
    if !has_holes(&samples) {
        return samples.into();
    }
    let mut filled = samples.to_owned();
    fill(filled.view_mut(), &entry_means(&samples));
    filled.into()
}

/// Gives each hole of `samples` its entry of `means`.
pub fn fill(samples: ArrayViewMutD<f64>, means: &ArrayD<f64>) {
    Zip::from(samples)
        .and_broadcast(means)
        .for_each(|value, &mean| *value = if value.is_nan() { mean } else { *value });
}

/// Refuses `samples` with nothing observed at some index along one of their first `axes` axes.
pub fn check_observed(samples: &ArrayViewD<f64>, axes: usize) -> Result<()> {
    for axis in 0..axes {
        let slices = samples.axis_iter(Axis(axis)).enumerate();
        let mut empty = slices.filter(|(_, slice)| slice.iter().all(|value| value.is_nan()));
        let Some((index, _)) = empty.next() else { continue };
        let name = match axis {
            0 => format!("sample {index}"),
            _ => format!("slice {index} along axis {axis}"),
        };
        let more = match empty.count() {
            0 => String::new(),
            count => format!(", like {}", counted(count, "other", "others")),
        };
        return Err(Error::Input(format!(
            "{name} (counting from 0) has nothing observed{more}: every entry is missing (NaN); leave it out"
        )));
    }
    Ok(())
}

/// Encodes the complete samples apart from those with holes, whose presence may change the way that a model takes.
pub fn encode_apart(samples: ArrayViewD<f64>, encode: impl Fn(ArrayViewD<f64>) -> Result<Encoded>) -> Result<Encoded> {
    let count = samples.len_of(Axis(0));
    let (holed, complete): (Vec<_>, Vec<_>) = (0..count).partition(|&i| has_holes(&samples.index_axis(Axis(0), i)));
    if holed.is_empty() || complete.is_empty() {
        return encode(samples);
    }
    let part = |indices: &[usize]| encode(samples.select(Axis(0), indices).as_standard_layout().view());
    let (first, second) = (part(&holed)?, part(&complete)?);
    let mut codes = Array2::zeros((count, first.codes.ncols()));
    for (&index, code) in holed.iter().chain(&complete).zip(first.codes.outer_iter().chain(second.codes.outer_iter())) {
        codes.row_mut(index).assign(&code);
    }
    Ok(Encoded { codes, ending: first.ending.max(second.ending) })
}
