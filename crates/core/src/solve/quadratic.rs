//! A factor update as a small quadratic problem.
//!
//! With all else fixed, sample i's squared error in an n×r factor A is
//! e_i(A) = c_i − 2⟨A, P_i⟩ + ⟨A Q_i, A⟩, where P_i is n×r and Q_i is r×r.

use bytemuck::zeroed_vec;
use itertools::izip;
use ndarray::{Array1, Array2, ArrayView2};

use crate::tensor::dense::{largest, product};
use crate::tensor::lane::{Arithmetic, Lane, Lanes, Single, WIDTH, flat, vectorised};
use crate::tensor::parallel;
use crate::tensor::precision::Precision;

/// So many times eight samples are summed by one thread. It is fixed, so that no sum depends on the number of threads.
const RUN: usize = 128;

/// e(A) = `constant` − 2⟨A, `linear`⟩ + ⟨A `gram`, A⟩.
#[derive(Clone)]
pub struct Quadratic {
    pub constant: f64,
    pub linear: Array2<f64>,
    pub gram: Array2<f64>,
}

impl Quadratic {
    /// e(`factor`), given `gram` = factorᵀ factor, and clamped at zero.
    pub fn at(&self, factor: ArrayView2<f64>, gram: &Array2<f64>) -> f64 {
        let inner = |left: ArrayView2<f64>, right: ArrayView2<f64>| left.flatten().dot(&right.flatten());
        (self.constant - 2.0 * inner(self.linear.view(), factor) + inner(self.gram.view(), gram.view())).max(0.0)
    }

    /// The same function, divided by `unit`, of the factor whose columns are divided by `scales`.
    pub fn rescaled(&self, scales: &Array1<f64>, unit: f64) -> Self {
        let per_unit = (scales / unit).to_vec();
        let [mut linear, mut gram] = [&self.linear, &self.gram].map(|matrix| matrix.as_standard_layout().into_owned());
        let rows = |matrix| Array2::<f64>::as_slice_mut(matrix).expect("it is new").chunks_exact_mut(scales.len());
        for (row, scale) in rows(&mut gram).zip(scales).chain(rows(&mut linear).map(|row| (row, &1.0))) {
            row.iter_mut().zip(&per_unit).for_each(|(entry, per_unit)| *entry = *entry * per_unit * scale);
        }
        Self { constant: self.constant / unit, linear, gram }
    }
}

/// The e_i of all samples, in tiles. A tile's *terms* are P, then the lower triangle of Q by rows.
#[derive(Clone)]
pub struct SampleErrors {
    count: usize,
    shape: (usize, usize),
    constants: Vec<Lane>,
    /// In single precision, these are [`Single`]s.
    terms: Vec<Lane>,
    /// That in which P and Q are formed and held. All arithmetic on them is in double precision.
    pub precision: Precision,
}

/// The number of terms for a factor of this shape.
fn size((rows, rank): (usize, usize)) -> usize {
    rows * rank + rank * (rank + 1) / 2
}

/// The terms of eight samples, or of twice eight.
#[derive(Clone, Copy)]
struct Tile<'a, L> {
    constants: &'a [Lane],
    terms: &'a [L],
}

impl<L: Lanes> Tile<'_, L> {
    const PARTS: usize = L::WIDTH / WIDTH;

    /// The errors. They are clamped at zero, since the expansion cancels where the fit is almost exact.
    fn errors(self, weights: &[f64]) -> impl Iterator<Item = Lane> {
        let ((weights, last_weights), (terms, last_terms)) = (weights.as_chunks::<4>(), self.terms.as_chunks::<4>());
        let varying = vectorised!(|simd| {
            // Four running sums, which do not wait for one another.
            let mut sums = [[Lane::ZERO; 4]; 2];
            for (weights, terms) in weights.iter().zip(terms) {
                for (part, sums) in sums[..Self::PARTS].iter_mut().enumerate() {
                    for at in 0..4 {
                        sums[at] = simd.fused(simd.all(weights[at]), simd.double(&terms[at], part), sums[at]);
                    }
                }
            }
            let mut totals = [Lane::ZERO; 2];
            for (part, &[mut a, b, c, d]) in sums[..Self::PARTS].iter().enumerate() {
                for (&weight, term) in last_weights.iter().zip(last_terms) {
                    a = simd.fused(simd.all(weight), simd.double(term, part), a);
                }
                totals[part] = simd.plus(simd.plus(a, b), simd.plus(c, d));
            }
            totals
        });
        let error =
            |(constants, varying): (&Lane, Lane)| Lane::from_fn(|at| (constants.0[at] + varying.0[at]).max(0.0));
        self.constants.iter().zip(varying).map(error)
    }

    /// Adds the terms to `sums`, and the constants to the last of those, with a lane of `weights` for each part.
    fn add_to(self, sums: &mut [Lane], weights: [Lane; 2]) {
        vectorised!(|simd| {
            let weights = { weights };
            for (sum, term) in sums.iter_mut().zip(self.terms) {
                for (part, &weights) in weights[..Self::PARTS].iter().enumerate() {
                    *sum = simd.fused(weights, simd.double(term, part), *sum);
                }
            }
            for (weights, &constants) in weights.into_iter().zip(self.constants) {
                sums[self.terms.len()] = simd.fused(weights, constants, sums[self.terms.len()]);
            }
        })
    }
}

/// What weighs a sample, given its error.
type Weight<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

impl SampleErrors {
    /// Room for `count` samples whose c_i are `constants`.
    pub fn new(count: usize, constants: Vec<Lane>, precision: Precision) -> Self {
        Self { count, shape: (0, 0), constants, terms: Vec::new(), precision }
    }

    /// Readies the terms of each tile for a factor of `shape`. The caller fills in every one.
    pub fn refill<L: Lanes>(&mut self, shape: (usize, usize)) -> impl Iterator<Item = &mut [L]> {
        self.shape = shape;
        let wanted = size(shape) * self.constants.len() / Tile::<L>::PARTS;
        if self.terms.len() < wanted {
            // Growing them in place would copy what is about to be replaced.
            self.terms = Vec::new();
            self.terms = zeroed_vec(wanted);
        }
        bytemuck::cast_slice_mut(&mut self.terms[..wanted]).chunks_mut(size(shape))
    }

    /// Every c_i.
    pub fn constants(&self) -> &[f64] {
        &flat(&self.constants)[..self.count]
    }

    /// The mean of the c_i: the scale of the problem.
    pub fn mean_constant(&self) -> f64 {
        flat(&self.constants).iter().sum::<f64>() / self.count as f64
    }

    /// Every e_i(`factor`).
    pub fn at(&self, factor: ArrayView2<f64>) -> Vec<f64> {
        self.pass(Some(factor), None).0
    }

    /// Every e_i(`factor`), and Σ w_i e_i for w_i = `weight`(e_i(`factor`)).
    pub fn reweighted(&self, factor: ArrayView2<f64>, weight: impl Fn(f64) -> f64 + Sync) -> (Vec<f64>, Quadratic) {
        let (errors, sums) = self.pass(Some(factor), Some(&weight));
        (errors, self.assemble(sums[sums.len() - 1], |term| sums[term]))
    }

    /// Σ e_i.
    pub fn total(&self) -> Quadratic {
        let sums = self.pass(None, Some(&|_| 1.0)).1;
        self.assemble(flat(&self.constants).iter().sum(), |term| sums[term])
    }

    /// One pass over memory, for the errors at a `factor`, the sums of terms and constants under a `weight`, or both.
    fn pass(&self, factor: Option<ArrayView2<f64>>, weight: Option<Weight>) -> (Vec<f64>, Array1<f64>) {
        match self.precision {
            Precision::Single => self.pass_in::<Single>(factor.map(weights), weight),
            Precision::Double => self.pass_in::<Lane>(factor.map(weights), weight),
        }
    }

    fn pass_in<L: Lanes>(&self, by_term: Option<Vec<f64>>, weight: Option<Weight>) -> (Vec<f64>, Array1<f64>) {
        let (size, parts) = (size(self.shape), Tile::<L>::PARTS);
        let runs = self.constants.chunks(RUN).zip(bytemuck::cast_slice::<_, L>(&self.terms).chunks(RUN / parts * size));
        let runs = parallel::map(runs, |(): &mut (), (constants, terms)| {
            let mut errors = vec![Lane::ZERO; constants.len()];
            let mut sums = zeroed_vec(weight.map_or(0, |_| size + 1));
            for (constants, terms, errors) in
                izip!(constants.chunks(parts), terms.chunks(size), errors.chunks_mut(parts))
            {
                let tile = Tile { constants, terms };
                if let Some(by_term) = &by_term {
                    errors.iter_mut().zip(tile.errors(by_term)).for_each(|(error, found)| *error = found);
                }
                if let Some(weight) = weight {
                    tile.add_to(&mut sums, [0, parts - 1].map(|part| Lane(errors[part].0.map(weight))));
                }
            }
            (errors, sums.into_iter().map(Lane::sum).collect::<Array1<f64>>())
        });
        let (errors, sums): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let sums = sums.into_iter().reduce(|all, run| all + run).expect("there is a sample");
        (flat(&errors.concat())[..self.count].to_vec(), sums)
    }

    /// e_i alone.
    pub fn sample(&self, index: usize) -> Quadratic {
        match self.precision {
            Precision::Single => self.sample_in::<Single>(index),
            Precision::Double => self.sample_in::<Lane>(index),
        }
    }

    fn sample_in<L: Lanes>(&self, index: usize) -> Quadratic {
        let terms: &[L] = bytemuck::cast_slice(&self.terms[index / L::WIDTH * size(self.shape)..]);
        self.assemble(flat(&self.constants)[index], |term| terms[term].get(index % L::WIDTH))
    }

    fn assemble(&self, constant: f64, term: impl Fn(usize) -> f64) -> Quadratic {
        let (rows, rank) = self.shape;
        let linear = Array2::from_shape_vec(self.shape, (0..rows * rank).map(&term).collect());
        let (mut gram, mut next) = (Array2::zeros((rank, rank)), rows * rank);
        let entries = gram.as_slice_mut().expect("it is new");
        for row in 0..rank {
            for column in 0..=row {
                entries[row * rank + column] = term(next + column);
                entries[column * rank + row] = entries[row * rank + column];
            }
            next += row + 1;
        }
        Quadratic { constant, linear: linear.expect("every row is whole"), gram }
    }
}

/// What each term is multiplied by in e(`factor`).
fn weights(factor: ArrayView2<f64>) -> Vec<f64> {
    let mut weights: Vec<f64> = factor.iter().map(|value| -2.0 * value).collect();
    for (row, entries) in product(factor.t(), factor).outer_iter().enumerate() {
        weights.extend(entries.iter().take(row).map(|value| 2.0 * value));
        weights.push(entries[row]);
    }
    weights
}

/// The share of its largest entry below which no entry of a solved factor falls. An exact zero
/// column would zero its cores in Eq. 8 and stay dead; a tiny one revives.
pub const FLOOR: f64 = 1e-10;

/// `factor`, with no entry under [`FLOOR`] of the largest.
pub fn floored(factor: Array2<f64>) -> Array2<f64> {
    let least = FLOOR * largest(&factor);
    factor.mapv_into(|value| value.max(least))
}

/// A solved factor update.
pub struct Update {
    pub factor: Array2<f64>,
    /// Every e_i at `factor`.
    pub errors: Vec<f64>,
    pub route: Route,
    /// The e_i at a factor that the solver proposed, and that was dropped as no better than the last.
    pub dropped: Option<Vec<f64>>,
}

impl Update {
    pub fn new(samples: &SampleErrors, factor: Array2<f64>, route: Route) -> Self {
        Self { errors: samples.at(factor.view()), factor, route, dropped: None }
    }
}

/// Which solver gave the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// The one that was asked for.
    Direct,
    /// Clarabel, because the structured solver could not certify its own.
    Fallback,
}
