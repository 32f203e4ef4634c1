//! What a fit with no settings owes its user.

use ndarray::{Array2, ArrayD, IxDyn};

use super::{NMF, TUCKER, noisy};
use crate::model::kind::Ability;
use crate::model::{Estimator, Model, Params, kinds};
use crate::random::Stream;
use crate::settings::Settings;
use crate::tensor::dense::largest;

const WEIGHTED: [&str; 4] = ["l21-nmf", "huber-nmf", "cim-nmf", "cauchy-nmf"];

/// Forty samples of 12×10 in [0, 1], each a mixture of the first `terms` of nine products of a column and a row.
fn low_rank(terms: usize) -> ArrayD<f64> {
    let mut stream = Stream::new(1, &["low rank"]);
    let [cores, left, right] =
        [(40, 9), (12, 3), (10, 3)].map(|shape| Array2::from_shape_simple_fn(shape, || stream.uniform()));
    let term = |at: &IxDyn, k: usize| cores[[at[0], k]] * left[[at[1], k % 3]] * right[[at[2], (k + k / 3) % 3]];
    let samples = ArrayD::from_shape_fn(IxDyn(&[40, 12, 10]), |at| (0..terms).map(|k| term(&at, k)).sum::<f64>());
    &samples / largest(&samples)
}

#[test]
fn with_a_rank_to_spare_no_model_stalls_however_bright_the_samples() {
    let models = TUCKER.map(|kind| (kind, 9)).into_iter().chain(NMF.into_iter().chain(WEIGHTED).map(|kind| (kind, 3)));
    for ((kind, terms), brightness) in itertools::iproduct!(models, [0.0, 2.0, 100.0]) {
        let samples = low_rank(terms) + brightness;
        let model = Model::fit(&Params::new(kind).set("rank", 4), &samples).unwrap();
        let signal = (&samples - samples.mean().unwrap()).pow2().sum();
        let left = ((model.reconstruct(&samples).unwrap() - &samples).pow2().sum() / signal).sqrt();
        assert!(left < 0.05, "{kind} at {brightness}: {left}");
    }
}

#[test]
fn ten_times_the_iterations_gain_little_once_a_fit_has_converged() {
    let samples = noisy(&[40, 9, 8]);
    for kind in TUCKER.into_iter().chain(NMF).chain(WEIGHTED) {
        let params = Params::new(kind).set("rank", 3);
        let model = Model::fit(&params, &samples).unwrap();
        let longer = params.set("tolerance", 0).set("max_iterations", 10 * model.objective().len());
        let ends = [&model, &Model::fit(&longer, &samples).unwrap()].map(|model| *model.objective().last().unwrap());
        assert!(model.converged() == Some(true) && ends[1] > 0.99 * ends[0], "{kind}: {ends:?}");
    }
}

#[test]
fn models_of_one_shape_estimate_one_rank_whatever_the_brightness_and_contrast() {
    let samples = noisy(&[60, 12, 10]);
    let mut ranks = std::collections::BTreeSet::new();
    for kind in kinds::names().map(|kind| Estimator::new(kind, &Settings::new()).unwrap()) {
        for samples in [&samples, &(0.5 * &samples + 0.5)].into_iter().filter(|_| kind.can(Ability::EstimateRank)) {
            ranks.insert(kind.with_rank_of(samples.view()).unwrap().settings()["rank"].to_string());
        }
    }
    assert_eq!(Vec::from_iter(ranks), ["20", "[10,10]"]);
}
