//! The sum of nuclear norms of Liu, Musialski, Wonka and Ye (2013), by their HaLRTC: the least Σₖ αₖ‖L₍ₖ₎‖_* over the
//! three unfoldings that keeps the observed entries. Each unfolding is a variable Mₖ = L of its own.

use itertools::izip;
use ndarray::{Array3, ArrayView3, Zip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::admm::{Admm, Iteration, Observed, check_size, larger};
use super::each::Each;
use crate::error::Result;
use crate::model::holes::observed_mean;
use crate::model::kind::{Kind, Progress, Repaired, Restorer, Summary};
use crate::settings::{self, Settings, require};
use crate::solve::shrink::shrink_singular_values;

/// The weights for up to three channels, which have no low rank.
const FOR_COLOUR: [f64; 3] = [1.0, 1.0, 0.001];
/// The unfoldings along the height, the width and the channels: an order of the axes, and how many of them make the rows.
const UNFOLDINGS: [([usize; 3], usize); 3] = [([1, 0, 2], 1), ([0, 1, 2], 2), ([0, 1, 2], 1)];

#[derive(Serialize, Deserialize, JsonSchema)]
struct Snn {
    /// The weights of the unfoldings along the height, the width and the channels. Unset, they are 1 : 1 : 0.001 for up
    /// to three channels, and equal for more.
    weights: Option<[f64; 3]>,
    #[serde(flatten)]
    admm: Admm,
}

impl Default for Snn {
    fn default() -> Self {
        Self { weights: None, admm: Admm { penalty: 0.01, growth: Some(1.05), tolerance: 1e-4, max_iterations: 500 } }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let snn: Snn = settings::parse(given)?;
    let weighs =
        |weights: [f64; 3]| weights.iter().all(|weight| *weight >= 0.0) && weights.iter().sum::<f64>().is_normal();
    require(snn.weights.is_none_or(weighs), "weights", "three weights, such as [1, 1, 0.001]")?;
    snn.admm.check()?;
    Ok(Each::kind(snn, 1, 1.0))
}

impl Restorer for Snn {
    fn check_picture(&self, shape: [usize; 3]) -> Result<()> {
        check_size(shape)
    }

    fn repair(&self, picture: ArrayView3<f64>, _: u64, progress: Progress) -> Result<Repaired> {
        let observed = Observed::new(picture);
        if !observed.has_holes {
            let warnings = vec!["it only fills holes, so it left a picture without any as it was".to_owned()];
            let summary = Summary { warnings, ..Summary::default() };
            return Ok(Repaired { picture: picture.to_owned(), outliers: None, summary });
        }
        let (shape, mean) = (observed.values.dim(), observed_mean(&observed.values).unwrap_or(0.0));
        let weights = self.weights.unwrap_or(if shape.0 > FOR_COLOUR.len() { [1.0; 3] } else { FOR_COLOUR });
        let weights = weights.map(|weight| weight / weights.iter().sum::<f64>());
        let mut estimate = observed.values.mapv(|value| if value.is_nan() { mean } else { value });
        let [mut multipliers, mut parts] = [(); 2]
            .map(|()| UNFOLDINGS.map(|(axes, _)| Array3::<f64>::zeros(axes.map(|axis| observed.values.shape()[axis]))));
        let summary = self.admm.run(&observed, progress, &mut |penalty, ratio| {
            let (mut objective, mut change) = (0.0, 0.0);
            for (part, multiplier, (axes, leading), weight) in izip!(&mut parts, &multipliers, UNFOLDINGS, weights) {
                let all = Zip::from(&mut *part).and(estimate.view().permuted_axes(axes)).and(multiplier);
                all.for_each(|part, estimate, multiplier| *part = estimate + multiplier);
                let rows: usize = part.shape()[..leading].iter().product();
                let matrix = part.view_mut().into_shape_with_order((1, rows, estimate.len() / rows));
                objective +=
                    weight * shrink_singular_values(matrix.expect("its layout is standard"), weight / penalty)?;
            }
            // In a hole the multipliers sum to zero, so the new L is the mean of the Mₖ. Each order is its own inverse.
            let [first, second, third] = [0, 1, 2].map(|index| parts[index].view().permuted_axes(UNFOLDINGS[index].0));
            let all = Zip::from(&mut estimate).and(&observed.values).and(first).and(second).and(third);
            all.for_each(|estimate, observed, first, second, third| {
                let new = if observed.is_nan() { (first + second + third) / 3.0 } else { *observed };
                (change, *estimate) = (larger(change, (new - *estimate).abs()), new);
            });
            for (multiplier, part, (axes, _)) in izip!(&mut multipliers, &parts, UNFOLDINGS) {
                Zip::from(multiplier).and(part).and(estimate.view().permuted_axes(axes)).for_each(
                    |multiplier, part, estimate| {
                        (change, *multiplier) =
                            (larger(change, (estimate - part).abs()), ratio * (*multiplier + estimate - part));
                    },
                );
            }
            Ok(Iteration { objective, change })
        })?;
        Ok(observed.repaired(picture, estimate, false, summary))
    }
}
