//! The list of all kinds of model.

use std::sync::{PoisonError, RwLock};

use super::embedding::{isomap, laplacian, lle, pacmap, trimap, umap};
use super::kind::{Encoding, Kind};
use super::subspace::{autoencoder, hooi, latent, pca, rpca};
use super::tucker::frobenius::{self, Norm};
use super::tucker::manhattan;
use super::{flat, mixture, nmf, raw};
use crate::error::{Error, Result, suggest};
use crate::settings::{self, Settings};

/// A kind's name in specs, and what checks its settings.
type Entry = (&'static str, fn(&Settings) -> Result<Box<dyn Kind>>);

const BUILT_IN: &[Entry] = &[
    ("raw", raw::build),
    ("l2", |given| frobenius::build(Norm::L2, given)),
    ("l1", |given| frobenius::build(Norm::L1, given)),
    ("linf", |given| frobenius::build(Norm::Linf, given)),
    ("manhattan", manhattan::build),
    ("mixture", mixture::build),
    ("nmf", nmf::build_squares),
    ("kl-nmf", nmf::build_divergence),
    ("manhattan-nmf", nmf::build_manhattan),
    ("l21-nmf", nmf::build_sample_norms),
    ("huber-nmf", |given| nmf::build_weighted(nmf::Weight::Huber, given)),
    ("cim-nmf", |given| nmf::build_weighted(nmf::Weight::Correntropy, given)),
    ("cauchy-nmf", |given| nmf::build_weighted(nmf::Weight::Cauchy, given)),
    ("gnmf", nmf::gnmf::build),
    ("pca", flat::build::<pca::Pca>),
    ("hooi", hooi::build),
    ("rpca", rpca::build),
    ("ppca", flat::build::<latent::ProbabilisticPca>),
    ("fa", flat::build::<latent::FactorAnalysis>),
    ("isomap", flat::build::<isomap::Isomap>),
    ("lle", flat::build::<lle::Lle>),
    ("laplacian", flat::build::<laplacian::Laplacian>),
    ("autoencoder", flat::build::<autoencoder::Autoencoder>),
    ("umap", flat::build::<umap::Umap>),
    ("trimap", flat::build::<trimap::TriMap>),
    ("pacmap", flat::build::<pacmap::PaCMap>),
];

/// Kinds that a program built on the library has added.
static ADDED: RwLock<Vec<Entry>> = RwLock::new(Vec::new());

fn entries() -> impl Iterator<Item = Entry> {
    BUILT_IN.iter().copied().chain(ADDED.read().unwrap_or_else(PoisonError::into_inner).clone())
}

/// The kinds of a spec that run a program of the user's.
pub const OUTSIDE: [&str; 2] = ["command", "python"];

/// Whether a kind of this name can be added.
pub fn is_free(name: &str) -> bool {
    names().chain(OUTSIDE).all(|taken| taken != name)
}

/// Adds a kind, whose name must be free.
pub fn add(entry: Entry) {
    ADDED.write().unwrap_or_else(PoisonError::into_inner).push(entry);
}

/// The names of all kinds.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries().map(|(name, _)| name)
}

/// The kind called `name`, with `settings` checked and the rest at their defaults.
pub fn build(name: &str, settings: &Settings) -> Result<Box<dyn Kind>> {
    match entries().find(|(known, _)| *known == name) {
        Some((_, build)) => build(settings),
        None => Err(Error::Input(format!("unknown model `{name}`; {}", suggest(name, names())))),
    }
}

/// The settings that every kind has.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Common {
    pub encoding: Encoding,
}

/// As [`build`], for settings that may include the [`Common`] ones.
pub fn build_with_common(name: &str, given: &Settings) -> Result<(Box<dyn Kind>, Common)> {
    let known = settings::resolved(&Common::default());
    let (common, own) = given.clone().into_iter().partition(|(key, _)| known.contains_key(key));
    Ok((build(name, &own)?, settings::parse(&common)?))
}
