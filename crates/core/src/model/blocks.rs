//! A fitted model on many samples, a block at a time. Threads then share all steps of the work, from reading on, and no
//! step holds all the samples.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{ArrayD, Axis};

use super::fitted::{Model, Wanted};
use super::kind::Encoding;
use super::kinds;
use super::source::Source;
use crate::error::Result;
use crate::solve::stop::Ending;
use crate::tensor::parallel;

/// About the samples in a block: enough to outweigh what a model prepares for each call.
const BLOCK: usize = 256;

impl Model {
    /// As [`Self::apply_whole`].
    #[doc(hidden)]
    pub fn apply(&self, source: &dyn Source, wanted: Wanted) -> Result<(ArrayD<f64>, Ending)> {
        // Nothing keeps an added kind from looking at all the samples that it is given.
        let is_divisible = self.encoding() == Encoding::Alone && kinds::is_built_in(self.kind());
        let count = source.shape().first().copied().filter(|count| is_divisible && *count > 2 * BLOCK);
        // A refusal is left to the whole, which names a sample by its place among all, and judges their unit together.
        count
            .and_then(|count| self.in_blocks(source, count, wanted))
            .map_or_else(|| self.apply_whole(source.whole()?.view(), wanted), Ok)
    }

    /// `None` if a block is refused.
    fn in_blocks(&self, source: &dyn Source, count: usize, wanted: Wanted) -> Option<(ArrayD<f64>, Ending)> {
        // A product with a single row is rounded in another way.
        let (size, is_refused) = ((BLOCK..).find(|size| count % size != 1)?, AtomicBool::new(false));
        let work = |(): &mut (), first: usize| {
            let apply = || self.apply_whole(source.block(first..count.min(first + size)).ok()?.view(), wanted).ok();
            let outcome = if is_refused.load(Ordering::Relaxed) { None } else { apply() };
            is_refused.fetch_or(outcome.is_none(), Ordering::Relaxed);
            outcome
        };
        let (blocks, endings): (Vec<_>, Vec<_>) =
            parallel::map((0..count).step_by(size), work).into_iter().collect::<Option<_>>()?;
        let mut all = ArrayD::zeros([&[count], &blocks[0].shape()[1..]].concat());
        let places = all.axis_chunks_iter_mut(Axis(0), size).zip(blocks);
        parallel::map(places, |(): &mut (), (mut place, block)| place.assign(&block));
        Some((all, endings.into_iter().max()?))
    }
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
        let mut samples = Array3::from_shape_simple_fn((2 * BLOCK + 1, 9, 8), || stream.uniform()).into_dyn();
        let few = samples.slice_axis(Axis(0), (..60).into()).to_owned();
        let (features, rebuilt) = (Wanted::Features, Wanted::Reconstruction);
        for (kind, wanted) in [("l2", features), ("pca", features), ("nmf", rebuilt), ("mixture", Wanted::Outliers)] {
            let model = Model::fit(&Params::new(kind).set("rank", 2), &few).unwrap();
            let in_blocks = parallel::allow(|| model.apply(&samples.view(), wanted)).unwrap();
            assert!(in_blocks == model.apply_whole(samples.view(), wanted).unwrap(), "{kind}");
        }
        let mut bright = &samples * 255.0;
        bright.outer_iter_mut().step_by(3).for_each(|mut sample| sample.fill(0.0));
        let model = Model::fit(&Params::new("mixture").set("rank", 2), &few).unwrap();
        assert!(model.apply(&bright.view(), features).unwrap_err().to_string().contains("another unit"));

        samples[[BLOCK + 3, 1, 2]] = -1.0;
        let model = Model::fit(&Params::new("l2").set("rank", 2), &few).unwrap();
        let message = model.apply(&samples.view(), Wanted::Features).unwrap_err().to_string();
        assert!(message.contains("[259, 1, 2]"), "{message}");
    }
}
