//! Laplacian eigenmaps (Belkin and Niyogi), with a heat kernel on the neighbour graph.

use ndarray::{Array1, Array2, ArrayView2, Axis, array, s};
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
use crate::settings::require;
use crate::solve::eigen::{eigen_numbers, smoothest};

/// An eigenvalue that is zero but for rounding. Its vector has no extension, and unseen samples get 0 there.
const NULL: f64 = 1e-9;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Laplacian {
    /// The number of nearest samples to which each is linked.
    neighbours: usize,
    /// The heat kernel's deviation, in units of the longest edge.
    sigma: f64,
    /// Coordinates after the first are zero if their eigenvalue is below this, since dividing by it would throw unseen
    /// samples far off. With 0, all are kept.
    min_eigenvalue: f64,
    /// Whose formula gives a sample its features: that of the method's literature, or that of the MATLAB toolbox which
    /// the ℓ∞ paper used.
    mapping: Mapping,
    /// Whether the toolbox's formula takes an unseen sample's distances in units of the longest edge, as the fit does.
    /// Some copies of the toolbox do not, and their features of images all but vanish.
    scaled_distances: bool,
}

impl Default for Laplacian {
    fn default() -> Self {
        Self { neighbours: 20, sigma: 1.0, min_eigenvalue: 0.1, mapping: Mapping::Standard, scaled_distances: true }
    }
}

impl Flat for Laplacian {
    const VERSION: u32 = 1;
    const SHAPES: &[Shape] = &[
        ("points", ['n', 'd']),
        ("embedding", ['n', 'f']),
        ("eigenvalues", ['1', 'f']),
        ("width", ['1', '1']),
        ("degrees", ['1', 'n']),
    ];
    const SPECTRAL: bool = true;

    /// Only the toolbox's formula needs the degrees.
    fn shapes(&self) -> &'static [Shape] {
        if self.mapping == Mapping::Toolbox { Self::SHAPES } else { &Self::SHAPES[..4] }
    }

    fn cost(&self, count: usize, _: usize) -> Cost {
        Cost { numbers: eigen_numbers(count) + (count as f64).powi(2), ..Cost::default() }
    }

    fn validate(&self) -> Result<()> {
        require_count("neighbours", self.neighbours, 1)?;
        require((0.0..=1.0).contains(&self.min_eigenvalue), "min_eigenvalue", "from 0 to 1")?;
        require_positive("sigma", self.sigma)
    }

    /// The smoothest solutions of W y = μ D y, where W_ij = exp(−d_ij² / 2(σ · longest edge)²) on the graph's edges.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let mut graph = neighbours(samples, self.neighbours);
        run.warnings.extend(bridge(&mut graph, samples));
        let longest = graph.iter().flatten().fold(0.0, |longest, near| near.distance.max(longest));
        let width = 2.0 * (self.sigma * longest).powi(2);
        let mut weights = Array2::zeros((graph.len(), graph.len()));
        for (own, list) in graph.iter().enumerate() {
            for near in list {
                // The floor keeps the graph in one piece under a narrow kernel.
                let weight = (-near.distance.powi(2) / width).exp().max(1e-12);
                (weights[[own, near.index]], weights[[near.index, own]]) = (weight, weight);
            }
        }
        let (values, mut embedding) = smoothest(weights.view(), rank)?;
        let kept = values.iter().take_while(|&&value| value.max(0.0) >= self.min_eigenvalue).count().max(1);
        if kept < rank {
            embedding.slice_mut(s![.., kept..]).fill(0.0);
            run.warnings.push(format!(
                "the last {} of the {rank} features are zero, as their eigenvalues are too small for Nyström's \
                 formula; lower `rank` to drop them, or `min_eigenvalue` to keep them",
                rank - kept
            ));
        }
        let mut model = Matrices::from([
            ("points", samples.to_owned()),
            ("embedding", embedding.clone()),
            ("eigenvalues", values.insert_axis(Axis(0))),
            ("width", array![[width]]),
        ]);
        if self.mapping == Mapping::Toolbox {
            model.insert("degrees", weights.sum_axis(Axis(0)).insert_axis(Axis(0)));
        }
        Ok((model, embedding))
    }

    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, encoding: Encoding) -> Result<Array2<f64>> {
        place(model["points"].view(), model["embedding"].view(), samples, self.neighbours, encoding, |_, list| {
            Ok(match self.mapping {
                Mapping::Standard => nystrom(model, list),
                Mapping::Toolbox => self.toolbox(model, list),
            })
        })
    }
}

/// exp(−d² / `width`) for each of `list`. Relative to the nearest, so that a remote sample's do not all vanish.
fn heat(list: &[Neighbour], width: f64) -> Array1<f64> {
    list.iter().map(|near| ((list[0].distance.powi(2) - near.distance.powi(2)) / width).exp()).collect()
}

/// Nyström's formula: y = Σ w_j y_j / (μ Σ w_j) over the sample's neighbours.
fn nystrom(model: &Matrices, list: &[Neighbour]) -> Array1<f64> {
    let inverses = model["eigenvalues"].row(0).mapv(|value| if value.abs() > NULL { 1.0 / value } else { 0.0 });
    blend(model["embedding"].view(), list, &heat(list, model["width"][[0, 0]])) * inverses
}

impl Laplacian {
    /// y = Σ k_j y_j / √(D_j Σ k), with k_j = exp(−d_j² / 2σ²) and the degrees D. Nothing divides by μ, and a code
    /// shrinks by about exp(−d² / 4σ²). That is slight only where d is in units of the longest edge.
    fn toolbox(&self, model: &Matrices, list: &[Neighbour]) -> Array1<f64> {
        let width = if self.scaled_distances { model["width"][[0, 0]] } else { 2.0 * self.sigma.powi(2) };
        let kernel = heat(list, width);
        let degrees: Array1<f64> = list.iter().map(|near| model["degrees"][[0, near.index]]).collect();
        let weights = &kernel / (degrees * kernel.sum()).sqrt();
        let shrinkage = (-list[0].distance.powi(2) / (2.0 * width)).exp();
        blend(model["embedding"].view(), list, &weights) * (weights.sum() * shrinkage)
    }
}
