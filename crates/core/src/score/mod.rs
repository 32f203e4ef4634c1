//! The tasks by which a model is scored.

pub mod answers;
pub mod classify;
pub mod cluster;
pub mod reconstruct;
pub mod task;

pub use task::{Metric, Task};
