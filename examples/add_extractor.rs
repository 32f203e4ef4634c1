//! The whole `ntd` program with one more model, `variance`, which keeps the pixels that vary most.
//!
//!     cargo run --release --example add_extractor -- run demo --set models=variance,l2 --set model.variance.keep=30

use std::process::ExitCode;

use robust_ntd::ndarray::{Array1, Array2, ArrayViewD, Axis};
use robust_ntd::{Arrays, Error, Extractor, Result};

/// The fields are the keys of `[model.variance]` in a spec.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Variance {
    /// How many pixels to keep.
    keep: usize,
}

impl Default for Variance {
    fn default() -> Self {
        Self { keep: 20 }
    }
}

impl Extractor for Variance {
    const KIND: &str = "variance";
    const VERSION: u32 = 1;

    fn fit(&self, samples: ArrayViewD<f64>, _seed: u64) -> Result<Arrays> {
        let variances = Array1::from_iter(samples.var_axis(Axis(0), 0.0));
        if !(1..=variances.len()).contains(&self.keep) {
            return Err(Error::Input(format!("`keep` must be from 1 to {}", variances.len())));
        }
        let mut pixels: Vec<usize> = (0..variances.len()).collect();
        pixels.sort_by(|&left, &right| variances[right].total_cmp(&variances[left]));
        let kept: Array1<f64> = pixels[..self.keep].iter().map(|&pixel| pixel as f64).collect();
        Ok(Arrays::from([("pixels".to_owned(), kept.into_dyn())]))
    }

    fn transform(&self, learned: &Arrays, samples: ArrayViewD<f64>) -> Result<Array2<f64>> {
        let count = samples.shape()[0];
        let flat = samples.to_shape((count, samples.len() / count)).expect("the same number of values");
        // What was learned may come from a file, so it is checked.
        let kept = learned.get("pixels").filter(|kept| kept.iter().all(|&pixel| (pixel as usize) < flat.ncols()));
        let kept = kept.ok_or_else(|| Error::Input("the model's `pixels` are damaged; fit it again".to_owned()))?;
        Ok(flat.select(Axis(1), &kept.iter().map(|&pixel| pixel as usize).collect::<Vec<_>>()))
    }
}

fn main() -> Result<ExitCode> {
    robust_ntd::register::<Variance>()?;
    Ok(robust_ntd::cli::main())
}
