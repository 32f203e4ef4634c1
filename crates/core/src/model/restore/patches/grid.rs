//! The shape of a patch, and where patches lie.

use itertools::iproduct;

/// Height, width and channels. Values are stored in that order, so that a pixel's channels lie side by side.
pub type Shape = [usize; 3];

/// The most entries in a patch.
pub const LARGEST: usize = 160;

pub fn volume(shape: Shape) -> usize {
    shape.iter().product()
}

/// The patch for `count` samples of this `shape`, of which a share is `observed`. It is a whole sample if they are small
/// and many. Otherwise it has a few pixels each way, more among holes, and shrinks until it has enough places to lie.
pub fn patch_for(count: usize, shape: Shape, observed: f64) -> Shape {
    if volume(shape) <= LARGEST && count >= 2 * volume(shape) {
        return shape;
    }
    let [height, width, channels] = shape;
    let side = match channels {
        ..=4 => 5 + usize::from(observed < 0.6) + usize::from(observed < 0.3) - channels / 4,
        _ => 3,
    };
    // A picture that is thinner than the patch gets a longer one.
    let along = |own: usize, other: usize| own.min(side * side / side.min(other)).min(16);
    let mut patch = [along(height, width), along(width, height), channels.min(16)];
    let places = |patch: Shape| count * volume([0, 1, 2].map(|axis| shape[axis] - patch[axis] + 1));
    while volume(patch) > 1 && places(patch) < 4 * volume(patch) {
        let longest = (0..3).max_by_key(|&axis| patch[axis]).expect("there are three axes");
        patch[longest] -= 1;
    }
    patch
}

/// Whether the mixture sees a `patch` less its *level*, the mean of its entries. A whole `sample` keeps it.
pub fn has_level(sample: Shape, patch: Shape) -> bool {
    sample != patch && patch[0] * patch[1] >= 4
}

/// Patches in a picture.
pub struct Grid {
    pub shape: Shape,
    pub patch: Shape,
    /// See [`has_level`].
    pub has_level: bool,
    /// How far each entry of a patch lies from its first.
    pub offsets: Vec<usize>,
}

impl Grid {
    pub fn new(shape: Shape, patch: Shape, has_level: bool) -> Self {
        let mut grid = Self { shape, patch, has_level, offsets: Vec::new() };
        grid.offsets = iproduct!(0..patch[0], 0..patch[1], 0..patch[2]).map(|at| grid.index(at.into())).collect();
        grid
    }

    pub fn index(&self, [row, column, channel]: Shape) -> usize {
        (row * self.shape[1] + column) * self.shape[2] + channel
    }

    /// The first entries of patches that cover the picture, a share `stride` of their side apart. Each `turn` shifts them.
    pub fn corners(&self, stride: f32, turn: usize) -> Vec<Shape> {
        let starts = |axis: usize| {
            let (last, side) = (self.shape[axis] - self.patch[axis], self.patch[axis]);
            // Each band has a character of its own, so the windows on them stay where they are.
            let step = if axis == 2 { side } else { ((side as f32 * stride).round() as usize).max(1) };
            let half = (step / 2).max(1);
            let shift = [turn * half + turn / 2, (turn + turn / 2) * half + turn / 4, 0][axis];
            let mut starts = Vec::from_iter([0].into_iter().chain((shift % step..last).step_by(step)).chain([last]));
            starts.dedup();
            starts
        };
        iproduct!(starts(0), starts(1), starts(2)).map(Shape::from).collect()
    }

    /// Copies the patch of `values` at `corner`.
    pub fn cut(&self, values: &[f32], corner: Shape, out: &mut [f32]) {
        let values = &values[self.index(corner)..];
        out.iter_mut().zip(&self.offsets).for_each(|(out, &offset)| *out = values[offset]);
    }

    /// The same less its level, which it returns.
    pub fn cut_levelled(&self, values: &[f32], corner: Shape, out: &mut [f32]) -> f32 {
        let out = &mut out[..self.offsets.len()];
        self.cut(values, corner, out);
        if !self.has_level {
            return 0.0;
        }
        let (parts, rest) = out.as_chunks::<8>();
        let sums = parts.iter().fold([0.0; 8], |sums, part| std::array::from_fn(|index| sums[index] + part[index]));
        let level = sums.iter().chain(rest).sum::<f32>() / out.len() as f32;
        out.iter_mut().for_each(|value| *value -= level);
        level
    }
}
