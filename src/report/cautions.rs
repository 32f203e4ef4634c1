//! What a spec's own settings oblige every table and verdict of it to say.

use crate::spec::Outline;
use crate::text::listed;

pub struct Caution {
    /// In a few words.
    pub label: &'static str,
    pub sentence: String,
}

const DIAGNOSIS: &str = "a diagnosis, and no evidence";
pub const DEPARTS: &str = "departs from the paper's spec";
/// More departures than this are counted, and only the study's page lists them.
pub const MOST_DEPARTURES: usize = 4;

/// Why the gap to a published table does not measure a reproduction, if it does not.
pub fn reservation(is_diagnosis: bool, departures: &[String]) -> Option<&'static str> {
    is_diagnosis.then_some(DIAGNOSIS).or((!departures.is_empty()).then_some(DEPARTS))
}

/// What is said of a run with these `departures`, in a sentence about `subject`.
pub fn departures(departures: &[String], subject: &str) -> Option<String> {
    match departures.len() {
        0 => None,
        1..=MOST_DEPARTURES => Some(format!("{subject} {DEPARTS}. {}", departures.join(" "))),
        count => Some(format!("{subject} {DEPARTS} in {count} ways, which are listed under the study's table.")),
    }
}

/// Those that bear on the scores of `models`.
pub fn cautions<'a>(spec: &Outline, models: impl IntoIterator<Item = &'a str>) -> Vec<Caution> {
    let diagnosis = spec.diagnosis.then(|| Caution {
        label: DIAGNOSIS,
        sentence: format!("This is {DIAGNOSIS}: its settings were chosen against the published values."),
    });
    let seeing =
        listed(models.into_iter().filter(|model| spec.fits_test_images(model)).map(|model| spec.proper_name(model)));
    let seeing = (!seeing.is_empty()).then(|| Caution {
        label: "test images joined the fit",
        sentence: format!(
            "The test images joined the fit of {seeing}, without their labels, so those scores say nothing of unseen images."
        ),
    });
    diagnosis.into_iter().chain(seeing).collect()
}
