use ndarray::{Array2, ArrayD, Axis, Dimension, IxDyn, Zip};

use crate::random::Stream;
use crate::{Model, Params, Transformer};

/// Sums of three outer products, with values from 0.1 to 0.9.
fn planted(shape: &[usize]) -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["planted"]);
    let factors =
        Vec::from_iter(shape.iter().map(|&side| Array2::from_shape_simple_fn((side, 3), || stream.uniform())));
    let term = |index: &IxDyn, k| factors.iter().zip(index.slice()).map(|(factor, &i)| factor[[i, k]]).product::<f64>();
    let sums = ArrayD::from_shape_fn(shape, |index| (0..3).map(|k| term(&index, k)).sum::<f64>());
    0.8 / crate::tensor::dense::largest(&sums) * sums + 0.1
}

/// `clean` with a `share` of its entries replaced by `outlier` of a uniform draw.
fn hit(clean: &ArrayD<f64>, share: f64, name: &str, outlier: fn(f64) -> f64) -> ArrayD<f64> {
    let mut stream = Stream::new(2, &[name]);
    clean.mapv(|value| if stream.uniform() < share { outlier(stream.uniform()) } else { value })
}

fn error(rebuilt: &ArrayD<f64>, clean: &ArrayD<f64>) -> f64 {
    ((rebuilt - clean).pow2().sum() / clean.pow2().sum()).sqrt()
}

fn fit(samples: &ArrayD<f64>) -> Model {
    Model::fit(&Params::new("mixture"), samples).unwrap()
}

#[test]
fn it_recovers_unseen_samples_from_outliers_and_holes_at_any_order() {
    for shape in [&[70, 16, 14][..], &[70, 12, 10, 3]] {
        let clean = planted(shape);
        let corrupted = hit(&hit(&clean, 0.15, "impulse", |draw| draw), 0.2, "holes", |_| f64::NAN);
        let (seen, unseen) = corrupted.view().split_at(Axis(0), 60);
        let repaired = fit(&seen.to_owned()).reconstruct(&unseen).unwrap();
        let error = error(&repaired, &clean.view().split_at(Axis(0), 60).1.to_owned());
        assert!(error < 0.03, "{shape:?}: {error}");
    }
}

#[test]
fn it_finds_the_salt_and_pepper_and_learns_their_law() {
    let clean = planted(&[60, 16, 14]);
    let corrupted = hit(&clean, 0.3, "salt", |draw| f64::from(draw < 0.75));
    let model = fit(&corrupted);
    let wrong = Zip::from(&model.outliers(&corrupted).unwrap())
        .and(&corrupted)
        .and(&clean)
        .fold(0, |wrong, chance, seen, clean| wrong + usize::from((*chance > 0.5) != (seen != clean)));
    assert!(wrong < clean.len() / 100, "{wrong}");
    let law = model.outlier_law();
    let [(black, pepper), (white, salt)] = [law[0], law[law.len() - 1]];
    assert_eq!((black, white), (0.0, 1.0));
    assert!((pepper - 0.25).abs() < 0.06 && (salt - 0.75).abs() < 0.06, "{law:?}");
}

#[test]
fn the_scale_of_the_values_changes_nothing_else() {
    let corrupted = hit(&planted(&[30, 10, 9]), 0.2, "salt", f64::round);
    let repaired = fit(&corrupted).reconstruct(&corrupted).unwrap();
    for scale in [2f64.powi(-200), 256.0, 2f64.powi(200)] {
        let scaled = &corrupted * scale;
        assert!(error(&(fit(&scaled).reconstruct(&scaled).unwrap() / scale), &repaired) < 1e-9, "{scale}");
    }
}

#[test]
fn a_bright_spot_that_moves_over_a_dark_ground_is_no_outlier() {
    let spots = ArrayD::from_shape_fn(&[24, 12, 12][..], |index| {
        let centre = [1.3, 2.1].map(|pace| 5.5 + 3.0 * (pace * index[0] as f64).sin());
        (-((index[1] as f64 - centre[0]).powi(2) + (index[2] as f64 - centre[1]).powi(2)) / 6.0).exp()
    });
    let error = error(&fit(&spots).reconstruct(&spots).unwrap(), &spots);
    assert!(error < 0.06, "{error}");
}

#[test]
fn one_hot_pixel_does_not_hide_the_salt() {
    let clean = planted(&[60, 16, 14]);
    let mut corrupted = hit(&clean, 0.3, "salt", f64::round);
    corrupted[[7, 3, 3]] = 1000.0;
    let model = fit(&corrupted);
    assert_eq!(model.outlier_law().last().unwrap().0, 1.0);
    let error = error(&model.reconstruct(&corrupted).unwrap(), &clean);
    assert!(error < 0.03, "{error}");
}

#[test]
fn a_saved_model_repairs_as_the_fresh_one_does() {
    let (folder, corrupted) = (tempfile::tempdir().unwrap(), hit(&planted(&[30, 10, 9]), 0.2, "salt", f64::round));
    let (path, model) = (folder.path().join("model.npz"), fit(&corrupted));
    model.save(&path).unwrap();
    assert_eq!(Model::load(&path).unwrap().transform(&corrupted).unwrap(), model.transform(&corrupted).unwrap());
}

#[test]
fn constant_and_tiny_data_come_back_as_they_are() {
    for (shape, value) in [(&[9, 4, 4][..], 0.0), (&[9, 4, 4], 3.0), (&[5, 3, 2], 1.0), (&[5, 1, 1], 2.0)] {
        let samples = ArrayD::from_elem(shape, value);
        let repaired = fit(&samples).reconstruct(&samples).unwrap();
        assert!(repaired.iter().all(|repaired| (repaired - value).abs() < 1e-6), "{shape:?}: {repaired}");
    }
}

#[test]
fn values_that_single_precision_cannot_tell_from_white_count_as_white() {
    let blob = |i: usize, a: usize, b: usize| (a as f64 - 4.0 - (i % 5) as f64).powi(2) + (b as f64 - 6.0).powi(2);
    let exact = ndarray::Array3::from_shape_fn((40, 16, 16), |(i, a, b)| 1.0 - (-blob(i, a, b) / 3.0).exp());
    let [first, second] = [exact.mapv(|value| f64::from(value as f32)), exact].map(|samples| {
        crate::Model::fit(&crate::Params::new("mixture"), &samples).unwrap().outliers(&samples).unwrap()
    });
    assert_eq!(first, second);
}

/// Bright discs of many sizes and places, with a soft edge, on a flat `ground`.
fn discs(ground: f64) -> ArrayD<f64> {
    ArrayD::from_shape_fn(&[96, 16, 16][..], |index| {
        let sample = index[0] as f64;
        let [row, column] = [(1, 1.3), (2, 2.1)].map(|(axis, pace)| index[axis] as f64 - 7.5 - (pace * sample).sin());
        let inside = (4.5 + (0.7 * sample).sin() - row.hypot(column)).clamp(0.0, 1.0);
        ground + inside * (0.5 + 0.2 * (0.4 * sample + 0.5 * row).cos())
    })
}

#[test]
fn a_flat_ground_is_no_outlier_among_impulses() {
    let clean = discs(0.1);
    let corrupted = hit(&clean, 0.3, "impulse", |draw| draw);
    let model = fit(&corrupted);
    let chances = model.outliers(&corrupted).unwrap();
    let on_ground = Vec::from_iter(chances.iter().zip(&corrupted).filter(|(_, value)| **value == 0.1));
    assert!(on_ground.iter().filter(|(chance, _)| **chance > 0.5).count() < on_ground.len() / 100);
    let error = error(&model.reconstruct(&corrupted).unwrap(), &clean);
    assert!(error < 0.15, "{error}");
}

#[test]
fn a_black_ground_is_no_pepper_among_impulses() {
    let clean = discs(0.0);
    let corrupted = hit(&clean, 0.3, "impulse", |draw| draw);
    let error = error(&fit(&corrupted).reconstruct(&corrupted).unwrap(), &clean);
    assert!(error < 0.2, "{error}");
}

#[test]
fn a_large_black_block_is_no_ground() {
    let (clean, mut stream) = (planted(&[80, 16, 16]), Stream::new(5, &[]));
    let mut blocked = clean.clone();
    for mut sample in blocked.outer_iter_mut() {
        let [row, column] = [(); 2].map(|()| stream.below(10));
        sample.slice_mut(ndarray::s![row..row + 7, column..column + 7]).fill(0.0);
    }
    let [before, after] = [&blocked, &fit(&blocked).reconstruct(&blocked).unwrap()].map(|one| error(one, &clean));
    assert!(after < 0.3 * before, "{after} and {before}");
}

#[test]
fn noise_that_grows_with_brightness_is_no_outlier() {
    let mut stream = Stream::new(3, &[]);
    // Nearly Poisson's law for ten counts at white.
    let mut count = |chance: f64| (0..100).filter(|_| stream.uniform() < chance / 10.0).count();
    let noisy = (planted(&[64, 16, 14]) * 0.9).mapv(|value| (count(value) as f64 / 10.0).min(1.0));
    let model = fit(&noisy);
    let share = model.outliers(&noisy).unwrap().mean().unwrap();
    assert!(share < 0.02, "{share}");
    assert!(error(&model.reconstruct(&noisy).unwrap(), &noisy) < 0.05);
}

#[test]
fn it_finds_a_grey_fill() {
    let clean = planted(&[60, 16, 14]);
    let error = |samples: &ArrayD<f64>| error(samples, &clean);
    let corrupted = hit(&clean, 0.3, "grey", |_| 0.3);
    assert!(error(&fit(&corrupted).reconstruct(&corrupted).unwrap()) < 0.2 * error(&corrupted));
}

#[test]
fn it_finds_the_flipped_entries_among_two_values() {
    let clean = discs(0.0).mapv(|value| f64::from(value > 0.1));
    let mut stream = Stream::new(4, &[]);
    let flipped = clean.mapv(|value| if stream.uniform() < 0.1 { 1.0 - value } else { value });
    let (folder, model) = (tempfile::tempdir().unwrap(), fit(&flipped));
    model.save(folder.path().join("model.npz")).unwrap();
    let model = Model::load(folder.path().join("model.npz")).unwrap();
    let is_flipped = (&flipped - &clean).abs();
    let mistakes = (model.outliers(&flipped).unwrap().round() - &is_flipped).abs().sum();
    assert!(mistakes < 0.35 * is_flipped.sum(), "{mistakes} of {}", is_flipped.sum());
    let changed = (fit(&clean).reconstruct(&clean).unwrap().round() - &clean).abs().mean().unwrap();
    assert!(changed < 0.002, "{changed}");
}

#[test]
fn too_few_samples_and_another_unit_are_refused_with_the_remedy() {
    let refusal = Model::fit(&Params::new("mixture"), &planted(&[4, 10, 9])).err().unwrap().to_string();
    assert!(refusal.contains("at least 5") && refusal.contains("patch-mixture"), "{refusal}");
    let samples = planted(&[30, 10, 9]);
    let model = fit(&samples);
    for scale in [255.0, 1.0 / 255.0] {
        let scaled = &samples * scale;
        for refusal in [model.transform(&scaled).unwrap_err(), model.outliers(&scaled).unwrap_err()] {
            assert!(refusal.to_string().contains("scale them as the training samples were"), "{refusal}");
        }
    }
    for darker in [0.0, 0.1] {
        model.transform(&(&samples * darker)).unwrap();
    }
}
