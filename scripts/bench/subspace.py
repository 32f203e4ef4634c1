"""The peers of `pca`, `hooi` and `rpca`. Each gives its time and its reconstruction of the samples."""

import math

from pyrpca import rpca_pcp_ialm
from sklearn.decomposition import PCA
from tensorly.decomposition import partial_tucker
from tensorly.tenalg import multi_mode_dot

from peer import Answer, Array, timed


def pca(samples: Array, rank: Array) -> Answer:
    """Tries each solver that is exact, and gives the fastest."""
    matrix = samples.reshape(len(samples), -1)

    def race(solver: str) -> tuple[float, Answer]:
        model = PCA(int(rank.item()), svd_solver=solver, random_state=0)
        seconds, codes = timed(lambda: model.fit_transform(matrix))
        return seconds, {"rebuilt": model.inverse_transform(codes)}

    return min(map(race, ["full", "covariance_eigh", "arpack"]), key=lambda result: result[0])[1]


def hooi(samples: Array, rank: Array, sweeps: Array) -> Answer:
    modes = list(range(1, samples.ndim))
    ranks = [int(rank)] * len(modes)
    _, ((core, factors), _) = timed(lambda: partial_tucker(samples, ranks, modes, n_iter_max=int(sweeps), tol=0))
    return {"rebuilt": multi_mode_dot(core, factors, modes)}


def rpca(samples: Array) -> Answer:
    matrix = samples.reshape(len(samples), -1)
    _, (low_rank, _) = timed(lambda: rpca_pcp_ialm(matrix, 1 / math.sqrt(max(matrix.shape)), verbose=False))
    return {"rebuilt": low_rank}
