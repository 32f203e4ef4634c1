//! A TIFF stack: one file with a page for each frame.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use ndarray::{Array3, Array4, Axis, s};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::container::{Container, Content, Value, Variable};
use super::convert::unsupported;
use crate::arrays::numbers::{Encoding, Kind, damaged};
use crate::error::{Error, Result, bad_input};
use crate::limits;
use crate::text::shape_text;

const SIGNATURES: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
const TO_NUMPY: &str = "import numpy, PIL.Image, PIL.ImageSequence; numpy.save(new, [numpy.array(p.convert('RGB') \
    if p.mode in ('P', 'CMYK', 'YCbCr') else p) for p in PIL.ImageSequence.Iterator(PIL.Image.open(old))])";
const BY_TIFFFILE: &str = "import numpy, tifffile; numpy.save(new, tifffile.imread(old))";

/// Whether a file that begins with `start` is a TIFF file.
pub fn is_tiff(start: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| start.starts_with(signature))
}

pub struct Stack(pub PathBuf);

type Pages = Decoder<BufReader<File>>;

impl Stack {
    /// Frames × height × width × channels, from the headers. Transparency is no channel.
    pub fn shape(&self) -> Result<[usize; 4]> {
        let (mut count, mut first) = (0, None);
        self.each_page(&mut |pages| {
            let ([height, width, _], channels) = self.page_shape(pages)?;
            let (own, first) = ([height, width, channels], *first.get_or_insert([height, width, channels]));
            count += 1;
            if own != first {
                let [own, first] = [own, first].map(|shape| shape_text(&shape));
                return Err(bad_input!(
                    "page {count} is {own}, and the first {first}; save each as a file in a folder"
                ));
            }
            limits::samples(count)?;
            limits::values(&[count, height, width, channels]).map(drop)
        })?;
        let [height, width, channels] = first.ok_or_else(|| bad_input!("holds no images"))?;
        if let Some(frames) = self.declared_frames().filter(|frames| *frames > count) {
            let feature = format!("an ImageJ stack whose {frames} frames have no page each");
            return Err(unsupported(&feature, BY_TIFFFILE, &self.0, "npy"));
        }
        Ok([count, height, width, channels])
    }

    /// The values as they are stored, in that shape.
    pub fn frames(&self) -> Result<Array4<f64>> {
        let mut frames = Array4::zeros(self.shape()?);
        let mut slots = frames.outer_iter_mut();
        self.each_page(&mut |pages| {
            let ([height, width, stored], channels) = self.page_shape(pages)?;
            let mut buffer = DecodingResult::U8(Vec::new());
            let layout = pages.read_image_to_buffer(&mut buffer).map_err(|error| self.refusal(error))?;
            let page = match layout.planes {
                1 => Array3::from_shape_vec((height, width, stored), numbers(buffer)),
                _ => {
                    Array3::from_shape_vec((stored, height, width), numbers(buffer)).map(|a| a.permuted_axes([1, 2, 0]))
                }
            };
            let mut slot = slots.next().ok_or_else(|| damaged("it has changed"))?;
            slot.assign(&page.map_err(damaged)?.slice(s![.., .., ..channels]));
            Ok(())
        })?;
        Ok(frames)
    }

    /// How the first page stores a value.
    pub fn depth(&self) -> Result<Encoding> {
        let mut pages = self.pages()?;
        let mut first =
            |tag| pages.find_tag_unsigned_vec::<u16>(tag).ok().flatten().and_then(|all| all.first().copied());
        let kind = match first(Tag::SampleFormat) {
            Some(2) => Kind::Signed,
            Some(3) => Kind::Float,
            _ => Kind::Unsigned,
        };
        Ok(Encoding { kind, width: usize::from(first(Tag::BitsPerSample).unwrap_or(1)).div_ceil(8), big_endian: false })
    }

    pub fn has_several_pages(&self) -> bool {
        let mut count = 0;
        let _ = self.each_page(&mut |_| {
            count += 1;
            if count > 1 { Err(damaged("that is enough")) } else { Ok(()) }
        });
        count > 1 || self.declared_frames().is_some_and(|frames| frames > 1)
    }

    /// What ImageJ says in the first page's description. It gives a large stack no other page.
    fn declared_frames(&self) -> Option<usize> {
        let description = self.pages().ok()?.get_tag_ascii_string(Tag::ImageDescription).ok()?;
        description.strip_prefix("ImageJ=")?.lines().find_map(|line| line.strip_prefix("images="))?.parse().ok()
    }

    fn pages(&self) -> Result<Pages> {
        let file = BufReader::new(File::open(&self.0).map_err(|error| bad_input!("{error}"))?);
        let mut room = Limits::default();
        room.decoding_buffer_size = limits::IMAGE_BYTES as usize;
        Ok(Decoder::new(file).map_err(|error| self.refusal(error))?.with_limits(room))
    }

    /// Visits all pages but thumbnails.
    fn each_page(&self, visit: &mut dyn FnMut(&mut Pages) -> Result<()>) -> Result<()> {
        let mut pages = self.pages()?;
        loop {
            if !matches!(pages.find_tag_unsigned::<u32>(Tag::NewSubfileType), Ok(Some(kind)) if kind & 1 == 1) {
                visit(&mut pages)?;
            }
            if !pages.more_images() {
                return Ok(());
            }
            pages.next_image().map_err(|error| self.refusal(error))?;
        }
    }

    /// The current page's height, width and stored channels, and how many of those are kept.
    fn page_shape(&self, pages: &mut Pages) -> Result<([usize; 3], usize)> {
        let (width, height) = pages.dimensions().map_err(|error| self.refusal(error))?;
        if matches!(pages.find_tag_unsigned::<u16>(Tag::FillOrder), Ok(Some(2))) {
            return Err(self.unsupported("a stack with the lowest bit first"));
        }
        let (stored, kept) = match pages.colortype().map_err(|error| self.refusal(error))? {
            ColorType::Gray(8 | 16 | 32 | 64) => (1, 1),
            ColorType::GrayA(8 | 16 | 32 | 64) => (2, 1),
            ColorType::RGB(8 | 16 | 32 | 64) => (3, 3),
            ColorType::RGBA(8 | 16 | 32 | 64) => (4, 3),
            ColorType::Multiband { bit_depth: 8 | 16 | 32 | 64, num_samples } => (num_samples, num_samples),
            other => return Err(self.unsupported(&format!("a stack with pixels of the kind {other:?}"))),
        };
        Ok(([height as usize, width as usize, stored.into()], kept.into()))
    }

    fn unsupported(&self, feature: &str) -> Error {
        unsupported(feature, TO_NUMPY, &self.0, "npy")
    }

    fn refusal(&self, error: TiffError) -> Error {
        match error {
            TiffError::UnsupportedError(feature) => {
                self.unsupported(&format!("this kind of TIFF ({})", feature.to_string().replace(" is unsupported", "")))
            }
            TiffError::LimitsExceeded => bad_input!("a page is past the limit of {} bytes", limits::IMAGE_BYTES),
            _ if self.is_volume() => unsupported("a page that is a volume", BY_TIFFFILE, &self.0, "npy"),
            other => damaged(other),
        }
    }

    fn is_volume(&self) -> bool {
        let mut bytes = Vec::new();
        File::open(&self.0).and_then(|file| file.take(limits::IMAGE_BYTES).read_to_end(&mut bytes)).is_ok()
            && super::tiff::is_volume(&bytes)
    }
}

fn numbers(page: DecodingResult) -> Vec<f64> {
    macro_rules! widened {
        ($($kind:ident),*) => {
            match page {
                DecodingResult::F16(values) => values.iter().map(|value| value.to_f64()).collect(),
                DecodingResult::F64(values) => values,
                $(DecodingResult::$kind(values) => values.iter().map(|&value| value as f64).collect(),)*
            }
        };
    }
    widened!(U8, U16, U32, U64, I8, I16, I32, I64, F32)
}

impl Container for Stack {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let shape = self.shape()?;
        let axes = if shape[3] == 1 { 3 } else { 4 };
        Ok(vec![Variable { name: "frames".to_owned(), content: Ok(Content::Array(shape[..axes].to_vec())) }])
    }

    fn read(&mut self, _: &str) -> Result<Value> {
        let frames = self.frames()?.into_dyn();
        Ok(Value::Numbers(if frames.shape()[3] == 1 { frames.remove_axis(Axis(3)) } else { frames }))
    }

    fn has_samples_first(&self) -> bool {
        true
    }
}
