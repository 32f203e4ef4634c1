//! Arrays in NumPy's files, which hold models, features and datasets alike.

pub mod limits;
pub mod npy;
pub mod npz;
pub mod numbers;
pub mod on_disk;
