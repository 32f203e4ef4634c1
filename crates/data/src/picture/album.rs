//! The pictures of a dataset, for `task = "restore"`.

use std::path::Path;

use itertools::Itertools;
use ndarray::{Array3, s};

use super::scale::Scale;
use crate::error::{Result, refusal};
use crate::limits;
use crate::load::Load;
use crate::read::whole;
use crate::text::{counted, shape_text};

pub struct Album {
    pub pictures: Vec<Picture>,
    /// What a user should know, such as skipped files.
    pub notes: Vec<String>,
    /// What preparing them came to: the crop, and the value of white.
    pub chosen: String,
}

pub struct Picture {
    /// Its file's, within the dataset's folder.
    pub name: String,
    /// Height × width × channels in standard layout; 0 for black, 1 for white, NaN where missing.
    pub values: Array3<f64>,
}

/// The name, height, width and channels of each picture at `path`, from the files' headers.
pub fn shapes(path: &Path, load: &Load) -> Result<Vec<(String, [usize; 3])>> {
    let shape = |(file, name): (std::path::PathBuf, String)| {
        let [height, width, channels] = whole::shape(&file, load)?;
        let [rows, columns] = load.window([height, width]).map_err(|cause| refusal(&file, cause))?;
        Ok((name, [rows.len(), columns.len(), channels]))
    };
    let shapes: Vec<_> = whole::files(path, load)?.0.into_iter().map(shape).collect::<Result<_>>()?;
    let values: usize = shapes.iter().map(|(_, shape)| shape.iter().product::<usize>()).sum();
    limits::values(&[values]).map_err(|cause| refusal(path, format!("{cause}, by `exclude` or `crop`")))?;
    Ok(shapes)
}

impl Album {
    pub fn read(path: &Path, load: &Load) -> Result<Self> {
        shapes(path, load)?;
        let (files, mut notes) = whole::files(path, load)?;
        let (mut pictures, mut scales) = (Vec::new(), Vec::new());
        for (file, name) in files {
            let stored = whole::read(&file, load)?;
            let blame = |cause| refusal(&file, cause);
            let (scale, [height, width, _]) = (Scale::of(&stored, load).map_err(blame)?, stored.shape());
            let [rows, columns] = load.window([height, width]).map_err(blame)?;
            let values = scale.shares(stored.values.slice(s![rows, columns, ..]));
            if values.iter().all(|value| value.is_nan()) {
                return Err(refusal(&file, "every entry of its crop is missing; widen `crop`"));
            }
            notes.extend(stored.axes.note().map(|note| format!("{name}: {note}")));
            pictures.push(Picture { name, values });
            scales.push(scale.to_string());
        }
        Ok(Self { pictures, notes, chosen: load.cropping().into_iter().chain(scales.into_iter().unique()).join("; ") })
    }
}

/// As in `24 pictures of 512x768x3 or 768x512x3`.
impl std::fmt::Display for Album {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shapes = self.pictures.iter().map(|picture| shape_text(picture.values.shape())).unique().collect_vec();
        let shapes = if shapes.len() > 2 { "several sizes".to_owned() } else { shapes.join(" or ") };
        write!(out, "{} of {shapes}", counted(self.pictures.len(), "picture", "pictures"))
    }
}
