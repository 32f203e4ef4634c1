use ndarray::{Array3, Axis, Slice};

use super::{grainy, hit, psnr, scene};
use crate::arrays::npz;
use crate::model::{Keeping, Model, Params};

fn stack(seeds: std::ops::Range<u64>) -> Array3<f64> {
    let scenes = Vec::from_iter(seeds.map(|seed| scene([20, 24, 1], seed).remove_axis(Axis(2))));
    ndarray::stack(Axis(0), &Vec::from_iter(scenes.iter().map(|scene| scene.view()))).unwrap()
}

fn fit(samples: &Array3<f64>) -> Model {
    Model::fit(&Params::new("patch-mixture"), samples).unwrap()
}

#[test]
fn a_saved_model_repairs_new_samples_in_any_unit_and_leaves_clean_ones() {
    let (train, clean) = (hit(&stack(0..40), 0.3, f64::round), stack(40..50));
    let damaged = hit(&hit(&clean, 0.2, f64::round), 0.1, |_| f64::NAN);
    for (black, span) in [(0.0, 1.0), (-3000.0, 65535.0), (0.0, 1e-60)] {
        let scaled = |samples: &Array3<f64>| samples * span + black;
        let model = fit(&scaled(&train));
        let loaded = Model::restore(npz::from_bytes(&model.to_bytes(Keeping::Exact)).unwrap()).unwrap();
        let repaired = loaded.reconstruct(&scaled(&damaged)).unwrap();
        assert!(repaired == model.reconstruct(&scaled(&damaged)).unwrap());
        assert!(psnr(&((repaired - black) / span), &clean) > 42.0);
        assert!(loaded.reconstruct(&scaled(&clean)).unwrap() == scaled(&clean));
        let law = model.outlier_law();
        assert!([law[0], law[law.len() - 1]].iter().all(|(_, chance)| (chance - 0.5).abs() < 0.05), "{law:?}");
    }
}

#[test]
fn a_few_huge_values_do_not_set_the_unit() {
    let clean = stack(0..40);
    let damaged = hit(&clean, 0.01, |draw| 100.0 + 900.0 * draw);
    assert!(psnr(&fit(&damaged).reconstruct(&damaged).unwrap(), &clean) > 45.0);
}

#[test]
fn dense_noise_is_measured_and_stays_in_the_features_but_not_in_the_reconstruction() {
    let clean = stack(0..60);
    let noisy = grainy(&clean, 0.08);
    let model = fit(&noisy);
    let [weights, noises, range] = ["weights", "noises", "range"].map(|name| model.array(name).unwrap());
    let deviation = (&weights * &noises).sum().sqrt() * range[2];
    assert!((deviation / 0.08 - 1.0).abs() < 0.05, "{deviation}");
    let features = model.features(noisy.view().into_dyn()).unwrap();
    assert!(features.iter().zip(&noisy).filter(|(feature, given)| feature != given).count() < noisy.len() / 200);
    assert!(psnr(&model.reconstruct(&noisy).unwrap(), &clean) > psnr(&noisy, &clean) + 7.0);
    assert!(model.reconstruct(&clean).unwrap() == clean);
}

#[test]
fn a_damaged_file_and_samples_that_are_no_pictures_are_refused() {
    let samples = stack(0..5);
    let arrays = npz::from_bytes(&fit(&samples).to_bytes(Keeping::Exact)).unwrap();
    for name in ["range", "patch", "rates", "weights", "noises", "means", "covariances"] {
        let shorter = arrays[name].slice_axis(Axis(0), Slice::from(1..)).to_owned();
        for wrong in [Some(shorter), Some(arrays[name].mapv(|_| -1e30)), None] {
            let mut damaged = arrays.clone();
            damaged.remove(name);
            damaged.extend(wrong.map(|array| (name.to_owned(), array)));
            assert!(
                Model::restore(damaged).unwrap_err().to_string().contains("has the wrong shape or values"),
                "{name}"
            );
        }
    }
    let rows = samples.into_shape_with_order((5, 480)).unwrap();
    assert!(Model::fit(&Params::new("patch-mixture"), &rows).unwrap_err().to_string().contains("height and width"));
}
