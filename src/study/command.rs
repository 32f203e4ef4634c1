//! A model that is another program.

use std::path::Path;

use ndarray::{Array2, ArrayViewD};

use crate::error::{Error, Result};
use crate::settings::Settings;

pub enum Command {}

impl Command {
    pub fn new(_: &Settings, _: &Path) -> Result<Self> {
        Err(Error::setting("kind", "this build runs no commands"))
    }

    pub fn settings(&self) -> Settings {
        match *self {}
    }

    pub fn fingerprint(&self) -> Result<String> {
        match *self {}
    }

    pub fn run(
        &self,
        _: ArrayViewD<f64>,
        _: &[usize],
        _: ArrayViewD<f64>,
        _: u64,
    ) -> Result<(Array2<f64>, Array2<f64>)> {
        match *self {}
    }
}
