//! `ntd data` and `ntd init`.

mod cases;
mod fetch;
mod init;
mod server;

use std::path::Path;

use image::{GrayImage, Luma};

use crate::common::{ntd, refuses, succeeds};

/// Writes a folder a class, with so many distinct images in each.
fn write_classes(folder: &Path, sizes: &[u32]) {
    for (class, &size) in (0..).zip(sizes) {
        std::fs::create_dir_all(folder.join(format!("c{class}"))).unwrap();
        for number in 0..size {
            let pixel = |x, y| Luma([(if x == class { 150 } else { 0 } + (number * (x + 1) + y * y) % 101) as u8]);
            GrayImage::from_fn(5, 6, pixel).save(folder.join(format!("c{class}/{number}.png"))).unwrap();
        }
    }
}

#[test]
fn list_tells_which_datasets_are_here() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Yale.mat"), "").unwrap();
    let outcome = ntd(folder.path(), "data list").env("NTD_DATA", folder.path()).assert().success();
    let text = String::from_utf8_lossy(&outcome.get_output().stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    for row in ["coil 1440 20 missing", "yale 165 15 present", "digits 1797 10 built in"] {
        assert!(text.contains(row), "{text}");
    }
}

#[test]
fn show_prints_counts_skipped_files_and_duplicates() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_classes(folder, &[3, 2]);
    std::fs::copy(folder.join("c0/1.png"), folder.join("c1/copy.png")).unwrap();
    std::fs::write(folder.join("c1/notes.txt"), "").unwrap();
    let text = succeeds(folder, "data show . --sheet .sheet/all.png");
    for line in
        ["6 images of 6x5, 2 classes of 3", "c0 (3), c1 (3)", "c1/notes.txt", "c1/copy.png = c0/1.png, in another"]
    {
        assert!(text.contains(line), "{text}");
    }
    assert!(image::open(folder.join(".sheet/all.png")).is_ok());
    refuses(folder, "data show . --sheet c0", &["must end in .png"]);
}

#[test]
fn a_contact_sheet_does_not_join_the_folder_that_it_shows() {
    let folder = tempfile::tempdir().unwrap();
    write_classes(folder.path(), &[2]);
    for _ in 0..2 {
        assert!(succeeds(&folder.path().join("c0"), "data show .").starts_with("c0: 2 images"));
    }
    assert!(folder.path().join("c0/c0.sheet.png").exists());
}

#[test]
fn a_misspelt_name_or_flag_value_gets_a_remedy() {
    let folder = tempfile::tempdir().unwrap();
    refuses(folder.path(), "data show umsit", &["did you mean `umist`"]);
    refuses(folder.path(), "data fetch digits col100", &["did you mean `coil100`"]);
    refuses(folder.path(), "data show . --pattern cat", &["a group around the class"]);
    refuses(folder.path(), "data show . --size 0", &["`size`", "positive"]);
}
