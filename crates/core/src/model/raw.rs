//! The control: a sample's features are its own values.

use ndarray::{Array2, ArrayView2, ArrayView3, ArrayViewD, Axis};

use super::holes::observed_mean;
use super::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Progress, Repaired, Restorer, Summary};
use crate::error::Result;
use crate::settings::{self, Settings};
use crate::tensor::dense::rows;

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Raw {}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    Ok(Box::new(settings::parse::<Raw>(given)?))
}

impl Kind for Raw {
    fn version(&self) -> u32 {
        1
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct]
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(self)
    }

    fn cost(&self, _: usize, _: usize) -> Cost {
        Cost::time(1.0, 0.05)
    }

    fn fit(&self, samples: ArrayViewD<f64>, _: u64) -> Result<Fit> {
        let summary = Summary { rank: samples.shape()[1..].to_vec(), ..Summary::default() };
        Ok(Fit { model: Box::new(Values(summary.rank.clone())), codes: rows(samples).into_owned(), summary })
    }

    fn restore(&self, _: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        Ok(Box::new(Values(sample_shape.to_vec())))
    }
}

impl Restorer for Raw {
    fn repair(&self, picture: ArrayView3<f64>, _: u64, _: Progress) -> Result<Repaired> {
        let (mut filled, mut summary) = (picture.to_owned(), Summary::default());
        if picture.iter().any(|value| value.is_nan()) {
            let overall = observed_mean(picture);
            for mut channel in filled.axis_iter_mut(Axis(2)) {
                let mean = observed_mean(&channel).or(overall).unwrap_or(0.0);
                channel.mapv_inplace(|value| if value.is_nan() { mean } else { value });
            }
            summary.warnings.push("holes got the mean of their channel; `filter = \"biharmonic\"` fills them".into());
        }
        Ok(Repaired { picture: filled, outliers: None, summary })
    }
}

/// It knows only the shape of a sample.
struct Values(Vec<usize>);

impl Fitted for Values {
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        Ok(rows(samples).into_owned().into())
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(codes.to_owned())
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.0.clone())
    }

    fn arrays(&self) -> Arrays {
        Arrays::new()
    }
}
