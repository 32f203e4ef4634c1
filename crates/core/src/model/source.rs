//! Training samples, wherever they are held. A model that reads them a block at a time needs no copy of them all.

use std::ops::Range;

use ndarray::{ArrayD, ArrayViewD, Axis, CowArray, IxDyn, Slice};

use crate::arrays::on_disk::OnDisk;
use crate::error::Result;
use crate::tensor::dense::largest_magnitude;
use crate::tensor::parallel;

/// About the number of values in a block.
const BLOCK: usize = 1 << 17;

/// Samples along the first axis, in double precision and standard layout.
pub type Block<'a> = CowArray<'a, f64, IxDyn>;

pub trait Source: Sync {
    /// The number of samples, and then their shape.
    fn shape(&self) -> &[usize];

    fn block(&self, samples: Range<usize>) -> Result<Block<'_>>;

    fn whole(&self) -> Result<Block<'_>> {
        self.block(0..self.shape().first().copied().unwrap_or(0))
    }
}

impl Source for ArrayViewD<'_, f64> {
    fn shape(&self) -> &[usize] {
        ArrayViewD::shape(self)
    }

    fn block(&self, samples: Range<usize>) -> Result<Block<'_>> {
        let block = self.slice_axis(Axis(0), Slice::from(samples));
        Ok(if block.is_standard_layout() { block.into() } else { block.as_standard_layout().into_owned().into() })
    }

    fn whole(&self) -> Result<Block<'_>> {
        Ok(self.as_standard_layout())
    }
}

impl Source for ArrayViewD<'_, f32> {
    fn shape(&self) -> &[usize] {
        ArrayViewD::shape(self)
    }

    fn block(&self, samples: Range<usize>) -> Result<Block<'_>> {
        Ok(self.slice_axis(Axis(0), Slice::from(samples)).as_standard_layout().mapv(f64::from).into())
    }
}

impl Source for OnDisk {
    fn shape(&self) -> &[usize] {
        self.shape()
    }

    fn block(&self, samples: Range<usize>) -> Result<Block<'_>> {
        self.read(samples).map(Block::from)
    }
}

/// At most `most` evenly spaced samples of `source`, from the first on.
pub fn spaced(source: &dyn Source, most: usize) -> Result<ArrayD<f64>> {
    let count = source.shape()[0];
    let few = (0..count).step_by(count.div_ceil(most)).map(|sample| source.block(sample..sample + 1));
    let few = few.collect::<Result<Vec<_>>>()?;
    Ok(ndarray::concatenate(Axis(0), &Vec::from_iter(few.iter().map(Block::view))).expect("samples are alike"))
}

/// The largest absolute value in `source`, which has samples.
pub fn peak(source: &dyn Source) -> Result<f64> {
    map_blocks(source, |block| largest_magnitude(&block)).map(|peaks| largest_magnitude(&peaks))
}

/// `work` on each block of `source`, in order. The blocks depend on its shape alone.
pub fn map_blocks<T: Send>(source: &dyn Source, work: impl Fn(ArrayViewD<f64>) -> T + Sync) -> Result<Vec<T>> {
    let (count, size) = (source.shape()[0], source.shape()[1..].iter().product::<usize>());
    let step = BLOCK.div_ceil(size);
    let blocks = (0..count).step_by(step).map(|first| first..count.min(first + step));
    parallel::map(blocks, |(): &mut (), block| Ok(work(source.block(block)?.view()))).into_iter().collect()
}
