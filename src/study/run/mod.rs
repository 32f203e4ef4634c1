//! Computing what the cache lacks.

pub mod extras;
pub mod guard;
mod job;
pub mod learn;
pub mod measure;
mod prepare;
pub mod restore;
pub mod scenario;
mod tune;
pub mod work;
