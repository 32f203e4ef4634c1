//! Criterion benchmarks of the kernels: `cargo bench --features internals --bench kernels`.

use criterion::Criterion;
use ndarray::Array2;
use robust_ntd::internals::random::Stream;
use robust_ntd::internals::tensor::dense::squared_distances;

fn distances(criterion: &mut Criterion) {
    let mut stream = Stream::new(1, &[]);
    let points = Array2::from_shape_simple_fn((500, 1024), || stream.uniform());
    criterion.bench_function("squared distances, 500x1024", |bencher| {
        bencher.iter(|| squared_distances(points.view(), points.view()))
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    distances(&mut criterion);
    criterion.final_summary();
}
