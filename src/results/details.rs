//! `timings.csv`, and the files that `[record]` asks for. A row is the fields of its subject, and then its own.

use std::hash::Hash;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::csv_text;
use crate::error::Result;

pub trait Detail: Serialize + DeserializeOwned {
    const FILE: &str;
    /// What a series of rows is about.
    type Subject: Clone + Eq + Hash + Serialize + DeserializeOwned;
}

/// A file's rows, by their subject.
pub type Details<T> = Vec<(<T as Detail>::Subject, Vec<T>)>;

/// Nothing if the file was not recorded.
pub fn read<T: Detail>(folder: &Path) -> Result<Details<T>> {
    let (path, mut details) = (folder.join(T::FILE), Details::<T>::new());
    if !path.exists() {
        return Ok(details);
    }
    for row in
        csv_text::read(&path, |header, row| Ok((row.deserialize(Some(header))?, row.deserialize(Some(header))?)))?
    {
        let (subject, row) = row?;
        match details.last_mut() {
            Some((last, rows)) if *last == subject => rows.push(row),
            _ => details.push((subject, vec![row])),
        }
    }
    Ok(details)
}

pub fn to_csv<T: Detail>(details: &Details<T>) -> String {
    let rows = details.iter().flat_map(|(subject, rows)| rows.iter().map(move |row| (subject, row)));
    let (header, rows) = csv_text::fields(rows);
    csv_text::table(header, rows)
}

/// One fitted model.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fit {
    pub dataset: String,
    pub noise: String,
    pub model: String,
    pub seed: u64,
}

/// What was timed. A name is empty where the time is that of many runs.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timed {
    pub dataset: String,
    pub noise: String,
    pub model: String,
    pub classifier: String,
    pub seed: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub stage: Stage,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Load,
    Corrupt,
    Fit,
    Encode,
    Classify,
}

impl Detail for Timing {
    const FILE: &str = "timings.csv";
    type Subject = Timed;
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub iteration: usize,
    pub objective: f64,
    /// The objective of the step that the solver proposed, where it may drop a worse one.
    pub proposed: Option<f64>,
}

impl Detail for Step {
    const FILE: &str = "objective.csv";
    type Subject = Fit;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Elapsed {
    pub iteration: usize,
    /// Since the fit began.
    pub seconds: f64,
}

impl Detail for Elapsed {
    const FILE: &str = "iteration-times.csv";
    type Subject = Fit;
}

/// A test image's features, in the plane.
#[derive(Clone, Serialize, Deserialize)]
pub struct Embedded {
    pub class: String,
    pub x: f64,
    pub y: f64,
}

impl Detail for Embedded {
    const FILE: &str = "embedding.csv";
    type Subject = Fit;
}

/// Some training images: `clean`, `corrupted`, or a model's: `reconstructed`, and the chances of `outliers`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    pub dataset: String,
    pub noise: String,
    pub view: String,
    pub model: String,
}

#[derive(Serialize, Deserialize)]
pub struct Picture {
    pub image: usize,
    pub height: u32,
    pub width: u32,
    /// Grey levels, row by row, with spaces between them.
    pub pixels: String,
}

impl Detail for Picture {
    const FILE: &str = "images.csv";
    type Subject = View;
}

/// One bin of the law of outliers that a model has learned.
#[derive(Serialize, Deserialize)]
pub struct Bin {
    pub value: f64,
    pub chance: f64,
}

impl Detail for Bin {
    const FILE: &str = "outlier-law.csv";
    type Subject = Fit;
}
