//! The temporary folder through which a method gets its images and gives its output.

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, ArrayViewD};

use super::process::Scratch;
use crate::arrays::npy;
use crate::data::stack::gather;
use crate::error::{Error, Result, bad_input};
use crate::model::first_wild;
use crate::random::Stream;
use crate::tensor::dense::rows;
use crate::text::shape_text;

/// The names of the files that a method gets.
pub const INPUTS: [&str; 3] = ["train", "test", "train_labels"];
/// Training images that stand in for an empty test set, on which most programs would fail.
const STAND_INS: usize = 2;

/// The names of the files for the training and the test images that a method writes.
pub fn outputs(reconstruct: bool) -> [&'static str; 2] {
    if reconstruct { ["train_reconstruction", "test_reconstruction"] } else { ["train_features", "test_features"] }
}

/// A row for each image: its features, or its reconstruction.
#[derive(Debug)]
pub struct Output {
    pub train: Array2<f64>,
    pub test: Array2<f64>,
}

pub struct Exchange {
    pub scratch: Scratch,
    /// The order in which the training and the test images were written.
    orders: [Vec<usize>; 2],
    pixels: usize,
}

impl Exchange {
    pub fn write(train: ArrayViewD<f64>, labels: &[usize], test: ArrayViewD<f64>, seed: u64) -> Result<Self> {
        // Datasets are sorted by class, so the order of images would give away the labels that are withheld.
        let mut orders = [train.shape()[0], test.shape()[0]].map(|count| Vec::from_iter(0..count));
        let mut stream = Stream::new(seed, &["command"]);
        stream.shuffle(&mut orders[1]);
        if labels.is_empty() {
            stream.shuffle(&mut orders[0]);
        }
        let test = match &orders[1][..] {
            [] => gather(train.view(), &orders[0][..orders[0].len().min(STAND_INS)]),
            order => gather(test, order),
        };
        let labels: Array1<i64> = labels.iter().map(|&label| label as i64).collect();
        let exchange = Self { scratch: Scratch::new()?, orders, pixels: train.shape()[1..].iter().product() };
        let save = |name, bytes| std::fs::write(exchange.file(name), bytes);
        save("train", npy::to_bytes(gather(train, &exchange.orders[0]).view()))
            .and_then(|()| save("test", npy::to_bytes(test.view())))
            .and_then(|()| save("train_labels", npy::to_bytes(labels.view().into_dyn())))
            .map_err(|error| {
                Error::Failed(format!("{}: {error}; set TMPDIR to a folder with room", std::env::temp_dir().display()))
            })?;
        Ok(exchange)
    }

    pub fn folder(&self) -> &Path {
        &self.scratch.exchange
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}.npy"))
    }

    /// What the method wrote, in the images' own order. An error completes a sentence that starts with its name.
    pub fn read(&self, reconstruct: bool) -> Result<Output> {
        let ([train_name, test_name], [train_order, test_order]) = (outputs(reconstruct), &self.orders);
        let train = self.read_rows(train_name, train_order)?;
        let test = match test_order[..] {
            [] => Array2::zeros((0, train.ncols())),
            _ => self.read_rows(test_name, test_order)?,
        };
        match [train.ncols(), test.ncols()] {
            [train, test] if reconstruct && [train, test] != [self.pixels; 2] => {
                let wrong = if train == self.pixels { test } else { train };
                Err(bad_input!("wrote a reconstruction of {wrong} values, but an image has {}", self.pixels))
            }
            [train, test] if train != test => {
                Err(bad_input!("wrote {train} features for a training image, but {test} for a test image"))
            }
            _ => Ok(Output { train, test }),
        }
    }

    /// A row for each image of `order`. Further axes are flattened.
    fn read_rows(&self, name: &str, order: &[usize]) -> Result<Array2<f64>> {
        let (path, count) = (self.file(name), order.len());
        if !path.is_file() {
            return Err(bad_input!("wrote nothing to {{{name}}}; save a row for each image there, as a .npy file"));
        }
        let written = npy::read(&path).map_err(|error| bad_input!("wrote a file that cannot be read: {error}"))?;
        if written.shape().first() != Some(&count) || written.is_empty() {
            let shape = shape_text(written.shape());
            return Err(bad_input!(
                "wrote {{{name}}} with the shape ({shape}); it needs {count} rows, one for each image"
            ));
        }
        let written = rows(written.view());
        if let Some(((row, column), value)) = first_wild(written.view()) {
            return Err(bad_input!(
                "wrote {value:?} to {{{name}}} at [{row}, {column}]; values must be finite, within ±1e100"
            ));
        }
        let mut places = vec![0; count];
        order.iter().enumerate().for_each(|(place, &image)| places[image] = place);
        Ok(gather(written.view().into_dyn(), &places).into_dimensionality().expect("rows stay rows"))
    }
}
