//! The multiplicative update of the cores (Eq. 8), and the two ways to encode.

use itertools::izip;
use ndarray::{Array1, ArrayViewD, Axis};

use super::norm::Norm;
use crate::model::holes::has_holes;
use crate::model::iterations::EncodingStop;
use crate::model::kind::{Encoded, Encoding};
use crate::model::tucker::decomposition::Encoder;
use crate::model::tucker::descent::{CONVERGED, converge, start_for_holes};
use crate::model::tucker::factors::{Factors, Narrow};
use crate::model::tucker::splitting::{SETTLED, Splitting};
use crate::model::tucker::state;
use crate::random::Stream;
use crate::solve::stop::StopRule;
use crate::tensor::batch::{Batch, Chain, pack_tile, squared_norms};
use crate::tensor::dense::rows;
use crate::tensor::lane::{Arithmetic, Lane, Lanes, Single, flat, vectorised};
use crate::tensor::parallel;
use crate::tensor::precision::{Precision, Real};

/// Adding and then subtracting this turns values under 1e-100 into zeros and leaves those over
/// 1e-68 as they are. Entries that shrink every iteration would otherwise become slow denormals.
pub const FLUSH: f64 = 1e-84;
/// The same in single precision, for values under 3e-21.
const SINGLE_FLUSH: f64 = 1e-13;
/// Single precision cannot tell whether the objective of a batch has settled to a finer tolerance.
const SINGLE_TOLERANCE: f64 = 1e-4;
/// The most steps that a tile takes at a time.
const MOST_STEPS: usize = 256;

/// G ← G ∘ N / D, for N = X ×_j A⁽ʲ⁾ᵀ and D = G ×_j A⁽ʲ⁾ᵀA⁽ʲ⁾. Returns ⟨G, D − 2N⟩ for the old G,
/// which is its squared error less ‖X‖². A larger guard on D would keep a faint column faint.
fn update<L: Lanes>(chain: &mut Chain<L>, cores: &mut [L], numerator: &[L], factors: &Narrow<L>) -> L {
    let denominator = chain.replace(cores, &factors.ranks(), &factors.grams);
    // Short sums keep more digits.
    let run = if L::Number::PRECISION == Precision::Single { 32 } else { cores.len() };
    vectorised!(|simd| {
        let least = simd.all(L::Number::either(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
        let (flush, twice, mut total) = (simd.all(L::Number::either(SINGLE_FLUSH, FLUSH)), simd.all(-2.0), L::ZERO);
        for (cores, numerator, denominator) in
            izip!(cores.chunks_mut(run), numerator.chunks(run), denominator.chunks(run))
        {
            let mut varying = L::ZERO;
            for (core, &above, &below) in izip!(cores, numerator, denominator) {
                varying = simd.fused(*core, simd.fused(twice, above, below), varying);
                let next = simd.over(simd.times(*core, above), simd.larger(below, least));
                *core = simd.minus(simd.plus(next, flush), flush);
            }
            total = simd.plus(total, varying);
        }
        total
    })
}

/// Eq. 8 as a step in [`state::State::form_subproblem`].
pub fn step<L: Lanes>(chain: &mut Chain<L>, cores: &mut [L], numerator: &[L], factors: &Narrow<L>) {
    update(chain, cores, numerator, factors);
}

/// The cores from which encoding starts: uniform on (0, 1), the same for every model.
pub fn start<L: Lanes>(count: usize, ranks: &[usize], seed: u64) -> Batch<L> {
    let mut stream = Stream::new(seed, &["tucker", "encode"]);
    Batch::from_fn(count, ranks, |_, _| stream.uniform())
}

/// Finds each sample's core of least squared error, which is the best under all three norms.
pub struct LeastSquares {
    pub norm: Norm,
    /// The stop rule of encoding `together`, and what is given of that of encoding `alone`.
    pub together: StopRule,
    pub alone: EncodingStop,
    /// Whether [`Splitting`] may be used.
    pub splits: bool,
    pub precision: Precision,
}

impl Encoder for LeastSquares {
    fn encode(&self, factors: &Factors, samples: ArrayViewD<f64>, seed: u64, encoding: Encoding) -> Encoded {
        // The paper's way has no place for holes.
        if encoding == Encoding::Alone || has_holes(&samples) {
            return self.encode_alone(factors, samples);
        }
        let [faintest, most] = state::peaks(samples.view());
        let unit = state::unit_above(most);
        if self.precision == Precision::Single
            && self.together.tolerance >= SINGLE_TOLERANCE
            && factors.suit_single()
            && state::are_alike(faintest, unit)
        {
            self.encode_together::<Single>(factors, samples, unit, seed)
        } else {
            self.encode_together::<Lane>(factors, samples, unit, seed)
        }
    }
}

impl LeastSquares {
    /// Each sample in a unit of its own, to its own optimum.
    fn encode_alone(&self, factors: &Factors, samples: ArrayViewD<f64>) -> Encoded {
        let units = Array1::from_iter(samples.outer_iter().map(state::unit));
        let (units, shape, has_holes) = (units.insert_axis(Axis(1)), &samples.shape()[1..], has_holes(&samples));
        let scaled = &rows(samples.view()) / &units;
        let (cores, ending) = match (self.splits && !has_holes).then(|| Splitting::new(factors)).flatten() {
            Some(splitting) => match self.alone.or(SETTLED) {
                stop if self.precision == Precision::Single && stop.tolerance >= SETTLED.tolerance => {
                    splitting.cores::<Single>(scaled.view(), shape, stop)
                }
                stop => splitting.cores::<Lane>(scaled.view(), shape, stop),
            },
            None => {
                let scaled = Batch::pack(scaled.view(), shape, 1.0);
                let (mut cores, delta) = match has_holes {
                    true => (start_for_holes(&scaled, factors), Some(f64::INFINITY)),
                    false => (Batch::zeros(scaled.count(), &factors.ranks()), None),
                };
                let ending = converge(&scaled, &mut cores, factors, delta, self.alone.or(CONVERGED));
                (cores.unpack(1.0), ending)
            }
        };
        Encoded { codes: cores * units, ending }
    }

    /// By Eq. 8 from random cores, until the objective over all the samples settles.
    fn encode_together<L: Lanes>(&self, factors: &Factors, samples: ArrayViewD<f64>, unit: f64, seed: u64) -> Encoded {
        let (factors, values) = (factors.narrowed(), rows(samples.view()));
        let mut numerators = Batch::<L>::zeros(values.nrows(), &factors.ranks());
        let tiles = values.axis_chunks_iter(Axis(0), L::WIDTH).zip(numerators.tiles_mut());
        let norms = parallel::map(tiles, |(chain, tile, room): &mut (Chain<L>, Vec<L>, _), (values, numerator)| {
            tile.resize(values.ncols(), L::ZERO);
            pack_tile(tile, values, unit.recip());
            numerator.copy_from_slice(chain.apply(tile, &samples.shape()[1..], &factors.transposed, |_| true));
            squared_norms(tile, room)
        })
        .concat();

        // A tile takes many steps while it is in the cache. Returns the objective before each.
        let advance = |cores: &mut Batch<L>, steps: usize| -> Vec<f64> {
            let varying = parallel::map(cores.tiles_mut().zip(numerators.tiles()), |chain, (cores, numerator)| {
                (0..steps).map(|_| update(chain, cores, numerator, &factors)).collect::<Vec<_>>()
            });
            let objective = |step: usize| {
                let parts = flat(&norms).iter().zip(varying.iter().flat_map(|tile| tile[step].values()));
                self.norm.objective(&parts.map(|(norm, rest)| (norm + rest).max(0.0)).collect::<Vec<_>>(), 1.0)
            };
            (0..steps).map(objective).collect()
        };
        let (mut cores, mut objective) = (start(values.nrows(), &factors.ranks(), seed), Vec::new());
        while !self.together.reached(&objective) {
            let done = objective.len();
            objective.extend(advance(&mut cores, self.together.likely(&objective).min(MOST_STEPS)));
            // The guess was too bold, which is rare: the same steps are taken again, up to where the rule stops.
            if let Some(end) = (done + 1..objective.len()).find(|&end| self.together.reached(&objective[..end])) {
                objective.truncate(end);
                cores = start(values.nrows(), &factors.ranks(), seed);
                advance(&mut cores, end);
            }
        }
        drop(numerators);
        Encoded {
            codes: cores.unpack(unit),
            ending: self.together.ending_above(&objective, self.norm.negligible(&norms)),
        }
    }
}
