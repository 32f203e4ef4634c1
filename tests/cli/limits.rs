//! A small file cannot ask for much memory.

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
