use ndarray::{Array2, Array3, ArrayD, Axis, s};
use serde_json::{Value, json};

use super::Repaired;
use crate::model::{Model, Params, kinds};
use crate::random::Stream;
use crate::settings;
use crate::solve::stop::Ending;

const KINDS: [&str; 3] = ["snn", "tnn", "tctv"];

fn repair(kind: &str, settings: Value, picture: &Array3<f64>) -> Repaired {
    let kind = kinds::build(kind, &settings::resolved(&settings)).unwrap();
    kind.restorer().unwrap().repair(picture.view(), 1, &|share| assert!((0.0..=1.0).contains(&share))).unwrap()
}

fn relative_error(found: &Array3<f64>, truth: &Array3<f64>) -> f64 {
    ((found - truth).pow2().sum() / truth.pow2().sum()).sqrt()
}

/// `picture` with this `share` of its entries drawn anew by `value`.
fn spoiled(picture: &Array3<f64>, share: f64, value: fn(f64) -> f64) -> Array3<f64> {
    let mut stream = Stream::new(2, &[]);
    picture.mapv(|own| if stream.uniform() < share { value(stream.uniform()) } else { own })
}

/// The t-product of two random tensors, by its definition as a circular convolution. Its tubal rank is 2.
fn low_tubal_rank(height: usize, width: usize, channels: usize) -> Array3<f64> {
    let mut stream = Stream::new(1, &[]);
    let [left, right] =
        [height, width].map(|side| Array3::from_shape_simple_fn((side, 2, channels), || stream.normal()));
    Array3::from_shape_fn((height, width, channels), |(i, j, k)| {
        let terms = ndarray::indices((2, channels)).into_iter();
        0.1 * terms.map(|(r, l)| left[[i, r, l]] * right[[j, r, (channels + k - l) % channels]]).sum::<f64>()
    })
}

/// Flat rectangles, so that it is both smooth and of low rank.
fn blocks(channels: usize) -> Array3<f64> {
    Array3::from_shape_fn((36, 30, channels), |(i, j, k)| {
        0.2 + 0.1 * ((i / 12) * (1 + j / 15)) as f64 + 0.03 * k as f64
    })
}

#[test]
fn tnn_recovers_a_tensor_of_low_tubal_rank_from_outliers_from_holes_and_from_both() {
    for channels in [5, 6] {
        let clean = low_tubal_rank(60, 50, channels);
        let noisy = spoiled(&clean, 0.1, |draw| 4.0 * draw - 2.0);
        let Repaired { picture, outliers, summary } = repair("tnn", json!({}), &noisy);
        assert!(relative_error(&picture, &clean) < 1e-6, "{}", relative_error(&picture, &clean));
        assert_eq!(summary.ending, Ending::Converged);
        let marked = itertools::izip!(outliers.unwrap(), &noisy - &clean);
        assert!(
            marked.filter(|(_, gap)| *gap == 0.0 || gap.abs() > 0.06).all(|(mark, gap)| mark == f64::from(gap != 0.0))
        );

        let holed = |picture: &Array3<f64>| {
            let mut stream = Stream::new(3, &[]);
            picture.mapv(|value| if stream.uniform() < 0.2 { f64::NAN } else { value })
        };
        assert!(relative_error(&repair("tnn", json!({}), &holed(&clean)).picture, &clean) < 1e-5);
        assert!(relative_error(&repair("tnn", json!({"robust": true}), &holed(&noisy)).picture, &clean) < 1e-5);
    }
}

#[test]
fn each_fills_the_holes_of_grey_colour_and_cubes_in_any_unit_and_keeps_what_is_observed() {
    for (kind, (channels, unit)) in itertools::iproduct!(KINDS, [(1, 1.0), (3, 1e-6), (4, 4000.0)]) {
        let clean = blocks(channels) * unit;
        let holed = spoiled(&clean, 0.4, |_| f64::NAN);
        let Repaired { picture, outliers, summary } = repair(kind, json!({}), &holed);
        assert!(relative_error(&picture, &clean) < 0.01, "{kind}, {channels}: {}", relative_error(&picture, &clean));
        assert!(holed.iter().zip(&picture).all(|(given, found)| given.is_nan() || given == found));
        assert!(outliers.is_none() && summary.ending == Ending::Converged, "{kind}, {channels}");
    }
}

#[test]
fn tctv_removes_outliers_and_fills_a_whole_row_which_no_low_rank_can() {
    let clean = blocks(3);
    assert!(relative_error(&repair("tctv", json!({}), &spoiled(&clean, 0.1, f64::round)).picture, &clean) < 0.01);
    let mut holed = clean.clone();
    holed.slice_mut(s![17, .., ..]).fill(f64::NAN);
    let [smooth, low] = ["tctv", "tnn"].map(|kind| relative_error(&repair(kind, json!({}), &holed).picture, &clean));
    assert!(smooth < 0.01 && low > 0.1, "{smooth} {low}");
}

#[test]
fn tiny_flat_and_black_pictures_give_finite_results() {
    for (kind, shape, value) in itertools::iproduct!(KINDS, [(1, 1, 1), (1, 5, 3), (4, 1, 2), (6, 6, 5)], [0.0, 0.5]) {
        let mut picture = Array3::from_elem(shape, value);
        for _ in 0..picture.len().min(2) {
            assert!(
                repair(kind, json!({}), &picture).picture.iter().all(|value| value.is_finite()),
                "{kind} {shape:?}"
            );
            picture[[0, 0, 0]] = f64::NAN;
        }
    }
}

#[test]
fn on_a_stack_each_sample_is_restored_alone_and_a_picture_past_the_limit_is_refused() {
    let holed = spoiled(&blocks(2), 0.3, |_| f64::NAN);
    let stack: ArrayD<f64> = holed.view().permuted_axes([2, 0, 1]).to_owned().into_dyn();
    let rebuilt = Model::fit(&Params::new("tnn"), &stack).unwrap().reconstruct(&stack).unwrap();
    let alone = repair("tnn", json!({}), &holed.slice(s![.., .., 1..]).to_owned()).picture;
    assert!(rebuilt.index_axis(Axis(0), 1).iter().eq(&alone));
    assert!(Model::fit(&Params::new("tnn"), &Array2::ones((4, 9))).unwrap_err().to_string().contains("ntd repair"));
    for kind in KINDS.map(|kind| kinds::build(kind, &settings::Settings::new()).unwrap()) {
        let check = |shape| kind.restorer().unwrap().check_picture(shape);
        assert!(
            check([300, 300, 200]).is_ok()
                && check([3000, 4000, 3]).unwrap_err().to_string().contains("20000000 values")
        );
    }
}
