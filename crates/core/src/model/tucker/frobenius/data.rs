//! The training samples, in the forms that a fit needs.

use crate::error::Result;
use crate::model::holes::{has_holes, mean_filled};
use crate::model::source::{Source, map_blocks};
use crate::model::tucker::state;
use crate::tensor::batch::{Batch, pack_tile};
use crate::tensor::dense::{largest, rows};
use crate::tensor::lane::Lanes;
use crate::tensor::parallel;

#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    /// What the solvers divide the samples by.
    pub unit: f64,
    pub has_holes: bool,
    pub suits_single: bool,
}

impl<'a> Data<'a> {
    pub fn new(source: &'a dyn Source) -> Result<Self> {
        let blocks = map_blocks(source, |block| (has_holes(&block), state::peaks(block)))?;
        let unit = state::unit_above(largest(blocks.iter().map(|(_, [_, most])| most)));
        let suits_single = blocks.iter().all(|(_, [faintest, _])| state::are_alike(*faintest, unit));
        Ok(Self { source, unit, has_holes: blocks.iter().any(|(has_holes, _)| *has_holes), suits_single })
    }

    /// The samples with the mean in every hole, and if there are any, with the holes themselves.
    pub fn packed<L: Lanes>(&self) -> Result<(Batch<L>, Option<Batch<L>>)> {
        if self.has_holes {
            let samples = self.source.whole()?;
            let filled = state::pack(mean_filled(samples.view()).view(), self.unit);
            return Ok((filled, Some(state::pack(samples.view(), self.unit))));
        }
        let count = self.source.shape()[0];
        let mut batch = Batch::zeros(count, &self.source.shape()[1..]);
        let tiles = batch.tiles_mut().zip((0..count).step_by(L::WIDTH));
        let outcomes = parallel::map(tiles, |(): &mut (), (tile, first)| {
            let block = self.source.block(first..count.min(first + L::WIDTH))?;
            pack_tile(tile, rows(block.view()).view(), self.unit.recip());
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>().map(|()| (batch, None))
    }
}
