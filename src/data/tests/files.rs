//! The bytes of files as MATLAB, NumPy and image editors write them.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use image::{DynamicImage, GrayImage, ImageFormat, Luma};
use ndarray::ArrayD;
use zip::write::SimpleFileOptions;

pub const DOUBLE_CLASS: u32 = 6;

/// A MAT element: its tag, its bytes and padding. Up to four bytes share a word with the tag.
fn element(kind: u32, bytes: &[u8]) -> Vec<u8> {
    let mut element = match bytes.len() as u32 {
        length @ 1..=4 => (length << 16 | kind).to_le_bytes().to_vec(),
        length => [kind, length].map(u32::to_le_bytes).concat(),
    };
    element.extend(bytes);
    element.resize(element.len().next_multiple_of(8), 0);
    element
}

/// A MAT variable of any class, whose values are stored as bytes in column-major order.
pub fn mat_variable(name: &str, class: u32, shape: &[usize], values: &[u8]) -> Vec<u8> {
    let lengths: Vec<u8> = shape.iter().flat_map(|&length| (length as u32).to_le_bytes()).collect();
    let flags = element(6, &u64::from(class).to_le_bytes());
    element(14, &[flags, element(5, &lengths), element(1, name.as_bytes()), element(2, values)].concat())
}

pub fn mat_array(name: &str, array: &ArrayD<u8>) -> Vec<u8> {
    mat_variable(name, DOUBLE_CLASS, array.shape(), &array.t().iter().copied().collect::<Vec<_>>())
}

pub fn compressed(variable: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(variable).unwrap();
    let packed = encoder.finish().unwrap();
    [[15, packed.len() as u32].map(u32::to_le_bytes).concat(), packed].concat()
}

pub fn mat(variables: &[Vec<u8>]) -> Vec<u8> {
    [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), variables.concat()].concat()
}

pub fn npy(descriptor: &str, fortran: bool, shape: &[usize], values: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let fortran = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descriptor}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

pub fn npy_array(array: &ArrayD<u8>) -> Vec<u8> {
    npy("|u1", false, array.shape(), &array.iter().copied().collect::<Vec<_>>())
}

pub fn zip(method: zip::CompressionMethod, files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn npz(images: Vec<u8>, labels: Vec<u8>) -> Vec<u8> {
    zip(zip::CompressionMethod::Deflated, &[("X.npy", images), ("y.npy", labels)])
}

pub const FORMATS: [ImageFormat; 6] =
    [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::Pnm, ImageFormat::Bmp, ImageFormat::Tiff];

pub fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let (image, mut bytes) = (image.into(), Cursor::new(Vec::new()));
    match format {
        ImageFormat::Gif => image.to_rgb8().write_to(&mut bytes, format).unwrap(),
        ImageFormat::Pnm => {
            write!(bytes, "P5\n# a comment\n{} {}\n255\n", image.width(), image.height()).unwrap();
            bytes.write_all(&image.to_luma8()).unwrap();
        }
        _ => image.write_to(&mut bytes, format).unwrap(),
    }
    bytes.into_inner()
}

/// A smooth image, 6 high and 5 wide, that starts at `corner`.
pub fn ramp(corner: u8) -> GrayImage {
    GrayImage::from_fn(5, 6, |x, y| Luma([corner + (20 * y + 3 * x) as u8]))
}
