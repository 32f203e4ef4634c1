//! The data library under `robust-ntd`: how files become images, and how those are split and corrupted.
//!
//! Depend on `robust-ntd`. Nothing here is a stable interface.

use robust_ntd_core::{arrays, error, model, random, score, settings, solve, tensor, text};

mod classes;
pub mod csv_text;
pub mod dataset;
pub mod limits;
pub mod load;
pub mod ownership;
pub mod paths;
pub mod picture;
pub mod prepare;
pub mod read;
pub mod scenario;
pub mod sheet;
pub mod sides;
mod white;
