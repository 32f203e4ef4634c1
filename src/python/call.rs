//! Calling into the library from Python: without the GIL, open to Ctrl-C, and with errors as exceptions.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use robust_ntd_core::interrupt::Interrupt;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::Io { source, .. } => std::io::Error::new(source.kind(), error.to_string()).into(),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// Runs `work` on a thread of its own, while this one waits for signals. After one, the work ends at its next check.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Interrupt) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (interrupt, (sender, receiver)) = (Interrupt::default(), channel());
    let watched = interrupt.clone();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        watched.watch();
        let _ = sender.send(work(&watched));
    })?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(outcome) => return outcome.map_err(exception),
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals()).inspect_err(|_| interrupt.raise())?;
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("internal error, which is a bug worth reporting"));
                }
            }
        }
    })
}
