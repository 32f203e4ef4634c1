//! Minimise t subject to e_i(A) + s_i = t, s ≥ 0 and A ≥ 0, by a primal-dual interior-point method
//! with Mehrotra's corrector. The multipliers are w for the samples, with Σ w_i = 1, and Z for A.

use bytemuck::zeroed_vec;
use itertools::izip;
use ndarray::{Array2, ArrayView2};

use super::newton::Newton;
use crate::solve::quadratic::Quadratic;
use crate::tensor::dense::largest;
use crate::tensor::kernel::{Combine, Strided, product};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, add_scaled, dot, flat, flat_mut, vectorised};
use crate::tensor::parallel;

/// The relative accuracy of the residuals, of the gap, and of the check on the other samples.
pub const TOLERANCE: f64 = 1e-8;
/// Errors under this share of the mean c_i count as an exact fit: accuracy is relative to it.
pub const EXACT: f64 = 1e-5;
/// About eight steps are usual; a solve that needs more than this has stalled.
pub const MAX_STEPS: usize = 80;
/// The start moves inside the bounds by this share of its mean entry.
const INSET: f64 = 0.05;
/// At the start, t lies this share above the worst error, and ⟨A, Z⟩ is `FIRST_GAP` of that error.
/// The last factor is near the next, so small values save a step.
const HEADROOM: f64 = 0.02;
const FIRST_GAP: f64 = 0.1;
/// A step goes this share of the way to the nearest bound.
const STEP_SHARE: f64 = 0.995;

/// A certified optimum.
pub struct Optimum {
    pub factor: Array2<f64>,
    pub weights: Vec<f64>,
}

/// The optimum for the scaled `errors`, or none if it cannot be certified within `max_steps`.
pub fn minimise(errors: &[Quadratic], start: ArrayView2<f64>, max_steps: usize) -> Option<Optimum> {
    let mut solver = Solver::new(errors, start);
    let (mut predictor, mut corrector) = (solver.point.clone(), solver.point.clone());
    for _ in 0..max_steps {
        let gap = solver.point.gap();
        if !gap.is_finite() {
            return None;
        }
        if solver.certified(gap) {
            let (values, height) = (flat(&solver.point.factor), start.nrows().next_multiple_of(WIDTH));
            let factor = Array2::from_shape_fn(start.dim(), |(row, column)| values[column * height + row]);
            return Some(Optimum { factor, weights: solver.point.weights });
        }
        solver.factorise();
        solver.direction(&mut predictor, 0.0, None);
        corrector.clone_from(&solver.point);
        corrector.advance(&predictor, solver.point.longest_step(&predictor).min(1.0));
        let centring = (corrector.gap() / gap).clamp(0.0, 1.0).powi(3);
        // Closing the gap far ahead of the residuals would pin the point to the wrong bounds.
        let wanted = (centring * gap).max(0.01 * solver.infeasibility().min(gap));
        solver.direction(&mut corrector, wanted / (start.len() + errors.len()) as f64, Some(&predictor));
        let length = (STEP_SHARE * solver.point.longest_step(&corrector)).min(1.0);
        solver.point.advance(&corrector, length);
        solver.evaluate();
    }
    None
}

/// An iterate, or a step from one. Rows that only fill up a lane are zero throughout.
#[derive(Clone)]
struct PrimalDual {
    factor: Vec<Lane>,
    multipliers: Vec<Lane>,
    slacks: Vec<f64>,
    weights: Vec<f64>,
    level: f64,
}

impl PrimalDual {
    /// The complementarity gap ⟨A, Z⟩ + ⟨s, w⟩.
    fn gap(&self) -> f64 {
        let samples: f64 = self.slacks.iter().zip(&self.weights).map(|(slack, weight)| slack * weight).sum();
        samples + dot(&self.factor, &self.multipliers).sum()
    }

    /// The multiple of `step` at which a variable first reaches zero.
    fn longest_step(&self, step: &Self) -> f64 {
        let mut fastest = Lane::ZERO;
        for (values, steps) in [(&self.factor, &step.factor), (&self.multipliers, &step.multipliers)] {
            vectorised!(|simd| for (value, step) in values.iter().zip(steps) {
                fastest = simd.smaller(fastest, simd.over(*step, simd.larger(*value, simd.all(f64::MIN_POSITIVE))));
            });
        }
        let samples = self.slacks.iter().zip(&step.slacks).chain(self.weights.iter().zip(&step.weights));
        samples.map(|(value, step)| step / value).chain(fastest.0).fold(0.0, f64::min).abs().recip()
    }

    fn advance(&mut self, step: &Self, length: f64) {
        add_scaled(&mut self.factor, length, &step.factor);
        add_scaled(&mut self.multipliers, length, &step.multipliers);
        self.slacks.iter_mut().zip(&step.slacks).for_each(|(value, step)| *value += length * step);
        self.weights.iter_mut().zip(&step.weights).for_each(|(value, step)| *value += length * step);
        self.level += length * step.level;
    }
}

struct Solver {
    rank: usize,
    constants: Vec<f64>,
    /// −2 P_i, one after another.
    linear: Vec<Lane>,
    /// 2 Q_i, one after another.
    curvatures: Vec<f64>,
    point: PrimalDual,
    /// At `point`: e_i, J_i = 2(A Q_i − P_i), and Σ w_i J_i.
    errors: Vec<f64>,
    gradients: Vec<Lane>,
    mean_gradient: Vec<Lane>,
    /// 1/A, and zero in the filling.
    inverse: Vec<Lane>,
    newton: Newton,
}

impl Solver {
    fn new(errors: &[Quadratic], start: ArrayView2<f64>) -> Self {
        let ((rows, rank), samples) = (start.dim(), errors.len());
        let inset = INSET * start.mean().unwrap_or(0.0).max(1e-3 / start.len() as f64);
        let factor = by_columns(&[&(&start + inset)], 1.0);
        let linear = by_columns(&Vec::from_iter(errors.iter().map(|error| &error.linear)), -2.0);
        let mut curvatures = Vec::with_capacity(samples * rank * rank);
        for error in errors {
            curvatures.extend(error.gram.as_slice().expect("it is row-major").iter().map(|value| 2.0 * value));
        }
        let mut solver = Self {
            rank,
            constants: errors.iter().map(|error| error.constant).collect(),
            curvatures,
            errors: vec![0.0; samples],
            gradients: zeroed_vec(linear.len()),
            linear,
            mean_gradient: factor.clone(),
            inverse: factor.clone(),
            newton: Newton::new(rows, rank, samples),
            point: PrimalDual {
                multipliers: factor.clone(),
                factor,
                slacks: Vec::new(),
                weights: vec![1.0 / samples as f64; samples],
                level: 0.0,
            },
        };
        solver.evaluate();
        let worst = largest(&solver.errors).max(EXACT);
        let point = &mut solver.point;
        point.level = (1.0 + HEADROOM) * worst;
        point.slacks = solver.errors.iter().map(|error| point.level - error).collect();
        let centre = FIRST_GAP * worst / start.len() as f64;
        for (multiplier, inverse) in flat_mut(&mut point.multipliers).iter_mut().zip(flat(&solver.inverse)) {
            *multiplier = centre * inverse;
        }
        solver
    }

    fn evaluate(&mut self) {
        let (factor, rank) = (&self.point.factor[..], self.rank);
        let (size, groups) = (factor.len(), factor.len() / rank);
        let terms = izip!(self.linear.chunks(size), self.curvatures.chunks(rank * rank), &self.constants);
        let samples = self.gradients.chunks_mut(size).zip(terms);
        self.errors = parallel::map(samples, |(): &mut (), (gradient, (linear, curvature, constant))| {
            gradient.copy_from_slice(linear);
            let (out, left) = (Strided(&mut *gradient, [groups, 1]), Strided(curvature, [rank, 1]));
            product(out, Combine::Add, left, Strided(factor, [groups, 1]), [rank, groups, rank]);
            constant + 0.5 * (dot(factor, gradient).sum() + dot(factor, linear).sum())
        });
        self.mean_gradient.fill(Lane::ZERO);
        for (gradient, &weight) in self.gradients.chunks(size).zip(&self.point.weights) {
            add_scaled(&mut self.mean_gradient, weight, gradient);
        }
        let entries = flat_mut(&mut self.inverse).iter_mut().zip(flat(factor));
        vectorised!(|_simd| for (inverse, &value) in entries {
            *inverse = if value > 0.0 { value.recip() } else { 0.0 };
        });
    }

    /// e_i − t + s_i.
    fn primal_residuals(&self) -> impl Iterator<Item = f64> {
        self.errors.iter().zip(&self.point.slacks).map(|(error, slack)| error - self.point.level + slack)
    }

    fn infeasibility(&self) -> f64 {
        self.primal_residuals().fold(0.0, |most, residual| residual.abs().max(most))
    }

    fn certified(&self, gap: f64) -> bool {
        let allowed = TOLERANCE * self.point.level.max(EXACT);
        // Gradients are of order 1 in the scaled problem.
        let mut dual = flat(&self.mean_gradient).iter().zip(flat(&self.point.multipliers));
        gap <= allowed
            && self.infeasibility() <= allowed
            && dual.all(|(slope, multiplier)| (slope - multiplier).abs() <= TOLERANCE)
    }

    /// H = 2 Σ w_i Q_i + diag(Z/A) and d = s/w.
    fn factorise(&mut self) {
        let PrimalDual { weights, slacks, multipliers, .. } = &self.point;
        let mut curvature = vec![0.0; self.rank * self.rank];
        let mut barrier = multipliers.clone();
        vectorised!(|simd| {
            for (weight, own) in weights.iter().zip(self.curvatures.chunks_exact(curvature.len())) {
                for (sum, value) in curvature.iter_mut().zip(own) {
                    *sum += weight * value;
                }
            }
            for (entry, inverse) in barrier.iter_mut().zip(&self.inverse) {
                *entry = simd.times(*entry, *inverse);
            }
        });
        let d: Vec<f64> = slacks.iter().zip(weights).map(|(slack, weight)| slack / weight).collect();
        self.newton.factorise(&curvature, &barrier, &self.gradients, &d);
    }

    /// The Newton step towards A∘Z = s∘w = `centre`, less the second-order term of `predictor`.
    fn direction(&mut self, step: &mut PrimalDual, centre: f64, predictor: Option<&PrimalDual>) {
        // The multipliers and slacks of `step` first hold the values that they aim at.
        let point = &self.point;
        vectorised!(|simd| for index in 0..point.factor.len() {
            let second = match predictor {
                Some(first) => simd.times(first.factor[index], first.multipliers[index]),
                None => Lane::ZERO,
            };
            step.multipliers[index] = simd.times(simd.minus(simd.all(centre), second), self.inverse[index]);
            step.factor[index] = simd.minus(step.multipliers[index], self.mean_gradient[index]);
        });
        for (sample, residual) in self.primal_residuals().enumerate() {
            let second = predictor.map_or(0.0, |first| first.slacks[sample] * first.weights[sample]);
            step.slacks[sample] = (centre - second) / point.weights[sample];
            step.weights[sample] = residual + step.slacks[sample] - point.slacks[sample];
        }
        step.level = self.newton.solve(&mut step.factor, &mut step.weights, 1.0 - point.weights.iter().sum::<f64>());
        vectorised!(|simd| for (index, aim) in step.multipliers.iter_mut().enumerate() {
            let growth = simd.fused(step.factor[index], self.inverse[index], simd.all(1.0));
            *aim = simd.minus(*aim, simd.times(point.multipliers[index], growth));
        });
        for (sample, aim) in step.slacks.iter_mut().enumerate() {
            *aim -= point.slacks[sample] * (1.0 + step.weights[sample] / point.weights[sample]);
        }
    }
}

/// `scale` times each of `matrices`, which have one shape, in the layout of [`Newton`].
fn by_columns(matrices: &[&Array2<f64>], scale: f64) -> Vec<Lane> {
    let (height, rank) = (matrices[0].nrows().next_multiple_of(WIDTH), matrices[0].ncols());
    let mut lanes = zeroed_vec(matrices.len() * rank * height / WIDTH);
    for (out, matrix) in flat_mut(&mut lanes).chunks_mut(rank * height).zip(matrices) {
        let matrix = matrix.as_standard_layout();
        for (row, values) in matrix.as_slice().expect("the layout is standard").chunks(rank).enumerate() {
            out.chunks_exact_mut(height).zip(values).for_each(|(column, value)| column[row] = scale * value);
        }
    }
    lanes
}
