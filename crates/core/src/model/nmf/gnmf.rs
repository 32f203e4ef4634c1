//! Graph-regularised NMF (Cai, He, Han and Huang, TPAMI 33(8), 2011): ‖X − H Wᵀ‖² + λ·tr(Hᵀ(D − A)H), where A joins
//! each sample to its nearest ones, and the diagonal D holds A's row sums.
//!
//! Shrinking H and growing W lowers the penalty without end, so there is no minimum to converge to. The method is
//! the paper's multiplicative updates, from its start and for its number of iterations.

use std::time::Instant;

use itertools::izip;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, Axis, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::basis::{BASIS, Encoder, fitted};
use super::loss::{Loss, scaled};
use super::tile::FLOOR;
use super::{Options, take_factor};
use crate::error::Result;
use crate::model::features::Features;
use crate::model::iterations::require_count;
use crate::model::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Summary};
use crate::model::rank::Estimate;
use crate::neighbours::graph::undirected;
use crate::neighbours::search::{Graph, nearest, neighbours};
use crate::random::Stream;
use crate::settings::{self, Settings, require};
use crate::solve::nnls;
use crate::solve::quadratic::Quadratic;
use crate::tensor::dense::{largest, product, rows};
use crate::tensor::lane::vectorised;
use crate::tensor::precision::Precision;

/// The stored training samples (n×m), their codes (n×r), and the λ of each component (1×r).
const POINTS: &str = "points";
const EMBEDDING: &str = "embedding";
const PENALTY: &str = "penalty";
/// The least denominator of an update.
const LEAST_DENOMINATOR: f32 = 1e-10;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Gnmf {
    /// The number of bases. Unset, it is estimated.
    rank: Option<usize>,
    #[serde(flatten)]
    estimate: Estimate,
    /// The number of nearest samples to which each is linked.
    neighbours: usize,
    /// The weight λ of the distances between neighbours' codes, beside the squared error.
    weight: f64,
    /// The number of random starts, of which the best goes on.
    starts: usize,
    /// The iterations after which the starts are compared.
    start_iterations: usize,
    /// The iterations of the best start, in all.
    max_iterations: usize,
    /// The updates of the codes, and then of the basis, that share one product with the samples. With 1 they alternate,
    /// as in the paper.
    updates_per_pass: usize,
    /// What a classifier sees: the code itself, or its isometric form, whose distances are those between
    /// reconstructions.
    features: Features,
}

impl Default for Gnmf {
    fn default() -> Self {
        Self {
            rank: None,
            estimate: Estimate::default(),
            neighbours: 5,
            weight: 1.0,
            starts: 10,
            start_iterations: 30,
            max_iterations: 1000,
            updates_per_pass: 10,
            features: Features::Isometric,
        }
    }
}

pub fn build(given: &Settings) -> Result<Box<dyn Kind>> {
    let model: Gnmf = settings::parse(given)?;
    model.plain()?;
    require(model.neighbours > 0, "neighbours", "at least 1")?;
    require((0.0..=1e9).contains(&model.weight), "weight", "from 0 to 1e9, such as 1")?;
    require_count("starts", model.starts, 1)?;
    require_count("start_iterations", model.start_iterations, 1)?;
    require_count("max_iterations", model.max_iterations, 1)?;
    require_count("updates_per_pass", model.updates_per_pass, 1)?;
    Ok(Box::new(model))
}

impl Gnmf {
    /// Plain NMF, whose rules for the rank hold here too.
    fn plain(&self) -> Result<Box<dyn Kind>> {
        super::build(Options { rank: self.rank, estimate: self.estimate, ..Options::default() }, Loss::Squares)
    }
}

impl Kind for Gnmf {
    fn version(&self) -> u32 {
        2
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        self.plain()?.check(shape)
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::EstimateRank, Ability::Nonnegative]
    }

    /// Each sample is compared with all the training samples, which the model keeps.
    fn cost(&self, count: usize, length: usize) -> Cost {
        let search = count as f64 / 500.0;
        let estimate = self.plain().map_or(0.0, |plain| plain.cost(count, length).numbers);
        Cost { fit: 4.0 + search, encode: 0.5 + search, numbers: estimate + 2.0 * count as f64 * length as f64 }
    }

    fn estimate_rank(&self, samples: ArrayViewD<f64>) -> Result<Vec<usize>> {
        self.plain()?.estimate_rank(samples)
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let clock = Instant::now();
        let rank = self.rank.map_or_else(|| self.estimate_rank(samples.view()).map(|ranks| ranks[0]), Ok)?;
        let points = rows(samples).into_owned();
        let unit = typical_length(points.view());
        let data = points.mapv(|value| scaled(value, unit));
        let single = data.mapv(|value| if value < f64::from(FLOOR) { 0.0 } else { value as f32 });
        let problem = Problem {
            graph: undirected(&neighbours(data.view(), self.neighbours)),
            squared_norm: data.fold(0.0, |sum, value| sum + value * value),
            transposed: single.t().as_standard_layout().into_owned(),
            data: single,
            weight: self.weight as f32,
            updates_per_pass: self.updates_per_pass,
            clock,
        };

        let mut stream = Stream::new(seed, &["gnmf"]);
        let attempts = (0..self.starts).map(|_| {
            let mut attempt = Attempt::random(points.dim(), rank, &mut stream);
            problem.advance(&mut attempt, self.start_iterations.min(self.max_iterations));
            attempt
        });
        let mut best = attempts.min_by(|a, b| a.objective().total_cmp(&b.objective())).expect("there is a start");
        problem.advance(&mut best, self.max_iterations);

        let (basis, mut summary) = (best.basis.mapv(f64::from), best.summary);
        summary.objective.iter_mut().for_each(|objective| *objective *= unit * unit);
        let lengths = column_lengths(&basis);
        let codes = best.codes.mapv(f64::from) * &lengths * unit;
        let penalty = (self.weight / lengths.pow2()).insert_axis(Axis(0));
        let arrays = [(BASIS, basis / &lengths), (POINTS, points), (EMBEDDING, codes.clone()), (PENALTY, penalty)];
        let arrays = arrays.into_iter().map(|(name, array)| (name.to_owned(), array.into_dyn())).collect();
        Ok(Fit { model: self.restore(arrays, &[data.ncols()])?, codes, summary })
    }

    fn restore(&self, mut arrays: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        let count = arrays.get(POINTS).and_then(|points| points.shape().first().copied()).unwrap_or(0).max(1);
        let basis = take_factor(&mut arrays, BASIS, sample_shape.iter().product(), self.rank)?;
        let manifold = Manifold {
            points: take_factor(&mut arrays, POINTS, count, Some(basis.nrows()))?,
            embedding: take_factor(&mut arrays, EMBEDDING, count, Some(basis.ncols()))?,
            penalty: take_factor(&mut arrays, PENALTY, 1, Some(basis.ncols()))?,
            neighbours: self.neighbours.min(count),
        };
        Ok(fitted(basis, self.features, manifold))
    }
}

/// The root mean square of the rows' lengths. The paper's start and λ suit samples of length 1.
fn typical_length(points: ArrayView2<f64>) -> f64 {
    let most = largest(points);
    most * (points.fold(0.0, |sum, &value| sum + scaled(value, most).powi(2)) / points.nrows() as f64).sqrt()
}

fn column_lengths(matrix: &Array2<f64>) -> Array1<f64> {
    matrix.pow2().sum_axis(Axis(0)).sqrt()
}

/// The factors H (n×r) and W (m×r) from one start.
struct Attempt {
    codes: Array2<f32>,
    basis: Array2<f32>,
    summary: Summary,
}

impl Attempt {
    /// Both uniform on (0, 1). Then W's columns get length 1, and H takes their scale.
    fn random((count, length): (usize, usize), rank: usize, stream: &mut Stream) -> Self {
        let [codes, basis] =
            [count, length].map(|rows| Array2::from_shape_simple_fn((rows, rank), || stream.uniform()));
        let lengths = column_lengths(&basis);
        let [codes, basis] = [codes * &lengths, basis / &lengths].map(|factor| factor.mapv(|value| value as f32));
        Self { codes, basis, summary: Summary { rank: vec![rank], ..Summary::default() } }
    }

    fn objective(&self) -> f64 {
        self.summary.objective.last().copied().unwrap_or(f64::INFINITY)
    }
}

/// What all starts share.
struct Problem {
    /// X (n×m), and Xᵀ.
    data: Array2<f32>,
    transposed: Array2<f32>,
    squared_norm: f64,
    graph: Graph,
    weight: f32,
    updates_per_pass: usize,
    clock: Instant,
}

impl Problem {
    /// Iterates until `attempt` has done `iterations` in all.
    fn advance(&self, Attempt { codes, basis, summary }: &mut Attempt, iterations: usize) {
        let (mut linear, mut gram) = products(&self.transposed, basis);
        let mut next = self.step(codes, &linear, &gram).0;
        // Updates of H since the last of W.
        let mut owed = 0;
        for done in summary.objective.len() + 1..=iterations {
            (*codes, owed) = (next, owed + 1);
            if owed == self.updates_per_pass || done == iterations {
                self.update_basis(basis, codes, std::mem::take(&mut owed));
                (linear, gram) = products(&self.transposed, basis);
            }
            let objective;
            (next, objective) = self.step(codes, &linear, &gram);
            summary.objective.push(objective);
            summary.elapsed.push(self.clock.elapsed().as_secs_f64());
        }
    }

    /// H ∘ (X W + λ A H) / (H WᵀW + λ D H), and the objective at H, for `linear` = X W and `gram` = WᵀW.
    fn step(&self, codes: &Array2<f32>, linear: &Array2<f32>, gram: &Array2<f32>) -> (Array2<f32>, f64) {
        let (rank, mut next) = (codes.ncols(), product(codes.view(), gram.view()));
        let [codes, linear] = [codes, linear].map(|matrix| matrix.as_slice().expect("factors are row-major"));
        let out = next.as_slice_mut().expect("it is new");
        let (mut pulls, mut sums) = (vec![0f32; rank], vec![0f64; rank]);
        let samples =
            izip!(out.chunks_exact_mut(rank), codes.chunks_exact(rank), linear.chunks_exact(rank), &self.graph);
        vectorised!(|_simd| for (out, own, linear, links) in samples {
            pulls.fill(0.0);
            for link in links {
                for (pull, other) in pulls.iter_mut().zip(&codes[link.index * rank..][..rank]) {
                    *pull += other;
                }
            }
            let (weight, degree) = (self.weight, links.len() as f32);
            for (out, &code, &linear, &pull, sum) in izip!(out, own, linear, &pulls, &mut sums) {
                *sum += f64::from(code * (*out - 2.0 * linear + weight * (degree * code - pull)));
                *out = updated(code, linear + weight * pull, *out + weight * degree * code);
            }
        });
        (next, (self.squared_norm + sums.iter().sum::<f64>()).max(0.0))
    }

    /// W ← W ∘ XᵀH / (W HᵀH), `count` times.
    fn update_basis(&self, basis: &mut Array2<f32>, codes: &Array2<f32>, count: usize) {
        let (linear, gram) = products(&self.data, codes);
        for _ in 0..count {
            let curved = product(basis.view(), gram.view());
            let [linear, curved] = [&linear, &curved].map(|matrix| matrix.as_slice().expect("it is new"));
            let entries = basis.as_slice_mut().expect("factors are row-major");
            vectorised!(|_simd| for (entry, &linear, &curved) in izip!(entries, linear, curved) {
                *entry = updated(*entry, linear, curved);
            });
        }
    }
}

/// `data`ᵀF and FᵀF, for F = `factor`. The first is formed as its transpose, whose long rows vectorise better.
fn products(data: &Array2<f32>, factor: &Array2<f32>) -> (Array2<f32>, Array2<f32>) {
    (product(factor.t(), data.view()).t().as_standard_layout().into_owned(), product(factor.t(), factor.view()))
}

#[inline(always)]
fn updated(entry: f32, numerator: f32, denominator: f32) -> f32 {
    (entry * numerator / denominator.max(LEAST_DENOMINATOR)).max(FLOOR)
}

/// What encoding needs. W's columns have length 1 here, which gives each component a λ of its own.
struct Manifold {
    points: Array2<f64>,
    embedding: Array2<f64>,
    penalty: Array2<f64>,
    neighbours: usize,
}

impl Encoder for Manifold {
    /// The exact minimum over h ≥ 0 of ‖x − W h‖² + Σ_j Σ_k λ_k (h_k − H_jk)², for the training samples j nearest to x.
    fn encode(&self, basis: ArrayView2<f64>, samples: ArrayView2<f64>, _: Encoding) -> Result<Encoded> {
        let penalty = self.penalty.row(0);
        let mut gram = product(basis.t(), basis);
        gram.diag_mut().scaled_add(self.neighbours as f64, &penalty);
        let mut linear = Array2::zeros((samples.nrows(), basis.ncols()));
        for (row, links) in nearest(self.points.view(), samples, self.neighbours).iter().enumerate() {
            // One sample at a time, as the rounding of a product depends on its shape.
            let mut sum = product(samples.slice(s![row..=row, ..]), basis);
            links.iter().for_each(|link| sum += &(&self.embedding.row(link.index) * &penalty));
            linear.row_mut(row).assign(&sum.row(0));
        }
        let start = Array2::zeros(linear.dim());
        Ok(nnls::minimise(&Quadratic { constant: 0.0, linear, gram }, start.view(), Precision::Double)?.0.into())
    }

    fn arrays(&self) -> Arrays {
        let arrays = [(POINTS, &self.points), (EMBEDDING, &self.embedding), (PENALTY, &self.penalty)];
        arrays.into_iter().map(|(name, array)| (name.to_owned(), array.clone().into_dyn())).collect()
    }
}
