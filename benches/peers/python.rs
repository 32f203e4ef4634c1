//! Calls a Python peer in `scripts/bench/`. Arrays travel as `.npy` files of doubles.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use ndarray::{Array1, ArrayD, ArrayViewD};

use crate::{Result, clock};

/// What a peer gave back, by name. The peer waits, to take a round of its timed work for each line that it is sent.
pub struct Answer {
    arrays: BTreeMap<String, ArrayD<f64>>,
    peer: Child,
}

impl Drop for Answer {
    fn drop(&mut self) {
        // This closes its input, upon which it ends.
        let _ = self.peer.wait();
    }
}

/// The next line that `peer` prints, which holds the seconds of its work.
fn seconds(peer: &mut Child) -> io::Result<f64> {
    let mut line = String::new();
    BufReader::new(peer.stdout.as_mut().expect("it is piped")).read_line(&mut line)?;
    line.trim().parse().map_err(|_| io::Error::other("the peer failed"))
}

impl Answer {
    /// See [`clock::race`].
    pub fn race<T>(&mut self, ours: impl FnMut() -> T) -> Result<([f64; 2], T)> {
        let mut round = || {
            writeln!(self.peer.stdin.as_mut().expect("it is piped"))?;
            seconds(&mut self.peer)
        };
        let (seconds, own, outcome) =
            clock::race(ours, || round().map_or_else(|cause| (f64::NAN, Err(cause)), |seconds| (seconds, Ok(()))));
        Ok(outcome.map(|()| (seconds, own))?)
    }

    pub fn array(&self, name: &str) -> Result<&ArrayD<f64>> {
        Ok(self.arrays.get(name).ok_or_else(|| format!("the peer gave no `{name}`"))?)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        Ok(*self.array(name)?.first().ok_or_else(|| format!("the peer's `{name}` is empty"))?)
    }

    pub fn whole_numbers(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.array(name)?.iter().map(|&value| value as usize).collect())
    }
}

/// Labels or indices, as an input for [`call`].
pub fn doubles(values: &[usize]) -> ArrayD<f64> {
    values.iter().map(|&value| value as f64).collect::<Array1<_>>().into_dyn()
}

/// Runs `function` of `scripts/bench/MODULE.py` on one thread, with `inputs` as its keyword arguments.
/// The interpreter is that of `.venv`, or of the environment that `NTD_VENV` names.
pub fn call(module: &str, function: &str, inputs: &[(&str, ArrayViewD<f64>)]) -> Result<Answer> {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir()?);
    for (name, array) in inputs {
        ndarray_npy::write_npy(folder.path().join(format!("{name}.npy")), &array.as_standard_layout())?;
    }
    let python = std::env::var_os("NTD_VENV").map_or(root.join(".venv"), PathBuf::from).join("bin/python");
    let mut peer = Command::new(&python)
        .arg(root.join("scripts/bench/peer.py"))
        .args([module, function])
        .arg(folder.path())
        .envs(
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]
                .map(|key| (key, "1")),
        )
        // These would hold OpenBLAS to kernels slower than the processor's own.
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|cause| format!("{}: {cause}; `make bench` installs it", python.display()))?;
    seconds(&mut peer).map_err(|_| format!("`{function}` in scripts/bench/{module}.py failed"))?;
    let mut arrays = BTreeMap::new();
    for entry in folder.path().join("answer").read_dir()? {
        let path = entry?.path();
        arrays.insert(path.file_stem().unwrap_or_default().to_string_lossy().into(), ndarray_npy::read_npy(&path)?);
    }
    Ok(Answer { arrays, peer })
}
