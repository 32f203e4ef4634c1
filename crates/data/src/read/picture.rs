//! One image file, whose format is told by its content.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use image::metadata::Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::tiff;
use crate::arrays::numbers::refuse_pointer;
use crate::error::{Error, Result, refusal};
use crate::prepare::Stored;
use crate::white::{Above, Octaves};
use crate::{limits, load::Load};

pub const FORMATS: &str = "PNG, JPEG, GIF, PGM, BMP or TIFF";
pub const WHITE: f64 = 255.0;

/// The file's format, or `None` if it is no image. One that is only named like an image is damaged.
pub fn format(path: &Path) -> Result<Option<ImageFormat>> {
    let mut start = Vec::with_capacity(32);
    File::open(path).and_then(|file| file.take(32).read_to_end(&mut start)).map_err(Error::io(path))?;
    if ImageFormat::from_path(path).is_ok() {
        refuse_pointer(&start).map_err(|cause| refusal(path, cause))?;
    }
    if tiff::BIG.iter().any(|signature| start.starts_with(signature)) {
        return Ok(Some(ImageFormat::Tiff));
    }
    // Two letters are all the signature that these have, and a text can start with them too.
    let found = image::guess_format(&start).ok().filter(|format| match format {
        ImageFormat::Bmp => start.contains(&0),
        ImageFormat::Pnm => {
            start.get(2).is_some_and(|byte| byte.is_ascii_whitespace() || *byte == b'#')
                && !start[2..].trim_ascii_start().first().is_some_and(u8::is_ascii_lowercase)
        }
        _ => true,
    });
    match (found, ImageFormat::from_path(path)) {
        (Some(format), _) if format.reading_enabled() => Ok(Some(format)),
        (Some(format), Ok(_)) => {
            Err(refusal(path, format!("{format:?} images cannot be read; convert it to {FORMATS}, or `exclude` it")))
        }
        (None, Ok(named)) if named.reading_enabled() => Err(damaged(path, "its content is no image")),
        _ => Ok(None),
    }
}

fn damaged(path: &Path, detail: impl std::fmt::Display) -> Error {
    refusal(
        path,
        format!(
            "this image is damaged or of an unsupported kind ({detail}); replace it, save it as PNG, or `exclude` it"
        ),
    )
}

/// A decoder of `file`, the content of `path`, unless its size is past the limit.
fn decoder(path: &Path, file: impl BufRead + Seek + 'static, format: ImageFormat) -> Result<impl ImageDecoder> {
    let decoder = ImageReader::with_format(file, format).into_decoder().map_err(|error| damaged(path, error))?;
    let (width, height) = decoder.dimensions();
    match u64::from(width) * u64::from(height) {
        0 => Err(damaged(path, "it has no pixels")),
        1..=limits::IMAGE_PIXELS if width.max(height) > limits::IMAGE_SIDE => Err(refusal(
            path,
            format!(
                "{height}x{width} is past the limit of {} pixels a side; shrink it, or `exclude` it",
                limits::IMAGE_SIDE
            ),
        )),
        1..=limits::IMAGE_PIXELS => Ok(decoder),
        _ => Err(refusal(
            path,
            format!(
                "{height}x{width} is past the limit of {} pixels; shrink it, or `exclude` it",
                limits::IMAGE_PIXELS
            ),
        )),
    }
}

/// The upright image's height and width, from its header.
pub fn size(path: &Path, format: ImageFormat) -> Result<[usize; 2]> {
    shape(path, format).map(|[height, width, _]| [height, width])
}

/// The same, and its channels: three for colour, and else one.
pub fn shape(path: &Path, format: ImageFormat) -> Result<[usize; 3]> {
    let mut decoder = decoder(path, BufReader::new(File::open(path).map_err(Error::io(path))?), format)?;
    let (width, height) = decoder.dimensions();
    let turned = matches!(decoder.orientation(), Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH));
    let channels = if decoder.color_type().has_color() { 3 } else { 1 };
    Ok(if turned { [width, height, channels] } else { [height, width, channels] }.map(|side| side as usize))
}

/// The upright image.
pub fn decode(path: &Path, format: ImageFormat) -> Result<DynamicImage> {
    let mut bytes = Vec::new();
    let file = File::open(path).map(|file| file.take(limits::IMAGE_BYTES));
    file.and_then(|mut file| file.read_to_end(&mut bytes)).map_err(Error::io(path))?;
    match format {
        ImageFormat::Jpeg if !jpeg_is_whole(&bytes) => return Err(damaged(path, "it is truncated")),
        ImageFormat::Tiff => tiff::restore_bit_order(&mut bytes),
        _ => {}
    }
    let mut decoder = decoder(path, Cursor::new(bytes), format)?;
    let orientation = decoder.orientation();
    let mut image = DynamicImage::from_decoder(decoder).map_err(|error| damaged(path, error))?;
    if let Ok(orientation) = orientation {
        image.apply_orientation(orientation);
    }
    Ok(image)
}

/// Whether the image's data has its end marker. The decoder would silently fill what is missing with grey.
fn jpeg_is_whole(mut rest: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    loop {
        let skipped = match *rest {
            [] => return false,
            [0xff, START_OF_SCAN, ..] => return rest.windows(2).any(|pair| pair == END_OF_IMAGE),
            // A segment with a length. It may hold a thumbnail, which has an end marker of its own.
            [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 1,
        };
        rest = rest.get(skipped..).unwrap_or_default();
    }
}

/// A decoded image without transparency, on a scale where white is 255.
pub struct Picture {
    size: [usize; 2],
    color: bool,
    values: Values,
    /// Whether its drawing lay in its transparency.
    pub is_on_background: bool,
}

enum Values {
    Bytes(Vec<u8>),
    Words(Vec<u16>),
}

impl Picture {
    pub fn read(path: &Path, format: ImageFormat) -> Result<Self> {
        let image = decode(path, format)?;
        let (size, kind) = ([image.height() as usize, image.width() as usize], image.color());
        let mut values = match (image.as_flat_samples_u8(), image.as_flat_samples_u16()) {
            (Some(flat), _) if kind.has_alpha() => {
                Values::Words(flat.samples.iter().map(|&byte| 257 * u16::from(byte)).collect())
            }
            (Some(_), _) => Values::Bytes(image.into_bytes()),
            (_, Some(flat)) => Values::Words(flat.samples.to_vec()),
            (None, None) => {
                return Err(refusal(
                    path,
                    "its pixels are floating-point; save it with 8 or 16 bits, or use a .npz file",
                ));
            }
        };
        let is_on_background = match &mut values {
            Values::Words(words) if kind.has_alpha() => remove_alpha(words, usize::from(kind.channel_count()) - 1),
            Values::Bytes(_) | Values::Words(_) => false,
        };
        Ok(Self { size, color: kind.has_color(), values, is_on_background })
    }

    pub fn octaves(&self) -> Octaves {
        let (mut counts, unit) = (vec![0; 256], if matches!(self.values, Values::Bytes(_)) { 1.0 } else { 257.0 });
        match &self.values {
            Values::Bytes(bytes) => bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1),
            Values::Words(words) => {
                counts.resize(1 << 16, 0);
                words.iter().for_each(|&word| counts[usize::from(word)] += 1);
            }
        }
        Octaves::of(counts.into_iter().enumerate().map(|(value, count)| (value as f64 / unit, count)))
    }

    pub fn above(&self, limit: f64) -> Above {
        match &self.values {
            Values::Bytes(bytes) => Above::of(bytes.iter().map(|&byte| f64::from(byte)), limit),
            Values::Words(words) => Above::of(words.iter().map(|&word| f64::from(word) / 257.0), limit),
        }
    }

    /// Fills `pixels`, one image of `shape`, after cutting all values to `top`.
    pub fn prepare(&self, load: &Load, top: f64, shape: &[usize], pixels: &mut [f64]) {
        let (size, color, channels) = (self.size, self.color, if self.color { 3 } else { 1 });
        // The folder has checked that the crop fits.
        let [rows, columns] = load.window(size).unwrap_or([0..size[0], 0..size[1]]);
        let value = |row, column, channel| {
            let index: usize = ((rows.start + row) * size[1] + columns.start + column) * channels + channel;
            match &self.values {
                Values::Bytes(bytes) => f64::from(bytes[index]).min(top),
                Values::Words(words) => (f64::from(words[index]) / 257.0).min(top),
            }
        };
        Stored { size: [rows.len(), columns.len()], color, white: WHITE, value }.prepare(load, shape, pixels);
    }
}

/// Removes the opacity that follows each pixel's `colors`. Where most of what shows has the colour of the most transparent
/// pixel, that would erase the drawing, so it is laid on white, or on black if it is light. Says whether it was.
fn remove_alpha(values: &mut Vec<u16>, colors: usize) -> bool {
    let pixels = || values.chunks_exact(colors + 1);
    let clearest = pixels().min_by_key(|pixel| pixel[colors]).expect("an image has pixels");
    let shown = || pixels().filter(|pixel| pixel[colors] > clearest[colors]);
    let is_drawing = 2 * shown().filter(|pixel| pixel[..colors] == clearest[..colors]).count() > shown().count();
    let is_light = clearest[..colors].iter().map(|&value| usize::from(value)).sum::<usize>() > colors << 15;
    let background = if is_light { 0 } else { u32::from(u16::MAX) };
    let laid =
        |value: u16, opacity: u32| ((u32::from(value) * opacity + background * (65535 - opacity)) / 65535) as u16;
    let opaque = pixels().flat_map(|pixel| {
        pixel[..colors].iter().map(move |&value| if is_drawing { laid(value, pixel[colors].into()) } else { value })
    });
    *values = opaque.collect();
    is_drawing
}
