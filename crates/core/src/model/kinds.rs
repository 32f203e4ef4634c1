//! The list of all kinds of model.

use std::sync::{PoisonError, RwLock};

use super::embedding::{isomap, laplacian, lle, pacmap, trimap, umap};
use super::kind::{Encoding, Kind};
use super::restore::{patches, snn, tctv, tnn};
use super::subspace::{autoencoder, hooi, latent, pca, rpca};
use super::tucker::frobenius::{self, Norm};
use super::tucker::manhattan;
use super::{flat, mixture, nmf, raw};
use crate::error::{Error, Result, suggest};
use crate::settings::{self, Settings};

/// A kind's name in specs, what it is, and what checks its settings.
type Entry = (&'static str, &'static str, fn(&Settings) -> Result<Box<dyn Kind>>);

const BUILT_IN: &[Entry] = &[
    ("raw", "The samples' own values.", raw::build),
    ("l2", "Nonnegative Tucker, by least squares.", |given| frobenius::build(Norm::L2, given)),
    ("l1", "Nonnegative Tucker, by the sum of the samples' errors.", |given| frobenius::build(Norm::L1, given)),
    ("linf", "Nonnegative Tucker, by the worst sample's error.", |given| frobenius::build(Norm::Linf, given)),
    ("manhattan", "Nonnegative Tucker, by the entries' absolute errors.", manhattan::build),
    ("mixture", "A Tucker model that learns its noise, and repairs only the outliers.", mixture::build),
    ("nmf", "Nonnegative matrix factorisation (NMF), by least squares.", nmf::build_squares),
    ("kl-nmf", "NMF by the Kullback-Leibler divergence.", nmf::build_divergence),
    ("manhattan-nmf", "NMF by the entries' absolute errors.", nmf::build_manhattan),
    ("l21-nmf", "NMF by the sum of the samples' errors.", nmf::build_sample_norms),
    ("huber-nmf", "NMF by Huber's loss.", |given| nmf::build_weighted(nmf::Weight::Huber, given)),
    ("cim-nmf", "NMF by correntropy.", |given| nmf::build_weighted(nmf::Weight::Correntropy, given)),
    ("cauchy-nmf", "NMF by the Cauchy loss.", nmf::build_cauchy),
    ("gnmf", "NMF that keeps neighbours close.", nmf::gnmf::build),
    ("pca", "Principal component analysis (PCA).", flat::build::<pca::Pca>),
    ("hooi", "Orthogonal Tucker decomposition.", hooi::build),
    ("rpca", "Robust PCA: low rank plus sparse outliers.", rpca::build),
    ("patch-mixture", "Repairs pictures by a mixture of their own patches, whatever the noise.", patches::build),
    ("snn", "Fills a picture's holes, by the nuclear norms of its unfoldings.", snn::build),
    ("tnn", "Restores a picture by its tensor nuclear norm.", tnn::build),
    ("tctv", "Restores a picture by the tensor nuclear norms of its differences.", tctv::build),
    ("ppca", "Probabilistic PCA.", flat::build::<latent::ProbabilisticPca>),
    ("fa", "Factor analysis.", flat::build::<latent::FactorAnalysis>),
    ("isomap", "Classical scaling of geodesic distances.", flat::build::<isomap::Isomap>),
    ("lle", "Locally linear embedding.", flat::build::<lle::Lle>),
    ("laplacian", "Laplacian eigenmaps.", flat::build::<laplacian::Laplacian>),
    ("autoencoder", "A deep autoencoder, pretrained by denoising.", flat::build::<autoencoder::Autoencoder>),
    ("umap", "Uniform manifold approximation and projection.", flat::build::<umap::Umap>),
    ("trimap", "An embedding that keeps the order of triplets.", flat::build::<trimap::TriMap>),
    ("pacmap", "An embedding by near, mid-near and further pairs.", flat::build::<pacmap::PaCMap>),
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

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|(known, ..)| *known == name)
}

/// Adds a kind, whose name must be free.
pub fn add(entry: Entry) {
    ADDED.write().unwrap_or_else(PoisonError::into_inner).push(entry);
}

/// The names of all kinds.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries().map(|(name, ..)| name)
}

/// The names of the kinds that restore one picture.
pub fn restorers() -> impl Iterator<Item = &'static str> {
    names().filter(|name| build(name, &Settings::new()).is_ok_and(|kind| kind.restorer().is_some()))
}

/// The name of each kind, and what it is.
pub fn summaries() -> impl Iterator<Item = (&'static str, &'static str)> {
    entries().map(|(name, summary, _)| (name, summary))
}

/// The kind called `name`, with `settings` checked and the rest at their defaults.
pub fn build(name: &str, settings: &Settings) -> Result<Box<dyn Kind>> {
    match entries().find(|(known, ..)| *known == name) {
        Some((.., build)) => build(settings),
        None => Err(Error::Input(format!("unknown model `{name}`; {}", suggest(name, names())))),
    }
}

/// The settings that every kind has.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Common {
    /// Whether a sample's features depend on it and the model alone, or also on the samples that are encoded together
    /// with it, as in the ℓ∞ paper.
    pub encoding: Encoding,
}

/// As [`build`], for settings that may include the [`Common`] ones.
pub fn build_with_common(name: &str, given: &Settings) -> Result<(Box<dyn Kind>, Common)> {
    let known = settings::keys::<Common>();
    let (common, own) = given.clone().into_iter().partition(|(key, _)| known.contains(&key.as_str()));
    Ok((build(name, &own)?, settings::parse(&common)?))
}
