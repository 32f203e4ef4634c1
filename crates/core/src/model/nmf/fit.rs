//! Learning the basis: the codes and the basis are updated in turn.

use std::time::Instant;

use ndarray::{Array2, ArrayView2, Axis};

use super::loss::{EXACT, Loss, Smoothing, Solver, scaled};
use super::tile::{FLOOR, Fixed, Row, Step, Tile, WIDTH, extrapolated};
use super::weights::{FIRST_WIDTH, Weight, cutoff, sample_weights};
use crate::model::holes::mean_filled;
use crate::model::kind::Summary;
use crate::random::Stream;
use crate::solve::stop::Ending;
use crate::tensor::dense::{largest, product};
use crate::tensor::lane::Lane;
use crate::tensor::parallel;

/// Under this share of ‖X‖², the expanded squares have too few digits left for the stop rule.
const CLOSE_FIT: f64 = 1e-3;
/// Keeps a given start, however far from the data, inside single precision.
const LARGEST_CODE: f64 = 1e9;
/// The [`Tile::delta_scale`] of a second attempt: δ then starts at the size of the details, under that of outliers.
const NARROW: f64 = 1.0 / 16.0;
/// A cutoff is estimated from about so many entries, which settle it to a hundredth.
const PROBES: usize = 1 << 15;

/// X (n×m) ≈ `codes` (n×r) · `basis`ᵀ. The columns of `basis` (m×r) sum to 1.
pub struct Factors {
    pub codes: Array2<f64>,
    pub basis: Array2<f64>,
    pub summary: Summary,
    /// The last width of a weighted loss.
    pub width: f64,
    /// The last cutoff of a truncated one.
    pub cutoff: f64,
}

/// Factors to start from, in place of random ones.
#[derive(Default)]
pub struct Start {
    pub basis: Option<Array2<f64>>,
    pub codes: Option<Array2<f64>>,
}

/// Scales each column of `basis` to sum to 1, and `codes` so that their product stays.
fn normalise(basis: &mut Array2<f64>, codes: &mut Array2<f64>) {
    let sums = basis.sum_axis(Axis(0));
    basis.zip_mut_with(&sums, |value, &sum| *value = scaled(*value, sum));
    *codes *= &sums;
}

/// Factorises `samples` (n×m). The random start is uniform, scaled to the data's mean, and the same for every loss.
pub fn factorise(samples: ArrayView2<f64>, rank: usize, solver: Solver, start: Start, seed: u64) -> Factors {
    let unit = solver.loss.unit(samples);
    let may_retry = start.basis.is_none() && matches!(solver.loss, Loss::Manhattan(Smoothing { retry: true, .. }));
    let attempt = |start, delta_scale| alternate(samples, rank, solver, start, seed, unit, delta_scale);
    let delta_scale = scaled(largest(samples), unit);
    let first = attempt(start, delta_scale);
    // Under a wide δ, one sample's or one pixel's outliers can capture a component, and never give it back.
    if !(may_retry && (delta_scale > 1.0 || has_spike(&first.codes) || has_spike(&first.basis))) {
        return first;
    }
    let second = attempt(Start::default(), NARROW);
    // Very large outliers reward their capture even in ℓ1, so the two are compared with each error
    // capped. Large values that the first fit mostly explains, though, are no outliers.
    let error = |fit: &Factors, cap: f64| {
        let errors = product(fit.codes.view(), fit.basis.t()) - samples;
        errors.fold(0.0, |sum, error| if error.is_nan() { sum } else { sum + error.abs().min(cap) })
    };
    let explains_most = error(&first, f64::MAX) < 0.5 * error(&second, f64::MAX);
    if error(&second, unit) < error(&first, unit) && !explains_most { second } else { first }
}

/// Whether one entry holds most of the variance of some column.
fn has_spike(factor: &Array2<f64>) -> bool {
    factor.columns().into_iter().any(|column| {
        let squares = (&column - column.sum() / column.len() as f64).pow2();
        squares.fold(0.0, |most: f64, &square| most.max(square)) > 0.5 * squares.sum()
    })
}

/// One fit, on `samples` divided by `unit`, with `delta_scale` for every [`Tile::delta_scale`].
fn alternate(
    samples: ArrayView2<f64>,
    rank: usize,
    Solver { mut loss, stop, momentum }: Solver,
    start: Start,
    seed: u64,
    unit: f64,
    delta_scale: f64,
) -> Factors {
    let clock = Instant::now();
    let data = samples.mapv(|value| scaled(value, unit));
    let (squares, mass) = {
        let filled = mean_filled(data.view().into_dyn());
        // A narrow δ takes small steps, so outliers must not lift the start far above the other values.
        let mass = filled.fold(0.0, |sum, value| sum + value.min(delta_scale.max(1.0)));
        (filled.fold(0.0, |sum, value| sum + value * value), mass)
    };
    let close_fit = CLOSE_FIT * squares;
    let negligible = if loss.is_squared() { 10.0 * EXACT * EXACT * squares } else { EXACT * mass };

    let uniform = |rows, name| {
        let mut stream = Stream::new(seed, &["nmf", name]);
        Array2::from_shape_simple_fn((rows, rank), || stream.uniform())
    };
    let mut basis = start.basis.unwrap_or_else(|| uniform(data.ncols(), "basis"));
    let is_drawn = start.codes.is_none();
    let mut codes = start.codes.unwrap_or_else(|| uniform(data.nrows(), "codes"));
    normalise(&mut basis, &mut codes);
    let divisor = if is_drawn { codes.sum() / mass } else { unit };
    codes.mapv_inplace(|code| scaled(code, divisor).min(LARGEST_CODE));
    let (mut codes, mut basis) = (Side::new(data.view(), codes.view()), Side::new(data.t(), basis.view()));
    codes
        .tiles
        .iter_mut()
        .chain(&mut basis.tiles)
        .for_each(|tile| tile.delta_scale = Lane([delta_scale as f32; WIDTH]));

    let mut summary = Summary { rank: vec![rank], ..Summary::default() };
    let (mut width, observed) = (FIRST_WIDTH, data.iter().filter(|value| !value.is_nan()).count() as f64);
    let by_sample = matches!(loss, Loss::SampleNorms);
    let probes = matches!(loss, Loss::Weighted(Weight::Truncated(_), _)).then(|| probes(data.view(), seed));
    // Iterations since the momentum last led uphill.
    let mut streak = 0.0;
    for done in 0.. {
        // The rule cuts a third of even Gaussian residuals. Applied to a rough fit, it would keep that from improving.
        if let Some(probes) = probes.as_ref().filter(|_| done >= loss.narrowing()) {
            let reach = cutoff(residual_sizes(probes, &codes, &basis)) / width;
            loss = Loss::Weighted(Weight::Truncated(reach as f32), None);
        }
        let step = match loss.step(done) {
            Step::Weighted { weight, .. } => Step::Weighted { weight, end: width as f32, progress: 1.0 },
            Step::Squares if by_sample => Step::Squares,
            Step::Squares if summary.objective.last().is_none_or(|&last| last > close_fit) => Step::ExpandedSquares,
            step @ (Step::Squares | Step::ExpandedSquares | Step::Huber { .. } | Step::Excess { .. }) => step,
            step @ (Step::Divergence | Step::UnscoredDivergence) => step,
        };
        // The pass that readies this iteration also scores the one before.
        let score = |codes: &mut Side, basis: &Side| {
            let fixed = Fixed::new(basis.factor(), step);
            let mut losses = codes.evaluate(&fixed, step);
            if step == Step::ExpandedSquares && losses.iter().sum::<f64>() <= close_fit {
                losses = codes.evaluate(&fixed, Step::Squares);
            }
            if by_sample {
                losses.iter_mut().for_each(|loss| *loss = loss.sqrt());
            }
            (fixed, losses)
        };
        let (mut fixed, mut losses) = score(&mut codes, &basis);
        if streak > 1.0 && summary.objective.last() < Some(&losses.iter().sum()) {
            [&mut codes, &mut basis].into_iter().for_each(Side::step_back);
            ((fixed, losses), streak) = (score(&mut codes, &basis), 0.0);
        }
        if done > 0 {
            summary.objective.push(losses.iter().sum());
            summary.elapsed.push(clock.elapsed().as_secs_f64());
            let is_steady = !momentum || done >= stop.max_iterations || stop.has_levelled(&summary.objective);
            let is_exact = momentum
                && stop.tolerance > 0.0
                && done > stop.min_iterations
                && summary.objective[done - 1] <= negligible;
            if (stop.reached(&summary.objective) && is_steady) || is_exact {
                break;
            }
        }
        codes.update(&fixed);
        let step = match step {
            Step::Divergence => Step::UnscoredDivergence,
            Step::Weighted { weight, end, .. } => Step::Excess { weight, end },
            Step::Squares
            | Step::ExpandedSquares
            | Step::UnscoredDivergence
            | Step::Huber { .. }
            | Step::Excess { .. } => step,
        };
        let fixed = match by_sample {
            true => Fixed::weighted(codes.factor(), &sample_weights(&losses)),
            false => Fixed::new(codes.factor(), step),
        };
        let scores = basis.evaluate(&fixed, step);
        if let Step::Excess { weight, .. } = step {
            width = weight.next_width(width, scores.iter().sum::<f64>() / observed);
        }
        basis.update(&fixed);
        // Left alone, the two factors' scales may drift apart until one overflows.
        let sums = basis.factor().sum_axis(Axis(1));
        basis.scale(sums.iter().map(|sum| sum.recip()));
        codes.scale(sums.iter().copied());
        // Hastened while its width is wide, a robust fit would settle on the outliers.
        if momentum && done >= loss.narrowing() {
            [&mut codes, &mut basis].into_iter().for_each(|side| side.look_ahead(streak / (streak + 3.0)));
            streak += 1.0;
        }
    }

    let is_creeping =
        momentum && !stop.has_levelled(&summary.objective) && summary.objective.last() > Some(&negligible);
    summary.ending = if is_creeping { Ending::Capped } else { stop.ending_above(&summary.objective, negligible) };
    summary.objective.iter_mut().for_each(|objective| *objective = loss.in_units(*objective, unit));
    let mut codes = codes.factor().t().as_standard_layout().mapv(|code| loss.code(code, unit));
    let mut basis = basis.factor().t().as_standard_layout().mapv(f64::from);
    normalise(&mut basis, &mut codes);
    let reach = if let Loss::Weighted(Weight::Truncated(reach), _) = loss { f64::from(reach) } else { 0.0 };
    Factors { codes, basis, summary, width: width * unit, cutoff: reach * width * unit }
}

/// An observed entry: its sample, its place in that, and its value.
type Probe = (usize, usize, f64);

/// The observed entries of `data`, or a draw of about [`PROBES`] of them.
fn probes(data: ArrayView2<f64>, seed: u64) -> Vec<Probe> {
    let observed = data.indexed_iter().filter(|(_, value)| !value.is_nan());
    let (share, mut stream) = (PROBES as f64 / observed.clone().count() as f64, Stream::new(seed, &["nmf", "probes"]));
    observed.filter(|_| stream.uniform() < share).map(|((sample, place), value)| (sample, place, *value)).collect()
}

/// |x − l| at each of `probes`.
fn residual_sizes(probes: &[Probe], codes: &Side, basis: &Side) -> Vec<f64> {
    let [codes, basis] = [codes, basis].map(|side| side.factor().t().as_standard_layout().into_owned());
    let size = |&(sample, place, value): &Probe| (value - f64::from(codes.row(sample).dot(&basis.row(place)))).abs();
    probes.iter().map(size).collect()
}

/// One factor, with the data laid out for its update.
struct Side {
    tiles: Vec<Tile>,
    /// Where the last update ended, before any momentum.
    plain: Vec<Row>,
}

impl Side {
    fn new(data: ArrayView2<f64>, start: ArrayView2<f64>) -> Self {
        let pairs = data.axis_chunks_iter(Axis(0), WIDTH).zip(start.axis_chunks_iter(Axis(0), WIDTH));
        Self { tiles: pairs.map(|(data, start)| Tile::new(data, start)).collect(), plain: Vec::new() }
    }

    /// A row for each component.
    fn factor(&self) -> Array2<f32> {
        let parts: Vec<_> = self.tiles.iter().map(Tile::solution).collect();
        let mut factor = Array2::zeros((parts[0].nrows(), parts.iter().map(|part| part.ncols()).sum()));
        factor.axis_chunks_iter_mut(Axis(1), WIDTH).zip(parts).for_each(|(mut out, part)| out.assign(&part));
        factor
    }

    fn evaluate(&mut self, fixed: &Fixed, step: Step) -> Vec<f64> {
        parallel::map(self.tiles.iter_mut(), |scratch, tile| tile.evaluate(fixed, step, scratch)).concat()
    }

    fn update(&mut self, fixed: &Fixed) {
        parallel::map(self.tiles.iter_mut(), |scratch, tile| tile.update(fixed, scratch));
    }

    /// Nesterov's extrapolation, as Ang and Gillis (2019) apply it to NMF.
    fn look_ahead(&mut self, momentum: f32) {
        if self.plain.is_empty() {
            self.plain = self.tiles.iter().flat_map(|tile| &tile.point).copied().collect();
        }
        for (Lane(now), Lane(before)) in self.tiles.iter_mut().flat_map(|tile| &mut tile.point).zip(&mut self.plain) {
            let ahead = std::array::from_fn(|i| extrapolated(now[i], before[i], momentum));
            *before = std::mem::replace(now, ahead);
        }
    }

    fn step_back(&mut self) {
        self.tiles.iter_mut().flat_map(|tile| &mut tile.point).zip(&self.plain).for_each(|(row, plain)| *row = *plain);
    }

    fn scale(&mut self, scales: impl Iterator<Item = f32> + Clone) {
        for (Lane(values), scale) in self.tiles.iter_mut().flat_map(|tile| tile.point.iter_mut().zip(scales.clone())) {
            values.iter_mut().for_each(|value| *value = (*value * scale).max(FLOOR));
        }
    }
}
