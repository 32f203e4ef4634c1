//! Images as a model is to see them: filtered, with their holes filled if it takes no mask, and scaled.

use std::cell::{Cell, OnceCell};

use ndarray::{Array2, ArrayD, ArrayViewD, CowArray, IxDyn};

use crate::data::Normalize;
use crate::model::holes::{entry_means, fill, has_holes};
use crate::model::kind::Ability;
use crate::spec::Recipe;

pub struct Preprocessing<'a> {
    recipe: &'a Recipe,
    train: ArrayViewD<'a, f64>,
    mean: OnceCell<ArrayD<f64>>,
    filled: Cell<bool>,
}

impl<'a> Preprocessing<'a> {
    pub fn new(recipe: &'a Recipe, train: ArrayViewD<'a, f64>) -> Self {
        Self { recipe, train, mean: OnceCell::new(), filled: Cell::new(false) }
    }

    pub fn apply<'i>(&self, images: &'i ArrayD<f64>) -> CowArray<'i, f64, IxDyn> {
        self.recipe.treatment.normalize.apply(self.whole(images))
    }

    /// Brings the reconstructions of `images`, a row for each, back to the scale of these.
    pub fn undo(&self, images: &ArrayD<f64>, mut rebuilt: Array2<f64>) -> Array2<f64> {
        if self.recipe.treatment.normalize != Normalize::None {
            self.recipe.treatment.normalize.undo(self.whole(images).view(), &mut rebuilt);
        }
        rebuilt
    }

    /// Whether a missing entry of any image so far has got the training mean.
    pub fn has_filled(&self) -> bool {
        self.filled.get()
    }

    fn whole<'i>(&self, images: &'i ArrayD<f64>) -> CowArray<'i, f64, IxDyn> {
        let mut images = self.recipe.treatment.filter.apply(images.view().into());
        if has_holes(&images.view()) && !self.recipe.method.can(Ability::Mask) {
            fill(images.view_mut(), self.mean.get_or_init(|| entry_means(&self.train)));
            self.filled.set(true);
        }
        images
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_hole_gets_its_pixels_training_mean_and_unit_length_is_undone() {
        let settings = serde_json::json!({ "normalize": "unit" });
        let recipe = Recipe::new("raw", settings.as_object().unwrap(), ".".as_ref()).unwrap();
        let train = array![[[2.0, f64::NAN, f64::NAN]], [[4.0, 6.0, f64::NAN]]].into_dyn();
        let preparation = Preprocessing::new(&recipe, train.view());
        let test = array![[[f64::NAN, 0.0, f64::NAN]]].into_dyn();
        assert!(!preparation.has_filled());
        assert_eq!(preparation.apply(&test), array![[[0.6, 0.0, 0.8]]].into_dyn());
        assert!(preparation.has_filled());
        assert_eq!(preparation.undo(&test, array![[1.0, 0.0, 2.0]]), array![[5.0, 0.0, 10.0]]);
    }
}
