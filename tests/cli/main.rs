//! Tests that drive the real `ntd` binary.

mod bounds;
mod command;
mod common;
mod data;
mod guide;
mod limits;
mod model;
mod report;
mod restore;
mod run;
mod settings;
#[cfg(unix)]
mod slurm;
mod stored;
