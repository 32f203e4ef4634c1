//! The cores of complete samples where a factor's columns are nearly parallel, by ADMM (Boyd and others, 2011, 5.2).
//!
//! Gradient steps crawl there. With columns of length 1, H = ⊗_j A⁽ʲ⁾ᵀA⁽ʲ⁾ and N = X ×_j A⁽ʲ⁾ᵀ, an iteration is
//! G = (H + ρI)⁻¹(N + ρ|W|) and then W ← W + α(G − W₊), and W₊ is the core. H + ρI is diagonal in the eigenbases of the
//! modes' Gram matrices, so that takes two chains of mode products.

use itertools::{iproduct, izip};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::factors::Factors;
use crate::solve::stop::{Ending, StopRule};
use crate::tensor::batch::{Batch, Chain, pack_tile};
use crate::tensor::dense::{product, symmetric_eigen};
use crate::tensor::lane::{Arithmetic, Lanes, Operand, vectorised};
use crate::tensor::parallel;
use crate::tensor::precision::Real;

/// When it stops, unless the settings say otherwise. Single precision cannot meet a finer tolerance.
pub const SETTLED: StopRule = StopRule { min_iterations: 0, max_iterations: 10_000, tolerance: 1e-5 };
/// Gradient steps are quicker up to this condition number of H.
const CONDITION: f64 = 300.0;
/// ρ and α.
const PENALTY: f64 = 0.1;
const RELAXATION: f64 = 1.7;
/// Progress is measured over so many iterations.
const STRETCH: usize = 10;

pub struct Splitting {
    /// For each mode: the eigenvectors U as columns, and UᵀAᵀ.
    bases: Vec<Array2<f64>>,
    projections: Vec<Array2<f64>>,
    /// For each entry of a core: an eigenvalue of H, and what takes W₊ back to the columns' own lengths.
    spectrum: Vec<f64>,
    scales: Array1<f64>,
}

impl Splitting {
    /// `None` where gradient steps are the better way.
    pub fn new(factors: &Factors) -> Option<Self> {
        let widen = |all: &[f64], own: &Array1<f64>| Vec::from_iter(iproduct!(all, own).map(|(all, own)| all * own));
        let (mut bases, mut projections, mut spectrum, mut scales) = (Vec::new(), Vec::new(), vec![1.0], vec![1.0]);
        for (factor, gram) in factors.plain.iter().zip(&factors.grams) {
            let inverse = gram.diag().mapv(|square| if square > 1e-200 { square.sqrt().recip() } else { 0.0 });
            let unit = factor * &inverse;
            let (values, vectors) = symmetric_eigen(product(unit.t(), unit.view()).view()).ok()?;
            (spectrum, scales) = (widen(&spectrum, &values.mapv(|value| value.max(0.0))), widen(&scales, &inverse));
            projections.push(product(vectors.t(), unit.t()));
            bases.push(vectors);
        }
        // Each mode's eigenvalues ascend.
        let is_hard = spectrum[spectrum.len() - 1] > CONDITION * spectrum[0];
        is_hard.then(|| Self { bases, projections, spectrum, scales: scales.into() })
    }

    /// The core of each row of `samples`, which has this `shape` and values of about 1.
    ///
    /// A sample stops once an iteration moves its reconstruction by under `stop.tolerance` of that. Nothing passes
    /// between samples, so each gets the same bits in any batch.
    pub fn cores<L: Lanes>(&self, samples: ArrayView2<f64>, shape: &[usize], stop: StopRule) -> (Array2<f64>, Ending) {
        // A smaller entry would only make slow denormals.
        let narrow = |matrix: ArrayView2<f64>| {
            Array2::from_shape_fn(matrix.dim(), |at| {
                L::Number::narrow(if matrix[at].abs() < 1e-16 { 0.0 } else { matrix[at] })
            })
        };
        let back = Vec::from_iter(self.bases.iter().map(|basis| narrow(basis.view())));
        let forth = Vec::from_iter(self.bases.iter().map(|basis| narrow(basis.t())));
        let projections = Vec::from_iter(self.projections.iter().map(|matrix| narrow(matrix.view())));
        let inverses = Vec::from_iter(self.spectrum.iter().map(|value| L::Number::narrow((value + PENALTY).recip())));
        let ranks = Vec::from_iter(self.bases.iter().map(Array2::ncols));

        let mut cores = Batch::<L>::zeros(samples.nrows(), &ranks);
        let tiles = samples.axis_chunks_iter(Axis(0), L::WIDTH).zip(cores.tiles_mut());
        let endings = parallel::map(tiles, |(chain, tile): &mut (Chain<L>, Vec<L>), (samples, results)| {
            tile.resize(samples.ncols(), L::ZERO);
            pack_tile(tile, samples, 1.0);
            let numerator = chain.apply(tile, shape, &projections, |_| true).to_vec();
            // W, the operand of the next product, and W₊ in the eigenbases as it was last measured.
            let [mut state, mut operand, mut before] = [(); 3].map(|()| results.to_vec());
            let mut going = Vec::from_iter(0..samples.nrows());
            for iteration in 1..=stop.max_iterations {
                let turned = chain.replace(&operand, &ranks, &forth);
                vectorised!(|simd| for (out, &turned, &numerator, inverse) in
                    izip!(&mut operand, turned, &numerator, &inverses)
                {
                    *out = simd.times(inverse.spread(simd), simd.fused(simd.all(PENALTY), turned, numerator));
                });
                let solved = chain.replace(&operand, &ranks, &back);
                vectorised!(|simd| for (out, state, &solved) in izip!(&mut operand, &mut state, solved) {
                    *state = simd.fused(simd.all(RELAXATION), simd.minus(solved, simd.larger(*state, L::ZERO)), *state);
                    *out = simd.larger(*state, simd.minus(L::ZERO, *state));
                });
                if iteration % STRETCH != 0 && iteration != stop.max_iterations {
                    continue;
                }
                let mut core = state.clone();
                vectorised!(|simd| for entry in &mut core {
                    *entry = simd.larger(*entry, L::ZERO);
                });
                let [moved, size] = self.progress(chain.replace(&core, &ranks, &forth), &mut before);
                let allowed = (STRETCH as f64 * stop.tolerance).powi(2);
                going.retain(|&sample| {
                    results.iter_mut().zip(&core).for_each(|(result, entry)| result.set(sample, entry.get(sample)));
                    moved.get(sample) > allowed * size.get(sample)
                });
                if going.is_empty() {
                    return Ending::Converged;
                }
            }
            Ending::Capped
        });
        (cores.unpack(1.0) * &self.scales, endings.into_iter().max().unwrap_or_default())
    }

    /// The squared norms of the reconstruction's change since `before`, and of itself. `before` becomes `now`.
    fn progress<L: Lanes>(&self, now: &[L], before: &mut [L]) -> [L; 2] {
        vectorised!(|simd| {
            let (mut moved, mut size) = (L::ZERO, L::ZERO);
            for (&now, before, &value) in izip!(now, before, &self.spectrum) {
                let change = simd.minus(now, std::mem::replace(before, now));
                moved = simd.fused(simd.times(simd.all(value), change), change, moved);
                size = simd.fused(simd.times(simd.all(value), now), now, size);
            }
            [moved, size]
        })
    }
}
