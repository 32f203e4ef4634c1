//! A smooth surface through the trusted entries, from which the first patches are cut.

use super::grid::Shape;

/// Against the weights nearby, the weight of a wider mean, and that of no detail.
const WIDER: f32 = 0.02;
const PLAIN: f32 = 0.01;
/// A pixel is in a gap if the share of the pixels near it that are observed is under this part of the overall share.
const SCANT: f32 = 0.03;

/// Smooths `values` along `axis` by the kernel (1 2 1)/4, with nothing beyond the ends.
fn smooth(values: &mut [f32], shape: Shape, axis: usize, room: &mut Vec<f32>) {
    let step: usize = shape[axis + 1..].iter().product();
    let length = shape[axis] * step;
    room.clear();
    room.resize(length + 2 * step, 0.0);
    for line in values.chunks_exact_mut(length) {
        room[step..][..length].copy_from_slice(line);
        for (((out, before), own), after) in line.iter_mut().zip(&*room).zip(&room[step..]).zip(&room[2 * step..]) {
            *out = 0.25 * (before + after) + 0.5 * own;
        }
    }
}

/// Weighted values and their weights, which are smoothed alike.
struct Sums {
    shape: Shape,
    values: Vec<f32>,
    weights: Vec<f32>,
}

impl Sums {
    fn smoothed(mut self, passes: [usize; 3]) -> Self {
        let mut room = Vec::new();
        for axis in (0..3).flat_map(|axis| std::iter::repeat_n(axis, passes[axis])) {
            smooth(&mut self.values, self.shape, axis, &mut room);
            smooth(&mut self.weights, self.shape, axis, &mut room);
        }
        self
    }

    /// The sums over cells of 2×2 pixels.
    fn halved(&self) -> Self {
        let [height, width, channels] = self.shape;
        let shape = [height.div_ceil(2), width.div_ceil(2), channels];
        let halve = |fine: &[f32]| {
            let mut coarse = vec![0.0; shape.iter().product()];
            for (row, pixels) in fine.chunks_exact(width * channels).enumerate() {
                for (column, pixel) in pixels.chunks_exact(channels).enumerate() {
                    let cell = &mut coarse[(row / 2 * shape[1] + column / 2) * channels..];
                    cell.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
                }
            }
            coarse
        };
        Self { shape, values: halve(&self.values), weights: halve(&self.weights) }
    }

    /// Local means. Where little is near, they give way to those of a picture of half the size.
    fn means(self, passes: usize) -> Vec<f32> {
        let [height, width, channels] = self.shape;
        if height * width == 1 {
            let overall = self.values.iter().sum::<f32>() / self.weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            let mean = |(sum, weight): (&f32, &f32)| if *weight > 0.0 { sum / weight } else { overall };
            return self.values.iter().zip(&self.weights).map(mean).collect();
        }
        let coarse = self.halved();
        let coarse = enlarged(coarse.shape, &coarse.means(1), [height, width, channels], 2);
        let Self { values, weights, .. } = self.smoothed([passes, passes, 0]);
        coarse
            .iter()
            .zip(values)
            .zip(weights)
            .map(|((wide, sum), weight)| (sum + WIDER * wide) / (weight + WIDER))
            .collect()
    }
}

/// Bilinear interpolation of `coarse`, whose pixels are `factor` times as wide, to the shape `fine`.
fn enlarged(shape: Shape, coarse: &[f32], fine: Shape, factor: usize) -> Vec<f32> {
    let around = |axis: usize, at: usize| {
        let place = ((at as f32 + 0.5) / factor as f32 - 0.5).clamp(0.0, (shape[axis] - 1) as f32);
        (place as usize, (place as usize + 1).min(shape[axis] - 1), place.fract())
    };
    let (columns, length) = (Vec::from_iter((0..fine[1]).map(|column| around(1, column))), shape[1] * shape[2]);
    let (mut out, mut line) = (Vec::with_capacity(fine.iter().product()), Vec::new());
    for (above, below, share) in (0..fine[0]).map(|row| around(0, row)) {
        line.clear();
        line.extend(
            coarse[above * length..][..length].iter().zip(&coarse[below * length..]).map(|(a, b)| a + share * (b - a)),
        );
        for &(left, right, share) in &columns {
            let pairs = line[left * shape[2]..][..shape[2]].iter().zip(&line[right * shape[2]..]);
            out.extend(pairs.map(|(a, b)| a + share * (b - a)));
        }
    }
    out
}

/// A smooth surface through those `values` whose `weights` are 1 and not 0, channel by channel.
pub fn carried_on(shape: Shape, values: &[f32], weights: Vec<f32>) -> Vec<f32> {
    let values = values.iter().zip(&weights).map(|(value, weight)| if *weight > 0.0 { *value } else { 0.0 }).collect();
    Sums { shape, values, weights }.means(1)
}

/// The middles of wide holes, where patches see next to nothing, and the surroundings are simply carried on.
pub struct Gaps {
    shape: Shape,
    /// 0 for an entry in a gap, and else 1.
    weights: Vec<f32>,
}

impl Gaps {
    /// Those among the NaN in `values`, if there are any.
    pub fn find(shape: Shape, values: &[f32]) -> Option<Self> {
        let is_seen = |pixel: &[f32]| f32::from(pixel.iter().any(|value| !value.is_nan()));
        let (mut seen, mut room) = (Vec::from_iter(values.chunks_exact(shape[2]).map(is_seen)), Vec::new());
        let least = SCANT * seen.iter().sum::<f32>() / seen.len() as f32;
        if !seen.contains(&0.0) {
            return None;
        }
        let mut near = seen.clone();
        [0, 1].repeat(4).into_iter().for_each(|axis| smooth(&mut near, [shape[0], shape[1], 1], axis, &mut room));
        seen.iter_mut().zip(near).for_each(|(seen, near)| *seen = seen.max(f32::from(near >= least)));
        let weights = || seen.iter().flat_map(|&weight| std::iter::repeat_n(weight, shape[2])).collect();
        seen.contains(&0.0).then(|| Self { shape, weights: weights() })
    }

    /// Replaces the `values` in the gaps by a smooth surface through the others.
    pub fn bridge(&self, values: &mut [f32]) {
        let bridged = carried_on(self.shape, values, self.weights.clone());
        for ((value, weight), bridged) in values.iter_mut().zip(&self.weights).zip(bridged) {
            *value = if *weight > 0.0 { *value } else { bridged };
        }
    }
}

/// A surface near those `values` whose `weights` are not 0. Each channel gets a wide mean of its own entries, and then
/// fine detail from the nearest entries of any neighbouring channel, as channels mostly share their edges.
pub fn surface(shape: Shape, values: &[f32], weights: &[f32]) -> Vec<f32> {
    let weighted = |base: &[f32]| {
        let product =
            |((value, base), weight): ((&f32, &f32), &f32)| if *weight > 0.0 { weight * (value - base) } else { 0.0 };
        Sums { shape, values: values.iter().zip(base).zip(weights).map(product).collect(), weights: weights.to_vec() }
    };
    // Passes of the kernel, each of which adds a variance of half a squared pixel or channel.
    let fine = if 6 * weights.iter().filter(|weight| **weight > 0.0).count() < weights.len() { 2 } else { 1 };
    let (wide, across) = if shape[2] > 1 { (10 * fine, 8) } else { (2 * fine, 0) };
    let mut surface = weighted(&vec![0.0; values.len()]).means(wide);
    let detail = weighted(&surface).smoothed([fine, fine, across]);
    for ((out, sum), weight) in surface.iter_mut().zip(detail.values).zip(detail.weights) {
        *out += sum / (weight + PLAIN);
    }
    surface
}
