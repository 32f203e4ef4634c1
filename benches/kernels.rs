//! Criterion benchmarks of the kernels: `cargo bench --features internals --bench kernels`.
//! Throughput is in floating-point operations, so `Gelem/s` reads as GFLOP/s; `peak` is the most
//! that one core can do.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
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

fn measure<T>(criterion: &mut Criterion, name: &str, operations: usize, mut work: impl FnMut() -> T) {
    let mut group = criterion.benchmark_group("kernel");
    group.throughput(Throughput::Elements(operations as u64)).bench_function(name, |bencher| bencher.iter(&mut work));
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    let mut stream = Stream::new(1, &[]);
    let arch = pulp::Arch::new();
    measure(criterion, "peak", arch.dispatch(Peak), || arch.dispatch(Peak));

    // The ranks of `coil`, noisy and clean.
    for ranks in [[28, 28], [11, 8]] {
        let (shape, [rows, columns]) = ([32, 32], ranks);
        let factors = Factors::random(&shape, &ranks, &mut stream);
        let samples = <Batch>::from_fn(WIDTH, &shape, |_, _| stream.uniform());
        let (tile, mut chain) = (samples.tiles().next().expect("there is one"), Chain::default());
        let operations = 2 * WIDTH * rows * 32 * (32 + columns);
        measure(criterion, &format!("mode products to {rows}x{columns}"), operations, || {
            chain.apply(tile, &shape, &factors.transposed, |_| true)[0]
        });

        let (cores, mut out) = (&tile[..rows * columns], vec![Lane::ZERO; 32 * rows]);
        measure(criterion, &format!("contraction at {rows}x{columns}"), 2 * WIDTH * 32 * rows * columns, || {
            contract(&mut out, Combine::Replace, [&tile[..32 * columns], cores], &ranks, 0, Entries::All);
        });
    }

    let points = Array2::from_shape_simple_fn((500, 1024), || stream.uniform());
    measure(criterion, "dense product 500x1024x500", 2 * 500 * 500 * 1024, || product(points.view(), points.t()));
    measure(criterion, "squared distances 500x1024", 2 * 500 * 500 * 1024, || {
        squared_distances(points.view(), points.view())
    });
    criterion.final_summary();
}
