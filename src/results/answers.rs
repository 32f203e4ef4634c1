//! `answers.csv`: which test images each run of `classify` got right.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::csv_text;
use crate::error::Result;
pub use crate::score::answers::Answer;
use crate::score::answers::Marks;

pub const FILE: &str = "answers.csv";
/// No dataset has more images than fit in so many bytes.
const MOST_BYTES: u64 = 1 << 26;

/// One run's answers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Packed", into = "Packed")]
pub struct Answers {
    stored: Packed,
    pub marks: Marks,
}

/// The columns of [`Answers`].
#[derive(Clone, Serialize, Deserialize)]
struct Packed {
    /// The bits, through zlib and Base64.
    answers: String,
    /// Such as `12=3 40=7`.
    originals: String,
}

/// The run that a row is about.
#[derive(Serialize, Deserialize)]
struct Inputs<'a> {
    inputs: &'a str,
}

impl Answers {
    /// `answers` ascend by their image.
    pub fn new(answers: &[Answer]) -> Self {
        let marks = Marks::new(answers);
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        let packed = encoder.write_all(&marks.bits).and_then(|()| encoder.finish()).expect("memory takes it");
        let stored = Packed {
            answers: BASE64_STANDARD.encode(packed),
            originals: marks.originals.iter().map(|(copy, original)| format!("{copy}={original}")).join(" "),
        };
        Self { stored, marks }
    }
}

impl From<Answers> for Packed {
    fn from(answers: Answers) -> Self {
        answers.stored
    }
}

impl TryFrom<Packed> for Answers {
    type Error = std::io::Error;

    fn try_from(stored: Packed) -> std::io::Result<Self> {
        let (packed, mut bits) = (BASE64_STANDARD.decode(&stored.answers).map_err(std::io::Error::other)?, Vec::new());
        flate2::read::ZlibDecoder::new(&packed[..]).take(MOST_BYTES).read_to_end(&mut bits)?;
        let pair = |text: &str| {
            let (copy, original) = text.split_once('=')?;
            Some((copy.parse().ok()?, original.parse().ok()?)).filter(|(copy, original)| original < copy)
        };
        let originals = stored.originals.split_whitespace().map(pair).collect::<Option<Vec<(usize, usize)>>>();
        let originals = originals.filter(|all| all.is_sorted_by(|one, next| one.0 < next.0));
        let originals =
            originals.ok_or_else(|| std::io::Error::other("`originals` must have ascending pairs such as 12=3"))?;
        Ok(Self { stored, marks: Marks { bits, originals } })
    }
}

/// The rows in `folder`, each with its run's `inputs`, and each of which may be damaged on its own.
pub fn read(folder: &Path) -> Vec<Result<(String, Arc<Answers>)>> {
    let path = folder.join(FILE);
    let row = |header: &csv::StringRecord, record: &csv::StringRecord| {
        let Inputs { inputs } = record.deserialize(Some(header))?;
        Ok((inputs.to_owned(), Arc::new(record.deserialize(Some(header))?)))
    };
    if path.exists() { csv_text::read(&path, row).unwrap_or_else(|error| vec![Err(error)]) } else { Vec::new() }
}

/// The file of these runs' `inputs` and answers; `None` if there are none.
pub fn to_csv<'a>(runs: impl IntoIterator<Item = (&'a str, &'a Answers)>) -> Option<String> {
    let rows = runs.into_iter().unique_by(|(inputs, _)| *inputs);
    let (header, rows) = csv_text::fields(rows.map(|(inputs, answers)| (Inputs { inputs }, &answers.stored)));
    (!rows.is_empty()).then(|| csv_text::table(header, rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(answers: &str, originals: &str) -> std::io::Result<Answers> {
        Packed { answers: answers.into(), originals: originals.into() }.try_into()
    }

    /// The text is Python's `base64.b64encode(zlib.compress(bytes([0b00111000, 0b00110000])))`.
    #[test]
    fn answers_read_back_as_they_were_given_and_as_the_format_says() {
        let given = [(1, 1, true), (2, 2, false), (5, 1, true)];
        let given = given.map(|(image, original, right)| Answer { image, original, right });
        let written = Answers::new(&given).stored;
        for answers in [stored(&written.answers, &written.originals), stored("eJyzMAAAAKIAaQ==", "5=1")] {
            let answers = answers.unwrap().marks;
            assert_eq!((answers.iter().collect_vec(), answers.accuracy()), (given.to_vec(), 2.0 / 3.0));
        }
        for (answers, originals) in [
            ("no base", ""),
            ("AAAA", ""),
            (&written.answers, "1=5"),
            (&written.answers, "5"),
            (&written.answers, "5=1 2=1"),
        ] {
            assert!(stored(answers, originals).is_err(), "{answers} {originals}");
        }
    }
}
