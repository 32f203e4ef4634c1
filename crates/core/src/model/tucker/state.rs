//! A decomposition under way, and the subproblem of each factor.

use ndarray::{ArrayViewD, Axis};

use super::factors::Factors;
use super::point::{Point, Start};
use super::sums::{CoreStep, Shapes, Sums};
use super::target::{Misfit, target};
use crate::random::Stream;
use crate::solve::quadratic::{Quadratic, SampleErrors};
use crate::tensor::batch::{Batch, Chain, squared_norms};
use crate::tensor::dense::{largest, rows};
use crate::tensor::lane::{Lane, Lanes, WIDTH, dot};
use crate::tensor::parallel;
use crate::tensor::precision::{Precision, Real};

/// The most samples in a pool, and the most values unless one tile has more. They are fixed, so that no sum depends on
/// the number of threads.
const POOL: usize = 80;
const POOL_VALUES: usize = 1 << 17;

/// The power of two at or just above the largest value. Dividing by it is exact, and gives the
/// solvers' guards one meaning whatever the data's unit. It is 1 for images scaled as the paper's.
pub fn unit(samples: ArrayViewD<f64>) -> f64 {
    unit_above(largest(&samples))
}

/// The [`unit`] of samples whose largest value is `most`.
pub fn unit_above(most: f64) -> f64 {
    if most > 0.0 { most.log2().ceil().max(-1000.0).exp2() } else { 1.0 }
}

/// The least and the greatest of the samples' largest values, leaving out samples of zeros.
pub fn peaks(samples: ArrayViewD<f64>) -> [f64; 2] {
    let peaks = samples.outer_iter().map(largest).filter(|&peak| peak > 0.0);
    peaks.fold([f64::INFINITY, 0.0], |[least, most], peak| [least.min(peak), most.max(peak)])
}

/// Whether single precision keeps the core of the `faintest` sample, when all are divided by one `unit`.
pub fn are_alike(faintest: f64, unit: f64) -> bool {
    faintest >= 1e-6 * unit
}

/// `samples` in multiples of `unit`.
pub fn pack<L: Lanes>(samples: ArrayViewD<f64>, unit: f64) -> Batch<L> {
    Batch::pack(rows(samples.view()).view(), &samples.shape()[1..], unit.recip())
}

/// Samples, with the cores and factors that approximate them. The factors always have double precision.
#[derive(Clone)]
pub struct State<L = Lane> {
    /// The samples, or the targets that stand in for them.
    pub samples: Batch<L>,
    pub cores: Batch<L>,
    pub factors: Factors,
    /// The subproblem that was formed last.
    pub errors: SampleErrors,
    /// How many tiles of samples add up to one of `errors`.
    pool: usize,
}

impl<L: Lanes> State<L> {
    pub fn new(samples: Batch<L>, cores: Batch<L>, factors: Factors) -> Self {
        let errors = SampleErrors::new(samples.count(), samples.squared_norms(), L::Number::PRECISION);
        Self { errors, samples, cores, factors, pool: 1 }
    }

    /// Factors and cores uniform on (0, 1), the same for every model.
    pub fn random(samples: Batch<L>, ranks: &[usize], seed: u64) -> Self {
        let mut stream = Stream::new(seed, &["tucker", "start"]);
        let factors = Factors::random(samples.shape(), ranks, &mut stream);
        let cores = Batch::from_fn(samples.count(), ranks, |_, _| stream.uniform());
        Self::new(samples, cores, factors)
    }

    /// With `zero_cores`, a random start has only random factors.
    pub fn starting(samples: Batch<L>, start: Start, zero_cores: bool) -> Self {
        match start {
            Start::Random { ranks, seed } => {
                let mut state = Self::random(samples, &ranks, seed);
                if zero_cores {
                    state.cores.tiles_mut().for_each(|tile| tile.fill(L::ZERO));
                }
                state
            }
            Start::Given(Point { cores, factors }) | Start::Rough(Point { cores, factors }) => {
                Self::new(samples, Batch::pack(cores.view(), &factors.ranks(), 1.0), factors)
            }
        }
    }

    /// The samples are freed first, so that the cores' copy raises no peak of memory.
    pub fn into_point(self) -> Point {
        drop((self.samples, self.errors));
        Point { cores: self.cores.unpack(1.0), factors: self.factors }
    }

    /// For a model that needs only the sum of the errors: each of `errors` then stands for the sum
    /// over several samples, which spares most of the writing to memory.
    pub fn pool_errors(&mut self) {
        self.pool = (POOL.min(POOL_VALUES / self.samples.shape().iter().product::<usize>()) / L::WIDTH).max(1);
        self.measure_samples();
    }

    fn measure_samples(&mut self) {
        let sums = parallel::map(self.samples.runs(self.pool), |room, run| squared_norms(run, room)).concat();
        let count = if self.pool == 1 { self.samples.count() } else { sums.len() * WIDTH };
        self.errors = SampleErrors::new(count, sums, L::Number::PRECISION);
    }

    /// Gives factor `mode` columns of unit length, and moves their lengths into the cores.
    pub fn normalise(&mut self, mode: usize) {
        let factor = &self.factors.plain[mode];
        let lengths = factor.map_axis(Axis(0), |column| column.dot(&column).sqrt()).mapv(|length| length.max(1e-100));
        self.cores.scale_slices(mode, lengths.as_slice().expect("it is new"));
        self.factors.set(mode, factor / &lengths);
    }

    /// Puts the [`target`]s for the current fit of `data` in the samples' place. Returns a misfit for each tile.
    pub fn majorise(&mut self, data: &Batch<L>, delta: f64) -> Vec<Misfit<L>> {
        let (tiles, factors) =
            (self.samples.tiles_mut().zip(data.tiles()).zip(self.cores.tiles()), self.factors.narrowed());
        parallel::map(tiles, |chain: &mut Chain<L>, ((targets, data), cores)| {
            target(chain, targets, data, cores, &factors, delta)
        })
    }

    /// Each sample's squared error, from its residuals. Unlike `errors`, these do not cancel where the fit is close.
    pub fn residual_errors(&self) -> Vec<f64> {
        let (tiles, factors) = (self.samples.tiles().zip(self.cores.tiles()), self.factors.narrowed());
        let misfits = parallel::map(tiles, |(chain, room): &mut (Chain<L>, Vec<L>), (samples, cores)| {
            room.resize(samples.len(), L::ZERO);
            target(chain, room, samples, cores, &factors, f64::INFINITY)
        });
        self.squared_errors(&misfits)
    }

    /// Fills the holes of `data` from the current fit. Returns each sample's squared error on its observed entries.
    pub fn impute(&mut self, data: &Batch<L>) -> Vec<f64> {
        let misfits = self.majorise(data, f64::INFINITY);
        self.measure_samples();
        self.squared_errors(&misfits)
    }

    /// Under an infinite δ, a sample's Huber loss is half its squared error.
    fn squared_errors(&self, misfits: &[Misfit<L>]) -> Vec<f64> {
        let halves = misfits.iter().flat_map(|misfit| misfit.huber.values());
        halves.take(self.samples.count()).map(|half| 2.0 * half).collect()
    }

    /// Fills `errors` with the subproblem of factor `mode`. A `core_step` runs first, while a tile is in the cache.
    pub fn form_subproblem(&mut self, mode: usize, core_step: Option<CoreStep<L>>) {
        let factors = self.factors.narrowed();
        let shapes = Shapes::new::<L>(self.samples.shape(), &factors, mode);
        let runs = self.samples.runs(self.pool).zip(self.cores.runs_mut(self.pool));
        parallel::map(runs.zip(self.errors.refill(shapes.factor())), |sums: &mut Sums<L>, (run, terms)| {
            sums.form(terms, run, &factors, &shapes, core_step);
        });
    }

    /// The errors of these `samples` in factor `mode`, formed in double precision.
    pub fn exact(&self, mode: usize, samples: &[usize]) -> Vec<Quadratic> {
        let factors = self.factors.narrowed();
        let shapes = Shapes::new::<Lane>(self.samples.shape(), &factors, mode);
        let form = |(sums, tile, cores): &mut (Sums<Lane>, Vec<Lane>, Vec<Lane>), samples: &[usize]| {
            self.samples.select(samples, tile);
            self.cores.select(samples, cores);
            let mut errors = SampleErrors::new(samples.len(), vec![dot(tile, tile)], Precision::Double);
            errors.refill(shapes.factor()).for_each(|terms| sums.form(terms, (tile, cores), &factors, &shapes, None));
            Vec::from_iter((0..samples.len()).map(|sample| errors.sample(sample)))
        };
        parallel::map(samples.chunks(WIDTH), form).into_iter().flatten().collect()
    }
}
