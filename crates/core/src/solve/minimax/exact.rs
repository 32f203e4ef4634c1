//! The samples' errors in double precision, wherever that can matter to their maximum.
//!
//! A sum of errors averages their rounding away, but the largest of them does not. So errors in single precision only
//! rule out the samples that cannot be the worst, and the subproblems of the others are formed again.

use std::collections::BTreeMap;

use ndarray::ArrayView2;

use crate::solve::quadratic::{Quadratic, SampleErrors};
use crate::tensor::dense::{largest, product};
use crate::tensor::precision::Precision;

/// Single precision moves e_i by far less than this share of c_i + e_i.
const BLUR: f64 = 3e-5;
/// A larger entry of a factor could multiply terms that were too small for single precision.
const LARGEST_ENTRY: f64 = 1e6;

/// Forms the e_i of the given samples in double precision.
pub type Form<'a> = &'a dyn Fn(&[usize]) -> Vec<Quadratic>;

pub struct Exact<'a> {
    pub all: &'a SampleErrors,
    form: Form<'a>,
    known: BTreeMap<usize, Quadratic>,
}

impl<'a> Exact<'a> {
    pub fn new(all: &'a SampleErrors, form: Form<'a>) -> Self {
        Self { all, form, known: BTreeMap::new() }
    }

    /// The e_i of `samples`.
    pub fn of(&mut self, samples: &[usize]) -> Vec<&Quadratic> {
        let mut new = Vec::from_iter(samples.iter().copied().filter(|sample| !self.known.contains_key(sample)));
        // Neighbours are read from the same memory.
        new.sort_unstable();
        let formed = match self.all.precision {
            Precision::Single if !new.is_empty() => (self.form)(&new),
            Precision::Single | Precision::Double => new.iter().map(|&sample| self.all.sample(sample)).collect(),
        };
        self.known.extend(new.into_iter().zip(formed));
        samples.iter().map(|sample| &self.known[sample]).collect()
    }

    /// Takes those of the `errors` at `factor` that may be the largest to double precision.
    pub fn refine(&mut self, errors: &mut [f64], factor: ArrayView2<f64>) {
        if self.all.precision == Precision::Double {
            return;
        }
        let blur = |sample: usize| BLUR * (self.all.constants()[sample] + errors[sample]);
        let surely = (0..errors.len()).map(|sample| errors[sample] - blur(sample)).fold(0.0, f64::max);
        let is_wild = largest(factor) > LARGEST_ENTRY;
        let doubtful = Vec::from_iter((0..errors.len()).filter(|&i| is_wild || errors[i] + blur(i) >= surely));
        let gram = product(factor.t(), factor);
        for (sample, error) in doubtful.iter().zip(self.of(&doubtful)) {
            errors[*sample] = error.at(factor, &gram);
        }
    }
}
