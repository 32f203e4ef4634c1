//! What `restore` records of each picture: its scores in `pictures.csv`, and PNG files in `pictures/`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::details::{Detail, Fit};
use crate::score::reconstruct::Likeness;

pub const FOLDER: &str = "pictures";
/// So many pictures of a dataset get PNG files, from its first on.
pub const SHOWN: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Scored {
    pub picture: String,
    pub channels: usize,
    pub psnr: f64,
    pub ssim: f64,
    pub rre: f64,
    pub sam: f64,
    /// With its holes black.
    pub corrupted_psnr: f64,
}

impl Detail for Scored {
    const FILE: &str = "pictures.csv";
    type Subject = Fit;
}

impl Scored {
    pub fn score(&self, metric: &str) -> Option<f64> {
        let Self { psnr, ssim, rre, sam, .. } = *self;
        Likeness { psnr, ssim, rre, sam }
            .scores()
            .into_iter()
            .find(|(own, _)| own.name == metric)
            .map(|(_, score)| score)
    }
}

/// What a PNG shows of a picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Clean,
    Corrupted,
    Restored,
    Outliers,
}

impl Version {
    pub const ALL: [Self; 4] = [Self::Clean, Self::Corrupted, Self::Restored, Self::Outliers];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Corrupted => "corrupted",
            Self::Restored => "restored",
            Self::Outliers => "outliers",
        }
    }

    /// As in `pictures/kodak/sp-30/01-png/restored-tctv.png`, in the `folder` of a spec's results.
    pub fn path(self, folder: &Path, fit: &Fit, picture: &str) -> PathBuf {
        let file = match self {
            Self::Clean | Self::Corrupted => self.name().to_owned(),
            Self::Restored | Self::Outliers => format!("{}-{}", self.name(), fit.model),
        };
        let parts = [file_name(&fit.dataset), file_name(&fit.noise), folder_name(picture), file_name(&file) + ".png"];
        parts.into_iter().fold(folder.join(FOLDER), |path, part| path.join(part))
    }
}

/// That of a picture's files. A folder that is named like an image would mislead, so `01.png` has `01-png`.
pub fn folder_name(picture: &str) -> String {
    let (stem, ending) = picture.rsplit_once('.').unwrap_or((picture, ""));
    format!("{}-{}", file_name(stem), file_name(ending).replace('-', "%2D"))
}

/// `name` as one part of a path on any system. Different names stay different.
fn file_name(name: &str) -> String {
    let is_plain =
        |at: usize, letter: char| letter.is_alphanumeric() || "-_+=,[] ".contains(letter) || letter == '.' && at > 0;
    let spelled = |(at, letter): (usize, char)| match is_plain(at, letter) {
        true => letter.to_string(),
        false => letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    };
    name.char_indices().map(spelled).collect()
}
