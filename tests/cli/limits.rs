//! A small file cannot ask for much memory.

use std::io::Write;

use crate::common::refuses;

#[test]
fn an_image_with_a_side_past_the_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("strips/a")).unwrap();
    for (width, height) in [(1_000_001, 1), (1, 1_000_001)] {
        image::GrayImage::new(width, height).save(folder.path().join("strips/a/1.png")).unwrap();
        refuses(folder.path(), "data show strips --size 32,32", &["1.png", "1000000 pixels a side"]);
    }
}

#[test]
fn an_array_of_too_many_empty_strings_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let header = "{'descr': '<U0', 'fortran_order': False, 'shape': (1000, 50, 50)}";
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path().join("text.npz")).unwrap());
    archive.start_file("X.npy", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&[b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat()).unwrap();
    archive.finish().unwrap();
    refuses(folder.path(), "fit text.npz --model raw --out model.npz", &["text.npz", "2500000 strings"]);
}
