//! A factor update as a small quadratic problem.
//!
//! With all else fixed, sample i's squared error in an n×r factor A is
//! e_i(A) = c_i − 2⟨A, P_i⟩ + ⟨A Q_i, A⟩, where P_i is n×r and Q_i is r×r.

use ndarray::{Array1, Array2, ArrayView2};

use crate::tensor::dense::{largest, product};
use crate::tensor::lane::{Half, Lane, Lanes, WIDTH, add_scaled, dot, flat, flat_mut};
use crate::tensor::parallel;
use crate::tensor::precision::Precision;

/// Tiles whose terms one thread sums. It is fixed, so that no sum depends on the number of threads.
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
        (self.constant - 2.0 * (&self.linear * &factor).sum() + (&self.gram * gram).sum()).max(0.0)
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
    /// In single precision, a lane holds two terms.
    terms: Vec<Lane>,
    /// That in which P and Q are formed and held. All arithmetic on them is in double precision.
    pub precision: Precision,
}

/// Where the P and Q go of the samples that one tile of [`Lanes`] holds.
pub struct Terms<'a> {
    lanes: &'a mut [Lane],
    shape: (usize, usize),
}

impl Terms<'_> {
    /// Stores the row-major `linear` and the lower triangle of `gram`.
    pub fn store<L: Lanes>(&mut self, linear: &[L], gram: &[L]) {
        let (rank, stride) = (self.shape.1, self.lanes.len() / (L::WIDTH / WIDTH));
        for (part, tile) in self.lanes.chunks_mut(stride).enumerate() {
            let mut rest = flat_mut(bytemuck::cast_slice_mut::<Lane, L>(tile)).as_chunks_mut::<WIDTH>().0;
            for lanes in std::iter::once(linear).chain(gram.chunks(rank).enumerate().map(|(row, all)| &all[..=row])) {
                let out = rest.split_off_mut(..lanes.len()).expect("a tile has room for its terms");
                for (lane, out) in lanes.iter().zip(out) {
                    *out = flat(std::slice::from_ref(lane)).as_chunks().0[part];
                }
            }
        }
    }
}

/// The terms of eight samples.
#[derive(Clone, Copy)]
enum Tile<'a> {
    Single(&'a [Half]),
    Double(&'a [Lane]),
}

impl Tile<'_> {
    /// The errors. They are clamped at zero, since the expansion cancels where the fit is almost exact.
    fn errors(self, weights: &[f64], constants: Lane) -> Lane {
        let varying: Lane = match self {
            Self::Single(terms) => dot(weights, terms),
            Self::Double(terms) => dot(weights, terms),
        };
        Lane::from_fn(|index| (constants.0[index] + varying.0[index]).max(0.0))
    }

    fn add_to(self, sums: &mut [Lane], weights: Lane) {
        match self {
            Self::Single(terms) => add_scaled(sums, weights, terms),
            Self::Double(terms) => add_scaled(sums, weights, terms),
        }
    }

    fn get(self, term: usize, sample: usize) -> f64 {
        match self {
            Self::Single(terms) => terms[term][sample].into(),
            Self::Double(terms) => terms[term].0[sample],
        }
    }
}

/// The number of terms for a factor of this shape.
fn size((rows, rank): (usize, usize)) -> usize {
    rows * rank + rank * (rank + 1) / 2
}

impl SampleErrors {
    /// Room for `count` samples whose c_i are `constants`.
    pub fn new(count: usize, constants: Vec<Lane>, precision: Precision) -> Self {
        Self { count, shape: (0, 0), constants, terms: Vec::new(), precision }
    }

    /// How many terms a lane holds, and so how many tiles one of [`Terms`] fills.
    fn packing(&self) -> usize {
        if self.precision == Precision::Single { 2 } else { 1 }
    }

    /// The lanes of a tile.
    fn stride(&self) -> usize {
        size(self.shape).div_ceil(self.packing())
    }

    fn tile(&self, index: usize) -> Tile<'_> {
        let lanes = &self.terms[index * self.stride()..][..self.stride()];
        match self.precision {
            Precision::Single => Tile::Single(&bytemuck::cast_slice(lanes)[..size(self.shape)]),
            Precision::Double => Tile::Double(lanes),
        }
    }

    /// Readies the terms for a factor of `shape`. The caller fills in every one.
    pub fn refill(&mut self, shape: (usize, usize)) -> impl Iterator<Item = Terms<'_>> {
        self.shape = shape;
        let (wanted, together) = (self.stride() * self.constants.len(), self.stride() * self.packing());
        if self.terms.len() < wanted {
            // Growing them in place would copy what is about to be replaced.
            self.terms = Vec::new();
            self.terms = vec![Lane::ZERO; wanted];
        }
        self.terms[..wanted].chunks_mut(together).map(move |lanes| Terms { lanes, shape })
    }

    /// Every c_i.
    pub fn constants(&self) -> &[f64] {
        &flat(&self.constants)[..self.count]
    }

    /// The mean of the c_i: the scale of the problem.
    pub fn mean_constant(&self) -> f64 {
        flat(&self.constants).iter().sum::<f64>() / self.count as f64
    }

    /// The constants and the terms of each tile, in runs.
    fn runs(&self) -> impl Iterator<Item = impl Iterator<Item = (Lane, Tile<'_>)>> {
        let runs = self.constants.chunks(RUN).enumerate();
        runs.map(move |(run, all)| (RUN * run..).zip(all).map(move |(index, constants)| (*constants, self.tile(index))))
    }

    /// Every e_i(`factor`).
    pub fn at(&self, factor: ArrayView2<f64>) -> Vec<f64> {
        let weights = weights(factor);
        let runs = parallel::map(self.runs(), |(): &mut (), tiles| {
            tiles.map(|(constants, tile)| tile.errors(&weights, constants)).collect::<Vec<_>>()
        });
        flat(&runs.concat())[..self.count].to_vec()
    }

    /// Every e_i(`factor`), and Σ w_i e_i for w_i = `weight`(e_i(`factor`)), in one pass over memory.
    pub fn reweighted(&self, factor: ArrayView2<f64>, weight: impl Fn(f64) -> f64 + Sync) -> (Vec<f64>, Quadratic) {
        let weights = weights(factor);
        let (errors, sum) = self.summed(|constants, tile| {
            let errors = tile.errors(&weights, constants);
            (errors, Lane(errors.0.map(&weight)))
        });
        (flat(&errors.concat())[..self.count].to_vec(), sum)
    }

    /// Σ e_i.
    pub fn total(&self) -> Quadratic {
        Quadratic { constant: flat(&self.constants).iter().sum(), ..self.summed(|_, _| ((), Lane([1.0; WIDTH]))).1 }
    }

    /// Σ w_i e_i. For a tile's constants and terms, `visit` gives a result, which is listed by runs, and the w_i.
    fn summed<T: Send>(&self, visit: impl Fn(Lane, Tile) -> (T, Lane) + Sync) -> (Vec<Vec<T>>, Quadratic) {
        let size = size(self.shape);
        let runs = parallel::map(self.runs(), |(): &mut (), tiles| {
            let mut sums = vec![Lane::ZERO; size + 1];
            let add = |(constants, tile): (Lane, Tile)| {
                let (result, weights) = visit(constants, tile);
                tile.add_to(&mut sums, weights);
                add_scaled(&mut sums[size..], weights, &[constants]);
                result
            };
            let results: Vec<T> = tiles.map(add).collect();
            (results, sums.into_iter().map(Lane::sum).collect::<Array1<f64>>())
        });
        let (results, sums): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let sums = sums.into_iter().reduce(|all, run| all + run).expect("there is a sample");
        (results, self.assemble(sums[size], |term| sums[term]))
    }

    /// e_i alone.
    pub fn sample(&self, index: usize) -> Quadratic {
        let tile = self.tile(index / WIDTH);
        self.assemble(flat(&self.constants)[index], |term| tile.get(term, index % WIDTH))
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
