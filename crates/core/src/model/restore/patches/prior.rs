//! The mixture that patches are drawn from, laid out for [`super::condition`].

use ndarray::{Array1, Array2, ArrayView2};

use crate::error::{Result, bad_input};
use crate::solve::cholesky::Cholesky;
use crate::tensor::lane::{Lanes, Single, flat_mut};
use crate::tensor::parallel;

/// The most components: one for each number of a lane.
pub const COMPONENTS: usize = Single::WIDTH;

/// The law of some patches, each less its own level.
#[derive(Clone)]
pub struct Component {
    /// The share of the patches.
    pub weight: f64,
    pub mean: Array1<f64>,
    /// It includes `noise` on its diagonal.
    pub covariance: Array2<f64>,
    /// The variance of the dense noise.
    pub noise: f64,
}

/// A symmetric matrix for each component, stored in two ways.
pub struct Matrices {
    /// The lower triangle by rows, with the components side by side.
    pub across: Vec<Single>,
    /// Each component's whole rows, padded to full lanes.
    rows: Vec<Single>,
    diagonals: Vec<f32>,
    size: usize,
}

/// Where `row` starts in a lower triangle that is stored by rows.
#[inline(always)]
pub fn triangle(row: usize) -> usize {
    row * (row + 1) / 2
}

/// The lanes that hold `size` numbers.
#[inline(always)]
pub fn lanes(size: usize) -> usize {
    size.div_ceil(Single::WIDTH)
}

impl Matrices {
    /// Lanes without a component repeat the first.
    fn new(matrices: &[ArrayView2<f64>]) -> Self {
        let size = matrices[0].nrows();
        let mut across = vec![Single::ZERO; triangle(size)];
        let mut rows = vec![Single::ZERO; COMPONENTS * size * lanes(size)];
        for (index, rows) in rows.chunks_mut(size * lanes(size)).enumerate() {
            let matrix = matrices.get(index).unwrap_or(&matrices[0]);
            for (row, (out, values)) in rows.chunks_mut(lanes(size)).zip(matrix.outer_iter()).enumerate() {
                let out = flat_mut(out);
                out.iter_mut().zip(values).for_each(|(out, value)| *out = *value as f32);
                across[triangle(row)..].iter_mut().zip(&out[..=row]).for_each(|(lane, value)| lane.0[index] = *value);
            }
        }
        let diagonals = matrices.iter().flat_map(|matrix| matrix.diag()).map(|value| *value as f32).collect();
        Self { across, rows, diagonals, size }
    }

    pub fn diagonal(&self, component: usize) -> &[f32] {
        &self.diagonals[component * self.size..][..self.size]
    }

    #[inline(always)]
    pub fn row(&self, component: usize, row: usize) -> &[Single] {
        &self.rows[(component * self.size + row) * lanes(self.size)..][..lanes(self.size)]
    }
}

pub struct Prior {
    pub components: Vec<Component>,
    /// For each entry of a patch, with the components side by side.
    pub means: Vec<Single>,
    pub covariances: Matrices,
    pub precisions: Matrices,
    /// −2 ln of the weights. It is huge in a lane without a component.
    pub penalties: Single,
    /// Of the covariances.
    pub log_determinants: Single,
}

impl Prior {
    /// From one to [`COMPONENTS`] components of one size.
    pub fn new(components: Vec<Component>) -> Result<Self> {
        let invert = |(): &mut (), component: &Component| {
            let factor = Cholesky::definite(component.covariance.view()).ok()?;
            Some((factor.inverse(), factor.log_determinant()))
        };
        let inverted = parallel::map(components.iter(), invert).into_iter().collect::<Option<(Vec<_>, Vec<_>)>>();
        let (inverses, log_determinants) = inverted.ok_or_else(|| bad_input!("a covariance has no inverse"))?;
        let at = |index: usize| if index < components.len() { index } else { 0 };
        let mean = |entry: usize| Single::from_fn(|index| components[at(index)].mean[entry]);
        Ok(Self {
            means: (0..components[0].mean.len()).map(mean).collect(),
            covariances: Matrices::new(&Vec::from_iter(components.iter().map(|one| one.covariance.view()))),
            precisions: Matrices::new(&Vec::from_iter(inverses.iter().map(Array2::view))),
            penalties: Single::from_fn(|index| components.get(index).map_or(1e30, |one| -2.0 * one.weight.ln())),
            log_determinants: Single::from_fn(|index| log_determinants[at(index)]),
            components,
        })
    }

    /// The same with `ridge` more on each diagonal, which an outlier that is still trusted misleads less.
    pub fn blunted(&self, ridge: f64) -> Result<Self> {
        let mut components = self.components.clone();
        components.iter_mut().for_each(|one| one.covariance.diag_mut().mapv_inplace(|value| value + ridge));
        Self::new(components)
    }

    /// The variance of the dense noise, as a mean over the patches.
    pub fn noise(&self) -> f64 {
        self.components.iter().map(|one| one.weight * one.noise).sum()
    }
}
