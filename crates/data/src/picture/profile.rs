//! An image's colour profile, without which the same values would show other colours.

use std::path::Path;

use image::codecs::tiff::TiffDecoder;
use image::{ImageDecoder, ImageFormat, ImageReader};

/// The ICC profile of the image at `path`, if it describes the values that are read. One of CMYK does not.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let file = ImageReader::open(path).ok()?.with_guessed_format().ok()?;
    // The general reader allows a TIFF's tags no more room than its pixels, which drops a small picture's profile.
    let mut decoder: Box<dyn ImageDecoder> = match file.format()? {
        ImageFormat::Tiff => Box::new(TiffDecoder::new(file.into_inner()).ok()?),
        _ => Box::new(file.into_decoder().ok()?),
    };
    let space = if decoder.color_type().has_color() { b"RGB " } else { b"GRAY" };
    decoder.icc_profile().ok()?.filter(|profile| profile.get(16..20) == Some(space))
}
