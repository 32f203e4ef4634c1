//! Principal component analysis, exact and centred: x ≈ mean + V c, with orthonormal axes V (d×f).

use ndarray::{Array1, Array2, ArrayView2, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::model::flat::{Decode, Flat, Matrices, Run, Shape};
use crate::model::kind::{Cost, Encoding};
use crate::solve::eigen::{Pairs, eigen_numbers, mean_row, unspanned};
use crate::solve::lanczos::leading_of_gram;
use crate::tensor::dense::product;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pca {}

impl Flat for Pca {
    const VERSION: u32 = 3;
    const SHAPES: &[Shape] = &[("mean", ['1', 'd']), ("axes", ['d', 'f'])];

    fn decoder(&self) -> Option<Decode> {
        Some(|model, codes| product(codes, model["axes"].t()) + &model["mean"])
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        Cost { numbers: eigen_numbers(count.min(length)), ..Cost::time(2.0, 0.1) }
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mean = mean_row(samples);
        let centred = &samples - &mean;
        let (_, axes) = principal_axes(centred.view(), rank)?;
        run.warnings.extend(unspanned("the centred samples", axes.view()));
        let codes = product(centred.view(), axes.view());
        Ok(([("mean", mean), ("axes", axes)].into(), codes))
    }

    /// c = Vᵀ (x − mean), which leaves the least squared error.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, _: Encoding) -> Result<Array2<f64>> {
        Ok(product((&samples - &model["mean"]).view(), model["axes"].view()))
    }
}

/// The `count` largest variances of `centred` rows (n×d), divided by n, and their unit axes (d×count).
/// An axis along which the rows do not vary is zero.
pub fn principal_axes(centred: ArrayView2<f64>, count: usize) -> Result<Pairs> {
    let (samples, pixels) = centred.dim();
    let found = count.min(samples).min(pixels);
    let wide = if samples < pixels { centred } else { centred.reversed_axes() };
    let (values, mut vectors) = leading_of_gram(wide, found)?;
    if samples < pixels {
        vectors = product(centred.t(), vectors.view()) / values.mapv(f64::sqrt);
    }
    let varying = values.iter().take_while(|&&value| value > 1e-12 * values[0].abs()).count();
    let (mut variances, mut axes) = (Array1::zeros(count), Array2::zeros((pixels, count)));
    variances.slice_mut(s![..varying]).assign(&(&values.slice(s![..varying]) / samples as f64));
    axes.slice_mut(s![.., ..varying]).assign(&vectors.slice(s![.., ..varying]));
    Ok((variances, axes))
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};

    use super::*;

    #[test]
    fn points_on_a_line_have_one_axis_whether_wide_or_tall() {
        let wide = array![[3.0, 4.0, 0.0], [-3.0, -4.0, 0.0]];
        for rows in [wide.clone(), ndarray::concatenate![Axis(0), wide, wide]] {
            let (variances, axes) = principal_axes(rows.view(), 3).unwrap();
            assert!((variances - array![25.0, 0.0, 0.0]).iter().all(|gap| gap.abs() < 1e-12));
            let expected = array![[0.6, 0.0, 0.0], [0.8, 0.0, 0.0], [0.0, 0.0, 0.0]];
            assert!((axes.abs() - expected).iter().all(|gap| gap.abs() < 1e-12));
        }
    }
}
