//! A user's own extractor, behind a smaller trait than the built-in models implement.

use ndarray::{Array2, ArrayViewD};
use schemars::Schema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file::RESERVED;
use super::kind::{Arrays, Encoded, Encoding, Fit, Fitted, Kind, Summary};
use super::kinds;
use crate::error::{Error, Result};
use crate::settings::{self, Settings};

/// Your own feature extractor. The struct's fields are its settings, and `Default` gives their
/// defaults. After [`register`] it is a model like any other: in [`Params`](crate::Params), in
/// model files, and in the specs and commands of `cli::main`.
///
/// ```
/// use robust_ntd_core::ndarray::{Array2, ArrayViewD, Axis, array};
/// use robust_ntd_core::{Arrays, Error, Extractor, Model, Params, Result, Transformer};
///
/// /// A sample's distance from the mean training sample.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// struct Distance {}
///
/// impl Extractor for Distance {
///     const KIND: &str = "distance";
///     const VERSION: u32 = 1;
///
///     fn fit(&self, samples: ArrayViewD<f64>, _seed: u64) -> Result<Arrays> {
///         Ok(Arrays::from([("mean".into(), samples.mean_axis(Axis(0)).unwrap())]))
///     }
///
///     fn transform(&self, learned: &Arrays, samples: ArrayViewD<f64>) -> Result<Array2<f64>> {
///         let mean = learned.get("mean").ok_or(Error::Input("the model has no `mean`".into()))?;
///         let distance = |i| (&samples.index_axis(Axis(0), i) - mean).pow2().sum().sqrt();
///         Ok(Array2::from_shape_fn((samples.shape()[0], 1), |(i, _)| distance(i)))
///     }
/// }
///
/// robust_ntd_core::register::<Distance>()?;
/// let model = Model::fit(&Params::new("distance"), &array![[0.0, 0.0], [2.0, 2.0]])?;
/// assert_eq!(model.transform(&array![[4.0, 5.0]])?, array![[5.0]]);
/// assert!(robust_ntd_core::register::<Distance>().is_err());
/// # Ok::<(), Error>(())
/// ```
pub trait Extractor: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The model's name: lower-case letters, digits and `-`.
    const KIND: &'static str;
    /// Raise it whenever the results change, so that a study does not reuse cached ones.
    const VERSION: u32;

    /// Learns from at least one sample. The result must depend on nothing but the arguments.
    /// No array may be named `core`, `objective` or `metadata`.
    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Arrays>;

    /// A row of features for each sample. `learned` is what [`Self::fit`] gave, perhaps by way of a file.
    fn transform(&self, learned: &Arrays, samples: ArrayViewD<f64>) -> Result<Array2<f64>>;
}

/// Adds `E` to the models that this process knows.
///
/// # Errors
/// If its [`KIND`](Extractor::KIND) is taken, or is not of the form given there.
pub fn register<E: Extractor>() -> Result<()> {
    let is_plain = E::KIND.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if !is_plain || E::KIND.is_empty() || !kinds::is_free(E::KIND) {
        let message =
            format!("`{}` cannot name a model; take a new name of lower-case letters, digits and `-`", E::KIND);
        return Err(Error::Input(message));
    }
    kinds::add((E::KIND, "An extractor that this program has added.", |given| {
        Ok(Box::new(Added(settings::parse::<E>(given)?)))
    }));
    Ok(())
}

struct Added<E>(E);

struct Learned<E> {
    extractor: E,
    arrays: Arrays,
}

impl<E: Extractor> settings::Configured for Added<E> {
    fn settings(&self) -> Settings {
        settings::resolved(&self.0)
    }

    /// An extractor need not describe its settings.
    fn schema(&self) -> Schema {
        Schema::default()
    }
}

impl<E: Extractor> Kind for Added<E> {
    fn version(&self) -> u32 {
        E::VERSION
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let arrays = self.0.fit(samples.view(), seed)?;
        if let Some(name) = RESERVED.iter().find(|name| arrays.contains_key(**name)) {
            return Err(Error::Failed(format!("`{}` names an array `{name}`, which is reserved; rename it", E::KIND)));
        }
        let model = self.restore(arrays, &samples.shape()[1..])?;
        let codes = model.encode(samples, seed, Encoding::Alone)?.codes;
        Ok(Fit { model, summary: Summary { rank: vec![codes.ncols()], ..Summary::default() }, codes })
    }

    fn restore(&self, arrays: Arrays, _: &[usize]) -> Result<Box<dyn Fitted>> {
        Ok(Box::new(Learned { extractor: self.0.clone(), arrays }))
    }
}

impl<E: Extractor> Fitted for Learned<E> {
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        let count = samples.shape()[0];
        let features = self.extractor.transform(&self.arrays, samples)?;
        if features.nrows() != count || features.is_empty() {
            let (kind, (rows, columns)) = (E::KIND, features.dim());
            return Err(Error::Failed(format!("`{kind}` gave {rows}x{columns} features; it must give {count} rows")));
        }
        Ok(features.into())
    }

    fn arrays(&self) -> Arrays {
        self.arrays.clone()
    }
}
