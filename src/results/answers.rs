//! `answers.csv`: which test images each run of `classify` got right.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::csv_text;
use crate::error::Result;

pub const FILE: &str = "answers.csv";
/// An image has these two bits, and the first image has the highest two of a byte.
const TESTED: u8 = 0b10;
const RIGHT: u8 = 0b01;
/// No dataset has more images than fit in so many bytes.
const MOST_BYTES: u64 = 1 << 26;

/// One run's answers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Packed", into = "Packed")]
pub struct Answers {
    stored: Packed,
    /// Two bits for each image of the dataset, up to the last that is tested.
    bits: Vec<u8>,
    /// Each test image that equals an earlier image of the dataset, with the first such, ascending.
    originals: Vec<(usize, usize)>,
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

/// The answer to one test image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    /// Its position in the dataset.
    pub image: usize,
    /// That of the first image that equals it, which may be its own.
    pub original: usize,
    pub right: bool,
}

fn shift(image: usize) -> usize {
    6 - 2 * (image % 4)
}

impl Answers {
    /// `answers` ascend by their image.
    pub fn new(answers: &[Answer]) -> Self {
        let mut bits = vec![0; answers.last().map_or(0, |last| last.image / 4 + 1)];
        for answer in answers {
            bits[answer.image / 4] |= (TESTED | if answer.right { RIGHT } else { 0 }) << shift(answer.image);
        }
        let copies = answers.iter().filter(|answer| answer.original != answer.image);
        let originals = copies.map(|answer| (answer.image, answer.original)).collect_vec();
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        let packed = encoder.write_all(&bits).and_then(|()| encoder.finish()).expect("memory takes it");
        let stored = Packed {
            answers: BASE64_STANDARD.encode(packed),
            originals: originals.iter().map(|(copy, original)| format!("{copy}={original}")).join(" "),
        };
        Self { stored, bits, originals }
    }

    /// In the order of the dataset.
    pub fn iter(&self) -> impl Iterator<Item = Answer> {
        let mut originals = self.originals.iter().peekable();
        (0..self.span()).filter_map(move |image| {
            let bits = self.bits[image / 4] >> shift(image);
            let original = originals.next_if(|(copy, _)| *copy == image).map_or(image, |(_, original)| *original);
            (bits & TESTED != 0).then_some(Answer { image, original, right: bits & RIGHT != 0 })
        })
    }

    /// A number above every position.
    pub fn span(&self) -> usize {
        4 * self.bits.len()
    }

    /// How many images were tested.
    pub fn tested(&self) -> usize {
        self.count(TESTED)
    }

    pub fn accuracy(&self) -> f64 {
        self.count(RIGHT) as f64 / self.tested() as f64
    }

    fn count(&self, bit: u8) -> usize {
        self.bits.iter().map(|byte| (byte & (bit * 0b0101_0101)).count_ones() as usize).sum()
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
        let originals = stored.originals.split_whitespace().map(pair).collect::<Option<_>>();
        let originals = originals.ok_or_else(|| std::io::Error::other("`originals` must have pairs such as 12=3"))?;
        Ok(Self { stored, bits, originals })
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
            let answers = answers.unwrap();
            assert_eq!((answers.iter().collect_vec(), answers.accuracy()), (given.to_vec(), 2.0 / 3.0));
        }
        for (answers, originals) in [("no base", ""), ("AAAA", ""), (&written.answers, "1=5"), (&written.answers, "5")]
        {
            assert!(stored(answers, originals).is_err(), "{answers} {originals}");
        }
    }
}
