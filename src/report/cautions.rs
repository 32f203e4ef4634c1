//! What a spec's own settings oblige every table and verdict of it to say.

use crate::spec::Outline;
use crate::text::listed;

pub struct Caution {
    /// In a few words.
    pub label: &'static str,
    pub sentence: String,
}

pub const DIAGNOSIS: &str = "a diagnosis, and no evidence";

/// Those that bear on the scores of `models`.
pub fn cautions<'a>(spec: &Outline, models: impl IntoIterator<Item = &'a str>) -> Vec<Caution> {
    let diagnosis = spec.diagnosis.then(|| Caution {
        label: DIAGNOSIS,
        sentence: format!("This is {DIAGNOSIS}: its settings were chosen against the published values."),
    });
    let seeing = listed(models.into_iter().filter(|model| spec.fits_test_images(model)).map(|model| spec.label(model)));
    let seeing = (!seeing.is_empty()).then(|| Caution {
        label: "test images joined the fit",
        sentence: format!(
            "The test images joined the fit of {seeing}, without their labels, so those scores say nothing of unseen images."
        ),
    });
    diagnosis.into_iter().chain(seeing).collect()
}
