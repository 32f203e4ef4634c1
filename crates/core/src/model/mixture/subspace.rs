//! The low-rank part: orthonormal factors U⁽ʲ⁾ (n_j×r_j), and a Gaussian prior on the cores, which lets the other
//! samples fill in a badly hit one. The prior has K *components* V, and a variance for each entry of what they leave.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::random::Stream;
use crate::solve::cholesky::Cholesky;
use crate::tensor::batch::{Batch, Chain};
use crate::tensor::dense::{lower_gram, orthonormal, product, symmetric_eigen};
use crate::tensor::lane::Lanes;
use crate::tensor::precision::narrowed;

/// The most components. There are also four samples, and four entries of a core, for each.
const COMPONENTS: usize = 32;
/// A side this short keeps its full rank: it has too little in common to judge it by.
const SHORT: usize = 8;
/// Directions within this factor of the noise's edge are *faint*, and hint at as many more just under it.
const FAINT: f64 = 20.0;
/// Those more directions raise no rank above this share of its side.
const GENEROUS: f64 = 0.625;

pub struct Subspace {
    factors: Vec<Array2<f64>>,
    /// V (d×K) for cores of d entries.
    components: Array2<f64>,
    /// The prior's variance along each component, and then in each entry of a core.
    pub variances: Array1<f64>,
    /// The share of each of those directions that it does not have in common with an earlier one.
    pub room: Vec<f64>,
    /// How much each entry of a sample bears on its own fit, as a multiple of the mean.
    pub leverage: Array1<f64>,
}

/// Noisy views of the samples: Y = sample + white noise.
pub struct Targets<'a, L> {
    pub shape: &'a [usize],
    pub tiles: Vec<&'a [L]>,
    /// The variance of each sample's noise.
    pub noise: Array1<f64>,
}

/// Random coordinates of `count` samples along the components, from which [`Subspace::learn`] starts.
pub fn first_scores(count: usize, seed: u64) -> Array2<f64> {
    let mut stream = Stream::new(seed, &["mixture"]);
    Array2::from_shape_simple_fn((count, (count / 4).clamp(1, COMPONENTS)), || stream.normal())
}

fn row_major(matrix: ArrayView2<f64>) -> Array2<f64> {
    matrix.as_standard_layout().into_owned()
}

impl Subspace {
    pub fn new(
        factors: Vec<Array2<f64>>,
        components: Array2<f64>,
        variances: Array1<f64>,
        leverage: Array1<f64>,
    ) -> Self {
        let left = components.outer_iter().map(|row| (1.0 - row.dot(&row)).max(1e-3));
        Self {
            room: std::iter::repeat_n(1.0, components.ncols()).chain(left).collect(),
            factors: factors.iter().map(|factor| row_major(factor.view())).collect(),
            components: row_major(components.view()),
            variances,
            leverage,
        }
    }

    /// Learns from `targets`, in which a noisier sample weighs less. The components take one step of subspace
    /// iteration from the samples' last `scores` on them (n×K), which are updated.
    pub fn learn<L: Lanes>(targets: &Targets<L>, ranks: Option<&[usize]>, scores: &mut Array2<f64>) -> Result<Self> {
        let typical = crate::tensor::dense::median_above(&targets.noise, 0.0).unwrap_or(1.0);
        let weights = (&targets.noise / typical + 1.0).recip();
        let weights = &weights / weights.sum();
        let factor = |mode| directions(unfolding(targets, &weights, mode), ranks.map(|ranks| ranks[mode]));
        let factors = (0..targets.shape.len()).map(factor).collect::<Result<Vec<_>>>()?;
        let transposed: Vec<_> = factors.iter().map(|factor| narrowed(factor.t())).collect();
        let ranks: Vec<_> = factors.iter().map(Array2::ncols).collect();

        let (mut cores, mut chain) = (Batch::<L>::zeros(weights.len(), &ranks), Chain::default());
        for (cores, tile) in cores.tiles_mut().zip(&targets.tiles) {
            cores.copy_from_slice(chain.apply(tile, targets.shape, &transposed, |_| true));
        }
        let cores = cores.unpack(1.0);
        let mut scores = scores.slice_mut(s![.., ..scores.ncols().min(cores.ncols() / 4).max(1)]);
        let weighted = &scores * &weights.view().insert_axis(Axis(1));
        let components = orthonormal(product(cores.t(), weighted.view()).view());
        scores.assign(&product(cores.view(), components.view()));
        let rest = &cores - product(scores.view(), components.t());
        let energies = ndarray::concatenate![Axis(0), weights.dot(&scores.pow2()), weights.dot(&rest.pow2())];

        let (mut subspace, noise) =
            (Self::new(factors, components, energies, Array1::zeros(0)), weights.dot(&targets.noise));
        for (energy, room) in subspace.variances.iter_mut().zip(&subspace.room) {
            *energy = (*energy / room - noise).max(0.0);
        }
        subspace.leverage = subspace.leverage_at(noise);
        Ok(subspace)
    }

    /// The diagonal of the smoother's linear map at this variance of the noise, over its mean.
    fn leverage_at(&self, noise: f64) -> Array1<f64> {
        let gains = &self.variances / (&self.variances + noise) * ndarray::aview1(&self.room);
        let (along, rest) = gains.view().split_at(Axis(0), self.components.ncols());
        let squared: Vec<_> = self.factors.iter().map(Array2::pow2).collect();
        let rest =
            <Batch>::pack(rest.insert_axis(Axis(0)), &self.ranks(), 1.0).multiplied(&squared, |_| true).unpack(1.0);
        let leverage = along.dot(&self.expand(self.components.t()).pow2()) + rest.row(0);
        &leverage / leverage.mean().unwrap_or(0.0).max(f64::MIN_POSITIVE)
    }

    pub fn factors(&self) -> &[Array2<f64>] {
        &self.factors
    }

    pub fn components(&self) -> &Array2<f64> {
        &self.components
    }

    pub fn ranks(&self) -> Vec<usize> {
        self.factors.iter().map(Array2::ncols).collect()
    }

    pub fn sample_shape(&self) -> Vec<usize> {
        self.factors.iter().map(Array2::nrows).collect()
    }

    /// G ×_j U⁽ʲ⁾, flattened, for each row G of `cores`.
    pub fn expand(&self, cores: ArrayView2<f64>) -> Array2<f64> {
        <Batch>::pack(cores, &self.ranks(), 1.0).multiplied(&self.factors, |_| true).unpack(1.0)
    }
}

/// The unfolding of `targets` along `mode`, each sample times the root of its weight, and how many of its columns
/// are not the padding of a tile.
fn unfolding<L: Lanes>(targets: &Targets<L>, weights: &Array1<f64>, mode: usize) -> (Array2<f64>, usize) {
    let (side, after) = (targets.shape[mode], targets.shape[mode + 1..].iter().product::<usize>());
    let fibres = targets.shape.iter().product::<usize>() / side;
    let mut values = Vec::with_capacity(side * fibres * targets.tiles.len() * L::WIDTH);
    let root = |sample| weights.get(sample).map_or(0.0, |weight: &f64| weight.sqrt());
    let roots = Vec::from_iter((0..targets.tiles.len() * L::WIDTH).map(root));
    for index in 0..side {
        for (tile, roots) in targets.tiles.iter().zip(roots.chunks_exact(L::WIDTH)) {
            for lane in tile.chunks(after).skip(index).step_by(side).flatten() {
                values.extend(lane.values().zip(roots).map(|(value, root)| value * root));
            }
        }
    }
    let matrix = Array2::from_shape_vec((side, values.len() / side), values).expect("rows are whole");
    (matrix, fibres * weights.len())
}

/// The leading left singular vectors of what the rows of `matrix` have in common: `rank` of them, or else those
/// that stand out of the noise of its `columns`.
///
/// The part of row i that the others cannot predict, of the energy 1/(C⁻¹)_ii for C = Y Yᵀ, is taken off C_ii
/// (Guttman's reduced matrix). Otherwise the errors of one row would get a direction of their own, and stay for good.
fn directions((matrix, columns): (Array2<f64>, usize), rank: Option<usize>) -> Result<Array2<f64>> {
    let side = matrix.nrows();
    let rank = rank.or((side <= SHORT).then_some(side));
    // A side that is longer than all else together is judged by the smaller Gram matrix.
    let is_tall = side > columns.max(SHORT) && rank.is_none_or(|rank| rank <= columns);
    let used: Vec<_> = if is_tall {
        (0..matrix.ncols()).filter(|&j| matrix.column(j).iter().any(|&y| y != 0.0) || j == 0).collect()
    } else {
        Vec::new()
    };
    let wide = if is_tall && rank.is_none_or(|rank| rank <= used.len()) {
        matrix.select(Axis(1), &used).reversed_axes()
    } else {
        matrix
    };
    let (rows, columns) = (wide.nrows(), if wide.nrows() == side { columns } else { side });

    let mut gram = lower_gram(wide.view());
    let ridge = (1e-13 * gram.diag().sum()).max(1e-150);
    gram.diag_mut().mapv_inplace(|energy| energy + ridge);
    let own = Cholesky::definite(gram.view())?.inverse().diag().recip();
    gram.diag_mut().scaled_add(-1.0, &own);
    let (energies, vectors) = symmetric_eigen(gram.view())?;

    // Predicting a row from the others fits some of its noise too. Marchenko and Pastur's edge lies under this one.
    let noise = own.mean().unwrap_or(0.0) * columns as f64 / (columns.saturating_sub(rows) + 1) as f64;
    let edge = 3.0 * (rows as f64 / columns as f64).sqrt() * noise;
    let above = |level: f64| energies.iter().filter(|&&energy| energy > level).count();
    let generous = (2 * above(edge) - above(FAINT * edge)).min((GENEROUS * rows as f64) as usize);
    let rank = rank.unwrap_or(above(edge).max(generous).max(1));
    let leading = vectors.slice(s![.., rows - rank..;-1]);
    Ok(if rows == side { row_major(leading) } else { orthonormal(product(wide.t(), leading).view()) })
}
