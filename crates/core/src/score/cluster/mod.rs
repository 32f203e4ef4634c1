//! Clustering: k-means on the features, and how well its clusters agree with the classes.

mod agreement;
mod kmeans;
mod silhouette;

pub use agreement::Agreement;
pub use kmeans::kmeans;
pub use silhouette::silhouettes;

/// Rises whenever a change to the code alters the clusters or their scores; part of the cache key.
pub const VERSION: u32 = 4;
