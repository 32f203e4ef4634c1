//! Nearest neighbours: the exact search, an approximate one for many points, and the graph that they form.

pub mod forest;
pub mod graph;
pub mod search;
