//! The clean picture, against which a repair is measured.

use std::path::Path;

use ndarray::Array3;

use super::scale::Scale;
use super::stored::StoredPicture;
use crate::error::{Result, refusal};
use crate::load::Load;
use crate::read::whole;
use crate::score::reconstruct::Likeness;
use crate::text::shape_text;

/// The clean picture, with white at 1.
pub struct Truth {
    shares: Array3<f64>,
    /// What brings the damaged picture to the same scale.
    scale: Scale,
}

impl Truth {
    /// Its own white is the peak of PSNR. If that is far from the picture's `scale`, as 1 is from 255, each keeps its own.
    pub fn read(path: &Path, picture: &StoredPicture, scale: Scale, load: &Load) -> Result<Self> {
        let clean = whole::read(path, &Load::default())?;
        if clean.shape() != picture.shape() {
            let (own, other) = (shape_text(&clean.shape()), shape_text(&picture.shape()));
            return Err(refusal(
                path,
                format!("it is {own}, but the picture is {other}; give the same picture, clean"),
            ));
        }
        let own = Scale::of(&clean, load).map_err(|cause| refusal(path, cause))?;
        let is_other_unit = clean.depth.width != picture.depth.width || clean.depth.kind != picture.depth.kind;
        let is_far = !(1.0 / 16.0..16.0).contains(&((own.white - own.black) / (scale.white - scale.black)));
        Ok(Self { shares: own.shares(clean.values.view()), scale: if is_other_unit && is_far { scale } else { own } })
    }

    /// A hole counts as black.
    pub fn compare(&self, picture: &StoredPicture) -> Likeness {
        let shares =
            self.scale.shares(picture.values.view()).mapv_into(|share| if share.is_nan() { 0.0 } else { share });
        Likeness::new(self.shares.view(), shares.view())
    }
}
