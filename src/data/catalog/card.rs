//! A dataset's card: where to get it, how to check and read it, and its split and noise schedule.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use robust_ntd_data::dataset::Census;
use robust_ntd_data::limits::SAMPLES;
use robust_ntd_data::load::{Load, one_or_many};
use robust_ntd_data::scenario::{schedule::Schedule, split::Split};
use serde::Deserialize;

use crate::builtin::CARDS;
use crate::error::{Error, Result, bad_input, refusal};
use crate::settings::require;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Card {
    format: Option<u32>,
    pub description: String,
    pub credit: String,
    /// The file or folder in the store. Only `digits`, which is embedded, has none.
    pub file: Option<String>,
    /// One address, or several that are tried in turn.
    #[serde(deserialize_with = "one_or_many")]
    pub url: Vec<String>,
    /// Whether the download is a ZIP archive that unpacks to the folder `file`.
    pub archive: bool,
    /// The files of the folder `file`, where each is a download of its own, at an address followed by its name.
    pub parts: Vec<String>,
    /// Whether it is a few pictures to restore, and no set of samples. `ntd init` and `ntd data show` go by this.
    pub pictures: bool,
    /// Of the file, or of a folder's images.
    pub sha256: Option<String>,
    pub samples: Option<usize>,
    pub classes: Option<usize>,
    /// Where classes differ in size.
    class_sizes: Option<Vec<usize>>,
    pub schedule: Schedule,
    pub split: Split,
    pub load: Load,
    #[serde(skip)]
    pub is_built_in: bool,
}

/// The names of the built-in cards and of those in `folder`.
pub fn names(folder: &Path) -> BTreeSet<String> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let own = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
    own.filter(|name| !name.starts_with('.')).chain(CARDS.names().map(str::to_owned)).collect()
}

impl Card {
    /// The card of this name in any letter case, with its proper name. One in `folder` wins over a built-in one.
    pub fn find(name: &str, folder: &Path) -> Result<Option<(String, Self)>> {
        let mut names = names(folder);
        let Some(name) = names.take(name).or_else(|| names.into_iter().find(|n| n.eq_ignore_ascii_case(name))) else {
            return Ok(None);
        };
        let path = folder.join(format!("{name}.toml"));
        let text = match CARDS.find(&name) {
            Some((_, text)) if !path.exists() => text.to_owned(),
            _ => std::fs::read_to_string(&path).map_err(Error::io(&path))?,
        };
        let card = Self::parse(&name, &text).map_err(|cause| refusal(&path, cause))?;
        let is_built_in = CARDS.find(&name).is_some_and(|(_, own)| own == text);
        Ok(Some((name, Self { is_built_in, ..card })))
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let malformed = |error: toml::de::Error| Error::Input(error.to_string().trim_end().to_owned());
        // The version comes first: a newer card may hold keys that are unknown here.
        let format = text.parse::<toml::Table>().map_err(malformed)?.get("format").and_then(toml::Value::as_integer);
        if let Some(format) = format.filter(|&format| format > FORMAT.into()) {
            return Err(bad_input!("this card has format {format}, and ntd reads {FORMAT}; update ntd"));
        }
        let mut card: Self = toml::from_str(text).map_err(malformed)?;
        require(card.format != Some(0), "format", "1")?;
        let plain = |file: &str| matches!(Path::new(file).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
        require(
            card.file.as_deref().map_or(name == "digits", plain),
            "file",
            "the name of a file or folder in NTD_DATA",
        )?;
        require(card.parts.iter().all(|part| plain(part)), "parts", "the names of files, without a folder")?;
        require(card.parts.is_empty() || !card.archive, "parts", "left out for an archive")?;
        card.sha256 = card.sha256.map(|digest| digest.trim().to_lowercase());
        let is_digest = |text: &str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let checked = card.sha256.as_deref().map_or(card.url.is_empty(), is_digest);
        require(checked, "sha256", "64 hexadecimal digits, as `ntd data show PATH` prints them")?;
        let counts = [("samples", card.samples), ("classes", card.classes)].into_iter();
        let sizes = card.class_sizes.iter().flatten().map(|&size| ("class_sizes", Some(size)));
        for (key, count) in counts.chain(sizes) {
            require(count.is_none_or(|count| (1..=SAMPLES).contains(&count)), key, &format!("from 1 to {SAMPLES}"))?;
        }
        require(card.split.file.is_none(), "split.file", "given in the spec, and not on a card")?;
        card.load.check()?;
        Ok(card)
    }

    /// The census by the card's own word, for data that is not at hand.
    pub fn census(&self, load: &Load) -> Option<Census> {
        let class_sizes = self.class_sizes.clone().or_else(|| {
            let (samples, classes) = (self.samples?, self.classes?);
            samples.is_multiple_of(classes).then(|| vec![samples / classes; classes])
        })?;
        let class_names = (1..=class_sizes.len()).map(|number| number.to_string()).collect();
        Some(Census { class_sizes, class_names, image_shape: load.likely_shape(), ..Census::default() })
    }

    /// Compares what was read with the counts on the card.
    pub fn check_counts(&self, class_sizes: &[usize]) -> Result<()> {
        let found = [("samples", self.samples, class_sizes.iter().sum()), ("classes", self.classes, class_sizes.len())];
        for (key, stated, found) in found {
            if let Some(stated) = stated.filter(|&stated| stated != found) {
                return Err(bad_input!("has {found} {key}, but its card says {stated}; correct the card or the data"));
            }
        }
        match &self.class_sizes {
            Some(stated) if stated != class_sizes => {
                Err(bad_input!("has classes of {class_sizes:?} images, unlike its card; correct the card or the data"))
            }
            _ => Ok(()),
        }
    }
}
