//! Locally linear embedding (Roweis and Saul).

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::place::{blend, place};
use crate::error::Result;
use crate::model::flat::{Flat, Mapping, Matrices, Run, Shape, require_positive};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::neighbours::graph::bridge;
use crate::neighbours::search::Neighbour;
use crate::neighbours::search::neighbours;
use crate::solve::cholesky::Cholesky;
use crate::solve::eigen::{eigen_numbers, leading};
use crate::tensor::dense::product;

/// Saul and Roweis's ridge on a neighbourhood's Gram matrix, as a share of its trace.
pub const RIDGE: f64 = 1e-3;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lle {
    /// The number of nearest samples from which each is rebuilt.
    neighbours: usize,
    /// Regularises the weights that rebuild a sample, as a share of the trace of its neighbours' Gram matrix.
    ridge: f64,
    /// Whose formula gives a sample its features: that of the method's literature, or that of the MATLAB toolbox which
    /// the ℓ∞ paper used.
    mapping: Mapping,
}

impl Default for Lle {
    fn default() -> Self {
        Self { neighbours: 20, ridge: RIDGE, mapping: Mapping::Standard }
    }
}

impl Flat for Lle {
    const VERSION: u32 = 2;
    const SHAPES: &[Shape] = &[("points", ['n', 'd']), ("embedding", ['n', 'f'])];
    const SPECTRAL: bool = true;

    fn cost(&self, count: usize, _: usize) -> Cost {
        Cost { numbers: eigen_numbers(count) + (count as f64).powi(2), ..Cost::default() }
    }

    fn validate(&self) -> Result<()> {
        require_count("neighbours", self.neighbours, 1)?;
        require_positive("ridge", self.ridge)
    }

    /// The unit eigenvectors of (I − W)ᵀ(I − W) with the least eigenvalues, after the constant one.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mut graph = neighbours(samples, self.neighbours);
        run.warnings.extend(bridge(&mut graph, samples));
        let mut residual = Array2::<f64>::eye(graph.len());
        for (own, list) in graph.iter().enumerate() {
            for (near, weight) in list.iter().zip(barycentric(samples, samples.row(own), list, self.ridge)?) {
                residual[[own, near.index]] -= weight;
            }
        }
        let cost = product(residual.t(), residual.view());
        // Adding a constant to every entry lifts the constant vector's eigenvalue from 0 to above all others.
        let lift = 2.0 * cost.diag().sum() / graph.len() as f64;
        let (_, embedding) = leading((-(cost + lift)).view(), rank)?;
        Ok(([("points", samples.to_owned()), ("embedding", embedding.clone())].into(), embedding))
    }

    /// A sample lies among its neighbours' codes with the weights that rebuild it from them.
    /// This is the limit of Nyström's formula for LLE's kernel (Bengio and others).
    /// The toolbox passes over the nearest neighbour, as if it were the sample itself.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, encoding: Encoding) -> Result<Array2<f64>> {
        let (points, embedding) = (model["points"].view(), model["embedding"].view());
        let skipped = usize::from(self.mapping == Mapping::Toolbox);
        place(points, embedding, samples, self.neighbours + skipped, encoding, |row, list| {
            let list = &list[skipped.min(list.len() - 1)..];
            Ok(blend(embedding, list, &barycentric(points, samples.row(row), list, self.ridge)?))
        })
    }
}

/// The w that sums to 1 and minimises ‖sample − Σ w_j x_j‖² + ridge · tr(C) ‖w‖² over the listed points:
/// w ∝ (C + ridge · tr(C) I)⁻¹ 1, where C is the Gram matrix of the x_j − sample.
pub fn barycentric(
    points: ArrayView2<f64>,
    sample: ArrayView1<f64>,
    list: &[Neighbour],
    ridge: f64,
) -> Result<Array1<f64>> {
    let mut offsets = Array2::zeros((list.len(), sample.len()));
    for (mut offset, near) in offsets.outer_iter_mut().zip(list) {
        offset.assign(&points.row(near.index));
        offset -= &sample;
    }
    let mut gram = product(offsets.view(), offsets.t());
    gram /= gram.diag().sum().max(f64::MIN_POSITIVE);
    gram.diag_mut().mapv_inplace(|entry| entry + ridge);
    let weights = Cholesky::definite(gram.view())?.inverse().sum_axis(Axis(1));
    Ok(&weights / weights.sum())
}
