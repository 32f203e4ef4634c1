//! One tile's part in the subproblem of a factor: P_i = X_i B_iᵀ and Q_i = B_i B_iᵀ, unfolded along the factor's mode,
//! for B_i = G_i ×_k A⁽ᵏ⁾ over the other modes k.

use super::factors::Narrow;
use crate::tensor::batch::{Chain, Entries, chain_cost, contract};
use crate::tensor::kernel::Combine;
use crate::tensor::lane::Lanes;

/// Updates a tile of cores in place, given X ×_j A⁽ʲ⁾ᵀ over all modes.
pub type CoreStep<'a, L> = &'a (dyn Fn(&mut Chain<L>, &mut [L], &[L], &Narrow<L>) + Sync);

/// The shapes of a sample, of a core and of the products between them, for the factor of `mode`.
pub struct Shapes {
    mode: usize,
    sample: Vec<usize>,
    core: Vec<usize>,
    /// Of Y_i = X_i ×_k A⁽ᵏ⁾ᵀ over the other modes.
    projected: Vec<usize>,
    /// Of B_i.
    design: Vec<usize>,
    /// Whether P_i and Q_i cost less by way of Y_i than of B_i: at a low rank, or where the factors are sparse.
    projects: bool,
}

impl Shapes {
    pub fn new<L: Lanes>(sample: &[usize], factors: &Narrow<L>, mode: usize) -> Self {
        let (core, others) = (factors.ranks(), |other| other != mode);
        let (mut projected, mut design) = (core.clone(), sample.to_vec());
        (projected[mode], design[mode]) = (sample[mode], core[mode]);
        let contractions = |right: &[usize]| right.iter().product::<usize>() * (sample[mode] + core[mode] / 2);
        let by_design = chain_cost(&core, &factors.plain, others) + contractions(&design);
        let by_projection = chain_cost(sample, &factors.transposed, others)
            + chain_cost(&core, &factors.grams, others)
            + contractions(&core);
        Self { mode, sample: sample.to_vec(), core, projected, design, projects: by_projection < by_design }
    }

    pub fn factor(&self) -> (usize, usize) {
        (self.sample[self.mode], self.core[self.mode])
    }
}

/// Scratch memory for summing P and Q.
pub struct Sums<L> {
    /// Q, row-major, of which only the lower triangle is sure to be right.
    gram: Vec<L>,
    chains: [Chain<L>; 3],
}

impl<L> Default for Sums<L> {
    fn default() -> Self {
        Self { gram: Vec::new(), chains: Default::default() }
    }
}

impl<L: Lanes> Sums<L> {
    /// Fills `terms` with P and then the lower triangle of Q, summed over some tiles, after any `step` on their cores.
    pub fn form(
        &mut self,
        terms: &mut [L],
        (samples, cores): (&[L], &mut [L]),
        factors: &Narrow<L>,
        shapes: &Shapes,
        step: Option<CoreStep<L>>,
    ) {
        let ([first, second, third], mode, (side, rank)) = (&mut self.chains, shapes.mode, shapes.factor());
        let (others, mut combine) = (|other| other != mode, Combine::Replace);
        let [size, core_size] = [&shapes.sample, &shapes.core].map(|sides| sides.iter().product());
        let (linear, triangle) = terms.split_at_mut(side * rank);
        self.gram.resize(rank * rank, L::ZERO);
        for (samples, cores) in samples.chunks(size).zip(cores.chunks_mut(core_size)) {
            // A step needs Y_i anyway. Then P_i = Y_i G_iᵀ and Q_i = (G_i ×_k A⁽ᵏ⁾ᵀA⁽ᵏ⁾) G_iᵀ.
            let (for_linear, for_gram, right, shape) = if step.is_some() || shapes.projects {
                let projected = first.apply(samples, &shapes.sample, &factors.transposed, others);
                if let Some(step) = step {
                    let numerator =
                        second.apply(projected, &shapes.projected, &factors.transposed, |other| other == mode);
                    step(third, cores, numerator, factors);
                }
                (projected, second.apply(cores, &shapes.core, &factors.grams, others), &*cores, &shapes.core)
            } else {
                let design = first.apply(cores, &shapes.core, &factors.plain, others);
                (samples, design, design, &shapes.design)
            };
            contract(linear, combine, [for_linear, right], shape, mode, Entries::All);
            contract(&mut self.gram, combine, [for_gram, right], shape, mode, Entries::Lower);
            combine = Combine::Add;
        }
        for (row, all) in self.gram.chunks(rank).enumerate() {
            triangle[row * (row + 1) / 2..][..=row].copy_from_slice(&all[..=row]);
        }
    }
}
