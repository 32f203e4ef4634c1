use image::{GrayImage, ImageBuffer, ImageFormat, Luma, Rgb, RgbImage};
use ndarray::{Axis, array};

use super::files::{FORMATS, encoded, ramp};
use super::{assert_refused, folder_of, read, source, store};
use crate::data::{class_sizes, sheet};

fn png(corner: u8) -> Vec<u8> {
    encoded(ramp(corner), ImageFormat::Png)
}

#[test]
fn every_format_and_depth_is_told_by_content_and_gives_the_same_pixels() {
    let deep = ImageBuffer::from_fn(5, 6, |x, y| Luma([257 * u16::from(ramp(9)[(x, y)][0])]));
    let deep_pgm = [b"P5 5 6 65535\n".to_vec(), deep.iter().flat_map(|value| value.to_be_bytes()).collect()].concat();
    let mut files = FORMATS.map(|format| encoded(ramp(9), format)).to_vec();
    files.extend([encoded(deep.clone(), ImageFormat::Png), encoded(deep, ImageFormat::Tiff), deep_pgm]);
    let folder = folder_of(files.into_iter().enumerate().map(|(index, bytes)| (format!("a/{index}.png"), bytes)));
    let dataset = read(folder.path(), "").unwrap();
    assert_eq!(dataset.images.shape(), [9, 6, 5]);
    for (index, image) in dataset.images.outer_iter().enumerate() {
        let tolerance = if FORMATS.get(index) == Some(&ImageFormat::Jpeg) { 4.0 } else { 1e-9 };
        for (read, &stored) in image.iter().zip(ramp(9).iter()) {
            assert!((read * dataset.preparation.divisor - f64::from(stored)).abs() <= tolerance, "file {index}");
        }
    }
}

#[test]
fn colour_is_kept_or_becomes_grey_by_rec_601() {
    let primaries = RgbImage::from_fn(4, 1, |x, _| Rgb([0, 1, 2].map(|c| if x == c || x == 3 { 255 } else { 0 })));
    let folder = folder_of([("a_1.png", encoded(primaries, ImageFormat::Png))]);
    let grey = read(folder.path(), "").unwrap().images - array![0.299, 0.587, 0.114, 1.0];
    assert!(grey.iter().all(|gap| gap.abs() < 1e-15));
    let other = read(folder.path(), "grey_weights = [2, 1, 1]\ndivisor = 510").unwrap();
    assert_eq!(other.images, array![[[0.25, 0.125, 0.125, 0.5]]].into_dyn());
    assert_refused(read(folder.path(), "divisor = 1"), &["`divisor`", "largest value"]);
    assert_refused(read(folder.path(), "grey_weights = [0, 0, 0]"), &["`grey_weights`"]);
    let colour = array![[[[1., 0., 0.], [0., 1., 0.], [0., 0., 1.], [1., 1., 1.]]]];
    assert_eq!(read(folder.path(), "color = true").unwrap().images, colour.into_dyn());
}

#[test]
fn resizing_equals_pillows_antialiased_bicubic() {
    let image = GrayImage::from_fn(11, 9, |x, y| Luma([(40 + (x * x * 7 + y * 31 + x * y) % 160) as u8]));
    let folder = folder_of([("a_1.png", encoded(image, ImageFormat::Png))]);
    let dataset = read(folder.path(), "size = [2, 3]").unwrap();
    // Image.fromarray(float32).resize((3, 2), Image.BICUBIC)
    let pillow = array![[107.0116, 116.6743, 112.5952], [114.4154, 120.4565, 112.1624]];
    let gaps = dataset.images * dataset.preparation.divisor - pillow;
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-3), "{gaps}");
    // The centre is at row 4 and column 5.
    let nearest = read(folder.path(), "size = 1\nresize = 'nearest'").unwrap().preparation.divisor;
    assert!((nearest - 199.0).abs() < 1e-3);
}

#[test]
fn mixed_or_large_images_become_32_by_32() {
    let sized = |width, height| encoded(GrayImage::from_pixel(width, height, Luma([7])), ImageFormat::Png);
    for files in [[sized(5, 6), sized(6, 5)], [sized(33, 8), sized(33, 8)]] {
        let folder = folder_of(["a_1.png", "a_2.png"].into_iter().zip(files));
        let images = read(folder.path(), "").unwrap().images;
        assert_eq!(images.shape(), [2, 32, 32]);
        assert!(images.iter().all(|value| (value - 1.0).abs() < 1e-5));
    }
}

#[test]
fn a_flat_folder_is_read_in_natural_order() {
    let names = ["obj2__5.png", "obj2__10.png", "obj2__100.png", "obj10__5.png", "obj10__10.png"];
    let folder = folder_of([3, 0, 4, 2, 1].map(|index| (names[index], png(index as u8))));
    let dataset = read(folder.path(), "").unwrap();
    assert_eq!(dataset.image_names, names);
    assert_eq!((dataset.labels, dataset.class_names), (vec![0, 0, 0, 1, 1], vec!["obj2".into(), "obj10".into()]));
    assert!(dataset.images.outer_iter().map(|image| image[[0, 0]]).is_sorted());
    assert_eq!(read(folder.path(), r"pattern = '__(\d+)'").unwrap().class_names, ["5", "10", "100"]);
}

#[test]
fn gifs_without_an_extension_are_read_and_their_duplicates_reported() {
    let files = [("subject01.glasses", 1), ("subject01.normal", 1), ("subject01.sad", 2), ("subject02.sad", 3)];
    let folder = folder_of(files.map(|(name, corner)| (name, encoded(ramp(corner), ImageFormat::Gif))));
    let dataset = read(folder.path(), "").unwrap();
    assert_eq!((class_sizes(&dataset.labels), dataset.duplicates()), (vec![3, 1], vec![(1, 0)]));
    assert!(dataset.notes[0].contains("subject01.normal = subject01.glasses"));
    let distinct = read(folder.path(), "drop_duplicates = true").unwrap();
    assert_eq!(distinct.images, dataset.images.select(Axis(0), &[0, 2, 3]));
    assert_eq!(distinct.labels, [0, 0, 1]);
}

#[test]
fn hidden_excluded_and_other_files_are_skipped_and_counted() {
    let pgm = |corner| encoded(ramp(corner), ImageFormat::Pnm);
    let folder = folder_of([
        ("b11/b11_P00A+000.pgm", pgm(1)),
        ("b11/b11_P00A+005.pgm", pgm(2)),
        ("b11/b11_P00_Ambient.pgm", pgm(3)),
        ("b11/b11_P00A+050.pgm.bad", pgm(4)),
        ("b11/b11_P00.info", b"P00 and more".to_vec()),
        ("b11/._b11_P00A+000.pgm", vec![0; 9]),
        ("b12/WS_FTP.LOG", b"BM is no bitmap".to_vec()),
        ("b12/b12_P00A+000.pgm", pgm(5)),
        ("preview.png", png(6)),
    ]);
    let load = "exclude = ['*_Ambient.pgm', '*.bad']";
    let dataset = read(folder.path(), load).unwrap();
    assert_eq!(class_sizes(&dataset.labels), [2, 1]);
    assert_eq!(source(folder.path(), load).unwrap().census(&store(folder.path())).unwrap(), dataset.census());
    let counts = ["2 files (excluded)", "1 file (hidden)", "2 files (not an image)", "1 file (outside the class"];
    assert_eq!(dataset.notes.len(), counts.len());
    dataset.notes.iter().zip(counts).for_each(|(note, count)| assert!(note.contains(count), "{note}"));
}

#[test]
fn a_damaged_image_is_an_error_that_names_it() {
    let detailed = GrayImage::from_fn(64, 64, |x, y| Luma([(x * x * 7 + y * y * 13) as u8]));
    let cut =
        FORMATS.map(|format| encoded(detailed.clone(), format)).map(|bytes| bytes[..bytes.len() * 2 / 3].to_vec());
    for bytes in cut.into_iter().chain([Vec::new(), b"<html>Not found</html>".to_vec()]) {
        let folder = folder_of([("a/1.png", png(1)), ("a/2.png", bytes)]);
        assert_refused(read(folder.path(), ""), &["2.png", "damaged", "exclude"]);
    }
}

#[test]
fn a_photo_is_turned_upright_and_its_thumbnail_does_not_hide_a_cut() {
    // One EXIF entry, orientation 6: turn a quarter clockwise.
    let exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let jpeg = encoded(ramp(0), ImageFormat::Jpeg);
    let length = ((2 + exif.len() + jpeg.len()) as u16).to_be_bytes();
    let photo = [&b"\xff\xd8\xff\xe1"[..], &length, exif, &jpeg, &jpeg[2..]].concat();
    let with = |bytes: Vec<u8>| read(folder_of([("a_1.jpg", bytes)]).path(), "");
    let upright = with([&photo[..], b"a camera's trailer"].concat()).unwrap().images;
    assert_eq!(upright.shape(), [1, 5, 6]);
    assert!(upright[[0, 0, 5]] < 0.05 && upright[[0, 4, 0]] > 0.95);
    assert_refused(with(photo[..photo.len() - 4].to_vec()), &["a_1.jpg", "damaged"]);
}

#[test]
fn an_image_past_the_limit_is_refused_from_its_header() {
    let folder = folder_of([("a_1.pgm", b"P5 9000 8000 255\n".to_vec())]);
    assert_refused(read(folder.path(), ""), &["a_1.pgm", "8000x9000 is past the limit"]);
}

#[test]
fn a_folder_with_unclear_classes_or_no_images_is_refused() {
    assert_refused(read(folder_of([("notes.txt", vec![])]).path(), ""), &["holds no", "notes.txt"]);
    assert_refused(read(folder_of([("train/a/1.png", png(1))]).path(), ""), &["folder within a folder"]);
    assert_refused(read(folder_of([("a/1.png", png(1)), ("b_1.png", png(2))]).path(), ""), &["both at its top"]);
}

#[test]
fn the_checksum_follows_pixels_labels_and_settings_but_not_the_place() {
    let checksum = |name, corner, load| {
        let folder = folder_of([(name, png(corner)), ("z/1.png", png(0))]);
        source(folder.path(), load).unwrap().checksum(&store(folder.path())).unwrap()
    };
    let first = checksum("a/1.png", 1, "");
    assert_eq!(checksum("a/1.png", 1, ""), first);
    for other in [checksum("a/1.png", 2, ""), checksum("b/1.png", 1, ""), checksum("a/1.png", 1, "size = 4")] {
        assert_ne!(other, first);
    }
}

#[test]
fn new_images_are_prepared_like_the_earlier_ones() {
    let (earlier, new) = (folder_of([("1.png", png(100)), ("2.png", png(0))]), folder_of([("2.png", png(0))]));
    let unused = store(new.path());
    let (all, preparation, _) =
        source(earlier.path(), "size = 3\nresize = 'lanczos'").unwrap().images(&unused, None).unwrap();
    let (again, ..) = source(new.path(), "").unwrap().images(&unused, preparation.as_ref()).unwrap();
    assert_eq!(again, all.select(Axis(0), &[1]));
}

#[test]
fn a_contact_sheet_has_a_row_a_class() {
    let plain = |value| encoded(GrayImage::from_pixel(4, 4, Luma([value])), ImageFormat::Png);
    let folder = folder_of([("a_1.png", plain(10)), ("a_2.png", plain(20)), ("b_1.png", plain(255))]);
    let sheet = image::load_from_memory(&sheet::png(&read(folder.path(), "").unwrap())).unwrap().into_rgb8();
    assert_eq!(sheet.dimensions(), (134, 134));
    assert_eq!([(30, 30), (100, 30), (30, 100)].map(|place| sheet[place].0), [[10; 3], [20; 3], [255; 3]]);
}

#[test]
fn what_only_looks_like_an_image_is_skipped_and_an_idle_wildcard_is_named() {
    let folder = folder_of([("a/1.png", png(1)), ("a/notes.txt", b"P1 is the first person".to_vec())]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", folder.path().join("a/README")).unwrap();
    let dataset = read(folder.path(), "exclude = '*.bad,*.tmp'").unwrap();
    let notes = dataset.notes.join("\n");
    assert!(
        dataset.labels.len() == 1 && notes.contains("a/notes.txt") && notes.contains("excludes nothing"),
        "{notes}"
    );
}
