//! Predicts each entry of one patch from the others.
//!
//! A patch z of d entries is drawn from a component with mean μ, covariance C and precision Q = C⁻¹. Entry i is seen as
//! xᵢ = zᵢ plus an error of variance nᵢ, which is 0 for a trusted entry and infinite for a hole. With
//! R = (C + diag n)⁻¹, the others predict it with the mean xᵢ − (R(x − μ))ᵢ / Rᵢᵢ and the variance 1/Rᵢᵢ − nᵢ.
//!
//! Only the smaller of two sets S is factorised: the entries in doubt, as A = Q_SS + diag 1/n, or those that are seen,
//! as A = C_SS + diag n. All components do so side by side, which gives their exact likelihoods. The likeliest predicts.

use pulp::Simd;

use super::prior::{Matrices, Prior, lanes, triangle};
use crate::tensor::elementary::ln;
use crate::tensor::lane::{Arithmetic, Lanes, Operand, Single, flat, flat_mut, vectorised};

/// Rows of a factor that are summed in registers at a time.
const ROWS: usize = 4;
/// A patch's contrast varies around its component's, as in Student's law with so many degrees of freedom.
const FREEDOM: f32 = 6.0;
/// Rounding may leave a variance at no less than this share of what it was subtracted from.
const ROUNDING: f32 = 1e-6;

/// One patch, less its level, and room for the work on it.
#[derive(Default)]
pub struct Patch {
    /// x, or anything finite in a hole.
    pub seen: Vec<f32>,
    /// The repair so far, which is x where that is trusted.
    pub repaired: Vec<f32>,
    /// 1/n.
    pub trust: Vec<f32>,
    /// The results: each entry's mean and variance given the others.
    pub means: Vec<f32>,
    pub variances: Vec<f32>,
    /// What Student's law multiplies each variance by, in the light of the other entries.
    pub scales: Vec<f32>,
    /// S.
    set: Vec<usize>,
    /// For all components: the repair less μ, Q times that, and A with a right side b as one more row.
    gaps: Vec<Single>,
    pulls: Vec<Single>,
    factor: Vec<Single>,
    /// For one component: the rows of V, its weighted column sums, and its columns' squared lengths.
    solved: Vec<Single>,
    shifts: Vec<Single>,
    squares: Vec<Single>,
    scalars: Vec<f32>,
}

impl Patch {
    pub fn resize(&mut self, size: usize) {
        let Self { seen, repaired, trust, means, variances, scales, scalars, .. } = self;
        for numbers in [seen, repaired, trust, means, variances, scales, scalars] {
            numbers.resize(size, 0.0);
        }
        let lengths = [size, size, (size + 1 + ROWS) * size, size * lanes(size), lanes(size), lanes(size)];
        let Self { gaps, pulls, factor, solved, shifts, squares, .. } = self;
        for (room, length) in [gaps, pulls, factor, solved, shifts, squares].into_iter().zip(lengths) {
            room.resize(length, Single::ZERO);
        }
    }

    /// Fills in the results, and returns the component.
    pub fn predict(&mut self, prior: &Prior) -> usize {
        let doubted = self.trust.iter().filter(|trust| trust.is_finite()).count();
        let seen = self.trust.iter().filter(|trust| **trust > 0.0).count();
        // The way through Q also costs a product with it.
        let through_precision = doubted + self.trust.len() / 8 < seen;
        let is_member = |trust: f32| if through_precision { trust.is_finite() } else { trust > 0.0 };
        self.set.clear();
        self.set.extend((0..self.trust.len()).filter(|&entry| is_member(self.trust[entry])));

        let matrices = if through_precision { &prior.precisions } else { &prior.covariances };
        self.gather(matrices);
        let whole = if through_precision { self.border_by_precision(prior) } else { self.border_by_covariance(prior) };
        let (explained, log_determinants) = self.factorise();
        let sign = if through_precision { -1.0 } else { 1.0 };
        let distance = |index: usize| (whole.0[index] + sign * explained.0[index]).max(0.0);
        let costs: [f32; Single::WIDTH] = std::array::from_fn(|index| {
            let volume = if through_precision { prior.log_determinants.0[index] } else { 0.0 };
            let misfit = (FREEDOM + seen as f32) * ln(1.0 + distance(index) / FREEDOM);
            prior.penalties.0[index] + volume + log_determinants.0[index] + misfit
        });
        let best =
            (1..prior.components.len()).fold(0, |best, index| if costs[index] < costs[best] { index } else { best });

        self.solve(matrices, best);
        if through_precision {
            self.finish_by_precision(prior, best)
        } else {
            self.finish_by_covariance(prior, best)
        }
        let (distance, total) = (distance(best), FREEDOM + seen as f32);
        for entry in 0..self.trust.len() {
            let own =
                (self.seen[entry] - self.means[entry]).powi(2) / (self.variances[entry] + 1.0 / self.trust[entry]);
            self.scales[entry] = (FREEDOM + (distance - own).max(0.0)) / total;
        }
        best
    }

    /// Copies the lower triangle of the `matrices` on S.
    fn gather(&mut self, matrices: &Matrices) {
        let (set, width) = (&self.set, self.set.len());
        vectorised!(|_simd| for (row, &entry) in set.iter().enumerate() {
            let source = &matrices.across[triangle(entry)..][..=entry];
            self.factor[row * width..][..=row].iter_mut().zip(set).for_each(|(out, &column)| *out = source[column]);
        })
    }

    /// Completes A and b for the entries in doubt. Returns the squared distance from which bᵀA⁻¹b is to be taken.
    fn border_by_precision(&mut self, prior: &Prior) -> Single {
        let (size, width) = (self.trust.len(), self.set.len());
        let (gaps, pulls) = (&mut self.gaps[..size], &mut self.pulls[..size]);
        vectorised!(|simd| {
            for ((gap, value), mean) in gaps.iter_mut().zip(&self.repaired).zip(&prior.means) {
                *gap = simd.minus(value.spread(simd), *mean);
            }
            // One pass over the triangle serves its rows and its columns, two rows at a time.
            let mut row = size % 2;
            pulls[0] = simd.times(prior.precisions.across[0], gaps[0]);
            while row < size {
                let (upper, lower) = prior.precisions.across[triangle(row)..triangle(row + 2)].split_at(row + 1);
                let own = [gaps[row], gaps[row + 1]];
                let mut sums = [simd.times(upper[row], own[0]), simd.times(lower[row], own[0])];
                sums = [simd.fused(lower[row], own[1], sums[0]), simd.fused(lower[row + 1], own[1], sums[1])];
                for (((pull, gap), upper), lower) in pulls[..row].iter_mut().zip(&*gaps).zip(upper).zip(lower) {
                    sums = [simd.fused(*upper, *gap, sums[0]), simd.fused(*lower, *gap, sums[1])];
                    *pull = simd.fused(*upper, own[0], simd.fused(*lower, own[1], *pull));
                }
                pulls[row..row + 2].copy_from_slice(&sums);
                row += 2;
            }
            let mut whole: Single = simd.dot(gaps, pulls);
            for (row, &entry) in self.set.iter().enumerate() {
                let (trust, rest) = (self.trust[entry], self.seen[entry] - self.repaired[entry]);
                self.factor[row * width + row] = simd.plus(self.factor[row * width + row], trust.spread(simd));
                self.factor[width * width + row] = simd.minus(pulls[entry], (trust * rest).spread(simd));
                whole = simd.plus(whole, (trust * rest * rest).spread(simd));
            }
            whole
        })
    }

    /// Completes A and b for the entries that are seen. Their squared distance is bᵀA⁻¹b, plus the zero returned.
    fn border_by_covariance(&mut self, prior: &Prior) -> Single {
        let width = self.set.len();
        vectorised!(|simd| for (row, &entry) in self.set.iter().enumerate() {
            let error = (1.0 / self.trust[entry]).spread(simd);
            self.factor[row * width + row] = simd.plus(self.factor[row * width + row], error);
            self.factor[width * width + row] = simd.minus(self.seen[entry].spread(simd), prior.means[entry]);
        });
        Single::ZERO
    }

    /// Turns A into its Cholesky factor L, with reciprocals on the diagonal, and b into L⁻¹b. Returns bᵀA⁻¹b and ln |A|.
    fn factorise(&mut self) -> (Single, Single) {
        let width = self.set.len();
        // A column's last block may run over these spare rows.
        self.factor[(width + 1) * width..][..(ROWS - 1) * width].fill(Single::ZERO);
        vectorised!(|simd| {
            let mut log_determinants = Single::ZERO;
            for column in 0..width {
                let (own, below) = self.factor[column * width..].split_at_mut(width);
                let (known, diagonal) = own.split_at_mut(column);
                let least = simd.times(diagonal[0], ROUNDING.spread(simd));
                let pivot = simd.larger(simd.minus(diagonal[0], simd.dot(known, known)), least);
                for index in 0..Single::WIDTH {
                    log_determinants.0[index] += ln(pivot.0[index]);
                }
                let inverse = simd.over(simd.all(1.0), simd.root(pivot));
                diagonal[0] = inverse;
                for block in 0..(width - column).div_ceil(ROWS) {
                    let block = &mut below[block * ROWS * width..][..ROWS * width];
                    let rows: [&[Single]; ROWS] = std::array::from_fn(|row| &block[row * width..][..column]);
                    let mut sums = [Single::ZERO; ROWS];
                    for (index, known) in known.iter().enumerate() {
                        for row in 0..ROWS {
                            sums[row] = simd.fused(rows[row][index], *known, sums[row]);
                        }
                    }
                    for row in 0..ROWS {
                        let entry = &mut block[row * width + column];
                        *entry = simd.times(simd.minus(*entry, sums[row]), inverse);
                    }
                }
            }
            let border = &self.factor[width * width..][..width];
            (simd.dot(border, border), log_determinants)
        })
    }

    /// For one component, V = L⁻¹B, where B is its matrix's rows S with the identity in the columns S. So `shifts`,
    /// Vᵀ L⁻¹b, holds A⁻¹b on S, and `squares` holds the diagonal of A⁻¹ there.
    fn solve(&mut self, matrices: &Matrices, component: usize) {
        let (width, length) = (self.set.len(), self.shifts.len());
        self.shifts.fill(Single::ZERO);
        self.squares.fill(Single::ZERO);
        vectorised!(|simd| {
            for (row, (out, &entry)) in self.solved.chunks_exact_mut(length).zip(&self.set).enumerate() {
                out.copy_from_slice(matrices.row(component, entry));
                let out = flat_mut(out);
                self.set.iter().for_each(|&column| out[column] = 0.0);
                out[self.set[row]] = 1.0;
            }
            for row in 0..width {
                let scalars = &mut self.scalars[..row];
                scalars.iter_mut().zip(&self.factor[row * width..]).for_each(|(out, lane)| *out = -lane.0[component]);
                let (done, rest) = self.solved.split_at_mut(row * length);
                let mut first = 0;
                while first < length {
                    first += match length - first {
                        1 => add_rows::<_, 1>(simd, &mut rest[..length], done, scalars, first),
                        2 => add_rows::<_, 2>(simd, &mut rest[..length], done, scalars, first),
                        3 | 5 | 6 => add_rows::<_, 3>(simd, &mut rest[..length], done, scalars, first),
                        _ => add_rows::<_, 4>(simd, &mut rest[..length], done, scalars, first),
                    };
                }
                let inverse: Single = self.factor[row * width + row].0[component].spread(simd);
                let weight: Single = self.factor[width * width + row].0[component].spread(simd);
                for ((value, shift), square) in rest.iter_mut().zip(&mut self.shifts).zip(&mut self.squares) {
                    *value = simd.times(*value, inverse);
                    *shift = simd.fused(*value, weight, *shift);
                    *square = simd.fused(*value, *value, *square);
                }
            }
        })
    }

    fn finish_by_precision(&mut self, prior: &Prior, component: usize) {
        let (shifts, squares) = (flat(&self.shifts), flat(&self.squares));
        for (entry, own) in prior.precisions.diagonal(component).iter().enumerate() {
            let variance = 1.0 / (own - squares[entry]).max(ROUNDING * own);
            self.variances[entry] = variance;
            self.means[entry] = self.repaired[entry] - variance * (self.pulls[entry].0[component] - shifts[entry]);
        }
        for &entry in &self.set {
            // The entry's own sight is taken out of its posterior.
            let (posterior, trust) = (self.repaired[entry] - shifts[entry], self.trust[entry]);
            let variance = squares[entry] / (1.0 - trust * squares[entry]).max(ROUNDING);
            self.variances[entry] = variance;
            self.means[entry] = posterior + variance * trust * (posterior - self.seen[entry]);
        }
    }

    fn finish_by_covariance(&mut self, prior: &Prior, component: usize) {
        let (shifts, squares) = (flat(&self.shifts), flat(&self.squares));
        for (entry, own) in prior.covariances.diagonal(component).iter().enumerate() {
            self.variances[entry] = (own - squares[entry]).max(ROUNDING * own);
            self.means[entry] = prior.means[entry].0[component] + shifts[entry];
        }
        for &entry in &self.set {
            let total = 1.0 / squares[entry];
            self.variances[entry] = (total - 1.0 / self.trust[entry]).max(ROUNDING * total);
            self.means[entry] = self.seen[entry] - total * shifts[entry];
        }
    }
}

/// Adds Σ scalarsₖ · rowsₖ to the `COUNT` lanes of `out` from `first` on, and returns `COUNT`.
#[inline(always)]
fn add_rows<S: Simd, const COUNT: usize>(
    simd: S,
    out: &mut [Single],
    rows: &[Single],
    scalars: &[f32],
    first: usize,
) -> usize {
    let length = out.len();
    let out = &mut out[first..first + COUNT];
    let mut sums: [Single; COUNT] = std::array::from_fn(|index| out[index]);
    for (row, scalar) in scalars.iter().enumerate() {
        let (row, scalar) = (&rows[row * length + first..][..COUNT], scalar.spread(simd));
        for index in 0..COUNT {
            sums[index] = simd.fused(scalar, row[index], sums[index]);
        }
    }
    out.copy_from_slice(&sums);
    COUNT
}
