//! Single pictures and cubes, each at its own size and depth: height × width × channels.

pub mod album;
pub mod chances;
pub mod mask;
pub mod profile;
pub mod scale;
pub mod stored;
pub mod truth;
pub mod write;

/// Raised when the same files are read into other pictures.
pub const VERSION: u32 = 1;
