//! Tests that drive the real `ntd` binary.

mod bounds;
mod common;
