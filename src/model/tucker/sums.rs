//! One tile's part in the subproblem of a factor: P_i = X_i B_iᵀ and Q_i = B_i B_iᵀ, unfolded along the factor's mode,
//! for B_i = G_i ×_k A⁽ᵏ⁾ over the other modes k.

use super::factors::Factors;
use crate::tensor::batch::{Chain, Entries, contract};
use crate::tensor::kernel::Combine;
use crate::tensor::lane::Lanes;

/// Updates a tile of cores in place, given X ×_j A⁽ʲ⁾ᵀ over all modes.
pub type CoreStep<'a, L> = &'a (dyn Fn(&mut Chain<L>, &mut [L], &[L], &Factors<<L as Lanes>::Number>) + Sync);

/// The shapes of a sample, of a core and of the products between them, for the factor of `mode`.
pub struct Shapes {
    mode: usize,
    sample: Vec<usize>,
    core: Vec<usize>,
    /// Of Y_i = X_i ×_k A⁽ᵏ⁾ᵀ over the other modes.
    projected: Vec<usize>,
    /// Of B_i.
    design: Vec<usize>,
}

impl Shapes {
    pub fn new(sample: &[usize], core: Vec<usize>, mode: usize) -> Self {
        let (mut projected, mut design) = (core.clone(), sample.to_vec());
        (projected[mode], design[mode]) = (sample[mode], core[mode]);
        Self { mode, sample: sample.to_vec(), core, projected, design }
    }

    pub fn factor(&self) -> (usize, usize) {
        (self.sample[self.mode], self.core[self.mode])
    }

    /// The entries of a sample, and of a core.
    pub fn sizes(&self) -> [usize; 2] {
        [&self.sample, &self.core].map(|sides| sides.iter().product())
    }
}

/// P and Q, summed over the tiles so far, with scratch memory.
pub struct Sums<L> {
    /// P, row-major.
    pub linear: Vec<L>,
    /// Q, row-major, of which only the lower triangle is sure to be right.
    pub gram: Vec<L>,
    chains: [Chain<L>; 3],
}

impl<L> Default for Sums<L> {
    fn default() -> Self {
        Self { linear: Vec::new(), gram: Vec::new(), chains: Default::default() }
    }
}

impl<L: Lanes> Sums<L> {
    fn make_room(&mut self, shapes: &Shapes) {
        let (side, rank) = shapes.factor();
        self.linear.resize(side * rank, L::ZERO);
        self.gram.resize(rank * rank, L::ZERO);
    }

    /// By the definitions of P and Q.
    pub fn add(&mut self, samples: &[L], cores: &[L], factors: &Factors<L::Number>, shapes: &Shapes, combine: Combine) {
        self.make_room(shapes);
        let design = self.chains[0].apply(cores, &shapes.core, &factors.plain, |other| other != shapes.mode);
        contract(&mut self.linear, combine, [samples, design], &shapes.design, shapes.mode, Entries::All);
        contract(&mut self.gram, combine, [design, design], &shapes.design, shapes.mode, Entries::Lower);
    }

    /// The `step` needs Y_i, which makes P_i = Y_i G_iᵀ and Q_i = (G_i ×_k A⁽ᵏ⁾ᵀA⁽ᵏ⁾) G_iᵀ the cheaper way.
    pub fn step_and_add(
        &mut self,
        samples: &[L],
        cores: &mut [L],
        factors: &Factors<L::Number>,
        shapes: &Shapes,
        step: CoreStep<L>,
        combine: Combine,
    ) {
        self.make_room(shapes);
        let ([first, second, third], mode) = (&mut self.chains, shapes.mode);
        let projected = first.apply(samples, &shapes.sample, &factors.transposed, |other| other != mode);
        step(
            third,
            cores,
            second.apply(projected, &shapes.projected, &factors.transposed, |other| other == mode),
            factors,
        );
        let curved = second.apply(cores, &shapes.core, &factors.grams, |other| other != mode);
        contract(&mut self.linear, combine, [projected, cores], &shapes.core, mode, Entries::All);
        contract(&mut self.gram, combine, [curved, cores], &shapes.core, mode, Entries::Lower);
    }
}
