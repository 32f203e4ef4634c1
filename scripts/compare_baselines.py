#!/usr/bin/env python3
"""Compare each baseline of `ntd` with scikit-learn, umap-learn, trimap or pacmap on one split.

Prints Markdown tables. Exits with 1 if a check fails, and with 2 if it cannot run.
Needs: pip install numpy scipy scikit-learn umap-learn trimap pacmap
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pacmap
import trimap
import umap
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist, pdist
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.manifold import Isomap, LocallyLinearEmbedding, spectral_embedding, trustworthiness
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

Array = NDArray[Any]
Loss = Callable[[Array], float]

SEEDS = (1, 2, 3)
NEIGHBOURS = 20
# Limits on the gap between ours and the peer's. The last three apply to means over the seeds.
EXACT = 1e-6
FACTOR_ANALYSIS = 0.01
TRUSTWORTHINESS = 0.02
LOSS = 0.1
ACCURACY = 0.05


@dataclass
class Split:
    """Square images, one a row."""

    train: Array
    test: Array
    train_labels: Array
    test_labels: Array


@dataclass
class Codes:
    train: Array
    test: Array | None


def coil(folder: Path) -> Split:
    """Table VII's `coil`: 8 evenly spaced views an object, three of them with salt and pepper."""
    file = loadmat(folder / "COIL20.mat")
    images, labels = file["X"].astype(float), file["Y"].ravel()
    chosen = np.arange(len(images)) % 9 == 0
    train = images[chosen]
    chance = np.resize([0.1, 0.3, 0.5, 0, 0, 0, 0, 0], len(train))[:, None]
    draws = np.random.default_rng(0).random(train.shape)
    train = np.where(draws < chance, draws < chance / 2, train)
    return Split(train, images[~chosen], labels[chosen], labels[~chosen])


def digits() -> Split:
    """The split of the Rust tests. A ripple parts the ties among distances."""
    images, labels = load_digits(return_X_y=True)
    ripple = np.arange(400 * 64).reshape(400, 64) ** 2 % 1009 / 1009
    images = (images[:400] + ripple / 10) / 16.1
    return Split(images[:200], images[200:], labels[:200], labels[200:400])


class Program:
    """`ntd`, with a split saved where it can read it."""

    def __init__(self, binary: Path, split: Split, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        side = round(split.train.shape[1] ** 0.5)
        np.save(folder / "train.npy", split.train.reshape(-1, side, side))
        np.save(folder / "test.npy", split.test.reshape(-1, side, side))

    def call(self, *arguments: object) -> None:
        subprocess.run([self.binary, *map(str, arguments)], check=True, capture_output=True, text=True)

    def fit(self, kind: str, rank: int | None, seed: int = 1) -> tuple[Codes, dict[str, Array]]:
        """The codes of both sets, and the model's arrays."""
        model, features = self.folder / "model.npz", self.folder / "features.npy"
        flags: list[object] = [] if rank is None else ["--rank", rank]
        if kind == "laplacian":
            # scikit-learn keeps every coordinate.
            flags += ["--set", "min_eigenvalue=0"]
        self.call("fit", self.folder / "train.npy", "--model", kind, "--seed", seed, "--out", model, *flags)
        codes = []
        for name in ("train.npy", "test.npy"):
            self.call("transform", model, self.folder / name, "--out", features)
            codes.append(np.load(features))
        with np.load(model) as arrays:
            return Codes(*codes), dict(arrays)


class Checks:
    """Prints table rows, and counts those that fail."""

    def __init__(self) -> None:
        self.failures = 0

    def table(self, *columns: str) -> None:
        print("\n| " + " | ".join(columns) + " | Holds |\n" + "|---" * (len(columns) + 1) + "|")

    def row(self, holds: bool, *cells: object) -> None:
        self.failures += not holds
        print("| " + " | ".join(map(str, cells)) + f" | {'yes' if holds else 'NO'} |", flush=True)


def distance_gap(ours: Array | None, theirs: Array) -> float:
    """The relative difference of all pairwise distances, which no rotation or change of sign alters."""
    return float(np.linalg.norm(pdist(ours) - pdist(theirs)) / np.linalg.norm(pdist(theirs)))


def largest_sine(ours: Array, theirs: Array) -> float:
    return float(np.sin(subspace_angles(ours, theirs)[0]))


def likelihood_gap(model: dict[str, Array], peer: FactorAnalysis, train: Array) -> float:
    """The relative difference of the training images' log-likelihoods."""
    covariance = model["loadings"] @ model["loadings"].T + np.diag(model["noise"][0])
    ours = multivariate_normal(model["mean"][0], covariance).logpdf(train).mean()
    return float(abs(ours / peer.score(train) - 1))


def posterior_means(peer: PCA, count: int, images: Array) -> Array:
    """Probabilistic PCA's codes from a full PCA of `count` samples, with maximum-likelihood variances."""
    variances = peer.explained_variance_ * (count - 1) / count
    rank, length = peer.components_.shape
    noise = peer.noise_variance_ * (min(count, length) - rank) * (count - 1) / count / (length - rank)
    return np.asarray(peer.transform(images) * np.sqrt(variances - noise) / variances)


def laplacian_peer(split: Split, rank: int) -> tuple[Array, Array]:
    """scikit-learn's eigenmap of the heat kernel. It cannot transform, so Nyström's formula is spelled out."""
    graph = kneighbors_graph(split.train, NEIGHBOURS, mode="distance")
    edges = graph.maximum(graph.T).toarray()
    width = 2 * edges.max() ** 2
    weights = np.where(edges > 0, np.exp(-(edges**2) / width), 0)
    embedding = spectral_embedding(weights, n_components=rank, random_state=0)
    eigenvalues = np.sum(embedding * (weights @ embedding), axis=0)
    distances = cdist(split.test, split.train)
    heat = np.exp(-(distances**2) / width) * (distances <= np.sort(distances)[:, [NEIGHBOURS - 1]])
    return embedding, heat @ embedding / heat.sum(axis=1, keepdims=True) / eigenvalues


def closed_form(program: Program, split: Split, ranks: list[int], checks: Checks) -> None:
    checks.table("Model", "Rank", "Sine of the largest angle", "Gap in test distances", "Gap in log-likelihood")
    for kind in ("ppca", "fa", "isomap", "lle", "laplacian"):
        for rank in ranks:
            ours, model = program.fit(kind, rank)
            limit, likelihood = EXACT, None
            if kind == "laplacian":
                train, test = laplacian_peer(split, rank)
            elif kind == "ppca":
                peer = PCA(rank, svd_solver="full").fit(split.train)
                train, test = (posterior_means(peer, len(split.train), part) for part in (split.train, split.test))
            else:
                peer = {
                    "fa": FactorAnalysis(rank, svd_method="lapack", max_iter=200),
                    "isomap": Isomap(n_neighbors=NEIGHBOURS, n_components=rank, eigen_solver="dense"),
                    "lle": LocallyLinearEmbedding(n_neighbors=NEIGHBOURS, n_components=rank, eigen_solver="dense"),
                }[kind]
                train, test = peer.fit_transform(split.train), peer.transform(split.test)
                if kind == "fa":
                    limit, likelihood = FACTOR_ANALYSIS, likelihood_gap(model, peer, split.train)
            gaps = [largest_sine(ours.train, train), distance_gap(ours.test, test), likelihood]
            holds = all(gap is None or gap <= limit for gap in gaps)
            checks.row(holds, f"`{kind}`", rank, *("" if gap is None else f"{gap:.0e}" for gap in gaps))


def squared_gaps(layout: Array, first: Array, second: Array) -> Array:
    return np.asarray(np.sum((layout[first] - layout[second]) ** 2, axis=1))


def umap_peer(split: Split, rank: int, seed: int) -> tuple[Codes, Loss]:
    """The loss is the expectation of what UMAP samples: each edge, and five random pairs for it."""
    peer = umap.UMAP(n_components=rank, random_state=seed).fit(split.train)
    weights = peer.graph_.toarray()
    strangers = 5 * weights.mean(axis=1, keepdims=True) * (1 - np.eye(len(weights)))

    def loss(layout: Array) -> float:
        odds = peer._a * cdist(layout, layout, "sqeuclidean") ** peer._b + 1e-12
        return float(np.sum(weights * np.log1p(odds) + strangers * np.log1p(1 / odds)) / len(layout))

    return Codes(peer.embedding_, peer.transform(split.test)), loss


def seed_numba(seed: int) -> None:
    """Compiled, this seeds the generator that trimap draws from."""
    np.random.seed(seed)  # noqa: NPY002


def trimap_peer(split: Split, rank: int, seed: int) -> tuple[Codes, Loss]:
    numba.njit(seed_numba)(seed)
    peer = trimap.TRIMAP(n_dims=rank).fit(split.train)
    anchor, inlier, outlier = peer.triplets.T

    def loss(layout: Array) -> float:
        near, far = 1 + squared_gaps(layout, anchor, inlier), 1 + squared_gaps(layout, anchor, outlier)
        return float(np.mean(peer.weights * near / (near + far)))

    return Codes(peer.embedding_, None), loss


def pacmap_peer(split: Split, rank: int, seed: int) -> tuple[Codes, Loss]:
    """The loss is that of the last phase. pacmap adds a point's number to the seed, so seeds are spread out."""
    peer = pacmap.PaCMAP(n_components=rank, random_state=10_000 * seed).fit(split.train)

    def loss(layout: Array) -> float:
        near, far = (1 + squared_gaps(layout, *pairs.T) for pairs in (peer.pair_neighbors, peer.pair_FP))
        return float(np.sum(near / (10 + near)) + np.sum(1 / (1 + far)))

    return Codes(peer.embedding_, peer.transform(split.test, basis=split.train)), loss


PEERS = {"umap": umap_peer, "trimap": trimap_peer, "pacmap": pacmap_peer}


def scores(codes: Codes, loss: Loss, split: Split) -> list[float]:
    """Trustworthiness, loss and accuracy, the last with k = 5; not a number where there are no test codes."""
    voter = KNeighborsClassifier().fit(codes.train, split.train_labels)
    accuracy = np.nan if codes.test is None else voter.score(codes.test, split.test_labels)
    return [trustworthiness(split.train, codes.train), loss(codes.train), accuracy]


def stochastic(program: Program, split: Split, ranks: list[int], checks: Checks) -> None:
    checks.table("Model", "Rank", "Trustworthiness, ours / peer", "Loss, ours / peer", "k-NN accuracy, ours / peer")
    for kind, fit_peer in PEERS.items():
        for rank in ranks:
            peers, losses = zip(*(fit_peer(split, rank, seed) for seed in SEEDS), strict=True)
            own = [program.fit(kind, rank, seed)[0] for seed in SEEDS]
            # Each layout is scored on the pairs that the peer drew for another seed, which neither was fitted to.
            unseen = losses[1:] + losses[:1]
            ours, theirs = (
                np.mean([scores(codes, loss, split) for codes, loss in zip(side, unseen, strict=True)], axis=0)
                for side in (own, peers)
            )
            within = np.abs(ours - theirs) <= [TRUSTWORTHINESS, LOSS * theirs[1], ACCURACY]
            holds = bool(within[0] and within[1] and (within[2] or peers[0].test is None))
            cells = (
                f"{mine:#.4g} / {peer:#.4g}".replace("/ nan", "/ none") for mine, peer in zip(ours, theirs, strict=True)
            )
            checks.row(holds, f"`{kind}`", rank, *cells)


def decoded(model: dict[str, Array], codes: Array | None) -> Array:
    """The autoencoder's second half."""
    signal = np.asarray(codes)
    for depth in range(4, 7):
        signal = expit(signal @ model[f"weights_{depth}"] + model[f"bias_{depth}"]) - 0.5
    return np.asarray((signal @ model["weights_7"] + model["bias_7"]) * model["scale"] + model["mean"])


def autoencoder(program: Program, split: Split, ranks: list[int], checks: Checks) -> None:
    """Errors are ‖X − X′‖² / ‖X‖². The check is that the autoencoder beats the mean image on both sets."""
    checks.table("Rank", "Autoencoder, train / test", "PCA, train / test", "Mean image, train / test")
    parts = (split.train, split.test)
    for rank in ranks:
        ours, model = program.fit("autoencoder", rank)
        peer = PCA(rank, svd_solver="full").fit(split.train)
        rebuilt = [
            [decoded(model, codes) for codes in (ours.train, ours.test)],
            [peer.inverse_transform(peer.transform(part)) for part in parts],
            [peer.mean_, peer.mean_],
        ]
        errors = np.array(
            [
                [np.sum((part - guess) ** 2) / np.sum(part**2) for part, guess in zip(parts, pair, strict=True)]
                for pair in rebuilt
            ]
        )
        checks.row(bool(np.all(errors[0] < errors[2])), rank, *(f"{train:.3f} / {test:.3f}" for train, test in errors))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ntd", type=Path, default=Path(__file__).parents[1] / "target/release/ntd", help="the binary")
    parser.add_argument("--dataset", choices=["coil", "digits"], default="coil", help="digits needs no download")
    parser.add_argument("--data", type=Path, default=os.environ.get("NTD_DATA"), help="COIL20.mat's folder (NTD_DATA)")
    options = parser.parse_args()
    if not options.ntd.is_file():
        parser.error(f"{options.ntd} is missing; run `cargo build --release`, or give --ntd")
    if options.dataset == "coil" and not (options.data and (options.data / "COIL20.mat").is_file()):
        parser.error("COIL20.mat is missing; run `ntd data fetch coil` and give its folder as --data")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    numba.set_num_threads(1)
    split, checks = coil(options.data) if options.dataset == "coil" else digits(), Checks()
    print(f"{options.dataset}: {len(split.train)} training and {len(split.test)} test images")
    print(", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "umap-learn", "trimap", "pacmap")))
    with tempfile.TemporaryDirectory() as folder:
        program = Program(options.ntd.resolve(), split, Path(folder))
        try:
            ranks = [2, program.fit("ppca", None)[0].train.shape[1]]
            for compare in (closed_form, stochastic, autoencoder):
                compare(program, split, ranks, checks)
        except subprocess.CalledProcessError as error:
            parser.exit(2, error.stderr)
    return int(checks.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
