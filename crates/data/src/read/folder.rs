//! A folder of image files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use image::ImageFormat;
use itertools::Itertools;
use ndarray::{ArrayD, Axis};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::list;
use super::picture::{self, Picture};
use super::stack::Stack;
use crate::classes::{self, Classes};
use crate::dataset::{Census, Unscaled, room_for};
use crate::error::{Error, Result, refusal};
use crate::load::{Load, Pick, resizing};
use crate::sides::{self, Side};
use crate::white::{self, Octaves};
use crate::{limits, sheet};

/// Levels of folders that are searched. Only a link to a folder above it goes deeper.
const DEPTH: usize = 16;

struct File {
    path: PathBuf,
    /// The path within the dataset's folder, separated by `/`.
    name: String,
}

/// The images of a folder, in natural order, and what was passed over.
pub struct ImageFolder {
    root: PathBuf,
    images: Vec<(File, ImageFormat)>,
    /// Names, by the reason for which they were skipped.
    skipped: BTreeMap<&'static str, Vec<String>>,
    /// The wildcards of `exclude` that nothing has matched.
    unmatched: Vec<glob::Pattern>,
}

/// Maps in parallel, and reports the first error in order, whichever thread met it.
fn each<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync + Send) -> Result<Vec<U>> {
    items.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}

/// A name as text. Bytes that are not UTF-8 are spelled out, so that different names stay different.
fn spelled(name: &OsStr) -> String {
    name.as_encoded_bytes()
        .utf8_chunks()
        .map(|part| format!("{}{}", part.valid(), part.invalid().escape_ascii()))
        .collect()
}

impl ImageFolder {
    pub fn scan(root: &Path, load: &Load) -> Result<Self> {
        let exclude = load.wildcards()?;
        let mut folder =
            Self { root: root.to_owned(), images: Vec::new(), skipped: BTreeMap::new(), unmatched: exclude.clone() };
        let mut files = folder.walk(&exclude)?;
        files.sort_by(|left, right| classes::natural(&left.name, &right.name));
        let formats = each(&files, |file| picture::format(&file.path))?;
        let lists = list::files(root, load);
        for (file, format) in files.into_iter().zip(formats) {
            match format {
                Some(format) => folder.images.push((file, format)),
                None if lists.contains(&file.path) => {}
                None => folder.skip("not an image", file.name),
            }
        }
        if load.pattern.is_none() {
            folder.skip_loose_images()?;
        }
        if folder.images.is_empty() {
            let notes: String = folder.notes().iter().map(|note| format!("; {note}")).collect();
            return Err(refusal(root, format!("holds no {} images{notes}", picture::FORMATS)));
        }
        limits::samples(folder.images.len()).map_err(|cause| refusal(root, cause))?;
        Ok(folder)
    }

    fn skip(&mut self, reason: &'static str, name: String) {
        self.skipped.entry(reason).or_default().push(name);
    }

    fn walk(&mut self, exclude: &[glob::Pattern]) -> Result<Vec<File>> {
        let any_case = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
        let (mut files, mut seen) = (Vec::new(), 0);
        let mut pending = vec![(self.root.clone(), String::new())];
        while let Some((folder, prefix)) = pending.pop() {
            if prefix.matches('/').count() > DEPTH {
                return Err(refusal(
                    &folder,
                    "folders nest too deeply; remove or `exclude` any link to a folder above",
                ));
            }
            for entry in std::fs::read_dir(&folder).map_err(Error::io(&folder))? {
                let entry = entry.map_err(Error::io(&folder))?;
                seen += 1;
                if seen > limits::FILES {
                    return Err(refusal(&self.root, format!("is past the limit of {} files", limits::FILES)));
                }
                let (path, own) = (entry.path(), spelled(&entry.file_name()));
                let name = format!("{prefix}{own}");
                let matches = |w: &glob::Pattern| w.matches_with(&own, any_case) || w.matches_with(&name, any_case);
                self.unmatched.retain(|wildcard| !matches(wildcard));
                if own.starts_with('.') {
                    self.skip("hidden", name);
                } else if own.ends_with(sheet::SUFFIX) {
                    self.skip("a contact sheet", name);
                } else if exclude.iter().any(matches) {
                    self.skip("excluded", name);
                } else if path.is_symlink() && !path.exists() {
                    if ImageFormat::from_path(&path).is_ok() {
                        return Err(refusal(&path, "this link leads nowhere; restore its image, or `exclude` it"));
                    }
                    self.skip("a broken link", name);
                } else {
                    match path.metadata().map_err(Error::io(&path))? {
                        kind if kind.is_dir() => pending.push((path, name + "/")),
                        kind if kind.is_file() => files.push(File { path, name }),
                        _ => self.skip("not an image", name),
                    }
                }
            }
        }
        Ok(files)
    }

    /// A few images beside the class folders, such as a preview, belong to no class.
    fn skip_loose_images(&mut self) -> Result<()> {
        let is_loose = |(file, _): &(File, ImageFormat)| !file.name.contains('/');
        let Some((example, _)) = self.images.iter().find(|image| !is_loose(image)) else { return Ok(()) };
        if 2 * self.images.iter().filter(|image| is_loose(image)).count() >= self.images.len() {
            let cause = format!(
                "has images both at its top and in folders, such as `{}`; `exclude` one kind, or set `pattern`",
                example.name
            );
            return Err(refusal(&self.root, cause));
        }
        for (file, _) in self.images.extract_if(.., |image| is_loose(image)).collect::<Vec<_>>() {
            self.skip("outside the class folders", file.name);
        }
        Ok(())
    }

    fn notes(&self) -> Vec<String> {
        let note = |(reason, names): (&&str, &Vec<String>)| {
            let first = names.iter().min_by(|left, right| classes::natural(left, right)).map_or("", String::as_str);
            match names.len() {
                1 => format!("skipped 1 file ({reason}): {first}"),
                count => format!("skipped {count} files ({reason}), such as {first}"),
            }
        };
        let unmatched = self
            .unmatched
            .iter()
            .map(|wildcard| format!("`{wildcard}` excludes nothing; give each wildcard on its own"));
        self.skipped.iter().map(note).chain(unmatched).collect()
    }

    /// Each image's path and name, and what was passed over.
    pub fn into_files(self) -> (Vec<(PathBuf, String)>, Vec<String>) {
        let notes = self.notes();
        (self.images.into_iter().map(|(file, _)| (file.path, crate::text::printable(&file.name))).collect(), notes)
    }

    /// The SHA-256 of what `sha256sum` prints for the images, in natural order.
    pub fn digest(&self) -> Result<String> {
        listing_digest(&self.images.iter().map(|(file, _)| (&*file.path, &*file.name)).collect_vec())
    }

    /// The images' classes and sides: from a list beside them, or else from their paths. `notes` gets how.
    fn classes(&self, load: &Load, notes: &mut Vec<String>) -> Result<(Classes, Option<Vec<Side>>)> {
        let paths: Vec<&str> = self.images.iter().map(|(file, _)| file.name.as_str()).collect();
        let (mut sides, shortened) = sides::of_paths(&paths).unzip();
        let mut names = if Pick::is_off(&load.labels) {
            vec![classes::ONLY.to_owned(); paths.len()]
        } else if let Some(listed) = list::read(&self.root, &paths, load)? {
            sides = listed.sides.or(sides);
            notes.extend(listed.notes);
            listed.classes
        } else if let Some(name) = Pick::name(&load.labels) {
            return Err(refusal(
                &self.root,
                format!("`{name}` is no file, and no list has such a column; correct `labels`"),
            ));
        } else {
            let lists = list::files(&self.root, load);
            notes.extend(lists.iter().map(|file| format!("skipped {}, which gives no image's class", file.display())));
            let pattern = load.class_pattern()?;
            let within = shortened.as_ref().filter(|_| pattern.is_none());
            let within = within.map_or(paths, |paths| paths.iter().map(String::as_str).collect());
            if pattern.is_none() && classes::are_absent(&within) {
                if let Some(list) = lists.first() {
                    return Err(refusal(
                        list,
                        "it gives no image's class; write a row for each, with its file and its class",
                    ));
                }
                notes.push(
                    "the files' names tell no classes, so all are one; add a labels.csv, or set `pattern`".into(),
                );
                vec![classes::ONLY.to_owned(); within.len()]
            } else {
                classes::of_paths(&within, pattern.as_ref()).map_err(|cause| refusal(&self.root, cause))?
            }
        };
        sides.take_if(|_| Pick::is_off(&load.sides));
        if shortened.is_some() {
            let note = "took the folders that are named for training and testing as the two sides";
            notes.extend(sides.as_ref().map(|_| note.to_owned()));
            notes.extend(super::spelling::unify(&mut names));
        }
        Ok((classes::number(&names, |a, b| classes::natural(a, b)), sides))
    }

    /// The shape of all prepared images, and how they are resized. Reads every header, so that a limit is met before
    /// any is decoded.
    fn shape(&self, load: &Load) -> Result<(Vec<usize>, Option<String>)> {
        let sizes = each(&self.images, |(file, format)| {
            let window =
                load.window(picture::size(&file.path, *format)?).map_err(|cause| refusal(&file.path, cause))?;
            Ok(window.map(|kept| kept.len()))
        })?;
        let common = sizes.into_iter().all_equal_value().ok();
        let shape =
            room_for(self.images.len(), &load.image_shape(common)).map_err(|cause| refusal(&self.root, cause))?;
        Ok((shape, resizing(common, &load.image_shape(common))))
    }

    pub fn census(&self, load: &Load) -> Result<Census> {
        let image_shape = self.shape(load)?.0.split_off(1);
        let ((labels, class_names), sides) = self.classes(load, &mut Vec::new())?;
        Ok(Census::new(&labels, sides.as_deref(), class_names, image_shape))
    }

    pub fn read(&self, load: &Load, labelled: bool) -> Result<Unscaled> {
        let mut notes = self.notes();
        let (classes, sides) = labelled.then(|| self.classes(load, &mut notes)).transpose()?.unzip();
        let (shape, resizing) = self.shape(load)?;
        let mut images = ArrayD::zeros(shape);
        let shape = images.shape()[1..].to_vec();
        let slots = images.as_slice_mut().expect("a new array is contiguous").par_chunks_mut(shape.iter().product());
        let picture = |image: usize| Picture::read(&self.images[image].0.path, self.images[image].1);
        let prepare = |(image, pixels): (usize, &mut [f64])| {
            let picture = picture(image)?;
            picture.prepare(load, picture::WHITE, &shape, pixels);
            let octaves = if white::cuts_strays(load) { picture.octaves() } else { Octaves::default() };
            Ok((octaves, picture.is_on_background))
        };
        let found: Vec<Result<_>> = slots.enumerate().map(prepare).collect();
        let (octaves, are_on_background): (Vec<_>, Vec<_>) = found.into_iter().collect::<Result<_>>()?;
        // Resizing smears a stray value, so the few images that have any are decoded and prepared again.
        let strays = white::find_strays(&octaves, &|image, limit| Some(picture(image).ok()?.above(limit)));
        for &(image, top) in strays.iter().flat_map(|strays| &strays.tops) {
            let mut pixels = images.index_axis_mut(Axis(0), image);
            picture(image)?.prepare(load, top, &shape, pixels.as_slice_mut().expect("a new array is contiguous"));
        }
        let names: Vec<String> = self.images.iter().map(|(file, _)| file.name.clone()).collect();
        let is_stack = |(file, format): &(File, _)| {
            *format == ImageFormat::Tiff && Stack(file.path.clone()).shape().is_ok_and(|[pages, ..]| pages > 1)
        };
        for (note, marks) in [
            ("laid drawings that only their transparency shows on a background", are_on_background),
            ("read only the first page of TIFF stacks", self.images.iter().map(is_stack).collect()),
        ] {
            let marked = marks.into_iter().positions(|is_marked| is_marked).collect_vec();
            notes.extend(marked.first().map(|&first| format!("{note}: {}, such as {}", marked.len(), names[first])));
        }
        if !load.range.is_empty() {
            // Image files state their own black and white.
            images /= picture::WHITE;
        }
        let (sides, strays, load) = (sides.flatten(), strays.map(|strays| strays.note), load.clone());
        Ok(Unscaled { images, classes, sides, names, strays, resizing, notes, load, ..Unscaled::default() })
    }
}

/// The SHA-256 of what `sha256sum` prints for these files under these names.
pub fn listing_digest(files: &[(&Path, &str)]) -> Result<String> {
    let lines = each(files, |(path, name)| Ok(format!("{}  {name}\n", file_digest(path)?)))?;
    Ok(format!("{:x}", Sha256::digest(lines.concat())))
}

/// A file's SHA-256, in hexadecimal.
pub fn file_digest(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let mut hash = Sha256::new();
    std::io::copy(&mut std::io::BufReader::with_capacity(1 << 16, file), &mut hash).map_err(Error::io(path))?;
    Ok(format!("{:x}", hash.finalize()))
}
