//! Tests that span several models.

pub mod common;
mod inputs;
mod peers;
mod subspaces;
mod unseen;
