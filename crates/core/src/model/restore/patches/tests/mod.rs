//! Made-up pictures whose truth is known, and the pieces of the mathematics against their definitions.

mod formulas;
mod pictures;
mod stacks;

use ndarray::{Array, Array3, Dimension};

use crate::random::Stream;

/// Discs of several colours on a wavy ground, well inside the range from 0 to 1.
fn scene([height, width, channels]: [usize; 3], seed: u64) -> Array3<f64> {
    let mut stream = Stream::new(seed, &["scene"]);
    let discs = Vec::from_iter((0..=height * width / 1000).map(|_| [(); 5].map(|()| stream.uniform())));
    let phase = 6.0 * stream.uniform();
    Array3::from_shape_fn([height, width, channels], |(row, column, channel)| {
        let (y, x, tint) = (row as f64, column as f64, (1.3 * channel as f64).sin());
        let ground = 0.5 + 0.15 * (0.21 * x + 0.13 * y + phase).sin() * (0.17 * y).cos() + 0.05 * tint;
        discs.iter().fold(ground, |under, [down, right, radius, grey, colour]| {
            let beyond = (y - down * height as f64).hypot(x - right * width as f64) - 3.0 - 9.0 * radius;
            let cover = (0.5 - beyond / 2.0).clamp(0.0, 1.0);
            under + cover * (0.2 + 0.6 * grey + 0.1 * (colour - 0.5) * tint - under)
        })
    })
}

/// `clean` with a `share` of its entries replaced by a `value` of a uniform draw.
fn hit<D: Dimension>(clean: &Array<f64, D>, share: f64, value: fn(f64) -> f64) -> Array<f64, D> {
    let mut stream = Stream::new(share.to_bits(), &["hit"]);
    clean.mapv(|clean| if stream.uniform() < share { value(stream.uniform()) } else { clean })
}

fn grainy<D: Dimension>(clean: &Array<f64, D>, deviation: f64) -> Array<f64, D> {
    let mut stream = Stream::new(1, &["grain"]);
    clean.mapv(|clean| clean + deviation * stream.normal())
}

fn psnr<D: Dimension>(one: &Array<f64, D>, other: &Array<f64, D>) -> f64 {
    -10.0 * (one - other).pow2().mean().unwrap().log10()
}
