//! The kernels' speed beside the most that one core can do: `cargo bench --features internals --bench kernels`.

#[path = "peers/clock.rs"]
mod clock;

use std::convert::Infallible;
use std::hint::black_box;

use ndarray::Array2;
use robust_ntd::internals::model::tucker::factors::Factors;
use robust_ntd::internals::random::Stream;
use robust_ntd::internals::tensor::batch::{Batch, Chain, Entries, contract};
use robust_ntd::internals::tensor::dense::product;
use robust_ntd::internals::tensor::distance::squared_distances;
use robust_ntd::internals::tensor::kernel::Combine;
use robust_ntd::internals::tensor::lane::{Lane, WIDTH};

/// Independent chains of multiply-adds: enough to hide their latency, few enough for the registers.
const CHAINS: usize = 12;
const ROUNDS: usize = 10_000;

struct Peak;

impl pulp::WithSimd for Peak {
    /// The operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> usize {
        let (scale, shift) = (simd.splat_f64s(black_box(0.999)), simd.splat_f64s(black_box(0.001)));
        let mut chains = black_box([shift; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f64s(*chain, scale, shift);
            }
        }
        black_box(chains);
        2 * S::F64_LANES * CHAINS * ROUNDS
    }
}

/// Races `work` of so many floating-point `operations` against [`Peak`].
fn measure<T>(name: &str, operations: usize, mut work: impl FnMut() -> T) {
    // The clock cannot time one call of a small kernel.
    let (arch, calls) = (pulp::Arch::new(), 20_000_000_usize.div_ceil(operations));
    let peak = || clock::turn(|| (0..10).map(|_| arch.dispatch(Peak)).sum::<usize>());
    let (first, most) = peak();
    let batch = || (0..calls).for_each(|_| drop(black_box(work())));
    let Ok(([ours, best], ())) = clock::race(batch, first, || Ok::<_, Infallible>(peak().0));
    let (speed, peak) = (1e-9 * (calls * operations) as f64 / ours, 1e-9 * most as f64 / best);
    println!("{name}: {speed:.1} GFLOP/s, {:.0}% of the peak of {peak:.1}", 100.0 * speed / peak);
}

fn main() {
    // `cargo test --all-targets` starts this program too, without `--bench`.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let mut stream = Stream::new(1, &[]);

    // The ranks of `coil`, noisy and clean.
    for ranks in [[28, 28], [11, 8]] {
        let (shape, [rows, columns]) = ([32, 32], ranks);
        let factors = Factors::random(&shape, &ranks, &mut stream);
        let samples = <Batch>::from_fn(WIDTH, &shape, |_, _| stream.uniform());
        let (tile, mut chain) = (samples.tiles().next().expect("there is one"), Chain::default());
        let operations = 2 * WIDTH * rows * 32 * (32 + columns);
        measure(&format!("mode products to {rows}x{columns}"), operations, || {
            chain.apply(tile, &shape, &factors.transposed, |_| true)[0]
        });

        let (cores, mut out) = (&tile[..rows * columns], vec![Lane::ZERO; 32 * rows]);
        measure(&format!("contraction at {rows}x{columns}"), 2 * WIDTH * 32 * rows * columns, || {
            contract(&mut out, Combine::Replace, [&tile[..32 * columns], cores], &ranks, 0, Entries::All);
        });
    }

    let points = Array2::from_shape_simple_fn((500, 1024), || stream.uniform());
    measure("dense product 500x1024x500", 2 * 500 * 500 * 1024, || product(points.view(), points.t()));
    measure("squared distances 500x1024", 2 * 500 * 500 * 1024, || squared_distances(points.view(), points.view()));
}
