//! What the benchmarks reach.
