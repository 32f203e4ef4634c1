//! The tensor nuclear norm: the mean nuclear norm of a tensor's slices, after a transform along its channels.

use std::f64::consts::{PI, TAU};

use faer::Accum;
use ndarray::{Array2, Array3, ArrayView2, ArrayViewMut3, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::solve::shrink::shrink_singular_values;
use crate::tensor::dense::product_into;
use crate::tensor::parallel;

/// A transform along the channels, times √channels.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transform {
    Fourier,
    Cosine,
}

pub struct TubalNorm {
    transform: Transform,
    /// Orthonormal rows. Those of Fourier's transform are the constant, and then a cosine and a sine for each frequency.
    /// Such a pair gives a complex slice, which stands for its conjugate too.
    basis: Array2<f64>,
    slices: Array3<f64>,
}

impl TubalNorm {
    /// For tensors of this shape: channels × height × width.
    pub fn new(transform: Transform, shape: (usize, usize, usize)) -> Self {
        let count = shape.0 as f64;
        let mut basis = Array2::from_shape_fn((shape.0, shape.0), |(row, channel)| match transform {
            Transform::Cosine => (PI * row as f64 * (channel as f64 + 0.5) / count).cos(),
            Transform::Fourier => {
                let angle = TAU * (row.div_ceil(2) * channel) as f64 / count;
                if row > 0 && row % 2 == 0 { angle.sin() } else { angle.cos() }
            }
        });
        basis.outer_iter_mut().for_each(|mut row| row /= row.dot(&row).sqrt());
        Self { transform, basis, slices: Array3::zeros(shape) }
    }

    /// The proximal step: tensor ← argmin τ‖T‖ + ½‖T − tensor‖². Gives ‖T‖.
    pub fn shrink(&mut self, tensor: &mut Array3<f64>, threshold: f64) -> Result<f64> {
        let channels = self.basis.nrows() as f64;
        mix_channels(self.basis.view(), tensor, &mut self.slices);
        let (constant, mut rest) = self.slices.view_mut().split_at(Axis(0), 1);
        let planes = if self.transform == Transform::Fourier { 2 } else { 1 };
        let slices =
            Vec::from_iter([constant.reborrow()].into_iter().chain(rest.axis_chunks_iter_mut(Axis(0), planes)));
        let shrink = |(): &mut (), slice: ArrayViewMut3<f64>| {
            let weight = (slice.dim().0 as f64 / channels).sqrt();
            Ok(weight * shrink_singular_values(slice, weight * threshold)?)
        };
        let norm = parallel::map(slices.into_iter(), shrink).into_iter().sum();
        mix_channels(self.basis.t(), &self.slices, tensor);
        norm
    }
}

/// Channel i of `out` ← Σⱼ `matrix`ᵢⱼ · channel j of `tensor`.
pub fn mix_channels(matrix: ArrayView2<f64>, tensor: &Array3<f64>, out: &mut Array3<f64>) {
    let flat = (matrix.nrows(), tensor.len() / matrix.nrows());
    let tensor = tensor.view().into_shape_with_order(flat).expect("it has standard layout");
    let out = out.view_mut().into_shape_with_order(flat).expect("it has standard layout");
    product_into(out, Accum::Replace, matrix, tensor, 1.0);
}
