//! White comes from the training images' own values, and never from a stray one.

use ndarray::{Array3, Axis, s};

use super::{Dataset, read_file};
use crate::arrays::npz;

/// Images of 12×12 with values from 1 to 200.
fn images(count: usize) -> Array3<f64> {
    Array3::from_shape_fn((count, 12, 12), |(image, row, column)| {
        ((image * 31 + row * 17 + column * 5) % 200 + 1) as f64
    })
}

fn sided(train: &Array3<f64>, test: &Array3<f64>, load: &str) -> Dataset {
    let mut file = npz::Writer::default();
    file.array("x_train", train.view().into_dyn());
    file.array("x_test", test.view().into_dyn());
    read_file(file.finish(), &format!("sample_axis = 'first'\n{load}")).unwrap()
}

#[test]
fn nothing_on_the_test_side_changes_a_training_image() {
    let (train, mut hot) = (images(40), images(20));
    hot[(3, 4, 5)] = 65535.0;
    for load in ["", "size = 8", "size = 20"] {
        let clean = sided(&train, &images(20), load);
        for test in [&hot, &(images(20) * 1.25), &(images(20) * 255.0)] {
            let other = sided(&train, test, load);
            assert_eq!(other.images.slice(s![..40, .., ..]), clean.images.slice(s![..40, .., ..]), "{load}");
        }
    }
    let mut file = npz::Writer::default();
    file.array("x_train", train.view().into_dyn());
    file.array("x_test", (images(20) * 1e9).view().into_dyn());
    super::assert_refused(read_file(file.finish(), "sample_axis = 'first'"), &["image 41", "their scale"]);
    // A test side that is brighter keeps its values.
    assert_eq!(sided(&train, &(images(20) * 1.25), "").images.fold(0.0, |top: f64, value| top.max(*value)), 1.25);
}

#[test]
fn a_hot_or_stuck_pixel_is_cut_unless_white_is_given() {
    let (mut hot, mut stuck) = (images(40), images(40));
    (hot[(3, 4, 5)], hot[(9, 1, 1)]) = (500.0, 1e9);
    stuck.slice_mut(s![..12, 4, 5]).fill(4095.0);
    for (train, said) in [(&hot, "cut 2 stray values"), (&stuck, "cut 12 stray values")] {
        let dataset = sided(train, &images(20), "");
        assert_eq!(dataset.preparation.divisor, 200.0);
        assert!(dataset.images.iter().all(|value| *value <= 1.0));
        assert!(dataset.chosen.iter().any(|note| note.contains(said)), "{:?}", dataset.chosen);
        assert!(sided(train, &images(20), "size = 8").preparation.divisor <= 200.0);
    }
    assert_eq!(sided(&images(40), &hot, "white = 'largest'").preparation.divisor, 1e9);
    assert_eq!(sided(&hot, &images(20), "divisor = 1e9").images[[3, 4, 5]], 500.0 / 1e9);
}

#[test]
fn bright_images_and_wandering_spots_lose_nothing() {
    let (mut bright, mut spots) = (images(40), images(40));
    bright.index_axis_mut(Axis(0), 7).mapv_inplace(|value| (value + 1000.0) * 10.0);
    (0..12).for_each(|image| spots[(image, image, 3)] = 1000.0);
    for (train, white) in [(bright, 200.0), (spots, 1000.0)] {
        assert_eq!(sided(&train, &images(20), "").images.slice(s![..40, .., ..]), train / white);
    }
}

#[test]
fn a_hot_pixel_in_an_image_file_is_cut_before_resizing() {
    let picture = |image: u32, is_hot: bool| {
        let value =
            |x, y| if is_hot && (image, x, y) == (3, 20, 9) { 65535 } else { 1000 + (image * 31 + x + 7 * y) as u16 };
        let picture = image::ImageBuffer::from_fn(64, 64, |x, y| image::Luma([value(x, y)]));
        (format!("a/{image}.png"), super::files::encoded(picture, image::ImageFormat::Png))
    };
    let [clean, hot] = [false, true]
        .map(|is_hot| super::read(super::folder_of((0..12).map(|image| picture(image, is_hot))).path(), "").unwrap());
    assert!(hot.chosen.iter().any(|note| note.contains("cut 1 stray value")), "{:?}", hot.chosen);
    assert_eq!(hot.preparation.divisor, clean.preparation.divisor);
    assert!((hot.images - clean.images).iter().all(|gap| gap.abs() < 0.06));
}
