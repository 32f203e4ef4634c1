//! `patch-mixture`: a Gaussian mixture of the data's own patches, by which each entry is predicted from the others.
//!
//! An entry far from its prediction is an outlier, and is replaced like a hole. `start` makes a first guess, `learn` fits
//! the mixture to the repair so far, `condition` predicts, and `law` weighs. `fit` repeats the last three, and `repair`
//! the last two.

mod condition;
mod fill;
mod fit;
mod grid;
mod law;
mod learn;
mod lines;
mod neighbours;
mod picture;
mod piece;
mod prior;
mod range;
mod repair;
mod sparse;
mod start;
mod stored;
#[cfg(test)]
mod tests;

use ndarray::{Array2, Array3, Array4, ArrayView2, ArrayView3, ArrayView4, ArrayViewD, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::law::{HIGH, INSIDE, LOW};
use self::picture::Output;
use self::repair::Learned;
use super::each::picture_shape;
use crate::error::Result;
use crate::model::iterations::require_count;
use crate::model::kind::{
    Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Progress, Repaired, Restorer, Summary,
};
use crate::settings::{self, Settings};

#[derive(Serialize, Deserialize, JsonSchema)]
struct PatchMixture {
    /// How often the mixture is learned anew from the repair so far.
    rounds: usize,
}

impl Default for PatchMixture {
    fn default() -> Self {
        Self { rounds: 8 }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let model: PatchMixture = settings::parse(given)?;
    require_count("rounds", model.rounds, 1)?;
    Ok(Box::new(model))
}

impl Kind for PatchMixture {
    fn version(&self) -> u32 {
        1
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        picture_shape(&shape[1..]).map(drop)
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::Mask, Ability::EmptySlices, Ability::Outliers]
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(self)
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        Cost { fit: 40.0, encode: 10.0, numbers: 2.0 * (count * length) as f64 + 16.0 * fit::MOST_ENTRIES as f64 }
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let (rank, samples) = (samples.shape()[1..].to_vec(), samples.as_standard_layout());
        let pictures = as_pictures(samples.view(), &rank)?;
        let mut codes = Array4::zeros(pictures.dim());
        let output = Output { pictures: codes.view_mut(), outliers: None, smooths: false };
        let (learned, objective) = fit::fit(pictures, self.rounds, seed, output, &|_| {})?;
        let model = Box::new(Repairer { learned, sample_shape: rank.clone() });
        Ok(Fit { model, codes: as_rows(codes), summary: Summary { rank, objective, ..Summary::default() } })
    }

    fn restore(&self, arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let learned = stored::learned(arrays, picture_shape(sample_shape)?)?;
        Ok(Box::new(Repairer { learned, sample_shape: sample_shape.to_vec() }))
    }
}

impl Restorer for PatchMixture {
    fn repair(&self, given: ArrayView3<f64>, seed: u64, progress: Progress) -> Result<Repaired> {
        let [mut picture, mut outliers] = [(); 2].map(|()| Array3::zeros(given.dim()));
        let [pictures, chances] = [&mut picture, &mut outliers].map(|array| array.view_mut().insert_axis(Axis(0)));
        let output = Output { pictures, outliers: Some(chances), smooths: true };
        let (_, objective) = fit::fit(given.insert_axis(Axis(0)), self.rounds, seed, output, progress)?;
        Ok(Repaired { picture, outliers: Some(outliers), summary: Summary { objective, ..Summary::default() } })
    }
}

/// `samples`, which are in standard layout and may be flat, as pictures.
fn as_pictures<'a>(samples: ArrayViewD<'a, f64>, sample_shape: &[usize]) -> Result<ArrayView4<'a, f64>> {
    let ([height, width, channels], count) = (picture_shape(sample_shape)?, samples.len_of(Axis(0)));
    Ok(samples.into_shape_with_order([count, height, width, channels]).expect("the layout is standard"))
}

fn as_rows(pictures: Array4<f64>) -> Array2<f64> {
    let (count, height, width, channels) = pictures.dim();
    pictures.into_shape_with_order([count, height * width * channels]).expect("the layout is standard")
}

/// A sample's code is the sample with its holes and outliers replaced. It keeps dense noise, which averages out in a
/// distance, while smoothing would take detail that tells classes apart. A reconstruction is rid of that too.
struct Repairer {
    learned: Learned,
    sample_shape: Vec<usize>,
}

impl Repairer {
    /// The repairs of `samples` as rows, and if `maps` the chances of outliers.
    fn repair(&self, samples: ArrayViewD<f64>, smooths: bool, maps: bool) -> (Array2<f64>, Option<Array2<f64>>) {
        let samples = samples.as_standard_layout();
        let pictures = as_pictures(samples.view(), &self.sample_shape).expect("the shape was checked");
        let (mut repaired, mut chances) = (Array4::zeros(pictures.dim()), maps.then(|| Array4::zeros(pictures.dim())));
        let output =
            Output { pictures: repaired.view_mut(), outliers: chances.as_mut().map(Array4::view_mut), smooths };
        self.learned.repair(pictures, output, &|_| {});
        (as_rows(repaired), chances.map(as_rows))
    }
}

impl Fitted for Repairer {
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        Ok(self.repair(samples, false, false).0.into())
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(if self.learned.prior.noise() > 0.0 {
            self.repair(codes.into_dyn(), true, false).0
        } else {
            codes.to_owned()
        })
    }

    fn outliers(&self, samples: ArrayViewD<f64>) -> Option<Array2<f64>> {
        self.repair(samples, false, true).1
    }

    fn outlier_law(&self) -> Vec<(f64, f64)> {
        const BINS: usize = 16;
        // Where none was seen, the kinds are equally likely.
        let (range, rates) = (self.learned.range, self.learned.rates.map(|rate| rate + 1e-9));
        let inside = (0..BINS).map(|bin| ((bin as f64 + 0.5) / BINS as f64, rates[INSIDE] / BINS as f64));
        let bins = [(0.0, rates[LOW])].into_iter().chain(inside).chain([(1.0, rates[HIGH])]);
        bins.map(|(place, rate)| (range.low + place * (range.high - range.low), rate / rates.iter().sum::<f64>()))
            .collect()
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.sample_shape.clone())
    }

    fn arrays(&self) -> Arrays {
        stored::arrays(&self.learned)
    }
}
