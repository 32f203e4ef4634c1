//! The extension module `robust_ntd._native`, on which the Python package in `python/` is built.

mod call;
mod model;
mod repair;
mod study;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the program `ntd`, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::status(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<model::Fitted>()?;
    module.add_function(wrap_pyfunction!(model::fit, module)?)?;
    module.add_function(wrap_pyfunction!(model::load, module)?)?;
    module.add_function(wrap_pyfunction!(repair::repair, module)?)?;
    module.add("DEFAULT_RESTORER", crate::model::restore::DEFAULT)?;
    module.add_function(wrap_pyfunction!(study::run, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))
}
