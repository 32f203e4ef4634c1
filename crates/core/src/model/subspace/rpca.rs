//! Robust PCA (Candès, Li, Ma and Wright, 2011): X = L + S with the least ‖L‖_* + λ ‖S‖₁, for flattened samples in
//! the rows of X (n×d). With L = U Σ Vᵀ, a sample's code is its row of L V.
//!
//! The solver is the inexact augmented Lagrangian method of Lin, Chen and Ma (2010), started as pyrpca starts it.

use faer::Accum;
use itertools::izip;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, ArrayViewMut2, Axis, array, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::flat::require_positive;
use crate::model::iterations::require_count;
use crate::model::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Summary, take_matrix};
use crate::settings::{self, Settings, require};
use crate::solve::eigen::{MAX_SIDE, eigen_numbers, unspanned};
use crate::solve::lanczos::leading_of_gram;
use crate::solve::stop::Ending;
use crate::tensor::dense::{
    largest_magnitude, lower_gram, product, product_into, rows, symmetric_eigen, to_array, view,
};

/// The first penalty μ, times the largest singular value.
const FIRST_PENALTY: f64 = 1.25;
/// The factor by which μ grows in an iteration.
const GROWTH: f64 = 1.5;
/// In a fit, μ grows by this factor at most. A Gram matrix resolves singular values down to the resulting 1/μ.
const FIT_RANGE: f64 = 1e7;
/// The same in encoding, where a sample may be far smaller than the training ones.
const ENCODE_RANGE: f64 = 1e100;
/// A singular value of L under this share of the largest is rounding noise.
const NEGLIGIBLE: f64 = 1e-8;
/// Samples that are encoded at once.
const BLOCK: usize = 128;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
struct Rpca {
    /// The number of directions of the low-rank part that a code keeps. Unset, it keeps them all.
    rank: Option<usize>,
    /// The weight λ of the outliers, in units of 1/√(the longer side of the data). A higher one takes fewer entries for
    /// outliers.
    sparsity: f64,
    /// The fit stops after this many iterations, converged or not.
    max_iterations: usize,
    /// The fit has converged once the low-rank and the sparse part leave under this share of the data's norm.
    tolerance: f64,
}

impl Default for Rpca {
    fn default() -> Self {
        Self { rank: None, sparsity: 1.0, max_iterations: 1000, tolerance: 1e-7 }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let rpca: Rpca = settings::parse(given)?;
    require(rpca.rank != Some(0), "rank", "at least 1")?;
    require_positive("sparsity", rpca.sparsity)?;
    require_count("max_iterations", rpca.max_iterations, 1)?;
    require(rpca.tolerance >= 0.0, "tolerance", "at least 0")?;
    Ok(Box::new(rpca))
}

impl Kind for Rpca {
    fn version(&self) -> u32 {
        2
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        let (count, length) = (shape[0], shape[1..].iter().product::<usize>());
        let most = count.min(length);
        if most > MAX_SIDE {
            return Err(Error::Input(format!(
                "this model takes at most {MAX_SIDE} training samples of this size, but has {count}; train on fewer"
            )));
        }
        let wanted = format!("at most {most} for {count} training samples of {length} values each");
        require(self.rank.is_none_or(|rank| rank <= most), "rank", &wanted)
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct]
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        let numbers = eigen_numbers(count.min(length)) + 4.0 * count as f64 * length as f64;
        Cost { numbers, ..Cost::time(20.0, 5.0) }
    }

    fn fit(&self, samples: ArrayViewD<f64>, _: u64) -> Result<Fit> {
        self.check(samples.shape())?;
        let samples = rows(samples);
        let unit = largest_magnitude(&samples);
        if unit == 0.0 {
            return Err(Error::Input("all training samples are zero, so there is nothing to learn; check them".into()));
        }
        let weight = self.sparsity / (samples.nrows().max(samples.ncols()) as f64).sqrt();
        let (low_rank, mut summary) = self.pursue((&samples / unit).view(), weight)?;
        summary.objective.iter_mut().for_each(|objective| *objective *= unit);

        let (values, axes) = row_space(low_rank.view())?;
        let model = LowRank { options: *self, axes, values: values * unit, weight };
        let axes = model.kept_axes();
        summary.rank = vec![axes.ncols()];
        summary.warnings.extend(unspanned("the rows of the low-rank part", axes.view()));
        Ok(Fit { codes: product(low_rank.view(), axes.view()) * unit, model: Box::new(model), summary })
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let [axes, values, weight] = ["axes", "singular_values", "weight"].map(|name| take_matrix(&mut arrays, name));
        let (axes, values, weight) = (axes?, values?, weight?);
        let length = sample_shape.iter().product();
        let shaped = axes.nrows() == length && values.dim() == (1, axes.ncols()) && weight.dim() == (1, 1);
        let possible = axes.iter().all(|value| value.abs() < 2.0) && values.iter().chain(&weight).all(|&v| v > 0.0);
        if !shaped || !possible || axes.is_empty() || self.rank > Some(length) {
            return Err(Error::Input("`axes`, `singular_values` and `weight` do not suit each other".into()));
        }
        Ok(Box::new(LowRank { options: *self, axes, values: values.row(0).to_owned(), weight: weight[[0, 0]] }))
    }
}

impl Rpca {
    /// L, for λ = `weight`. The objective is ‖L‖_* + λ ‖X − L‖₁.
    fn pursue(&self, samples: ArrayView2<f64>, weight: f64) -> Result<(Array2<f64>, Summary)> {
        let spectral = leading_of_gram(wide(samples), 1)?.0[0].sqrt();
        let dual = &samples / spectral.max(largest_magnitude(&samples.abs().sum_axis(Axis(1))) / weight);
        let mut split = Split::new(samples, dual, weight, FIRST_PENALTY / spectral, FIT_RANGE);
        let allowed = self.tolerance.powi(2) * samples.pow2().sum();
        let (mut low_rank, mut rank) = (Array2::zeros(samples.dim()), 0);
        let mut summary = Summary { ending: Ending::Capped, ..Summary::default() };
        while summary.objective.len() < self.max_iterations && summary.ending == Ending::Capped {
            let values = shrink_singular_values(split.target.view(), 1.0 / split.penalty, rank, low_rank.view_mut())?;
            rank = values.len();
            let sparse: f64 = samples.iter().zip(&low_rank).map(|(value, fitted)| (value - fitted).abs()).sum();
            summary.objective.push(values.sum() + weight * sparse);
            if split.step(low_rank.view()).sum() <= allowed {
                summary.ending = Ending::Converged;
            }
        }
        Ok((low_rank, summary))
    }
}

/// The half of an iteration that fitting and encoding share: the sparse part S, the multipliers Y and the penalty μ.
struct Split<'a> {
    samples: ArrayView2<'a, f64>,
    dual: Array2<f64>,
    /// X − S + Y/μ, which the next L approximates.
    target: Array2<f64>,
    weight: f64,
    penalty: f64,
    largest_penalty: f64,
}

impl<'a> Split<'a> {
    /// Starts from S = 0. The penalty will grow by the factor `range` at most.
    fn new(samples: ArrayView2<'a, f64>, dual: Array2<f64>, weight: f64, penalty: f64, range: f64) -> Self {
        Self { samples, target: &dual / penalty + samples, dual, weight, penalty, largest_penalty: penalty * range }
    }

    /// S ← X − L + Y/μ, each entry shrunk by λ/μ; Y ← Y + μ (X − L − S); and μ grows.
    /// Returns ‖X − L − S‖² for each row.
    fn step(&mut self, low_rank: ArrayView2<f64>) -> Array1<f64> {
        let (penalty, next) = (self.penalty, (self.penalty * GROWTH).min(self.largest_penalty));
        let (inverse, ratio, threshold) = (1.0 / penalty, penalty / next, self.weight / penalty);
        self.penalty = next;
        let rows = izip!(self.samples.rows(), low_rank.rows(), self.dual.rows_mut(), self.target.rows_mut());
        let step_row = |(sample, fitted, dual, target)| {
            ndarray::Zip::from(sample).and(fitted).and(dual).and(target).fold(
                0.0,
                |squares, value: &f64, fitted: &f64, dual: &mut f64, target: &mut f64| {
                    // What shrinking takes off: X − L + Y/μ − S.
                    let taken = (value - fitted + *dual * inverse).clamp(-threshold, threshold);
                    let residual = taken - *dual * inverse;
                    (*dual, *target) = (penalty * taken, fitted + residual + ratio * taken);
                    squares + residual * residual
                },
            )
        };
        rows.map(step_row).collect()
    }
}

/// `matrix` or its transpose, whichever has fewer rows.
fn wide(matrix: ArrayView2<f64>) -> ArrayView2<f64> {
    if matrix.nrows() <= matrix.ncols() { matrix } else { matrix.reversed_axes() }
}

/// out ← M with each singular value σ lowered to max(σ − τ, 0), for τ = `threshold`; returns those left.
/// That is U diag(1 − τ/σ) Uᵀ M over the σ > τ, so the eigenvectors U of M Mᵀ will do in place of an SVD.
/// While `last_rank`, the number left by the iteration before, is small, a few leading ones are tried first.
fn shrink_singular_values(
    matrix: ArrayView2<f64>,
    threshold: f64,
    last_rank: usize,
    out: ArrayViewMut2<f64>,
) -> Result<Array1<f64>> {
    let out = if wide(matrix).dim() == out.dim() { out } else { out.reversed_axes() };
    let (guess, least) = (3 * last_rank + 4, threshold * threshold);
    let few = (12 * guess < out.nrows()).then(|| leading_of_gram(wide(matrix), guess)).transpose()?;
    let (squares, vectors) = match few.filter(|(squares, _)| squares[guess - 1] <= least) {
        Some(enough) => enough,
        None => symmetric_eigen(lower_gram(wide(matrix)).view())?,
    };
    // Whether they ascend or descend, those that are left lie together.
    let first = squares.iter().position(|&square| square > least).unwrap_or(0);
    let range = first..first + squares.iter().filter(|&&square| square > least).count();
    let (values, vectors) = (squares.slice(s![range.clone()]).sqrt(), vectors.slice(s![.., range]));
    let scaled = &vectors * &values.mapv(|value| 1.0 - threshold / value);
    product_into(out, Accum::Replace, scaled.view(), product(vectors.t(), wide(matrix)).view(), 1.0);
    Ok(values - threshold)
}

/// The singular values of L that are not negligible, descending, and its right singular vectors for them (d×r).
fn row_space(low_rank: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    let parts =
        view(low_rank).thin_svd().map_err(|_| Error::Failed("an SVD did not converge; check the data".into()))?;
    let all = parts.S().column_vector();
    let values: Array1<f64> = all.iter().copied().take_while(|&value| value > NEGLIGIBLE * all[0]).collect();
    if values.is_empty() {
        return Err(Error::Failed("every value counts as an outlier, and nothing is left; raise `sparsity`".into()));
    }
    let axes = to_array(parts.V().subcols(0, values.len()));
    Ok((values, axes))
}

struct LowRank {
    options: Rpca,
    /// V (d×r).
    axes: Array2<f64>,
    /// The diagonal of Σ.
    values: Array1<f64>,
    /// λ.
    weight: f64,
}

impl LowRank {
    /// The length of a code.
    fn rank(&self) -> usize {
        self.options.rank.unwrap_or(self.values.len())
    }

    /// The columns of V that a code keeps, and zeros if `rank` asks for more.
    fn kept_axes(&self) -> Array2<f64> {
        self.cut_to_rank(self.axes.view())
    }

    fn cut_to_rank(&self, matrix: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_shape_fn((matrix.nrows(), self.rank()), |index| matrix.get(index).copied().unwrap_or(0.0))
    }

    /// For each row x, the c with the least ½ cᵀ Σ⁻¹ c + λ ‖x − V c‖₁ (Feng, Xu and Yan, 2013). This is the fit's
    /// problem with V Σ^½ held fixed, and the training samples' codes solve it. The iteration is also the fit's, with
    /// c ← μΣ (I + μΣ)⁻¹ Vᵀ (x − s + y/μ), and each row stops on its own residual.
    fn pursue(&self, samples: ArrayView2<f64>) -> (Array2<f64>, Ending) {
        let unit = largest_magnitude(&self.values);
        let (samples, values) = (&samples / unit, &self.values / unit);
        let allowed = samples.pow2().sum_axis(Axis(1)) * self.options.tolerance.powi(2);
        let mut split =
            Split::new(samples.view(), Array2::zeros(samples.dim()), self.weight, FIRST_PENALTY, ENCODE_RANGE);
        let mut codes = Array2::zeros((samples.nrows(), values.len()));
        let mut unsettled: Vec<usize> = (0..samples.nrows()).collect();
        for _ in 0..self.options.max_iterations {
            let shares = values.mapv(|value| split.penalty * value / (1.0 + split.penalty * value));
            let latest = product(split.target.view(), self.axes.view()) * shares;
            let residuals = split.step(product(latest.view(), self.axes.t()).view());
            unsettled.iter().for_each(|&row| codes.row_mut(row).assign(&latest.row(row)));
            unsettled.retain(|&row| residuals[row] > allowed[row]);
            if unsettled.is_empty() {
                break;
            }
        }
        (codes * unit, if unsettled.is_empty() { Ending::Converged } else { Ending::Capped })
    }
}

impl Fitted for LowRank {
    fn encode(&self, samples: ArrayViewD<f64>, _: u64, _: Encoding) -> Result<Encoded> {
        let samples = rows(samples);
        let mut codes = Array2::zeros((samples.nrows(), self.rank()));
        let mut ending = Ending::Converged;
        for (block, mut out) in samples.axis_chunks_iter(Axis(0), BLOCK).zip(codes.axis_chunks_iter_mut(Axis(0), BLOCK))
        {
            let (found, block_ending) = self.pursue(block);
            out.assign(&self.cut_to_rank(found.view()));
            ending = ending.max(block_ending);
        }
        Ok(Encoded { codes, ending })
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(product(codes, self.kept_axes().t()))
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(vec![self.rank()])
    }

    fn arrays(&self) -> Arrays {
        let values = self.values.clone().insert_axis(Axis(0));
        let matrices = [("axes", self.axes.clone()), ("singular_values", values), ("weight", array![[self.weight]])];
        matrices.into_iter().map(|(name, matrix)| (name.to_owned(), matrix.into_dyn())).collect()
    }
}
