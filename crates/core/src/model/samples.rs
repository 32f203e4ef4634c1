//! The checks on what goes into a model, and on what comes out.

use itertools::Itertools;
use ndarray::{Array, ArrayView2, ArrayViewD, Dimension};

use super::holes::{check_observed, has_holes};
use super::kind::{Ability, LARGEST};
use super::kinds;
use super::source::{Source, map_blocks};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::text::shape_text;

/// Refuses what no model can take. NaN passes, as a missing entry.
pub fn check_samples(samples: &ArrayViewD<f64>) -> Result<()> {
    if samples.ndim() < 2 || samples.is_empty() {
        return Err(Error::Input(format!(
            "the array's shape is ({}); it needs samples along its first axis, a further axis, and no empty one",
            shape_text(samples.shape())
        )));
    }
    let is_wrong = |value: f64| value.abs() > LARGEST;
    if !samples.fold(false, |found, &value| found | is_wrong(value)) {
        return Ok(());
    }
    let (index, value) = samples.indexed_iter().find(|(_, value)| is_wrong(**value)).expect("one was just found");
    let remedy = if value.is_finite() { "rescale the data" } else { "write NaN for a missing value" };
    Err(Error::Input(format!(
        "the value at {:?} is {value:?}, but values must be finite and at most {LARGEST:e}; {remedy}",
        index.slice()
    )))
}

/// Refuses a negative value if the model `name` is among the nonnegative ones, as its `abilities` say.
pub fn check_signs(samples: &ArrayViewD<f64>, name: &str, abilities: &[Ability]) -> Result<()> {
    if !abilities.contains(&Ability::Nonnegative) || !samples.fold(false, |found, &value| found | (value < 0.0)) {
        return Ok(());
    }
    let (index, value) = samples.indexed_iter().find(|(_, value)| **value < 0.0).expect("one was just found");
    Err(Error::Input(format!(
        "the value at {:?} is {value:?}, but `{name}` takes no negative values; shift the data, or use a model that \
         does, such as `pca` or `hooi`",
        index.slice()
    )))
}

/// Whether `source` passes [`check_samples`] and [`check_signs`], and has no missing entry.
pub fn is_complete(source: &dyn Source, abilities: &[Ability]) -> Result<bool> {
    let least = if abilities.contains(&Ability::Nonnegative) { 0.0 } else { -LARGEST };
    let is_good =
        |block: ArrayViewD<f64>| block.fold(true, |good, &value| good & (value >= least) & (value <= LARGEST));
    Ok(source.shape().len() >= 2 && !source.shape().contains(&0) && !map_blocks(source, is_good)?.contains(&false))
}

/// Refuses missing entries unless the model `name` has the `abilities` for them, and something is observed at
/// every index along the first `axes` axes.
pub fn check_holes(samples: &ArrayViewD<f64>, name: &str, abilities: &[Ability], axes: usize) -> Result<()> {
    if !has_holes(samples) {
        return Ok(());
    }
    if abilities.contains(&Ability::Mask) {
        return check_observed(samples, if abilities.contains(&Ability::EmptySlices) { 1 } else { axes });
    }
    let (index, _) = samples.indexed_iter().find(|(_, value)| value.is_nan()).expect("there is a hole");
    let takes_mask =
        |name: &&str| kinds::build(name, &Settings::new()).is_ok_and(|kind| kind.abilities().contains(&Ability::Mask));
    Err(Error::Input(format!(
        "the value at {:?} is missing (NaN), which `{name}` cannot take; fill such values, or use one of `{}`",
        index.slice(),
        kinds::names().filter(takes_mask).join("`, `")
    )))
}

/// Refuses a result of a model that has a value which is not finite.
pub fn require_finite<D: Dimension>(result: &Array<f64, D>) -> Result<()> {
    require_all_finite(result.view().into_dyn())
}

/// The first entry of `matrix` that is NaN or past [`LARGEST`], with its row and column.
pub fn first_wild(matrix: ArrayView2<f64>) -> Option<((usize, usize), f64)> {
    matrix
        .indexed_iter()
        .map(|(place, value)| (place, *value))
        .find(|(_, value)| value.is_nan() || value.abs() > LARGEST)
}

fn require_all_finite(result: ArrayViewD<f64>) -> Result<()> {
    if result.fold(true, |all, value| all & value.is_finite()) {
        return Ok(());
    }
    Err(Error::Failed(
        "the model's result is not finite; rescale the data to about [0, 1], or change its settings".into(),
    ))
}
