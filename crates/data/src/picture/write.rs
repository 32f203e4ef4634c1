//! Writing a picture as an image file or an array, with a mark by which the program knows the file again.

use std::path::Path;

use image::codecs::{bmp::BmpEncoder, jpeg::JpegEncoder, png::PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use ndarray::{ArrayView3, Axis, concatenate};

use super::scale::Scale;
use super::stored::{Axes, BYTES, StoredPicture, WORDS};
use crate::arrays::npy;
use crate::arrays::numbers::{Encoding, Kind};
use crate::error::{Error, Result, bad_input};
use crate::ownership;

/// Takes a picture's bytes, width, height and layout.
type Encoder<'a> = &'a mut dyn FnMut(&[u8], u32, u32, ExtendedColorType) -> image::ImageResult<()>;

const MARK: &str = "Written by ntd";
const JPEG_QUALITY: u8 = 97;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Npy,
    Png,
    Tiff,
    Jpeg,
    Bmp,
    Pnm,
}

impl Format {
    /// By the ending of `path`.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "npy" => Ok(Self::Npy),
            "png" => Ok(Self::Png),
            "tif" | "tiff" => Ok(Self::Tiff),
            "jpg" | "jpeg" => Ok(Self::Jpeg),
            "bmp" => Ok(Self::Bmp),
            "pgm" | "ppm" | "pnm" => Ok(Self::Pnm),
            _ => Err(bad_input!("its ending names no format; end it in .png, .tif, .jpg, .bmp, .pgm, .ppm or .npy")),
        }
    }

    /// The depth in which it holds `picture`, and whether its values must be brought to that depth's range. It is
    /// refused if channels or bits would be lost.
    pub fn depth(self, picture: &StoredPicture, scale: Scale) -> Result<(Encoding, bool)> {
        let (own, channels) = (picture.depth, picture.values.dim().2);
        let is_count = picture.is_image && own.kind == Kind::Unsigned && own.width <= 2
            || scale.black == 0.0 && (255.0..=65535.0).contains(&scale.white) && scale.white.fract() == 0.0;
        let is_byte =
            own.kind == Kind::Unsigned && own.width == 1 || is_count && scale.white == 255.0 && !picture.is_image;
        match self {
            // Half precision is widened.
            Self::Npy | Self::Tiff if own.kind == Kind::Float => {
                Ok((Encoding { width: own.width.max(4), ..own }, false))
            }
            Self::Npy | Self::Tiff => Ok((own, false)),
            _ if ![1, 3].contains(&channels) => {
                Err(bad_input!("this format cannot hold {channels} channels; write a .tif or a .npy file"))
            }
            Self::Jpeg | Self::Bmp | Self::Pnm if picture.alpha.is_some() => {
                Err(bad_input!("this format cannot hold the picture's transparency; write a .png file"))
            }
            _ if is_byte => Ok((BYTES, !is_count)),
            Self::Png | Self::Pnm => Ok((WORDS, !is_count)),
            Self::Jpeg | Self::Bmp => Err(bad_input!("this format holds only 8 bits; write a .png, .tif or .npy file")),
        }
    }

    /// The file of `picture`, which has no holes.
    pub fn encode(self, picture: &StoredPicture, scale: Scale) -> Result<Vec<u8>> {
        let (depth, is_rescaled) = self.depth(picture, scale)?;
        let white = if depth.width == 1 { 255.0 } else { 65535.0 };
        let rescaled = is_rescaled.then(|| scale.shares(picture.values.view()) * white);
        let colours = rescaled.as_ref().unwrap_or(&picture.values).view();
        let alpha = picture.alpha.as_ref().map(|alpha| alpha.view().insert_axis(Axis(2)));
        let joined = alpha.map(|alpha| concatenate![Axis(2), colours, alpha]);
        let values = joined.as_ref().map_or(colours, |joined| joined.view());
        let (height, width, channels) = values.dim();
        let bytes = |big_endian| Encoding { big_endian, ..depth }.encode(values.iter().copied());
        let image = |encoder: Encoder| {
            use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
            let colour = [[L8, La8, Rgb8, Rgba8], [L16, La16, Rgb16, Rgba16]][depth.width - 1][channels - 1];
            encoder(&bytes(cfg!(target_endian = "big")), width as u32, height as u32, colour)
                .map_err(|error| Error::Input(format!("{error}; write a .tif or a .npy file")))
        };
        let mut file = Vec::new();
        match self {
            Self::Npy if alpha.is_some() => file = ownership::marked_array(npy::to_bytes_as(values.into_dyn(), depth)),
            Self::Npy => file = ownership::marked_array(npy::to_bytes_as(picture.axes.arrange(values).view(), depth)),
            Self::Tiff => file = tiff(values, depth, picture)?,
            Self::Png => {
                image(&mut |bytes, width, height, colour| {
                    profiled(PngEncoder::new(&mut file), picture)?.write_image(bytes, width, height, colour)
                })?;
                // A chunk of text, after the signature and the header.
                let (chunk, mut sum) = (format!("tEXtSoftware\0{MARK}").into_bytes(), flate2::Crc::new());
                sum.update(&chunk);
                file.splice(
                    33..33,
                    [&(chunk.len() as u32 - 4).to_be_bytes(), &chunk[..], &sum.sum().to_be_bytes()].concat(),
                );
            }
            Self::Jpeg => {
                image(&mut |bytes, width, height, colour| {
                    profiled(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY), picture)?
                        .write_image(bytes, width, height, colour)
                })?;
                // A comment, after the first segment.
                let at = 4 + usize::from(u16::from_be_bytes([file[4], file[5]]));
                file.splice(at..at, [&[0xff, 0xfe, 0, MARK.len() as u8 + 2], MARK.as_bytes()].concat());
            }
            Self::Bmp => image(&mut |bytes, width, height, colour| {
                BmpEncoder::new(&mut file).write_image(bytes, width, height, colour)
            })?,
            Self::Pnm => {
                let header = format!("P{}\n# {MARK}\n{width} {height}\n{white}\n", if channels == 1 { 5 } else { 6 });
                file = [header.into_bytes(), bytes(true)].concat();
            }
        }
        Ok(file)
    }
}

fn profiled<E: ImageEncoder>(mut encoder: E, picture: &StoredPicture) -> image::ImageResult<E> {
    if let Some(profile) = &picture.profile {
        encoder.set_icc_profile(profile.clone()).map_err(image::ImageError::Unsupported)?;
    }
    Ok(encoder)
}

/// Whether the program wrote the picture at `path`. A BMP file has no place to say so.
pub fn is_own(path: &Path) -> bool {
    ownership::has_mark(path, MARK)
}

/// An uncompressed TIFF: one page for grey or colour, and else a page for each channel. Its directories come last.
fn tiff(values: ArrayView3<f64>, depth: Encoding, picture: &StoredPicture) -> Result<Vec<u8>> {
    const SHORT: u16 = 3;
    const LONG: u16 = 4;
    let (height, width, channels) = values.dim();
    let has_alpha = picture.alpha.is_some();
    let samples = if has_alpha || channels == 3 && picture.axes != Axes::Pages { channels } else { 1 };
    let format = match depth.kind {
        Kind::Unsigned => 1,
        Kind::Signed => 2,
        Kind::Float => 3,
    };
    // Where a tag has a number for each of more than two samples, these lie apart: at 8 and at 16.
    let mut file = b"II*\0\0\0\0\0".to_vec();
    file.extend([8 * depth.width as u16, format].into_iter().flat_map(|number| number.to_le_bytes().repeat(4)));
    let each = |number: usize, apart: usize| if samples > 2 { apart } else { number * [1, 0x10001][samples - 1] };
    let (mark, mut link) = (file.len(), 4);
    file.extend(MARK.bytes().chain([0]));
    file.resize(file.len().next_multiple_of(2), 0);
    let (profile, profile_start) = (picture.profile.as_deref().unwrap_or_default(), file.len());
    file.extend(profile);
    for page in values.axis_chunks_iter(Axis(2), samples) {
        let start = file.len();
        file.extend(Encoding { big_endian: false, ..depth }.encode(page.iter().copied()));
        let tags = [
            (256, LONG, 1, width),
            (257, LONG, 1, height),
            (258, SHORT, samples, each(8 * depth.width, 8)),
            (259, SHORT, 1, 1),
            (262, SHORT, 1, if samples > 2 { 2 } else { 1 }),
            (273, LONG, 1, start),
            (277, SHORT, 1, samples),
            (278, LONG, 1, height),
            (279, LONG, 1, file.len() - start),
            (305, 2, MARK.len() + 1, mark),
            (338, SHORT, usize::from(has_alpha), 2),
            (339, SHORT, samples, each(format.into(), 16)),
            (34675, 7, profile.len(), profile_start),
        ];
        let tags = Vec::from_iter(tags.into_iter().filter(|(_, _, count, _)| *count > 0));
        file.resize(file.len().next_multiple_of(2), 0);
        let place =
            u32::try_from(file.len()).map_err(|_| bad_input!("a TIFF file holds 4 GB at most; write a .npy file"))?;
        file[link..link + 4].copy_from_slice(&place.to_le_bytes());
        file.extend((tags.len() as u16).to_le_bytes());
        for (tag, kind, count, value) in tags {
            file.extend([tag, kind].into_iter().flat_map(u16::to_le_bytes));
            file.extend([count as u32, value as u32].into_iter().flat_map(u32::to_le_bytes));
        }
        link = file.len();
        file.extend([0; 4]);
    }
    Ok(file)
}

/// The channels that stand for red, green and blue, or the one grey channel. Of a cube they are three even bands.
pub fn shown_channels(channels: usize) -> Vec<usize> {
    match channels {
        1 | 3 => (0..channels).collect(),
        _ => [5, 3, 1].map(|sixths| channels * sixths / 6).into(),
    }
}

/// A PNG of 8 bits to look at, of a picture whose white is 1. Its holes are black.
pub fn preview(picture: ArrayView3<f64>) -> Vec<u8> {
    let shown = picture.select(Axis(2), &shown_channels(picture.dim().2)).mapv_into(|share| 255.0 * share.max(0.0));
    let stored = StoredPicture {
        values: shown,
        depth: BYTES,
        axes: Axes::ChannelsLast,
        alpha: None,
        profile: None,
        is_image: true,
    };
    Format::Png.encode(&stored, Scale::BYTES).expect("a PNG holds one or three channels of bytes")
}
