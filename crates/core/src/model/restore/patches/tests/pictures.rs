use std::sync::Mutex;

use itertools::iproduct;
use ndarray::{Array3, Zip, s};

use super::super::PatchMixture;
use super::{grainy, hit, psnr, scene};
use crate::model::kind::{Repaired, Restorer};
use crate::random::Stream;
use crate::tensor::parallel;

const SHAPE: [usize; 3] = [64, 72, 3];

fn repair(picture: &Array3<f64>) -> Repaired {
    PatchMixture::default().repair(picture.view(), 1, &|_| {}).unwrap()
}

/// Each entry as the `statistic` of the entries that are observed within `radius` pixels, in its channel.
fn filtered(picture: &Array3<f64>, radius: usize, statistic: fn(Vec<f64>) -> f64) -> Array3<f64> {
    let around = |at: usize, side: usize| at.saturating_sub(radius)..(at + radius + 1).min(side);
    Array3::from_shape_fn(picture.dim(), |(row, column, channel)| {
        let window = picture.slice(s![around(row, picture.dim().0), around(column, picture.dim().1), channel]);
        statistic(window.iter().copied().filter(|value| !value.is_nan()).collect())
    })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.5)
}

#[test]
fn outliers_holes_and_dense_noise_are_mended_better_than_by_the_median() {
    for shape in [SHAPE, [64, 72, 1], [24, 28, 20]] {
        let clean = scene(shape, 1);
        let cases = [
            ("impulses", hit(&clean, 0.2, |draw| draw), if shape[2] > 1 { 6.0 } else { 1.0 }),
            ("salt and pepper", hit(&clean, 0.5, f64::round), 30.0),
            ("holes", hit(&clean, 0.7, |_| f64::NAN), 8.0),
            ("holes and impulses", hit(&hit(&clean, 0.1, |draw| draw), 0.4, |_| f64::NAN), 5.0),
            ("grain and impulses", hit(&grainy(&clean, 0.05), 0.1, |draw| draw), 2.0),
        ];
        for (name, damaged, lead) in cases {
            let [ours, theirs] =
                [repair(&damaged).picture, filtered(&damaged, 1, median)].map(|picture| psnr(&picture, &clean));
            assert!(ours > theirs + lead, "{name}, {shape:?}: {ours} and {theirs}");
        }
    }
}

#[test]
fn outliers_that_move_all_channels_alike_do_not_vouch_for_themselves() {
    let clean = scene(SHAPE, 1);
    let shifts = hit(&Array3::zeros([SHAPE[0], SHAPE[1], 1]), 0.1, |draw| 0.6 * draw.round() - 0.3);
    let damaged = &clean + &shifts;
    let [ours, theirs] = [repair(&damaged).picture, filtered(&damaged, 1, median)].map(|one| psnr(&one, &clean));
    assert!(ours > theirs + 3.0, "{ours} and {theirs}");
}

#[test]
fn ragged_edges_in_black_and_white_are_no_dense_noise() {
    let picture = repair(&grainy(&scene([96, 96, 1], 3), 0.01).round()).picture;
    let grey = picture.iter().filter(|value| (0.01..0.99).contains(*value)).count();
    assert!(grey < 10, "{grey}");
}

#[test]
fn the_map_marks_what_was_hit_and_the_rest_is_kept_to_the_bit() {
    let clean = scene(SHAPE, 2);
    let grey = hit(&scene([SHAPE[0], SHAPE[1], 1], 2), 0.2, f64::round);
    let whole_pixels =
        Zip::from(&clean).and_broadcast(&grey).map_collect(|&own, &grey| if grey % 1.0 == 0.0 { grey } else { own });
    for damaged in [hit(&hit(&clean, 0.2, f64::round), 0.1, |_| f64::NAN), hit(&clean, 0.001, f64::round), whole_pixels]
    {
        let Repaired { picture, outliers, .. } = repair(&damaged);
        Zip::from(&clean).and(&damaged).and(&picture).and(&outliers.unwrap()).for_each(|clean, given, out, &chance| {
            match given {
                _ if given.is_nan() => assert_eq!(chance, 0.0),
                _ if given == clean => assert!(chance < 0.2 && out == clean),
                _ => assert!(chance > 0.5 && (out - clean).abs() < 0.2),
            }
        });
    }
}

#[test]
fn a_clean_picture_with_black_and_white_regions_or_thin_strokes_comes_back_as_it_is() {
    let mut regions = scene(SHAPE, 3);
    regions.slice_mut(s![5..25, 10..30, ..]).fill(0.0);
    regions.slice_mut(s![40..42, 20..60, ..]).fill(1.0);
    regions.slice_mut(s![.., 0, ..]).fill(0.0);
    // Letters of strokes one pixel wide, with full stops, in a ruled table.
    let (mut page, mut stream) = (Array3::ones([96, 96, 1]), Stream::new(1, &[]));
    for (row, column) in iproduct!((3..85).step_by(10), (3..88).step_by(6)) {
        let mut letter = page.slice_mut(s![row..row + 7, column..column + 5, 0]);
        let strokes = [s![0..1, 0..4], s![3..4, 0..4], s![6..7, 0..4], s![0..7, 0..1], s![0..7, 3..4]];
        match stream.below(8) {
            0 => letter[[6_usize, 0]] = 0.0,
            first => {
                strokes.into_iter().cycle().skip(first).take(3).for_each(|stroke| letter.slice_mut(stroke).fill(0.0))
            }
        }
    }
    page.slice_mut(s![.., 94, ..]).fill(0.0);
    for (name, clean) in
        [("regions", regions), ("chalk", 1.0 - &page), ("ink", page), ("grey", Array3::from_elem(SHAPE, 0.5))]
    {
        let Repaired { picture, outliers, .. } = repair(&clean);
        let marked = outliers.unwrap().sum();
        assert!(picture == clean && marked == 0.0, "{name}: {} dB, {marked} outliers", psnr(&picture, &clean));
    }
}

#[test]
fn stripes_and_dead_lines_go_along_either_axis() {
    let (clean, mut stream) = (scene([96, 96, 3], 4), Stream::new(1, &[]));
    let (mut striped, mut dead) = (clean.clone(), clean.clone());
    for (column, channel) in iproduct!(0..96, 0..3) {
        let (draw, offset) = (stream.uniform(), 0.4 * stream.uniform() - 0.2);
        striped
            .slice_mut(s![.., column, channel])
            .mapv_inplace(|value| if draw < 0.2 { value + offset } else { value });
        dead.slice_mut(s![.., column, channel]).mapv_inplace(|value| if draw < 0.05 { 0.0 } else { value });
    }
    for (damaged, axes) in iproduct!([&striped, &dead], [[0, 1, 2], [1, 0, 2]]) {
        let [damaged, clean] =
            [damaged, &clean].map(|picture| picture.view().permuted_axes(axes).as_standard_layout().into_owned());
        let (before, after) = (psnr(&damaged, &clean), psnr(&repair(&damaged).picture, &clean));
        assert!(before < 30.0 && after > 45.0, "{before} to {after}");
    }
}

#[test]
fn holes_wider_than_a_patch_or_a_tile_carry_on_their_surroundings() {
    for (shape, sides) in [(SHAPE, [12, 12]), ([40, 1500, 8], [40, 400])] {
        let tint = |channel: usize| 0.2 * (channel % 3) as f64;
        let clean = Array3::from_shape_fn(shape, |(_, column, channel)| {
            0.2 + tint(channel) + 0.1 * column as f64 / shape[1] as f64
        });
        let mut holed = clean.clone();
        holed.slice_mut(s![..sides[0], shape[1] / 3..shape[1] / 3 + sides[1], ..]).fill(f64::NAN);
        let repaired = PatchMixture { rounds: 2 }.repair(holed.view(), 1, &|_| {}).unwrap().picture;
        assert!((repaired - clean).iter().all(|error| error.abs() < 0.02), "{shape:?}");
    }
}

#[test]
fn from_one_entry_in_a_hundred_it_does_better_than_any_local_mean() {
    let small = scene([40, 40, 3], 5);
    let clean = Array3::from_shape_fn([160, 160, 3], |(row, column, channel)| small[[row / 4, column / 4, channel]]);
    let damaged = hit(&clean, 0.99, |_| f64::NAN);
    let mean = |values: Vec<f64>| (values.iter().sum::<f64>() + 0.005) / (values.len() as f64 + 0.01);
    let ours = psnr(&repair(&damaged).picture, &clean);
    assert!([6, 10].into_iter().all(|radius| ours > psnr(&filtered(&damaged, radius, mean), &clean) + 1.0), "{ours}");
}

#[test]
fn a_picture_of_several_tiles_has_no_seams_and_is_the_same_on_any_threads() {
    let part = scene([130, 160, 1], 6);
    let fold = |at: usize, side: usize| (at % (2 * side)).min(2 * side - 1 - at % (2 * side));
    let clean = Array3::from_shape_fn([650, 640, 1], |(row, column, _)| part[[fold(row, 130), fold(column, 160), 0]]);
    let (damaged, model, shares) = (hit(&clean, 0.2, f64::round), PatchMixture { rounds: 2 }, Mutex::new(Vec::new()));
    let alone = model.repair(damaged.view(), 1, &|share| shares.lock().unwrap().push(share)).unwrap().picture;
    assert!(alone == parallel::allow(|| model.repair(damaged.view(), 1, &|_| {})).unwrap().picture);
    let errors = (&alone - &clean).pow2();
    assert!(psnr(&alone, &clean) > 45.0);
    assert!(
        [s![324..326, .., ..], s![.., 319..321, ..]].into_iter().all(|seam| errors.slice(seam).mean().unwrap() < 1e-4)
    );
    let shares = shares.into_inner().unwrap();
    assert!(shares.is_sorted() && (shares[shares.len() - 1] - 1.0).abs() < 1e-12);
}

#[test]
fn odd_shapes_and_nearly_empty_pictures_give_numbers_within_their_range() {
    for shape in [[1, 1, 1], [1, 2, 1], [1, 1, 30], [2, 2, 3], [1, 90, 1], [90, 1, 3], [3, 40, 5], [30, 30, 2]] {
        let clean = scene(shape, 7);
        let mut lone = Array3::from_elem(shape, f64::NAN);
        lone[[0, 0, 0]] = 0.25;
        assert!(repair(&lone).picture.iter().all(|value| (value - 0.25).abs() < 1e-3), "{shape:?}");
        let mut holed = hit(&hit(&clean, 0.3, f64::round), 0.4, |_| f64::NAN);
        holed[[0, 0, 0]] = 0.5;
        for damaged in [holed, hit(&clean, 1.0, |draw| draw), hit(&clean, 1.0, f64::round)] {
            assert!(repair(&damaged).picture.iter().all(|value| (0.0..=1.0 + 1e-6).contains(value)), "{shape:?}");
        }
    }
}
