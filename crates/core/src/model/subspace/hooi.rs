//! Orthogonal Tucker decomposition by higher-order orthogonal iteration (De Lathauwer, De Moor and Vandewalle, 2000).
//! Sample i is G_i ×₁ U⁽¹⁾ ×₂ U⁽²⁾ …, where the factors U⁽ʲ⁾ (n_j×r_j) have orthonormal columns, and any sign.

use ndarray::{Array2, ArrayView2, ArrayViewD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pca::principal_axes;
use crate::error::{Error, Result};
use crate::model::iterations::require_count;
use crate::model::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Summary, take_matrix};
use crate::model::rank::Estimate;
use crate::model::tucker::ranks::{self, Ranks};
use crate::settings::{self, Settings, require};
use crate::solve::eigen::{MAX_SIDE, eigen_numbers, unspanned};
use crate::solve::stop::StopRule;
use crate::tensor::batch::Batch;
use crate::tensor::dense::{largest_magnitude, rows};
use crate::tensor::lane::flat;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Hooi {
    /// The rank of each mode, or one for all. Unset, it is estimated.
    rank: Option<Ranks>,
    #[serde(flatten)]
    estimate: Estimate,
    /// The fit stops after this many iterations, converged or not.
    max_iterations: usize,
    /// The fit has converged once the cores' sum of squares grows by under this share of itself.
    tolerance: f64,
}

impl Default for Hooi {
    fn default() -> Self {
        Self { rank: None, estimate: Estimate::default(), max_iterations: 200, tolerance: 1e-10 }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let hooi: Hooi = settings::parse(given)?;
    hooi.estimate.check()?;
    require_count("max_iterations", hooi.max_iterations, 1)?;
    require(hooi.tolerance >= 0.0, "tolerance", "at least 0")?;
    Ok(Box::new(hooi))
}

impl Kind for Hooi {
    fn version(&self) -> u32 {
        3
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        ranks::check(self.rank.as_ref(), &shape[1..])?;
        let values = shape.iter().fold(1usize, |values, &side| values.saturating_mul(side));
        match shape[1..].iter().find(|&&side| side.min(values / side) > MAX_SIDE) {
            Some(side) => Err(Error::Input(format!(
                "with so many samples, this model takes sides of at most {MAX_SIDE}, but one is {side}; make it smaller"
            ))),
            None => Ok(()),
        }
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank]
    }

    fn cost(&self, _: usize, length: usize) -> Cost {
        Cost { numbers: eigen_numbers(length.isqrt()), ..Cost::time(2.0, 0.1) }
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        self.estimate.sides(&samples)
    }

    /// The start is the higher-order SVD: U⁽ʲ⁾ holds the leading left singular vectors of the samples' mode-j
    /// unfolding. A sweep takes them anew for each mode, after projecting the others. The objective is the squared
    /// error, ‖X‖² − ‖G‖².
    fn fit(&self, samples: ArrayViewD<f64>, _: u64) -> Result<Fit> {
        self.check(samples.shape())?;
        let shape = &samples.shape()[1..];
        let rank = self.rank.as_ref().map_or_else(|| self.estimate_rank(samples.view()), |rank| rank.of(shape))?;
        let matrix = rows(samples.view());
        let unit = largest_magnitude(&matrix).max(f64::MIN_POSITIVE);
        let batch = <Batch>::pack(matrix.view(), shape, 1.0 / unit);

        let start = rank.iter().enumerate().map(|(mode, &rank)| Ok(leading_rows(&batch, mode, rank)?.0));
        let mut projections = start.collect::<Result<Vec<_>>>()?;
        let stop = StopRule { min_iterations: 0, max_iterations: self.max_iterations, tolerance: self.tolerance };
        let mut captured = Vec::new();
        while !stop.reached(&captured) {
            let mut squares = 0.0;
            for (mode, &rank) in rank.iter().enumerate() {
                let projected = batch.multiplied(&projections, |other| other != mode);
                (projections[mode], squares) = leading_rows(&projected, mode, rank)?;
            }
            captured.push(squares);
        }

        let total: f64 = batch.squared_norms().iter().map(|norms| norms.sum()).sum();
        let empty = |(mode, rows): (usize, &Array2<f64>)| unspanned(&format!("the fibres of mode {mode}"), rows.t());
        let summary = Summary {
            rank,
            objective: captured.iter().map(|squares| (total - squares).max(0.0) * unit * unit).collect(),
            ending: stop.ending(&captured),
            warnings: projections.iter().enumerate().filter(|_| self.rank.is_some()).filter_map(empty).collect(),
            ..Summary::default()
        };
        let codes = batch.multiplied(&projections, |_| true).unpack(unit);
        Ok(Fit { model: Box::new(Orthogonal { projections }), codes, summary })
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let take = |(mode, &side): (usize, &usize)| {
            let factor = take_matrix(&mut arrays, &name(mode))?;
            let suits = factor.nrows() == side && (1..=side).contains(&factor.ncols());
            if !suits || !factor.iter().all(|value| value.abs() < 2.0) {
                return Err(Error::Input(format!("`{}` must have {side} rows and orthonormal columns", name(mode))));
            }
            Ok(transposed(&factor))
        };
        Ok(Box::new(Orthogonal { projections: sample_shape.iter().enumerate().map(take).collect::<Result<_>>()? }))
    }
}

/// Uᵀ for the `rank` leading left singular vectors U of the mode's unfolding, and the sum of squares that they hold.
fn leading_rows(batch: &Batch, mode: usize, rank: usize) -> Result<(Array2<f64>, f64)> {
    let (side, after) = (batch.shape()[mode], batch.shape()[mode + 1..].iter().product());
    // The order of the columns is of no account, and nor are the zeros that fill up the last tile.
    let mut values = Vec::with_capacity(batch.tiles().map(|tile| flat(tile).len()).sum());
    for index in 0..side {
        for run in batch.tiles().flat_map(|tile| tile.chunks(after).skip(index).step_by(side)) {
            values.extend_from_slice(flat(run));
        }
    }
    let unfolding = ArrayView2::from_shape((side, values.len() / side), &values).expect("the rows are equally long");
    let (variances, axes) = principal_axes(unfolding.t(), rank)?;
    Ok((transposed(&axes), variances.sum() * unfolding.ncols() as f64))
}

fn transposed(matrix: &Array2<f64>) -> Array2<f64> {
    matrix.t().as_standard_layout().into_owned()
}

fn name(mode: usize) -> String {
    format!("factor_{mode}")
}

struct Orthogonal {
    /// Uᵀ for each mode.
    projections: Vec<Array2<f64>>,
}

/// Each row of `tensors`, as a tensor, times `matrices[j]` in every mode j.
fn multiplied(tensors: ArrayView2<f64>, matrices: &[Array2<f64>]) -> Array2<f64> {
    let shape: Vec<usize> = matrices.iter().map(Array2::ncols).collect();
    <Batch>::pack(tensors, &shape, 1.0).multiplied(matrices, |_| true).unpack(1.0)
}

impl Fitted for Orthogonal {
    /// G = X ×_j U⁽ʲ⁾ᵀ, which leaves the least squared error.
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        Ok(multiplied(rows(samples).view(), &self.projections).into())
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(multiplied(codes, &Vec::from_iter(self.projections.iter().map(transposed))))
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.projections.iter().map(Array2::nrows).collect())
    }

    fn arrays(&self) -> Arrays {
        self.projections.iter().enumerate().map(|(mode, rows)| (name(mode), transposed(rows).into_dyn())).collect()
    }
}
