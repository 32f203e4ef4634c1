//! A model's file: a `.npz` archive of its arrays and of `metadata`, which is JSON as bytes.

use std::path::Path;

use ndarray::{ArrayD, ArrayViewD, Axis, Zip, aview1};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kind::Arrays;
use crate::arrays::npz;
use crate::error::{Error, Result, bad_input};
use crate::settings::Settings;
use crate::solve::stop::Ending;
use crate::tensor::precision::Precision;
use crate::text::shape_text;

/// Rises when a program that knows only the earlier format would misread a file.
pub const FORMAT: u64 = 2;

/// The training samples' codes: a Tucker model's cores, NMF's coefficients, an embedding's points.
pub const CORE: &str = "core";
pub const OBJECTIVE: &str = "objective";
const METADATA: &str = "metadata";
/// Where `core` is rounded, what each of a code's values is to be multiplied by.
const CORE_SCALE: &str = "core.scale";
/// The names that no model may give to what it learns.
pub const RESERVED: [&str; 4] = [CORE, OBJECTIVE, METADATA, CORE_SCALE];

/// The most that 16 bits may move a code, as a share of its length.
const SHORT_ERROR: f64 = 1e-4;

#[derive(Serialize, Deserialize)]
pub struct Metadata {
    pub format: u64,
    /// The name and version of the writer.
    pub program: String,
    pub kind: String,
    /// All of them, so that a later change of a default leaves the model as it was.
    pub settings: Settings,
    pub seed: u64,
    pub sample_shape: Vec<usize>,
    /// How images became samples. `None` if the samples came as an array.
    pub preparation: Option<Value>,
    /// Whether Python gave each sample as a flat row, and so expects rows back. No other writer says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub came_as_rows: Option<bool>,
    /// How the fit ended. Format 1 does not say.
    #[serde(default)]
    pub ending: Ending,
    pub warnings: Vec<String>,
}

/// How a file holds a model's arrays.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    Exact,
    /// For a study's cache. The training samples' codes, which take most of it, are rounded.
    Compact,
}

pub fn to_bytes(metadata: &Metadata, arrays: &Arrays, keeping: Keeping) -> Vec<u8> {
    let mut writer = npz::Writer::default();
    for (name, array) in arrays {
        if keeping == Keeping::Compact && name == CORE {
            let is_single = metadata.settings.get("precision") == Some(&serde_json::json!(Precision::Single));
            write_rounded(&mut writer, array, is_single);
        } else if keeping == Keeping::Compact && array.iter().all(|&value| f64::from(value as f32) == value) {
            writer.array(name, array.mapv(|value| value as f32).view());
        } else {
            writer.array(name, array.view());
        }
    }
    let metadata = serde_json::to_vec(metadata).expect("metadata holds plain values");
    writer.array(METADATA, aview1(&metadata).into_dyn());
    writer.finish()
}

/// Writes `codes` in single precision or, if they `may_be_short` and none moves by over [`SHORT_ERROR`], in 16 bits.
fn write_rounded(writer: &mut npz::Writer, codes: &ArrayD<f64>, may_be_short: bool) {
    let largest = codes.fold_axis(Axis(0), f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    if may_be_short {
        let step = &largest / f64::from(u16::MAX);
        let short = Zip::from(codes).and_broadcast(&step).map_collect(|value, step| (value / step + 0.5) as u16);
        let is_close = |(code, short): (ArrayViewD<f64>, ArrayViewD<u16>)| {
            let (error, size) =
                Zip::from(code).and(short).and(&step).fold((0.0, 0.0), |(error, size), value, &short, step| {
                    (error + (value - f64::from(short) * step).powi(2), size + value * value)
                });
            // Squares that vanish or overflow prove nothing.
            f64::is_normal(size) && error <= SHORT_ERROR.powi(2) * size
        };
        if codes.outer_iter().zip(short.outer_iter()).all(is_close) {
            writer.array(CORE, short.view());
            return writer.array(CORE_SCALE, step.view());
        }
    }
    // Cores can lie outside the range of `f32`. A power of two brings them in, and itself rounds nothing.
    let scale = largest.mapv(|most| f64::from_bits(most.to_bits() & f64::INFINITY.to_bits()));
    writer
        .array(CORE, Zip::from(codes).and_broadcast(&scale).map_collect(|value, scale| (value / scale) as f32).view());
    writer.array(CORE_SCALE, scale.view());
}

/// Checks a file's arrays, and leaves those of the model.
pub fn unpack(arrays: &mut Arrays) -> Result<Metadata> {
    let metadata = take_metadata(arrays)?;
    if let (Some(scale), Some(core)) = (arrays.remove(CORE_SCALE), arrays.get_mut(CORE)) {
        if core.shape().get(1..) != Some(scale.shape()) {
            return Err(damaged(format!("`{CORE_SCALE}` does not have the shape of a code")));
        }
        *core *= &scale;
    }
    check_arrays(arrays, &metadata.sample_shape).map_err(damaged)?;
    Ok(metadata)
}

/// The arrays of a `.npz` file that a fit can start from.
pub fn read_start(path: &Path) -> Result<Arrays> {
    let mut arrays = npz::read(path)?;
    arrays.retain(|name, _| name == CORE || name.starts_with("factor_"));
    if !arrays.contains_key("factor_0") {
        let path = path.display();
        return Err(bad_input!("{path}: a start needs the arrays `factor_0`, `factor_1`, … and `core`"));
    }
    Ok(arrays)
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    bad_input!("the model file is damaged ({cause}); restore it from a copy, or fit it again")
}

fn take_metadata(arrays: &mut Arrays) -> Result<Metadata> {
    let stored = arrays
        .remove(METADATA)
        .ok_or_else(|| bad_input!("this is no model file, as it has no `metadata`; `ntd fit` writes one"))?;
    let bytes: Vec<u8> = stored.iter().map(|&byte| byte as u8).collect();
    let unreadable = |error| damaged(format!("`{METADATA}`: {error}"));
    let json: Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
    // The format comes first: a newer file may hold anything else.
    match json["format"].as_u64() {
        Some(1..=FORMAT) => serde_json::from_value(json).map_err(unreadable),
        Some(newer) if newer > FORMAT => {
            Err(bad_input!("the model has the newer format {newer}, and this version reads up to {FORMAT}; update ntd"))
        }
        _ => Err(damaged(format!("`{METADATA}` gives no format version"))),
    }
}

fn check_arrays(arrays: &Arrays, sample_shape: &[usize]) -> Result<()> {
    let values = sample_shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
    if sample_shape.is_empty() || matches!(values, None | Some(0)) {
        return Err(bad_input!("no sample has the shape ({})", shape_text(sample_shape)));
    }
    if arrays.get(CORE).is_none_or(|core| core.ndim() < 2 || core.is_empty()) || !arrays.contains_key(OBJECTIVE) {
        return Err(bad_input!("it needs `{CORE}`, with a code for each sample, and `{OBJECTIVE}`"));
    }
    if arrays[OBJECTIVE].ndim() != 1 {
        return Err(bad_input!("`{OBJECTIVE}` is no vector"));
    }
    match arrays.iter().find(|(_, array)| array.iter().any(|value| !value.is_finite())) {
        Some((name, _)) => Err(bad_input!("`{name}` holds a value that is not finite")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::{Model, Params};

    #[test]
    fn codes_of_any_magnitude_keep_seven_digits_in_single_precision() {
        let samples = array![[1.234_567_89e-200, 0.0, 9.876_543_21e90, 0.1], [3.3e-201, 0.0, 1.1e89, 0.7]];
        let bytes = Model::fit(&Params::new("raw"), &samples).unwrap().to_bytes(Keeping::Compact);
        let kept = Model::restore(npz::from_bytes(&bytes).unwrap()).unwrap().training_features();
        assert_ne!(kept, samples);
        assert!(kept.iter().zip(&samples).all(|(kept, exact)| (kept - exact).abs() <= 6e-8 * exact), "{kept}");
    }

    #[test]
    fn the_cache_gives_cores_16_bits_only_where_that_keeps_four_digits_and_double_precision_was_not_asked_for() {
        let mut stream = crate::random::Stream::new(1, &[]);
        let even = ndarray::Array3::from_shape_simple_fn((200, 6, 6), || stream.uniform());
        let mut uneven = even.clone();
        uneven.index_axis_mut(Axis(0), 7).mapv_inplace(|value| 1e-3 * value);
        for (samples, precision, bytes_each) in [(&even, "single", 2), (&uneven, "single", 4), (&even, "double", 4)] {
            let model = Model::fit(&Params::new("l2").set("rank", 5).set("precision", precision), samples).unwrap();
            let [exact, compact] = [Keeping::Exact, Keeping::Compact].map(|keeping| model.to_bytes(keeping));
            assert_eq!(((exact.len() - compact.len()) as f64 / 5000.0).round(), f64::from(8 - bytes_each));
            let kept = Model::restore(npz::from_bytes(&compact).unwrap()).unwrap().training_features();
            for (kept, exact) in kept.outer_iter().zip(model.training_features().outer_iter()) {
                assert!((&kept - &exact).pow2().sum() <= 1e-8 * exact.pow2().sum());
            }
        }
    }
}
