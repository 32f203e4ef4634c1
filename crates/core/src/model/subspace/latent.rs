//! Probabilistic PCA (Tipping and Bishop) and factor analysis: x = mean + W z + noise, with z standard normal and
//! Gaussian noise of diagonal covariance Ψ. A sample's code is the posterior mean of z.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pca::principal_axes;
use crate::error::Result;
use crate::model::cone::Origin;
use crate::model::flat::{Decode, Flat, Mapping, Matrices, Run, Shape};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::settings::require;
use crate::solve::cholesky::Cholesky;
use crate::solve::eigen::{eigen_numbers, mean_row, unspanned};
use crate::solve::stop::Ending;
use crate::tensor::dense::{largest, lower_gram, lower_product, product};

/// The least noise variance, as a share of the mean variance: a value that the factors explain fully would have none.
const NOISE_FLOOR: f64 = 1e-6;

pub type ProbabilisticPca = Latent<true>;
pub type FactorAnalysis = Latent<false>;

/// With `ISOTROPIC`, all values share one noise variance.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Latent<const ISOTROPIC: bool> {
    /// Where EM starts: at the optimum of probabilistic PCA, or from random loadings as in the MATLAB toolbox.
    start: Origin,
    /// The fit stops after this many steps of EM, converged or not.
    max_iterations: usize,
    /// The fit has converged once a step gains less than this in log-likelihood a sample.
    tolerance: f64,
    /// Whose formula gives a sample its features: that of the method's literature, or that of the MATLAB toolbox which
    /// the ℓ∞ paper used.
    mapping: Mapping,
}

impl<const ISOTROPIC: bool> Default for Latent<ISOTROPIC> {
    fn default() -> Self {
        Self { start: Origin::Svd, max_iterations: 200, tolerance: 1e-5, mapping: Mapping::Standard }
    }
}

impl<const ISOTROPIC: bool> Flat for Latent<ISOTROPIC> {
    const VERSION: u32 = 4;
    const SHAPES: &[Shape] = &[("mean", ['1', 'd']), ("loadings", ['d', 'f']), ("noise", ['1', 'd'])];

    fn decoder(&self) -> Option<Decode> {
        let decode: Decode = |model, codes| product(codes, model["loadings"].t()) + &model["mean"];
        (self.mapping == Mapping::Standard).then_some(decode)
    }

    fn cost(&self, count: usize, length: usize) -> Cost {
        Cost { numbers: eigen_numbers(count.min(length)), ..Cost::default() }
    }

    fn validate(&self) -> Result<()> {
        require_count("max_iterations", self.max_iterations, 1)?;
        require(self.tolerance >= 0.0, "tolerance", "at least 0")
    }

    /// EM from probabilistic PCA's optimum, W = U (Λ − σ²)^½ with σ² the mean of the variances left out.
    /// Or from the toolbox's start, in units of the largest value: W uniform on (0, 2) and σ² too in probabilistic PCA,
    /// and W uniform on (0, 1) with Ψ = I in factor analysis.
    /// With Z the codes and M the precision, a step sets W = XᵀZ (ZᵀZ + n M⁻¹)⁻¹ and Ψ = diag(XᵀX − W ZᵀX) / n.
    /// The objective is the negative log-likelihood a sample.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let (count, length) = (samples.nrows() as f64, samples.ncols());
        let mean = mean_row(samples);
        let centred = &samples - &mean;
        let variances = centred.pow2().sum_axis(Axis(0)) / count;
        let floor = NOISE_FLOOR * variances.sum() / length as f64;
        let (mut loadings, variance) = match self.start {
            Origin::Svd => {
                let (explained, axes) = principal_axes(centred.view(), rank)?;
                let left_out = ((variances.sum() - explained.sum()) / (length - rank).max(1) as f64).max(floor);
                (axes * explained.mapv(|variance| (variance - left_out).max(0.0).sqrt()), left_out)
            }
            Origin::Random => {
                let (unit, most) = (largest(samples), if ISOTROPIC { 2.0 } else { 1.0 });
                let loadings = Array2::from_shape_simple_fn((length, rank), || unit * most * run.stream.uniform());
                let variance = if ISOTROPIC { most * run.stream.uniform() } else { 1.0 };
                (loadings, (unit * unit * variance).max(floor))
            }
        };
        let mut noise = Array1::from_elem(length, variance);
        let mut posterior = Posterior::new(centred.view(), loadings.view(), &noise)?;
        let mut loss = posterior.loss(&variances, &noise);
        run.ending = Ending::Capped;
        for _ in 0..self.max_iterations {
            // For hundreds of samples, this is a third quicker than XᵀZ, which reads X by columns.
            let cross = product(posterior.codes.t(), centred.view()).t().as_standard_layout().into_owned() / count;
            let moment = lower_gram(posterior.codes.t()) / count + &posterior.covariance;
            loadings = product(cross.view(), Cholesky::definite(moment.view())?.inverse().view());
            noise = &variances - (&loadings * &cross).sum_axis(Axis(1));
            if ISOTROPIC {
                noise.fill(noise.sum() / length as f64);
            }
            noise.mapv_inplace(|variance| variance.max(floor));
            posterior = Posterior::new(centred.view(), loadings.view(), &noise)?;
            let before = std::mem::replace(&mut loss, posterior.loss(&variances, &noise));
            run.objective.push(loss);
            if before - loss < self.tolerance {
                run.ending = Ending::Converged;
                break;
            }
        }
        run.warnings.extend(unspanned("beyond their noise, the centred samples", loadings.view()));
        let model = Matrices::from([("mean", mean), ("loadings", loadings), ("noise", noise.insert_axis(Axis(0)))]);
        let codes = self.encode(&model, samples, 0, Encoding::Together)?;
        Ok((model, codes))
    }

    /// The toolbox gives X W (WᵀW)⁻¹ in probabilistic PCA and X W in factor analysis, for the centred samples X.
    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, _: Encoding) -> Result<Array2<f64>> {
        let (centred, loadings) = (&samples - &model["mean"], model["loadings"].view());
        if self.mapping == Mapping::Standard {
            return Ok(Posterior::new(centred.view(), loadings, &model["noise"].row(0).to_owned())?.codes);
        }
        let projected = product(centred.view(), loadings);
        if !ISOTROPIC {
            return Ok(projected);
        }
        let mut gram = product(loadings.t(), loadings);
        // A column of zeros gives a feature of zero.
        gram.diag_mut().mapv_inplace(|square| if square > 0.0 { square } else { 1.0 });
        Ok(product(projected.view(), Cholesky::definite(gram.view())?.inverse().view()))
    }
}

/// The distribution of z given each row of X (n×d): its precision is M = I + Wᵀ Ψ⁻¹ W.
struct Posterior {
    /// The means Z = X Ψ⁻¹ W M⁻¹ (n×f).
    codes: Array2<f64>,
    /// M⁻¹.
    covariance: Array2<f64>,
    /// log det M − tr(Z M Zᵀ) / n.
    evidence: f64,
}

impl Posterior {
    fn new(centred: ArrayView2<f64>, loadings: ArrayView2<f64>, noise: &Array1<f64>) -> Result<Self> {
        let weighted = &loadings / &noise.view().insert_axis(Axis(1));
        let precision = lower_product(loadings.t(), weighted.view()) + Array2::<f64>::eye(loadings.ncols());
        let precision = Cholesky::definite(precision.view())?;
        let (projected, covariance) = (product(centred, weighted.view()), precision.inverse());
        let codes = product(projected.view(), covariance.view());
        let evidence = precision.log_determinant() - (projected * &codes).sum() / centred.nrows() as f64;
        Ok(Self { codes, covariance, evidence })
    }

    /// ½ (log det 2πC + tr C⁻¹S) for C = W Wᵀ + Ψ, by Woodbury's identity; `variances` is the diagonal of S.
    fn loss(&self, variances: &Array1<f64>, noise: &Array1<f64>) -> f64 {
        (((noise * std::f64::consts::TAU).ln() + variances / noise).sum() + self.evidence) / 2.0
    }
}
