//! A fitted model.

use std::path::Path;

use ndarray::{Array, Array2, ArrayBase, ArrayD, ArrayView2, ArrayViewD, Data, Dimension};
use serde_json::Value;

use super::file::{self, CORE, Keeping, Metadata, OBJECTIVE, RESERVED, damaged};
use super::holes::encode_apart;
use super::kind::{Ability, Arrays, Encoded, Encoding, Fitted, Kind, Summary};
use super::samples::{check_holes, check_samples, check_signs, require_finite};
use super::{kinds, migrate};
use crate::arrays::npz;
use crate::error::{Error, Result, bad_input, refusal};
use crate::settings::{self, Settings};
use crate::solve::stop::Ending;
use crate::tensor::dense::rows;
use crate::text::shape_text;

/// A fitted model.
///
/// Samples lie along the first axis of every array, and hold finite values. The nonnegative models take no negative one.
/// For the nonnegative Tucker models, `mixture` and every NMF but `gnmf`, NaN marks a missing entry.
/// [`transform`](crate::Transformer::transform) gives the features of new samples.
pub struct Model {
    metadata: Metadata,
    fitted: Box<dyn Fitted>,
    /// What the model's file holds: what was learned, `core` and `objective`.
    arrays: Arrays,
    abilities: &'static [Ability],
    encoding: Encoding,
}

/// What is wanted of each sample.
#[derive(Clone, Copy)]
pub enum Wanted {
    Features,
    Reconstruction,
    Outliers,
}

impl Model {
    pub(super) fn new(
        metadata: Metadata,
        kind: &dyn Kind,
        encoding: Encoding,
        fitted: Box<dyn Fitted>,
        codes: Array2<f64>,
        summary: &Summary,
    ) -> Result<Self> {
        let mut arrays = fitted.arrays();
        let shape = [&[codes.nrows()], &summary.rank[..]].concat();
        arrays.insert(CORE.to_owned(), reshaped(codes, &shape));
        arrays.insert(OBJECTIVE.to_owned(), Array::from_vec(summary.objective.clone()).into_dyn());
        arrays.values().try_for_each(require_finite)?;
        Ok(Self { metadata, fitted, arrays, abilities: kind.abilities(), encoding })
    }

    /// Writes the model as a `.npz` file, which `numpy.load` and `ntd transform` open. An earlier
    /// file is replaced in one step, and stays whole if writing fails.
    ///
    /// ```
    /// # use robust_ntd_core::{Model, Params, Transformer, ndarray::Array2};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("model.npz");
    /// let samples = Array2::from_shape_fn((10, 6), |(i, j)| ((i * j) % 5) as f64);
    /// let model = Model::fit(&Params::new("kl-nmf").set("rank", 2), &samples)?;
    /// model.save(&path)?;
    /// assert_eq!(Model::load(&path)?.transform(&samples)?, model.transform(&samples)?);
    /// # Ok::<(), robust_ntd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::atomic::write(path.as_ref(), &self.to_bytes(Keeping::Exact))
    }

    /// Reads a model that [`Model::save`] or `ntd fit` wrote.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or has a newer format than this version knows.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::restore(npz::read(path.as_ref())?).map_err(|cause| refusal(path.as_ref(), cause))
    }

    /// The model's file.
    #[doc(hidden)]
    pub fn to_bytes(&self, keeping: Keeping) -> Vec<u8> {
        file::to_bytes(&self.metadata, &self.arrays, keeping)
    }

    /// The model whose file holds `arrays`, or the cause why there is none.
    #[doc(hidden)]
    pub fn restore(mut arrays: Arrays) -> Result<Self> {
        let metadata = file::unpack(&mut arrays)?;
        let build = |settings: &Settings| {
            kinds::build_with_common(&metadata.kind, settings).map_err(|error| {
                bad_input!("{error}\nit was written by {}: use that version, or fit it again", metadata.program)
            })
        };
        let (kind, common) = build(&metadata.settings)?;
        let known = kind.settings().into_iter().chain(settings::resolved(&common)).collect();
        let (kind, common) = build(&migrate::completed(&metadata.settings, &known))?;
        let learned = arrays.iter().filter(|(name, _)| !RESERVED.contains(&name.as_str()));
        let learned = learned.map(|(name, array)| (name.clone(), array.clone())).collect();
        let fitted = kind.restore(learned, &metadata.sample_shape).map_err(damaged)?;
        let stored = &arrays[CORE].shape()[1..];
        if let Some(wanted) = fitted.code_shape().filter(|wanted| wanted != stored) {
            let (stored, wanted) = (shape_text(stored), shape_text(&wanted));
            return Err(damaged(format!("`{CORE}` holds codes of shape {stored}, but the model's are {wanted}")));
        }
        Ok(Self { metadata, fitted, arrays, abilities: kind.abilities(), encoding: common.encoding })
    }

    /// Whether fitting has learned anything beside the codes.
    #[doc(hidden)]
    pub fn has_learned(&self) -> bool {
        self.arrays.keys().any(|name| !RESERVED.contains(&name.as_str()))
    }

    /// The codes that fitting gave the training samples, a row for each.
    #[doc(hidden)]
    pub fn training_codes(&self) -> Array2<f64> {
        rows(self.core()).into_owned()
    }

    #[doc(hidden)]
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The features that fitting gave the training samples, a row for each.
    pub fn training_features(&self) -> Array2<f64> {
        self.fitted.features(self.training_codes())
    }

    /// The model's approximation of each of `samples`, in their shape.
    ///
    /// ```
    /// # use robust_ntd_core::{Model, Params, ndarray::{Array2, array}};
    /// let ramps = Array2::from_shape_fn((10, 5), |(i, j)| ((1 + i) * (1 + j)) as f64);
    /// let model = Model::fit(&Params::new("manhattan-nmf").set("rank", 1), &ramps)?;
    /// let repaired = model.reconstruct(&array![[2.0, 0.0, 6.0, 8.0, 10.0]])?;
    /// assert!((repaired[[0, 1]] - 4.0).abs() < 0.1);
    /// # Ok::<(), robust_ntd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the model is an embedding with no way back, or the samples are unlike the training ones.
    pub fn reconstruct<S: Data<Elem = f64>, D: Dimension>(&self, samples: &ArrayBase<S, D>) -> Result<Array<f64, D>> {
        let (rebuilt, _) = self.apply_whole(samples.view().into_dyn(), Wanted::Reconstruction)?;
        Ok(rebuilt.into_dimensionality().expect("the shape is that of the samples"))
    }

    /// Each entry's chance of being an outlier, in the shape of `samples`. It is 0 for a missing entry.
    ///
    /// # Errors
    /// If the model does not learn its noise, as `mixture` does, or the samples are unlike the training ones.
    pub fn outliers<S: Data<Elem = f64>, D: Dimension>(&self, samples: &ArrayBase<S, D>) -> Result<Array<f64, D>> {
        let (chances, _) = self.apply_whole(samples.view().into_dyn(), Wanted::Outliers)?;
        Ok(chances.into_dimensionality().expect("the shape is that of the samples"))
    }

    fn chances(&self, samples: ArrayViewD<f64>) -> Result<Array2<f64>> {
        let chances = self.fitted.outliers(samples.as_standard_layout().view());
        let chances = chances.ok_or_else(|| self.cannot_tell_outliers())?;
        require_finite(&chances).map(|()| chances)
    }

    /// See [`Fitted::outlier_law`].
    #[doc(hidden)]
    pub fn outlier_law(&self) -> Vec<(f64, f64)> {
        self.fitted.outlier_law()
    }

    /// The name that was given to [`Params::new`].
    pub fn kind(&self) -> &str {
        &self.metadata.kind
    }

    /// The training samples' codes, along the first axis: Tucker cores, NMF coefficients or points of an embedding.
    pub fn core(&self) -> ArrayViewD<'_, f64> {
        self.arrays[CORE].view()
    }

    /// The rank of each mode of a Tucker model, or else the shape of a code.
    pub fn rank(&self) -> Vec<usize> {
        self.fitted.rank().unwrap_or_else(|| self.core().shape()[1..].to_vec())
    }

    /// The model's own objective after each iteration; empty for a method in closed form.
    pub fn objective(&self) -> &[f64] {
        self.arrays[OBJECTIVE].as_slice().expect("a vector is contiguous")
    }

    /// Whether the fit met its stop rule before its cap on iterations. `None` for a method in closed form or of a
    /// fixed length, and for a file of format 1.
    pub fn converged(&self) -> Option<bool> {
        (self.metadata.ending != Ending::Fixed).then_some(self.metadata.ending == Ending::Converged)
    }

    /// An array that the model has learned, by its name in the model's file. A Tucker model has
    /// `factor_0`, `factor_1` and so on, and NMF has its basis as `factor_0`.
    pub fn array(&self, name: &str) -> Option<ArrayViewD<'_, f64>> {
        self.arrays.get(name).map(ArrayD::view)
    }

    /// What came up in fitting that the user should know.
    pub fn warnings(&self) -> &[String] {
        &self.metadata.warnings
    }

    #[doc(hidden)]
    pub fn sample_shape(&self) -> &[usize] {
        &self.metadata.sample_shape
    }

    /// How images became samples. `None` if the samples came as an array.
    #[doc(hidden)]
    pub fn preparation(&self) -> Option<&Value> {
        self.metadata.preparation.as_ref()
    }

    #[doc(hidden)]
    pub fn set_preparation(&mut self, preparation: Option<Value>) {
        self.metadata.preparation = preparation;
    }

    #[doc(hidden)]
    pub fn set_came_as_rows(&mut self, rows: bool) {
        self.metadata.came_as_rows = Some(rows);
    }

    /// The flattened samples that `codes` stand for.
    #[doc(hidden)]
    pub fn decode(&self, codes: ArrayView2<f64>) -> Result<Array2<f64>> {
        let rebuilt = self.fitted.reconstruct(codes).ok_or_else(|| self.cannot_reconstruct())?;
        require_finite(&rebuilt).map(|()| rebuilt)
    }

    /// The flattened samples that `features` stand for.
    #[doc(hidden)]
    pub fn decode_features(&self, features: ArrayView2<f64>) -> Result<Array2<f64>> {
        let (given, wanted) = (features.ncols(), self.core().shape()[1..].iter().product::<usize>());
        if given != wanted {
            return Err(Error::Input(format!("each row has {given} features, but the model gives {wanted}")));
        }
        let rebuilt = self.fitted.reconstruct_features(features).ok_or_else(|| self.cannot_reconstruct())?;
        require_finite(&rebuilt).map(|()| rebuilt)
    }

    #[doc(hidden)]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Refuses what this kind of model cannot give.
    #[doc(hidden)]
    pub fn check_gives(&self, wanted: Wanted) -> Result<()> {
        let lacks = |ability| !self.abilities.contains(&ability);
        match wanted {
            Wanted::Reconstruction if lacks(Ability::Reconstruct) => Err(self.cannot_reconstruct()),
            Wanted::Outliers if lacks(Ability::Outliers) => Err(self.cannot_tell_outliers()),
            Wanted::Features | Wanted::Reconstruction | Wanted::Outliers => Ok(()),
        }
    }

    fn cannot_tell_outliers(&self) -> Error {
        Error::Input(format!("`{}` does not tell outliers from other entries; fit `mixture`", self.kind()))
    }

    fn cannot_reconstruct(&self) -> Error {
        Error::Input(format!("`{}` cannot reconstruct samples; fit a Tucker or NMF model", self.kind()))
    }

    /// Refuses `samples` that the model cannot take.
    fn check_new(&self, samples: &ArrayViewD<f64>) -> Result<()> {
        if samples.shape().get(1..) != Some(self.sample_shape()) {
            let (given, wanted) = (shape_text(samples.shape()), shape_text(self.sample_shape()));
            return Err(Error::Input(format!(
                "the array is {given}, but the model takes Nx{wanted}: N samples, shaped as those it was fitted to"
            )));
        }
        check_samples(samples)?;
        check_signs(samples, self.kind(), self.abilities)?;
        check_holes(samples, self.kind(), self.abilities, 1)
    }

    /// The codes of `samples`, for [`Self::features_of`] and [`Self::decode`]. They must be in the unit of the fit, as a
    /// study's are.
    #[doc(hidden)]
    pub fn encode(&self, samples: ArrayViewD<f64>) -> Result<Encoded> {
        self.check_new(&samples)?;
        self.encode_checked(samples)
    }

    fn encode_checked(&self, samples: ArrayViewD<f64>) -> Result<Encoded> {
        let encode = |samples: ArrayViewD<f64>| self.fitted.encode(samples, self.metadata.seed, self.encoding);
        encode_apart(samples.as_standard_layout().view(), encode)
    }

    /// What is `wanted` of `samples`, along the first axis, and how their encoding ended.
    #[doc(hidden)]
    pub fn apply_whole(&self, samples: ArrayViewD<f64>, wanted: Wanted) -> Result<(ArrayD<f64>, Ending)> {
        self.check_gives(wanted)?;
        self.check_new(&samples)?;
        self.fitted.check(&samples)?;
        let (flat, ending) = match wanted {
            Wanted::Features => {
                let Encoded { codes, ending } = self.encode_checked(samples)?;
                return Ok((self.features_of(codes)?.into_dyn(), ending));
            }
            Wanted::Reconstruction => {
                let Encoded { codes, ending } = self.encode_checked(samples.view())?;
                (self.decode(codes.view())?, ending)
            }
            Wanted::Outliers => (self.chances(samples.view())?, Ending::Fixed),
        };
        Ok((flat.into_shape_clone(samples.shape()).expect("a row holds one sample"), ending))
    }

    #[doc(hidden)]
    pub fn features(&self, samples: ArrayViewD<f64>) -> Result<Array2<f64>> {
        Ok(self.apply_whole(samples, Wanted::Features)?.0.into_dimensionality().expect("features are a matrix"))
    }

    #[doc(hidden)]
    pub fn features_of(&self, codes: Array2<f64>) -> Result<Array2<f64>> {
        let features = self.fitted.features(codes);
        require_finite(&features)?;
        Ok(if features.is_standard_layout() { features } else { features.as_standard_layout().into_owned() })
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Metadata { kind, settings, sample_shape, .. } = &self.metadata;
        let mut fields = out.debug_struct("Model");
        fields
            .field("kind", kind)
            .field("settings", settings)
            .field("sample_shape", sample_shape)
            .finish_non_exhaustive()
    }
}

/// The rows of `matrix`, each in the shape of one sample or code.
fn reshaped(matrix: Array2<f64>, shape: &[usize]) -> ArrayD<f64> {
    matrix.into_shape_clone(shape).expect("a row holds one sample or code")
}
