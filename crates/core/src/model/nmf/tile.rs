//! One update of one factor, for 64 of its columns side by side, in single precision.
//!
//! With F (r×m) fixed, each column x of the data is a problem of its own: find h ≥ 0 with Fᵀh near x.
//! The codes are updated with the basis as F, and the basis with the codes as F. A missing entry of x (NaN) takes
//! the value of its reconstruction, so it has no loss and no pull, and the update is one of EM.

use faer::Accum;
use itertools::izip;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use pulp::Simd;

use super::weights::Weight;
use crate::model::holes::has_holes;
use crate::tensor::dense::{product, product_into};
use crate::tensor::elementary::ln;
use crate::tensor::lane::{Lane, vectorised};

/// The problems in a tile: four of the widest registers.
pub const WIDTH: usize = 64;
/// The least entry of a factor. From here a component that fell out of use can return, and no
/// product of two entries is denormal.
pub const FLOOR: f32 = 1e-12;
/// Data under this count as zero: arithmetic on denormals is slow.
const NEGLIGIBLE: f64 = 1e-20;
/// Rows of the reconstruction that are formed and used while they are in cache.
const BLOCK: usize = 256;
/// Coordinate sweeps for each pass over the data, which costs as much as m/r of them.
const SWEEPS: usize = 3;

/// One entry of each problem.
pub type Row = Lane<f32, WIDTH>;

const ZERO: Row = Lane([0.0; WIDTH]);

fn view(rows: &[Row]) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((rows.len(), WIDTH), bytemuck::cast_slice(rows)).expect("rows are whole")
}

fn view_mut(rows: &mut [Row]) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((rows.len(), WIDTH), bytemuck::cast_slice_mut(rows)).expect("rows are whole")
}

/// `now`, carried on by `momentum` times its step from `before`. That at most halves an entry: a multiplicative update is
/// slow to bring one back from zero.
#[inline(always)]
pub fn extrapolated(now: f32, before: f32, momentum: f32) -> f32 {
    (now + momentum * (now - before)).max(0.5 * now).max(FLOOR)
}

/// How a reconstruction l of x is scored and improved.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// Σ(x − l)², from the residual.
    Squares,
    /// The same as ‖x‖² − 2·hᵀF x + hᵀF Fᵀh: half the work, but it cancels when the fit is close.
    ExpandedSquares,
    /// Σ x·ln(x/l) − x + l.
    Divergence,
    /// As `Divergence`, without working out the score.
    UnscoredDivergence,
    /// Σ|x − l|, lowered through a Huber loss. Its width shrinks geometrically, from `start` times
    /// the problem's [`Tile::delta_scale`] to `end`, as `progress` goes from 0 to 1.
    Huber { start: f32, end: f32, progress: f32 },
    /// The loss of a [`Weight`]. Its width shrinks in the same way, from the problem's [`Tile::delta_scale`].
    Weighted { weight: Weight, end: f32, progress: f32 },
    /// The same update at the width `end`, scored by [`Weight::excess`].
    Excess { weight: Weight, end: f32 },
}

/// The factor that is held still.
pub struct Fixed {
    /// F, r×m.
    factor: Array2<f32>,
    /// F Q, where the diagonal Q weighs the entries of every problem alike. It then enters `gram` too.
    weighted: Option<Array2<f32>>,
    /// F Fᵀ; empty for the divergence, which has no use for it.
    gram: Array2<f32>,
    /// F 1.
    sums: Vec<f32>,
}

impl Fixed {
    pub fn new(factor: Array2<f32>, step: Step) -> Self {
        let is_divergence = matches!(step, Step::Divergence | Step::UnscoredDivergence);
        let gram = if is_divergence { Array2::zeros((0, 0)) } else { product(factor.view(), factor.t()) };
        Self { sums: factor.outer_iter().map(|row| row.sum()).collect(), factor, weighted: None, gram }
    }

    /// For [`Step::Squares`] with one of the `weights` on each entry.
    pub fn weighted(factor: Array2<f32>, weights: &[f32]) -> Self {
        let weighted = &factor * &ndarray::aview1(weights);
        Self { gram: product(weighted.view(), factor.t()), factor, weighted: Some(weighted), sums: Vec::new() }
    }
}

/// Up to [`WIDTH`] problems.
pub struct Tile {
    /// How many there are. The other columns are padding.
    count: usize,
    data: Vec<Row>,
    /// Whether `data` holds a NaN, which rules out [`Step::ExpandedSquares`].
    pub has_holes: bool,
    squared_norms: [f64; WIDTH],
    /// The unknowns h, r of them.
    pub point: Vec<Row>,
    /// F·(x − l), F·clip(x − l) or F·(x/l), as [`Tile::evaluate`] left it.
    slope: Vec<Row>,
    /// F x, as the last [`Step::ExpandedSquares`] left it.
    linear: Vec<Row>,
    /// Scales each problem's first Huber width.
    pub delta_scale: Row,
}

impl Tile {
    /// A row of `data` (count×m, about 1 in size) and of `start` (count×r) for each problem.
    pub fn new(data: ArrayView2<f64>, start: ArrayView2<f64>) -> Self {
        let transposed = |matrix: ArrayView2<f64>, least: f32| {
            let mut rows = vec![Lane([least; WIDTH]); matrix.ncols()];
            view_mut(&mut rows).slice_mut(s![.., ..matrix.nrows()]).zip_mut_with(&matrix.t(), |out, &value| {
                *out = if value < NEGLIGIBLE || (value as f32) < least { least } else { value as f32 };
            });
            rows
        };
        Self {
            count: data.nrows(),
            data: transposed(data, 0.0),
            has_holes: has_holes(&data.into_dyn()),
            squared_norms: std::array::from_fn(|i| if i < data.nrows() { data.row(i).dot(&data.row(i)) } else { 0.0 }),
            point: transposed(start, FLOOR),
            slope: vec![ZERO; start.ncols()],
            linear: Vec::new(),
            delta_scale: Lane([1.0; WIDTH]),
        }
    }

    /// The unknowns, r×count.
    pub fn solution(&self) -> ArrayView2<'_, f32> {
        view(&self.point).slice_move(s![.., ..self.count])
    }

    /// Each problem's loss at the current point. It also readies [`Tile::update`].
    pub fn evaluate(&mut self, fixed: &Fixed, step: Step, scratch: &mut Vec<Row>) -> Vec<f64> {
        if step == Step::ExpandedSquares && !self.has_holes {
            self.linear.resize(self.point.len(), ZERO);
            product_into(view_mut(&mut self.linear), Accum::Replace, fixed.factor.view(), view(&self.data), 1.0);
            return self.evaluate_squares(fixed);
        }
        let shrunk = |start: f32, end: f32, progress: f32| {
            Lane(self.delta_scale.0.map(|delta_scale| end * (start * delta_scale / end).max(1.0).powf(1.0 - progress)))
        };
        let widths = match step {
            Step::Huber { start, end, progress } => shrunk(start, end, progress),
            Step::Weighted { end, progress, .. } => shrunk(1.0, end, progress),
            Step::Excess { end, .. } => Lane([end; WIDTH]),
            Step::Squares | Step::ExpandedSquares | Step::Divergence | Step::UnscoredDivergence => ZERO,
        };
        let (mut losses, mut accumulate) = (vec![0.0; self.count], Accum::Replace);
        scratch.resize(scratch.len().max(BLOCK), ZERO);
        let pulls = fixed.weighted.as_ref().unwrap_or(&fixed.factor).axis_chunks_iter(Axis(1), BLOCK);
        for (data, factor, pull) in izip!(self.data.chunks(BLOCK), fixed.factor.axis_chunks_iter(Axis(1), BLOCK), pulls)
        {
            let scratch = &mut scratch[..data.len()];
            product_into(view_mut(scratch), Accum::Replace, factor.t(), view(&self.point), 1.0);
            let sums = compare(data, scratch, step, widths);
            losses.iter_mut().zip(sums.0).for_each(|(loss, sum)| *loss += f64::from(sum));
            product_into(view_mut(&mut self.slope), accumulate, pull, view(scratch), 1.0);
            accumulate = Accum::Add;
        }
        losses
    }

    /// [`Step::ExpandedSquares`] again with the same `fixed`, which needs no pass over the data.
    pub fn evaluate_squares(&mut self, fixed: &Fixed) -> Vec<f64> {
        self.slope.clone_from(&self.linear);
        product_into(view_mut(&mut self.slope), Accum::Add, fixed.gram.view(), view(&self.point), -1.0);
        let mut losses = self.squared_norms;
        for ((point, slope), linear) in self.point.iter().zip(&self.slope).zip(&self.linear) {
            for (i, loss) in losses.iter_mut().enumerate() {
                *loss -= f64::from(point.0[i]) * (f64::from(linear.0[i]) + f64::from(slope.0[i]));
            }
        }
        losses[..self.count].to_vec()
    }

    /// Moves the point that was last evaluated to one with no higher (smoothed) loss.
    pub fn update(&mut self, fixed: &Fixed, scratch: &mut Vec<Row>) {
        if fixed.gram.is_empty() {
            vectorised!(|_simd| self.multiply(&fixed.sums));
        } else {
            vectorised!(|simd| self.sweep(simd, &fixed.gram, scratch));
        }
    }

    /// Lee and Seung's update for the divergence: h ← h · F(x/l) / F1.
    #[inline(always)]
    fn multiply(&mut self, sums: &[f32]) {
        for ((point, slope), sum) in self.point.iter_mut().zip(&self.slope).zip(sums) {
            for i in 0..WIDTH {
                point.0[i] = (point.0[i] * slope.0[i] / sum).max(FLOOR);
            }
        }
    }

    /// HALS: coordinate descent on dᵀF Fᵀd − 2·dᵀslope over the moves d with h + d ≥ 0. For the
    /// Huber loss this is a least-squares step towards l + clip(x − l, −δ, δ).
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, gram: &Array2<f32>, room: &mut Vec<Row>) {
        let rank = self.point.len();
        let gram = gram.as_slice().expect("Gram matrices are row-major");
        room.resize(room.len().max(rank), ZERO);
        let moves = &mut room[..rank];
        moves.fill(ZERO);
        for sweep in 0..SWEEPS {
            for (k, gram_row) in gram.chunks_exact(rank).enumerate() {
                let mut used = ZERO;
                let sums = S::as_mut_simd_f32s(&mut used.0).0;
                // In the first sweep, the later coordinates have not moved yet.
                for (other, &weight) in moves[..if sweep == 0 { k } else { rank }].iter().zip(gram_row) {
                    let (weight, other) = (simd.splat_f32s(weight), S::as_simd_f32s(&other.0).0);
                    for i in 0..WIDTH / S::F32_LANES {
                        sums[i] = simd.mul_add_e_f32s(weight, other[i], sums[i]);
                    }
                }
                let (stride, slope, point, moved) = (gram_row[k].recip(), self.slope[k], self.point[k], &mut moves[k]);
                for i in 0..WIDTH {
                    moved.0[i] = (moved.0[i] + stride * (slope.0[i] - used.0[i])).max(-point.0[i]);
                }
            }
        }
        for (point, moved) in self.point.iter_mut().zip(moves.iter()) {
            for i in 0..WIDTH {
                point.0[i] = (point.0[i] + moved.0[i]).max(FLOOR);
            }
        }
    }
}

/// Sums each problem's loss, and replaces the reconstruction by what F is to multiply.
/// `widths` are those of a robust loss.
fn compare(data: &[Row], reconstruction: &mut [Row], step: Step, widths: Row) -> Row {
    #[inline(always)]
    fn pass(data: &[Row], reconstruction: &mut [Row], widths: Row, entry: impl Fn(f32, f32, f32) -> (f32, f32)) -> Row {
        let mut sums = ZERO;
        for (data, fitted) in data.iter().zip(reconstruction) {
            for i in 0..WIDTH {
                let value = if data.0[i].is_nan() { fitted.0[i] } else { data.0[i] };
                let (loss, pull) = entry(value, fitted.0[i], widths.0[i]);
                sums.0[i] += loss;
                fitted.0[i] = pull;
            }
        }
        sums
    }
    macro_rules! pass {
        ($entry:expr) => {
            vectorised!(|_simd| pass(data, reconstruction, widths, $entry))
        };
    }
    // A loop of its own for each weight, so that none has a branch.
    macro_rules! weighted {
        ($weight:expr, $score:ident) => {
            match $weight {
                Weight::Huber => pass!(
                    #[inline(always)]
                    |x, l, width| Weight::Huber.$score(x - l, width)
                ),
                Weight::Correntropy => pass!(
                    #[inline(always)]
                    |x, l, width| Weight::Correntropy.$score(x - l, width)
                ),
                Weight::Cauchy => pass!(
                    #[inline(always)]
                    |x, l, width| Weight::Cauchy.$score(x - l, width)
                ),
                Weight::Truncated(reach) => pass!(
                    #[inline(always)]
                    |x, l, width| Weight::Truncated(reach).$score(x - l, width)
                ),
            }
        };
    }
    match step {
        Step::Weighted { weight, .. } => weighted!(weight, loss),
        Step::Excess { weight, .. } => weighted!(weight, excess),
        Step::Squares | Step::ExpandedSquares => pass!(|x, l, _| ((x - l) * (x - l), x - l)),
        Step::Huber { .. } => pass!(|x, l, width| ((x - l).abs(), (x - l).max(-width).min(width))),
        Step::Divergence => pass!(|x, l, _| divergence(x, l)),
        Step::UnscoredDivergence => pass!(|x, l, _| (0.0, x / l)),
    }
}

/// x·ln(x/l) − x + l, and x/l. The floor on the factors keeps l above zero.
#[inline(always)]
fn divergence(x: f32, l: f32) -> (f32, f32) {
    ((x * ln(x / l) + (l - x)).max(0.0), x / l)
}
