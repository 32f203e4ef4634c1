//! Many tensors of one shape, stored in *tiles* of eight, or of sixteen in single precision: a tile is a row-major
//! tensor of [`Lanes`].

use bytemuck::zeroed_vec;
use ndarray::{Array2, ArrayView2, Axis};

use super::kernel::{Combine, Strided, lower_product, product};
use super::lane::{Lane, Lanes, WIDTH, dot, doubles, flat, flat_mut};
use super::multiplier::Multiplier;
use super::parallel;
use super::precision::Real;

/// Entries of a tile that are transposed together, and fit in the first-level cache.
const STRIP: usize = 128;

/// Tensors of one shape. The last tile is filled up with zeros.
#[derive(Clone)]
pub struct Batch<L = Lane> {
    shape: Vec<usize>,
    count: usize,
    lanes: Vec<L>,
}

/// `tile` ← the flattened tensors in `rows`, times `scale`, and zeros if there are too few.
pub fn pack_tile<L: Lanes>(tile: &mut [L], rows: ArrayView2<f64>, scale: f64) {
    let rows = rows.as_standard_layout();
    let (values, size) = (rows.as_slice().expect("the layout is standard"), tile.len());
    for (strip, lanes) in tile.chunks_mut(STRIP).enumerate() {
        if rows.nrows() < L::WIDTH {
            lanes.fill(L::ZERO);
        }
        for (sample, row) in values.chunks(size).enumerate() {
            lanes.iter_mut().zip(&row[strip * STRIP..]).for_each(|(lane, value)| lane.set(sample, scale * value));
        }
    }
}

/// The squared norms of a tile's tensors, in double precision and eight at a time.
pub fn squared_norms<L: Lanes>(tile: &[L], room: &mut Vec<Lane>) -> Vec<Lane> {
    let norms = |part| {
        let tile = doubles(tile, part, room);
        dot(tile, tile)
    };
    (0..L::WIDTH / WIDTH).map(norms).collect()
}

impl<L: Lanes> Batch<L> {
    /// `count` tensors of zeros. No side of `shape` may be zero.
    pub fn zeros(count: usize, shape: &[usize]) -> Self {
        let lanes = zeroed_vec(count.div_ceil(L::WIDTH) * shape.iter().product::<usize>());
        Self { shape: shape.to_vec(), count, lanes }
    }

    /// Entries from `value(sample, entry)`, which is called in row-major order.
    pub fn from_fn(count: usize, shape: &[usize], mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut batch = Self::zeros(count, shape);
        let size = batch.size();
        for sample in 0..count {
            for (entry, lane) in batch.lanes[sample / L::WIDTH * size..][..size].iter_mut().enumerate() {
                lane.set(sample % L::WIDTH, value(sample, entry));
            }
        }
        batch
    }

    /// The flattened tensors in `rows`, times `scale`.
    pub fn pack(rows: ArrayView2<f64>, shape: &[usize], scale: f64) -> Self {
        let mut batch = Self::zeros(rows.nrows(), shape);
        let tiles = batch.tiles_mut().zip(rows.axis_chunks_iter(Axis(0), L::WIDTH));
        parallel::map(tiles, |(): &mut (), (tile, rows)| pack_tile(tile, rows, scale));
        batch
    }

    /// `tile` ← the tensors with these `indices`, in double precision. There are one to eight, and the last fills it up.
    pub fn select(&self, indices: &[usize], tile: &mut Vec<Lane>) {
        let (size, values) = (self.size(), flat(&self.lanes));
        let firsts: [usize; WIDTH] = std::array::from_fn(|place| {
            let index = indices[place.min(indices.len() - 1)];
            index / L::WIDTH * size * L::WIDTH + index % L::WIDTH
        });
        let sources = firsts.map(|first| &values[first..][..=(size - 1) * L::WIDTH]);
        tile.clear();
        tile.extend((0..size).map(|entry| Lane::from_fn(|place| sources[place][entry * L::WIDTH].widen())));
    }

    /// One flattened tensor a row, times `scale`.
    pub fn unpack(&self, scale: f64) -> Array2<f64> {
        let (mut values, size) = (vec![0.0; self.count * self.size()], self.size());
        parallel::map(self.tiles().zip(values.chunks_mut(L::WIDTH * size)), |(): &mut (), (tile, rows)| {
            for (first, strip) in (0..).step_by(STRIP).zip(tile.chunks(STRIP)) {
                for (sample, row) in rows.chunks_mut(size).enumerate() {
                    row[first..].iter_mut().zip(strip).for_each(|(value, lane)| *value = scale * lane.get(sample));
                }
            }
        });
        Array2::from_shape_vec((self.count, self.size()), values).expect("every tensor is whole")
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn tiles(&self) -> std::slice::ChunksExact<'_, L> {
        self.lanes.chunks_exact(self.size())
    }

    pub fn tiles_mut(&mut self) -> std::slice::ChunksExactMut<'_, L> {
        let size = self.size();
        self.lanes.chunks_exact_mut(size)
    }

    /// The tiles, `count` at a time.
    pub fn runs(&self, count: usize) -> std::slice::Chunks<'_, L> {
        self.lanes.chunks(count * self.size())
    }

    pub fn runs_mut(&mut self, count: usize) -> std::slice::ChunksMut<'_, L> {
        let size = self.size();
        self.lanes.chunks_mut(count * size)
    }

    /// The squared Frobenius norms, in double precision.
    pub fn squared_norms(&self) -> Vec<Lane> {
        parallel::map(self.tiles(), |room, tile| squared_norms(tile, room)).concat()
    }

    /// Multiplies slice k of every tensor along `mode` by `scales[k]`.
    pub fn scale_slices(&mut self, mode: usize, scales: &[f64]) {
        let (_, after) = around(&self.shape, mode);
        parallel::map(self.tiles_mut(), |(): &mut (), tile| {
            for (slice, &scale) in tile.chunks_mut(after).zip(scales.iter().cycle()) {
                flat_mut(slice).iter_mut().for_each(|value| *value *= L::Number::narrow(scale));
            }
        });
    }

    /// Every tensor times `matrices[j]` in each mode j that `modes` accepts.
    pub fn multiplied(&self, matrices: &[Array2<L::Number>], modes: impl Fn(usize) -> bool + Sync) -> Self {
        let side = |(mode, &side): (usize, &usize)| if modes(mode) { matrices[mode].nrows() } else { side };
        let mut out = Self::zeros(self.count, &self.shape.iter().enumerate().map(side).collect::<Vec<_>>());
        parallel::map(self.tiles().zip(out.tiles_mut()), |chain: &mut Chain<L>, (tile, out)| {
            out.copy_from_slice(chain.apply(tile, &self.shape, matrices, &modes));
        });
        out
    }
}

/// Scratch memory for a series of mode products.
pub struct Chain<L = Lane> {
    buffers: [Vec<L>; 2],
    shape: Vec<usize>,
}

impl<L> Default for Chain<L> {
    fn default() -> Self {
        Self { buffers: Default::default(), shape: Vec::new() }
    }
}

impl<L: Lanes> Chain<L> {
    /// tile ×_j matrices[j], over the modes j that `modes` accepts (the paper's Eq. 1).
    /// `matrices[j]` has `shape[j]` columns.
    pub fn apply<'a>(
        &'a mut self,
        tile: &'a [L],
        shape: &[usize],
        matrices: &[impl Multiplier<L::Number>],
        modes: impl Fn(usize) -> bool,
    ) -> &'a [L] {
        shape.clone_into(&mut self.shape);
        let [done, spare] = &mut self.buffers;
        let mut size = None;
        for (mode, matrix) in matrices.iter().enumerate().filter(|(mode, _)| modes(*mode)) {
            let (before, after) = around(&self.shape, mode);
            let (rows, depth) = matrix.dim();
            let (source, wanted) = (size.map_or(tile, |size| &done[..size]), before * rows * after);
            if spare.len() < wanted {
                spare.resize(wanted, L::ZERO);
            }
            if after == 1 {
                matrix.multiply(Strided(&mut spare[..], [1, rows]), Strided(source, [1, depth]), before);
            } else {
                for (out, source) in spare.chunks_mut(rows * after).zip(source.chunks(depth * after)) {
                    matrix.multiply(Strided(out, [after, 1]), Strided(source, [after, 1]), after);
                }
            }
            std::mem::swap(done, spare);
            self.shape[mode] = rows;
            size = Some(wanted);
        }
        size.map_or(tile, |size| &done[..size])
    }

    /// As [`Self::apply`] with a square matrix in every mode. The caller may then change `tile`.
    pub fn replace(&mut self, tile: &[L], shape: &[usize], matrices: &[impl Multiplier<L::Number>]) -> &[L] {
        self.apply(tile, shape, matrices, |_| true);
        &self.buffers[0][..tile.len()]
    }
}

/// The cost of [`Chain::apply`] for one tensor, in multiply-adds.
pub fn chain_cost<T>(shape: &[usize], matrices: &[impl Multiplier<T>], modes: impl Fn(usize) -> bool) -> usize {
    let (mut size, mut cost) = (shape.iter().product::<usize>(), 0);
    for (_, matrix) in matrices.iter().enumerate().filter(|(mode, _)| modes(*mode)) {
        let (rows, depth) = matrix.dim();
        (size, cost) = (size / depth * rows, cost + size / depth * matrix.cost());
    }
    cost
}

/// Which entries of a contraction are wanted.
#[derive(Clone, Copy)]
pub enum Entries {
    All,
    /// The result is symmetric, and its lower triangle will do.
    Lower,
}

/// out ← L_(mode) R_(mode)ᵀ, row-major, for each sample of a tile. `shape` is the shape of `right`;
/// that of `left` differs at most in `mode`.
pub fn contract<L: Lanes>(
    out: &mut [L],
    combine: Combine,
    [left, right]: [&[L]; 2],
    shape: &[usize],
    mode: usize,
    entries: Entries,
) {
    let (before, after) = around(shape, mode);
    let (rows, columns) = (left.len() / (before * after), shape[mode]);
    if after == 1 && matches!(entries, Entries::All) {
        // Transposed, so that the larger operand is the one whose strips the kernel keeps in the cache.
        let (out, right, left) = (Strided(out, [1, columns]), Strided(right, [1, columns]), Strided(left, [rows, 1]));
        return product(out, combine, right, left, [columns, rows, before]);
    }
    let mut accumulate = |combine, left, right, depth| {
        let out = Strided(&mut *out, [columns, 1]);
        match entries {
            Entries::All => product(out, combine, left, right, [rows, columns, depth]),
            Entries::Lower => lower_product(out, combine, left, right, [rows, depth]),
        }
    };
    if after == 1 {
        return accumulate(combine, Strided(left, [1, rows]), Strided(right, [columns, 1]), before);
    }
    for (index, (left, right)) in left.chunks(rows * after).zip(right.chunks(columns * after)).enumerate() {
        let combine = if index == 0 { combine } else { Combine::Add };
        accumulate(combine, Strided(left, [after, 1]), Strided(right, [1, after]), after);
    }
}

/// The number of entries that the modes before, and after, `mode` span.
fn around(shape: &[usize], mode: usize) -> (usize, usize) {
    (shape[..mode].iter().product(), shape[mode + 1..].iter().product())
}

#[cfg(test)]
mod tests {
    use ndarray::{ArrayD, Axis};
    use proptest::prelude::*;

    use super::*;
    use crate::random::Stream;
    use crate::tensor::rank::unfold;

    fn sample(batch: &Batch, index: usize) -> ArrayD<f64> {
        batch.unpack(1.0).index_axis_move(Axis(0), index).to_shape(batch.shape()).unwrap().into_owned()
    }

    proptest! {
        #![proptest_config(crate::random::seeded_cases(64))]

        #[test]
        fn products_and_contractions_equal_those_of_the_unfoldings(
            shape in prop::collection::vec(1usize..8, 1..5),
            rows in 1usize..11,
            count in 1usize..12,
            pick in 0usize..12,
        ) {
            let (mode, index) = (pick % shape.len(), pick % count);
            let mut stream = Stream::new(1, &[]);
            let batch = <Batch>::from_fn(count, &shape, |_, _| stream.normal());
            let matrices: Vec<_> =
                shape.iter().map(|&side| Array2::from_shape_simple_fn((rows, side), || stream.normal())).collect();
            let multiplied = batch.multiplied(&matrices, |other| other == mode);
            let before = unfold(sample(&batch, index).view(), mode);
            let after = unfold(sample(&multiplied, index).view(), mode);
            prop_assert!((&after - matrices[mode].dot(&before)).iter().all(|gap| gap.abs() < 1e-12));

            let mut out = vec![Lane::ZERO; rows * shape[mode]];
            let (left, right) = multiplied.tiles().zip(batch.tiles()).nth(index / WIDTH).unwrap();
            contract(&mut out, Combine::Replace, [left, right], &shape, mode, Entries::All);
            for (lane, expected) in out.iter().zip(&after.dot(&before.t())) {
                prop_assert!((lane.0[index % WIDTH] - expected).abs() < 1e-10);
            }
        }
    }
}
