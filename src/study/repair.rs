//! Restoring a user's damaged picture, on its own scale. `ntd repair` and Python's `repair` both come here.

use ndarray::Array3;

use super::plan::memory;
use super::run::restore::restore;
use crate::data::Filter;
use crate::data::picture::scale::Scale;
use crate::data::picture::stored::StoredPicture;
use crate::error::{Result, bad_input, suggest};
use crate::model::kinds;
use crate::model::restore::{Progress, Repaired};
use crate::settings::Settings;
use crate::solve::stop::Ending;
use crate::spec::{Method, Recipe};
use crate::text::shape_text;

/// A model that restores one picture, with checked settings.
pub struct Repairer(Recipe);

/// What is known beside the restored values.
pub struct Findings {
    pub outliers: Option<Array3<f64>>,
    pub warnings: Vec<String>,
}

impl Repairer {
    /// `settings` are those of `[model.X]`.
    pub fn new(kind: &str, settings: &Settings) -> Result<Self> {
        let Some(kind) = kinds::names().find(|known| known.eq_ignore_ascii_case(kind.trim())) else {
            return Err(match serde_json::from_value::<Filter>(kind.into()) {
                Ok(_) => bad_input!("`{kind}` is a filter; take the model `raw`, and set `filter={kind}`"),
                Err(_) => bad_input!("unknown model `{kind}`; {}", suggest(kind, kinds::restorers())),
            });
        };
        let recipe = Recipe::new(kind, settings, ".".as_ref())?;
        recipe.check_restores().map(|()| Self(recipe))
    }

    /// Refuses a picture of this shape if it is past the model's limit, or would not fit into memory.
    pub fn check(&self, shape: [usize; 3]) -> Result<()> {
        self.0.check_picture(shape)?;
        let values = shape.iter().product();
        let (needed, free) =
            (8.0 * (4.0 * values as f64 + self.0.method.cost(1, 0, values).numbers), memory::available());
        if needed > free as f64 {
            let (shape, needed, free) = (shape_text(&shape), needed / 1e9, free as f64 / 1e9);
            return Err(bad_input!(
                "{shape} needs about {needed:.1} GB of memory, and {free:.1} GB are free; crop the picture"
            ));
        }
        Ok(())
    }

    /// Replaces the values of `picture`. One that the model leaves as it is keeps its very bits.
    pub fn repair(&self, picture: &mut StoredPicture, scale: Scale, seed: u64, progress: Progress) -> Result<Findings> {
        let given = scale.shares(picture.values.view());
        let Repaired { picture: restored, outliers, mut summary } = restore(&self.0, given.view(), seed, progress)?;
        scale.take_in(&mut picture.values, &restored);
        if summary.ending == Ending::Capped {
            let has_cap =
                matches!(&self.0.method, Method::BuiltIn(model) if model.settings().contains_key("max_iterations"));
            let remedy = if has_cap { "; raise `max_iterations`" } else { "" };
            summary.warnings.push(format!("it reached its last iteration before it converged{remedy}"));
        }
        Ok(Findings { outliers, warnings: summary.warnings })
    }
}
