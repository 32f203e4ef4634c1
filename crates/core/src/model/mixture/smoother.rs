//! The posterior mean under a [`Subspace`]'s prior.

use itertools::izip;
use ndarray::Array2;

use super::subspace::Subspace;
use crate::tensor::batch::Chain;
use crate::tensor::lane::{Arithmetic, Lanes, add_scaled, vectorised};
use crate::tensor::precision::{Real, narrowed};

/// A subspace with its matrices, and their transposes, in the precision of the tiles.
pub struct Smoother<'a, L: Lanes> {
    pub subspace: &'a Subspace,
    factors: Vec<Array2<L::Number>>,
    transposed: Vec<Array2<L::Number>>,
    components: [Array2<L::Number>; 2],
}

impl<'a, L: Lanes> Smoother<'a, L> {
    pub fn new(subspace: &'a Subspace) -> Self {
        Self {
            subspace,
            factors: subspace.factors().iter().map(|factor| narrowed(factor.view())).collect(),
            transposed: subspace.factors().iter().map(|factor| narrowed(factor.t())).collect(),
            components: [subspace.components().view(), subspace.components().t()].map(narrowed),
        }
    }

    /// The posterior mean of a tile's `cores`, and the samples `fitted` by them, given `targets` with white noise of
    /// the variance t² = `noise`: each direction of the prior is shrunk by its *gain* v/(v + t²). Returns the gains'
    /// sum over the size of a sample, which is the mean leverage of an entry.
    pub fn smooth(&self, targets: &[L], noise: L, cores: &mut Vec<L>, fitted: &mut [L], chain: &mut Chain<L>) -> L {
        chain.apply(targets, &self.subspace.sample_shape(), &self.transposed, |_| true).clone_into(cores);
        let mut scores = chain.apply(cores, &[cores.len()], &self.components[1..], |_| true).to_vec();
        let add = |cores: &mut [L], sign: f64, scores: &[L], chain: &mut Chain<L>| {
            add_scaled(
                cores,
                L::Number::narrow(sign),
                chain.apply(scores, &[scores.len()], &self.components[..1], |_| true),
            );
        };
        add(cores, -1.0, &scores, chain);
        let mut gains = L::ZERO;
        vectorised!(|simd| for (entry, &variance, &room) in
            izip!(scores.iter_mut().chain(&mut *cores), &self.subspace.variances, &self.subspace.room)
        {
            let gain: L = simd.over(simd.all(variance), simd.plus(simd.all(variance), noise));
            *entry = simd.times(*entry, gain);
            gains = simd.fused(gain, simd.all(room), gains);
        });
        add(cores, 1.0, &scores, chain);
        fitted.copy_from_slice(chain.apply(cores, &self.subspace.ranks(), &self.factors, |_| true));
        L::from_fn(|sample| gains.get(sample) / fitted.len() as f64)
    }
}
