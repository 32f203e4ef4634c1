//! A fitted model on many samples, a block at a time. Threads then share all steps of the work, from reading on, and no
//! step holds all the samples.

use ndarray::{ArrayD, Axis};

use super::fitted::{Model, Wanted};
use super::kind::Encoding;
use super::source::{Source, spaced};
use crate::error::Result;
use crate::solve::stop::Ending;
use crate::tensor::parallel;

/// The samples in a block: enough to outweigh what a model prepares for each call.
const BLOCK: usize = 256;

impl Model {
    /// As [`Self::apply_whole`].
    #[doc(hidden)]
    pub fn apply(&self, source: &dyn Source, wanted: Wanted) -> Result<(ArrayD<f64>, Ending)> {
        let count = source.shape().first().copied().unwrap_or(0);
        let is_divisible = self.encoding() == Encoding::Alone && source.shape().get(1..) == Some(self.sample_shape());
        if is_divisible && count > 2 * BLOCK && self.check_unit(&spaced(source, BLOCK)?.view()).is_ok() {
            let blocks = (0..count).step_by(BLOCK).map(|first| first..count.min(first + BLOCK));
            let work = |(): &mut (), block| {
                let block = source.block(block)?;
                self.check_new(&block.view()).and_then(|()| self.apply_checked(block.view(), wanted))
            };
            // A refusal is left to the whole, which names the sample by its place among all.
            if let Ok(blocks) = parallel::map(blocks, work).into_iter().collect::<Result<Vec<_>>>() {
                let ending = blocks.iter().map(|(_, ending)| *ending).max().unwrap_or_default();
                return Ok((stacked(Vec::from_iter(blocks.into_iter().map(|(block, _)| block))), ending));
            }
        }
        self.apply_whole(source.whole()?.view(), wanted)
    }
}

/// The `blocks`, of which all but the last are full, one after another.
fn stacked(blocks: Vec<ArrayD<f64>>) -> ArrayD<f64> {
    let count = blocks.iter().map(|block| block.len_of(Axis(0))).sum();
    let mut all = ArrayD::zeros([&[count], &blocks[0].shape()[1..]].concat());
    parallel::map(all.axis_chunks_iter_mut(Axis(0), BLOCK).zip(blocks), |(): &mut (), (mut out, block)| {
        out.assign(&block)
    });
    all
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;
    use crate::model::Params;
    use crate::random::Stream;

    #[test]
    fn blocks_give_what_the_whole_gives_and_a_fault_keeps_its_place() {
        let mut stream = Stream::new(1, &[]);
        let mut samples = Array3::from_shape_simple_fn((2 * BLOCK + 7, 5, 4), || stream.uniform()).into_dyn();
        let few = samples.slice_axis(Axis(0), (..60).into()).to_owned();
        for (kind, wanted) in [("l2", Wanted::Features), ("l1", Wanted::Reconstruction), ("mixture", Wanted::Outliers)]
        {
            let model = Model::fit(&Params::new(kind).set("rank", 2), &few).unwrap();
            let in_blocks = parallel::allow(|| model.apply(&samples.view(), wanted)).unwrap();
            assert!(in_blocks == model.apply_whole(samples.view(), wanted).unwrap(), "{kind}");
        }
        samples[[BLOCK + 3, 1, 2]] = -1.0;
        let model = Model::fit(&Params::new("l2").set("rank", 2), &few).unwrap();
        let message = model.apply(&samples.view(), Wanted::Features).unwrap_err().to_string();
        assert!(message.contains("[259, 1, 2]"), "{message}");
    }
}
