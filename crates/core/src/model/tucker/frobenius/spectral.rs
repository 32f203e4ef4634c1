//! A start from the samples' singular vectors, for every nonnegative Tucker model.

use ndarray::{Array2, ArrayD, ArrayViewD, Axis};

use super::alternate::Algorithm;
use super::data::Data;
use crate::error::Result;
use crate::model::cone::{Cones, pseudo_inverse};
use crate::model::holes::mean_filled;
use crate::model::source::{Source, map_blocks, spaced};
use crate::model::tucker::factors::Factors;
use crate::model::tucker::point::{Point, Start};
use crate::model::tucker::state;
use crate::random::Stream;
use crate::solve::stop::StopRule;
use crate::tensor::lane::Lane;
use crate::tensor::precision::Precision;
use crate::tensor::rank::unfold;

/// The factors are found on evenly spaced samples with about this many values in all.
const MOST_VALUES: usize = 1 << 19;
/// Each cone is tried for so long.
const TRIAL: StopRule = StopRule { min_iterations: 0, max_iterations: 15, tolerance: 1e-4 };
/// A fit with holes is slower to show which cone is the better, as it has to fill them first.
const HOLED_TRIAL: StopRule = StopRule { max_iterations: 100, ..TRIAL };

/// Where a short fit by HALS ends, from the better of the two [`Cones`]. The cores are in multiples of `data.unit`.
pub fn start(data: &Data, ranks: &[usize], seed: u64, precision: Precision) -> Result<Point> {
    let (count, size) = (data.source.shape()[0], data.source.shape()[1..].iter().product::<usize>());
    let wanted = MOST_VALUES.div_ceil(size).max(ranks.iter().copied().max().unwrap_or(1));
    // Some entry may be observed in none of a few samples.
    let few = spaced(data.source, if data.has_holes { count } else { wanted })?;
    let (view, filled) = (few.view(), &mean_filled(few.view()) / data.unit);
    let trial = Data { source: &view, ..*data };

    let mut stream = Stream::new(seed, &["tucker", "cones"]);
    let cone = |(mode, &rank): (usize, &usize)| Cones::new(unfold(filled.view(), mode + 1).t(), rank, &mut stream);
    let cones = ranks.iter().enumerate().map(cone).collect::<Result<Vec<_>>>()?;
    let (wide, narrow): (Vec<_>, Vec<_>) = cones.into_iter().map(|cones| (cones.wide, cones.narrow)).unzip();
    let hals = Algorithm::hals(if data.has_holes { HOLED_TRIAL } else { TRIAL }, precision);
    let attempt = |factors: Vec<Array2<f64>>| {
        let point = projected(&filled.view(), 1.0, Factors::new(factors))?;
        hals.run(&trial, Start::Given(point)).map(|(point, summary)| (point, summary.objective.last().copied()))
    };
    let (wide, narrow) = (attempt(wide)?, attempt(narrow)?);
    let best = if narrow.1 < wide.1 { narrow.0 } else { wide.0 };
    if few.len_of(Axis(0)) == count { Ok(best) } else { projected(data.source, data.unit, best.factors) }
}

/// These `factors`, with each sample's least-squares core cut off at zero.
fn projected(source: &dyn Source, unit: f64, factors: Factors) -> Result<Point> {
    let inverses = Vec::from_iter(factors.plain.iter().map(pseudo_inverse));
    let project = |block: ArrayViewD<f64>| state::pack::<Lane>(block, unit).multiplied(&inverses, |_| true).unpack(1.0);
    let blocks = map_blocks(source, project)?;
    let cores = ndarray::concatenate(Axis(0), &Vec::from_iter(blocks.iter().map(Array2::view)));
    Ok(Point { cores: cores.expect("cores are alike").mapv_into(|entry| entry.max(0.0)), factors })
}

/// As [`start`], for complete or holed `samples` in memory, with the cores in multiples of `unit`.
pub fn start_in(samples: &ArrayD<f64>, unit: f64, ranks: &[usize], seed: u64, precision: Precision) -> Result<Point> {
    let view = samples.view();
    let data = Data::new(&view)?;
    start(&data, ranks, seed, precision)
        .map(|Point { cores, factors }| Point { cores: cores * (data.unit / unit), factors })
}
