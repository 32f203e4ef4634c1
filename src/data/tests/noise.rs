use ndarray::{ArrayD, Axis, IxDyn, array};
use proptest::prelude::*;

use super::split::labels;
use super::{assert_refused, seeded};
use crate::data::{Corruption, Filter, Normalize, Pattern, Schedule};

/// Images of one grey `value`, corrupted.
fn corrupted(pattern: &str, schedule: Schedule, sizes: &[usize], shape: &[usize], value: f64) -> ArrayD<f64> {
    let labels = labels(sizes);
    let mut images = ArrayD::from_elem([&[labels.len()], shape].concat(), value);
    pattern.parse::<Pattern>().unwrap().corrupt(&schedule, &mut images, &labels, 1, "coil").unwrap();
    images
}

/// The black pixels of each image. A block of side n leaves n², which tells its level.
fn black_pixels(pattern: &str, schedule: Schedule, sizes: &[usize]) -> Vec<usize> {
    let images = corrupted(pattern, schedule, sizes, &[4, 4], 0.5);
    images.outer_iter().map(|image| image.iter().filter(|&&value| value == 0.0).count()).collect()
}

/// Worked out by a ChaCha8 written apart from this code. A change needs a new `NOISE_VERSION`.
#[test]
fn each_kind_draws_its_pinned_pixels() {
    for (pattern, pinned) in [
        ("ms-50", [0.0, 0.5, 0.5, 0.5, 0.0, 0.0]),
        ("sp-60", [0.5, 0.5, 0.5, 1.0, 0.0, 0.5]),
        ("gaussian-10", [594329, 578149, 796084, 637192, 578510, 462532].map(|steps| f64::from(steps) / 1_048_576.0)),
        ("laplace-10", [730215, 322864, 555470, 672368, 488183, 516498].map(|steps| f64::from(steps) / 1_048_576.0)),
        ("poisson-20", [0.5, 0.35, 0.45, 0.2, 0.55, 0.65]),
        ("block-1", [0.5, 0.0, 0.5, 0.5, 0.5, 0.5]),
    ] {
        let image = corrupted(pattern, Schedule::All, &[1], &[2, 3], 0.5);
        assert_eq!(image.as_slice().unwrap(), pinned, "{pattern}");
    }
}

#[test]
fn each_kind_has_the_moments_of_its_distribution() {
    // The mean, the variance and the mean distance from 0.5, of noise on 0.5.
    for (pattern, mean, variance, distance) in [
        ("ms-20", 0.4, 0.04, 0.1),
        ("sp-20", 0.5, 0.05, 0.1),
        ("impulse-30", 0.5, 0.025, 0.075),
        ("gaussian-10+sp-20", 0.5, 0.058, 0.163_831),
        ("gaussian-10", 0.5, 0.01, 0.079_788),
        ("laplace-5", 0.5, 0.005, 0.05),
        ("poisson-100", 0.5, 0.005, 0.056_325),
        ("poisson-20000", 0.5, 0.000_025, 0.003_989),
    ] {
        let image = corrupted(pattern, Schedule::All, &[1], &[300, 300], 0.5);
        let measured = [image.mean().unwrap(), image.var(0.0), image.mapv(|v| (v - 0.5).abs()).mean().unwrap()];
        for (measured, expected) in measured.into_iter().zip([mean, variance, distance]) {
            assert!((measured / expected - 1.0).abs() < 0.025, "{pattern}: {measured} for {expected}");
        }
    }
}

#[test]
fn a_block_covers_all_channels_and_reaches_every_place() {
    let images = corrupted("block-2", Schedule::All, &[100], &[3, 4, 3], 1.0);
    assert!(images.outer_iter().all(|image| image.sum() == 24.0));
    assert!(images.sum_axis(Axis(0)).iter().all(|&untouched| untouched < 100.0));
}

#[test]
fn each_schedule_corrupts_its_images_and_no_others() {
    assert_eq!(black_pixels("block-1-2-3", Schedule::PerClass(1), &[4, 3]), [1, 4, 9, 0, 1, 4, 9]);
    assert_eq!(black_pixels("block-1-2", Schedule::PerClass(2), &[5, 4]), [1, 1, 4, 4, 0, 1, 1, 4, 4]);
    assert_eq!(black_pixels("block-1-2", Schedule::All, &[3, 2]), [1, 4, 1, 4, 1]);
    assert_eq!(black_pixels("block-1-2", Schedule::Counts(vec![3, 2, 1]), &[4, 4]), [0, 4, 1, 4, 1, 0, 1, 0]);
    assert_eq!(black_pixels("original", Schedule::All, &[2]), [0, 0]);
}

#[test]
fn a_random_order_keeps_each_classs_counts_spares_any_image_alike_and_is_one_for_all_patterns() {
    let hits = |pattern: &str, seed| {
        let pattern = pattern.parse::<Pattern>().unwrap().with(&toml::from_str("order = 'random'").unwrap());
        let mut images = ArrayD::from_elem(IxDyn(&[8, 3, 3]), 0.5);
        let hits = pattern.corrupt(&Schedule::PerClass(1), &mut images, &labels(&[4, 4]), seed, "any").unwrap();
        Vec::from_iter(hits.outer_iter().map(|image| image.iter().filter(|hit| **hit).count()))
    };
    let mut spared = [0; 8];
    for seed in 0..200 {
        let drawn = hits("block-1-2-3", seed);
        assert!(drawn.chunks(4).all(|class| [0, 1, 4, 9].iter().all(|pixels| class.contains(pixels))), "{drawn:?}");
        assert_eq!(hits("ms-100-100-100", seed), Vec::from_iter(drawn.iter().map(|pixels| 9 * pixels.min(&1))));
        spared.iter_mut().zip(drawn).for_each(|(count, pixels)| *count += usize::from(pixels == 0));
    }
    // 50 each, give or take 6.
    assert!(spared.iter().all(|count| (30..=70).contains(count)), "{spared:?}");
}

#[test]
fn fill_salt_and_clipping_can_be_changed() {
    let range = |pattern: &str, settings: &str| {
        let pattern = pattern.parse::<Pattern>().unwrap().with(&toml::from_str(settings).unwrap());
        let mut image = ArrayD::from_elem(IxDyn(&[1, 9, 9]), 0.5);
        pattern.corrupt(&Schedule::All, &mut image, &[0], 1, "any").unwrap();
        image.fold((0.5f64, 0.5f64), |(low, high), &value| (low.min(value), high.max(value)))
    };
    assert_eq!([range("ms-50", "fill = 0.75"), range("block-2", "fill = 0.75")], [(0.5, 0.75); 2]);
    assert_eq!([range("sp-50", "salt = 1"), range("sp-50", "salt = 0\nfill = 1")], [(0.5, 1.0), (0.0, 0.5)]);
    assert!(matches!(range("gaussian-100", "clip = false"), (0.0, 1.5..)));
    assert_refused(Corruption { salt: 50.0, ..Corruption::default() }.check(), &["`salt`"]);
}

#[test]
fn a_bad_pattern_is_refused_with_the_cause() {
    for (pattern, cause) in [
        ("sp-10-130", "130 must be a percentage"),
        ("sp--10", "no number"),
        ("sp-nan", "no number"),
        ("sp-1,5", "like 10 or 2.5"),
        ("sp", "add a level"),
        ("sp10", "did you mean `sp`"),
        ("gausian-10", "did you mean `gaussian`"),
        ("block-2.5", "whole number"),
        ("poisson-0", "count for white"),
        ("original-1", "no levels"),
        ("original+sp-10", "stands alone"),
        ("sp-10+", "KIND-LEVEL"),
        ("sp-1-2+ms-1-2-3", "as many levels"),
    ] {
        assert_refused(pattern.parse::<Pattern>(), &[pattern, cause]);
    }
}

#[test]
fn noise_that_does_not_fit_the_training_set_is_refused() {
    let check = |pattern: &str, schedule| pattern.parse::<Pattern>().unwrap().check(&schedule, &[8, 5], &[9, 6]);
    assert!(check("sp-1-2-3-4-5", Schedule::PerClass(1)).is_ok() && check("block-6", Schedule::All).is_ok());
    assert_refused(check("sp-1-2-3", Schedule::PerClass(2)), &["needs 6", "smallest class has 5"]);
    assert_refused(check("sp-1-2", Schedule::Counts(vec![9, 5])), &["needs 14", "has 13"]);
    assert_refused(check("sp-1-2", Schedule::Counts(vec![1])), &["a count for each level"]);
    assert_refused(check("block-7", Schedule::All), &["at most 6"]);
}

#[test]
fn the_median_filter_equals_scipys_with_repeated_borders() {
    let image = array![[[9., 1., 4., 7.], [2., 8., 0., 3.], [6., 5., 11., 10.]]].into_dyn();
    // scipy.ndimage.median_filter(image, 3, mode="nearest")
    let expected = array![[[8.0, 4.0, 4.0, 4.0], [6.0, 5.0, 5.0, 7.0], [6.0, 6.0, 8.0, 10.0]]].into_dyn();
    assert_eq!(Filter::Median.apply(image.view().into()), expected);
    let coloured =
        |grey: &ArrayD<f64>| ArrayD::from_shape_fn(IxDyn(&[1, 3, 4, 3]), |i| grey[[0, i[1], i[2]]] * i[3] as f64);
    assert_eq!(Filter::Median.apply(coloured(&image).into()), coloured(&expected));
}

#[test]
fn the_kinds_of_a_mixture_hit_the_same_images_and_a_hole_stays_one() {
    assert_eq!(black_pixels("sp-0+block-1-2", Schedule::PerClass(1), &[3]), [1, 4, 0]);
    let images = corrupted("gaussian-10+masked-30+sp-50+block-9", Schedule::Counts(vec![2]), &[6], &[60, 60], 0.5);
    let holes = |image: ndarray::ArrayViewD<f64>| image.iter().filter(|value| value.is_nan()).count();
    let (hit, clean): (Vec<_>, Vec<_>) = images.outer_iter().partition(|image| holes(image.view()) > 0);
    assert!(hit.len() == 2 && hit.into_iter().all(|image| holes(image).abs_diff(1080) < 100));
    assert!(clean.iter().flatten().all(|&value| value == 0.5));
}

#[test]
fn the_hits_are_the_values_that_were_replaced() {
    for pattern in ["original", "ms-30", "sp-30", "impulse-30", "masked-30", "block-3", "block-2+sp-10", "laplace-9"] {
        let mut images = ArrayD::from_elem(IxDyn(&[3, 5, 6, 3]), 0.5);
        let hits = pattern.parse::<Pattern>().unwrap().corrupt(&Schedule::default(), &mut images, &[0, 0, 1], 1, "any");
        assert_eq!(hits.unwrap(), images.mapv(|value| value != 0.5 && pattern != "laplace-9"), "{pattern}");
    }
}

#[test]
fn the_adaptive_median_changes_only_extremes_and_widens_its_window_as_needed() {
    let filtered = |row: &[f64]| {
        let image = ArrayD::from_shape_vec(IxDyn(&[1, 1, row.len()]), row.to_vec()).unwrap();
        Vec::from_iter(Filter::AdaptiveMedian.apply(image.into()))
    };
    assert_eq!(filtered(&[0.9, 0.1, 1.0, 0.3, 0.8]), [0.9, 0.1, 0.3, 0.3, 0.8]);
    assert_eq!(filtered(&[0.2, 0.3, 0.0, 0.0, 0.4, 0.5]), [0.2, 0.3, 0.2, 0.3, 0.4, 0.5]);
    assert_eq!(filtered(&[0.0, 0.0, 1.0, 0.0, 0.0]), [0.0; 5]);
    assert_eq!(filtered(&[0.2, f64::NAN, 0.2]), [0.2; 3]);
}

#[test]
fn unit_length_spares_black_images_and_allows_for_holes() {
    let images = array![[[3.0, 4.0]], [[0.0, 0.0]], [[5.0, f64::NAN]]].into_dyn();
    let scaled = Vec::from_iter(Normalize::Unit.apply(images.into()));
    assert_eq!(scaled[..4], [0.6, 0.8, 0.0, 0.0]);
    assert!((scaled[4] - 0.5f64.sqrt()).abs() < 1e-15 && scaled[5].is_nan());
}

const VALID: &str =
    r"(ms|sp|gaussian|laplace)(-[0-9]{1,2}(\.[0-9]{1,3})?){1,4}|block(-0?[0-4]){1,4}|poisson(-[1-9][0-9]{0,4}){1,4}";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_pattern_has_one_spelling_whatever_its_case_and_spacing(text in VALID) {
        let pattern: Pattern = text.parse().unwrap();
        prop_assert_eq!(&pattern.to_string().parse::<Pattern>().unwrap(), &pattern);
        let retyped: Pattern = format!(" {} ", text.to_uppercase().replace('-', " - 0")).parse().unwrap();
        prop_assert_eq!(retyped.to_string(), pattern.to_string());
    }

    #[test]
    fn a_percentage_is_accepted_exactly_up_to_100(kind in "ms|sp|gaussian|laplace", level in 0.0..200.0) {
        prop_assert_eq!(format!("{kind}-10-{level}").parse::<Pattern>().is_ok(), level <= 100.0);
    }

    #[test]
    fn any_text_is_a_pattern_or_is_quoted_in_the_error(text in r"(sp|block|poisson|\PC{0,4})(-([0-9.e+]{0,4}|\PC)){0,3}") {
        match text.parse::<Pattern>() {
            Ok(pattern) => prop_assert_eq!(pattern.to_string().parse::<Pattern>().unwrap(), pattern),
            Err(error) => prop_assert!(error.to_string().contains(&text)),
        }
    }

    #[test]
    fn noisy_pixels_stay_between_0_and_1(text in VALID, value in prop::sample::select(&[0.0, 5e-324, 0.3, 1.0][..])) {
        prop_assert!(corrupted(&text, Schedule::All, &[4], &[4, 5], value).iter().all(|v| (0.0..=1.0).contains(v)));
    }
}
