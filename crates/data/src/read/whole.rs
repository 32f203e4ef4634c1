//! One picture or cube, at its own size and depth: an image file, a TIFF stack, or an array.

use std::fs::File;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageFormat, RgbImage};
use itertools::Itertools;
use ndarray::{Array3, Axis, s};

use super::container::{Container, Content, Value, Variable};
use super::folder::ImageFolder;
use super::stack::Stack;
use super::{open, picture};
use crate::arrays::npy;
use crate::arrays::numbers::Encoding;
use crate::error::{Error, Result, bad_input, refusal, suggest};
use crate::load::{Load, Pick};
use crate::picture::profile;
use crate::picture::stored::{Axes, BYTES, DOUBLES, StoredPicture, WORDS};
use crate::text::{printable, shape_text};

/// Files, each with its picture's name.
type Named = Vec<(PathBuf, String)>;

/// Where a picture is, and its height, width and channels.
enum Located {
    Image(ImageFormat, [usize; 3]),
    /// With the number of its pages.
    Stack(Stack, usize, [usize; 3]),
    /// With its variable's name.
    Array(Box<dyn Container>, String, [usize; 3]),
}

/// The shape of `variable`, if it could be a picture.
fn picture_shape(variable: &Variable) -> Option<&[usize]> {
    let Ok(Content::Array(shape)) = &variable.content else { return None };
    (variable.vector_length().is_none() && shape.len() <= 3).then_some(shape)
}

fn locate(path: &Path, load: &Load) -> Result<Located> {
    if path.is_dir() {
        return Err(refusal(path, "this is a folder; name one picture in it"));
    }
    let Some(format) = picture::format(path)? else {
        let unknown = || refusal(path, format!("this is no {} image, nor a NumPy, MAT or HDF5 file", picture::FORMATS));
        return locate_array(open(path)?.ok_or_else(unknown)?, load).map_err(|cause| refusal(path, cause));
    };
    let (stack, image) = (Stack(path.to_owned()), picture::shape(path, format));
    if format != ImageFormat::Tiff {
        return image.map(|shape| Located::Image(format, shape));
    }
    let is_float = stack.depth().is_ok_and(|depth| depth.width > WORDS.width);
    match (stack.shape(), image) {
        (Ok([1, ..]), Ok(shape)) if !is_float => Ok(Located::Image(format, shape)),
        (Err(_), Ok(shape)) if !stack.has_several_pages() => Ok(Located::Image(format, shape)),
        (Ok([pages, height, width, channels]), _) if pages == 1 || channels == 1 => {
            Ok(Located::Stack(stack, pages, [height, width, pages * channels]))
        }
        (Ok(_), _) => {
            Err(refusal(path, "its pages are in colour, and a cube's are grey; save each as a file in a folder"))
        }
        (Err(cause), _) => Err(refusal(path, cause)),
    }
}

fn locate_array(mut file: Box<dyn Container>, load: &Load) -> Result<Located> {
    let variables = file.variables()?;
    let names = || variables.iter().map(|variable| printable(&variable.name));
    let pictures = variables.iter().filter(|variable| picture_shape(variable).is_some()).collect_vec();
    let variable = match (Pick::name(&load.images), &pictures[..], &variables[..]) {
        (Some(name), ..) => variables.iter().find(|variable| variable.name == name).ok_or_else(|| {
            Error::setting("images", format!("there is no variable `{name}`; {}", suggest(name, names())))
        })?,
        (None, &[only], _) | (None, [], [only]) => only,
        (None, [], _) => {
            return Err(bad_input!("none of its variables is height x width, or height x width x channels"));
        }
        (None, several, _) => {
            let each = |one: &&Variable| {
                format!("`{}` ({})", printable(&one.name), shape_text(picture_shape(one).unwrap_or(&[])))
            };
            return Err(bad_input!(
                "{} could each be the picture; name one with `images`, or save it in a file of its own",
                several.iter().map(each).join(", ")
            ));
        }
    };
    let Content::Array(shape) = variable.readable()? else {
        return Err(bad_input!("`{}` is no plain array; save the picture as one", printable(&variable.name)));
    };
    crate::limits::values(shape)?;
    Ok(Located::Array(file, variable.name.clone(), Axes::of(shape)?.1))
}

/// Its height, width and channels, from the file's headers.
pub fn shape(path: &Path, load: &Load) -> Result<[usize; 3]> {
    let (Located::Image(_, shape) | Located::Stack(.., shape) | Located::Array(.., shape)) = locate(path, load)?;
    Ok(shape)
}

pub fn read(path: &Path, load: &Load) -> Result<StoredPicture> {
    let read = match locate(path, load)? {
        Located::Image(format, _) => of_image(&picture::decode(path, format)?, profile::read(path)),
        Located::Stack(stack, pages, shape) => stack.frames().and_then(|frames| {
            let (frames, depth) = (frames.permuted_axes([1, 2, 0, 3]), stack.depth()?);
            let values = Array3::from_shape_vec(shape, frames.iter().copied().collect()).expect("the size is kept");
            let axes = if pages > 1 { Axes::Pages } else { Axes::of_image(shape[2]) };
            Ok(StoredPicture {
                values,
                depth,
                axes,
                alpha: None,
                profile: None,
                is_image: depth == BYTES || depth == WORDS,
            })
        }),
        Located::Array(mut file, name, _) => file.read(&name).and_then(|value| {
            let Value::Numbers(array) = value else { return Err(bad_input!("it holds text, and no picture")) };
            StoredPicture::of_array(array, array_depth(path))
        }),
    };
    read.map_err(|cause| refusal(path, cause))
}

/// That of a `.npy` file. Other arrays count as doubles.
fn array_depth(path: &Path) -> Encoding {
    File::open(path)
        .ok()
        .and_then(|mut file| npy::Header::read(&mut file).ok())
        .map_or(DOUBLES, |header| header.encoding)
}

fn of_image(image: &DynamicImage, profile: Option<Vec<u8>>) -> Result<StoredPicture> {
    let (values, depth) = match (image.as_flat_samples_u8(), image.as_flat_samples_u16()) {
        (Some(flat), _) => (flat.samples.iter().map(|&value| f64::from(value)).collect(), BYTES),
        (_, Some(flat)) => (flat.samples.iter().map(|&value| f64::from(value)).collect(), WORDS),
        (None, None) => return Err(bad_input!("its pixels are floating-point; save it as a TIFF or a .npy file")),
    };
    let (colour, size) = (image.color(), [image.height() as usize, image.width() as usize]);
    let stored =
        Array3::from_shape_vec((size[0], size[1], colour.channel_count().into()), values).expect("it is whole");
    let channels = if colour.has_color() { 3 } else { 1 };
    let alpha = colour.has_alpha().then(|| stored.index_axis(Axis(2), channels).to_owned());
    let values =
        if alpha.is_some() { stored.slice(s![.., .., ..channels]).as_standard_layout().into_owned() } else { stored };
    Ok(StoredPicture { values, depth, axes: Axes::of_image(channels), alpha, profile, is_image: true })
}

/// The image file at `path`, as red, green and blue of 8 bits.
pub fn colours(path: &Path) -> Result<RgbImage> {
    let format = picture::format(path)?.ok_or_else(|| refusal(path, "this is no image"))?;
    picture::decode(path, format).map(DynamicImage::into_rgb8)
}

/// Each picture at `path` with its name, and what was passed over.
pub fn files(path: &Path, load: &Load) -> Result<(Named, Vec<String>)> {
    if path.is_dir() {
        return ImageFolder::scan(path, load).map(ImageFolder::into_files);
    }
    let name = printable(&path.file_name().unwrap_or_default().to_string_lossy());
    Ok((vec![(path.to_owned(), name)], Vec::new()))
}

/// Whether `path` is one image file, of one page.
pub fn is_image(path: &Path) -> bool {
    matches!(locate(path, &Load::default()), Ok(Located::Image(..) | Located::Stack(_, 1, _)))
}

/// Whether `path` is more likely one picture or cube than a set of samples: a lone image, or a lone array whose first
/// two axes look like a picture's sides.
pub fn is_one_picture(path: &Path, load: &Load) -> bool {
    if path.is_dir() {
        return ImageFolder::scan(path, load).is_ok_and(|folder| folder.into_files().0.len() == 1);
    }
    let skew = |first: usize, second: usize| first.max(second) as f64 / first.min(second) as f64;
    let speaks_of_samples = load.labels.is_some() || !load.shape.is_empty() || load.sample_axis.is_some();
    match locate(path, load) {
        Ok(Located::Image(..) | Located::Stack(_, 1, _)) => true,
        Ok(Located::Array(mut file, _, [height, width, channels])) if !speaks_of_samples => {
            let variables = file.variables().unwrap_or_default();
            let is_label =
                |variable: &Variable| variable.vector_length().is_some_and(|n| n > 1 && [height, width].contains(&n));
            let is_picture = match channels {
                1 => skew(height, width) <= 2.0 && (height == width || width.isqrt().pow(2) != width),
                _ => skew(height, width) < skew(width, channels) && (channels <= 4 || skew(height, width) < 1.6),
            };
            is_picture && !variables.iter().any(|one| is_label(one) || one.vector_length() == Some(channels.max(2)))
        }
        Ok(Located::Stack(..) | Located::Array(..)) | Err(_) => false,
    }
}
