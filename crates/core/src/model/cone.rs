//! Nonnegative columns that span the leading singular vectors, for a fit to start from.
//!
//! Random columns are almost parallel, and on bright data they stay so: the objective is then flat, and a fit stalls.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::subspace::pca::principal_axes;
use crate::error::Result;
use crate::random::Stream;
use crate::solve::cholesky::Cholesky;
use crate::tensor::dense::{largest, product};

/// Two starts for the `rank` columns of a factor. Each column has length 1.
pub struct Cones {
    /// Far apart, so that dark samples lie between them, at the cost of leaving the span a little.
    pub wide: Array2<f64>,
    /// Inside the span, and so the best there is for samples that are bright enough to lie between them.
    pub narrow: Array2<f64>,
}

impl Cones {
    /// For the factor whose columns are to combine into the rows of `samples` (n×m).
    ///
    /// The leading singular vectors U are recombined into H = U U_S⁻¹, which is the identity on a set S of rows. Each
    /// column of H is a bump with shallow negative lobes. The wide cone cuts those off, and the narrow one fills them
    /// with the first singular vector, which is nonnegative. Columns beyond the samples' span are random.
    pub fn new(samples: ArrayView2<f64>, rank: usize, stream: &mut Stream) -> Result<Self> {
        let (variances, axes) = principal_axes(samples, rank)?;
        let span = variances.iter().filter(|&&variance| variance > 0.0).count();
        let mut wide = Array2::from_shape_simple_fn(axes.dim(), || stream.uniform());
        let mut narrow = wide.clone();
        let first = axes.column(0).abs();
        let first = &first + 1e-9 * largest(&first);
        for (k, bump) in bumps(axes.slice(s![.., ..span]).to_owned(), stream).columns().into_iter().enumerate() {
            let depth = largest(&(-&bump / &first));
            wide.column_mut(k).assign(&bump);
            narrow.column_mut(k).assign(&(&bump + &first * depth));
        }
        let [wide, narrow] = [wide, narrow].map(|columns| {
            let columns = columns.mapv(|entry| entry.max(1e-6));
            &columns / &columns.pow2().sum_axis(Axis(0)).sqrt()
        });
        Ok(Self { wide, narrow })
    }
}

/// H = U U_S⁻¹, by Gauss–Jordan elimination on the columns. A pivot is drawn from the entries near its column's largest,
/// so that seeds give different starts which are all well conditioned.
fn bumps(mut columns: Array2<f64>, stream: &mut Stream) -> Array2<f64> {
    for k in 0..columns.ncols() {
        let weights = columns.column(k).mapv(|entry| entry.abs() * (1.0 + 0.2 * stream.uniform()));
        let pivot = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).expect("there is a row");
        let bump: Array1<f64> = &columns.column(k) / columns[[pivot, k]];
        for mut column in columns.columns_mut() {
            let share = column[pivot];
            column.scaled_add(-share, &bump);
        }
        columns.column_mut(k).assign(&bump);
    }
    columns
}

/// (AᵀA)⁻¹Aᵀ, which takes a sample to its least-squares code. A column that depends on the others gets none of it.
pub fn pseudo_inverse(factor: &Array2<f64>) -> Array2<f64> {
    let gram = product(factor.t(), factor.view());
    let (cholesky, mut solved) =
        (Cholesky::new(gram.nrows(), |i, j| gram[[i, j]]), factor.as_standard_layout().into_owned());
    solved.outer_iter_mut().for_each(|mut row| cholesky.solve(row.as_slice_mut().expect("it is row-major")));
    solved.t().as_standard_layout().into_owned()
}

/// The setting `start`.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// From the leading singular vectors, by way of a short least-squares fit.
    #[default]
    Svd,
    /// Uniform on (0, 1), as in the papers.
    Random,
}
