//! Robust nonnegative Tucker decomposition and Manhattan NMF on [`ndarray`] arrays.
//!
//! Choose a model with [`Params`], fit it into a [`Model`], and transform or reconstruct new samples:
//!
//! ```
//! use robust_ntd::ndarray::{Array3, s};
//! use robust_ntd::{Model, Params, Transformer};
//!
//! // Twenty 8×6 images. Samples lie along the first axis.
//! let images = Array3::from_shape_fn((20, 8, 6), |(i, row, column)| ((1 + i % 4 + row) * (1 + column)) as f64);
//! let (train, test) = (images.slice(s![..15, .., ..]), images.slice(s![15.., .., ..]));
//!
//! let model = Model::fit(&Params::new("linf").set("rank", [3, 2]), &train)?;
//! assert_eq!(model.transform(&test)?.dim(), (5, 6));
//!
//! let error = &model.reconstruct(&test)? - &test;
//! assert!(error.pow2().sum() < 0.01 * test.pow2().sum());
//! # Ok::<(), robust_ntd::Error>(())
//! ```
//!
//! | Kinds | Models |
//! |---|---|
//! | `l2`, `l1`, `linf`, `manhattan` | Nonnegative Tucker decompositions, for samples of any order |
//! | `mixture` | A Tucker model that learns its noise, and repairs only the outliers |
//! | `nmf`, `kl-nmf`, `manhattan-nmf` | Nonnegative matrix factorisations of the flattened samples |
//! | `l21-nmf`, `huber-nmf`, `cim-nmf`, `cauchy-nmf`, `gnmf` | Robust ones from other papers, and one that keeps neighbours close |
//! | `pca`, `hooi`, `rpca` | PCA, orthogonal Tucker decomposition and robust PCA |
//! | `ppca`, `fa`, `isomap`, `lle`, `laplacian`, `autoencoder`, `umap`, `trimap`, `pacmap` | Baselines |
//! | `patch-mixture` | Each picture with its holes and outliers repaired, by a mixture of the pictures' own patches |
//! | `snn`, `tnn`, `tctv` | Each sample restored on its own, as a picture of low rank |
//! | `raw` | The samples' own values |
//!
//! [`Model::save`] and [`Model::load`] use the files of `ntd fit`. [`Params`] implements linfa's
//! [`Fit`], and [`Model`] its [`Transformer`]. To add a model, implement [`Extractor`].
//! The library prints nothing, and works on the calling thread.
//!
//! With `default-features = false` the crate is these models alone. The default feature `cli` adds the program `ntd`.

// The benchmarks reach whole private modules.
#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

#[cfg(feature = "cli")]
use robust_ntd_core::{arrays, atomic, error, model, random, score, settings, solve, tensor, text};
#[cfg(feature = "cli")]
use robust_ntd_data::{csv_text, ownership, paths};

#[cfg(feature = "cli")]
mod builtin;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod data;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "cli")]
mod outside;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod results;
#[cfg(feature = "cli")]
mod spec;
#[cfg(feature = "cli")]
mod study;

/// The version of `ndarray` whose arrays this crate takes.
pub use ndarray;
#[doc(inline)]
pub use robust_ntd_core::{Arrays, Error, Extractor, Model, Params, Result, register};
#[doc(no_inline)]
pub use robust_ntd_core::{Fit, Transformer};
