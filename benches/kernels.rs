//! The kernels' speed beside the most that one core can do: `cargo bench --features internals --bench kernels`.

#[path = "peers/clock.rs"]
mod clock;

use std::hint::black_box;

use ndarray::Array2;
use robust_ntd::internals::model::tucker::factors::Factors;
use robust_ntd::internals::random::Stream;
use robust_ntd::internals::tensor::batch::{Batch, Chain, Entries, contract};
use robust_ntd::internals::tensor::dense::product;
use robust_ntd::internals::tensor::kernel::Combine;
use robust_ntd::internals::tensor::lane::{Lane, Lanes, Single, WIDTH};
use robust_ntd::internals::tensor::precision::Real;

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

/// Races `work` of so many floating-point `operations` in the precision of `L` against [`Peak`].
fn measure<L: Lanes, T>(name: &str, operations: usize, mut work: impl FnMut() -> T) {
    // The clock cannot time one call of a small kernel.
    let (arch, calls) = (pulp::Arch::new(), 20_000_000_usize.div_ceil(operations));
    let batch = || (0..calls).for_each(|_| drop(black_box(work())));
    let ([ours, best], (), most) =
        clock::race(batch, || clock::round(|| (0..10).map(|_| arch.dispatch(Peak)).sum::<usize>()));
    let (speed, peak) = (1e-9 * (calls * operations) as f64 / ours, 1e-9 * (most * L::WIDTH / WIDTH) as f64 / best);
    let precision = L::Number::PRECISION;
    println!("{name}, {precision:?}: {speed:.1} GFLOP/s, {:.0}% of the peak of {peak:.1}", 100.0 * speed / peak);
}

/// A product of matrices with these sides, by faer.
fn dense<L: Lanes>(name: &str, [rows, depth, columns]: [usize; 3]) {
    let [left, right] = [(rows, depth), (depth, columns)].map(|shape| Array2::from_elem(shape, L::Number::narrow(0.5)));
    let name = format!("{name} {rows}x{depth}x{columns}");
    measure::<L, _>(&name, 2 * rows * depth * columns, || product(left.view(), right.view()));
}

fn main() {
    // `cargo test --all-targets` starts this program too, without `--bench`.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    clock::pin();
    let mut stream = Stream::new(1, &[]);

    // The ranks of `coil`, noisy and clean.
    for ranks in [[28, 28], [11, 8]] {
        let (shape, [rows, columns]) = ([32, 32], ranks);
        let factors = Factors::random(&shape, &ranks, &mut stream).narrowed::<f32>();
        let samples = Batch::<Single>::from_fn(Single::WIDTH, &shape, |_, _| stream.uniform());
        let (tile, mut chain) = (samples.tiles().next().expect("there is one"), Chain::default());
        let operations = 2 * Single::WIDTH * rows * 32 * (32 + columns);
        measure::<Single, _>(&format!("mode products to {rows}x{columns}"), operations, || {
            chain.apply(tile, &shape, &factors.transposed, |_| true)[0]
        });

        let (cores, mut out) = (&tile[..rows * columns], vec![Single::ZERO; 32 * rows]);
        measure::<Single, _>(
            &format!("contraction at {rows}x{columns}"),
            2 * Single::WIDTH * 32 * rows * columns,
            || {
                contract(&mut out, Combine::Replace, [&tile[..32 * columns], cores], &ranks, 0, Entries::All);
            },
        );
    }
    dense::<Single>("NMF's product", [256, 80, 64]);
    dense::<Single>("the autoencoder's product", [1024, 100, 1234]);
    dense::<Lane>("factor analysis's product", [760, 1024, 387]);
}
